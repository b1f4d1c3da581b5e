//! Finding out who else got a signal. The kernel does not say whether one was sent to drainit alone, to its
//! process group or to every process, so drainit keeps idle processes in those places, and asks them.

use super::errand::{PATIENCE, is_runnable};
use super::{descriptors, helper, signals};
use crate::facts::process::Pid;
use crate::facts::signal::{Signal, Signals};
use nix::poll::poll;
use nix::sys::socket::{self, AddressFamily, MsgFlags, SockFlag, SockType};
use nix::unistd::{chdir, getpid, getppid, setsid};
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::time::Duration;

#[derive(PartialEq)]
pub enum Reach {
    Unknown,
    Group,
    Everyone,
}

#[derive(Default)]
pub struct Witnesses {
    in_group: Option<Witness>,
    /// `kill $(pidof drainit)` reaches the first too, and not the app. This one tells that from the group's signal.
    outside: Option<Witness>,
    platform_signals_all: bool,
}

impl Witnesses {
    /// Call it right after the spawn. Before, a witness could get a signal that the app did not.
    pub fn start(shares_group: bool, platform_signals_all: bool) -> Witnesses {
        let in_group = shares_group.then(|| Witness::start(false)).flatten();
        let outside = (shares_group || platform_signals_all).then(|| Witness::start(true)).flatten();
        Witnesses { in_group, outside, platform_signals_all }
    }

    pub fn sockets(&self) -> impl Iterator<Item = RawFd> {
        self.in_group.iter().chain(&self.outside).map(|witness| witness.socket.as_raw_fd())
    }

    /// Call it for every signal, or a witness would keep that one and report it for the next.
    pub fn reach(&self, signal: Signal, sender: Pid) -> Reach {
        let Some(outside) = &self.outside else { return Reach::Unknown };
        let is_standard = signal.name().is_some();
        if self.in_group.is_some() && is_standard && sender != 0 {
            // `timeout` signals its child and then the group, and may have lost its CPU in between.
            let status = format!("/proc/{sender}/status");
            (0..PATIENCE.as_millis())
                .take_while(|_| is_runnable(status.as_bytes()))
                .for_each(|_| _ = poll(&mut [], 1u8));
        }
        // A platform may go through the processes one by one.
        let from_platform = self.platform_signals_all && signal == Signal::TERM;
        let got_out = outside.got(signal, from_platform);
        let group_got_it = self.in_group.as_ref().is_some_and(|witness| witness.got(signal, false));
        let reach = match (got_out, group_got_it) {
            (true, _) if from_platform => Reach::Everyone,
            (false, true) => Reach::Group,
            _ => Reach::Unknown,
        };
        if reach != Reach::Unknown && is_standard {
            // If the first came to drainit alone, its copy of the witness's is still queued.
            signals::take(Signals::default().with(signal), Some(Duration::ZERO));
        }
        reach
    }
}

struct Witness {
    pid: Pid,
    socket: OwnedFd,
}

impl Witness {
    fn start(leaves_group: bool) -> Option<Witness> {
        let (socket, its) =
            socket::socketpair(AddressFamily::Unix, SockType::SeqPacket, None, SockFlag::SOCK_CLOEXEC)
                .ok()?;
        let parent = getpid();
        // It inherits a mask that blocks every signal, so each stays queued until it is asked about.
        let pid = helper::fork(0, &|| {
            signals::on_parent_death(Signal::KILL);
            let _ = nix::sys::prctl::set_name(c"signal-witness");
            if leaves_group {
                let _ = setsid();
            }
            descriptors::keep_only(its.as_raw_fd());
            let _ = chdir(c"/");
            let mut question = [0; 2];
            while getppid() == parent
                && socket::recv(its.as_raw_fd(), &mut question, MsgFlags::empty()) == Ok(2)
            {
                let wait = 2 * PATIENCE * question[1].into();
                let got = signals::take(Signals::default().with(Signal(question[0])), Some(wait)).is_some();
                let _ = socket::send(its.as_raw_fd(), &[got.into()], MsgFlags::MSG_NOSIGNAL);
            }
            0
        });
        Some(Witness { pid: pid.ok()?, socket })
    }

    /// A witness that has been stopped or killed got nothing.
    fn got(&self, signal: Signal, may_be_on_its_way: bool) -> bool {
        let (socket, flags) = (self.socket.as_raw_fd(), MsgFlags::MSG_DONTWAIT | MsgFlags::MSG_NOSIGNAL);
        let mut answer = [0];
        // Answers that came too late.
        while socket::recv(socket, &mut answer, flags) == Ok(1) {}
        if socket::send(socket, &[signal.0, may_be_on_its_way.into()], flags).is_err() {
            return false;
        }
        // It sleeps while it waits for the signal, which must not count as being stuck.
        for _ in 0..=u8::from(may_be_on_its_way) {
            helper::wait_for_answer(self.pid, self.socket.as_fd());
        }
        socket::recv(socket, &mut answer, flags) == Ok(1) && answer == [1]
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        helper::dismiss(self.pid);
    }
}
