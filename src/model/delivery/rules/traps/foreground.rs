//! A trap's foreground command keeps the trap from running. It is the app only on evidence.

use super::unseen;
use crate::facts::note::Ground;
use crate::facts::process::{Asleep, Family, Idling, Kind, Masks, Script, Serves, Stdin};
use crate::facts::progress::Role;
use crate::facts::signal::Signal;
use crate::model::delivery::round::Round;
use crate::model::roster::Roster;
use crate::model::tracked::{BEHIND_COMMAND, Tracked};
use std::time::Duration;

/// What a script starts this soon is its first command, however young both are.
const START_UP: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
pub enum Finding {
    /// Nobody has read its sockets yet.
    Unknown,
    Job,
    /// It listens, or would only wait past the deadline.
    Certain,
    Presumed(Ground),
}

pub fn weigh(round: &Round, shell: &Tracked, index: usize) -> Finding {
    let (moment, family) = (&round.moment, || round.roster.family(index).map(|(_, tracked)| tracked));
    let age_at_request = |tracked: &Tracked| tracked.age.checked_sub(moment.now.saturating_sub(moment.began));
    let is_long_lived = |tracked: &&Tracked| {
        let head_start = shell.age.saturating_sub(tracked.age);
        head_start <= START_UP || age_at_request(tracked).is_some_and(|age| age >= head_start)
    };
    let has_handler = |tracked: &&Tracked| {
        tracked.masks == Masks::Shown
            && tracked.role().has_handler()
            && tracked.handles(moment.signal_for(tracked))
    };
    let with_handler = || family().filter(is_long_lived).filter(has_handler);
    // A script that outlasts the app may be blocked for good, and no other init would have waited.
    let is_leftover =
        shell.rank() > BEHIND_COMMAND && round.roster.ended_rank().is_some_and(|rank| rank < shell.rank());
    let only_waits = |tracked: &Tracked| {
        let outlasts = |length: Duration| length.saturating_sub(tracked.age) > moment.time_left;
        let waits_for = tracked.details.as_ref().and_then(|details| details.waits_for);
        let waits_long = waits_for.is_some_and(|length| is_leftover || outlasts(length))
            && !matches!(tracked.stdin(), Stdin::Pipe(_) if tracked.kind() == Kind::Idler(Idling::Copies));
        waits_long || tracked.role() == Role::Wrapper && tracked.has_own_child
    };
    match () {
        _ if family().all(only_waits) => Finding::Certain,
        _ if round.roster[index].history().serves.is_none() => Finding::Unknown,
        _ if family()
            .filter(is_long_lived)
            .any(|tracked| tracked.history().serves > Some(Serves::Nobody)) =>
        {
            Finding::Certain
        }
        _ if with_handler().any(|tracked| age_at_request(tracked) > Some(moment.length)) => {
            Finding::Presumed(Ground::Age)
        }
        _ if moment.is_past_quarter(3)
            && (is_leftover || moment.kills && with_handler().next().is_some()) =>
        {
            Finding::Presumed(Ground::LastCall)
        }
        _ => Finding::Job,
    }
}

/// The children that may be in a shell's foreground: its youngest, and those that feed that one's
/// pipeline, unless something shows that they were started with `&`. `is_watched` if a pause covers its trap.
pub fn candidates(roster: &Roster, shell: usize, is_watched: bool) -> Vec<usize> {
    let parent = &roster[shell];
    let is_almquist = parent.kind() == Kind::Shell(Family::Almquist);
    let mut latest: Vec<usize> = Vec::new();
    for (index, child) in Vec::from_iter(roster.children(shell)).into_iter().rev() {
        // Pids wrap around, so one that comes earlier can be the younger.
        if latest
            .last()
            .is_none_or(|&next| child.feeds(&roster[next]) || child.started > roster[next].started)
        {
            latest.push(index);
        }
    }
    latest.retain(|&index| {
        let child = &roster[index];
        // An app may install a handler for INT, and bash ignores QUIT by itself.
        let inherits_quit = parent.ignored.has(Signal::QUIT) && parent.kind() != Kind::Shell(Family::Bash);
        let ignores_quit = child.ignored.has(Signal::QUIT) && !child.is_shell() && !inherits_quit;
        let is_shielded =
            (child.ignored.has(Signal::INT) || ignores_quit) && !parent.ignored.has(Signal::INT);
        match parent.asleep() {
            Asleep::InSigsuspend if is_almquist => false,
            Asleep::ForChild if is_almquist => true,
            // Only in `wait` does a shell run its trap with a child at work.
            _ if parent.masks == Masks::Hidden => {
                let may_wait = parent.script().has(Script::WAITS) || !parent.script().is_whole();
                !is_shielded && (child.kind().is_idler() || !(may_wait && parent.script().may_signal()))
            }
            // `&` may leave no mark, and this child may have had the trap's signal.
            _ if unseen::may_be_told(roster, index)
                || !is_watched && parent.history().may_kill != Some(false) =>
            {
                !is_shielded && child.kind().is_idler()
            }
            _ => !is_shielded,
        }
    });
    latest
}
