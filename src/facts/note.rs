//! What the model has to say. `report` puts it into words.

use super::Time;
use super::connection::Busy;
use super::ending::Cause;
use super::ending::Explanation;
use super::http::Reply;
use super::jvm::{Finding, Sight};
use super::load::Load;
use super::process::{Kind, Masks, Pid, State, Status, Who};
use super::progress::{Progress, Role};
use super::readiness::Unready;
use super::signal::Signal;
use super::stage::Stage;
use nix::errno::Errno;
use std::time::Duration;

/// A report names this many processes and counts the rest.
pub const MOST_NAMED: usize = 10;

#[derive(Clone, Debug)]
pub enum Note {
    Started(Who),
    Listening(u16),
    Load(Load),
    /// A probe has found the app otherwise than the one before.
    Ready,
    Unready {
        why: Unready,
        was_ready: bool,
    },
    /// The stop's clock starts: at a request by this signal, or else at COMMAND's own exit.
    Stopping {
        request: Option<Signal>,
        deadline: Option<Duration>,
        kills: bool,
    },
    Absorbed(Signal),
    Forwarded(Signal, Who),
    Refused(Signal, Who, Errno),

    HookStarted(HookKind, Pid),
    HookUnstartable(HookKind, Errno),
    HookEnded(HookKind, Status),
    /// An HTTP hook has ended.
    HookAnswered(HookKind, Reply),
    HookOverran {
        kind: HookKind,
        ran: Duration,
        app_gone: bool,
    },
    /// What a hook left running was killed. It has no name without /proc.
    HookLeft(Option<Who>),
    Delaying(Duration),
    /// `--signal-by` came with this much of the delay to go.
    DelayCut(Duration),
    PortBusy(u16, Busy),
    /// With the number of quiet connections that the signal may cut.
    PortIdle {
        port: u16,
        open: usize,
    },
    /// Requests go on coming, and the signal goes out between two.
    PortLull {
        port: u16,
        open: usize,
    },
    PortClosed(u16),
    PortUnknown(u16, Errno),
    /// `--signal-by` came while the port was still busy.
    PortStillBusy(u16, Busy),
    Job(Who, JobNews),
    /// `--finish-jobs` can't read the tree.
    JobsUnseen,
    Jvm(Who, Finding, Box<Sight>),

    Signalling(Signal),
    /// The tree can't be read.
    Blind,
    /// The kernel does not show who handles the signal. That matters most below a shell that may have a trap.
    HandlersUnseen {
        masks: Masks,
        has_trap: bool,
    },
    Decided {
        who: Who,
        depth: usize,
        role: Role,
        progress: Progress,
    },
    /// A process that the stop dealt with is over. Only its parent learns its status.
    Exited {
        who: Who,
        status: Option<Status>,
        at: Time,
    },
    /// A trap's foreground command is taken for the app on weaker evidence than a socket.
    Presumed {
        who: Who,
        shell: Who,
        ground: Ground,
    },
    /// A server that was sent the signal that drains it now gets TERM.
    ServerCut(Who, Signal),
    /// A process came to a bad end during the stop.
    Crashed(Who, Status, Explanation),
    ReapedOrphan(Pid, Status),
    Dumped(Signal, Who),
    /// It still runs at a deadline that is only a guess.
    Overdue(Survivor),
    OverdueMore(usize),
    Killed(Survivor),
    KilledMore(usize),
    /// The stop ended in time, with little to spare.
    NearDeadline {
        took: Duration,
        deadline: Duration,
        longest: (Stage, Duration),
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookKind {
    PreStop,
    /// With drainit's exit code, and its cause.
    PostStop(u8, Cause),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ground {
    /// It has a handler, and is older than the deadline.
    Age,
    /// The deadline is about to kill it.
    LastCall,
    /// Its shell has exited, and nothing shows whether the trap signalled it.
    LeftBehind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobNews {
    Awaited,
    /// At `--signal-by`.
    StillRunning,
}

/// A process that still runs at the deadline.
#[derive(Clone, Copy, Debug)]
pub struct Survivor {
    pub who: Who,
    pub kind: Kind,
    /// Unknown without /proc.
    pub state: Option<State>,
    /// Since it was signalled, or else since the stop began.
    pub had: Duration,
    /// What it was sent, or would have been.
    pub signal: Signal,
    pub why: Why,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Why {
    Working,
    /// A database on TERM.
    WaitsForClients,
    Ignores,
    /// It has no handler for a signal that does nothing by default.
    Unmoved,
    /// It waits for room in a pipe.
    OutputBlocked,
    Refused,
    /// A shell's trap was run or is waiting to, and the shell is still there.
    Trap,
    /// The same, and the shell has started something since.
    TrapCarriesOn,
    ShellIgnores,
    AlreadyStopping,
    /// A trap may have signalled it, which the kernel does not show.
    PerhapsTold,
    /// The rest never got the signal.
    Owned(Who),
    Background(Who),
    Job(Who),
    Orphan,
    Reader,
    WaitedForOthers,
    Unseen,
}
