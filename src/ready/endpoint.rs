//! The readiness listener. It lives inside PID 1, so each turn does a bounded amount and never waits.

use super::request::{Readiness, Request};
use crate::facts::Time;
use crate::report::words::reason;
use crate::sys::inet;
use anyhow::{Result, anyhow};
use nix::errno::Errno;
use nix::sys::socket::{self, MsgFlags};
use std::net::SocketAddr;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::time::Duration;

/// Unfinished requests that are kept. The oldest makes room for a new one.
const CLIENTS: usize = 32;
const TIME_TO_ASK: Duration = Duration::from_secs(2);
const ACCEPTS_PER_TURN: usize = 16;
const REST: Duration = Duration::from_millis(100);

struct Client {
    socket: OwnedFd,
    request: Request,
    until: Time,
}

pub struct Endpoint {
    listener: OwnedFd,
    /// Oldest first.
    clients: Vec<Client>,
    /// With no descriptor to accept into, the listener would stay readable and spin the loop.
    rests_until: Option<Time>,
}

impl Endpoint {
    pub fn bind(address: SocketAddr) -> Result<Endpoint> {
        let listener = inet::listen(address).map_err(|errno| {
            anyhow!(
                "can't listen on port {} for --ready: {}. Choose another port or address.",
                address.port(),
                reason(errno)
            )
        })?;
        Ok(Endpoint { listener, clients: Vec::new(), rests_until: None })
    }

    pub fn listener(&self) -> BorrowedFd<'_> {
        self.listener.as_fd()
    }

    pub fn sockets(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        let listener = self.rests_until.is_none().then(|| self.listener());
        listener.into_iter().chain(self.clients.iter().map(|client| client.socket.as_fd()))
    }

    pub fn wake_at(&self) -> Option<Time> {
        self.rests_until.or(self.clients.first().map(|oldest| oldest.until))
    }

    pub fn serve(&mut self, now: Time, readiness: &mut dyn FnMut() -> Readiness) {
        self.clients.retain_mut(|client| now < client.until && client.is_still_asking(readiness));
        self.rests_until.take_if(|until| *until <= now);
        for _ in 0..ACCEPTS_PER_TURN {
            match inet::accept(&self.listener) {
                // A probe's request is there when it is accepted, so it never needs a place among the slow.
                Ok(socket) => {
                    let mut client = Client { socket, request: Request::default(), until: now + TIME_TO_ASK };
                    if client.is_still_asking(readiness) {
                        self.clients.drain(..usize::from(self.clients.len() == CLIENTS));
                        self.clients.push(client);
                    }
                }
                Err(Errno::EAGAIN) => return,
                Err(Errno::ECONNABORTED) => {}
                Err(_) if !self.clients.is_empty() => _ = self.clients.remove(0),
                Err(_) => return self.rests_until = Some(now + REST),
            }
        }
    }
}

impl Client {
    fn is_still_asking(&mut self, readiness: &mut dyn FnMut() -> Readiness) -> bool {
        let mut buffer = [0; 1024];
        loop {
            match socket::recv(self.socket.as_raw_fd(), &mut buffer, MsgFlags::MSG_DONTWAIT) {
                Ok(length @ 1..) if self.request.feed(&buffer[..length]) => break,
                Ok(1..) => {}
                other => return other == Err(Errno::EAGAIN),
            }
        }
        let reply = self.request.reply(readiness);
        let _ = socket::send(
            self.socket.as_raw_fd(),
            reply.as_bytes(),
            MsgFlags::MSG_DONTWAIT | MsgFlags::MSG_NOSIGNAL,
        );
        false
    }
}
