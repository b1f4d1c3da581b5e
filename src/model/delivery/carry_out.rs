//! Turns what the rules decided into signals.

use crate::facts::action::Target;
use crate::facts::process::{Masks, State};
use crate::facts::progress::{Progress, Wait};
use crate::facts::signal::Signal;
use crate::model::roster::Roster;
use crate::model::turn::Turn;

pub fn advance(turn: &mut Turn, roster: &mut Roster, index: usize, next: Progress) {
    let tracked = &roster[index];
    if next == Progress::Undecided || tracked.is_signalled() {
        return;
    }
    let is_stopped = tracked.progress().is_frozen() || tracked.state == State::Stopped;
    let signals: &[Signal] = match next {
        Progress::Freezing => &[Signal::STOP],
        // Frozen in the moment when it blocks signals around a fork, it would run on after CONT.
        Progress::Ended
            if tracked.survives(Signal::TERM)
                || tracked.blocked.has(Signal::TERM)
                || tracked.masks != Masks::Shown =>
        {
            &[Signal::KILL]
        }
        Progress::Ended => &[Signal::TERM, Signal::CONT],
        Progress::Signalled(signal) if is_stopped => &[signal, Signal::CONT],
        Progress::Signalled(signal) => &[signal],
        // `su` suspends itself when its child is frozen, and would continue that child.
        Progress::Waiting(Wait::LookedThrough | Wait::ForPause) => &[],
        // A trap's shell may be paused after that.
        Progress::Waiting(Wait::AlreadyStopping) if tracked.progress() == next => &[],
        Progress::Waiting(_) if is_stopped => &[Signal::CONT],
        _ => &[],
    };
    signals.iter().for_each(|&signal| turn.send(roster.target(index), signal));
    roster.advance(turn, index, next);
}

/// Ends the wrappers that are frozen, for when the tree can no longer be read.
pub fn end_frozen(turn: &mut Turn, roster: &mut Roster) {
    for index in roster.indices() {
        if roster[index].progress().is_frozen() && roster[index].is_alive() {
            turn.send(Target::Descendant(roster[index].id()), Signal::KILL);
            roster.advance_quietly(turn, index, Progress::Ended);
        }
    }
}
