//! Writers go before readers, so that a logger gets the app's last lines.

use crate::facts::process::Stdin;
use crate::facts::progress::{Hold, Progress, Wait};
use crate::model::delivery::round::{Gate, Review, Round, Rule};
use crate::model::turn::Turn;

#[derive(Default)]
pub struct Readers {
    /// The pipes that have a living writer, sorted.
    written: Vec<u64>,
}

impl Rule for Readers {
    fn observe(&mut self, round: &Round) {
        self.written = round.roster.living().flat_map(|(_, tracked)| tracked.writes()).copied().collect();
        self.written.sort_unstable();
    }

    /// A reader owns its children, but for one that it waits for: `while read ...; done < <(app)`.
    fn gate(&self, round: &Round, index: usize) -> Option<Gate> {
        let (parent, _) = round.parent(index).filter(|(_, next)| next.is_reading())?;
        Some(if round.roster[index].feeds(parent) { Gate::Open } else { Gate::Shut(Hold::Owned) })
    }

    fn judge(&self, round: &Round, index: usize) -> Option<Progress> {
        let (tracked, moment) = (&round.roster[index], &round.moment);
        let Stdin::Pipe(pipe) = tracked.stdin() else { return None };
        // Any other init would signal it at once.
        let is_the_app = moment.is_command(tracked) && tracked.role().has_handler();
        let is_inherited = round.parent(index).is_some_and(|(parent, _)| parent.stdin() == tracked.stdin());
        let has_had_its_time = tracked.progress().is_frozen()
            || tracked.history().was_reader && !tracked.progress().is_reading();
        if is_the_app || is_inherited || has_had_its_time || tracked.feeds(tracked) {
            return None;
        }
        let is_flushing = tracked.progress() == Progress::Waiting(Wait::Flushing);
        if !is_flushing && (round.roster.partial || self.written.binary_search(&pipe).is_ok()) {
            return Some(Progress::Waiting(Wait::Reader));
        }
        // `echo secret | app`: its input ended before the stop did anything.
        let was_at_the_end = !is_flushing && !moment.is_under_way && round.leads_to_handler(index);
        (!was_at_the_end && moment.keeps_waiting(tracked, Wait::Flushing))
            .then_some(Progress::Waiting(Wait::Flushing))
    }

    /// When only readers are left they are waiting for each other, and one must go first.
    fn review(&mut self, round: &mut Round) -> Review {
        use {Progress::*, Wait::*};
        let moves = |next| !matches!(next, Held(Hold::Owned) | Frozen | Waiting(LookedThrough | Reader));
        let first = round.rulings().find(|&(.., next)| next == Waiting(Reader));
        if let Some((index, ..)) = first.filter(|_| !round.any(moves)) {
            round.next[index] = Waiting(Flushing);
        }
        Review::Done
    }

    /// A writer can close a pipe without exiting.
    fn conclude(&mut self, round: &Round, turn: &mut Turn) {
        if round.any(Progress::is_reading) {
            turn.poll();
        }
    }
}
