//! Starting COMMAND and the hooks.

use super::entry::List;
use super::{files, helper, signals};
use crate::facts::ending::{CANNOT_RUN, NOT_FOUND};
use crate::facts::process::Pid;
use crate::facts::signal::Signals;
use nix::errno::Errno;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::ptr;

pub const SHELL: &CStr = c"/bin/sh";

#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    /// drainit's, which keeps the terminal.
    Shared,
    Own,
    Session,
}

pub struct Program<'a> {
    pub path: &'a CStr,
    pub arguments: &'a [&'a CStr],
    pub environment: List,
    /// Set `LISTEN_PID` to the program's own pid.
    pub listen_pid: bool,
    pub group: Group,
}

/// What the child needs, since it must not allocate.
struct Child {
    path: *const c_char,
    argv: *const *const c_char,
    envp: *const *const c_char,
    group: Group,
    /// Where the digits of its pid go, if anywhere.
    listen_pid: *mut [u8; 11],
    failure: Option<Errno>,
}

/// The exit code for a program that could not be executed.
pub fn exit_code(errno: Errno) -> u8 {
    if matches!(errno, Errno::ENOENT | Errno::ENOTDIR) { NOT_FOUND } else { CANNOT_RUN }
}

/// Starts COMMAND.
pub fn spawn(program: &Program) -> nix::Result<Pid> {
    const NAME: &[u8] = b"LISTEN_PID=";
    let mut listen_pid = *b"LISTEN_PID=\0\0\0\0\0\0\0\0\0\0\0";
    let listen_pid = (&raw mut listen_pid).cast::<c_char>();
    let mut envp = Vec::new();
    if program.listen_pid {
        let or_own = |entry: &CStr| {
            if entry.to_bytes().starts_with(NAME) { listen_pid.cast_const() } else { entry.as_ptr() }
        };
        envp.extend(program.environment.map(or_own).chain([ptr::null()]));
    }
    execute_by(program.path, program.arguments, &|path, argv| {
        vfork(Child {
            path: path.as_ptr(),
            argv: argv.as_ptr(),
            envp: if envp.is_empty() { program.environment.as_ptr() } else { envp.as_ptr() },
            group: program.group,
            listen_pid: if program.listen_pid {
                listen_pid.wrapping_add(NAME.len()).cast()
            } else {
                ptr::null_mut()
            },
            failure: None,
        })
    })
}

/// Starts a hook in a session of its own, with no stdin. The child looks for the program, and one that
/// is slow to find or load it counts as started, so that the hook's own time limit covers it.
pub fn spawn_hook(arguments: &[&CStr], environment: &[&CStr], search_path: &[u8]) -> nix::Result<Pid> {
    let name = arguments.first().ok_or(Errno::ENOENT)?.to_bytes();
    let envp: Vec<_> = environment.iter().map(|entry| entry.as_ptr()).chain([ptr::null()]).collect();
    let execute = |path: &CStr, argv: &[*const c_char]| {
        // SAFETY: both lists end with null pointers, and point to strings that outlive the call.
        Errno::result(unsafe { libc::execve(path.as_ptr(), argv.as_ptr(), envp.as_ptr()) })
    };
    let (pid, failure) = helper::fork_and_listen(libc::SIGCHLD, &|| {
        // SAFETY: the path is a C string, and nothing in this child uses descriptor 0.
        unsafe {
            libc::setsid();
            libc::close(0);
            libc::open(c"/dev/null".as_ptr(), libc::O_RDONLY);
        }
        signals::set_mask(Signals::default());
        let failure =
            files::find_program(name, search_path).and_then(|path| execute_by(&path, arguments, &execute));
        Vec::from_iter(failure.err().map(|errno| errno as u8))
    })?;
    let Some(&[errno]) = failure.as_deref() else { return Ok(pid) };
    helper::dismiss(pid);
    Err(Errno::from_raw(errno.into()))
}

type Execute<'a> = &'a dyn Fn(&CStr, &[*const c_char]) -> nix::Result<Pid>;

/// glibc's execvp hands a script with no `#!` to the shell, and images rely on it.
fn execute_by(path: &CStr, arguments: &[&CStr], execute: Execute) -> nix::Result<Pid> {
    let words = [SHELL].into_iter().chain(arguments.iter().copied());
    let mut argv: Vec<_> = words.map(CStr::as_ptr).chain([ptr::null()]).collect();
    match execute(path, &argv[1..]) {
        Err(Errno::ENOEXEC) if files::read(path, &mut [0; 128]).is_ok_and(is_bare_script) => {
            argv[1] = path.as_ptr();
            execute(SHELL, &argv).or(Err(Errno::ENOEXEC))
        }
        result => result,
    }
}

/// The child borrows drainit's memory until it executes, which copies no page tables and needs no memory to spare.
fn vfork(mut child: Child) -> nix::Result<Pid> {
    // Every page of it that is touched stays in drainit's memory, so it is as small as is safe.
    const STACK: usize = if cfg!(debug_assertions) { 16384 } else { 2048 };
    let mut stack = MaybeUninit::<[u128; STACK / 16]>::uninit();
    // SAFETY: the stack is aligned, and is given by its top. CLONE_VFORK suspends this thread
    // until the child has executed or exited, so the child alone uses `child` and `stack`.
    // All signals are blocked, and none has a handler that could run on that stack.
    let pid = unsafe {
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        libc::clone(become_program, stack.as_mut_ptr().add(1).cast(), flags, (&raw mut child).cast())
    };
    let pid = Errno::result(pid)?;
    match child.failure {
        Some(errno) => {
            // SAFETY: the status is not asked for.
            unsafe { libc::waitpid(pid, ptr::null_mut(), 0) };
            Err(errno)
        }
        None => Ok(pid),
    }
}

/// It has a small stack with no guard, so it only makes system calls.
extern "C" fn become_program(child: *mut c_void) -> c_int {
    // SAFETY: `vfork` passes its `Child` and is suspended. The lists end with null pointers and
    // point to strings that outlive this function. Nothing here allocates or unwinds.
    unsafe {
        let child = &mut *child.cast::<Child>();
        match child.group {
            Group::Shared => {}
            Group::Own => _ = libc::setpgid(0, 0),
            Group::Session => _ = libc::setsid(),
        }
        if let Some(digits) = child.listen_pid.as_mut() {
            let mut pid = libc::getpid() as u32;
            *digits = [0; 11];
            for place in (0..=pid.checked_ilog10().unwrap_or(0) as usize).rev() {
                (digits[place], pid) = (b'0' + (pid % 10) as u8, pid / 10);
            }
        }
        signals::set_mask(Signals::default());
        libc::execve(child.path, child.argv, child.envp);
        let errno = Errno::last();
        child.failure = Some(errno);
        libc::_exit(exit_code(errno).into())
    }
}

fn is_bare_script(head: &[u8]) -> bool {
    let mut first_line = head.iter().take_while(|&&byte| byte != b'\n');
    let marked = head.starts_with(b"#!") || head.starts_with(b"\x7fELF") || files::has_byte_order_mark(head);
    !marked && first_line.all(|&byte| byte != 0)
}
