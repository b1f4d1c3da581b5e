//! Opening another process's pipe, or copying its socket.

use super::owner::as_owner;
use super::{errand, files, kill};
use crate::facts::process::{Channel, Pid};
use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, OFlag, readlinkat};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::socket::{self, AddressFamily, MsgFlags, SockFlag, SockProtocol, SockType};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};

/// What a link in /proc names, if that is a nameless pipe or a socket. It asks no file system.
pub fn channel_at(link: &str) -> nix::Result<Option<Channel>> {
    let target = match readlinkat(AT_FDCWD, link) {
        Err(Errno::ENOENT) => return Ok(None),
        target => target?,
    };
    let of_kind = |prefix: &[u8]| {
        files::number(target.as_encoded_bytes().strip_prefix(prefix)?.strip_suffix(b"]")?, 10)
    };
    let pipe = of_kind(b"pipe:[").map(|inode| Channel { inode, is_socket: false });
    Ok(pipe.or(of_kind(b"socket:[").map(|inode| Channel { inode, is_socket: true })))
}

fn own_link(fd: &OwnedFd) -> String {
    format!("/proc/self/fd/{}", fd.as_raw_fd())
}

pub fn channel_of(fd: &OwnedFd) -> Option<Channel> {
    channel_at(&own_link(fd)).ok()?
}

/// A new end of a nameless pipe. A named one is left alone: opening it asks its file system.
pub fn open(pid: Pid, fd: i32, access: OFlag) -> Option<OwnedFd> {
    // The link is its process's to follow, and the pipe its creator's to open, and those may be two users.
    let handle =
        as_owner(pid, || files::open(format!("/proc/{pid}/fd/{fd}").as_str(), OFlag::O_PATH)).ok()??;
    let (link, channel) = (own_link(&handle), channel_of(&handle).filter(|channel| !channel.is_socket)?);
    // It takes the pipe's lock, which a writer holds while it splices from a file.
    errand::may_wait(&channel.inode.to_ne_bytes(), || files::open(link.as_str(), access)).ok()
}

/// The bytes that wait in a pipe, and whether anything can still write to it.
pub fn measure(pid: Pid, fd: i32) -> Option<(u64, bool)> {
    let pipe = open(pid, fd, OFlag::O_RDONLY)?;
    let measure = move || {
        let (mut bytes, mut polled): (libc::c_int, _) = (0, [PollFd::new(pipe.as_fd(), PollFlags::empty())]);
        // SAFETY: the call writes one int.
        Errno::result(unsafe { libc::ioctl(pipe.as_raw_fd(), libc::FIONREAD, &mut bytes) })?;
        Ok((bytes as u64, poll(&mut polled, PollTimeout::ZERO)? == 0))
    };
    errand::may_wait(&pid.to_ne_bytes(), measure).ok()
}

/// A socket can't be opened again. Docker's default seccomp filter refuses this way too.
pub fn copy_socket(pid: Pid, fd: i32) -> Option<OwnedFd> {
    let process = kill::pidfd(pid).ok()?;
    // SAFETY: no pointers.
    let copy = || Errno::result(unsafe { libc::syscall(libc::SYS_pidfd_getfd, process.as_raw_fd(), fd, 0) });
    // SAFETY: the descriptor is new, so nothing else owns it.
    errand::may_wait(&pid.to_ne_bytes(), copy).ok().map(|fd| unsafe { OwnedFd::from_raw_fd(fd as i32) })
}

/// The other socket of a Unix pair. The layouts are those of linux/unix_diag.h.
pub fn peer(inode: u64) -> Option<u64> {
    const SOCK_DIAG_BY_FAMILY: u16 = 20;
    const SHOW_PEER: u32 = 4;
    const PEER: u16 = 2;
    let mut request = [0; 40];
    let mut put = |at: usize, bytes: &[u8]| request[at..at + bytes.len()].copy_from_slice(bytes);
    put(0, &40u32.to_ne_bytes());
    put(4, &SOCK_DIAG_BY_FAMILY.to_ne_bytes());
    put(6, &(libc::NLM_F_REQUEST as u16).to_ne_bytes());
    put(16, &[libc::AF_UNIX as u8]);
    put(24, &(inode as u32).to_ne_bytes());
    put(28, &SHOW_PEER.to_ne_bytes());
    put(32, &[0xff; 8]);

    let kernel = socket::socket(
        AddressFamily::Netlink,
        SockType::Datagram,
        SockFlag::SOCK_CLOEXEC,
        SockProtocol::NetlinkSockDiag,
    )
    .ok()?;
    socket::send(kernel.as_raw_fd(), &request, MsgFlags::empty()).ok()?;
    let mut answer = [0; 128];
    socket::recv(kernel.as_raw_fd(), &mut answer, MsgFlags::MSG_DONTWAIT).ok()?;
    let has_peer = answer[4..6] == SOCK_DIAG_BY_FAMILY.to_ne_bytes() && answer[34..36] == PEER.to_ne_bytes();
    has_peer.then(|| u32::from_ne_bytes([answer[36], answer[37], answer[38], answer[39]]).into())
}
