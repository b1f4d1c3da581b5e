//! Writing lines to a stderr that may be closed, broken or full. A blocked PID 1
//! would miss its deadline, and O_NONBLOCK is no way out: the app shares the flag.

use super::{errand, files};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::{fcntl, unistd};
use std::os::fd::BorrowedFd;
use std::time::{Duration, Instant};

pub struct Stderr {
    /// `None` if it was closed at the start: the number may belong to a socket by now.
    fd: Option<BorrowedFd<'static>>,
    /// How much longer, in all, important lines may wait for room.
    pub patience: Duration,
    /// An errand needs the heap.
    has_errands: bool,
}

impl Stderr {
    /// Call it before any descriptor is opened.
    pub fn claim() -> Stderr {
        // SAFETY: drainit never closes descriptor 2, and keeps this only if it is open.
        let fd = unsafe { BorrowedFd::borrow_raw(2) };
        let fd = fcntl::fcntl(fd, fcntl::F_GETFD).is_ok().then_some(fd);
        Stderr { fd, patience: Duration::from_millis(50), has_errands: true }
    }

    /// A copy that makes every call itself.
    pub fn without_heap(&self) -> Stderr {
        Stderr { has_errands: false, ..*self }
    }

    pub fn is_terminal(&self) -> bool {
        self.fd.is_some_and(|fd| unistd::isatty(fd) == Ok(true))
    }

    /// Whether the user is looking at drainit, and not typing at a prompt.
    pub fn is_in_foreground(&self) -> bool {
        self.fd.is_some_and(|fd| unistd::tcgetpgrp(fd).ok().is_none_or(|group| group == unistd::getpgrp()))
    }

    /// Drops the line if there is no room. A pipe takes up to 4,096 bytes whole or not at all.
    pub fn write(&mut self, line: &[u8], important: bool) {
        let Some(fd) = self.fd else { return };
        let mut rest = line;
        while !rest.is_empty() {
            match write_now(fd, rest, self.has_errands) {
                Ok(written @ 1..) => rest = &rest[written..],
                Err(errno @ (Errno::EAGAIN | Errno::EBUSY))
                    if (important || rest.len() < line.len()) && !self.patience.is_zero() =>
                {
                    let start = Instant::now();
                    if errno == Errno::EBUSY {
                        // An earlier line is still on its way.
                        let _ = poll(&mut [], 5u8);
                    } else {
                        wait_for_room(fd, self.patience);
                    }
                    self.patience = self.patience.saturating_sub(start.elapsed());
                }
                _ => return,
            }
        }
    }
}

/// Whether there is room.
fn wait_for_room(fd: BorrowedFd, timeout: Duration) -> bool {
    let timeout = PollTimeout::try_from(timeout).unwrap_or(PollTimeout::MAX);
    poll(&mut [PollFd::new(fd, PollFlags::POLLOUT)], timeout) == Ok(1)
}

/// Fails with EAGAIN if there is no room, and with EBUSY while an earlier write has not come back.
fn write_now(fd: BorrowedFd, bytes: &[u8], has_errands: bool) -> nix::Result<usize> {
    const RWF_NOWAIT: usize = 8;
    let kind = files::cached_at(2, c"").map(|file| file.kind);
    if let Ok(libc::S_IFIFO | libc::S_IFSOCK) = kind {
        let slice = std::io::IoSlice::new(bytes);
        // SAFETY: an `IoSlice` is an `iovec`. The offset -1 means the current one.
        let written =
            unsafe { libc::syscall(libc::SYS_pwritev2, 2, &slice, 1usize, -1isize, -1isize, RWF_NOWAIT) };
        // Named FIFOs and the pipes of older kernels don't have the flag.
        if let done @ (Ok(_) | Err(Errno::EPIPE | Errno::EAGAIN)) = Errno::result(written) {
            return done.map(|written| written as usize);
        }
    }
    // A file is never full, and FUSE would pass the question on to its server.
    if kind.is_ok_and(|kind| kind != libc::S_IFREG) && !wait_for_room(fd, Duration::ZERO) {
        return Err(Errno::EAGAIN);
    }
    if !has_errands {
        return unistd::write(fd, bytes);
    }
    // The room may be less than the line. A write that is left behind goes on, so it needs its own copy.
    let write = || {
        let copy = bytes.to_vec();
        errand::may_wait(b"stderr", || unistd::write(fd, &copy))
    };
    errand::run(write).unwrap_or(Ok(bytes.len()))
}
