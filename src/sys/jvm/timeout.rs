//! When a thread's timed wait runs out. drainit reads this itself, since Yama shows it only to an ancestor.

use crate::facts::process::Pid;
use crate::sys::owner::as_owner;
use crate::sys::{errand, files};
use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::sys::uio::pread;
use std::time::Duration;

/// On the monotonic clock. glibc gives `futex` that time, where musl gives it a length.
pub fn of(pid: Pid, tid: Pid) -> Option<Duration> {
    let (call, memory) = (format!("/proc/{pid}/task/{tid}/syscall"), format!("/proc/{pid}/mem"));
    let read = || {
        // This first, since its refusal is the one that `as_owner` knows.
        let memory = files::open(memory.as_str(), OFlag::O_RDONLY)?;
        let address = timeout_address(files::read(call.as_str(), &mut [0; 256])?).ok_or(Errno::ENOENT)?;
        let mut time = [[0; size_of::<usize>()]; 2];
        pread(memory, time.as_flattened_mut(), address as _)?;
        let [seconds, nanos] = time.map(|word| usize::from_ne_bytes(word) as u64);
        Ok(seconds.saturating_mul(1_000_000_000).saturating_add(nanos))
    };
    let nanos = errand::run(|| as_owner(pid, || errand::may_wait(memory.as_bytes(), read)).ok()?);
    nanos?.map(Duration::from_nanos)
}

/// From the call's number and arguments: `202 0x7f10 0x89 0x0 0x7f28 ...`.
fn timeout_address(call: &[u8]) -> Option<u64> {
    let word = |place| call.split(|&byte| byte == b' ').nth(place);
    let argument = |place| files::number(word(place)?.get(2..)?, 16);
    let waits_until = files::number(word(0)?, 10)? == libc::SYS_futex as u64
        && argument(2)? as i32 & !libc::FUTEX_PRIVATE_FLAG == libc::FUTEX_WAIT_BITSET;
    argument(4).filter(|&address| waits_until && address != 0)
}
