//! What is remembered of one process from look to look.

use super::Time;
use super::delivery::Verdict;
use super::ending::{Claim, Response, Status};
use super::process::{Asleep, Process, Role, State, Stdin};
use super::signal::{Signal, Signals};
use std::time::Duration;

/// An app that outlasts its signal by this much has done some work on it.
const WORK: Duration = Duration::from_millis(100);

const FEW_NAPS: u64 = 8;

#[derive(Clone, Copy, Debug, Default)]
pub struct Record {
    /// It sticks once the process is told or frozen.
    pub role: Role,
    /// A look has read its details, so its role is no guess.
    pub described: bool,
    /// The last that decided anything.
    pub verdict: Verdict,
    /// The rules have applied to it, so losing its parent doesn't make it an orphan.
    pub reached: bool,
    pub depth: usize,
    /// It appeared after the first look.
    pub newcomer: bool,
    pub had_children: bool,
    /// The stop signals that it caught before anything was signalled.
    pub caught_before: Signals,

    pub told: Option<(Signal, Time)>,
    /// drainit may not signal it.
    pub refused: bool,
    pub frozen: bool,
    pub frozen_since: Option<Time>,
    /// It was a wrapper, and drainit ended it.
    pub ended: bool,
    pub flushing_since: Option<Time>,
    pub catching_up_since: Option<Time>,

    /// For a shell with a trap: where it slept when it was told.
    pub waiting_at: Option<u64>,
    /// It has slept elsewhere or started something since, so its trap has run.
    pub has_moved_on: bool,
    /// Where it stood when a trap above it was told.
    pub foreground: bool,
    pub background: bool,
    /// Whether it has run since the first look, and how often.
    pub woke: bool,
    pub naps: u64,
    /// It woke while a trap above it ran that then ended without waiting.
    pub probably_told: bool,

    /// The lowest rank decides the exit code: COMMAND, the apps behind it, then daemons, then workers.
    pub rank: u8,
    /// For `su`: it reaps an app, and passes on its code.
    pub stands_for_app: bool,
    pub reads: bool,
    pub gone_at: Option<Time>,
    pub reaped: bool,
    /// The rules reached it only after an app had ended.
    pub waited_for_app: bool,
    pub killed: bool,
}

impl Record {
    /// Takes in what a later look found.
    pub fn update(&mut self, before: &Process, now: &Process, stop_signal: Signal, at: Time) {
        // A logger's time counts from its last sign of work, since a slow stdout can hold it for long.
        if now.unread() < before.unread() || now.asleep() == Asleep::OnFullPipe {
            self.flushing_since = self.flushing_since.map(|_| at);
            self.catching_up_since = self.catching_up_since.map(|_| at);
        }
        let has_executed = before.who.name != now.who.name;
        if has_executed {
            self.caught_before = Signals::default();
        }
        if let Some((then, naps)) = before.naps().zip(now.naps()) {
            self.naps = self.naps.saturating_add(naps.saturating_sub(then));
            self.woke |= naps != then || now.state != State::Sleeping;
        }
        self.has_moved_on |= self.waiting_at.zip(now.waiting_at()).is_some_and(|(then, now)| then != now);
        if !now.is_alive() || now.details.is_none() {
            return;
        }
        let sticks = (self.told.is_some() || self.frozen) && !(has_executed && self.role == Role::Wrapper);
        self.role = match (self.role, now.role(stop_signal)) {
            // It set a trap or a handler just before it was frozen or told.
            (Role::Wrapper, role @ (Role::Trap | Role::App)) if self.verdict == Verdict::Freeze => role,
            (Role::Plain, Role::App) => Role::App,
            (role, _) if sticks => role,
            (_, role) => role,
        };
    }

    /// Takes its place below its parent, whose role may have been a guess until the rules reach it.
    pub fn place_below(&mut self, parent: &Record) {
        if !self.reached {
            let is_worker = matches!(parent.role, Role::App | Role::Plain);
            self.rank = (parent.rank + 2 * u8::from(is_worker)).clamp(1, 100);
            self.depth = parent.depth + 1;
        }
    }

    /// An app that wakes all the time shows nothing by having woken.
    pub fn seems_told(&self) -> bool {
        self.probably_told && (self.naps <= FEW_NAPS || self.verdict == Verdict::ProbablyStopping)
    }

    pub fn is_stopping_app(&self) -> bool {
        self.told.is_some() && matches!(self.role, Role::App | Role::Trap)
    }

    /// Its bid to decide the exit code, if it counts as an app.
    pub fn claim(&self, process: &Process, status: Status, stop_signal: Signal, at: Time) -> Option<Claim> {
        let died_of_it =
            status.signal().is_some_and(|signal| signal == Signal::TERM || signal == stop_signal);
        let reads = self.reads || matches!(process.stdin(), Stdin::Pipe(_)) && !self.reached;
        let is_app = match self.role {
            Role::App => true,
            // A short command that a script happened to be running says nothing by succeeding.
            Role::Plain => !reads && (status != Status::Exited(0) && self.described || self.rank == 0),
            // bash with an EXIT trap, and mksh, catch TERM only to die of it.
            Role::Trap => !reads && !died_of_it,
            Role::UserSwitch => self.stands_for_app,
            Role::Wrapper | Role::Idler => false,
        };
        let response = match self.role {
            _ if !died_of_it => Response::Handled,
            // Some servers end a clean shutdown by raising the signal again. A runtime that
            // catches it only to restore the terminal does so at once.
            Role::App if self.told.is_some_and(|(_, told)| at >= told + WORK) => Response::Handled,
            Role::App if self.had_children => Response::LeftToOthers,
            _ => Response::Died,
        };
        let (rank, failed) = (self.rank + 100 * u8::from(reads), status.is_failure(stop_signal));
        is_app.then_some(Claim {
            who: process.who,
            status,
            rank,
            failed,
            response,
            at,
            started: process.started,
        })
    }
}
