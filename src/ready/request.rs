//! Follows an HTTP request to the end of its headers, keeping only its method.

use crate::facts::readiness::Readiness;

/// A request may be this long.
const BYTES: usize = 8192;

#[derive(Default)]
pub struct Request {
    start: [u8; 8],
    length: usize,
    skipped: usize,
    at_line_start: bool,
    complete: bool,
}

impl Request {
    /// Returns whether it is time to reply.
    pub fn feed(&mut self, bytes: &[u8]) -> bool {
        for &byte in bytes.iter().take(BYTES - self.length) {
            self.length += 1;
            // Empty lines may come before the request (RFC 9112, 2.2).
            if self.length == self.skipped + 1 && matches!(byte, b'\r' | b'\n') {
                self.skipped += 1;
                continue;
            }
            if let Some(slot) = self.start.get_mut(self.length - self.skipped - 1) {
                *slot = byte;
            }
            self.complete |= byte == b'\n' && self.at_line_start;
            self.at_line_start = byte == b'\n' || byte == b'\r' && self.at_line_start;
        }
        self.complete || self.length == BYTES
    }

    /// Nothing of the request is in it. `None` if it takes the readiness, and that is not known yet.
    pub fn reply(&self, readiness: Option<Readiness>) -> Option<String> {
        let is = |method: &[u8]| self.start.starts_with(method);
        let (status, body) = if !self.complete {
            ("400 Bad Request", "")
        } else if !(is(b"GET ") || is(b"HEAD ") || is(b"OPTIONS ")) {
            ("405 Method Not Allowed\r\nAllow: GET, HEAD, OPTIONS", "")
        } else {
            match readiness? {
                Readiness::Starting => ("503 Service Unavailable", "starting\n"),
                Readiness::Serving => ("200 OK", "serving\n"),
                Readiness::Failing => ("503 Service Unavailable", "failing\n"),
                Readiness::Stopping => ("503 Service Unavailable", "stopping\n"),
            }
        };
        let (length, body) = (body.len(), if is(b"HEAD ") { "" } else { body });
        Some(format!(
            "HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{body}"
        ))
    }
}
