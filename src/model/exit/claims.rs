//! Of several processes, whose status decides the exit code.

use crate::facts::Time;
use crate::facts::process::{Id, Status, Stdin, Who};
use crate::facts::progress::Role;
use crate::facts::signal::Signal;
use crate::model::tracked::{COMMAND, DAEMON, Rank, Tracked};

/// What a logger or a helper ranks below any app.
const ASIDE: Rank = 100;

/// An app's bid to decide the exit code.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    pub who: Who,
    pub status: Status,
    pub rank: Rank,
    /// When it ended, if that was neither in success nor of the stop signal.
    failed_at: Option<Time>,
    /// Among equals, a trap speaks for its app, and a launcher's heirs speak for the launcher.
    distance: u8,
    id: Id,
}

#[derive(Default)]
pub struct Claims {
    best: Option<Claim>,
}

impl Claims {
    pub fn best(&self) -> Option<Claim> {
        self.best
    }

    /// Of the apps with the lowest rank, the first to fail decides; if none does, the oldest.
    pub fn add(&mut self, tracked: &Tracked, stop_signal: Signal) {
        let order =
            |claim: &Claim| (claim.rank, claim.distance, claim.failed_at.unwrap_or(Time::MAX), claim.id);
        self.best = self.best.into_iter().chain(claim(tracked, stop_signal)).min_by_key(order);
    }
}

/// `None` if it does not count as an app. What drainit kills has no say.
fn claim(tracked: &Tracked, stop_signal: Signal) -> Option<Claim> {
    let history = tracked.history();
    let end = tracked.end().filter(|_| !history.was_killed && !tracked.hook)?;
    // What a trap ran, or stopped and waited for, is the trap's to report.
    let was_seen_to = !end.is_reaped && !tracked.is_signalled();
    if tracked.traps_above() > 0 && (history.is_newcomer || was_seen_to) {
        return None;
    }
    let status = end.status?;
    let died_of_it = status.signal().is_some_and(|signal| [Signal::TERM, stop_signal].contains(&signal));
    let is_logger =
        history.was_reader || matches!(tracked.stdin(), Stdin::Pipe(_)) && !tracked.progress().has_its_turn();
    let passes_on_our_signal = history.had_child_ended
        && [Signal::TERM, Signal::KILL].map(Signal::exit_code).contains(&status.code());
    let is_app = match tracked.role() {
        Role::App => true,
        // A short command that a script happened to be running says nothing by succeeding.
        Role::Plain => {
            !is_logger && (status != Status::Exited(0) && history.was_described || tracked.rank() == COMMAND)
        }
        Role::Trap => !is_logger && !passes_on_our_signal,
        Role::Host => history.had_app_as_child && !history.childs_status_is_known,
        Role::Wrapper | Role::Idler => false,
    };
    let has_failed = ![0, stop_signal.exit_code(), Signal::TERM.exit_code()].contains(&status.code());
    let (rank, distance) = match () {
        _ if is_logger || history.was_helper => (tracked.rank() + ASIDE, 0),
        // bash with an EXIT trap catches TERM only to die of it.
        _ if tracked.leaves_heirs(stop_signal) || tracked.role() == Role::Trap && died_of_it => {
            (tracked.rank().max(DAEMON), u8::MAX)
        }
        _ => (tracked.rank(), tracked.traps_above()),
    };
    is_app.then(|| Claim {
        who: tracked.who,
        status,
        rank,
        distance,
        failed_at: has_failed.then_some(end.at),
        id: tracked.id(),
    })
}
