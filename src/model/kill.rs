//! The kill at the deadline. Nothing is killed without a note.

use super::Model;
use super::event::{Action, Target};
use super::note::Note;
use super::process::{Process, Who};
use super::signal::Signal;
use super::stop::Phase;
use super::survivors::{self, NAMED, Survivor, Why};
use super::tree::Tree;
use std::time::Duration;

/// How long to wait for the killed to be reaped. Some never are: drainit may not signal
/// them, or they sleep on a dead mount.
const REAP_TIME: Duration = Duration::from_millis(50);

impl Model<'_> {
    /// Takes the look at the deadline. A large tree can't be read in the time allowed, and then the last one serves.
    pub(super) fn meet_the_deadline(&mut self, tree: Option<Tree>) {
        let stale = tree.is_none();
        self.take_in(tree);
        self.bound_leftovers();
        if self.deadline_kills() || self.stop.app_has_ended && self.stop.deadline <= Some(self.now) {
            return self.kill(true, false, stale);
        }
        if !self.stop.app_has_ended {
            self.stop.deadline = None;
            self.name(self.survivors(stale), Note::Overdue, Note::OverdueMore);
        }
        self.phase = Phase::Signalling;
        self.look_soon();
    }

    /// Outside PID 1 the kill repeats while looks find new processes.
    pub(super) fn kill_the_rest(&mut self, tree: Option<Tree>) {
        let (old, stale) = (&self.ledger.tree, tree.is_none());
        let grew =
            tree.as_ref().is_some_and(|tree| tree.processes.iter().any(|new| old.find_again(new).is_none()));
        self.take_in(tree);
        self.kill(false, grew, stale);
    }

    fn take_in(&mut self, tree: Option<Tree>) {
        if let Some(tree) = tree {
            self.ledger.observe(tree, self.living_command(), self.stop.signal, self.now, &mut self.actions);
        }
    }

    fn kill(&mut self, first: bool, grew: bool, stale: bool) {
        if self.place.pid == 1 {
            self.send(Target::Everyone, Signal::KILL);
        } else {
            self.kill_descendants();
        }
        self.kill_what_hooks_left();
        match self.ending {
            None if first => self.name_the_killed(stale),
            Some(_) if first && stale && self.overrun_hook != self.hook_session => {
                self.note(Note::HookLeft(Who::default()))
            }
            _ => {}
        }
        self.ledger.mark_killed();
        // Only a look after the kills can show that nothing was forked just before them.
        self.stop.must_look = self.place.pid != 1 && (first || grew);
        if self.place.pid != 1 {
            self.look_by(self.now + Duration::from_millis(1));
        }
        if first || grew {
            let until = self.now + REAP_TIME;
            self.phase = Phase::Killing { until: self.last_moment().map_or(until, |last| last.min(until)) };
        }
        self.wake_by(self.now);
    }

    fn kill_descendants(&mut self) {
        // A group is killed at one stroke, which no fork escapes. A descendant's own holds only descendants.
        let tree = &self.ledger.tree;
        let leaders =
            tree.processes.iter().filter(|process| process.is_alive() && process.group == process.pid());
        let command =
            (self.place.terminal_group.is_none() && self.command.pid != 0).then_some(self.command.pid);
        let others = leaders.map(Process::pid).filter(|&pid| Some(pid) != command);
        let groups = command.into_iter().chain(others).map(Target::Group);
        let living = (0..tree.processes.len()).filter(|&index| tree.processes[index].is_alive());
        let targets = groups
            .chain(self.living_command().map(Target::Child))
            .chain(living.map(|index| tree.target(index)));
        self.actions.extend(targets.map(|target| Action::Send(target, Signal::KILL, None)));
    }

    fn name_the_killed(&mut self, stale: bool) {
        let survivors = self.survivors(stale);
        if survivors.is_empty() {
            // The apps made it, and their wrappers were about to be ended anyway.
            return self.ledger.end_frozen(self.now, &mut self.actions);
        }
        (self.stop.killed, self.stop.killed_app) = (true, self.stop.killed_app || !self.only_leftovers());
        self.name(survivors, Note::Killed, Note::KilledMore);
    }

    fn survivors(&self, stale: bool) -> Vec<Survivor> {
        let only_wrappers = self.ledger.living().all(|(.., record)| record.frozen || record.ended);
        if stale && (only_wrappers || self.failed_looks > 2) {
            vec![self.unseen_survivor()]
        } else if only_wrappers {
            Vec::new()
        } else {
            survivors::survivors(&self.ledger, &self.stop, self.now)
        }
    }

    /// All that can be said without /proc.
    pub(super) fn unseen_survivor(&self) -> Survivor {
        let had = self.now.saturating_sub(self.stop.signalled_at.unwrap_or(self.stop.began));
        let why = match self.living_command() {
            Some(_) if self.stop.refused => Why::Refused,
            Some(_) => Why::Working,
            None => Why::Unseen,
        };
        Survivor { who: self.command, state: None, had, signal: self.stop.signal, why }
    }

    fn name(&mut self, survivors: Vec<Survivor>, one: fn(Survivor) -> Note, more: fn(usize) -> Note) {
        let unnamed = survivors.len().saturating_sub(NAMED);
        let notes = survivors.into_iter().take(NAMED).map(one).chain((unnamed > 0).then(|| more(unnamed)));
        self.actions.extend(notes.map(Action::Note));
    }
}
