//! How much of its input a logger has yet to read.

use super::files;
use crate::model::process::Pid;
use nix::fcntl::{OFlag, readlinkat};
use std::os::fd::AsRawFd;

/// The bytes in the pipe that is its stdin. A named pipe is left alone: opening one asks its file system.
pub fn in_stdin(pid: Pid) -> Option<u64> {
    let link = format!("/proc/{pid}/fd/0");
    readlinkat(nix::fcntl::AT_FDCWD, link.as_str()).ok()?.as_encoded_bytes().strip_prefix(b"pipe:")?;
    let pipe = files::open(link.as_str(), OFlag::O_RDONLY).ok()?;
    let mut bytes: libc::c_int = 0;
    // SAFETY: the call writes one int.
    (unsafe { libc::ioctl(pipe.as_raw_fd(), libc::FIONREAD, &mut bytes) } == 0).then_some(bytes as u64)
}
