//! drainit never breaks or blocks an app's output. It holds open the pipe that a parent reads, and
//! empties it once that parent is frozen or dead. What comes is thrown away: `x=$(app)` may be a secret.

use crate::facts::Time;
use crate::facts::action::{Action, HeldPipe, Purpose};
use crate::facts::process::{Channel, Id};
use crate::facts::progress::{Progress, Role};
use crate::model::delivery::round::{Round, Rule};
use crate::model::turn::Turn;
use std::time::Duration;

/// For this long a process may show as alive after its exit has closed its descriptors.
const EXITING: Duration = Duration::from_millis(400);

#[derive(Default)]
pub struct Outputs {
    held: Vec<(Id, HeldPipe)>,
    /// The pipes that a living reader no longer has open, and since when.
    closed: Vec<(Channel, Time)>,
}

impl Rule for Outputs {
    fn conclude(&mut self, round: &Round, turn: &mut Turn) {
        let roster = round.roster;
        let mut held = Vec::<(Id, HeldPipe)>::new();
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
        // A tap is lost with its reader or with the child, and what that child started may write on.
        let closed = std::mem::take(&mut self.closed);
        for &(id, pipe) in &self.held {
            let reader = roster.find_again(id).filter(|&index| roster[index].is_alive());
            let has_writer = roster.find(pipe.tap.writer).is_some_and(|index| roster[index].is_alive());
            let purpose = match (reader.map(|index| round.next[index]), pipe.purpose) {
                _ if held.iter().any(|(_, other)| other.tap.channel == pipe.tap.channel) => continue,
                (Some(_), Purpose::WithholdEnd) => Purpose::WithholdEnd,
                (None, Purpose::WithholdEnd) => continue,
                (None | Some(Progress::Frozen | Progress::Ended), _) => Purpose::Empty,
                // A reader that has closed its end means its child to get SIGPIPE, unless it is exiting.
                (Some(_), _) if has_writer => {
                    let before = closed.iter().find(|(channel, _)| *channel == pipe.tap.channel);
                    let since = before.map_or(turn.now, |&(_, since)| since);
                    if turn.now >= since + EXITING {
                        continue;
                    }
                    self.closed.push((pipe.tap.channel, since));
                    Purpose::Keep
                }
                (Some(_), _) => Purpose::Keep,
            };
            held.push((id, HeldPipe { purpose, ..pipe }));
        }

        if held.iter().any(|(_, pipe)| pipe.purpose == Purpose::Keep) {
            turn.poll_slowly();
        }
        if !(held.is_empty() && self.held.is_empty()) {
            turn.act(Action::HoldPipes(held.iter().map(|&(_, pipe)| pipe).collect()));
        }
        self.held = held;
    }
}
