//! The readings of /proc that a scan asks for.
//!
//! One pass over `/proc/*/stat` gives the shape. `children` files would be per
//! thread, are missing from some kernels, and skip processes while others exit.

use super::owner::as_owner;
use super::{clock, errand, files, helper, mark, net_tables, open_files, pipes, procfs, scripts, sleep};
use crate::facts::action::Scan;
use crate::facts::connection::{TcpSocket, UnixSocket};
use crate::facts::process::{Channel, Details, Pid, Process, Script, Stdin};
use crate::facts::signal::Signals;
use crate::facts::tree::Tree;
use crate::model::scan;
use crate::model::scan::source::{ChannelEnd, Failed, Reading, Source};
use std::time::Duration;

/// Each try leaves out what the last one got stuck on.
const TRIES: usize = 4;
/// `status` lists a process's groups, which may be many.
const STATUS: usize = 8192;
const COMMAND_LINE: usize = 512;

/// `None` if /proc is of no use, memory is short, or `is_late` said so.
pub fn read(own_pid: Pid, scan: &Scan, is_late: &dyn Fn() -> bool) -> Option<Tree> {
    let (began, since_boot) = (clock::own_cpu_time(), clock::since_boot());
    let read =
        || scan::read(&mut Proc { own_pid, is_late, since_boot, own_outputs: None }, own_pid, scan).ok();
    let mut tree = (0..TRIES).find_map(|_| errand::run(read))??;
    tree.cost = clock::own_cpu_time().saturating_sub(began);
    Some(tree)
}

struct Proc<'a> {
    own_pid: Pid,
    is_late: &'a dyn Fn() -> bool,
    since_boot: Duration,
    own_outputs: Option<Vec<Channel>>,
}

impl Proc<'_> {
    /// A number in one of its files of named fields.
    fn field(&self, pid: Pid, file: &str, key: &str, radix: u32) -> Reading<Option<u64>> {
        self.private(pid, || {
            Ok(files::field(procfs::read_unless_stuck(pid, file, &mut vec![0; STATUS])?, key, radix))
        })
    }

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
        process
            .iter_mut()
            .for_each(|process| process.age = self.since_boot.saturating_sub(procfs::ticks(process.started)));
        if let Some(process) = process.as_mut().filter(|_| real_time)
            && let Some(status) = self.in_time(procfs::read(pid, "status", &mut vec![0; STATUS]))?
        {
            let set = |key| Signals(files::field(status, key, 16).unwrap_or(0));
            (process.blocked, process.ignored, process.caught) =
                (set("SigBlk:"), set("SigIgn:"), set("SigCgt:"));
        }
        Ok(process)
    }

    /// qemu makes up its own `stat`, and leaves `status` as it is.
    fn hides_masks(&mut self) -> bool {
        let is_empty = |status: &[u8]| files::field(status, "SigBlk:", 16).unwrap_or(0) == 0;
        // A status that was cut short may have it further on.
        files::read("/proc/self/status", &mut vec![0; STATUS])
            .is_ok_and(|it| it.len() < STATUS && is_empty(it))
    }

    fn command_line(&mut self, pid: Pid) -> Reading<Vec<u8>> {
        Ok(procfs::read(pid, "cmdline", &mut [0; COMMAND_LINE]).or(Err(Failed))?.unwrap_or_default().to_vec())
    }

    fn details(&mut self, process: &Process) -> Reading<Option<Details>> {
        let read = || {
            Ok(Details {
                stdin: open_files::stdin(process)?,
                asleep: sleep::of(process)?,
                ..Details::default()
            })
        };
        let mut details = self.in_time(as_owner(process.pid(), read))?;
        if let Some(details) = details.as_mut().filter(|details| matches!(details.stdin, Stdin::Pipe(_)))
            && let Some((unread, has_writers)) = pipes::measure(process.pid(), 0)
        {
            (details.unread, details.stdin_has_writers) = (unread, Some(has_writers));
        }
        Ok(details)
    }

    fn pending(&mut self, pid: Pid) -> Reading<Signals> {
        Ok(Signals(self.field(pid, "status", "ShdPnd:", 16)?.unwrap_or(0)))
    }

    fn write_count(&mut self, pid: Pid) -> Reading<u64> {
        Ok(self.field(pid, "io", "syscw:", 10)?.unwrap_or(0))
    }

    fn unread_in_files(&mut self, pid: Pid) -> Reading<u64> {
        self.private(pid, || open_files::unread_in_files(pid))
    }

    fn has_hook_mark(&mut self, pid: Pid) -> bool {
        mark::is_on(pid)
    }

    fn script_passes(&mut self, pid: Pid, test: &dyn Fn(&[u8]) -> bool) -> bool {
        scripts::pass(pid, test)
    }

    fn script(&mut self, shell: &Process, summary: &dyn Fn(&[u8]) -> Script) -> Script {
        scripts::sum_up(shell, summary)
    }

    fn channel_ends(&mut self, pid: Pid) -> Reading<Vec<ChannelEnd>> {
        self.private(pid, || open_files::channel_ends(pid))
    }

    fn outputs(&mut self, pid: Pid) -> Reading<Option<Vec<Channel>>> {
        let Some(mut outputs) = self.in_time(as_owner(pid, || open_files::channels(pid, &[1, 2])))? else {
            return Ok(None);
        };
        let own = self
            .own_outputs
            .get_or_insert_with(|| open_files::channels(self.own_pid, &[1, 2]).unwrap_or_default());
        outputs.retain(|output| !own.contains(output));
        outputs.dedup();
        Ok(Some(outputs))
    }

    fn reading_end(&mut self, channel: Channel) -> Option<Channel> {
        Some(Channel {
            inode: if channel.is_socket { pipes::peer(channel.inode)? } else { channel.inode },
            ..channel
        })
    }

    fn unread_in_pipe(&mut self, pid: Pid, fd: i32) -> Option<u64> {
        pipes::measure(pid, fd).map(|(unread, _)| unread)
    }

    fn sockets(&mut self, pid: Pid) -> Reading<Option<Vec<u64>>> {
        self.in_time(as_owner(pid, || open_files::sockets(pid)))
    }

    fn user(&mut self, pid: Pid) -> Reading<Option<u32>> {
        Ok(self.field(pid, "status", "Uid:", 10)?.map(|user| user as u32))
    }

    fn tcp_sockets(&mut self) -> Vec<TcpSocket> {
        net_tables::tcp().unwrap_or_default()
    }

    fn unix_sockets(&mut self) -> Vec<UnixSocket> {
        net_tables::unix().unwrap_or_default()
    }
}
