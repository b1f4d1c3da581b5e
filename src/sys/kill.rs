//! Sending signals, to the process that was meant and no other.

use super::procfs;
use super::signals::{Info, Sender};
use crate::facts::action::Target;
use crate::facts::process::{Id, Pid};
use crate::facts::signal::Signal;
use nix::errno::Errno;
use nix::sys::wait::{self, WaitPidFlag, waitid};
use nix::unistd::{getpid, getuid};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::ptr;

/// A target that has gone is no error.
pub fn send(target: Target, signal: Signal, value: Option<usize>) -> nix::Result<()> {
    let info = value.map(|value| {
        let sender = Sender { pid: getpid().as_raw(), uid: getuid().as_raw(), value };
        Info { number: signal.0.into(), code: libc::SI_QUEUE, sender, ..Info::default() }
    });
    let sent = match target {
        Target::Child(pid @ 2..) => by_pid(pid, signal, info.as_ref()),
        Target::Descendant(Id { pid: pid @ 2.., started }) => {
            to_descendant(pid, started, signal, info.as_ref())
        }
        Target::Group(group @ 2..) if holds_a_child(group) => by_pid(-group, signal, None),
        Target::Everyone if getpid().as_raw() == 1 => by_pid(-1, signal, None),
        // To the kernel, 0 and -1 mean drainit's own group and the whole machine.
        _ => Ok(()),
    };
    sent.or_else(|errno| if errno == Errno::ESRCH { Ok(()) } else { Err(errno) })
}

/// A zombie does.
pub fn exists(pid: Pid) -> bool {
    by_pid(pid, Signal(0), None) != Err(Errno::ESRCH)
}

/// The number of a group that has none of drainit's children may be a stranger's by now.
fn holds_a_child(group: Pid) -> bool {
    let just_ask = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
    waitid(wait::Id::PGid(nix::unistd::Pid::from_raw(group)), just_ask) != Err(Errno::ECHILD)
}

fn by_pid(pid: Pid, signal: Signal, info: Option<&Info>) -> nix::Result<()> {
    let signal = libc::c_int::from(signal.0);
    // SAFETY: `info` is valid, and no smaller than `siginfo_t`.
    let sent = unsafe {
        match info {
            Some(info) => libc::syscall(libc::SYS_rt_sigqueueinfo, pid, signal, info),
            None => libc::kill(pid, signal).into(),
        }
    };
    Errno::result(sent).map(drop)
}

/// Another process reaps it, so its pid may have been reused since the look. A pidfd
/// that is opened before the start time is checked can only name the right process.
fn to_descendant(pid: Pid, started: u64, signal: Signal, info: Option<&Info>) -> nix::Result<()> {
    let pidfd = pidfd(pid);
    if procfs::is_gone(pid, started) {
        return Ok(());
    }
    let through_pidfd = pidfd.and_then(|pidfd| {
        let (signal, info) = (libc::c_int::from(signal.0), info.map_or(ptr::null(), ptr::from_ref));
        // SAFETY: `info` is null or valid, and no smaller than `siginfo_t`.
        Errno::result(unsafe {
            libc::syscall(libc::SYS_pidfd_send_signal, pidfd.as_raw_fd(), signal, info, 0)
        })
    });
    match through_pidfd {
        Ok(_) | Err(Errno::ESRCH) => Ok(()),
        // Linux before 5.3, a seccomp filter, or no free descriptor.
        Err(_) => by_pid(pid, signal, info),
    }
}

/// A descriptor for a process, which becomes readable when it exits.
pub fn pidfd(pid: Pid) -> nix::Result<OwnedFd> {
    // SAFETY: no pointers.
    let fd = unsafe { libc::syscall(libc::SYS_pidfd_open, pid, 0) };
    // SAFETY: the descriptor is new, so nothing else owns it.
    Errno::result(fd).map(|fd| unsafe { OwnedFd::from_raw_fd(fd as i32) })
}
