//! One request, sent and answered. It blocks, and whoever started it keeps the time.

use super::hosts;
use crate::facts::http::{Reply, Request};
use crate::sys::clock;
use crate::sys::inet::Link;
use httparse::Status;
use nix::sys::socket::SockType;
use std::net::SocketAddr;
use std::time::Duration;

/// How long an address may take to connect, if there is another to try.
const TIME_TO_CONNECT_MS: i32 = 1000;
const NO_LIMIT: i32 = -1;
/// The final status must come within this many bytes.
const HEAD_BYTES: usize = 16 * 1024;
const TIME_FOR_THE_BODY_MS: u8 = 100;

pub fn send(request: &Request) -> Reply {
    let (addresses, mut reply) = (hosts::addresses(&request.host), Reply::UnknownHost);
    for (index, &ip) in addresses.iter().enumerate() {
        let patience = if index + 1 < addresses.len() { TIME_TO_CONNECT_MS } else { NO_LIMIT };
        match Link::connect(SocketAddr::new(ip, request.port), SockType::Stream, patience) {
            Ok(link) => return converse(link, request).unwrap_or_else(Reply::Failed),
            // The first address says most: the last may only be of a family that has no route.
            Err(errno) if index == 0 => reply = Reply::Failed(errno),
            Err(_) => {}
        }
    }
    reply
}

fn converse(mut link: Link, request: &Request) -> nix::Result<Reply> {
    link.patience_ms = NO_LIMIT;
    link.send(request.text.as_bytes())?;
    let (mut buffer, mut start, mut end) = (vec![0; HEAD_BYTES], 0, 0);
    let status = loop {
        let mut headers = [httparse::EMPTY_HEADER; 32];
        let mut head = httparse::Response::new(&mut headers);
        match (head.parse(&buffer[start..end]), head.code) {
            (_, Some(status @ (101 | 200..))) => break status,
            // An interim reply, such as 103 Early Hints.
            (Ok(Status::Complete(length)), _) => start += length,
            (Ok(Status::Partial), _) => match link.receive(&mut buffer[end..])? {
                0 => return Ok(Reply::NotHttp),
                length => end += length,
            },
            (Err(_), _) => return Ok(Reply::NotHttp),
        }
    };
    // Closing with bytes unread resets the connection, which servers log as an error.
    let until = clock::now() + Duration::from_millis(TIME_FOR_THE_BODY_MS.into());
    link.patience_ms = TIME_FOR_THE_BODY_MS.into();
    while clock::now() < until && matches!(link.receive(&mut buffer), Ok(1..)) {}
    Ok(Reply::Status(status))
}
