//! One quick read of COMMAND, for forwarding a signal.

use super::{files, procfs};
use crate::facts::process::{Name, Pid};
use crate::facts::signal::Signals;
use nix::fcntl::OFlag;
use nix::sys::uio::pread;
use std::os::fd::OwnedFd;

/// Keeps the file open, since finding it costs more than reading it.
#[derive(Default)]
pub struct Glance {
    /// Unlike `stat`, it does not wait for a process that is executing a program.
    status: Option<OwnedFd>,
}

impl Glance {
    /// COMMAND's name, and the signals that it catches.
    pub fn take(&mut self, own_pid: Pid, command: Pid) -> Option<(Name, Signals)> {
        if self.status.is_none() && procfs::is_this_namespaces(own_pid) {
            self.status = files::open(format!("/proc/{command}/status").as_str(), OFlag::O_RDONLY).ok();
        }
        // It lists the process's groups, which may be many.
        let mut buffer = vec![0; 8192];
        let length = pread(self.status.as_ref()?, &mut buffer, 0).ok()?;
        let name = buffer.strip_prefix(b"Name:\t")?.split(|&byte| byte == b'\n').next()?;
        Some((Name::new(name), Signals(files::field(&buffer[..length], "SigCgt:", 16)?)))
    }
}
