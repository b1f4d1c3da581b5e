//! What the kernel tells the model, and what the model asks of the kernel.

use super::Time;
use super::ending::{Ending, Status};
use super::idle::Traffic;
use super::note::Note;
use super::process::{Name, Pid};
use super::signal::{Signal, Signals};
use super::tree::Tree;
use nix::errno::Errno;

/// Where drainit finds itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub pid: Pid,
    pub parent: Pid,
    /// With a controlling terminal: drainit's process group, which the app shares.
    pub terminal_group: Option<Pid>,
    /// A shell with job control runs drainit, and will continue it.
    pub is_job: bool,
}

#[derive(Clone, Debug)]
pub enum Event {
    Received(Received),
    /// A child is gone. The name is known when it was worth reading before the reap.
    Reaped(Pid, Status, Option<Name>),
    /// A child was suspended by this signal, or resumed.
    Suspended(Pid, Option<Signal>),
    /// drainit has no child, so it has no descendant.
    Childless,
    /// A watched process has exited.
    Stirred,
    /// Answers `Look`: `None` if /proc is of no use, or the look ran out of time.
    Tree(Option<Tree>),
    /// Answers `CheckPort`.
    Traffic(Result<Vec<Traffic>, Errno>),
    /// Answers `Glance`: COMMAND's name, and the signals that it catches.
    Glanced(Option<(Name, Signals)>),
    /// A `Watch` failed, so an exit may pass unannounced.
    Unwatched,
    /// Answers `RunHook`.
    HookStarted(HookKind, Result<Pid, Errno>),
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

#[derive(Clone, Debug)]
pub enum Action {
    Send(Target, Signal, Option<usize>),
    Look(Look),
    /// Read only what tells whether COMMAND takes this signal itself.
    Glance(Pid, Signal),
    /// Report when one of these exits, in place of those named before.
    Watch(Vec<Pid>),
    CheckPort,
    RunHook(HookKind),
    /// Suspend drainit itself by this signal, so that the user's shell sees the job stop.
    Suspend(Signal),
    /// Up to this many OOM kills so far will not explain the ending.
    ForgetOomKills(u64),
    Note(Note),
    /// The app is over. Only `--post-stop` may follow.
    Report(Ending),
    Exit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// Not yet reaped, so its pid can't have been reused.
    Child(Pid),
    /// To be signalled only if the pid still has this start time.
    Descendant(Pid, u64),
    /// Only while one of drainit's children is in it, which keeps its number from being reused.
    Group(Pid),
    /// The rest of the PID namespace: for PID 1 only.
    Everyone,
}

#[derive(Clone, Copy, Debug)]
pub struct Look {
    /// Of a great many processes, read only the oldest and the youngest.
    pub sample: bool,
    /// Read the details of at most this many processes, the likeliest to matter first.
    pub details: usize,
    pub command: Option<Pid>,
    /// The signal that roles are judged by.
    pub stop_signal: Signal,
    /// Whether a real-time signal's handlers matter, which cost another read.
    pub real_time: bool,
    /// A trap may have told an app, so it matters how often each wakes.
    pub saw_trap: bool,
    /// The session of the hook that ran last.
    pub hook_session: Option<Pid>,
    pub give_up_at: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookKind {
    PreStop,
    /// With drainit's exit code.
    PostStop(u8),
}
