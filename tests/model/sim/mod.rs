//! A small Linux, with no real process or clock, and a loop that calls the model as the supervisor does.

pub mod kernel;
mod procfs;
pub mod program;
pub mod supervisor;
pub mod timeline;
pub mod world;

use drainit::facts::signal::Signal;
use std::time::Duration;

pub const HUP: Signal = Signal::HUP;
pub const INT: Signal = Signal::INT;
pub const QUIT: Signal = Signal::QUIT;
pub const KILL: Signal = Signal::KILL;
pub const TERM: Signal = Signal::TERM;
pub const CONT: Signal = Signal::CONT;
pub const STOP: Signal = Signal::STOP;
pub const TSTP: Signal = Signal::TSTP;
pub const SEGV: Signal = Signal(libc::SIGSEGV as u8);
pub const USR1: Signal = Signal(libc::SIGUSR1 as u8);
pub const USR2: Signal = Signal(libc::SIGUSR2 as u8);
pub const WINCH: Signal = Signal(libc::SIGWINCH as u8);

pub const fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}
