//! One quick read of COMMAND, for forwarding a signal.

use super::{files, procfs};
use crate::model::process::{Name, Pid};
use crate::model::signal::{Signal, Signals};
use nix::fcntl::OFlag;
use nix::sys::uio::pread;
use std::os::fd::OwnedFd;

/// Keeps the file open, since finding it costs more than reading it.
#[derive(Default)]
pub struct Glance {
    stat: Option<OwnedFd>,
}

impl Glance {
    /// COMMAND's name, and the signals that it catches.
    pub fn take(&mut self, own_pid: Pid, command: Pid, signal: Signal) -> Option<(Name, Signals)> {
        if self.stat.is_none() && procfs::is_this_namespaces(own_pid) {
            self.stat = files::open(format!("/proc/{command}/stat").as_str(), OFlag::O_RDONLY).ok();
        }
        let mut buffer = [0; 512];
        let length = pread(self.stat.as_ref()?, &mut buffer, 0).ok()?;
        let process = procfs::parse_stat(&buffer[..length])?;
        // `stat` has only the first 31 signals.
        let caught = match signal.name() {
            Some(_) => process.caught,
            None => Signals(files::field(
                procfs::read(command, "status", &mut vec![0; 8192]).ok()??,
                "SigCgt:",
                16,
            )?),
        };
        Some((process.who.name, caught))
    }
}
