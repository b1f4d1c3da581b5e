//! Where in the kernel a process sleeps.

use super::files;
use super::procfs::read;
use crate::facts::process::{Asleep, Process, State};

/// The kernel function, and the system call.
const SLEEPS: [(&[u8], libc::c_long, Asleep); 5] = [
    (b"do_wait", libc::SYS_wait4, Asleep::ForChild),
    (b"sigsuspend", libc::SYS_rt_sigsuspend, Asleep::InSigsuspend),
    (b"sigtimedwait", libc::SYS_rt_sigtimedwait, Asleep::InSigwait),
    (b"pipe_write", libc::SYS_write, Asleep::OnFullPipe),
    (b"pipe_read", libc::SYS_read, Asleep::OnEmptyPipe),
];

pub fn of(process: &Process) -> nix::Result<Asleep> {
    let mut buffer = [0; 256];
    let symbol = read(process.pid(), "wchan", &mut buffer)?.unwrap_or_default();
    // `wchan` reads 0 for a task that is still on a run queue, which on a busy machine can last.
    let known = if symbol.len() <= 1 && process.state == State::Sleeping {
        let call = read(process.pid(), "syscall", &mut buffer)?.unwrap_or_default();
        let number = call.split(|&byte| byte == b' ').next().and_then(|word| files::number(word, 10));
        SLEEPS.iter().find(|&&(_, call, _)| number == Some(call as u64))
    } else {
        // A compiler's copy of a function has a suffix, as in `do_wait.isra.0`. The kernel's wrappers and
        // variants have a prefix, as in `__x64_sys_rt_sigsuspend` and `anon_pipe_write`.
        let function = symbol.split(|&byte| byte == b'.').find(|part| !part.is_empty()).unwrap_or_default();
        SLEEPS.iter().find(|(name, ..)| matches!(function.strip_suffix(*name), Some([] | [.., b'_'])))
    };
    Ok(known.map_or(Asleep::Otherwise, |&(.., asleep)| asleep))
}
