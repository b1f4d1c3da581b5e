//! The readings of /proc that a scan asks for.
//!
//! One pass over `/proc/*/stat` gives the shape. `children` files would be per
//! thread, are missing from some kernels, and skip processes while others exit.

use super::owner::as_owner;
use super::{backlog, errand, files, helper, mark, open_files, procfs, sleep};
use crate::facts::action::Scan;
use crate::facts::process::{Details, Pid, Process, Stdin};
use crate::facts::signal::Signals;
use crate::facts::tree::Tree;
use crate::model::scan::{self, Failed, Reading, Source};

/// Each try leaves out what the last one got stuck on.
const TRIES: usize = 4;
/// `status` lists a process's groups, which may be many.
const STATUS: usize = 8192;
const COMMAND_LINE: usize = 512;

/// `None` if /proc is of no use, memory is short, or `is_late` said so.
pub fn read(own_pid: Pid, scan: &Scan, is_late: &dyn Fn() -> bool) -> Option<Tree> {
    (0..TRIES).find_map(|_| errand::run(|| scan::read(&mut Proc { own_pid, is_late }, own_pid, scan).ok()))?
}

struct Proc<'a> {
    own_pid: Pid,
    is_late: &'a dyn Fn() -> bool,
}

impl Proc<'_> {
    fn in_time<T>(&self, reading: nix::Result<T>) -> Reading<T> {
        reading.ok().filter(|_| !(self.is_late)()).ok_or(Failed)
    }

    /// What may be read only as the process's owner. It is empty if even that is refused.
    fn private<T: Default>(&self, pid: Pid, reading: impl Fn() -> nix::Result<T>) -> Reading<T> {
        self.in_time(as_owner(pid, reading)).map(Option::unwrap_or_default)
    }
}

impl Source for Proc<'_> {
    fn pids(&mut self) -> Reading<Vec<Pid>> {
        procfs::is_this_namespaces(self.own_pid).then_some(()).ok_or(Failed)?;
        let mut pids = files::numbered_entries("/proc", usize::MAX).or(Err(Failed))?;
        pids.retain(|&pid| pid != self.own_pid && !helper::is_helper(pid));
        pids.sort_unstable();
        Ok(pids)
    }

    fn process(&mut self, pid: Pid, real_time: bool) -> Reading<Option<Process>> {
        let mut process = self.in_time(procfs::process(pid))?;
        if let Some(process) = process.as_mut().filter(|_| real_time)
            && let Some(status) = self.in_time(procfs::read(pid, "status", &mut vec![0; STATUS]))?
        {
            let set = |key| Signals(files::field(status, key, 16).unwrap_or(0));
            (process.blocked, process.ignored, process.caught) =
                (set("SigBlk:"), set("SigIgn:"), set("SigCgt:"));
        }
        Ok(process)
    }

    fn command_line(&mut self, pid: Pid) -> Reading<Vec<u8>> {
        Ok(procfs::read(pid, "cmdline", &mut [0; COMMAND_LINE]).or(Err(Failed))?.unwrap_or_default().to_vec())
    }

    fn details(&mut self, process: &Process) -> Reading<Option<Details>> {
        self.in_time(as_owner(process.pid(), || {
            let stdin = open_files::stdin(process)?;
            let unread = matches!(stdin, Stdin::Pipe(_)).then(|| backlog::in_stdin(process.pid())).flatten();
            Ok(Details {
                stdin,
                unread: unread.unwrap_or(0),
                asleep: sleep::of(process)?,
                ..Details::default()
            })
        }))
    }

    fn waiting_at(&mut self, pid: Pid) -> Reading<Option<u64>> {
        self.private(pid, || sleep::stack_pointer(pid))
    }

    fn naps(&mut self, pid: Pid) -> Reading<Option<u64>> {
        let mut buffer = vec![0; STATUS];
        let status = self.in_time(procfs::read(pid, "status", &mut buffer))?;
        Ok(status.and_then(|status| files::field(status, "voluntary_ctxt_switches:", 10)))
    }

    fn written_pipes(&mut self, pid: Pid) -> Reading<Vec<u64>> {
        self.private(pid, || open_files::written_pipes(pid))
    }

    fn reads_a_pipe(&mut self, pid: Pid) -> Reading<bool> {
        self.private(pid, || open_files::reads_a_pipe(pid))
    }

    fn unread_in_files(&mut self, pid: Pid) -> Reading<u64> {
        self.private(pid, || open_files::unread_in_files(pid))
    }

    fn has_hook_mark(&mut self, pid: Pid) -> bool {
        mark::is_on(pid)
    }
}
