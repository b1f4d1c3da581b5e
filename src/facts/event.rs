//! What the kernel tells the model.

use super::action::Target;
use super::connection::Traffic;
use super::ending::OomKills;
use super::http::Reply;
use super::jvm::Sight;
use super::process::{Id, Name, Pid, Process, Status};
use super::signal::{Signal, Signals};
use super::tree::Tree;
use nix::errno::Errno;

/// Where drainit finds itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub pid: Pid,
    /// 0 if it is outside the PID namespace.
    pub parent: Pid,
    /// With a controlling terminal: drainit's process group, which the app shares.
    pub terminal_group: Option<Pid>,
    /// A shell with job control runs drainit, and will continue it.
    pub is_job: bool,
}

#[derive(Clone, Debug)]
pub enum Event {
    Received(Received),
    /// A child is gone. For COMMAND's bad ending, with what /proc showed just before the reap.
    Reaped(Pid, Status, Option<Box<Process>>),
    /// A child was suspended by this signal, or resumed.
    Suspended(Pid, Option<Signal>),
    /// drainit has no child, so it has no descendant.
    Childless,
    /// A watched process has exited. The kernel does not always tell how, since it is another's child.
    WatchedExit(Pid, Option<Status>),
    /// The same, for `Follow`.
    FollowedExit(Pid, Option<Status>),
    /// The load has ended, or could not be started.
    LoadEnded(Result<Status, Errno>),
    /// A `Watch` failed, so an exit may pass unannounced.
    Unwatched,
    /// Answers `Scan`: `None` if /proc is of no use, or the scan ran out of time.
    Scanned(Option<Tree>),
    /// Answers `Glance`.
    Glanced(Option<(Name, Signals)>),
    /// Answers `CheckPorts`, for each port in turn.
    PortsChecked(Result<Vec<Traffic>, Errno>),
    /// Answers `AskJvm`.
    JvmAnswered(Id, Box<Sight>),
    /// Answers `RunHook`.
    HookStarted(Result<Pid, Errno>),
    /// Comes before the `Reaped` of an HTTP hook.
    HookAnswered(Reply),
    /// Answers `Inquire`.
    Inquired(Findings),
    /// A `Send` failed, though its target exists.
    Refused(Target, Signal, Errno),
    /// All news is in: time to act on it.
    Tick,
}

#[derive(Clone, Copy, Debug)]
pub struct Received {
    pub signal: Signal,
    /// The value of a `sigqueue`.
    pub value: Option<usize>,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Pid 0 is the kernel, or a process outside the namespace.
    Process(Pid),
    /// The terminal sent it to drainit's process group.
    Terminal { command_got_it: bool },
    /// The platform sent it to every process.
    Everyone,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Findings {
    pub oom_kills: Option<OomKills>,
    /// COMMAND's interpreter could not be run.
    pub never_started: bool,
}
