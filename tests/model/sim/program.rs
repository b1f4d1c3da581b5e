//! What a simulated process does. Times are in milliseconds.

use super::{HUP, INT, QUIT, TERM, USR1, WINCH};
use Step::*;
use drainit::facts::Time;
use drainit::facts::process::Kind;
use drainit::facts::signal::Signal;
use drainit::model::programs::kind_of;
use std::fmt;
use std::rc::Rc;

pub const LOOPBACK: [u8; 4] = [127, 0, 0, 1];
pub const ANYWHERE: [u8; 4] = [0; 4];

#[derive(Clone)]
pub struct Program {
    pub name: &'static str,
    pub command_line: &'static str,
    pub kind: Kind,
    pub steps: Rc<[Step]>,
}

#[derive(Clone, Debug)]
pub enum Step {
    /// `a`
    Run(Program),
    /// `a &`
    Start(Program),
    /// A child that its parent does not shield from the terminal, as a master's worker.
    Fork(Program),
    /// `a | b`
    Pipe(Program, Program),
    /// `exec > >(a)`
    LogTo(Program),
    /// `exec < <(a)`
    ReadFrom(Program),
    /// `x=$(a)`
    Capture(Program),
    /// `a &` under `set -m`
    StartJob(Program),
    /// `(setsid a &)`
    Daemon(Program),
    Exec(Program),
    /// For every child but a logger.
    Wait,
    Sleep(u64),
    Serve,
    /// The same, and always seen running.
    Compute,
    /// A sleep that not even SIGKILL ends.
    HangOnDisk,
    ReadToEnd,
    /// Back to the first step.
    Again,
    Exit(u8),
    /// With the code of the last child that it waited for, as at the end of the steps.
    ExitAsChild,
    DieOf(Signal),
    /// To the children and daemons that it started, except a logger.
    Kill(Signal),
    /// `kill 0`
    KillGroup(Signal),

    /// The first of these signals to come runs the steps. With none, the signals are only caught.
    On(&'static [Signal], Rc<[Step]>),
    /// The same, by blocking them and calling `sigwait`.
    Sigwait(&'static [Signal], Rc<[Step]>),
    /// A second handler, which interrupts the first.
    ExitOn(Signal, u8),
    Ignore(Signal),
    /// As an app does that sets its handler whatever it has inherited.
    Unignore(Signal),
    DropHandlers,
    Listen([u8; 4]),
    /// To the task of that name.
    Connect(&'static str),
    /// A line to its stdout. It dies of SIGPIPE if nothing holds the other end.
    Print,
    /// From now on drainit may not signal it or its children.
    BecomeRoot,
    /// It has log lines to copy until then.
    BehindUntil(u64),
    /// What it has left to copy is seen to shrink.
    MakeHeadway,
    /// That many more pages of memory.
    Touch(u64),

    /// The kernel's own: what is left of `Run`, and of `Sleep`, and the end of a handler.
    Foreground,
    Until(Time),
    Return,
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{:?}", self.command_line, self.steps)
    }
}

/// The name decides what drainit takes it for. `sh2` is a shell too.
pub fn program(command_line: &'static str, steps: impl Into<Rc<[Step]>>) -> Program {
    let name = command_line.split(' ').next().unwrap();
    Program { name, command_line, kind: kind_of(name.as_bytes()), steps: steps.into() }
}

pub fn sh(steps: impl Into<Rc<[Step]>>) -> Program {
    program("sh", steps)
}

pub fn on_stop(steps: impl Into<Rc<[Step]>>) -> Step {
    On(&[TERM, INT, QUIT], steps.into())
}

pub fn trap(steps: impl Into<Rc<[Step]>>) -> Step {
    On(&[TERM], steps.into())
}

pub fn catch(signals: &'static [Signal]) -> Step {
    On(signals, [].into())
}

/// Reloads on HUP. On a stop signal it drains, and exits with that code.
pub fn server(name: &'static str, drain: u64, code: u8) -> Program {
    program(name, [on_stop([Sleep(drain), Exit(code)]), catch(&[HUP]), Serve])
}

pub fn app() -> Program {
    server("app", 500, 7)
}

/// The same as `server`, and it listens.
pub fn listener(name: &'static str, address: [u8; 4], drain: u64, code: u8) -> Program {
    program(name, [Listen(address), Exec(server(name, drain, code))])
}

/// Drains on the signal that its name calls for, and exits 0. TERM cuts that short, with 1.
pub fn known_server(name: &'static str, drain: u64) -> Program {
    let Kind::Server(signal) = kind_of(name.as_bytes()) else { panic!("{name} is no known server") };
    let signals = [&[QUIT], &[WINCH], &[USR1]].into_iter().find(|[known]| *known == signal).unwrap();
    program(name, [Unignore(signal), ExitOn(TERM, 1), On(signals, [Sleep(drain), Exit(0)].into()), Serve])
}

/// Takes the stop signal, and never finishes.
pub fn stuck(name: &'static str) -> Program {
    program(name, [on_stop([Serve]), Serve])
}

/// Has no handler.
pub fn plain(name: &'static str) -> Program {
    program(name, [Serve])
}

pub fn busy(name: &'static str) -> Program {
    program(name, [Compute])
}

/// Has no handler, and exits after a while.
pub fn job(name: &'static str, takes: u64, code: u8) -> Program {
    program(name, [Sleep(takes), Exit(code)])
}

pub fn tee() -> Program {
    program("tee", [ReadToEnd, Exit(0)])
}

/// It passes a stop signal on, and kills its child two seconds later.
pub fn su(child: Program) -> Program {
    program("su", [on_stop([Kill(TERM), Sleep(2000), Kill(Signal::KILL), DieOf(TERM)]), Run(child)])
}

/// `sh -c 'a; next'`
pub fn behind_sh(child: Program) -> Program {
    sh([Run(child), Run(job("next", 10, 0))])
}
