//! A request that a child process makes, and the way back for its reply.

use super::client;
use crate::facts::http::{Reply, Request};
use crate::facts::process::Pid;
use crate::sys::messenger::{Messenger, Standing};
use nix::errno::Errno;
use std::os::fd::BorrowedFd;

pub struct Exchange(Messenger);

impl Exchange {
    pub fn start(request: &Request, standing: Standing) -> nix::Result<Exchange> {
        let work = || match client::send(request) {
            Reply::Status(status) => status.into(),
            Reply::UnknownHost => 0,
            Reply::NotHttp => 1,
            Reply::Failed(errno) => -(errno as i32),
        };
        Messenger::start(standing, &work).map(Exchange)
    }

    pub fn pid(&self) -> Pid {
        self.0.pid()
    }

    /// It is readable once `reply` has one.
    pub fn descriptor(&self) -> BorrowedFd<'_> {
        self.0.descriptor()
    }

    /// The error is EAGAIN until there is one, and ESRCH if the child was killed.
    pub fn reply(&self) -> nix::Result<Reply> {
        Ok(match self.0.answer()? {
            0 => Reply::UnknownHost,
            1 => Reply::NotHttp,
            errno @ ..0 => Reply::Failed(Errno::from_raw(-errno)),
            status => Reply::Status(status as u16),
        })
    }
}
