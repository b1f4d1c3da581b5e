//! One question to the app's own health check.

use crate::facts::Time;
use crate::facts::http::{Reply, Request};
use crate::http::exchange::Exchange;
use crate::sys::messenger::Standing;
use nix::errno::Errno;
use std::os::fd::BorrowedFd;
use std::time::Duration;

/// Long enough that the prober's own limit usually decides.
pub const PATIENCE: Duration = Duration::from_secs(5);

/// Dropping it ends the request.
pub struct Check {
    exchange: Exchange,
    pub until: Time,
}

impl Check {
    pub fn start(request: &Request, now: Time) -> Result<Check, Reply> {
        let exchange = Exchange::start(request, Standing::Helper).map_err(Reply::Failed)?;
        Ok(Check { exchange, until: now + PATIENCE })
    }

    pub fn descriptor(&self) -> BorrowedFd<'_> {
        self.exchange.descriptor()
    }

    /// `None` while there is still time for one.
    pub fn reply(&self, now: Time) -> Option<Reply> {
        match self.exchange.reply() {
            Err(Errno::EAGAIN) => (now >= self.until).then_some(Reply::Failed(Errno::ETIMEDOUT)),
            reply => Some(reply.unwrap_or_else(Reply::Failed)),
        }
    }
}
