//! The life of a hook. However it ends, the stop goes on.

use super::timers::Timer;
use super::turn::Turn;
use crate::facts::Time;
use crate::facts::action::{Action, Target};
use crate::facts::http::Reply;
use crate::facts::note::{HookKind, MOST_NAMED, Note};
use crate::facts::process::{Id, Pid, Process, Status};
use crate::facts::signal::Signal;
use crate::facts::tree::Tree;
use nix::errno::Errno;
use std::time::Duration;

/// How long `--pre-stop` may outlive the app.
const TIME_AFTER_APP: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Hooks {
    state: State,
    /// The hook that started last. Its pid is also its group and its session.
    last: Option<Pid>,
    /// The last one that was killed, with its group.
    overrun: Option<Pid>,
    /// What hooks left, and has had its kill. Sorted.
    killed: Vec<Id>,
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Idle,
    Starting {
        kind: HookKind,
        until: Option<Time>,
    },
    Running {
        kind: HookKind,
        pid: Pid,
        since: Time,
        outlives_app: bool,
    },
}

impl Hooks {
    pub fn is_idle(&self) -> bool {
        matches!(self.state, State::Idle)
    }

    pub fn is_starting(&self) -> bool {
        matches!(self.state, State::Starting { .. })
    }

    pub fn session(&self) -> Option<Pid> {
        self.last
    }

    pub fn run(&mut self, turn: &mut Turn, kind: HookKind, until: Option<Time>) {
        self.state = State::Starting { kind, until };
        turn.act(Action::RunHook(kind));
    }

    pub fn started(&mut self, turn: &mut Turn, started: Result<Pid, Errno>) {
        let State::Starting { kind, until } = std::mem::take(&mut self.state) else { return };
        match started {
            Ok(pid) => {
                (self.state, self.last) =
                    (State::Running { kind, pid, since: turn.now, outlives_app: false }, Some(pid));
                turn.timers.set(Timer::Hook, until);
                turn.note(Note::HookStarted(kind, pid));
            }
            Err(errno) => turn.note(Note::HookUnstartable(kind, errno)),
        }
    }

    pub fn ended(&mut self, turn: &mut Turn, status: Status) {
        self.finish(turn, &|kind| Note::HookEnded(kind, status));
    }

    /// An HTTP hook's reply stands for its exit status.
    pub fn answered(&mut self, turn: &mut Turn, reply: Reply) {
        self.finish(turn, &|kind| Note::HookAnswered(kind, reply));
    }

    fn finish(&mut self, turn: &mut Turn, note: &dyn Fn(HookKind) -> Note) {
        if let State::Running { kind, .. } = std::mem::take(&mut self.state) {
            turn.timers.set(Timer::Hook, None);
            turn.note(note(kind));
        }
    }

    pub fn let_run_until(&mut self, turn: &mut Turn, until: Option<Time>) {
        if let State::Running { .. } = self.state {
            turn.timers.set(Timer::Hook, until);
        }
    }

    /// The app is gone, so there is little left for a hook to do.
    pub fn hurry(&mut self, turn: &mut Turn) {
        let soon = turn.now + TIME_AFTER_APP;
        if let State::Running { outlives_app, .. } = &mut self.state
            && turn.timers.get(Timer::Hook).is_none_or(|until| soon < until)
        {
            *outlives_app = true;
            turn.timers.set(Timer::Hook, Some(soon));
        }
    }

    pub fn time_is_up(&mut self, turn: &mut Turn) {
        if let State::Running { kind, pid, since, outlives_app } = std::mem::take(&mut self.state) {
            self.overrun = Some(pid);
            turn.send(Target::Group(pid), Signal::KILL);
            turn.note(Note::HookOverran {
                kind,
                ran: turn.now.saturating_sub(since),
                app_gone: outlives_app,
            });
        }
    }

    pub fn kill_what_they_left(&mut self, turn: &mut Turn, tree: &Tree<impl AsRef<Process>>) {
        let mut named = 0;
        for (index, process) in tree.all().map(|(index, item)| (index, item.as_ref())) {
            if process.hook
                && process.is_alive()
                && let Err(at) = self.killed.binary_search(&process.id())
            {
                self.killed.insert(at, process.id());
                turn.send(tree.target(index), Signal::KILL);
                // The group of a hook that overran has had its note.
                if Some(process.group) != self.overrun && named < MOST_NAMED {
                    named += 1;
                    turn.note(Note::HookLeft(Some(process.who)));
                }
            }
        }
    }

    /// Without /proc, says that the last kill may have taken something of a hook's.
    pub fn note_unseen_leftovers(&self, turn: &mut Turn) {
        if self.overrun != self.last {
            turn.note(Note::HookLeft(None));
        }
    }
}
