//! Reaping. nix's `waitpid` loses the status of a child that a real-time signal ended.

use crate::facts::event::Event;
use crate::facts::process::Status;
use crate::facts::signal::Signal;
use nix::errno::Errno;

/// The next news of any child, without waiting.
pub fn news() -> nix::Result<Option<Event>> {
    let mut status = 0;
    // SAFETY: the call writes one int.
    let pid = unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG | libc::WUNTRACED | libc::WCONTINUED) };
    Ok(Some(match Errno::result(pid) {
        Ok(0) => return Ok(None),
        Err(Errno::ECHILD) => Event::Childless,
        Err(errno) => return Err(errno),
        Ok(_) if libc::WIFCONTINUED(status) => Event::Suspended(pid, None),
        Ok(_) if libc::WIFSTOPPED(status) => {
            Event::Suspended(pid, Some(Signal(libc::WSTOPSIG(status) as u8)))
        }
        Ok(_) => Event::Reaped(pid, self::status(status), None),
    }))
}

/// From the form that `wait` gives.
pub fn status(status: i32) -> Status {
    match libc::WIFEXITED(status) {
        true => Status::Exited(libc::WEXITSTATUS(status) as u8),
        false => {
            Status::Killed { signal: Signal(libc::WTERMSIG(status) as u8), core: libc::WCOREDUMP(status) }
        }
    }
}
