//! How much of its input a logger has yet to read.

use super::{errand, files};
use crate::facts::process::Pid;
use nix::errno::Errno;
use nix::fcntl::{OFlag, readlinkat};
use std::os::fd::AsRawFd;

/// The bytes in the pipe that is its stdin. A named pipe is left alone: opening one asks its file system.
pub fn in_stdin(pid: Pid) -> Option<u64> {
    let link = format!("/proc/{pid}/fd/0");
    readlinkat(nix::fcntl::AT_FDCWD, link.as_str()).ok()?.as_encoded_bytes().strip_prefix(b"pipe:")?;
    // Each step takes the pipe's lock, which a writer holds while it splices from a file.
    let measure = || {
        let pipe = files::open(link.as_str(), OFlag::O_RDONLY)?;
        let mut bytes: libc::c_int = 0;
        // SAFETY: the call writes one int.
        Errno::result(unsafe { libc::ioctl(pipe.as_raw_fd(), libc::FIONREAD, &mut bytes) })
            .map(|_| bytes as u64)
    };
    errand::may_wait(link.as_bytes(), measure).ok()
}
