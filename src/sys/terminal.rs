//! The controlling terminal, and stdout.

use super::files;
use crate::facts::event::Place;
use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::unistd::{Pid, getpgid, getpgrp, getpid, getppid, getsid};

pub fn place() -> Place {
    let (pid, parent) = (getpid(), getppid());
    let terminal_group = is_attached(pid).then(getpgrp);
    let is_job = terminal_group
        .is_some_and(|group| getpgid(Some(parent)) != Ok(group) && getsid(Some(parent)) == getsid(None));
    Place {
        pid: pid.as_raw(),
        parent: parent.as_raw(),
        terminal_group: terminal_group.map(Pid::as_raw),
        is_job,
    }
}

fn is_attached(pid: Pid) -> bool {
    // A container's terminal is always its stdio, which is quicker to ask.
    match (pid.as_raw() != 1).then(|| files::open(c"/dev/tty", OFlag::O_RDONLY)) {
        Some(Ok(_)) => true,
        Some(Err(Errno::ENXIO)) => false,
        // SAFETY: no pointers. It fails on anything but the controlling terminal.
        _ => (0..=2).any(|fd| unsafe { libc::tcgetpgrp(fd) } >= 0),
    }
}

/// For `--help` and its like, which fit any pipe.
pub fn print(text: &[u8]) -> nix::Result<usize> {
    // SAFETY: the text is valid for its length.
    Errno::result(unsafe { libc::write(1, text.as_ptr().cast(), text.len()) }).map(|written| written as usize)
}
