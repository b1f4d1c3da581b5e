//! The clocks.

use std::time::Duration;

// drainit's raw calls take two longs. A 32-bit libc with a 64-bit `time_t` would hand them something else.
const _: () = assert!(size_of::<libc::timespec>() == 2 * size_of::<libc::c_long>());

pub fn now() -> Duration {
    read(libc::CLOCK_MONOTONIC)
}

/// The clock of a process's start time.
pub fn since_boot() -> Duration {
    read(libc::CLOCK_BOOTTIME)
}

pub fn own_cpu_time() -> Duration {
    read(libc::CLOCK_PROCESS_CPUTIME_ID)
}

/// By system call. The vDSO is quicker, but its pages cost more to map than an init's few calls save.
fn read(clock: libc::clockid_t) -> Duration {
    let mut time = libc::timespec::default();
    // SAFETY: the call writes one timespec.
    if unsafe { libc::syscall(libc::SYS_clock_gettime, clock, &mut time) } != 0 {
        // SAFETY: the same.
        unsafe { libc::clock_gettime(clock, &mut time) };
    }
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
