//! Signals as plain numbers, because nix's enum has no real-time ones.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signal(pub u8);

impl Signal {
    pub const HUP: Signal = Signal(libc::SIGHUP as u8);
    pub const INT: Signal = Signal(libc::SIGINT as u8);
    pub const QUIT: Signal = Signal(libc::SIGQUIT as u8);
    pub const KILL: Signal = Signal(libc::SIGKILL as u8);
    pub const USR1: Signal = Signal(libc::SIGUSR1 as u8);
    pub const PIPE: Signal = Signal(libc::SIGPIPE as u8);
    pub const TERM: Signal = Signal(libc::SIGTERM as u8);
    pub const CHLD: Signal = Signal(libc::SIGCHLD as u8);
    pub const CONT: Signal = Signal(libc::SIGCONT as u8);
    pub const STOP: Signal = Signal(libc::SIGSTOP as u8);
    pub const TSTP: Signal = Signal(libc::SIGTSTP as u8);
    pub const TTIN: Signal = Signal(libc::SIGTTIN as u8);
    pub const TTOU: Signal = Signal(libc::SIGTTOU as u8);
    pub const URG: Signal = Signal(libc::SIGURG as u8);
    pub const STKFLT: Signal = Signal(libc::SIGSTKFLT as u8);
    pub const VTALRM: Signal = Signal(libc::SIGVTALRM as u8);
    pub const WINCH: Signal = Signal(libc::SIGWINCH as u8);
    /// What `kill -l` calls RTMIN. musl's own is one higher.
    pub const RTMIN: Signal = Signal(34);
    pub const RTMAX: Signal = Signal(64);

    /// The exit code of a process that this signal ended.
    pub fn exit_code(self) -> u8 {
        128 + self.0
    }

    /// Whether job control uses it to suspend a process.
    pub fn suspends(self) -> bool {
        matches!(self, Signal::TSTP | Signal::TTIN | Signal::TTOU)
    }

    /// Whether it ends a process that neither handles nor ignores it.
    pub fn is_fatal(self) -> bool {
        use libc::{SIGCHLD, SIGCONT, SIGSTOP, SIGURG, SIGWINCH};
        !self.suspends() && !matches!(self.0.into(), SIGCHLD | SIGCONT | SIGSTOP | SIGURG | SIGWINCH)
    }

    /// Whether it means that the program itself went wrong.
    pub fn is_crash(self) -> bool {
        use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
        matches!(self.0.into(), SIGABRT | SIGBUS | SIGFPE | SIGILL | SIGSEGV | SIGSYS | SIGTRAP)
    }

    pub fn is_real_time(self) -> bool {
        self.0 >= 32
    }

    /// `SIGTERM`, for the standard signals.
    pub fn name(self) -> Option<&'static str> {
        nix::sys::signal::Signal::try_from(i32::from(self.0)).ok().map(|signal| signal.as_str())
    }
}

impl Default for Signal {
    fn default() -> Signal {
        Signal::TERM
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.name(), self.0.checked_sub(Signal::RTMIN.0)) {
            (Some(name), _) => f.write_str(name),
            (None, Some(offset)) => write!(f, "SIGRTMIN+{offset}"),
            (None, None) => write!(f, "SIG{}", self.0),
        }
    }
}

/// A set in the kernel's layout: signal N is bit N - 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Signals(pub u64);

impl Signals {
    pub const ALL: Signals = Signals(u64::MAX);

    pub fn with(self, signal: Signal) -> Signals {
        Signals(self.0 | 1 << (signal.0 - 1))
    }

    pub fn without(self, signal: Signal) -> Signals {
        Signals(self.0 & !Signals::default().with(signal).0)
    }

    pub fn has(self, signal: Signal) -> bool {
        self.with(signal) == self
    }
}
