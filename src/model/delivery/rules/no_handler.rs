//! Processes with no handler go last, once they have shown the last lines.

use crate::facts::progress::{Hold, Progress, Role, Wait};
use crate::model::delivery::round::{Review, Round, Rule};
use crate::model::turn::Turn;

const LAST: Progress = Progress::Waiting(Wait::Last);
const CATCHING_UP: Progress = Progress::Waiting(Wait::CatchingUp);

pub struct NoHandler;

/// Below a trap it has its turn only as part of the command that keeps the trap from running,
/// so it waits for nothing but the apps of that command.
fn holds_up_trap(round: &Round, index: usize) -> bool {
    let roster = round.roster;
    let mut line = [index].into_iter().chain(roster.above(index));
    let command = line.find(|&at| {
        round.parent(at).is_some_and(|(parent, next)| parent.role() == Role::Trap && next.is_stopping())
    });
    let is_at_work = |at: usize| {
        round.next[at].is_stopping() || matches!(round.next[at], Progress::Undecided | Progress::Freezing)
    };
    command.is_some_and(|command| !roster.family(command).any(|(at, _)| is_at_work(at)))
}

impl Rule for NoHandler {
    fn judge(&self, round: &Round, index: usize) -> Option<Progress> {
        matches!(round.roster[index].role(), Role::Plain | Role::Idler | Role::Host).then_some(LAST)
    }

    fn review(&mut self, round: &mut Round) -> Review {
        let (moment, may_go, are_apps_gone) = (round.moment, round.may_the_last_go(), round.are_apps_gone());
        let has_helper = round.any(|next| next == Progress::Held(Hold::Helper));
        let has_trap =
            round.rulings().any(|(_, tracked, next)| tracked.role() == Role::Trap && next.is_stopping());
        let due = round.rulings().filter(|&(index, tracked, next)| {
            // `tail` may yet have a dump or a helper's lines to show.
            let has_more_to_show =
                tracked.role() == Role::Idler && (has_helper || moment.awaits_dump && !are_apps_gone);
            next == LAST && (may_go && !has_more_to_show || has_trap && holds_up_trap(round, index))
        });
        for (index, tracked, _) in Vec::from_iter(due) {
            // `su` with no child is about to start one, or to exit with its code.
            let is_behind = tracked.role() == Role::Host && !round.roster.has_children(index)
                || moment.is_under_way && tracked.is_behind();
            let waits = is_behind && moment.keeps_waiting(tracked, Wait::CatchingUp);
            round.next[index] =
                if waits { CATCHING_UP } else { Progress::Signalled(moment.signal_for(tracked)) };
        }
        Review::Done
    }

    fn conclude(&mut self, round: &Round, turn: &mut Turn) {
        for (_, tracked, next) in round.rulings() {
            match next {
                LAST => round.moment.scan_at_quarter(turn, 3),
                CATCHING_UP => round.moment.poll_during(turn, tracked, Wait::CatchingUp),
                _ => {}
            }
        }
    }
}
