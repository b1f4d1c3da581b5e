//! Hearing of the exit of a process that is another's child.

use super::{children, kill, procfs};
use crate::facts::process::{Pid, Status};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};

pub struct Watched {
    pub pid: Pid,
    /// Its descriptor is readable from the exit on, and hangs up at the reap.
    pub has_exited: bool,
    pidfd: OwnedFd,
}

impl Watched {
    pub fn new(pid: Pid) -> nix::Result<Watched> {
        kill::pidfd(pid).map(|pidfd| Watched { pid, has_exited: false, pidfd })
    }

    /// Once it has exited: from its zombie, or after the reap, from a kernel since 6.15.
    pub fn status(&self) -> Option<Status> {
        procfs::remains(self.pid).and_then(|zombie| zombie.status).or_else(|| {
            // The kernel's `struct pidfd_info` as it first was: a mask, a cgroup, eleven ids and the status.
            #[repr(C)]
            struct Info(u64, u64, [u32; 11], i32);
            const EXIT: u64 = 8;
            let (mut info, request) =
                (Info(EXIT, 0, [0; 11], 0), nix::request_code_readwrite!(0xff, 11, size_of::<Info>()));
            // SAFETY: the call writes at most as much as the request says.
            let done = unsafe { libc::ioctl(self.pidfd.as_raw_fd(), request, &mut info) };
            (done == 0 && info.0 & EXIT != 0).then(|| children::status(info.3))
        })
    }
}

impl AsFd for Watched {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.pidfd.as_fd()
    }
}
