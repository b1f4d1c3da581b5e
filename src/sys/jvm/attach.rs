//! HotSpot's attach protocol. All but `Jvm::new` may wait, and is for a helper only.
//!
//! A JVM opens `/tmp/.java_pidPID` when a SIGQUIT finds its own user's `.attach_pidPID`. Without that file, or
//! when the socket is open already, the signal prints every thread on its stdout.

use super::evidence;
use crate::facts::action::Target;
use crate::facts::jvm::{Obstacle, PATIENCE, Sight};
use crate::facts::process::{Id, Process};
use crate::facts::signal::Signal;
use crate::model::jvm::consent;
use crate::model::jvm::dump::Dump;
use crate::sys::{files, kill, procfs};
use crate::text::after;
use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::socket::{self, AddressFamily, MsgFlags, SockFlag, SockType, UnixAddr, sockopt};
use nix::sys::stat;
use nix::unistd::{self, Gid, Uid};
use std::ffi::CString;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};

const PATIENCE_MS: u16 = PATIENCE.as_millis() as u16;
const SOCKET: &str = "/tmp/.java_pid";
const TRIGGER: &str = "/tmp/.attach_pid";
/// To learn who holds a `ReentrantLock`, a JVM stops and walks its whole heap. That is asked only up to this size.
const SMALL_KB: u64 = 512 << 10;

#[derive(Clone, Copy)]
pub struct Jvm {
    pub id: Id,
    user: Uid,
    group: Gid,
    is_small: bool,
    has_one_pid: bool,
    /// It has been sent SIGQUIT, or has answered without.
    is_woken: bool,
    has_trigger: bool,
}

impl Jvm {
    /// `status` waits for nothing.
    pub fn new(id: Id) -> Option<Jvm> {
        let mut buffer = vec![0; 8192];
        let status = files::read(format!("/proc/{}/status", id.pid).as_str(), &mut buffer).ok()?;
        let word = |key: &[u8], place| {
            files::number(after(status, key)?.trim_ascii().split(u8::is_ascii_whitespace).nth(place)?, 10)
        };
        Some(Jvm {
            id,
            // The effective ones.
            user: Uid::from_raw(word(b"\nUid:", 1)? as _),
            group: Gid::from_raw(word(b"\nGid:", 1)? as _),
            is_small: word(b"\nVmRSS:", 0).is_some_and(|size| size <= SMALL_KB),
            has_one_pid: word(b"\nNSpid:", 1).is_none(),
            is_woken: false,
            has_trigger: false,
        })
    }

    /// The real ids stay, so that drainit may kill the helper, and the app may not trace it.
    pub fn take_user(&self) -> Result<(), Obstacle> {
        #[cfg(not(target_arch = "arm"))]
        use libc::{SYS_setresgid, SYS_setresuid};
        // There the plain calls cut an id to 16 bits, which makes user 65536 root.
        #[cfg(target_arch = "arm")]
        use libc::{SYS_setresgid32 as SYS_setresgid, SYS_setresuid32 as SYS_setresuid};
        let (same, user, group) = (-1, self.user.as_raw(), self.group.as_raw());
        // SAFETY: the only pointer is null, for an empty list. libc's own calls would look for other threads.
        let failed = unsafe {
            libc::syscall(libc::SYS_setgroups, 0, 0usize);
            libc::syscall(SYS_setresgid, same, group, same) | libc::syscall(SYS_setresuid, same, user, same)
        };
        if failed == 0 { Ok(()) } else { Err(Obstacle::OtherUser) }
    }

    /// As a C string, which costs less code to hand to the kernel.
    fn path(&self, start: &str) -> CString {
        CString::new(format!("{start}{}", self.id.pid)).unwrap_or_default()
    }

    pub fn look(&mut self, with_locks: bool) -> Result<Box<Sight>, Obstacle> {
        let sight = self.open().and_then(|socket| read_dump(&socket, with_locks && self.is_small));
        sight.map_err(|obstacle| if self.is_gone() { Obstacle::Gone } else { obstacle })
    }

    fn is_gone(&self) -> bool {
        let is_dead = |now: &Process| now.id() != self.id || !now.is_alive();
        procfs::process(self.id.pid).is_ok_and(|now| now.as_ref().is_none_or(is_dead))
    }

    fn open(&mut self) -> Result<OwnedFd, Obstacle> {
        let mut waited = 0;
        let socket = loop {
            match self.connect()? {
                Some(socket) => break socket,
                None if !self.is_woken && waited == 0 => self.wake()?,
                // The file stays, since a JVM that is held up may yet find its signal.
                None if waited >= PATIENCE_MS || self.is_gone() => return Err(Obstacle::Silent),
                None => {}
            }
            let pause = 1 + waited / 32;
            let _ = poll(&mut [], pause);
            waited += pause;
        };
        self.is_woken = true;
        if std::mem::take(&mut self.has_trigger) {
            self.remove(TRIGGER);
        }
        Ok(socket)
    }

    fn wake(&mut self) -> Result<(), Obstacle> {
        let (pid, trigger) = (self.id.pid, self.path(TRIGGER));
        let threads = evidence::threads(pid);
        // Its socket is about to appear, or has been removed.
        if consent::is_listening(&threads) {
            return Ok(());
        }
        let catches_quit =
            procfs::process(pid).ok().flatten().is_some_and(|now| now.caught.has(Signal::QUIT));
        if !consent::is_hotspot(&threads) || !catches_quit {
            return Err(Obstacle::NotHotSpot);
        }
        if !self.has_one_pid || !evidence::shares_tmp(pid) {
            return Err(Obstacle::Apart);
        }
        evidence::check_options(pid)?;

        // One that is there may be that of another container with the same /tmp, which is about to remove it.
        files::open(&*trigger, OFlag::O_CREAT | OFlag::O_EXCL)
            .map_err(|errno| if errno == Errno::EEXIST { Obstacle::Taken } else { Obstacle::Tmp(errno) })?;
        // It looks in its working directory first. Some mounts give every file the same owner.
        let found = stat::stat(format!("/proc/{pid}/cwd/.attach_pid{pid}").as_str());
        let woken = match found.or_else(|_| stat::lstat(&*trigger)) {
            Ok(file) if file.st_uid == self.user.as_raw() => {
                kill::send(Target::Descendant(self.id), Signal::QUIT, None).map_err(Obstacle::Failed)
            }
            _ => Err(Obstacle::Taken),
        };
        (self.is_woken, self.has_trigger) = (woken.is_ok(), woken.is_ok());
        woken.inspect_err(|_| self.remove(TRIGGER))
    }

    /// `None` if nothing listens. Containers that share a /tmp may each have a JVM of this pid.
    fn connect(&self) -> Result<Option<OwnedFd>, Obstacle> {
        let path = self.path(SOCKET);
        match stat::lstat(&*path) {
            Ok(file) if files::is_a(&file, libc::S_IFSOCK) && file.st_uid == self.user.as_raw() => {}
            Ok(_) => return Err(Obstacle::Taken),
            Err(_) => return Ok(None),
        }
        let connect = || {
            let socket =
                socket::socket(AddressFamily::Unix, SockType::Stream, SockFlag::SOCK_NONBLOCK, None)?;
            socket::connect(socket.as_raw_fd(), &UnixAddr::new(&*path)?)?;
            Ok((socket::getsockopt(&socket, sockopt::PeerCredentials)?.pid(), socket))
        };
        match connect() {
            Ok((pid, socket)) if pid == self.id.pid => Ok(Some(socket)),
            Ok(_) => Err(Obstacle::Taken),
            Err(Errno::ECONNREFUSED | Errno::ENOENT) => Ok(None),
            Err(Errno::EAGAIN) => Err(Obstacle::Silent),
            Err(errno) => Err(Obstacle::Failed(errno)),
        }
    }

    fn remove(&self, start: &str) {
        let _ = unistd::unlink(&*self.path(start));
    }

    pub fn remove_files(&self) {
        if self.take_user().is_ok() {
            self.remove(TRIGGER);
            self.connect().into_iter().for_each(|_| self.remove(SOCKET));
        }
    }
}

fn read_dump(socket: &OwnedFd, with_locks: bool) -> Result<Box<Sight>, Obstacle> {
    // The protocol's version, the command, and always three arguments.
    let request: &[u8] = if with_locks { b"1\0threaddump\0-l\0\0\0" } else { b"1\0threaddump\0\0\0\0" };
    socket::send(socket.as_raw_fd(), request, MsgFlags::MSG_NOSIGNAL).map_err(Obstacle::Failed)?;
    let (mut dump, mut buffer) = (Dump::default(), vec![0; 65536]);
    while poll(&mut [PollFd::new(socket.as_fd(), PollFlags::POLLIN)], PATIENCE_MS) == Ok(1) {
        match unistd::read(socket, &mut buffer) {
            Ok(length @ 1..) if dump.feed(&buffer[..length]) => {}
            _ => return dump.finish().ok_or(Obstacle::BadReply),
        }
    }
    Err(Obstacle::Silent)
}
