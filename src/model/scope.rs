//! Signals that reach processes wholesale: by `--scope child` or `group`, from the
//! terminal, or while the tree can't be read. The ledger must know of each.

use super::Model;
use super::delivery::Verdict;
use super::event::Target;
use super::ledger::CALM;
use super::note::Note;
use super::process::{Process, Role, State};
use super::signal::Signal;
use crate::config::Scope;

impl Model<'_> {
    /// Sends what `--scope child` or `group` sends, unless it is sent already, and records it.
    pub(super) fn tell_by_scope(&mut self) {
        let command = self.living_command().and_then(|pid| self.ledger.tree.find(pid));
        let command = command.map(|index| &self.ledger.tree.processes[index]);
        let covered =
            self.ledger.living().filter(|(_, process, record)| self.covers(process, record.role, command));
        let covered: Vec<_> = covered.map(|(index, ..)| index).collect();

        let signal = self.stop.by_terminal.unwrap_or(self.stop.signal);
        let mut sent =
            self.stop.by_terminal.is_some() || self.stop.told_directly || self.stop.swept.is_some();
        // With a terminal the group is drainit's own, so its members are signalled one by one.
        let leads = self.place.terminal_group.is_none()
            && command.is_some_and(|command| command.group == command.pid());
        if self.stop.scope == Scope::Group && leads && !std::mem::replace(&mut sent, true) {
            let group = Target::Group(self.command.pid);
            self.send(group, signal);
            // It may have grown since the look, so the next one records its members again.
            (self.stop.swept, self.stop.marked) = (Some(group), false);
            self.look_by(self.now);
        }
        for index in covered {
            let target = self.ledger.tree.target(index);
            if !sent {
                self.send(target, signal);
            }
            // After Ctrl-C, it is the user who has suspended it.
            if self.ledger.tree.processes[index].state == State::Stopped && self.stop.by_terminal.is_none() {
                self.send(target, Signal::CONT);
            }
            self.ledger.mark_told(index, signal, self.now);
            self.ledger.explain(index, Verdict::Tell(signal), &mut self.actions);
        }
    }

    fn covers(&self, process: &Process, role: Role, command: Option<&Process>) -> bool {
        match (self.stop.by_terminal, self.stop.swept, self.stop.scope) {
            // A shell that outlives Ctrl-C must still be frozen, and `&` shields a process from it.
            (Some(signal), _, scope) => {
                let missed = matches!(role, Role::Wrapper | Role::UserSwitch) || process.ignored.has(signal);
                (self.stop.to_everyone || Some(process.group) == self.place.terminal_group)
                    && !(missed && scope == Scope::Auto)
            }
            (_, Some(swept), _) => swept == Target::Everyone || process.group == self.command.pid,
            (.., Scope::Group) => command.is_some_and(|command| command.group == process.group),
            (.., Scope::Auto) if !self.stop.told_directly => false,
            _ => self.living_command() == Some(process.pid()),
        }
    }

    /// Without the tree: signal COMMAND, and when it is gone, whatever can be reached.
    pub(super) fn signal_blindly(&mut self) {
        let retries = if self.ledger.looks == 0 { 2 } else { 10 };
        if self.failed_looks <= retries {
            return self.look_by(if self.ledger.looks == 0 { self.now } else { self.next_retry() });
        }
        if self.failed_looks == retries + 1 {
            self.note(Note::Blind);
        }
        self.ledger.end_frozen(self.now, &mut self.actions);
        let told = |(index, _): (usize, &Process)| {
            self.ledger.records[index].told.is_some() && self.ledger.records[index].role != Role::Wrapper
        };
        let app_told = self.stop.by_terminal.is_some() || self.ledger.tree.living().any(told);
        let own_group = self.place.terminal_group.is_none().then_some(Target::Group(self.command.pid));

        if let Some(pid) = self.living_command() {
            if !app_told && !std::mem::replace(&mut self.stop.told_directly, true) {
                let target =
                    own_group.filter(|_| self.stop.scope == Scope::Group).unwrap_or(Target::Child(pid));
                self.stop.swept = (target != Target::Child(pid)).then_some(target);
                (self.stop.marked, self.ledger.calm_at) = (false, None);
                self.send(target, self.stop.signal);
                if self.job.is_command_suspended() {
                    self.send(target, Signal::CONT);
                }
                let verdict = Verdict::Tell(self.stop.signal);
                self.note(Note::Decided { who: self.command, depth: 0, role: Role::App, verdict });
            }
            if let Some(signal) =
                self.take_dump().filter(|signal| self.deadline_kills() || !signal.is_fatal())
            {
                self.send(Target::Child(pid), signal);
                self.note(Note::Dumped(signal, self.command));
            }
            return;
        }
        self.hurry_hook();
        let calm = self.now >= *self.ledger.calm_at.get_or_insert(self.now + CALM);
        let everyone = if self.place.pid == 1 { Some(Target::Everyone) } else { own_group };
        if let Some(everyone) = everyone.filter(|_| calm && !app_told && self.hook.is_none())
            && self.stop.swept.is_none()
        {
            (self.stop.swept, self.stop.marked) = (Some(everyone), false);
            self.send(everyone, self.stop.signal);
        }
    }
}
