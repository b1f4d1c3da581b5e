//! What another process's descriptors are open on.

use super::files::{self, Cached, numbered_entries};
use super::procfs::read;
use super::{errand, pipes};
use crate::facts::process::{Channel, Pid, Process, Stdin};
use crate::model::scan::source::ChannelEnd;
use nix::errno::Errno;
use nix::sys::stat;

/// A pipe to a logger is among a process's first descriptors; a server may have thousands more.
const DESCRIPTORS: usize = 128;
/// A JVM opens all its jars before it listens.
const DESCRIPTORS_BEFORE_LISTENER: usize = 2048;
const NULL_DEVICE: libc::dev_t = libc::makedev(1, 3);

/// What a descriptor is open on, and whether for writing. `None` if it is closed.
fn descriptor(pid: Pid, fd: i32, wanted: fn(&Cached) -> bool) -> nix::Result<Option<(Cached, bool)>> {
    let link = format!("/proc/{pid}/fd/{fd}");
    // 9p asks its server whatever the flags say.
    match errand::may_wait(link.as_bytes(), || files::cached(&link)) {
        Ok(file) if wanted(&file) => match stat::lstat(link.as_str()) {
            Err(Errno::ENOENT) => Ok(None),
            // gVisor gives every link every permission.
            Ok(link) if link.st_mode & libc::S_IWOTH != 0 => {
                let flags = info(pid, fd, "flags:", 8)?.flatten();
                Ok(flags.map(|flags| (file, flags as i32 & libc::O_ACCMODE != libc::O_RDONLY)))
            }
            link => Ok(Some((file, link?.st_mode & libc::S_IWUSR != 0))),
        },
        // The last three are the answers of a mount that has lost its server.
        Ok(_) | Err(Errno::ENOENT | Errno::EBUSY | Errno::ENOTCONN | Errno::ESTALE | Errno::EIO) => Ok(None),
        Err(errno) => Err(errno),
    }
}

/// A field of its `fdinfo`. `None` if it is closed.
fn info(pid: Pid, fd: i32, key: &str, radix: u32) -> nix::Result<Option<Option<u64>>> {
    Ok(read(pid, &format!("fdinfo/{fd}"), &mut [0; 64])?.map(|info| files::field(info, key, radix)))
}

fn is_pipe(file: &Cached) -> bool {
    file.kind == libc::S_IFIFO
}

pub fn stdin(process: &Process) -> nix::Result<Stdin> {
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

/// Its pipes, with or without a name, and its sockets.
pub fn channel_ends(pid: Pid) -> nix::Result<Vec<ChannelEnd>> {
    let ends = descriptors(pid, |file| is_pipe(file) || file.kind == libc::S_IFSOCK)?.into_iter();
    let end = |(fd, file, is_for_writing): (i32, Cached, bool)| ChannelEnd {
        fd,
        channel: Channel { inode: file.inode, is_socket: !is_pipe(&file) },
        is_for_writing,
    };
    Ok(ends.map(end).collect())
}

/// The nameless pipes and the sockets among these descriptors.
pub fn channels(pid: Pid, fds: &[i32]) -> nix::Result<Vec<Channel>> {
    fds.iter().filter_map(|fd| pipes::channel_at(&format!("/proc/{pid}/fd/{fd}")).transpose()).collect()
}

pub fn sockets(pid: Pid) -> nix::Result<Vec<u64>> {
    let channels =
        channels(pid, &numbered_entries(&format!("/proc/{pid}/fd"), DESCRIPTORS_BEFORE_LISTENER)?)?;
    Ok(channels.into_iter().filter(|channel| channel.is_socket).map(|socket| socket.inode).collect())
}

pub fn unread_in_files(pid: Pid) -> nix::Result<u64> {
    let mut unread = 0;
    for (fd, file, _) in
        descriptors(pid, |file| file.kind == libc::S_IFREG)?.into_iter().filter(|(_, _, writes)| !writes)
    {
        // gVisor does not tell the place, so any of it may be unread.
        let place = info(pid, fd, "pos:", 10)?.map(Option::unwrap_or_default);
        unread += place.map_or(0, |place| file.size.saturating_sub(place));
    }
    Ok(unread)
}
