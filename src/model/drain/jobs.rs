//! `--finish-jobs`: commands with no handler, and all that cron has started, end before the signal.
//! Scripts and cron are frozen meanwhile. The signal stage continues or ends them, as it does any stopped process.

use crate::facts::action::Action;
use crate::facts::note::{JobNews, MOST_NAMED, Note};
use crate::facts::process::{Asleep, Idling, Kind, Process, Serves, State, Stdin, Who};
use crate::facts::progress::Role;
use crate::facts::signal::Signal;
use crate::facts::tree::Tree;
use crate::model::classify;
use crate::model::plan::Plan;
use crate::model::turn::Turn;

/// The wait is given up after this many failed scans in a row.
const TRIES: u8 = 3;

#[derive(Default)]
pub struct Jobs {
    /// The first few, as of the last scan.
    running: Vec<Who>,
    is_known: bool,
    failures: u8,
    /// No app is there but JVMs, whose tasks are waited for too.
    leave_nothing: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    /// It could start another job.
    Starter,
    Job,
    WithinJob,
    /// A `cat` or `tee` whose input will end.
    Copier,
    /// It is an app, or is below one.
    App,
    Other,
}

impl Jobs {
    pub fn are_over(&self) -> bool {
        self.is_known && self.running.is_empty()
    }

    pub fn leave_nothing(&self) -> bool {
        self.leave_nothing
    }

    /// `others_wait` if something else holds the signal.
    pub fn scanned(&mut self, turn: &mut Turn, plan: &Plan, tree: Option<&Tree>, others_wait: bool) {
        if !turn.config.finish_jobs {
            return self.is_known = true;
        }
        let Some(tree) = tree else { return self.scan_failed(turn) };
        (self.is_known, self.failures, self.leave_nothing) = (true, 0, true);
        let mut parts = vec![Part::Other; tree.indices().len()];
        let before = std::mem::take(&mut self.running);
        for (index, process) in tree.living() {
            parts[index] = part(tree, index, &parts, plan.signal, turn.place.terminal_group.is_some());
            self.leave_nothing &= parts[index] != Part::App || process.kind() == Kind::Jvm;
            if parts[index] == Part::Job && self.running.len() < MOST_NAMED {
                self.running.push(process.who);
                if !before.contains(&process.who) {
                    turn.note(Note::Job(process.who, JobNews::Awaited));
                }
            }
        }
        if self.running.is_empty() && !others_wait {
            return;
        }
        for (index, starter) in tree.living().filter(|&(index, _)| parts[index] == Part::Starter) {
            // In `x=$(job)` the shell itself reads the output.
            let must_read = tree.children(index).any(|(child, job)| {
                let has_reader = tree.living().any(|(_, reader)| job.feeds(reader));
                parts[child] == Part::Job && job.asleep() == Asleep::OnFullPipe && !has_reader
            });
            if must_read == (starter.state == State::Stopped) {
                turn.send(tree.target(index), if must_read { Signal::CONT } else { Signal::STOP });
                // It may have started one more.
                turn.poll();
            }
        }
        if !self.running.is_empty() {
            turn.act(Action::Watch(self.running.iter().map(|job| job.pid).collect()));
            turn.poll();
        }
    }

    fn scan_failed(&mut self, turn: &mut Turn) {
        self.failures += 1;
        if self.failures < TRIES {
            return turn.scan_by(turn.timers.next_retry(turn.now));
        }
        turn.note(Note::JobsUnseen);
        *self = Jobs { is_known: true, ..Jobs::default() };
    }

    pub fn give_up(&self, turn: &mut Turn) {
        self.running.iter().for_each(|&job| turn.note(Note::Job(job, JobNews::StillRunning)));
    }
}

/// `parts` has those of the processes before this one, among which are its parent and its pipe's writers.
fn part(tree: &Tree, index: usize, parts: &[Part], signal: Signal, is_on_terminal: bool) -> Part {
    let (process, role) = (&tree[index], classify::role(&tree[index], signal));
    let is_app = |process: &Process| {
        let listens = process.serves > Some(Serves::Nobody);
        classify::role(process, signal) == Role::App || process.kind() == Kind::Jvm || listens
    };
    let ends = |writer: usize| matches!(parts[writer], Part::Job | Part::WithinJob | Part::Copier);
    // What logs an app must keep running, and would never finish.
    let is_logger = matches!(process.stdin(), Stdin::Pipe(_))
        && tree.living().any(|(writer, it)| writer != index && it.feeds(process) && !ends(writer));
    match tree.parent(index).map(|parent| (parts[parent], tree[parent].kind())) {
        Some((Part::Job | Part::WithinJob, _)) => Part::WithinJob,
        Some((Part::Starter, Kind::Scheduler)) => Part::Job,
        _ if process.kind() == Kind::Scheduler => Part::Starter,
        Some((Part::App, _)) => Part::App,
        _ if is_app(process) || process.details.is_none() => Part::App,
        _ if is_logger => Part::Other,
        // After a Ctrl-C its trap must run, and the signal stage leaves stopped what the terminal has signalled.
        _ if role == Role::Trap && is_on_terminal => Part::Other,
        _ if process.is_shell() => Part::Starter,
        _ if process.kind() == Kind::Idler(Idling::Copies) => Part::Copier,
        _ if !process.kind().may_be_app() => Part::Other,
        // `flock` and `time` last as long as what they run.
        _ if role == Role::Wrapper && tree.below(index).any(|(_, below)| is_app(below)) => Part::Other,
        _ => Part::Job,
    }
}
