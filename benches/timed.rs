//! A program as PID 1, timed without the making or the removal of its namespaces.

use crate::sys;
use nix::poll::{PollFd, PollFlags, poll};
use nix::time::{ClockId, clock_gettime};
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;
use support::stress::tiny;
use support::{Sandbox, eventually, sys::kill};

/// Nanoseconds, by the clock that `tiny` reads.
pub fn now() -> u64 {
    Duration::from(clock_gettime(ClockId::CLOCK_MONOTONIC).unwrap()).as_nanos() as u64
}

pub fn millis(from: u64, to: u64) -> f64 {
    (to as f64 - from as f64) / 1e6
}

/// The nanoseconds that a process has run for.
pub fn cpu_time(pid: i32) -> u64 {
    let schedstat = fs::read_to_string(format!("/proc/{pid}/schedstat")).unwrap();
    schedstat.split(' ').next().unwrap().parse().unwrap()
}

/// A command for `Timed::start`. `argv[0]` is a path.
pub fn gated(sandbox: &Sandbox, argv: &[impl AsRef<std::ffi::OsStr>]) -> Command {
    let mut command = sandbox.pid1(&["tiny", "say", "gate", "gate", "say", "exec", "exec"]);
    command.args(argv).stdin(Stdio::piped());
    command
}

/// Dropping it kills the namespace.
pub struct Timed {
    unshare: Child,
    stdout: BufReader<ChildStdout>,
    exited: OwnedFd,
    pub pid: i32,
}

impl Timed {
    /// `tiny` waits as PID 1 until all is set up, says `exec`, and becomes the program.
    pub fn start(command: &mut Command) -> Timed {
        Timed::start_after(command, || ())
    }

    /// The same, with one more step of setting up.
    pub fn start_after(command: &mut Command, last_step: impl FnOnce()) -> Timed {
        let mut unshare = command.spawn().unwrap();
        let mut stdout = BufReader::new(unshare.stdout.take().unwrap());
        hear(&mut stdout, "gate");
        let pid = first_child(unshare.id() as i32);
        // Stopped, it keeps the mounts alive and stays off the CPU when PID 1 exits.
        kill(unshare.id() as i32, libc::SIGSTOP);
        wait_for_state(unshare.id() as i32, 'T');
        wait_for_state(pid, 'S');
        let exited = sys::pidfd(pid);
        last_step();
        unshare.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
        Timed { unshare, stdout, exited, pid }
    }

    /// When `tiny` next said this word.
    pub fn hear(&mut self, word: &str) -> u64 {
        hear(&mut self.stdout, word)
    }

    /// The same, spinning, since waking up would take longer than what is to be timed.
    pub fn hear_at_once(&mut self, word: &str) -> u64 {
        let give_up = now() + 1_000_000_000;
        let mut stdout = [PollFd::new(self.stdout.get_ref().as_fd(), PollFlags::POLLIN)];
        while poll(&mut stdout, 0u16) == Ok(0) && now() < give_up {}
        self.hear(word)
    }

    /// Waits until PID 1 and its first child are asleep, and the CPUs have gone idle.
    pub fn rest(&self) {
        wait_for_state(first_child(self.pid), 'S');
        wait_for_state(self.pid, 'S');
        std::thread::sleep(Duration::from_micros(200));
    }

    /// When the signal was sent.
    pub fn signal(&self, signal: i32) -> u64 {
        let sent = now();
        assert!(kill(self.pid, signal));
        sent
    }

    /// When PID 1 was seen to have exited.
    pub fn exit(&self) -> u64 {
        exit(&self.exited)
    }

    /// Reaps PID 1, which must have exited.
    pub fn code(mut self) -> Option<i32> {
        kill(self.unshare.id() as i32, libc::SIGCONT);
        self.unshare.wait().unwrap().code()
    }
}

impl Drop for Timed {
    fn drop(&mut self) {
        if self.unshare.try_wait().unwrap().is_none() {
            kill(self.pid, libc::SIGKILL);
            self.exit();
            kill(self.unshare.id() as i32, libc::SIGCONT);
            self.unshare.wait().unwrap();
        }
    }
}

/// When the process of this pidfd was seen to have exited.
pub fn exit(pidfd: &OwnedFd) -> u64 {
    assert_eq!(poll(&mut [PollFd::new(pidfd.as_fd(), PollFlags::POLLIN)], 60_000u16), Ok(1), "no exit");
    now()
}

fn hear(stdout: &mut BufReader<ChildStdout>, word: &str) -> u64 {
    let time = stdout.lines().find_map(|line| Some(tiny::said(&line.unwrap(), word).first()?.1));
    time.unwrap_or_else(|| panic!("the app never said {word}"))
}

pub fn first_child(pid: i32) -> i32 {
    eventually("a child", || tiny::children(pid).first().copied())
}

fn wait_for_state(pid: i32, state: char) {
    let stat = || fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    eventually("a process to rest", || stat().rsplit_once(") ")?.1.starts_with(state).then_some(()));
}
