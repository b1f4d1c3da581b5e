//! The last snapshot of a stop, with a record for each of its processes.

use super::Time;
use super::delivery::Verdict;
use super::ending::{Claims, Status};
use super::event::Action;
use super::note::Note;
use super::process::{Pid, Process, Role, State};
use super::record::Record;
use super::signal::{Signal, Signals};
use super::tree::Tree;
use std::mem;
use std::time::Duration;

/// How long after the last app an orphan is left, in case it is about to stop by itself.
pub const CALM: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Ledger {
    pub tree: Tree,
    pub records: Vec<Record>,
    pub claims: Claims,
    pub looks: usize,
    /// Whether anything has been told or has exited.
    pub under_way: bool,
    /// When orphans may go: unknown while an app that was told lives.
    pub calm_at: Option<Time>,
    /// The rank of the most important app that has ended.
    pub ended_rank: Option<u8>,
    looked_at: Time,
    /// How a shell with a trap has ended since the last look, if with 143.
    hasty_trap: Option<Status>,
    a_trap_outlived_an_app: bool,
}

impl Ledger {
    pub fn living(&self) -> impl Iterator<Item = (usize, &Process, &Record)> {
        self.tree.living().map(|(index, process)| (index, process, &self.records[index]))
    }

    /// Takes in a new snapshot, carrying over the record of each process that is still there.
    pub fn observe(
        &mut self,
        tree: Tree,
        command: Option<Pid>,
        signal: Signal,
        now: Time,
        out: &mut Vec<Action>,
    ) {
        let old_records = mem::replace(&mut self.records, vec![Record::default(); tree.processes.len()]);
        let old = mem::replace(&mut self.tree, tree);
        for (process, record) in old.processes.iter().zip(&old_records) {
            let was_reaped_by_another = self.tree.find_again(process).is_none() && !record.reaped;
            let went_first = was_reaped_by_another || record.gone_at.is_some_and(|at| at <= self.looked_at);
            self.a_trap_outlived_an_app |= went_first && record.background && record.role == Role::App;
            if was_reaped_by_another {
                self.note_end(record);
                let gone = Note::Exited { who: process.who, status: None, at: record.gone_at.unwrap_or(now) };
                out.extend(record.reached.then_some(Action::Note(gone)));
            }
        }
        for &index in &self.tree.top_down {
            let process = &self.tree.processes[index];
            let before = old.find_again(process);
            let is_known = before.is_some();
            let mut record = match before {
                Some(before) => {
                    let mut record = old_records[before];
                    record.update(&old.processes[before], process, signal, now);
                    record
                }
                None => self.first_record(process, command, signal),
            };
            record.described |= process.details.is_some();
            if !process.is_alive() {
                record.gone_at.get_or_insert(now);
            }
            if let Some(parent) = self.tree.parents[index].map(|parent| &mut self.records[parent]) {
                record.place_below(parent);
                parent.had_children = true;
                parent.has_moved_on |= parent.told.is_some() && !is_known && !old.partial;
                if process.details.is_some() && record.role != Role::Idler {
                    parent.stands_for_app = record.role != Role::Wrapper;
                }
            }
            self.records[index] = record;
        }
        // `trap 'kill $p' TERM; app & wait` tells its app and exits 143 without waiting, and
        // `kill 0` ends the shell too. Nothing shows who got a signal, but who got one has woken.
        if let Some(status) = self.hasty_trap.take().filter(|_| !self.a_trap_outlived_an_app) {
            // A shell that exits has no foreground command, whatever its children looked like.
            let known_to_it =
                |record: &Record| record.background || record.foreground && status.signal().is_none();
            self.records
                .iter_mut()
                .for_each(|record| record.probably_told |= record.woke && known_to_it(record));
        }
        for index in 0..self.records.len() {
            if !self.tree.processes[index].is_alive() && !self.tree.processes[index].hook {
                self.note_end(&self.records[index].clone());
            }
        }
        (self.looks, self.looked_at) = (self.looks + 1, now);
    }

    fn note_end(&mut self, record: &Record) {
        if matches!(record.role, Role::App | Role::Plain)
            && record.described
            && !record.newcomer
            && !record.reads
        {
            self.ended_rank = Some(self.ended_rank.map_or(record.rank, |rank| rank.min(record.rank)));
        }
    }

    /// Whether the app has ended. What waited for it, ranks below it or only logs its output is left over.
    pub fn only_leftovers(&self, command: Option<Pid>) -> bool {
        let is_the_app = |(_, process, record): (usize, &Process, &Record)| {
            let does_work = match record.role {
                Role::App | Role::Plain => true,
                Role::Trap => !process.ignored.has(Signal::TERM),
                Role::Wrapper | Role::UserSwitch | Role::Idler => false,
            };
            let is_first = self
                .ended_rank
                .is_none_or(|rank| record.rank <= rank && record.reached && !record.waited_for_app);
            command == Some(process.pid()) && record.told.is_some() && !record.ended
                || does_work && is_first && (!record.reads || record.role == Role::App)
        };
        (command.is_none() || self.ended_rank.is_some())
            && !self.tree.partial
            && !self.living().any(is_the_app)
    }

    /// What drainit kills has no say in the exit code.
    pub fn mark_killed(&mut self) {
        for (process, record) in self.tree.processes.iter().zip(&mut self.records) {
            record.killed |= process.is_alive();
        }
    }

    fn first_record(&self, process: &Process, command: Option<Pid>, signal: Signal) -> Record {
        let stop_signals = if self.looks == 0 {
            Signals::default().with(signal).with(Signal::TERM)
        } else {
            Signals::default()
        };
        Record {
            role: if process.is_alive() { process.role(signal) } else { Role::Idler },
            newcomer: self.looks > 0,
            rank: if command == Some(process.pid()) { 0 } else { 2 },
            caught_before: Signals(process.caught.0 & stop_signals.0),
            ..Record::default()
        }
    }

    pub fn mark_told(&mut self, index: usize, signal: Signal, now: Time) {
        let record = &mut self.records[index];
        (record.told, record.reached) = (Some((signal, now)), true);
        record.waiting_at = self.tree.processes[index].waiting_at();
        self.under_way = true;
        if !matches!(record.role, Role::Idler | Role::Wrapper) {
            self.calm_at = None;
        }
    }

    /// Records a verdict, with a note if it is news.
    pub fn explain(&mut self, index: usize, verdict: Verdict, out: &mut Vec<Action>) {
        let record = &mut self.records[index];
        if matches!(verdict, Verdict::Outside | Verdict::Unknown) {
            return;
        }
        if mem::replace(&mut record.verdict, verdict) != verdict
            && !matches!(verdict, Verdict::Told | Verdict::Frozen)
        {
            let (who, depth, role) = (self.tree.processes[index].who, record.depth, record.role);
            out.push(Action::Note(Note::Decided { who, depth, role, verdict }));
        }
    }

    /// Takes a child's status. Returns its index, if it was in the last snapshot.
    pub fn reaped(
        &mut self,
        pid: Pid,
        status: Status,
        stop_signal: Signal,
        now: Time,
        out: &mut Vec<Action>,
    ) -> Option<usize> {
        let index = self.tree.find(pid).filter(|&index| !self.records[index].reaped)?;
        let (process, record) = (&mut self.tree.processes[index], &mut self.records[index]);
        (process.state, record.reaped) = (State::Zombie, true);
        let at = *record.gone_at.get_or_insert(now);
        if !process.hook {
            out.push(Action::Note(Note::Exited { who: process.who, status: Some(status), at }));
            let claim = record.claim(process, status, stop_signal, at).filter(|_| !record.killed);
            claim.into_iter().for_each(|claim| self.claims.add(claim));
            if record.role == Role::Trap && status.code() == Signal::TERM.exit_code() {
                self.hasty_trap = Some(status);
            }
            // A launcher that dies of the signal leaves the app behind.
            let record = *record;
            if !(record.had_children && status.signal().is_some()) {
                self.note_end(&record);
            }
        }
        Some(index)
    }
}
