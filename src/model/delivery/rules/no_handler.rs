//! Processes with no handler go last, once they have shown the last lines.

use crate::facts::process::{State, Stdin};
use crate::facts::progress::{Hold, Progress, Role, Wait};
use crate::model::delivery::round::{Gate, Review, Round, Rule};
use crate::model::turn::Turn;

const LAST: Progress = Progress::Waiting(Wait::Last);
const CATCHING_UP: Progress = Progress::Waiting(Wait::CatchingUp);

pub struct NoHandler;

impl Rule for NoHandler {
    /// An app with no handler can't see to its children, and may be reading their output. It could have
    /// a handler after all if it can't be read, or is running and so may be waking from `sigwait`.
    fn gate(&self, round: &Round, index: usize) -> Option<Gate> {
        let (parent, _) = round.parent(index).filter(|(parent, _)| parent.role() == Role::Plain)?;
        let child = &round.roster[index];
        let is_unsure = parent.state == State::Running || parent.stdin() == Stdin::Unreadable;
        let is_new_work = child.history().is_newcomer && !matches!(child.role(), Role::Plain | Role::Idler);
        (is_unsure || is_new_work).then_some(Gate::Shut(Hold::Owned))
    }

    fn judge(&self, round: &Round, index: usize) -> Option<Progress> {
        matches!(round.roster[index].role(), Role::Plain | Role::Idler | Role::UserSwitch).then_some(LAST)
    }

    fn review(&mut self, round: &mut Round) -> Review {
        let (moment, may_go, are_apps_gone) = (round.moment, round.may_the_last_go(), round.are_apps_gone());
        for (index, tracked) in round.roster.living() {
            let shows_dump = moment.awaits_dump && !are_apps_gone && tracked.role() == Role::Idler;
            // A trap's child has its turn only when it keeps the trap from running.
            let holds_up_trap = round
                .parent(index)
                .is_some_and(|(parent, _)| parent.role() == Role::Trap && parent.is_signalled());
            if round.next[index] == LAST && (may_go && !shows_dump || holds_up_trap) {
                // `su` with no child is about to start one, or to exit with its code.
                let is_behind =
                    tracked.role() == Role::UserSwitch || moment.is_under_way && tracked.is_behind();
                let waits = is_behind && moment.keeps_waiting(tracked, Wait::CatchingUp);
                round.next[index] =
                    if waits { CATCHING_UP } else { Progress::Signalled(moment.signal_for(tracked)) };
            }
        }
        Review::Done
    }

    fn conclude(&mut self, round: &Round, turn: &mut Turn) {
        if round.any(|next| next == LAST) {
            round.moment.scan_at_quarter(turn, 3);
        }
        if round.any(|next| next == CATCHING_UP) {
            turn.poll();
        }
    }
}
