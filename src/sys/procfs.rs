//! The files of /proc.

use super::files::{self, number};
use super::{children, errand};
use crate::facts::process::{Name, Pid, Process, State, Who};
use crate::facts::signal::Signals;
use nix::errno::Errno;
use std::time::Duration;

/// After `unshare --pid`, /proc still shows the outer namespace, whose pids mean other processes.
pub(super) fn is_this_namespaces(own_pid: Pid) -> bool {
    let mut link = [0u8; 16];
    // SAFETY: the call writes within the buffer.
    let length = unsafe { libc::readlink(c"/proc/self".as_ptr(), link.as_mut_ptr().cast(), link.len()) };
    let same_pid = link.get(..length as usize).and_then(|link| number(link, 10)) == Some(own_pid as u64);
    let has_one_pid =
        |status: &[u8]| files::line_after(status, "NSpid:").is_none_or(|pids| number(pids, 10).is_some());
    same_pid && (own_pid == 1 || files::read("/proc/self/status", &mut [0; 1024]).is_ok_and(has_one_pid))
}

/// A file of `/proc/PID`: `None` if the process is gone, or is not drainit's to read.
pub(super) fn read<'a>(pid: Pid, file: &str, buffer: &'a mut [u8]) -> nix::Result<Option<&'a [u8]>> {
    unless_hidden(read_unless_stuck(pid, file, buffer))
}

/// It is empty if an earlier reading of it has not come back.
pub(super) fn read_unless_stuck<'a>(pid: Pid, file: &str, buffer: &'a mut [u8]) -> nix::Result<&'a [u8]> {
    let path = format!("/proc/{pid}/{file}");
    // Several of these files wait for a lock that the process holds while it executes or maps a file.
    match errand::may_wait(path.as_bytes(), || files::read(path.as_str(), buffer)) {
        // Without `stat` it would seem to be gone.
        Err(Errno::EBUSY) if file != "stat" => Ok(&[]),
        result => result,
    }
}

pub(super) fn unless_hidden<T>(result: nix::Result<T>) -> nix::Result<Option<T>> {
    match result {
        Err(Errno::ENOENT | Errno::ESRCH | Errno::EACCES | Errno::EPERM) => Ok(None),
        result => result.map(Some),
    }
}

pub(super) fn process(pid: Pid) -> nix::Result<Option<Process>> {
    Ok(read(pid, "stat", &mut [0; 1024])?.and_then(parse_stat))
}

/// Whether the process with this pid and start time is known to be gone.
pub fn is_gone(pid: Pid, started: u64) -> bool {
    errand::run(|| process(pid).is_ok_and(|now| now.is_none_or(|now| now.started != started))) == Some(true)
}

/// A child that has exited, before it is reaped.
pub fn remains(pid: Pid) -> Option<Process> {
    is_this_namespaces(nix::unistd::getpid().as_raw()).then(|| process(pid).ok()?)?
}

/// /proc counts a hundred ticks a second on every CPU.
pub(super) fn ticks(count: u64) -> Duration {
    Duration::from_millis(count.saturating_mul(10))
}

/// The name is the process's own text, so the fields are counted from the last parenthesis.
pub fn parse_stat(stat: &[u8]) -> Option<Process> {
    let open = stat.iter().position(|&byte| byte == b'(')?;
    let close = stat.iter().rposition(|&byte| byte == b')')?;
    let mut fields = [&stat[..0]; 53];
    let words = stat.get(close + 2..)?.trim_ascii_end().split(|&byte| byte == b' ');
    // Numbered as in proc(5).
    fields[3..].iter_mut().zip(words).for_each(|(field, word)| *field = word);
    let field = |position: usize| number(fields[position], 10);
    let state = match fields[3] {
        b"R" => State::Running,
        b"D" => State::Blocked,
        b"T" | b"t" => State::Stopped,
        // A process whose first thread has exited lives on in its others.
        b"Z" | b"X" if field(20)? <= 1 => State::Zombie,
        _ => State::Sleeping,
    };
    Some(Process {
        who: Who {
            pid: number(stat[..open].trim_ascii(), 10)? as Pid,
            name: Name::new(stat.get(open + 1..close)?),
        },
        parent: field(4)? as Pid,
        group: field(5)? as Pid,
        session: field(6)? as Pid,
        started: field(22)?,
        cpu_time: ticks(field(14)?.saturating_add(field(15)?)),
        state,
        // Where drainit may not read them, both fields are 0.
        status: field(52)
            .filter(|&code| state == State::Zombie && (code != 0 || field(35) > Some(0)))
            .map(|code| children::status(code as i32)),
        blocked: Signals(field(32)?),
        ignored: Signals(field(33)?),
        caught: Signals(field(34)?),
        faults: field(10)?,
        childrens_faults: field(11)?,
        ..Process::default()
    })
}
