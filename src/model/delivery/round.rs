//! One application of the rules to one scan, and what a rule is.

use crate::facts::Time;
use crate::facts::action::Scan;
use crate::facts::process::{Pid, State};
use crate::facts::progress::{Hold, Progress, Role, Wait};
use crate::facts::signal::Signal;
use crate::model::roster::Roster;
use crate::model::tracked::Tracked;
use crate::model::turn::Turn;
use std::time::Duration;

/// How long a reader or a `tail` has to reach the end of its input. `tail` may poll once a second.
const FLUSH_TIME: Duration = Duration::from_secs(1);

const FIRST_POLL: Duration = Duration::from_millis(2);

/// A rule has the methods that it needs, and a memory of its own. They are called in this order.
pub trait Rule {
    /// What the next scan must read for it.
    fn needs(&self, _scan: &mut Scan) {}

    /// Takes in a new scan.
    fn observe(&mut self, _round: &Round) {}

    /// Whether the rule has seen another process signal this one.
    fn has_seen_stopping(&self, _round: &Round, _index: usize) -> bool {
        false
    }

    /// Whether a process's turn has come, if this rule knows. Its parent has been judged.
    fn gate(&self, _round: &Round, _index: usize) -> Option<Gate> {
        None
    }

    /// What becomes of a process whose turn has come, if this rule knows.
    fn judge(&self, _round: &Round, _index: usize) -> Option<Progress> {
        None
    }

    /// Amends the round once every process has been judged.
    fn review(&mut self, _round: &mut Round) -> Review {
        Review::Done
    }

    /// Remembers what was decided, and asks for the next scan if it waits for something that no event tells.
    fn conclude(&mut self, _round: &Round, _turn: &mut Turn) {}

    /// Undoes what must not last while drainit can't see.
    fn scan_failed(&mut self, _turn: &mut Turn) {}
}

pub enum Gate {
    Open,
    Shut(Hold),
    /// The next scan will tell.
    Unknown,
}

pub enum Review {
    Done,
    /// The rule has opened a gate.
    JudgeAgain,
}

/// The stop as it stands at one scan.
#[derive(Clone, Copy)]
pub struct Moment {
    pub now: Time,
    pub signal: Signal,
    /// The signal was chosen by `--stop-signal`, or is the one that a peer would pass on.
    pub is_chosen: bool,
    /// Known servers get the signal that drains them.
    pub fits_servers: bool,
    pub request: Option<Signal>,
    pub command: Option<Pid>,
    /// When the stop began, how long its deadline is and what is left of that. Under `never`, the default's.
    pub began: Time,
    pub length: Duration,
    pub time_left: Duration,
    /// Whether the deadline ends the app.
    pub kills: bool,
    /// From the first signal to the deadline.
    pub span: Option<(Time, Time)>,
    /// When what is left will be killed or reported.
    pub limit: Option<Time>,
    /// A dump may yet come, and `tail` must be there to show it.
    pub awaits_dump: bool,
    /// Something has been signalled or has exited, and may have left last words in a log.
    pub is_under_way: bool,
}

impl Moment {
    pub fn quarter(&self, quarters: u32) -> Option<Time> {
        self.span.map(|(from, to)| from + to.saturating_sub(from) * quarters / 4)
    }

    pub fn is_past_quarter(&self, quarters: u32) -> bool {
        self.quarter(quarters).is_some_and(|at| self.now >= at)
    }

    /// Asks for a scan at that point of the stop, if it is still to come.
    pub fn scan_at_quarter(&self, turn: &mut Turn, quarters: u32) {
        self.quarter(quarters).filter(|&at| at > self.now).into_iter().for_each(|at| turn.scan_by(at));
    }

    /// Whether it is too early for a signal that may cut work short. If so, asks for a scan when it is time.
    pub fn awaits_last_call(&self, turn: &mut Turn) -> bool {
        let quarters = if self.kills { 3 } else { 4 };
        self.scan_at_quarter(turn, quarters);
        !self.is_past_quarter(quarters)
    }

    /// Whether a short wait that began then goes on.
    pub fn still_waits(&self, since: Time) -> bool {
        self.now < self.end_of_short_wait(since)
    }

    /// It leaves half of the time for what comes after it.
    fn end_of_short_wait(&self, since: Time) -> Time {
        since + self.limit.map_or(FLUSH_TIME, |limit| FLUSH_TIME.min(limit.saturating_sub(since) / 2))
    }

    /// For a process that is, or would now be, in that wait. One that is copying lines is never cut short in silence.
    fn end_of_wait(&self, tracked: &Tracked, wait: Wait) -> Time {
        let since = if tracked.progress() == Progress::Waiting(wait) { tracked.since() } else { self.now };
        if tracked.history().made_headway { since + FLUSH_TIME } else { self.end_of_short_wait(since) }
    }

    pub fn keeps_waiting(&self, tracked: &Tracked, wait: Wait) -> bool {
        self.now < self.end_of_wait(tracked, wait)
    }

    /// Most such waits are over at once, so the first scan comes soon.
    pub fn poll_during(&self, turn: &mut Turn, tracked: &Tracked, wait: Wait) {
        turn.scan_by(self.end_of_wait(tracked, wait));
        turn.poll();
        if tracked.progress() != Progress::Waiting(wait) {
            turn.scan_by(self.now + FIRST_POLL);
        }
    }

    /// The signal that drains a known server, unless the user has chosen one.
    pub fn draining_signal(&self, tracked: &Tracked) -> Option<Signal> {
        tracked.draining_signal().filter(|_| self.fits_servers)
    }

    pub fn is_command(&self, tracked: &Tracked) -> bool {
        self.command == Some(tracked.pid())
    }

    pub fn signal_for(&self, tracked: &Tracked) -> Signal {
        // `&` leaves INT and QUIT ignored, and QUIT would make `tail` dump core.
        let is_in_vain = tracked.ignored.has(self.signal) && !(self.is_command(tracked) && self.is_chosen);
        let is_no_app = tracked.kind().is_idler() && !self.is_command(tracked);
        match self.request {
            Some(request) if tracked.history().traps_request => request,
            _ if tracked.is_shell() || is_in_vain || is_no_app => Signal::TERM,
            _ => self.signal,
        }
    }
}

pub struct Round<'a> {
    pub roster: &'a Roster,
    pub moment: Moment,
    /// By index: what each process comes to in this round. `Undecided` leaves it as it is.
    pub next: Vec<Progress>,
}

impl<'a> Round<'a> {
    /// Each living process, with what it comes to.
    pub fn rulings(&self) -> impl DoubleEndedIterator<Item = (usize, &'a Tracked, Progress)> {
        self.roster.living().map(|(index, tracked)| (index, tracked, self.next[index]))
    }

    pub fn any(&self, test: impl Fn(Progress) -> bool) -> bool {
        self.rulings().any(|(.., next)| test(next))
    }

    /// A process's parent, with what it comes to.
    pub fn parent(&self, index: usize) -> Option<(&'a Tracked, Progress)> {
        self.roster.parent(index).map(|parent| (&self.roster[parent], self.next[parent]))
    }

    /// Whether a shell will run anything on the signal, and does not just ignore it.
    pub fn has_trap(&self, tracked: &Tracked) -> bool {
        tracked.role() == Role::Trap && !tracked.ignored.has(self.moment.signal_for(tracked))
    }

    /// A shell that ignores the signal and runs nothing, as one at its prompt does, is not stopping and never will.
    pub fn is_idle_and_deaf(&self, index: usize) -> bool {
        let tracked = &self.roster[index];
        let is_deaf = tracked.role() == Role::Trap
            && tracked.progress().signal().is_some_and(|signal| tracked.ignored.has(signal));
        is_deaf && tracked.state == State::Sleeping && !self.roster.has_children(index)
    }

    /// Whether the next scan may yet show another app.
    pub fn is_unsure(&self) -> bool {
        self.roster.partial
            || self.any(|next| {
                matches!(next, Progress::Undecided | Progress::Freezing | Progress::Waiting(Wait::ForPause))
            })
    }

    pub fn an_app_is_stopping(&self) -> bool {
        self.rulings().any(|(index, tracked, next)| {
            let takes_time = tracked.role().has_handler() || next == Progress::Waiting(Wait::AlreadyStopping);
            takes_time && next.is_stopping() && !self.is_idle_and_deaf(index)
        })
    }

    /// Whether all that has work to finish is gone.
    pub fn are_apps_gone(&self) -> bool {
        let has_work = |next| {
            use {Progress::*, Wait::*};
            matches!(next, Undecided | Freezing | Held(Hold::Orphan) | Waiting(ForPause | Flushing))
        };
        !self.an_app_is_stopping() && !self.any(has_work)
    }

    /// Whether what only had to outlast the apps may go.
    pub fn may_the_last_go(&self) -> bool {
        !self.roster.partial && (self.are_apps_gone() || self.moment.is_past_quarter(3))
    }
}
