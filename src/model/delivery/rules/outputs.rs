//! drainit never breaks or blocks an app's output. It holds open the pipe that a parent reads, and
//! empties it once that parent is frozen or dead. What comes is thrown away: `x=$(app)` may be a secret.

use crate::facts::action::{Action, HeldPipe, Purpose};
use crate::facts::process::Id;
use crate::facts::progress::{Progress, Role};
use crate::model::delivery::round::{Round, Rule};
use crate::model::turn::Turn;

#[derive(Default)]
pub struct Outputs {
    held: Vec<(Id, HeldPipe)>,
}

impl Rule for Outputs {
    fn conclude(&mut self, round: &Round, turn: &mut Turn) {
        let roster = round.roster;
        let is_gone = |reader: Id| roster.find_again(reader).is_none_or(|index| !roster[index].is_alive());
        // Those of a reader that lives are judged afresh: if it has closed one, it means its child to get SIGPIPE.
        let orphaned = self
            .held
            .iter()
            .filter(|(reader, pipe)| is_gone(*reader) && pipe.purpose != Purpose::WithholdEnd);
        let mut held: Vec<_> =
            orphaned.map(|&(reader, pipe)| (reader, HeldPipe { purpose: Purpose::Empty, ..pipe })).collect();

        for (index, reader, next) in round.rulings() {
            for &tap in &reader.taps {
                let has_other_reader = round.rulings().any(|(other, tracked, next)| {
                    let is_writer = tracked.pid() == tap.writer
                        || roster.find(tap.writer).is_some_and(|writer| roster.is_below(other, writer));
                    other != index
                        && !is_writer
                        && !next.is_frozen()
                        && tracked.reads().contains(&tap.channel.inode)
                });
                let purpose = match next {
                    _ if has_other_reader => continue,
                    // It goes on passing its child's lines, and must not learn that the child has ended.
                    _ if next.is_reading() && reader.role() == Role::Wrapper => Purpose::WithholdEnd,
                    Progress::Frozen | Progress::Ended => Purpose::Empty,
                    _ => Purpose::Keep,
                };
                held.push((reader.id(), HeldPipe { reader: reader.pid(), tap, purpose }));
            }
        }
        // A parent has no tap once its child is gone, and must see no end even then.
        let is_still_reading =
            |reader: Id| roster.find_again(reader).is_some_and(|index| roster[index].is_alive());
        let is_missing =
            |pipe: &HeldPipe| held.iter().all(|(_, other)| other.tap.channel != pipe.tap.channel);
        let withheld = self.held.iter().filter(|(reader, pipe)| {
            pipe.purpose == Purpose::WithholdEnd && is_still_reading(*reader) && is_missing(pipe)
        });
        held.extend(Vec::from_iter(withheld.copied()));

        if held.iter().any(|(_, pipe)| pipe.purpose == Purpose::Keep) {
            turn.poll_slowly();
        }
        if !(held.is_empty() && self.held.is_empty()) {
            turn.act(Action::HoldPipes(held.iter().map(|&(_, pipe)| pipe).collect()));
        }
        self.held = held;
    }
}
