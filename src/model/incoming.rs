//! What a signal to drainit means: a request to stop, or something to pass on.

use super::event::{Action, Origin, Received, Target};
use super::note::Note;
use super::process::{Kind, Name, Process, Role, State, Who};
use super::signal::{Signal, Signals};
use super::stop::Phase;
use super::tree::Tree;
use super::{Model, forward};
use crate::config::{Peer, Scope};

impl Model<'_> {
    pub(super) fn receive(&mut self, received: Received) {
        let signal = self.config.rewrite(received.signal);
        let from_terminal = matches!(received.origin, Origin::Terminal { .. });
        let delivered =
            matches!(received.origin, Origin::Terminal { command_got_it: true } | Origin::Everyone);
        // In a container, and under an init that never saw it, Ctrl-C belongs to the REPL or the shell.
        let local = self.place.pid != 1 && self.place.parent != 1 && self.config.peer.is_none();
        let apps_own =
            from_terminal && received.signal == Signal::INT && !local && !self.config.command.is_empty();

        if self.config.stop_on.has(received.signal) && !apps_own {
            return self.request(received, delivered);
        }
        if apps_own && delivered {
            self.interrupted_at = Some(self.now);
        }
        let counts = signal.is_some() || self.config.peer == Some(Peer::DumbInit);
        if counts && received.signal.suspends() && (from_terminal || !self.is_stopping()) {
            self.job.ask_to_suspend(received.signal, self.now);
        }
        if let Some(signal) = signal.filter(|_| !delivered && self.ending.is_none()) {
            self.forward(Received { signal, ..received });
        }
    }

    fn request(&mut self, received: Received, delivered: bool) {
        if !self.is_stopping() {
            self.job.forget_asking();
            self.begin(Some(received.signal));
        } else if self.phase != Phase::Signalling || self.stop.request.is_none() {
            self.note(Note::Absorbed(received.signal));
        } else if !delivered {
            return self.repeat(received);
        }
        if delivered && self.stop.signalled_at.is_none() {
            self.stop.by_terminal = Some(received.signal);
            self.stop.to_everyone = received.origin == Origin::Everyone;
        }
    }

    /// Passes a repeated request to those that had the first.
    fn repeat(&mut self, received: Received) {
        let tree = &self.ledger.tree;
        // With a terminal, a trap's `kill 0` reaches drainit too.
        if matches!(received.origin, Origin::Process(sender) if tree.find(sender).is_some()) {
            return;
        }
        let signal =
            self.config.stop_signal.or(self.config.rewrite(received.signal)).unwrap_or(self.stop.signal);
        let mut targets = Vec::new();
        if self.stop.scope == Scope::Group && self.place.terminal_group.is_none() && self.stop.swept.is_some()
        {
            targets.push((Target::Group(self.command.pid), self.command, signal));
        }
        let by_group = !targets.is_empty();
        for (index, process) in tree.living() {
            let has_it =
                by_group && process.group == self.command.pid || self.terminal_reached(process, received);
            let is_app = matches!(self.ledger.records[index].role, Role::App | Role::Trap)
                || self.stop.scope != Scope::Auto;
            if let Some((first, _)) = self.ledger.records[index].told.filter(|_| is_app && !has_it) {
                let keeps_first = first == Signal::TERM
                    && self.stop.scope == Scope::Auto
                    && (process.is_shell() || process.ignored.has(signal));
                targets.push((tree.target(index), process.who, if keeps_first { first } else { signal }));
            }
        }
        if let Some(pid) = self.living_command().filter(|_| targets.is_empty() && self.stop.told_directly) {
            targets.push((Target::Child(pid), self.command, signal));
        }
        if targets.is_empty() {
            self.note(Note::Absorbed(received.signal));
        }
        for (target, who, signal) in targets {
            self.pass_on(target, who, Received { signal, ..received });
        }
    }

    fn forward(&mut self, received: Received) {
        let direct = match (self.living_command(), self.config.scope) {
            _ if !self.to_forward.is_empty() => None,
            (Some(pid), Scope::Child) => Some(Target::Child(pid)),
            (Some(pid), Scope::Auto) => {
                self.to_forward.push(received);
                return self.actions.push(Action::Glance(pid, received.signal));
            }
            (Some(pid), Scope::Group) if self.place.terminal_group.is_none() => Some(Target::Group(pid)),
            _ => None,
        };
        if let Some(target) = direct {
            self.pass_on(target, self.command, received);
        } else if !self.config.command.is_empty() {
            self.to_forward.push(received);
            self.look_soon();
        }
    }

    /// A COMMAND that catches the signal gets it, and the tree need not be read. Nothing is
    /// remembered for the next signal, since COMMAND may execute another program at any time.
    pub(super) fn glanced(&mut self, command: Option<(Name, Signals)>) {
        let is_frozen =
            self.ledger.tree.find(self.command.pid).is_some_and(|index| self.ledger.records[index].frozen);
        match (command, &self.to_forward[..]) {
            (Some((name, caught)), &[received])
                if caught.has(received.signal)
                    && Kind::of(name.as_bytes()) != Kind::UserSwitch
                    && !is_frozen =>
            {
                self.command.name = name;
                self.to_forward.clear();
                self.pass_on(Target::Child(self.command.pid), self.command, received);
            }
            _ => self.look_soon(),
        }
    }

    /// Forwards the signals that waited for a look.
    pub(super) fn forward_waiting(&mut self, tree: Option<&Tree>) {
        let command = self.living_command();
        for received in std::mem::take(&mut self.to_forward) {
            let Some(tree) = tree else {
                command.into_iter().for_each(|pid| self.pass_on(Target::Child(pid), self.command, received));
                continue;
            };
            let process = command.and_then(|pid| tree.find(pid)).map(|index| &tree.processes[index]);
            let recipients = match process {
                Some(command) if self.config.scope == Scope::Group => tree
                    .living()
                    .filter(|(_, member)| member.group == command.group)
                    .map(|(index, _)| index)
                    .collect(),
                _ => forward::recipients(tree, command, received.signal),
            };
            if let Some(process) = process.filter(|process| process.kind() == Kind::Other) {
                self.command.name = process.who.name;
            }
            for index in recipients {
                let process = &tree.processes[index];
                let frozen = self
                    .ledger
                    .tree
                    .find_again(process)
                    .is_some_and(|index| self.ledger.records[index].frozen);
                let waits_with_it = self.is_stopping()
                    && process.kind() == Kind::UserSwitch
                    && process.state == State::Stopped;
                if !frozen && !waits_with_it && !self.terminal_reached(process, received) {
                    self.pass_on(tree.target(index), process.who, received);
                }
            }
            self.wake_by(self.now);
        }
    }

    fn terminal_reached(&self, process: &Process, received: Received) -> bool {
        matches!(received.origin, Origin::Terminal { .. }) && Some(process.group) == self.place.terminal_group
    }

    fn pass_on(&mut self, target: Target, who: Who, received: Received) {
        (self.forwarded, self.forwarded_to) = (Some(received.signal), who);
        self.actions.push(Action::Send(target, received.signal, received.value));
        self.note(Note::Forwarded(received.signal, who));
    }
}
