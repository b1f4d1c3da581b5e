//! An HTTP request that drainit makes, and what comes of it.

use nix::errno::Errno;

#[derive(Clone, Debug)]
pub struct Request {
    /// A name or an address, without brackets.
    pub host: String,
    pub port: u16,
    /// All that is sent. It may hold secrets, so it is never logged, and nor is the host.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    Status(u16),
    UnknownHost,
    /// The server closed the connection first, or sent something else.
    NotHttp,
    Failed(Errno),
}

impl Reply {
    pub fn is_success(self) -> bool {
        matches!(self, Reply::Status(200..300))
    }
}
