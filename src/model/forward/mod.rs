//! Passing on the signals that request no stop.

mod inherited;
pub mod job_control;
mod recipients;

use super::command::Command;
use super::programs;
use super::roster::Roster;
use super::turn::Turn;
use crate::config::Scope;
use crate::facts::action::{Action, Scan, Target};
use crate::facts::event::{Origin, Received};
use crate::facts::note::Note;
use crate::facts::process::{Kind, Name, Pid, Process, State, Who};
use crate::facts::signal::{Signal, Signals};
use crate::facts::tree::Tree;

#[derive(Default)]
pub struct Forwarder {
    /// Signals that wait for a glance or a scan.
    waiting: Vec<Received>,
    last: Option<(Signal, Who)>,
}

impl Forwarder {
    pub fn is_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// The last signal that was passed on, and to whom.
    pub fn last(&self) -> Option<(Signal, Who)> {
        self.last
    }

    pub fn forward(&mut self, turn: &mut Turn, received: Received) {
        let command = turn.command.running().filter(|_| !self.is_waiting());
        match (command, turn.config.scope, turn.commands_group()) {
            (Some(who), Scope::Child, _) => self.pass_on(turn, Target::Child(who.pid), who, received),
            (Some(who), Scope::Group, Some(group)) => self.pass_on(turn, group, who, received),
            (Some(who), Scope::Auto, _) => {
                self.waiting.push(received);
                turn.act(Action::Glance(who.pid));
            }
            _ if matches!(turn.command, Command::None) => {}
            _ => {
                self.waiting.push(received);
                turn.timers.scan_soon();
            }
        }
    }

    /// A COMMAND that catches the signal gets it, and the tree need not be read. Nothing is
    /// remembered for the next signal, since COMMAND may execute another program at any time.
    pub fn glanced(&mut self, turn: &mut Turn, seen: Option<(Name, Signals)>, roster: &Roster) {
        let takes_it = |who: Who, kind: Kind, caught: Signals, signal| {
            // Only an emulator and Go catch STKFLT, and Go catches URG too.
            let may_be_emulated = caught.has(Signal::STKFLT) && !caught.has(Signal::URG);
            caught.has(signal)
                && !may_be_emulated
                && kind != Kind::Host
                && !is_frozen(roster, who.pid)
                && !inherited::may_be_request(turn, kind, signal)
        };
        match (turn.command.running().zip(seen), &self.waiting[..]) {
            (Some((who, (name, caught))), &[received])
                if takes_it(who, programs::kind_of(name.as_bytes()), caught, received.signal) =>
            {
                self.waiting.clear();
                self.pass_on(turn, Target::Child(who.pid), who, received);
            }
            _ => turn.timers.scan_soon(),
        }
    }

    /// A signal that waits needs the whole tree.
    pub fn shape(&self, scan: &mut Scan) {
        if self.is_waiting() {
            (scan.details, scan.sample) = (usize::MAX, None);
            scan.real_time |= self.waiting.iter().any(|received| received.signal.is_real_time());
        }
    }

    /// Returns a signal that the tree has shown to be a request to stop.
    pub fn scanned(
        &mut self,
        turn: &mut Turn,
        tree: Option<&Tree>,
        roster: &Roster,
        is_stopping: bool,
    ) -> Option<Received> {
        let mut request = None;
        for received in std::mem::take(&mut self.waiting) {
            turn.tick_again();
            let Some(tree) = tree else {
                turn.command
                    .running()
                    .into_iter()
                    .for_each(|who| self.pass_on(turn, Target::Child(who.pid), who, received));
                continue;
            };
            if !is_stopping && inherited::is_request(turn, tree, received) {
                request = request.or(Some(received));
                continue;
            }
            for index in choose(turn, tree, received.signal) {
                let process = &tree[index];
                // `su` suspends itself with a frozen child, and would thaw it.
                let stays_stopped = is_frozen(roster, process.pid())
                    || is_stopping && process.kind() == Kind::Host && process.state == State::Stopped;
                if !stays_stopped && !terminal_reached(turn, process, received) {
                    self.pass_on(turn, tree.target(index), process.who, received);
                }
            }
        }
        request
    }

    pub fn pass_on(&mut self, turn: &mut Turn, target: Target, who: Who, received: Received) {
        self.last = Some((received.signal, who));
        turn.act(Action::Send(target, received.signal, received.value));
        turn.note(Note::Forwarded(received.signal, who));
    }
}

fn choose(turn: &Turn, tree: &Tree, signal: Signal) -> Vec<usize> {
    let command = turn.command.running_pid();
    match command.and_then(|pid| tree.find(pid)).map(|index| tree[index].group) {
        Some(group) if turn.config.scope == Scope::Group => {
            tree.living().filter(|(_, member)| member.group == group).map(|(index, _)| index).collect()
        }
        _ => recipients::of(tree, command, signal),
    }
}

fn is_frozen(roster: &Roster, pid: Pid) -> bool {
    roster.find(pid).is_some_and(|index| roster[index].progress().is_frozen())
}

fn terminal_reached(turn: &Turn, process: &Process, received: Received) -> bool {
    matches!(received.origin, Origin::Terminal { .. }) && Some(process.group) == turn.place.terminal_group
}
