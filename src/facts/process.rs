//! What is known of one process.

use super::signal::{Signal, Signals};
use std::fmt;
use std::time::Duration;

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
    pub age: Duration,
    pub cpu_time: Duration,
    pub state: State,
    /// How it ended, if it is a zombie that drainit may read.
    pub status: Option<Status>,
    pub caught: Signals,
    pub ignored: Signals,
    pub blocked: Signals,
    pub masks: Masks,
    /// Its page faults, which show how much memory it has touched, and those of the children that it reaped.
    pub faults: u64,
    pub childrens_faults: u64,
    /// A hook, or something that a hook started.
    pub hook: bool,
    /// It has a child that it started itself, and did not inherit from the script that became it.
    pub has_own_child: bool,
    /// Read only when a rule asks.
    pub serves: Option<Serves>,
    /// Its descriptors that read a child's stdout or stderr.
    pub taps: Vec<Tap>,
    /// Not read below an app, or past a scan's limit.
    pub details: Option<Box<Details>>,
}

#[derive(Clone, Debug, Default)]
pub struct Details {
    pub kind: Kind,
    pub asleep: Asleep,
    pub stdin: Stdin,
    /// Whether anything holds the other end of that pipe, if it could be asked.
    pub stdin_has_writers: Option<bool>,
    /// The pipes that it holds open.
    pub reads: Vec<u64>,
    pub writes: Vec<u64>,
    /// It copies a log or a pipe, and has not reached the end.
    pub behind: bool,
    /// The bytes of that input that it has yet to read.
    pub unread: u64,
    /// For a stopped process: the signals that wait for it.
    pub pending: Signals,
    /// For a trap, and for a parent with a tap and its children: how many writes it has made.
    pub write_count: u64,
    /// For a command that only waits: for how long in all.
    pub waits_for: Option<Duration>,
    /// For a shell: its script sets a trap on the signal that requested the stop.
    pub traps_request: bool,
    /// For a shell: it catches TERM only for itself, as mksh and fish do.
    pub is_bare: bool,
    /// For a shell, when a rule asks: whether its script may use `kill`.
    pub may_kill: Option<bool>,
    /// For a shell whose handlers are not shown.
    pub script: Script,
}

/// How far /proc shows a process's sets of signals. Where it does not, they are presumed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Masks {
    #[default]
    Shown,
    /// An emulator catches every signal, to pass it to the program that it runs.
    Emulated,
    /// gVisor shows none of them, nor the signals that are pending.
    Hidden,
}

/// What the words of a shell's script show, as a set of these flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Script(pub u8);

impl Script {
    pub const IS_READ: u8 = 1;
    /// It runs other text, as by `.` or `eval`.
    pub const INCLUDES: u8 = 2;
    pub const TRAPS: u8 = 4;
    pub const TRAPS_EXIT: u8 = 8;
    pub const SIGNALS: u8 = 16;
    pub const WAITS: u8 = 32;

    pub fn has(self, flag: u8) -> bool {
        self.0 & flag != 0
    }

    /// Whether a word that it lacks is known not to be run.
    pub fn is_whole(self) -> bool {
        self.has(Script::IS_READ) && !self.has(Script::INCLUDES)
    }

    pub fn may_signal(self) -> bool {
        self.has(Script::SIGNALS) || !self.is_whole()
    }

    pub fn is_seen_to_signal(self) -> bool {
        self.has(Script::SIGNALS) && self.has(Script::TRAPS)
    }
}

/// Whom a process listens for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Serves {
    Nobody,
    /// It listens only on loopback or a Unix socket.
    Locals,
    Anyone,
    /// Another process of the tree is connected to it.
    TheTree,
}

/// One end of a pipe or of a pair of sockets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channel {
    pub inode: u64,
    pub is_socket: bool,
}

/// The descriptor by which a parent reads its child's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tap {
    pub fd: i32,
    pub channel: Channel,
    pub writer: Pid,
    /// What waits in a pipe, if drainit could open it.
    pub unread: Option<u64>,
}

/// What a program is, by its name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    Shell(Family),
    /// It swallows the stop signal or repeats it, as `npm` and `timeout` do.
    Launcher,
    /// It kills its child when signalled, and its child needs it running: `su`, or a terminal such as `tmux`.
    Host,
    /// Only waits or copies, so it is never the app.
    Idler(Idling),
    /// It drops its requests on TERM, and finishes them on this signal.
    Server(Signal),
    /// On TERM it waits for its clients to leave.
    Database,
    /// On TERM it reloads.
    Uwsgi,
    Jvm,
    /// It starts jobs by the clock.
    Scheduler,
    #[default]
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// dash and BusyBox. They sleep in `sigsuspend` only for `wait`.
    Almquist,
    Bash,
    /// zsh, the Korn shells and the rest. They may take a child that is stopped for one that has ended.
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
        matches!(self, Kind::Shell(_))
    }

    pub fn is_idler(self) -> bool {
        matches!(self, Kind::Idler(_))
    }

    /// Whether it may be what the container is for.
    pub fn may_be_app(self) -> bool {
        !matches!(self, Kind::Shell(_) | Kind::Launcher | Kind::Host | Kind::Idler(_))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Asleep {
    ForChild,
    InSigsuspend,
    InSigwait,
    OnFullPipe,
    OnEmptyPipe,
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

    pub fn script(&self) -> Script {
        self.details.as_ref().map_or(Script::default(), |details| details.script)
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

    pub fn reads(&self) -> &[u64] {
        self.details.as_ref().map_or(&[], |details| &details.reads)
    }

    pub fn write_count(&self) -> u64 {
        self.details.as_ref().map_or(0, |details| details.write_count)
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

    /// For a known server that catches it: the signal that drains it.
    pub fn draining_signal(&self) -> Option<Signal> {
        if let Kind::Server(signal) = self.kind() { self.caught.has(signal).then_some(signal) } else { None }
    }

    /// `&` has a command ignore INT and QUIT, and not TERM. It may then install a handler for QUIT, as a JVM does.
    pub fn was_put_in_background(&self, parent: &Process) -> bool {
        let is_shielded = self.ignored.has(Signal::INT) && !self.ignored.has(Signal::TERM);
        is_shielded && !parent.ignored.has(Signal::INT) && self.survives(Signal::QUIT)
    }

    pub fn survives(&self, signal: Signal) -> bool {
        self.handles(signal) || self.ignored.has(signal)
    }
}
