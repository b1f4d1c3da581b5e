//! One request, sent and answered. It blocks, and whoever started it keeps the time.

use super::hosts;
use crate::facts::http::{Reply, Request};
use crate::sys::clock;
use httparse::Status;
use nix::errno::Errno;
use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

/// How long an address may take to connect, if there is another to try, and if there is none.
const TIME_TO_CONNECT: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(120)];
/// The final status must come within this many bytes.
const HEAD_BYTES: usize = 16 * 1024;
const TIME_FOR_THE_BODY: Duration = Duration::from_millis(100);

pub fn send(request: &Request) -> Reply {
    let (addresses, mut reply) = (hosts::addresses(&request.host), Reply::UnknownHost);
    for (index, &ip) in addresses.iter().enumerate() {
        let patience = TIME_TO_CONNECT[usize::from(index + 1 == addresses.len())];
        match TcpStream::connect_timeout(&SocketAddr::new(ip, request.port), patience) {
            Ok(stream) => return converse(stream, request).unwrap_or_else(failure),
            // The first address says most: the last may only be of a family that has no route.
            Err(error) if index == 0 => reply = failure(error),
            Err(_) => {}
        }
    }
    reply
}

fn failure(error: io::Error) -> Reply {
    Reply::Failed(error.raw_os_error().map_or(Errno::ETIMEDOUT, Errno::from_raw))
}

fn converse(mut stream: TcpStream, request: &Request) -> io::Result<Reply> {
    stream.write_all(request.text.as_bytes())?;
    let (mut buffer, mut start, mut end) = (vec![0; HEAD_BYTES], 0, 0);
    let status = loop {
        let mut headers = [httparse::EMPTY_HEADER; 32];
        let mut head = httparse::Response::new(&mut headers);
        match (head.parse(&buffer[start..end]), head.code) {
            (_, Some(status @ (101 | 200..))) => break status,
            // An interim reply, such as 103 Early Hints.
            (Ok(Status::Complete(length)), _) => start += length,
            (Ok(Status::Partial), _) => match stream.read(&mut buffer[end..])? {
                0 => return Ok(Reply::NotHttp),
                length => end += length,
            },
            (Err(_), _) => return Ok(Reply::NotHttp),
        }
    };
    // Closing with bytes unread resets the connection, which servers log as an error.
    let until = clock::now() + TIME_FOR_THE_BODY;
    let _ = stream.set_read_timeout(Some(TIME_FOR_THE_BODY));
    while clock::now() < until && matches!(stream.read(&mut buffer), Ok(1..)) {}
    Ok(Reply::Status(status))
}
