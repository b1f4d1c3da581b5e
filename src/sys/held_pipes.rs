//! The pipes that drainit holds open for an app during a stop.

use super::{errand, pipes};
use crate::facts::action::{HeldPipe, Purpose};
use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::sys::socket::{self, MsgFlags};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};

#[derive(Default)]
pub struct HeldPipes(Vec<(HeldPipe, Option<OwnedFd>)>);

impl HeldPipes {
    /// Opens those that are new, and closes those that are not named.
    pub fn hold(&mut self, wanted: Vec<HeldPipe>) {
        let end = |pipe: &HeldPipe| (pipe.tap.channel, pipe.purpose == Purpose::WithholdEnd);
        let mut before = std::mem::take(&mut self.0);
        for pipe in wanted {
            let held = before
                .iter()
                .position(|(held, _)| end(held) == end(&pipe))
                .map(|at| before.swap_remove(at).1);
            self.0.push((pipe, held.unwrap_or_else(|| errand::run(|| open(&pipe)).flatten())));
        }
    }

    /// Those that `empty` reads.
    pub fn to_empty(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.0
            .iter()
            .filter(|(pipe, _)| pipe.purpose == Purpose::Empty)
            .flat_map(|(_, fd)| fd)
            .map(AsFd::as_fd)
    }

    /// One read of each, so that a flood of output starves nothing else.
    pub fn empty(&mut self) {
        for (pipe, held) in self.0.iter_mut().filter(|(pipe, _)| pipe.purpose == Purpose::Empty) {
            let Some(fd) = held else { continue };
            let discard = || {
                let mut bytes = vec![0; 65536];
                // The flag would be shared with the socket's owner, so it is given for the call alone.
                errand::may_wait(&pipe.tap.channel.inode.to_ne_bytes(), || match pipe.tap.channel.is_socket {
                    true => socket::recv(fd.as_raw_fd(), &mut bytes, MsgFlags::MSG_DONTWAIT),
                    false => nix::unistd::read(&*fd, &mut bytes),
                })
            };
            match errand::run(discard) {
                Some(Ok(1..) | Err(Errno::EAGAIN)) => {}
                Some(_) => *held = None,
                // Closing it would wait for the same lock.
                None => std::mem::forget(held.take()),
            }
        }
    }
}

fn open(pipe: &HeldPipe) -> Option<OwnedFd> {
    let fd = match pipe.purpose {
        _ if pipe.tap.channel.is_socket => pipes::copy_socket(pipe.reader, pipe.tap.fd),
        Purpose::WithholdEnd => pipes::open(pipe.reader, pipe.tap.fd, OFlag::O_WRONLY),
        Purpose::Keep | Purpose::Empty => pipes::open(pipe.reader, pipe.tap.fd, OFlag::O_RDONLY),
    };
    // The descriptor may stand for something else since the scan.
    fd.filter(|fd| pipes::channel_of(fd) == Some(pipe.tap.channel))
}
