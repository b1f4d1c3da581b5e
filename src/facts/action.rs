//! What the model asks of the kernel.

use super::Time;
use super::ending::Ending;
use super::jvm::Question;
use super::note::{HookKind, Note};
use super::process::{Id, Pid, Status, Tap};
use super::signal::Signal;
use super::verdict::Judgement;

#[derive(Clone, Debug)]
pub enum Action {
    /// With the value of a `sigqueue`.
    Send(Target, Signal, Option<usize>),
    Scan(Scan),
    /// Read only COMMAND's name and the signals that it catches.
    Glance(Pid),
    /// Report when one of these exits, in place of those named before.
    Watch(Vec<Pid>),
    /// For a rehearsal: report when this one exits, whatever else is watched.
    Follow(Pid),
    /// Hold these open, in place of those named before.
    HoldPipes(Vec<HeldPipe>),
    CheckPorts,
    /// The answer comes in its own time, if at all.
    AskJvm(Id, Question),
    RunHook(HookKind),
    RunLoad,
    /// Suspend drainit itself by this signal, so that the user's shell sees the job stop.
    Suspend(Signal),
    /// Up to this many OOM kills so far will not explain the ending.
    ForgetOomKills(u64),
    /// Find out what else may explain the ending. With a status: whether it means that COMMAND never started.
    Inquire(Option<Status>),
    Note(Note),
    /// The app is over. Only `--post-stop` may follow.
    Report(Ending),
    /// A rehearsal is over.
    Judge(Judgement),
    Exit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// Not yet reaped, so its pid can't have been reused.
    Child(Pid),
    /// To be signalled only if the pid still has this start time.
    Descendant(Id),
    /// Only while one of drainit's children is in it, which keeps its number from being reused.
    Group(Pid),
    /// The rest of the PID namespace: for PID 1 only.
    Everyone,
}

impl Target {
    /// The process, or the leader of the group.
    pub fn pid(self) -> Option<Pid> {
        match self {
            Target::Child(pid) | Target::Descendant(Id { pid, .. }) | Target::Group(pid) => Some(pid),
            Target::Everyone => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HeldPipe {
    pub reader: Pid,
    pub tap: Tap,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The reading end, so that the reader's death raises no SIGPIPE.
    Keep,
    /// The same, and what comes is thrown away, so that the writer never blocks.
    Empty,
    /// The writing end, so that the reader never sees the end of its input.
    WithholdEnd,
}

/// What one reading of the process tree is to cover.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scan {
    /// Of a great many processes, read only this many of the oldest and of the youngest.
    pub sample: Option<usize>,
    /// Read the details of at most this many processes, the likeliest to matter first.
    pub details: usize,
    pub command: Option<Pid>,
    /// The signal that roles are judged by.
    pub stop_signal: Signal,
    /// Whether a real-time signal's handlers matter, which cost another read.
    pub real_time: bool,
    /// Read who listens, and who reads whose output.
    pub sockets: bool,
    pub taps: bool,
    /// Read whether the first shells' scripts set a trap on this signal.
    pub trapped: Option<Signal>,
    /// Read whether the first shells that may catch TERM for themselves have any trap.
    pub bare_shells: bool,
    /// Read whether this shell's script may use `kill`.
    pub script: Option<Pid>,
    /// The session of the hook that ran last.
    pub hook_session: Option<Pid>,
    /// While it runs, no other process can have its pid.
    pub hook_runs: bool,
    pub give_up_at: Option<Time>,
}
