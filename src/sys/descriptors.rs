//! Letting go of what drainit inherited for the app.

use super::{errand, procfs};
use std::os::fd::RawFd;

/// Closes all descriptors but stdio and `kept`, or a pipe that the app closes would stay open.
/// stdio stays, since images log to `/proc/1/fd/1`. Call it while drainit owns no other descriptor.
pub fn close_inherited(kept: Option<RawFd>) {
    let listed =
        procfs::numbered_entries("/proc/self/fd", usize::MAX).unwrap_or_else(|_| (3..1024).collect());
    // SAFETY: no pointers.
    let is_open = |fd| unsafe { libc::fcntl(fd, libc::F_GETFD) } >= 0;
    for fd in listed.into_iter().filter(|&fd| fd > 2 && Some(fd) != kept && is_open(fd)) {
        // A network file system is told of each close, and waited for.
        // SAFETY: nothing in drainit owns this descriptor.
        errand::run(|| errand::may_wait(&fd.to_ne_bytes(), || Ok(unsafe { libc::close(fd) })));
    }
}
