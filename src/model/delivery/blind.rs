//! Without the tree: COMMAND is signalled, and when it is gone, whatever can be reached.

use super::broadcast::{Broadcast, Reach};
use super::carry_out;
use crate::config::Scope;
use crate::facts::Time;
use crate::facts::action::Target;
use crate::facts::note::Note;
use crate::facts::progress::{Progress, Role};
use crate::facts::signal::Signal;
use crate::model::plan::Plan;
use crate::model::roster::Roster;
use crate::model::turn::Turn;
use std::time::Duration;

/// How often a scan may fail before drainit does without: at first, and once one has worked.
const FIRST_RETRIES: u32 = 2;
const LATER_RETRIES: u32 = 10;
/// How long what COMMAND leaves is given to stop by itself.
const CALM: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Blind {
    calm_at: Option<Time>,
}

/// Whether scans have failed for so long that drainit does without. Until then they are tried again.
pub fn gives_up(turn: &mut Turn, roster: &Roster) -> bool {
    let retries = if roster.scans() == 0 { FIRST_RETRIES } else { LATER_RETRIES };
    let is_quick = roster.scans() == 0 && roster.failures() <= retries;
    turn.scan_by(if is_quick { turn.now } else { turn.timers.next_retry(turn.now) });
    if roster.failures() == retries + 1 {
        turn.note(Note::Blind);
    }
    roster.failures() > retries
}

impl Blind {
    /// `sent` is the widest broadcast so far. Returns a new one.
    pub fn signal(
        &mut self,
        turn: &mut Turn,
        plan: &Plan,
        roster: &mut Roster,
        sent: Option<Reach>,
        hook_runs: bool,
    ) -> Option<Broadcast> {
        carry_out::end_frozen(turn, roster);
        let app_has_it = sent.is_some_and(Reach::is_from_outside)
            || roster.living().any(|(_, tracked)| tracked.is_signalled() && tracked.role() != Role::Wrapper);
        let Some(command) = turn.command.running() else {
            let is_calm = turn.now >= *self.calm_at.get_or_insert(turn.now + CALM);
            let all = if turn.place.pid == 1 { Some(Target::Everyone) } else { turn.commands_group() }?;
            let is_due = is_calm && !app_has_it && !hook_runs && matches!(sent, None | Some(Reach::Command));
            return is_due.then(|| Broadcast::send(turn, all, plan.signal));
        };
        if app_has_it || sent.is_some() {
            return None;
        }
        let target = turn
            .commands_group()
            .filter(|_| turn.config.scope == Scope::Group)
            .unwrap_or(Target::Child(command.pid));
        let broadcast = Broadcast::send(turn, target, plan.signal);
        if turn.command.suspended_by().is_some() {
            turn.send(target, Signal::CONT);
        }
        turn.note(Note::Decided {
            who: command,
            depth: 0,
            role: Role::App,
            progress: Progress::Signalled(plan.signal),
        });
        Some(broadcast)
    }
}
