//! Letting go of what drainit inherited for the app.

use super::{errand, files};
use std::os::fd::RawFd;

/// Closes all descriptors but stdio and `kept`, or a pipe that the app closes would stay open.
/// stdio stays, since images log to `/proc/1/fd/1`. `kept` must have all that drainit owns.
pub fn close_inherited(kept: &[RawFd]) {
    for fd in all_but(kept) {
        // A network file system is told of each close, and waited for.
        // SAFETY: nothing in drainit owns this descriptor.
        errand::run(|| errand::may_wait(&fd.to_ne_bytes(), || Ok(unsafe { libc::close(fd) })));
    }
}

/// The same in a helper, which never returns to the code that owns the others.
pub(super) fn keep_only(kept: RawFd) {
    // SAFETY: nothing uses them again.
    all_but(&[kept]).for_each(|fd| _ = unsafe { libc::close(fd) });
}

/// After a fault, for descriptors whose owners never run again. Nobody is to wait for a probe's answer or
/// for the end of a pipe that drainit holds. A reading end stays open, to spare its writer a SIGPIPE.
pub fn close_all_but_readers() {
    for fd in 3..1024 {
        // SAFETY: nothing uses them again.
        unsafe {
            if libc::fcntl(fd, libc::F_GETFL) & (libc::O_WRONLY | libc::O_RDWR) != 0 {
                libc::close(fd);
            }
        }
    }
}

fn all_but(kept: &[RawFd]) -> impl Iterator<Item = RawFd> {
    let listed = files::numbered_entries("/proc/self/fd", usize::MAX).unwrap_or_else(|_| (3..1024).collect());
    // SAFETY: no pointers.
    let is_open = |fd| unsafe { libc::fcntl(fd, libc::F_GETFD) } >= 0;
    listed.into_iter().filter(move |&fd| fd > 2 && !kept.contains(&fd) && is_open(fd))
}
