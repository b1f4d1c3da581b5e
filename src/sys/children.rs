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
        Ok(_) if libc::WIFEXITED(status) => {
            Event::Reaped(pid, Status::Exited(libc::WEXITSTATUS(status) as u8), None)
        }
        Ok(_) => {
            let (signal, core) = (Signal(libc::WTERMSIG(status) as u8), libc::WCOREDUMP(status));
            Event::Reaped(pid, Status::Killed { signal, core }, None)
        }
    }))
}
