//! Catching drainit's own faults. In the static build a panic or a failed allocation is a trap instruction, and
//! in any other it ends in `abort`. So each comes as a signal, as a bad access and a stack overflow do.

use super::signals::{self, Info};
use crate::facts::signal::{Signal, Signals};
use libc::{c_int, c_ulong};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicPtr, compiler_fence};

/// The kernel kills a process that has blocked the signal for its fault, so these alone are not blocked.
const FAULTS: [c_int; 5] = [libc::SIGILL, libc::SIGTRAP, libc::SIGABRT, libc::SIGBUS, libc::SIGSEGV];
const STACK: usize = 64 * 1024;

/// A forked copy of drainit has the handler too.
static OWNER: AtomicI32 = AtomicI32::new(0);
static SURVIVOR: AtomicPtr<()> = AtomicPtr::new(ptr::null_mut());

/// What carries on after a fault.
pub trait Survivor {
    /// Returns drainit's exit code. It must not use the heap, which may be spent or half changed.
    fn take_over(&mut self, fault: Signal) -> u8;
}

/// While this lives, a fault passes control to the survivor, and the code that it interrupted never runs again.
pub struct Guard<T>(*mut T);

impl<T: Survivor> Guard<T> {
    /// There is one for the life of the process.
    pub fn new(survivor: T) -> Guard<T> {
        let guard = Guard(Box::into_raw(Box::new(survivor)));
        SURVIVOR.store(guard.0.cast(), SeqCst);
        OWNER.store(nix::unistd::getpid().as_raw(), SeqCst);
        set_stack(Thread::First);
        let caught = FAULTS.into_iter().filter(|&number| catch(number, on_signal::<T>));
        signals::set_mask(caught.fold(Signals::ALL, |mask, number| mask.without(Signal(number as u8))));
        guard
    }

    pub fn update(&mut self, change: impl FnOnce(&mut T)) {
        // SAFETY: the box is never freed, and the handler uses it only once this code is over for good.
        change(unsafe { &mut *self.0 });
        compiler_fence(SeqCst);
    }
}

impl<T> Drop for Guard<T> {
    fn drop(&mut self) {
        // A debug build unwinds, and would next free what the survivor borrows.
        if cfg!(panic = "unwind") && std::thread::panicking() {
            std::process::abort();
        }
        signals::set_mask(Signals::ALL);
    }
}

pub(super) enum Thread {
    First,
    Errand,
}

/// Gives the calling thread a stack for the handler, since its own may be what has run out.
pub(super) fn set_stack(thread: Thread) {
    static mut STACKS: MaybeUninit<[[u8; STACK]; 2]> = MaybeUninit::uninit();
    let ss_sp = (&raw mut STACKS).cast::<[u8; STACK]>().wrapping_add(thread as usize).cast();
    // SAFETY: only handlers use that memory, and only one errand at a time can run one.
    unsafe { libc::sigaltstack(&libc::stack_t { ss_sp, ss_flags: 0, ss_size: STACK }, ptr::null_mut()) };
}

/// By system call, since musl's first `sigaction` unblocks two real-time signals, which may be pending.
fn catch(number: c_int, handler: extern "C" fn(c_int, &Info)) -> bool {
    // Only on this CPU does the kernel have no code of its own to return from a handler.
    #[cfg(target_arch = "x86_64")]
    let (flags, restorer) = {
        #[unsafe(naked)]
        extern "C" fn restore() {
            std::arch::naked_asm!("mov eax, {}", "syscall", const libc::SYS_rt_sigreturn)
        }
        const SA_RESTORER: c_int = 0x0400_0000;
        (SA_RESTORER, restore as *const () as c_ulong)
    };
    #[cfg(not(target_arch = "x86_64"))]
    let (flags, restorer) = (0, c_ulong::MAX);
    let flags = flags | libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
    // The kernel's `struct sigaction`, with a mask that blocks everything.
    let action = [handler as *const () as c_ulong, flags as c_ulong, restorer, c_ulong::MAX, c_ulong::MAX];
    // SAFETY: the call reads no more than that, and the handler has the form that SA_SIGINFO asks for.
    unsafe { libc::syscall(libc::SYS_rt_sigaction, number, &action, 0usize, size_of::<u64>()) == 0 }
}

extern "C" fn on_signal<T: Survivor>(number: c_int, info: &Info) {
    let pid = nix::unistd::getpid().as_raw();
    // The kernel's own codes are positive, and `abort` signals its thread.
    if info.code <= 0 && (info.code, info.sender.pid) != (libc::SI_TKILL, pid) {
        return signals::put_back(info);
    }
    // SAFETY: `Guard::new` stored a `T`. The first thread alone takes it, once, and never returns.
    unsafe {
        if pid != OWNER.load(SeqCst) {
            libc::_exit(info.signal().exit_code().into());
        }
        if nix::unistd::gettid().as_raw() != pid {
            libc::syscall(libc::SYS_tgkill, pid, pid, number);
            libc::syscall(libc::SYS_exit, 0);
        }
        libc::_exit((*SURVIVOR.load(SeqCst).cast::<T>()).take_over(info.signal()).into())
    }
}
