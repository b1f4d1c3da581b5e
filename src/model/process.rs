//! What is known of one process, and the part that it plays in a stop.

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
    /// In ticks since boot. With the pid it names one process for good.
    pub started: u64,
    pub state: State,
    pub caught: Signals,
    pub ignored: Signals,
    pub blocked: Signals,
    /// It has waited for a child.
    pub has_reaped: bool,
    /// Those children touched more memory than it has.
    pub children_were_larger: bool,
    /// A hook, or something that a hook started.
    pub hook: bool,
    /// Not read below an app, or past a look's limit.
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// dash and BusyBox sleep in `sigsuspend` only for `wait`; Korn shells do for any child.
    Shell { almquist: bool },
    /// `su` and its like.
    UserSwitch,
    /// Only waits or copies, so it is never the app.
    Idler,
    #[default]
    Other,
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// Handles or ignores the stop signal, and owns what is below it.
    App,
    /// An app that the stop signal would end on the spot.
    Plain,
    /// A shell that traps or ignores TERM.
    Trap,
    /// A shell with no trap, or a program with no handler that only waits for its child.
    Wrapper,
    UserSwitch,
    #[default]
    Idler,
}

pub fn base_name(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').next().unwrap_or_default()
}

impl Kind {
    /// From the start of a command line. `comm` won't do: for a script it is the script's name.
    pub fn of(command_line: &[u8]) -> Kind {
        let mut words = command_line.split(|&byte| byte == 0).map(|word| {
            let name = base_name(word);
            // `-bash` is a login shell; `bash5`, `zsh-5.9` and `bash-static` are builds.
            let name = name.strip_prefix(b"-").unwrap_or(name);
            let name = name.strip_suffix(b"-static").unwrap_or(name);
            let version = name.iter().rev().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-'));
            &name[..name.len() - version.count()]
        });
        let program = words.find(|&word| word != b"busybox" && word != b"toybox").unwrap_or_default();
        let among = |names: &str| names.split(' ').any(|name| name.as_bytes() == program);
        if among("sh dash ash") {
            Kind::Shell { almquist: true }
        } else if among("bash rbash zsh ksh mksh lksh oksh pdksh yash posh hush csh tcsh fish") {
            Kind::Shell { almquist: false }
        } else if among("su runuser sudo doas") {
            Kind::UserSwitch
        } else if among("sleep tail cat tee yes") {
            Kind::Idler
        } else {
            Kind::Other
        }
    }
}

impl Process {
    pub fn pid(&self) -> Pid {
        self.who.pid
    }

    pub fn is_alive(&self) -> bool {
        self.state != State::Zombie
    }

    pub fn kind(&self) -> Kind {
        self.details.as_ref().map_or(Kind::Other, |details| details.kind)
    }

    pub fn is_shell(&self) -> bool {
        matches!(self.kind(), Kind::Shell { .. })
    }

    pub fn asleep(&self) -> Asleep {
        self.details.as_ref().map_or(Asleep::Otherwise, |details| details.asleep)
    }

    pub fn stdin(&self) -> Stdin {
        self.details.as_ref().map_or(Stdin::Unreadable, |details| details.stdin)
    }

    pub fn waiting_at(&self) -> Option<u64> {
        self.details.as_ref()?.waiting_at
    }

    pub fn unread(&self) -> u64 {
        self.details.as_ref().map_or(0, |details| details.unread)
    }

    pub fn naps(&self) -> Option<u64> {
        self.details.as_ref()?.naps
    }

    /// Whether its stdout, or any other descriptor, feeds the other's stdin.
    pub fn feeds(&self, reader: &Process) -> bool {
        matches!((&self.details, reader.stdin()), (Some(details), Stdin::Pipe(pipe)) if details.writes.contains(&pipe))
    }

    /// A shell blocks signals for a moment around a fork; anything else that blocks one means to read it.
    pub fn handles(&self, signal: Signal) -> bool {
        let reads = self.blocked.has(signal) || self.asleep() == Asleep::InSigwait;
        self.caught.has(signal) || reads && !self.is_shell()
    }

    pub fn survives(&self, signal: Signal) -> bool {
        self.handles(signal) || self.ignored.has(signal)
    }

    pub fn role(&self, stop_signal: Signal) -> Role {
        // One that ignores the stop signal, as after `&`, gets TERM.
        let stop_signal = if self.ignored.has(stop_signal) { Signal::TERM } else { stop_signal };
        match self.kind() {
            Kind::Shell { .. } if self.survives(Signal::TERM) => Role::Trap,
            Kind::Shell { .. } => Role::Wrapper,
            Kind::UserSwitch => Role::UserSwitch,
            Kind::Idler if !self.caught.has(stop_signal) => Role::Idler,
            _ if self.survives(stop_signal) => Role::App,
            _ if self.asleep() == Asleep::ForChild => Role::Wrapper,
            _ => Role::Plain,
        }
    }
}
