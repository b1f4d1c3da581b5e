//! The signal stage: what is done with each snapshot.

use super::delivery::Moment;
use super::event::{Action, Target};
use super::note::Note;
use super::process::{Role, Who};
use super::signal::Signal;
use super::stop::Phase;
use super::tree::Tree;
use super::{Model, Time, survivors};
use crate::config::Scope;
use nix::errno::Errno;
use std::time::Duration;

/// The first looks read this many processes in detail, so that a huge tree doesn't delay the first signal.
const FIRST_DETAILS: usize = 256;
const FIRST_LOOKS: usize = 3;
const FREEZING_TIME: Duration = Duration::from_micros(100);
/// This many exits wake drainit at once; the next poll finds the others.
const WATCHED: usize = 16;

impl Model<'_> {
    /// How many processes the next look reads in detail, and when it gives up.
    pub(super) fn look_limits(&self) -> (usize, Option<Time>) {
        match self.phase {
            Phase::Overdue => (FIRST_DETAILS, Some(self.now + Duration::from_millis(20))),
            Phase::Killing { .. } => (0, self.last_moment()),
            Phase::Signalling if self.ledger.looks < FIRST_LOOKS && self.stop.by_terminal.is_none() => {
                (FIRST_DETAILS, self.stop.deadline)
            }
            Phase::Signalling => (usize::MAX, self.stop.deadline),
            _ => (FIRST_DETAILS, self.stop.signal_by),
        }
    }

    /// Until the first signal is out, the few processes at the top are all that matter.
    pub(super) fn may_sample(&self) -> bool {
        let is_plain =
            self.stop.scope != Scope::Group && self.stop.by_terminal.is_none() && self.to_forward.is_empty();
        is_plain
            && self.phase == Phase::Signalling
            && self.ledger.looks < FIRST_LOOKS
            && !self.ledger.under_way
            && self.stop.swept.is_none()
    }

    pub(super) fn signal_apps(&mut self, tree: Option<Tree>) {
        let Some(tree) = tree else {
            self.look_by(self.next_retry());
            self.bound_leftovers();
            return self.signal_blindly();
        };
        let command = self.living_command();
        self.ledger.observe(tree, command, self.stop.signal, self.now, &mut self.actions);

        self.bound_leftovers();

        if !std::mem::replace(&mut self.stop.marked, true) {
            self.tell_by_scope();
        }
        if self.stop.scope == Scope::Auto || command.is_none() {
            let moment = Moment {
                now: self.now,
                signal: self.stop.signal,
                chosen: self.config.stop_signal.is_some(),
                command,
                span: self.stop.signalled_at.zip(self.stop.length.map(|length| self.stop.began + length)),
                deadline: self.stop.deadline,
                awaits_dump: self.config.dump_signal.is_some(),
                under_way: false,
                calm: false,
            };
            self.ledger.deliver(moment, &mut self.actions);
            self.ledger.next_moment(&moment).into_iter().for_each(|at| self.look_by(at));
            if self.ledger.awaits_what_no_event_tells() {
                self.look_by(self.next_poll());
            }
            if self.ledger.is_unsettled() {
                // A shell needs the CPU for a moment to come to its stop.
                self.look_by(self.now + FREEZING_TIME);
            }
        }
        if let Some(calm) = self.ledger.calm_at.filter(|&at| at > self.now) {
            self.look_by(calm);
        }
        if self.ledger.awaited().count() > WATCHED {
            self.look_by(self.next_poll());
        }
        self.actions.push(Action::Watch(self.ledger.awaited().take(WATCHED).collect()));

        if let Some(signal) = self.take_dump() {
            for index in survivors::to_dump(&self.ledger, signal) {
                // With no handler for it, this is the kill, a moment early.
                let is_fatal = signal.is_fatal() && !self.ledger.tree.processes[index].survives(signal);
                if is_fatal && !self.deadline_kills() {
                    continue;
                }
                self.send(self.ledger.tree.target(index), signal);
                self.note(Note::Dumped(signal, self.ledger.tree.processes[index].who));
                if is_fatal {
                    (self.stop.killed, self.stop.killed_app) = (true, !self.only_leftovers());
                    self.ledger.records[index].killed = true;
                    let survivor = survivors::survivor(&self.ledger, index, false, &self.stop, self.now);
                    self.note(Note::Killed(survivor));
                }
            }
        }
        if self.ledger.tree.processes.iter().all(|process| process.hook) {
            self.hurry_hook();
            if self.hook.is_none() {
                self.kill_what_hooks_left();
            }
        }
    }

    pub(super) fn take_dump(&mut self) -> Option<Signal> {
        let due = std::mem::take(&mut self.stop.dump_due);
        self.stop.dumped |= due;
        self.config.dump_signal.filter(|_| due)
    }

    #[inline(never)]
    pub(super) fn refused(&mut self, target: Target, signal: Signal, errno: Errno) {
        let (Target::Child(pid) | Target::Descendant(pid, _) | Target::Group(pid)) = target else { return };
        let Some(index) = self.ledger.tree.find(pid) else {
            self.stop.refused |= self.is_stopping();
            let who = [self.forwarded_to, self.command]
                .into_iter()
                .find(|who| who.pid == pid)
                .unwrap_or(Who { pid, ..Who::default() });
            return self.note(Note::Refused(signal, who, errno));
        };
        if std::mem::replace(&mut self.ledger.records[index].refused, true) {
            return;
        }
        // `sudo` takes a signal from the user who started it, and passes it on as root.
        let can_relay = |&parent: &usize| {
            self.ledger.records[parent].role == Role::UserSwitch && self.ledger.records[parent].told.is_none()
        };
        match self.ledger.tree.parents[index].filter(can_relay) {
            Some(parent) => {
                self.send(self.ledger.tree.target(parent), self.stop.signal);
                self.ledger.mark_told(parent, self.stop.signal, self.now);
            }
            None => self.note(Note::Refused(signal, self.ledger.tree.processes[index].who, errno)),
        }
    }
}
