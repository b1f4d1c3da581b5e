//! What is known of one process.

use super::signal::{Signal, Signals};
use std::fmt;

pub type Pid = i32;

/// The kernel's short name for a process. It is the app's text: any bytes but NUL.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Name([u8; 15]);

impl Name {
    pub fn new(bytes: &[u8]) -> Name {
        let mut name = Name::default();
        name.0.iter_mut().zip(bytes).for_each(|(to, from)| *to = *from);
        name
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.0.split(|&byte| byte == 0).next().unwrap_or_default()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(self.as_bytes()))
    }
}

/// A process as a message names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Who {
    pub pid: Pid,
    pub name: Name,
}

impl Who {
    pub fn unnamed(pid: Pid) -> Who {
        Who { pid, name: Name::default() }
    }
}

/// Names one process for good, though its pid is used again. The older of two is the lesser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id {
    pub started: u64,
    pub pid: Pid,
}

/// How a process ended.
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
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    Running,
    #[default]
    Sleeping,
    /// In a sleep that no signal interrupts, usually on a disk or a network mount.
    Blocked,
    Stopped,
    Zombie,
}

#[derive(Clone, Debug, Default)]
pub struct Process {
    pub who: Who,
    pub parent: Pid,
    pub group: Pid,
    pub session: Pid,
    /// In ticks since boot.
    pub started: u64,
    pub state: State,
    pub caught: Signals,
    pub ignored: Signals,
    pub blocked: Signals,
    /// Its page faults, which show how much memory it has touched, and those of the children that it reaped.
    pub faults: u64,
    pub childrens_faults: u64,
    /// A hook, or something that a hook started.
    pub hook: bool,
    /// Not read below an app, or past a scan's limit.
    pub details: Option<Details>,
}

#[derive(Clone, Debug, Default)]
pub struct Details {
    pub kind: Kind,
    pub asleep: Asleep,
    pub stdin: Stdin,
    /// The pipes that it holds open for writing.
    pub writes: Vec<u64>,
    /// It copies a log or a pipe, and has not reached the end.
    pub behind: bool,
    /// The bytes of that input that it has yet to read.
    pub unread: u64,
    /// For a shell: its stack pointer in the system call where it sleeps.
    pub waiting_at: Option<u64>,
    /// For an app below a trap: how often its first thread, which takes its signals, has gone to sleep.
    pub naps: Option<u64>,
}

/// What a program is, by its name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// dash and BusyBox sleep in `sigsuspend` only for `wait`; Korn shells do for any child.
    Shell {
        almquist: bool,
    },
    /// `su` and its like.
    UserSwitch,
    /// Only waits or copies, so it is never the app.
    Idler(Idling),
    /// It drops its requests on TERM, and finishes them on this signal.
    Server(Signal),
    /// On TERM it waits for its clients to leave.
    Database,
    Jvm,
    #[default]
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Idling {
    Sleeps,
    Copies,
    FollowsFiles,
}

impl Kind {
    pub fn is_shell(self) -> bool {
        matches!(self, Kind::Shell { .. })
    }

    pub fn is_idler(self) -> bool {
        matches!(self, Kind::Idler(_))
    }

    /// Whether it may be what the container is for.
    pub fn may_be_app(self) -> bool {
        !matches!(self, Kind::Shell { .. } | Kind::UserSwitch | Kind::Idler(_))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Asleep {
    ForChild,
    InSigsuspend,
    InSigwait,
    OnFullPipe,
    #[default]
    Otherwise,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stdin {
    /// A pipe that did not come from outside the tree.
    Pipe(u64),
    /// A read-only `/dev/null` that it may not have inherited, as `&` gives.
    OwnNull,
    Unreadable,
    #[default]
    Other,
}

impl AsRef<Process> for Process {
    fn as_ref(&self) -> &Process {
        self
    }
}

impl Process {
    pub fn pid(&self) -> Pid {
        self.who.pid
    }

    pub fn id(&self) -> Id {
        Id { started: self.started, pid: self.who.pid }
    }

    pub fn is_alive(&self) -> bool {
        self.state != State::Zombie
    }

    pub fn kind(&self) -> Kind {
        self.details.as_ref().map_or(Kind::Other, |details| details.kind)
    }

    pub fn is_shell(&self) -> bool {
        self.kind().is_shell()
    }

    pub fn asleep(&self) -> Asleep {
        self.details.as_ref().map_or(Asleep::Otherwise, |details| details.asleep)
    }

    pub fn stdin(&self) -> Stdin {
        self.details.as_ref().map_or(Stdin::Unreadable, |details| details.stdin)
    }

    pub fn writes(&self) -> &[u64] {
        self.details.as_ref().map_or(&[], |details| &details.writes)
    }

    pub fn is_behind(&self) -> bool {
        self.details.as_ref().is_some_and(|details| details.behind)
    }

    pub fn unread(&self) -> u64 {
        self.details.as_ref().map_or(0, |details| details.unread)
    }

    /// Whether its stdout, or any other descriptor, feeds the other's stdin.
    pub fn feeds(&self, reader: &Process) -> bool {
        matches!(reader.stdin(), Stdin::Pipe(pipe) if self.writes().contains(&pipe))
    }

    /// A shell blocks signals for a moment around a fork; anything else that blocks one means to read it.
    pub fn handles(&self, signal: Signal) -> bool {
        let reads = self.blocked.has(signal) || self.asleep() == Asleep::InSigwait;
        self.caught.has(signal) || reads && !self.is_shell()
    }

    pub fn survives(&self, signal: Signal) -> bool {
        self.handles(signal) || self.ignored.has(signal)
    }
}
