//! The small things that every message words alike.

use crate::facts::http::Reply;
use crate::facts::process::{Status, Who};
use nix::errno::Errno;
use std::fmt;
use std::time::Duration;

/// Enough for any sane path, and little enough that a line stays one atomic write.
const QUOTED_BYTES: usize = 200;

/// A user's text, cut to a limit. `log` escapes whatever is not printable.
pub fn quoted(text: &[u8]) -> String {
    let (shown, more) = text.split_at(text.len().min(QUOTED_BYTES));
    format!("'{}{}'", String::from_utf8_lossy(shown), if more.is_empty() { "" } else { "..." })
}

/// The system's words for an error, to follow a colon.
pub fn reason(errno: Errno) -> String {
    errno.desc().to_ascii_lowercase()
}

/// A duration as people say it: 250ms, 1.5s, 9s.
pub struct Span(pub Duration);

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let millis = millis(self.0);
        let tenths = (millis + 50) / 100;
        match (millis, tenths % 10) {
            (..950, _) => write!(f, "{millis}ms"),
            (_, 0) => write!(f, "{}s", tenths / 10),
            (_, fraction) => write!(f, "{}.{fraction}s", tenths / 10),
        }
    }
}

/// A moment of a stop, to the millisecond: 1.250s.
pub struct Stamp(pub Duration);

impl fmt::Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{:03}s", self.0.as_secs(), self.0.subsec_millis())
    }
}

pub fn millis(duration: Duration) -> u64 {
    duration.as_secs() * 1000 + u64::from(duration.subsec_millis())
}

impl fmt::Display for Who {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.name.as_bytes() {
            [] => write!(f, "pid {}", self.pid),
            _ => write!(f, "{} (pid {})", self.name, self.pid),
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Status::Exited(code) => write!(f, "exited with {code}"),
            Status::Killed { signal, .. } => write!(f, "died of {signal}"),
        }
    }
}

/// To follow the name of a hook or a check.
impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Reply::Status(status) => write!(f, "got HTTP status {status}"),
            Reply::UnknownHost => f.write_str("found no address for its host"),
            Reply::NotHttp => f.write_str("got no HTTP reply"),
            Reply::Failed(errno) => write!(f, "failed: {}", reason(errno)),
        }
    }
}
