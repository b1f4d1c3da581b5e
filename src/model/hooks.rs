//! The life of a hook. However it ends, the stop goes on.

use super::ending::Status;
use super::event::{Action, HookKind, Target};
use super::note::Note;
use super::process::Pid;
use super::signal::Signal;
use super::survivors::NAMED;
use super::{Model, Time};
use nix::errno::Errno;
use std::time::Duration;

/// How long `--pre-stop` may outlive the app.
const HOOK_AFTER_APP: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug)]
pub struct RunningHook {
    kind: HookKind,
    pid: Pid,
    started: Time,
    ends_at: Option<Time>,
    outlives_app: bool,
}

impl Model<'_> {
    pub(super) fn run_hook(&mut self, kind: HookKind, ends_at: Option<Time>) {
        self.hook = Some(RunningHook { kind, pid: 0, started: self.now, ends_at, outlives_app: false });
        self.actions.push(Action::RunHook(kind));
    }

    pub(super) fn hook_started(&mut self, kind: HookKind, started: Result<Pid, Errno>) {
        match (started, &mut self.hook) {
            (Ok(pid), Some(hook)) => {
                (hook.pid, self.hook_session, self.childless) = (pid, Some(pid), false);
                self.note(Note::HookStarted(kind, pid));
            }
            (started, _) => {
                self.hook = None;
                self.actions
                    .extend(started.err().map(|errno| Action::Note(Note::HookUnstartable(kind, errno))));
            }
        }
        self.wake_by(self.now);
    }

    pub(super) fn hook_ended(&mut self, status: Status) {
        if let Some(hook) = self.hook.take() {
            self.note(Note::HookEnded(hook.kind, status));
        }
    }

    pub(super) fn let_hook_run_until(&mut self, at: Time) {
        self.hook.iter_mut().for_each(|hook| hook.ends_at = Some(at));
    }

    pub(super) fn hurry_hook(&mut self) {
        let soon = self.now + HOOK_AFTER_APP;
        if let Some(hook) = self.hook.as_mut().filter(|hook| hook.ends_at.is_none_or(|at| soon < at)) {
            (hook.ends_at, hook.outlives_app) = (Some(soon), true);
        }
    }

    pub(super) fn end_overrunning_hook(&mut self) {
        if let Some(hook) = self.hook.filter(|hook| hook.pid != 0)
            && self.is_due(hook.ends_at)
        {
            (self.hook, self.overrun_hook) = (None, Some(hook.pid));
            self.send(Target::Group(hook.pid), Signal::KILL);
            let ran = self.now.saturating_sub(hook.started);
            self.note(Note::HookOverran { kind: hook.kind, ran, app_gone: hook.outlives_app });
        }
    }

    pub(super) fn kill_what_hooks_left(&mut self) {
        let mut named = 0;
        for index in 0..self.ledger.tree.processes.len() {
            let process = &self.ledger.tree.processes[index];
            if !process.hook || !process.is_alive() || self.ledger.records[index].told.is_some() {
                continue;
            }
            // The group of a hook that overran has had its kill, and its note.
            let (who, is_news) = (process.who, Some(process.group) != self.overrun_hook);
            self.ledger.records[index].told = Some((Signal::KILL, self.now));
            self.send(self.ledger.tree.target(index), Signal::KILL);
            if is_news && named < NAMED {
                named += 1;
                self.note(Note::HookLeft(who));
            }
        }
    }
}
