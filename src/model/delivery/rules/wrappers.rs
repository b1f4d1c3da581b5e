//! A wrapper is frozen and looked through, so that it can't run its next line or take its child's end for the
//! end of a job. It is ended after its children.

use crate::facts::process::State;
use crate::facts::progress::{Progress, Role, Wait};
use crate::model::delivery::round::{Gate, Review, Round, Rule};
use crate::model::tracked::Tracked;
use crate::model::turn::Turn;

pub struct Wrappers;

/// When a process group loses its last tie to its session while a member is stopped, the kernel hangs up on
/// all of it. `timeout` and the commands of `set -m` are such ties.
fn anchors_group(round: &Round, index: usize) -> bool {
    let group = round.roster[index].group;
    let is_stopped = |tracked: &Tracked, next: Progress| {
        next != Progress::Ended && (tracked.state == State::Stopped || next.is_frozen())
    };
    round.parent(index).is_some_and(|(parent, _)| parent.group != group)
        && round.rulings().any(|(other, tracked, next)| {
            other != index && tracked.group == group && is_stopped(tracked, next)
        })
}

impl Rule for Wrappers {
    /// Until a shell is seen frozen it may still set a trap. A shell below it can be frozen meanwhile.
    fn gate(&self, round: &Round, index: usize) -> Option<Gate> {
        let must_wait =
            round.parent(index)?.1 == Progress::Freezing && round.roster[index].role() != Role::Wrapper;
        must_wait.then_some(Gate::Unknown)
    }

    fn judge(&self, round: &Round, index: usize) -> Option<Progress> {
        let tracked = &round.roster[index];
        let has_stopped = || match tracked.state {
            _ if tracked.history().was_refused => true,
            // A shell that has yet to run since its STOP is still in `wait`, and would take its app's status.
            State::Running => !round.moment.still_waits(tracked.since()),
            // Someone has continued it.
            State::Sleeping => false,
            // Blocked is where `vfork` waits for a child that is frozen too.
            State::Stopped | State::Blocked | State::Zombie => true,
        };
        let is_frozen = tracked.progress().is_frozen() && has_stopped();
        (tracked.role() == Role::Wrapper).then_some(if is_frozen {
            Progress::Frozen
        } else {
            Progress::Freezing
        })
    }

    /// A wrapper is needed by all that is below it, but for one that waits for the end of its output.
    fn review(&mut self, round: &mut Round) -> Review {
        let (roster, may_the_last_go) = (round.roster, round.may_the_last_go());
        let mut is_needed = vec![roster.partial; round.next.len()];
        for (index, tracked) in roster.living().rev() {
            // One that never had a child may be a fork on its way to becoming a reader.
            let is_due = tracked.history().had_children || may_the_last_go;
            if round.next[index] == Progress::Frozen
                && is_due
                && !is_needed[index]
                && !anchors_group(round, index)
            {
                round.next[index] = Progress::Ended;
            } else if let Some(parent) = roster.parent(index) {
                let reads_it = tracked.reads().iter().any(|pipe| roster[parent].writes().contains(pipe));
                let is_deaf = round.next[index].signal().is_some_and(|signal| tracked.ignored.has(signal));
                is_needed[parent] |=
                    !(reads_it && (is_deaf || round.next[index] == Progress::Waiting(Wait::Reader)));
            }
        }
        Review::Done
    }

    fn conclude(&mut self, round: &Round, turn: &mut Turn) {
        for (index, tracked, next) in round.rulings().filter(|(.., next)| next.is_frozen()) {
            round.moment.scan_at_quarter(turn, 3);
            if next == Progress::Freezing {
                turn.look_again(if tracked.progress().is_frozen() { tracked.since() } else { turn.now });
            // drainit hears only of its own children being continued.
            } else if round.parent(index).is_some() {
                turn.poll_slowly();
            }
        }
    }
}
