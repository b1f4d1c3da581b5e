//! One process, followed from scan to scan through a stop.

use super::{classify, programs};
use crate::facts::Time;
use crate::facts::process::{Asleep, Kind, Masks, Process, Serves, State, Status};
use crate::facts::progress::{Hold, Progress, Role, Wait};
use crate::facts::signal::{Signal, Signals};
use std::ops::Deref;

/// How much a process matters to the exit code. The lowest matters most.
pub type Rank = u8;
pub const COMMAND: Rank = 0;
pub const BEHIND_COMMAND: Rank = 1;
pub const DAEMON: Rank = 2;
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
    /// How many shells with a trap were above it. Each has more say in the exit code than it has.
    traps_above: u8,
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
    /// When it was last seen alive, it had a child that it had started itself.
    pub had_own_child: bool,
    /// Its latest child was no wrapper, so `su` reaps the app itself and passes on its code.
    pub had_app_as_child: bool,
    /// Its child's status is known, so `su` need not stand for it.
    pub childs_status_is_known: bool,
    /// drainit ended a wrapper below it, so the status that it has seen may be drainit's doing.
    pub had_child_ended: bool,
    /// An app above it read its output, so it is what that app launched, and no logger.
    pub was_launched: bool,
    pub was_reader: bool,
    /// It was seen at work on its input after its writers had gone.
    pub made_headway: bool,
    pub was_helper: bool,
    /// Its parent died of the stop signal, and it takes that one's place.
    pub is_heir: bool,
    /// Its shell died of the stop signal, and so had no trap that could signal it.
    pub outlived_its_shell: bool,
    /// Whom it listened for, when that was first read.
    pub serves: Option<Serves>,
    /// For a shell: its script sets a trap on the signal that requested the stop.
    pub traps_request: bool,
    /// For a shell: it catches TERM, and its script has no trap.
    pub is_bare: bool,
    /// For a shell, once its script has been read: whether that may use `kill`.
    pub may_kill: Option<bool>,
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
    pub status: Option<Status>,
    /// By drainit.
    pub is_reaped: bool,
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
            traps_above: 0,
            history: History {
                is_newcomer,
                was_described: process.details.is_some(),
                first_caught,
                had_own_child: process.has_own_child,
                serves: process.serves,
                is_bare: process.details.as_ref().is_some_and(|details| details.is_bare),
                traps_request: process.details.as_ref().is_some_and(|details| details.traps_request),
                ..History::default()
            },
            end: (!process.is_alive()).then_some(End { at: now, status: None, is_reaped: false }),
            process,
        }
    }

    /// The same process as a later scan found it.
    pub fn updated(&self, process: Process, stop_signal: Signal, now: Time) -> Tracked {
        let Tracked { mut role, progress, mut since, rank, depth, traps_above, mut history, end, .. } = *self;
        let has_executed = self.who.name != process.who.name;
        if has_executed {
            history.first_caught = Signals::default();
        }
        history.had_own_child =
            if process.is_alive() { process.has_own_child } else { history.had_own_child };
        history.serves = history.serves.or(process.serves);
        history.may_kill = history.may_kill.or(process.details.as_ref().and_then(|details| details.may_kill));
        history.was_described |= process.details.is_some();
        // A slow stdout can hold up a logger for long.
        let is_at_work = process.unread() < self.unread() || process.asleep() == Asleep::OnFullPipe;
        if is_at_work && matches!(progress, Progress::Waiting(Wait::Flushing | Wait::CatchingUp)) {
            (since, history.made_headway) = (now, true);
        }
        if process.is_alive() && process.details.is_some() {
            let is_settled = (progress.is_stopping() || progress == Progress::Ended || progress.is_frozen())
                && !(has_executed && role == Role::Wrapper);
            role = match (role, classify::role(&process, stop_signal)) {
                (Role::Wrapper, Role::Trap) if history.is_bare && !has_executed => Role::Wrapper,
                // It set a trap or a handler just before it was frozen or signalled.
                (Role::Wrapper, role) if role.has_handler() && progress == Progress::Freezing => role,
                (Role::Plain, Role::App) => Role::App,
                (Role::Trap, Role::Wrapper) if history.traps_request && !has_executed => Role::Trap,
                (role, _) if is_settled => role,
                (_, role) => role,
            };
        }
        let end = end.or((!process.is_alive()).then_some(End { at: now, status: None, is_reaped: false }));
        Tracked { process, role, progress, since, rank, depth, traps_above, history, end }
    }

    /// Takes its place below its parent, whose role may have been a guess until its own turn comes.
    pub fn place_below(&mut self, parent: &mut Tracked) {
        if !self.progress.has_its_turn() {
            self.traps_above = parent.traps_above.saturating_add((parent.role == Role::Trap).into());
            let is_inherited =
                !parent.is_shell() && parent.role == Role::Wrapper && self.was_put_in_background(parent);
            let step = if parent.role.is_app() || is_inherited { WORKER } else { 0 };
            (self.rank, self.depth) = ((parent.rank + step).clamp(BEHIND_COMMAND, LOWEST), parent.depth + 1);
        }
        let is_read = parent.role == Role::App && parent.taps.iter().any(|tap| tap.writer == self.pid());
        self.history.was_launched |= is_read || parent.history.was_launched;
        parent.history.had_children = true;
        if self.details.is_some() && self.role != Role::Idler {
            parent.history.had_app_as_child = self.role != Role::Wrapper;
        }
    }

    /// A launcher that the signal ends stands for the app that it leaves. A JVM exits 143 however it stops.
    pub fn leaves_heirs(&self, stop_signal: Signal) -> bool {
        let ended_by_it = |status: Status| {
            [Signal::TERM, stop_signal].map(Signal::exit_code).contains(&status.code())
                && (status.signal().is_some() || programs::kind_of(self.who.name.as_bytes()) != Kind::Jvm)
        };
        self.role.is_app()
            && self.history.had_own_child
            && self.end.and_then(|end| end.status).is_some_and(ended_by_it)
    }

    pub fn inherit_from(&mut self, parent: &Tracked, now: Time) {
        if !self.progress.has_its_turn() && !self.was_put_in_background(parent) {
            (self.history.is_heir, self.since, self.rank) = (true, now, parent.rank.max(BEHIND_COMMAND));
            self.progress = Progress::Held(Hold::Orphan);
        }
    }

    pub fn lose_parent(&mut self, parent: &Tracked) {
        // bash dies of the signal after its EXIT trap too.
        self.history.outlived_its_shell = parent.is_shell()
            && parent.masks != Masks::Shown
            && !parent.script().is_seen_to_signal()
            && parent.end.and_then(|end| end.status?.signal()).is_some();
    }

    /// It is taken to be stopping only because nothing can show that it is not.
    pub fn is_perhaps_told(&self) -> bool {
        self.masks == Masks::Hidden && self.progress == Progress::Waiting(Wait::AlreadyStopping)
    }

    pub fn traps_above(&self) -> u8 {
        self.traps_above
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
        self.history.was_helper |= to == Progress::Held(Hold::Helper);
        self.history.was_reader |= to.is_reading();
        (self.progress, self.since) = (to, if is_news { now } else { self.since });
        is_news
    }

    /// Returns whether the status is news.
    pub fn mark_ended(&mut self, status: Status, is_reaped: bool, now: Time) -> bool {
        let before =
            self.end.replace(End { at: self.end.map_or(now, |end| end.at), status: Some(status), is_reaped });
        self.process.state = State::Zombie;
        before.is_none_or(|end| end.status.is_none())
    }

    pub fn mark_childs_status_known(&mut self) {
        self.history.childs_status_is_known = true;
    }

    pub fn mark_child_ended(&mut self) {
        self.history.had_child_ended = true;
    }

    pub fn mark_refused(&mut self) {
        self.history.was_refused = true;
    }

    pub fn mark_killed(&mut self) {
        self.history.was_killed |= self.process.is_alive();
    }
}
