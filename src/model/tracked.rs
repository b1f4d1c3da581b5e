//! One process, followed from scan to scan through a stop.

use super::classify;
use crate::facts::Time;
use crate::facts::process::{Asleep, Process, State, Status};
use crate::facts::progress::{Progress, Role, Wait};
use crate::facts::signal::{Signal, Signals};
use std::ops::Deref;

/// How much a process matters to the exit code. The lowest matters most.
pub type Rank = u8;
pub const COMMAND: Rank = 0;
pub const BEHIND_COMMAND: Rank = 1;
const DAEMON: Rank = 2;
/// What a worker ranks below its master.
const WORKER: Rank = 2;
const LOWEST: Rank = 100;

#[derive(Clone, Debug)]
pub struct Tracked {
    process: Process,
    role: Role,
    progress: Progress,
    /// When it came to this progress. A logger's wait starts again at each sign of work.
    since: Time,
    rank: Rank,
    depth: usize,
    history: History,
    end: Option<End>,
}

/// What once was so, and still matters.
#[derive(Clone, Copy, Debug, Default)]
pub struct History {
    /// It appeared after the first scan.
    pub is_newcomer: bool,
    /// A scan has read its details, so its role is no guess.
    pub was_described: bool,
    pub had_children: bool,
    /// Its latest child was no wrapper, so `su` reaps the app itself and passes on its code.
    pub had_app_as_child: bool,
    pub was_reader: bool,
    /// The stop signals that it caught before anything was signalled.
    pub first_caught: Signals,
    /// Its turn came only after an app had ended.
    pub waited_for_app: bool,
    /// drainit may not signal it.
    pub was_refused: bool,
    pub was_killed: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct End {
    /// When it was first seen dead.
    pub at: Time,
    /// Known once drainit has reaped it.
    pub status: Option<Status>,
}

impl Deref for Tracked {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}

impl AsRef<Process> for Tracked {
    fn as_ref(&self) -> &Process {
        &self.process
    }
}

impl Tracked {
    pub fn new(
        process: Process,
        is_command: bool,
        is_newcomer: bool,
        stop_signal: Signal,
        now: Time,
    ) -> Tracked {
        let stop_signals = Signals::default().with(stop_signal).with(Signal::TERM);
        let first_caught = Signals(if is_newcomer { 0 } else { process.caught.0 & stop_signals.0 });
        Tracked {
            role: if process.is_alive() { classify::role(&process, stop_signal) } else { Role::Idler },
            progress: Progress::Undecided,
            since: now,
            rank: if is_command { COMMAND } else { DAEMON },
            depth: 0,
            history: History {
                is_newcomer,
                was_described: process.details.is_some(),
                first_caught,
                ..History::default()
            },
            end: (!process.is_alive()).then_some(End { at: now, status: None }),
            process,
        }
    }

    /// The same process as a later scan found it.
    pub fn updated(&self, process: Process, stop_signal: Signal, now: Time) -> Tracked {
        let Tracked { mut role, progress, mut since, rank, depth, mut history, end, .. } = *self;
        let has_executed = self.who.name != process.who.name;
        if has_executed {
            history.first_caught = Signals::default();
        }
        history.was_described |= process.details.is_some();
        // A slow stdout can hold up a logger for long.
        let is_at_work = process.unread() < self.unread() || process.asleep() == Asleep::OnFullPipe;
        if is_at_work && matches!(progress, Progress::Waiting(Wait::Flushing | Wait::CatchingUp)) {
            since = now;
        }
        if process.is_alive() && process.details.is_some() {
            let is_settled = (progress.signal().is_some() || progress.is_frozen())
                && !(has_executed && role == Role::Wrapper);
            role = match (role, classify::role(&process, stop_signal)) {
                // It set a trap or a handler just before it was frozen or signalled.
                (Role::Wrapper, role) if role.has_handler() && progress == Progress::Freezing => role,
                (Role::Plain, Role::App) => Role::App,
                (role, _) if is_settled => role,
                (_, role) => role,
            };
        }
        let end = end.or((!process.is_alive()).then_some(End { at: now, status: None }));
        Tracked { process, role, progress, since, rank, depth, history, end }
    }

    /// Takes its place below its parent, whose role may have been a guess until its own turn comes.
    pub fn place_below(&mut self, parent: &mut Tracked) {
        if !self.progress.has_its_turn() {
            let step = if parent.role.is_app() { WORKER } else { 0 };
            (self.rank, self.depth) = ((parent.rank + step).clamp(BEHIND_COMMAND, LOWEST), parent.depth + 1);
        }
        parent.history.had_children = true;
        if self.details.is_some() && self.role != Role::Idler {
            parent.history.had_app_as_child = self.role != Role::Wrapper;
        }
    }

    pub fn role(&self) -> Role {
        self.role
    }

    pub fn progress(&self) -> Progress {
        self.progress
    }

    pub fn since(&self) -> Time {
        self.since
    }

    pub fn rank(&self) -> Rank {
        self.rank
    }

    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    pub fn end(&self) -> Option<End> {
        self.end
    }

    pub fn is_signalled(&self) -> bool {
        self.progress.signal().is_some()
    }

    /// Returns whether that is news. Freezing and being frozen count as one.
    pub fn advance(&mut self, to: Progress, now: Time, app_has_ended: bool) -> bool {
        let is_news = to != self.progress && !(to.is_frozen() && self.progress.is_frozen());
        self.history.waited_for_app |= app_has_ended && !self.progress.has_its_turn();
        self.history.was_reader |= to.is_reading();
        (self.progress, self.since) = (to, if is_news { now } else { self.since });
        is_news
    }

    pub fn mark_reaped(&mut self, status: Status, now: Time) {
        self.process.state = State::Zombie;
        self.end = Some(End { at: self.end.map_or(now, |end| end.at), status: Some(status) });
    }

    pub fn mark_refused(&mut self) {
        self.history.was_refused = true;
    }

    pub fn mark_killed(&mut self) {
        self.history.was_killed |= self.process.is_alive();
    }
}
