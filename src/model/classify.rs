//! The part that a process plays in a stop.

use crate::facts::process::{Kind, Process};
use crate::facts::progress::Role;
use crate::facts::signal::Signal;

pub fn role(process: &Process, stop_signal: Signal) -> Role {
    // One that ignores the stop signal, as after `&`, gets TERM.
    let stop_signal = if process.ignored.has(stop_signal) { Signal::TERM } else { stop_signal };
    let traps_request = process.details.as_ref().is_some_and(|details| details.traps_request);
    match process.kind() {
        Kind::Shell(_) if process.details.as_ref().is_some_and(|details| details.is_bare) => Role::Wrapper,
        Kind::Shell(_) if process.survives(Signal::TERM) || traps_request => Role::Trap,
        Kind::Shell(_) => Role::Wrapper,
        Kind::Host => Role::Host,
        Kind::Idler(_) if !process.caught.has(stop_signal) => Role::Idler,
        Kind::Launcher if process.has_own_child => Role::Wrapper,
        _ if process.survives(stop_signal) || process.draining_signal().is_some() => Role::App,
        _ if process.has_own_child => Role::Wrapper,
        _ => Role::Plain,
    }
}
