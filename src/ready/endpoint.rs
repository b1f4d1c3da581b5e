//! The readiness listener. It lives inside PID 1, so each turn does a bounded amount and never waits.

use super::health::Check;
use super::request::Request;
use crate::config::Config;
use crate::facts::Time;
use crate::facts::note::Note;
use crate::facts::readiness::Readiness;
use crate::model::readiness::{Judge, Signs};
use crate::report::words::reason;
use crate::sys::{inet, sockets};
use anyhow::{Result, anyhow};
use nix::errno::Errno;
use nix::sys::socket::{self, MsgFlags};
use std::net::SocketAddr;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::time::Duration;

/// How many unfinished requests are kept, and how many that wait for `--health`. The oldest makes room for a new one.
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
    /// Those that have asked. All get the answer of one check.
    waiting: Vec<Client>,
    check: Option<Check>,
    judge: Judge,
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
        Ok(Endpoint {
            listener,
            clients: Vec::new(),
            waiting: Vec::new(),
            check: None,
            judge: Judge::default(),
            rests_until: None,
        })
    }

    pub fn listener(&self) -> BorrowedFd<'_> {
        self.listener.as_fd()
    }

    pub fn sockets(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        let listener = self.rests_until.is_none().then(|| self.listener());
        let clients = self.clients.iter().map(|client| client.socket.as_fd());
        listener.into_iter().chain(clients).chain(self.check.as_ref().map(Check::descriptor))
    }

    pub fn wake_at(&self, is_stopping: bool) -> Option<Time> {
        // A stop need not wait for the check to give its answer.
        let check = self.check.as_ref().map(|check| if is_stopping { Time::ZERO } else { check.until });
        let others = self.rests_until.or(self.clients.first().map(|oldest| oldest.until));
        check.into_iter().chain(others).min()
    }

    pub fn serve(&mut self, now: Time, config: &Config, is_stopping: bool) -> Vec<Note> {
        for client in std::mem::take(&mut self.clients).into_iter().filter(|client| now < client.until) {
            self.listen_to(client);
        }
        self.accept(now);
        let mut notes = Vec::new();
        if !self.waiting.is_empty()
            && let Some(readiness) = self.readiness(now, config, is_stopping, &mut notes)
        {
            // First, since a check that has only just begun has the clients' sockets too.
            self.check = None;
            self.waiting.drain(..).for_each(|client| _ = client.reply(Some(readiness)));
        }
        self.waiting.drain(..self.waiting.len().saturating_sub(CLIENTS));
        notes
    }

    fn readiness(
        &mut self,
        now: Time,
        config: &Config,
        is_stopping: bool,
        notes: &mut Vec<Note>,
    ) -> Option<Readiness> {
        let mut judge = |health| {
            let signs = Signs { is_stopping, is_listening: &sockets::is_listening, health };
            self.judge.judge(config, signs, notes)
        };
        let readiness = judge(self.check.as_ref().and_then(|check| check.reply(now)));
        if readiness.is_none() && self.check.is_none() {
            match Check::start(config.health.as_ref()?, now) {
                Ok(check) => self.check = Some(check),
                Err(failure) => return judge(Some(failure)),
            }
        }
        readiness
    }

    fn accept(&mut self, now: Time) {
        self.rests_until.take_if(|until| *until <= now);
        for _ in 0..ACCEPTS_PER_TURN {
            match inet::accept(&self.listener) {
                // A probe's request is there when it is accepted, so it never needs a place among the slow.
                Ok(socket) => {
                    self.listen_to(Client { socket, request: Request::default(), until: now + TIME_TO_ASK })
                }
                Err(Errno::EAGAIN) => return,
                Err(Errno::ECONNABORTED) => {}
                Err(_) if !self.clients.is_empty() => _ = self.clients.remove(0),
                Err(_) => return self.rests_until = Some(now + REST),
            }
        }
    }

    fn listen_to(&mut self, mut client: Client) {
        let mut buffer = [0; 1024];
        loop {
            match socket::recv(client.socket.as_raw_fd(), &mut buffer, MsgFlags::MSG_DONTWAIT) {
                Ok(length @ 1..) if client.request.feed(&buffer[..length]) => break,
                Ok(1..) => {}
                Err(Errno::EAGAIN) => {
                    self.clients.drain(..usize::from(self.clients.len() == CLIENTS));
                    return self.clients.push(client);
                }
                _ => return,
            }
        }
        if client.reply(None).is_none() {
            self.waiting.push(client);
        }
    }
}

impl Client {
    /// `None` if that takes the readiness, and it was not given.
    fn reply(&self, readiness: Option<Readiness>) -> Option<()> {
        let flags = MsgFlags::MSG_DONTWAIT | MsgFlags::MSG_NOSIGNAL;
        let _ = socket::send(self.socket.as_raw_fd(), self.request.reply(readiness)?.as_bytes(), flags);
        Some(())
    }
}
