//! `--dump-signal`, shortly before the deadline.

use super::survivors;
use crate::facts::note::Note;
use crate::facts::process::Masks;
use crate::facts::progress::{Hold, Progress};
use crate::facts::signal::Signal;
use crate::model::plan::Plan;
use crate::model::roster::Roster;
use crate::model::turn::Turn;

/// It goes to the apps that handle it, or if none does, to those that are meant to be stopping.
/// Returns whether it ends one, which is the kill, a moment early.
pub fn send(turn: &mut Turn, plan: &Plan, roster: &mut Roster, signal: Signal) -> bool {
    let apps = || roster.living().filter(|(_, tracked)| tracked.role().is_app());
    let any_handles = apps().any(|(_, tracked)| tracked.masks == Masks::Shown && tracked.caught.has(signal));
    let chosen = apps().filter(|(_, tracked)| match any_handles {
        true => tracked.caught.has(signal),
        false => tracked.progress().is_stopping() || tracked.progress() == Progress::Held(Hold::Background),
    });
    let mut has_killed = false;
    for index in Vec::from_iter(chosen.map(|(index, _)| index)) {
        let is_fatal = signal.is_fatal() && !roster[index].survives(signal);
        if plan.kills || !is_fatal {
            turn.send(roster.target(index), signal);
            turn.note(Note::Dumped(signal, roster[index].who));
        }
        if plan.kills && is_fatal {
            turn.note(Note::Killed(survivors::one(turn, plan, roster, index)));
            roster.mark_killed(index);
            has_killed = true;
        }
    }
    has_killed
}
