//! The costlier facts about a process, read only where the delivery rule can use them.

use super::files::{self, Cached, numbered_entries};
use super::procfs::{self, read, unless_hidden};
use super::{errand, mark, signals};
use crate::model::event::Look;
use crate::model::process::{Asleep, Details, Kind, Pid, Process, Role, State, Stdin};
use crate::model::signal::{Signal, Signals};
use crate::model::tree::Tree;
use nix::errno::Errno;
use nix::sys::stat;
use nix::unistd::{Gid, Uid, geteuid, setfsgid, setfsuid};

/// A pipe to a logger is among a process's first descriptors; a server may have thousands more.
const DESCRIPTORS: usize = 128;
/// `status` lists a process's groups, which may be many.
const STATUS: usize = 8192;
/// Where a process may sleep: the kernel function, and the system call.
const SLEEPS: [(&[u8], libc::c_long, Asleep); 4] = [
    (b"do_wait", libc::SYS_wait4, Asleep::ForChild),
    (b"sigsuspend", libc::SYS_rt_sigsuspend, Asleep::InSigsuspend),
    (b"sigtimedwait", libc::SYS_rt_sigtimedwait, Asleep::InSigwait),
    (b"pipe_write", libc::SYS_write, Asleep::OnFullPipe),
];
const NULL_DEVICE: libc::dev_t = libc::makedev(1, 3);

pub fn add(tree: &mut Tree, look: &Look, out_of_time: &dyn Fn() -> bool) -> Option<()> {
    let has_children = tree.has_children();
    let mut wanted = vec![false; has_children.len()];
    let mut allowance = look.details;
    let mut describe = |tree: &mut Tree, index: usize| -> Option<()> {
        let Some(left) = allowance.checked_sub(1) else {
            tree.partial = true;
            return Some(());
        };
        allowance = left;
        describe(&mut tree.processes[index], look).ok().filter(|_| !out_of_time())
    };

    // Parents come first: they may be shells, and nothing below an app needs describing.
    for step in 0..tree.top_down.len() {
        let index = tree.top_down[step];
        let parent = tree.parents[index].map(|parent| (wanted[parent], &tree.processes[parent]));
        let process = &tree.processes[index];
        let hook = look.hook_session.is_some_and(|session| {
            process.session == session
                || parent.map_or_else(|| mark::is_on(process.pid()), |(_, parent)| parent.hook)
        });
        let owned = |parent: &Process| parent.details.is_some() && parent.role(look.stop_signal) == Role::App;
        wanted[index] =
            !hook && process.is_alive() && parent.is_none_or(|(wanted, parent)| wanted && !owned(parent));
        tree.processes[index].hook = hook;
        if wanted[index] && has_children[index] {
            describe(tree, index)?;
        }
    }
    // Then those with a handler, then the rest. A script's youngest child is its foreground command.
    for with_handler in [true, false] {
        for index in (0..wanted.len()).rev().filter(|&index| wanted[index] && !has_children[index]) {
            if tree.processes[index].handles(look.stop_signal) == with_handler
                && tree.processes[index].details.is_none()
            {
                describe(tree, index)?;
            }
        }
    }

    if tree.processes.iter().any(|process| process.role(look.stop_signal) == Role::Trap) || look.saw_trap {
        for process in tree.processes.iter_mut().filter(|process| process.role(look.stop_signal) == Role::App)
        {
            if let Some(details) = &mut process.details {
                details.naps = read(process.who.pid, "status", &mut vec![0; STATUS])
                    .ok()?
                    .and_then(|status| files::field(status, "voluntary_ctxt_switches:", 10));
            }
        }
    }

    let reads_a_pipe = |process: &Process| matches!(process.stdin(), Stdin::Pipe(_));
    if !tree.partial && tree.processes.iter().any(reads_a_pipe) {
        for process in &mut tree.processes {
            if let Some(details) = &mut process.details {
                details.writes =
                    as_owner(process.who.pid, || written_pipes(process.who.pid)).ok()?.unwrap_or_default();
            }
            if out_of_time() {
                return None;
            }
        }
    }
    Some(())
}

fn describe(process: &mut Process, look: &Look) -> nix::Result<()> {
    let pid = process.pid();
    if look.real_time
        && let Some(status) = read(pid, "status", &mut vec![0; STATUS])?
    {
        // `stat` has only the first 31 signals.
        let set = |key| Signals(files::field(status, key, 16).unwrap_or(0));
        (process.blocked, process.ignored, process.caught) = (set("SigBlk:"), set("SigIgn:"), set("SigCgt:"));
    }
    // A process has no command line while it executes a program or exits.
    let mut buffer = [0; 512];
    let command_line = read(pid, "cmdline", &mut buffer)?.filter(|line| !line.is_empty());
    let kind = Kind::of(command_line.unwrap_or(process.who.name.as_bytes()));
    // A shell's fork has its handlers, and every signal blocked, until it executes the program.
    if kind == Kind::Other
        && look.command != Some(pid)
        && process.handles(look.stop_signal)
        && !look.real_time
        && let Some(again) = procfs::process(pid)?.filter(|again| again.started == process.started)
    {
        (process.who, process.state) = (again.who, again.state);
        (process.blocked, process.ignored, process.caught) = (again.blocked, again.ignored, again.caught);
    }
    let details = as_owner(pid, || private_details(process, kind, look))?;
    // A logger that can't be read shows only by running that it has lines left.
    let behind = kind == Kind::Idler && process.state != State::Sleeping;
    process.details =
        Some(details.unwrap_or(Details { kind, stdin: Stdin::Unreadable, behind, ..Details::default() }));
    Ok(())
}

/// Without CAP_SYS_PTRACE, which Docker drops, even root may not see another user's
/// descriptors. It may with that user's filesystem ids, which need only CAP_SETUID.
fn as_owner<T>(pid: Pid, reading: impl Fn() -> nix::Result<T>) -> nix::Result<Option<T>> {
    let mut result = reading();
    if matches!(result, Err(Errno::EACCES))
        && geteuid().is_root()
        && let Ok(owner) = stat::stat(format!("/proc/{pid}").as_str())
    {
        result = signals::across_credentials(|| {
            let (group, user) =
                (setfsgid(Gid::from_raw(owner.st_gid)), setfsuid(Uid::from_raw(owner.st_uid)));
            let result = reading();
            setfsuid(user);
            setfsgid(group);
            result
        });
    }
    unless_hidden(result)
}

fn private_details(process: &Process, kind: Kind, look: &Look) -> nix::Result<Details> {
    let pid = process.pid();
    let is_shell = matches!(kind, Kind::Shell { .. });
    let is_app = !is_shell && process.caught.has(look.stop_signal);
    // An app that is COMMAND is signalled whatever it reads.
    let stdin = if is_app && look.command == Some(pid) { Stdin::Other } else { stdin(process)? };
    let mut details = Details { kind, stdin, ..Details::default() };
    if let Stdin::Pipe(_) = stdin {
        details.unread = super::backlog::in_stdin(pid).unwrap_or(0);
    }
    let mut buffer = [0; 256];
    let sleeps_in = read(pid, "wchan", &mut buffer)?.unwrap_or_default();
    // A compiler's copy of a function has a suffix, as in `do_wait.isra.0`. The kernel's wrappers and
    // variants have a prefix, as in `__x64_sys_rt_sigsuspend` and `anon_pipe_write`.
    let function = sleeps_in.split(|&byte| byte == b'.').find(|part| !part.is_empty()).unwrap_or_default();
    let is = |name: &[u8]| matches!(function.strip_suffix(name), Some([] | [.., b'_']));
    details.asleep =
        SLEEPS.iter().find(|(name, ..)| is(name)).map_or(Asleep::Otherwise, |&(.., asleep)| asleep);
    // `wchan` reads 0 for a task that is still on a run queue, which on a busy machine can last.
    let is_unclear = sleeps_in.len() <= 1 && process.state == State::Sleeping;
    if is_unclear || is_shell && process.caught.has(Signal::TERM) {
        // The call's number, its arguments, the stack pointer and the program counter.
        let mut call = read(pid, "syscall", &mut buffer)?.unwrap_or_default().split(|&byte| byte == b' ');
        let number = call.next().and_then(|word| files::number(word, 10));
        let known = SLEEPS.iter().find(|&&(_, call, _)| is_unclear && number == Some(call as u64));
        details.asleep = known.map_or(details.asleep, |&(.., asleep)| asleep);
        details.waiting_at = call.nth_back(1).and_then(|word| files::number(word.get(2..)?, 16));
    }
    if !is_shell && !is_app {
        let at_work = process.state != State::Sleeping || details.asleep == Asleep::OnFullPipe;
        let follows_files = process.who.name.as_bytes() == b"tail"
            || kind == Kind::Idler && process.who.name.as_bytes() == b"busybox";
        details.behind =
            at_work && kind == Kind::Idler || (at_work || follows_files) && has_input(pid, follows_files)?;
    }
    Ok(details)
}

/// What a descriptor is open on, and whether for writing. `None` if it is closed.
fn descriptor(pid: Pid, fd: i32, wanted: fn(&Cached) -> bool) -> nix::Result<Option<(Cached, bool)>> {
    let link = format!("/proc/{pid}/fd/{fd}");
    // 9p asks its server whatever the flags say.
    match errand::may_wait(link.as_bytes(), || files::cached(&link)) {
        Ok(file) if wanted(&file) => match stat::lstat(link.as_str()) {
            Err(Errno::ENOENT) => Ok(None),
            link => Ok(Some((file, link?.st_mode & libc::S_IWUSR != 0))),
        },
        // The last three are the answers of a mount that has lost its server.
        Ok(_) | Err(Errno::ENOENT | Errno::EBUSY | Errno::ENOTCONN | Errno::ESTALE | Errno::EIO) => Ok(None),
        Err(errno) => Err(errno),
    }
}

fn is_pipe(file: &Cached) -> bool {
    file.kind == libc::S_IFIFO
}

fn stdin(process: &Process) -> nix::Result<Stdin> {
    let pipe_or_null =
        |file: &Cached| is_pipe(file) || file.kind == libc::S_IFCHR && file.device == NULL_DEVICE;
    let from_outside = |pipe: &Cached| {
        let own = descriptor(nix::unistd::getpid().as_raw(), 0, is_pipe).ok().flatten();
        own.is_some_and(|(own, _)| (own.file_system, own.inode) == (pipe.file_system, pipe.inode))
    };
    Ok(match descriptor(process.pid(), 0, pipe_or_null)? {
        Some((file, _)) if is_pipe(&file) && !from_outside(&file) => Stdin::Pipe(file.inode),
        Some((file, false)) if !is_pipe(&file) && !shares_stdin(process.pid(), process.parent) => {
            Stdin::OwnNull
        }
        _ => Stdin::Other,
    })
}

/// Whether both have the same open file as stdin. A seccomp filter may refuse to say.
fn shares_stdin(one: Pid, other: Pid) -> bool {
    const KCMP_FILE: i32 = 0;
    // SAFETY: no pointers.
    let compare =
        || Errno::result(unsafe { libc::syscall(libc::SYS_kcmp, one, other, KCMP_FILE, 0usize, 0usize) });
    errand::may_wait(format!("kcmp {one}").as_bytes(), compare) == Ok(0)
}

fn descriptors(pid: Pid, wanted: fn(&Cached) -> bool) -> nix::Result<Vec<(i32, Cached, bool)>> {
    let mut found = Vec::new();
    for fd in numbered_entries(&format!("/proc/{pid}/fd"), DESCRIPTORS)? {
        found.extend(descriptor(pid, fd, wanted)?.map(|(file, writes)| (fd, file, writes)));
    }
    Ok(found)
}

fn written_pipes(pid: Pid) -> nix::Result<Vec<u64>> {
    Ok(descriptors(pid, is_pipe)?
        .iter()
        .filter(|(_, _, writes)| *writes)
        .map(|(_, pipe, _)| pipe.inode)
        .collect())
}

/// Whether it reads a pipe, or for `tail`, a file that has grown past its place.
fn has_input(pid: Pid, follows_files: bool) -> nix::Result<bool> {
    let wanted: fn(&Cached) -> bool = if follows_files { |file| file.kind == libc::S_IFREG } else { is_pipe };
    for (fd, file, _) in descriptors(pid, wanted)?.into_iter().filter(|(_, _, writes)| !writes) {
        let place =
            read(pid, &format!("fdinfo/{fd}"), &mut [0; 64])?.and_then(|info| files::field(info, "pos:", 10));
        if !follows_files || place.is_some_and(|place| place < file.size) {
            return Ok(true);
        }
    }
    Ok(false)
}
