//! The tests' unsafe calls.
#![allow(unsafe_code)]

use nix::sys::signal::{SigHandler, Signal, signal};

pub fn set_disposition(of: Signal, to: SigHandler) -> SigHandler {
    assert!(matches!(to, SigHandler::SigDfl | SigHandler::SigIgn));
    // SAFETY: neither disposition runs any code.
    unsafe { signal(of, to) }.unwrap()
}

pub fn is_ignored(signal: Signal) -> bool {
    let before = set_disposition(signal, SigHandler::SigIgn);
    set_disposition(signal, before);
    matches!(before, SigHandler::SigIgn)
}

/// `kill` by number: nix has no real-time signals.
pub fn kill(pid: i32, signal: i32) -> bool {
    assert!(pid > 1);
    // SAFETY: no pointers.
    unsafe { libc::kill(pid, signal) == 0 }
}

pub fn sigqueue(pid: i32, signal: i32, value: usize) -> bool {
    // SAFETY: the value is carried, never followed.
    unsafe { libc::sigqueue(pid, signal, libc::sigval { sival_ptr: value as *mut _ }) == 0 }
}

/// Raw, because libc keeps 32 and 33 to itself.
pub fn block_all() {
    // SAFETY: the set is valid for 8 bytes.
    unsafe { libc::syscall(libc::SYS_rt_sigprocmask, libc::SIG_SETMASK, &u64::MAX, 0usize, 8usize) };
}

/// The next blocked signal, with its value if it was queued with one.
pub fn next_signal(limit: std::time::Duration) -> Option<(i32, Option<usize>)> {
    let limit = nix::sys::time::TimeSpec::from_duration(limit);
    // SAFETY: all zeros is a valid siginfo, and each pointer is valid for the call.
    unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        while libc::syscall(libc::SYS_rt_sigtimedwait, &u64::MAX, &mut info, limit.as_ref(), 8usize) < 0 {
            (nix::errno::Errno::last() == nix::errno::Errno::EINTR).then_some(())?;
        }
        Some((info.si_signo, (info.si_code == libc::SI_QUEUE).then(|| info.si_value().sival_ptr as usize)))
    }
}

/// Keeps the test runner's descriptors from drainit, which would close each on a thread, and so use up pids.
pub fn pass_on_only_stdio() {
    // SAFETY: it only sets a flag.
    unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) };
}
