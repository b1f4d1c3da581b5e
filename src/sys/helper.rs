//! Copies of drainit, for work on paths that may lead to a mount that has stopped answering.
//! A thread would not do: FUSE can make it unkillable, and PID 1 can't exit before its threads.

use super::errand::{PATIENCE, is_runnable};
use crate::facts::process::Pid;
use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::unistd;
use std::ffi::c_long;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Mutex;

/// How many times `PATIENCE` a child gets, if all that it lacks is a CPU.
const ROUNDS: usize = 20;

/// Helpers that have not been reaped.
static HELPERS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

/// A helper is no part of the app's tree.
pub fn is_helper(pid: Pid) -> bool {
    HELPERS.try_lock().is_ok_and(|helpers| helpers.contains(&pid))
}

/// What `question` returns, or `None` if it takes too long.
pub fn ask(question: impl Fn() -> String) -> Option<String> {
    let Ok((pid, answer)) = fork_and_listen(0, &|| question().into_bytes()) else {
        // With no process to be had, a risk of waiting is better than no answer.
        return Some(question());
    };
    dismiss(pid);
    String::from_utf8(answer?).ok()
}

/// Runs `work` in a child, which then exits. With no exit signal, `waitpid(-1)` does not see it.
pub(super) fn fork(exit_signal: i32, work: &dyn Fn() -> u8) -> nix::Result<Pid> {
    // s390x takes the stack before the flags.
    let [first, second] =
        if cfg!(target_arch = "s390x") { [0, exit_signal] } else { [exit_signal, 0] }.map(c_long::from);
    // SAFETY: with no other flag this is `fork`. Any other thread is stuck in the kernel, and holds no lock.
    let pid = Errno::result(unsafe { libc::syscall(libc::SYS_clone, first, second, 0, 0, 0) })?;
    if pid == 0 {
        // SAFETY: no pointers.
        unsafe { libc::_exit(work().into()) }
    }
    if let (0, Ok(mut helpers)) = (exit_signal, HELPERS.try_lock()) {
        helpers.push(pid as Pid);
    }
    Ok(pid as Pid)
}

/// Also gives what `work` returned, which is nothing if it executed a program, unless that took too long.
/// A child that returns exits with 127, as one whose program is missing does.
pub(super) fn fork_and_listen(
    exit_signal: i32,
    work: &dyn Fn() -> Vec<u8>,
) -> nix::Result<(Pid, Option<Vec<u8>>)> {
    let (reader, writer) = unistd::pipe2(OFlag::O_CLOEXEC | OFlag::O_NONBLOCK).ok().unzip();
    let pid = fork(exit_signal, &|| {
        let answer = work();
        writer.iter().for_each(|writer| _ = unistd::write(writer, &answer));
        127
    })?;
    drop(writer);
    let listen = || {
        let reader = reader?;
        wait_for_answer(pid, reader.as_fd());
        let mut answer = vec![0; 4096];
        let length = unistd::read(&reader, &mut answer).ok()?;
        answer.truncate(length);
        Some(answer)
    };
    Ok((pid, listen()))
}

/// Waits until there is something to read, or the child has slept for too long.
pub(super) fn wait_for_answer(pid: Pid, from: BorrowedFd) {
    let patience = PollTimeout::try_from(2 * PATIENCE).unwrap_or(PollTimeout::ZERO);
    let has_answered = || poll(&mut [PollFd::new(from, PollFlags::POLLIN)], patience) == Ok(1);
    (0..ROUNDS).find(|_| has_answered() || !is_runnable(format!("/proc/{pid}/status").as_bytes()));
}

/// Kills a helper, and reaps it unless it is stuck.
pub(super) fn dismiss(pid: Pid) {
    // SAFETY: the status is not asked for, and the pid is that of a child that has not been reaped.
    let is_reaped = || unsafe {
        libc::kill(pid, libc::SIGKILL);
        libc::waitpid(pid, std::ptr::null_mut(), libc::WNOHANG | libc::__WALL) == pid
    };
    for _ in 0..2 * PATIENCE.as_millis() {
        if is_reaped() {
            return HELPERS.try_lock().into_iter().for_each(|mut all| all.retain(|&other| other != pid));
        }
        let _ = poll(&mut [], 1u8);
    }
}
