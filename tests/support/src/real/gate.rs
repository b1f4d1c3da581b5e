//! Holds a server's work in flight: the work is a request to this port, which the test answers when it chooses.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};

pub const ANSWER: &str = "finished";

pub struct Gate {
    listener: TcpListener,
    held: Option<TcpStream>,
}

impl Gate {
    pub fn new() -> Gate {
        let listener = TcpListener::bind("127.0.0.1:9999").unwrap();
        listener.set_nonblocking(true).unwrap();
        Gate { listener, held: None }
    }

    /// Takes in the work, if it has arrived.
    pub fn hold(&mut self) -> bool {
        let Ok((work, _)) = self.listener.accept() else { return false };
        // A socket that is closed with bytes unread resets its peer.
        BufReader::new(&work).lines().map_while(Result::ok).find(String::is_empty);
        self.held = Some(work);
        true
    }

    pub fn release(&mut self) {
        let reply = format!("HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n{ANSWER}", ANSWER.len());
        // Whether the work is still there to hear it is for its client to say.
        let _ = self.held.take().map(|mut work| work.write_all(reply.as_bytes()));
    }
}

/// Asks the kernel, since a connection would be work.
pub fn is_listening(port: u16) -> bool {
    let tables = ["tcp", "tcp6"].map(|table| fs::read_to_string(format!("/proc/thread-self/net/{table}")));
    tables.iter().flatten().flat_map(|table| table.lines()).any(|line| {
        let fields: Vec<_> = line.split_whitespace().collect();
        fields[1].ends_with(&format!(":{port:04X}")) && fields[3] == "0A"
    })
}
