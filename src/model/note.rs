//! What the model has to say. `report` puts it into words.

use super::delivery::Verdict;
use super::ending::Status;
use super::event::HookKind;
use super::idle::Busy;
use super::process::{Pid, Role, Who};
use super::signal::Signal;
use super::survivors::Survivor;
use nix::errno::Errno;
use std::time::Duration;

#[derive(Clone, Debug)]
pub enum Note {
    Started(Who),
    Listening(u16),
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
    HookOverran {
        kind: HookKind,
        ran: Duration,
        app_gone: bool,
    },
    HookLeft(Who),
    Delaying(Duration),
    /// `--signal-by` came with this much of the delay to go.
    DelayCut(Duration),
    PortBusy(u16, Busy),
    /// With the number of quiet connections that the signal may cut.
    PortIdle {
        port: u16,
        open: usize,
    },
    PortClosed(u16),
    PortUnknown(u16, Errno),
    /// `--signal-by` came while the port was still busy.
    PortStillBusy(u16, Busy),

    Signalling(Signal),
    /// The tree can't be read.
    Blind,
    Decided {
        who: Who,
        depth: usize,
        role: Role,
        verdict: Verdict,
    },
    /// A process that the stop dealt with is over. Only its parent learns its status.
    Exited {
        who: Who,
        status: Option<Status>,
        at: Duration,
    },
    ReapedOrphan(Pid, Status),
    Dumped(Signal, Who),
    /// It still runs at a deadline that is only a guess.
    Overdue(Survivor),
    OverdueMore(usize),
    Killed(Survivor),
    KilledMore(usize),
}
