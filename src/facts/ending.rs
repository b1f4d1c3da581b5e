//! How it all ended.

use super::process::{Kind, Status, Who};
use super::signal::Signal;
use std::time::Duration;

pub const BAD_SETTINGS: u8 = 125;
pub const CANNOT_RUN: u8 = 126;
pub const NOT_FOUND: u8 = 127;

#[derive(Clone, Copy, Debug)]
pub struct Ending {
    pub code: u8,
    pub cause: Cause,
    /// The process that decided the code, and how it ended.
    pub who: Who,
    pub kind: Kind,
    pub status: Status,
    /// For a death by a signal that was not the stop's.
    pub explanation: Option<Explanation>,
    pub oom_kills: Option<OomKills>,
    /// It died of Ctrl-C, and drainit is to show its own shell the same.
    pub interrupted: bool,
    /// How long the stop took, and how long it could have.
    pub took: Duration,
    pub deadline: Option<Duration>,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Explanation {
    /// It died of a signal that drainit passed on.
    Forwarded(Signal),
    Crashed {
        signal: Signal,
        core: bool,
    },
    BrokenPipe,
    /// By SIGKILL, and not by drainit.
    Killed,
    /// The same, after an OOM kill that probably took another process.
    KilledAfterOom,
    /// By another signal, which did not come from drainit.
    Stray(Signal),
    /// A script exited with the code that its shell gave a crashed or killed command.
    Relayed(Signal),
}

/// The OOM killer's work in drainit's cgroup.
#[derive(Clone, Copy, Debug, Default)]
pub struct OomKills {
    pub since_start: u64,
    /// Not all of them are known to be older than the ending.
    pub lately: bool,
    /// In bytes, if the cgroup has one.
    pub limit: Option<u64>,
    /// The most pages that any one process held, of those that drainit or its descendants have reaped.
    pub peak_pages: u64,
}
