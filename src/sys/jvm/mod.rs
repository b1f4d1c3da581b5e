//! Asking JVMs. Each gets a helper that takes its user, and that alone touches its files and its socket.
//! drainit sends a byte, and hears the answer through its `poll`.

mod attach;
mod evidence;
mod timeout;

use super::{descriptors, helper, signals};
use crate::facts::event::Event;
use crate::facts::jvm::{Obstacle, Question, Sight, Wait};
use crate::facts::process::{Id, Pid};
use crate::facts::signal::Signal;
use crate::model::jvm::outside;
use attach::Jvm;
use nix::errno::Errno;
use nix::sys::socket::{self, AddressFamily, MsgFlags, SockFlag, SockType};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::time::Duration;

const QUIETLY: MsgFlags = MsgFlags::MSG_DONTWAIT.union(MsgFlags::MSG_NOSIGNAL);

#[derive(Default)]
pub struct Readers(Vec<Reader>);

struct Reader {
    jvm: Jvm,
    pid: Pid,
    /// `None` once the helper has been killed.
    socket: Option<OwnedFd>,
}

impl Readers {
    /// Returns the answer only if it is that the question can't be put.
    pub fn ask(&mut self, id: Id, question: Question) -> Option<Event> {
        let obstacle = self.send(id, question).err()?;
        Some(Event::JvmAnswered(id, Sight::blocked_by(obstacle)))
    }

    fn send(&mut self, id: Id, question: Question) -> Result<(), Obstacle> {
        if self.0.iter().all(|reader| reader.jvm.id != id) {
            self.0.push(Reader::start(Jvm::new(id).ok_or(Obstacle::Gone)?).map_err(Obstacle::Failed)?);
        }
        let socket =
            self.0.iter().find(|reader| reader.jvm.id == id).and_then(|reader| reader.socket.as_ref());
        let socket = socket.map_or(-1, AsRawFd::as_raw_fd);
        socket::send(socket, &[question as u8], QUIETLY).map(drop).map_err(Obstacle::Failed)
    }

    pub fn sockets(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.0.iter().flat_map(|reader| &reader.socket).map(AsFd::as_fd)
    }

    /// The next answer that has come. `clock_start` is where the model's time begins.
    pub fn answer(&mut self, clock_start: Duration) -> Option<Event> {
        self.0.iter_mut().find_map(|reader| {
            let mut sight = reader.receive()?;
            if let Some(holdup) = sight.holdup.as_mut().filter(|holdup| holdup.wait == Wait::Timed) {
                let runs_out = timeout::of(reader.jvm.id.pid, holdup.tid);
                holdup.wakes_at = runs_out.map(|at| at.saturating_sub(clock_start));
            }
            Some(Event::JvmAnswered(reader.jvm.id, sight))
        })
    }

    /// For when the JVMs are gone. One that was killed has left its socket, and the kill took the helpers too.
    pub fn clean_up(&self) {
        for reader in &self.0 {
            helper::dismiss(reader.pid);
            helper::ask(|| {
                reader.jvm.remove_files();
                String::new()
            });
        }
    }
}

impl Reader {
    fn start(jvm: Jvm) -> nix::Result<Reader> {
        let (socket, its) =
            socket::socketpair(AddressFamily::Unix, SockType::SeqPacket, None, SockFlag::SOCK_CLOEXEC)?;
        let pid = helper::fork(0, &|| serve(jvm, its.as_raw_fd()))?;
        Ok(Reader { jvm, pid, socket: Some(socket) })
    }

    fn receive(&mut self) -> Option<Box<Sight>> {
        let (socket, mut sight) = (self.socket.as_ref()?.as_raw_fd(), MaybeUninit::<Sight>::uninit());
        // SAFETY: the call writes within `sight`.
        let length =
            unsafe { libc::recv(socket, sight.as_mut_ptr().cast(), size_of::<Sight>(), QUIETLY.bits()) };
        match Errno::result(length) {
            Ok(length) if length as usize == size_of::<Sight>() => {
                // SAFETY: only `serve` writes to this socket, and it sends the bytes of one `Sight`, which has no pointer.
                Some(Box::new(unsafe { sight.assume_init() }))
            }
            Err(Errno::EAGAIN) => None,
            _ => {
                self.socket = None;
                Some(Sight::blocked_by(Obstacle::Failed(Errno::EPIPE)))
            }
        }
    }
}

/// The helper's whole life.
fn serve(mut jvm: Jvm, socket: RawFd) -> u8 {
    let _ = nix::sys::prctl::set_name(c"jvm-reader");
    descriptors::keep_only(socket);
    // If a dead mount keeps it, it must not keep the app's output open.
    // SAFETY: it writes no log.
    (0..3).filter(|&fd| fd != socket).for_each(|fd| _ = unsafe { libc::close(fd) });
    let as_its_user = jvm.take_user();
    signals::on_parent_death(Signal::KILL);
    // SAFETY: the call reads within `sight`.
    let send = |sight: &Sight| unsafe {
        libc::send(socket, std::ptr::from_ref(sight).cast(), size_of::<Sight>(), libc::MSG_NOSIGNAL)
    };
    let mut question = [0];
    while socket::recv(socket, &mut question, MsgFlags::empty()) == Ok(1) {
        let (pid, is_holdup) = (jvm.id.pid, question[0] == Question::Holdup as u8);
        let from_outside = |obstacle| outside::sight(&evidence::threads(pid), obstacle);
        if is_holdup {
            send(&from_outside(Obstacle::Pending));
        }
        let sight = as_its_user.and_then(|()| jvm.look(is_holdup));
        send(&sight.unwrap_or_else(from_outside));
    }
    0
}
