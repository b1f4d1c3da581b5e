//! A copy of drainit that may wait for as long as it likes, and brings back a number.

use super::{descriptors, helper, signals};
use crate::facts::process::Pid;
use crate::facts::signal::Signal;
use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::unistd;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    /// It is reaped and killed like any hook.
    Hook,
    /// It is no part of the tree, and is killed when it is dropped.
    Helper,
}

pub struct Messenger {
    pid: Pid,
    standing: Standing,
    pipe: OwnedFd,
}

impl Messenger {
    pub fn start(standing: Standing, work: &dyn Fn() -> i32) -> nix::Result<Messenger> {
        let (pipe, its_end) = unistd::pipe2(OFlag::O_CLOEXEC | OFlag::O_NONBLOCK)?;
        let is_hook = standing == Standing::Hook;
        let pid = helper::fork(if is_hook { libc::SIGCHLD } else { 0 }, &|| {
            signals::on_parent_death(Signal::KILL);
            let _ = nix::sys::prctl::set_name(if is_hook { c"http-hook" } else { c"health-check" });
            if is_hook {
                let _ = unistd::setsid();
                let _ = unistd::write(&its_end, &[0]);
            }
            // Or a probe's connection would stay open after drainit has closed it.
            descriptors::keep_only(its_end.as_raw_fd());
            unistd::write(&its_end, &work().to_ne_bytes()).is_err().into()
        })?;
        drop(its_end);
        // A hook is killed by its group, so that must exist first.
        if is_hook {
            helper::wait_for_answer(pid, pipe.as_fd());
        }
        Ok(Messenger { pid, standing, pipe })
    }

    pub fn pid(&self) -> Pid {
        self.pid
    }

    pub fn descriptor(&self) -> BorrowedFd<'_> {
        self.pipe.as_fd()
    }

    /// The error is EAGAIN until there is one, and ESRCH if the child has gone without.
    pub fn answer(&self) -> nix::Result<i32> {
        let mut bytes = [0; 5];
        let length = unistd::read(&self.pipe, &mut bytes)?;
        bytes[..length].last_chunk().copied().map(i32::from_ne_bytes).ok_or(Errno::ESRCH)
    }
}

impl Drop for Messenger {
    fn drop(&mut self) {
        if self.standing == Standing::Helper {
            helper::dismiss(self.pid);
        }
    }
}
