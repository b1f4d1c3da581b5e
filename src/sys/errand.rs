//! Work that the kernel may hold up for good, done on a thread that drainit can leave behind.
//!
//! The two threads never run drainit's code at once: the first sleeps until the errand is over, and
//! gives up only while the errand is inside `may_wait`, which it then never leaves. So both may use the heap.

use super::fault::{self, Thread};
use super::files;
use nix::errno::Errno;
use nix::sys::time::TimeSpec;
use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicPtr, AtomicU32};
use std::time::Duration;

/// A call is given up when it has slept through this long.
pub const PATIENCE: Duration = Duration::from_millis(50);
const STACK: usize = 256 * 1024;
/// A whole number of pages on any CPU.
const GUARD: usize = 64 * 1024;
const AT_WORK: u32 = 0;
const GIVEN_UP: u32 = u32::MAX;

/// A stack and the state of the thread on it. It is never freed, and is used again once that thread has gone.
struct Slot {
    /// The kernel clears it when the thread exits.
    thread: AtomicI32,
    /// `AT_WORK`, `GIVEN_UP`, or the number of the call that it is in.
    call: AtomicU32,
    calls: AtomicU32,
    /// A hash of what that call is about.
    subject: AtomicU32,
    stack_top: *mut c_void,
    next: Option<&'static Slot>,
}

unsafe extern "C" {
    /// What `clone` is made of in both glibc and musl, whose `clone` refuses to make a thread.
    fn __clone(start: extern "C" fn(*mut c_void) -> c_int, stack: *mut c_void, flags: c_int, ...) -> c_int;
}

static SLOTS: AtomicPtr<Slot> = AtomicPtr::new(ptr::null_mut());
static CURRENT: AtomicPtr<Slot> = AtomicPtr::new(ptr::null_mut());

fn load(slot: &AtomicPtr<Slot>) -> Option<&'static Slot> {
    // SAFETY: it is null or a leaked box.
    unsafe { slot.load(SeqCst).as_ref() }
}

fn slots() -> impl Iterator<Item = &'static Slot> {
    std::iter::successors(load(&SLOTS), |slot| slot.next)
}

/// What `work` returns, or `None` if one of its `may_wait` calls did not come back. What it owned is then
/// leaked. It is `Fn` so that it can lend the kernel none of the caller's memory to write to.
pub fn run<T>(work: impl Fn() -> T) -> Option<T> {
    let mut result = None;
    run_on_thread(&mut || result = Some(work()));
    result
}

/// Marks system calls inside `run` that may never return. They must not allocate or free.
/// It fails with EBUSY while an earlier errand is still stuck on the same subject.
pub fn may_wait<T>(subject: &[u8], calls: impl FnOnce() -> nix::Result<T>) -> nix::Result<T> {
    let subject = subject.iter().fold(0u32, |hash, &byte| hash.wrapping_mul(257).wrapping_add(byte.into()));
    let is_stuck = |slot: &Slot| slot.thread.load(SeqCst) != 0 && slot.call.load(SeqCst) == GIVEN_UP;
    if slots().any(|slot| is_stuck(slot) && slot.subject.load(SeqCst) == subject) {
        return Err(Errno::EBUSY);
    }
    let Some(slot) = load(&CURRENT) else { return calls() };
    slot.subject.store(subject, SeqCst);
    let call = slot.calls.fetch_add(1, SeqCst) + 1;
    slot.call.store(call, SeqCst);
    let result = calls();
    while slot.call.compare_exchange(call, AT_WORK, SeqCst, SeqCst).is_err() {
        // SAFETY: it ends this thread alone, whose stack nothing else refers to.
        unsafe { libc::syscall(libc::SYS_exit, 0) };
    }
    result
}

/// Whether the task with this `status` file waits for nothing but a CPU or a debugger.
pub(super) fn is_runnable(status: &[u8]) -> bool {
    let says_so = |text: &[u8]| text.windows(8).any(|words| matches!(words, b"State:\tR" | b"State:\tt"));
    files::read(status, &mut [0; 128]).is_ok_and(says_so)
}

fn run_on_thread(mut work: &mut dyn FnMut()) {
    use libc::{CLONE_CHILD_CLEARTID, CLONE_FILES, CLONE_FS, CLONE_PARENT_SETTID, CLONE_SIGHAND};
    extern "C" fn start(work: *mut c_void) -> c_int {
        fault::set_stack(Thread::Errand);
        // SAFETY: the caller stays until this returns, or can no longer return.
        unsafe { (*work.cast::<&mut dyn FnMut()>())() };
        0
    }
    // With no thread to be had, a risk of waiting is better than a stop without the work.
    let Some(slot) = load(&CURRENT).is_none().then(free_slot).flatten() else { return work() };
    slot.call.store(AT_WORK, SeqCst);
    slot.calls.store(0, SeqCst);
    CURRENT.store(ptr::from_ref(slot).cast_mut(), SeqCst);
    // SAFETY: the stack is unused, and the thread inherits drainit's signal mask. libc's own
    // threads would unblock two. This one shares `errno`, which is only read right after a call.
    let thread = unsafe {
        let shared = libc::CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | libc::CLONE_SYSVSEM;
        let flags = shared | libc::CLONE_THREAD | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
        let id = slot.thread.as_ptr();
        __clone(start, slot.stack_top, flags, (&raw mut work).cast::<c_void>(), id, ptr::null::<c_void>(), id)
    };
    if thread > 0 {
        wait_for(slot, thread);
    }
    CURRENT.store(ptr::null_mut(), SeqCst);
    if thread < 0 {
        work();
    }
}

/// Allocates nothing, since the thread may be using the heap.
fn wait_for(slot: &Slot, thread: i32) {
    use std::io::Write;
    let mut path = [0; 32];
    let mut rest = &mut path[..];
    let _ = write!(rest, "/proc/self/task/{thread}/status");
    let unused = rest.len();
    let status = &path[..path.len() - unused];
    let (patience, mut before) = (TimeSpec::from_duration(PATIENCE), AT_WORK);
    while slot.thread.load(SeqCst) != 0 {
        // SAFETY: both pointers are valid for the call.
        let waited = unsafe {
            libc::syscall(libc::SYS_futex, slot.thread.as_ptr(), libc::FUTEX_WAIT, thread, patience.as_ref())
        };
        let call = slot.call.load(SeqCst);
        if waited != 0
            && std::mem::replace(&mut before, call) == call
            && call != AT_WORK
            && !is_runnable(status)
            && slot.call.compare_exchange(call, GIVEN_UP, SeqCst, SeqCst).is_ok()
        {
            return;
        }
    }
}

fn free_slot() -> Option<&'static Slot> {
    // SAFETY: it wakes nobody. Under a seccomp filter that refuses it, a thread could not be waited for.
    Errno::result(unsafe { libc::syscall(libc::SYS_futex, &0u32, libc::FUTEX_WAKE, 0) }).ok()?;
    slots().find(|slot| slot.thread.load(SeqCst) == 0).or_else(|| {
        // SAFETY: a new mapping, whose lowest part stays inaccessible.
        let stack_top = unsafe {
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_STACK;
            let guard = libc::mmap(ptr::null_mut(), GUARD + STACK, libc::PROT_NONE, flags, -1, 0);
            let writable = libc::PROT_READ | libc::PROT_WRITE;
            (guard != libc::MAP_FAILED && libc::mprotect(guard.add(GUARD), STACK, writable) == 0)
                .then(|| guard.add(GUARD + STACK))?
        };
        let (thread, call, calls, subject) = Default::default();
        let slot = Slot { thread, call, calls, subject, stack_top, next: load(&SLOTS) };
        SLOTS.store(Box::leak(Box::new(slot)), SeqCst);
        load(&SLOTS)
    })
}
