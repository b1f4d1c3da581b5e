//! The part that a process plays in a stop, and the signal that stops it.

use crate::facts::process::{Asleep, Kind, Process};
use crate::facts::progress::Role;
use crate::facts::signal::Signal;

pub fn role(process: &Process, stop_signal: Signal) -> Role {
    // One that ignores the stop signal, as after `&`, gets TERM.
    let stop_signal = if process.ignored.has(stop_signal) { Signal::TERM } else { stop_signal };
    match process.kind() {
        Kind::Shell { .. } if process.survives(Signal::TERM) => Role::Trap,
        Kind::Shell { .. } => Role::Wrapper,
        Kind::UserSwitch => Role::UserSwitch,
        Kind::Idler(_) if !process.caught.has(stop_signal) => Role::Idler,
        _ if process.survives(stop_signal) => Role::App,
        _ if process.asleep() == Asleep::ForChild => Role::Wrapper,
        _ => Role::Plain,
    }
}
