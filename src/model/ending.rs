//! How it ended, and the exit code.

use super::Time;
use super::process::Who;
use super::rehearsal::Judgement;
use super::signal::Signal;
use std::time::Duration;

pub const BAD_SETTINGS: u8 = 125;
pub const CANNOT_RUN: u8 = 126;
pub const NOT_FOUND: u8 = 127;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Exited(u8),
    Killed { signal: Signal, core: bool },
}

impl Status {
    pub fn killed_by(signal: Signal) -> Status {
        Status::Killed { signal, core: false }
    }

    pub fn code(self) -> u8 {
        match self {
            Status::Exited(code) => code,
            Status::Killed { signal, .. } => signal.exit_code(),
        }
    }

    pub fn signal(self) -> Option<Signal> {
        match self {
            Status::Exited(_) => None,
            Status::Killed { signal, .. } => Some(signal),
        }
    }

    /// Neither success nor the usual end of a process that was told to stop.
    pub fn is_failure(self, stop_signal: Signal) -> bool {
        ![0, stop_signal.exit_code(), Signal::TERM.exit_code()].contains(&self.code())
    }
}

/// What an app made of the stop signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Response {
    Handled,
    /// It died of it at once, and left children to carry on, as npm does.
    LeftToOthers,
    Died,
}

/// An app's bid to decide the exit code.
#[derive(Clone, Copy, Debug)]
pub struct Claim {
    pub who: Who,
    pub status: Status,
    pub rank: u8,
    pub failed: bool,
    pub response: Response,
    pub at: Time,
    pub started: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Claims {
    pub best: Option<Claim>,
    /// The most important app that died of the stop signal.
    pub unhandled: Option<Claim>,
    pub any_handled: bool,
}

impl Claims {
    /// Of the apps with the lowest rank, the first to fail decides; if none does, the oldest.
    pub fn add(&mut self, claim: Claim) {
        let order =
            |c: &Claim| (c.rank, !c.failed, if c.failed { c.at } else { Time::ZERO }, c.started, c.who.pid);
        let keep_better = |held: &mut Option<Claim>| {
            if held.is_none_or(|held| order(&claim) < order(&held)) {
                *held = Some(claim);
            }
        };
        keep_better(&mut self.best);
        self.any_handled |= claim.response == Response::Handled;
        if claim.response == Response::Died {
            keep_better(&mut self.unhandled);
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Exited,
    Signalled,
    Stopped,
    Deadline,
    Oom,
    ExecFailed,
}

#[derive(Clone, Copy, Debug)]
pub struct Ending {
    pub code: u8,
    /// The model never says `Oom`, which only the cgroup can tell: see `with_oom_kill`.
    pub cause: Cause,
    /// The process that decided the code, and how it ended.
    pub who: Who,
    pub status: Status,
    /// It died of a signal that a shell would not mention either.
    pub needs_no_words: bool,
    /// It died of Ctrl-C, and drainit is to show its own shell the same.
    pub interrupted: bool,
    /// The signal that drainit forwarded last.
    pub forwarded: Option<Signal>,
    /// How long the stop took, and how long it could have.
    pub took: Duration,
    pub deadline: Option<Duration>,
    pub rehearsal: Option<Judgement>,
}

impl Ending {
    /// The cause, given that the OOM killer has struck lately. A shell reports its victim as 137.
    /// The killer takes the largest process and leaves no name, so it may have taken a larger child instead.
    pub fn with_oom_kill(self, children_were_larger: bool) -> Cause {
        let outlived_the_victim = children_were_larger && self.status.signal().is_some();
        let killed = self.status.code() == Signal::KILL.exit_code() && !outlived_the_victim;
        if killed && self.cause != Cause::Deadline { Cause::Oom } else { self.cause }
    }

    /// What drainit exits with.
    pub fn exit_code(&self) -> u8 {
        self.rehearsal.map_or(self.code, |judgement| u8::from(!judgement.passed()))
    }
}
