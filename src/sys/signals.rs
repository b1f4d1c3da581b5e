//! Receiving signals. All stay blocked and are read from the kernel's queue: a
//! handler would merge real-time signals, and PID 1 loses what it neither handles
//! nor blocks. Only those of a fault have one. The calls are raw because libc keeps 32 to 34 out of its sets.

use crate::facts::process::Pid;
use crate::facts::signal::{Signal, Signals};
use nix::errno::Errno;
use nix::sys::time::TimeSpec;
use std::os::fd::{FromRawFd, OwnedFd};
use std::ptr;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicU32};
use std::time::Duration;

const SET_SIZE: usize = size_of::<u64>();

/// The signals that were put back, and who sent the last.
static PUT_BACK: AtomicU32 = AtomicU32::new(0);
static SENDER: AtomicI32 = AtomicI32::new(0);

/// The kernel's `siginfo_t` as `kill`, `sigqueue` and SIGCHLD fill it.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Info {
    pub(super) number: i32,
    pub(super) errno: i32,
    pub code: i32,
    pub sender: Sender,
    pub(super) rest: [u64; 13],
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Sender {
    pub pid: Pid,
    pub(super) uid: u32,
    pub value: usize,
}

impl Info {
    pub fn signal(&self) -> Signal {
        Signal(self.number as u8)
    }
}

/// Returns the mask that it replaces.
pub fn set_mask(blocked: Signals) -> Signals {
    let mut before = Signals::ALL;
    // SAFETY: both sets are valid for SET_SIZE bytes.
    unsafe {
        libc::syscall(libc::SYS_rt_sigprocmask, libc::SIG_SETMASK, &blocked.0, &mut before.0, SET_SIZE)
    };
    before
}

/// With SIGCHLD ignored, the kernel would discard exit statuses.
pub fn keep_exit_statuses() {
    // SAFETY: the default disposition runs no code.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
}

/// For a handler: leaves a standard signal for `take`. Sending it again would only run the handler again.
pub(super) fn put_back(info: &Info) {
    SENDER.store(info.sender.pid, SeqCst);
    PUT_BACK.fetch_or(1 << (info.number - 1), SeqCst);
    // SAFETY: no pointers. It ends a wait that is about to begin.
    unsafe { libc::kill(libc::getpid(), libc::SIGCHLD) };
}

/// Takes one of these signals from the queue, waiting for at most `timeout`.
pub fn take(among: Signals, timeout: Option<Duration>) -> Option<Info> {
    let mut info = Info::default();
    if let bit @ 0..32 = (PUT_BACK.load(SeqCst) & among.0 as u32).trailing_zeros() {
        PUT_BACK.fetch_and(!(1 << bit), SeqCst);
        (info.number, info.sender.pid) = (bit as i32 + 1, SENDER.load(SeqCst));
        return Some(info);
    }
    let timeout = timeout.map(TimeSpec::from_duration);
    let timeout = timeout.as_ref().map_or(ptr::null(), |timeout| timeout.as_ref() as *const libc::timespec);
    // SAFETY: each pointer is null or valid, and `Info` is no smaller than `siginfo_t`.
    let taken = unsafe { libc::syscall(libc::SYS_rt_sigtimedwait, &among.0, &mut info, timeout, SET_SIZE) };
    (taken > 0).then_some(info)
}

/// A descriptor that is readable while a signal is queued, for waiting on sockets too.
pub fn descriptor() -> nix::Result<OwnedFd> {
    // SAFETY: the set is valid for SET_SIZE bytes.
    let fd = unsafe { libc::syscall(libc::SYS_signalfd4, -1, &Signals::ALL.0, SET_SIZE, libc::SFD_CLOEXEC) };
    // SAFETY: the descriptor is new, so nothing else owns it.
    Errno::result(fd).map(|fd| unsafe { OwnedFd::from_raw_fd(fd as i32) })
}

pub fn on_parent_death(signal: Signal) {
    // SAFETY: no pointers.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::c_ulong::from(signal.0)) };
}

/// Runs `change`, which changes credentials, and restores the two settings that the kernel clears then.
pub(super) fn across_credentials<T>(change: impl FnOnce() -> T) -> T {
    let mut signal: libc::c_int = 0;
    // SAFETY: the call writes one int.
    unsafe { libc::prctl(libc::PR_GET_PDEATHSIG, &mut signal) };
    let dumpable = nix::sys::prctl::get_dumpable().unwrap_or(false);
    let result = change();
    on_parent_death(Signal(signal as u8));
    // Otherwise /proc/1/fd/1, which many images log to, would be closed to them.
    let _ = nix::sys::prctl::set_dumpable(dumpable);
    result
}

/// Suspends drainit until it gets SIGCONT. The shell's message and `$?` depend on the signal.
pub fn suspend(signal: Signal) {
    // SAFETY: no pointers.
    unsafe { libc::kill(libc::getpid(), signal.0.into()) };
    set_mask(set_mask(Signals::ALL.without(signal)));
}

/// Ends drainit as Ctrl-C would have. A shell breaks off its loop or script only for a child that died of it.
pub fn die_of_interrupt() {
    let _ = signal_hook::low_level::emulate_default_handler(libc::SIGINT);
}
