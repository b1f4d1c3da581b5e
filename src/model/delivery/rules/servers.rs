//! A known server gets the signal that drains it. TERM follows when time runs short.

use crate::facts::note::Note;
use crate::facts::process::Id;
use crate::facts::progress::{Progress, Role};
use crate::facts::signal::Signal;
use crate::model::delivery::round::{Round, Rule};
use crate::model::turn::Turn;

#[derive(Default)]
pub struct Servers {
    /// Those that have had their TERM.
    cut: Vec<Id>,
}

impl Rule for Servers {
    fn judge(&self, round: &Round, index: usize) -> Option<Progress> {
        let tracked = &round.roster[index];
        round.moment.draining_signal(tracked).filter(|_| tracked.role() == Role::App).map(Progress::Signalled)
    }

    fn conclude(&mut self, round: &Round, turn: &mut Turn) {
        let moment = &round.moment;
        for (index, server, next) in round.rulings() {
            let Some(signal) = next.signal().filter(|&signal| Some(signal) == moment.draining_signal(server))
            else {
                continue;
            };
            if !moment.awaits_last_call(turn) && server.is_signalled() && !self.cut.contains(&server.id()) {
                self.cut.push(server.id());
                turn.send(round.roster.target(index), Signal::TERM);
                turn.note(Note::ServerCut(server.who, signal));
            }
        }
    }
}
