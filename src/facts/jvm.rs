//! What one look inside a JVM showed. None of it points to other memory, so a helper can send it as it is.

use super::Time;
use super::process::Pid;
use nix::errno::Errno;
use std::fmt;
use std::time::Duration;

/// A JVM that takes longer than this to answer is given up.
pub const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    /// Which tasks run?
    Tasks,
    /// Why does it still run? This also asks who holds which lock.
    Holdup,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Sight {
    /// With one, all that is known is `names` and `is_exiting`.
    pub obstacle: Option<Obstacle>,
    /// A list of the threads that may tell the most.
    pub names: Text,
    /// How many tasks run in its pools.
    pub tasks: usize,
    /// The first few of those, as far as `tasks` goes.
    pub named: [Thread; 4],
    pub several_pools: bool,
    /// A pool's thread is awake between two tasks.
    pub is_stirring: bool,
    /// A task of the app's that only waits for work.
    pub poll_loop: Option<Thread>,
    /// It has begun to run its shutdown hooks.
    pub is_exiting: bool,
    /// The hook that matters most, or else the thread that handles the signal or called `exit`.
    pub holdup: Option<Holdup>,
}

impl Sight {
    pub fn blocked_by(obstacle: Obstacle) -> Box<Sight> {
        Box::new(Sight { obstacle: Some(obstacle), ..Sight::default() })
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Thread {
    pub name: Text,
    /// The first frame of the app's own code, or the best that there is.
    pub at: Text,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Holdup {
    pub thread: Thread,
    /// The kernel's id for the thread.
    pub tid: Pid,
    pub is_hook: bool,
    /// Its stack has code that is neither the JDK's nor a well-known library's.
    pub is_apps: bool,
    pub wait: Wait,
    /// It is in `awaitTermination`.
    pub awaits_pool: bool,
    /// The thread that holds the lock that it waits for.
    pub holder: Option<Text>,
    /// When a timed wait runs out, if the kernel tells.
    pub wakes_at: Option<Time>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wait {
    /// It runs, or is in a system call of its own.
    #[default]
    None,
    Timed,
    Untimed,
}

/// Why a JVM can't be asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The answer is still to come.
    Pending,
    Silent,
    Gone,
    NotHotSpot,
    Disabled,
    /// A file has options that may disable attaching.
    HiddenOptions,
    /// It has a /tmp or a PID namespace of its own, or /proc does not tell.
    Apart,
    OtherUser,
    Tmp(Errno),
    /// Something else is where its socket belongs.
    Taken,
    BadReply,
    Failed(Errno),
}

/// What the model makes of a sight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding {
    /// `--finish-jobs` waits for it, has done so, or has come to `--signal-by`.
    Busy,
    Idle,
    StillBusy,
    Unasked,
    Overdue,
    Killed,
    /// The rest are a rehearsal's. It exited with tasks running, and no hook waited for them.
    Cut,
    /// The same, when its hook's wait ran out.
    CutByTimeout,
    /// Tasks ran until it exited, and may have ended just then.
    MaybeCut,
    /// No task ran during the stop.
    Untested,
}

/// The start of some of the app's text, which may be any bytes.
#[derive(Clone, Copy, Debug)]
pub struct Text {
    length: u8,
    bytes: [u8; 160],
}

impl Text {
    pub fn new(bytes: &[u8]) -> Text {
        let mut text = Text::default();
        let kept = &bytes[..bytes.len().min(text.bytes.len())];
        text.bytes[..kept.len()].copy_from_slice(kept);
        text.length = kept.len() as u8;
        text
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length.into()]
    }
}

impl Default for Text {
    fn default() -> Text {
        Text { length: 0, bytes: [0; 160] }
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(self.as_bytes()))
    }
}
