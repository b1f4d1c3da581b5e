//! A server on a loopback port of this thread's network.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

pub struct Server(TcpListener);

/// A request that is waiting for its reply.
pub struct Call {
    pub text: String,
    pub stream: TcpStream,
}

impl Server {
    pub fn on(address: &str) -> Server {
        let listener = TcpListener::bind(address).unwrap();
        listener.set_nonblocking(true).unwrap();
        Server(listener)
    }

    #[track_caller]
    pub fn next(&self) -> Call {
        let (stream, _) = support::eventually("a request", || self.0.accept().ok());
        let (mut reader, mut text) = (BufReader::new(&stream), String::new());
        while !text.ends_with("\r\n\r\n") {
            assert!(reader.read_line(&mut text).unwrap() > 0, "{text:?}");
        }
        let length = text.lines().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
        reader.take(length.unwrap_or(0)).read_to_string(&mut text).unwrap();
        Call { text, stream }
    }

    pub fn has_no_caller(&self) -> bool {
        self.0.accept().is_err()
    }
}

impl Call {
    /// Returns the request.
    pub fn reply(mut self, status: u16) -> String {
        self.stream
            .write_all(format!("HTTP/1.1 {status} Said\r\nContent-Length: 0\r\n\r\n").as_bytes())
            .unwrap();
        self.text
    }

    /// Sends `start`, and then `part` again and again, until the client goes or a minute is over.
    pub fn ramble(mut self, start: &'static str, part: String, pause_ms: u64) {
        thread::spawn(move || {
            self.stream.write_all(start.as_bytes())?;
            (0..60_000 / pause_ms).try_for_each(|_| {
                thread::sleep(Duration::from_millis(pause_ms));
                self.stream.write_all(part.as_bytes())
            })
        });
    }
}
