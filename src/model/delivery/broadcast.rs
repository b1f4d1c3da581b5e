//! Signals that reach processes without the rules: by `--scope child` or `group`, from the terminal or the
//! platform, or while the tree can't be read. The roster must learn of each, or the rules would repeat it.

use crate::config::Scope;
use crate::facts::action::Target;
use crate::facts::process::State;
use crate::facts::progress::{Progress, Role};
use crate::facts::signal::Signal;
use crate::model::plan::Plan;
use crate::model::roster::Roster;
use crate::model::tracked::Tracked;
use crate::model::turn::Turn;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Broadcast {
    pub signal: Signal,
    pub reach: Reach,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    Command,
    CommandsGroup,
    Everyone,
    /// The same two, but sent by the terminal and by the platform.
    TerminalsGroup,
    EveryoneByPlatform,
}

impl Reach {
    pub fn is_from_outside(self) -> bool {
        matches!(self, Reach::TerminalsGroup | Reach::EveryoneByPlatform)
    }
}

impl Broadcast {
    pub fn send(turn: &mut Turn, target: Target, signal: Signal) -> Broadcast {
        turn.send(target, signal);
        let reach = match target {
            Target::Child(_) | Target::Descendant(_) => Reach::Command,
            Target::Group(_) => Reach::CommandsGroup,
            Target::Everyone => Reach::Everyone,
        };
        Broadcast { signal, reach }
    }

    fn covers(&self, turn: &Turn, tracked: &Tracked) -> bool {
        // A shell that outlives Ctrl-C must still be frozen, and `&` shields a process from it.
        let is_missed = turn.config.scope == Scope::Auto
            && (matches!(tracked.role(), Role::Wrapper | Role::Host) || tracked.ignored.has(self.signal));
        match self.reach {
            Reach::Command => turn.command.running_pid() == Some(tracked.pid()),
            Reach::CommandsGroup => turn.command.who().is_some_and(|command| command.pid == tracked.group),
            Reach::Everyone => true,
            Reach::TerminalsGroup => Some(tracked.group) == turn.place.terminal_group && !is_missed,
            Reach::EveryoneByPlatform => !is_missed,
        }
    }

    /// Tells the roster who got it.
    pub fn record(&self, turn: &mut Turn, roster: &mut Roster) {
        let covered = roster.living().filter(|(_, tracked)| self.covers(turn, tracked));
        for index in Vec::from_iter(covered.map(|(index, _)| index)) {
            // After Ctrl-C, it is the user who has suspended it.
            mark_signalled(turn, roster, index, self.signal, self.reach != Reach::TerminalsGroup);
        }
    }
}

/// Sends what `--scope child` or `group` sends. Returns it if it went to a whole group, which may have
/// grown since the scan.
pub fn send_by_scope(turn: &mut Turn, plan: &Plan, roster: &mut Roster) -> Option<Broadcast> {
    let command = &roster[roster.find(turn.command.running_pid()?)?];
    let (pid, group) = (command.pid(), command.group);
    if let Some(target) = turn.commands_group().filter(|_| turn.config.scope == Scope::Group && group == pid)
    {
        let broadcast = Broadcast::send(turn, target, plan.signal);
        broadcast.record(turn, roster);
        return Some(broadcast);
    }
    // With a terminal the group is drainit's own, so its members are signalled one by one.
    let is_meant = |tracked: &Tracked| {
        tracked.pid() == pid || turn.config.scope == Scope::Group && tracked.group == group
    };
    for index in
        Vec::from_iter(roster.living().filter(|(_, tracked)| is_meant(tracked)).map(|(index, _)| index))
    {
        turn.send(roster.target(index), plan.signal);
        mark_signalled(turn, roster, index, plan.signal, true);
    }
    None
}

fn mark_signalled(turn: &mut Turn, roster: &mut Roster, index: usize, signal: Signal, resumes: bool) {
    if resumes && roster[index].state == State::Stopped {
        turn.send(roster.target(index), Signal::CONT);
    }
    roster.advance(turn, index, Progress::Signalled(signal));
}
