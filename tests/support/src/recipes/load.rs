//! HTTP clients that send slow POSTs and fast GETs at a fixed rate, and never retry.

use crate::eventually;
use std::io::{self, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// The clients end by themselves after this long.
const LIFETIME: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Answered at once: 100 a second.
    Get,
    /// Answered after 1.5 s, which is longer than the default `--idle`: 5 a second.
    Post,
}

impl Kind {
    /// How many clients send it, and how often each does.
    fn pace(self) -> (u32, Duration) {
        match self {
            Kind::Get => (4, Duration::from_millis(40)),
            Kind::Post => (8, Duration::from_millis(1600)),
        }
    }

    fn text(self) -> &'static str {
        match self {
            Kind::Get => "GET / HTTP/1.1\r\nHost: site\r\nConnection: close\r\n\r\n",
            Kind::Post => {
                "POST /sleep/1500 HTTP/1.1\r\nHost: site\r\nConnection: close\r\nContent-Length: 5\r\n\r\norder"
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub kind: Kind,
    pub ended: Instant,
    /// The port of the server that answered, or what came in place of a whole answer.
    pub answer: Result<u16, String>,
}

#[derive(Default)]
struct Shared {
    requests: Mutex<Vec<Request>>,
    finished: AtomicBool,
}

pub struct Load {
    shared: Arc<Shared>,
    clients: Vec<JoinHandle<()>>,
}

impl Load {
    /// Starts the clients, against a loopback port in this thread's network.
    pub fn start(port: u16) -> Load {
        let mut load = Load { shared: Arc::default(), clients: Vec::new() };
        for kind in [Kind::Get, Kind::Post] {
            let (clients, period) = kind.pace();
            for index in 0..clients {
                let shared = load.shared.clone();
                let first = Instant::now() + period * index / clients;
                load.clients.push(thread::spawn(move || client(port, kind, first, &shared)));
            }
        }
        load
    }

    /// Waits for the next answer from the server on that port.
    #[track_caller]
    pub fn wait_for_answer_from(&self, server: u16) {
        let before = self.shared.requests.lock().unwrap().len();
        eventually("a server to get traffic", || {
            self.shared.requests.lock().unwrap()[before..].iter().find(|r| r.answer == Ok(server)).map(drop)
        });
    }

    /// Lets the requests in flight end, and returns all that were sent.
    pub fn finish(self) -> Vec<Request> {
        let shared = self.shared.clone();
        drop(self);
        shared.requests.lock().unwrap().clone()
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        self.shared.finished.store(true, Ordering::Relaxed);
        self.clients.drain(..).for_each(|client| client.join().unwrap());
    }
}

fn client(port: u16, kind: Kind, first: Instant, shared: &Shared) {
    let mut next = first;
    while next < first + LIFETIME {
        thread::sleep(next.saturating_duration_since(Instant::now()));
        if shared.finished.load(Ordering::Relaxed) {
            break;
        }
        // A fixed rate, so that quick failures do not count for more than slow answers.
        next = Instant::now() + kind.pace().1;
        let answer = send(port, kind).map_err(|error| error.to_string()).and_then(|reply| server_in(&reply));
        shared.requests.lock().unwrap().push(Request { kind, ended: Instant::now(), answer });
    }
}

/// The whole reply to one request on a new connection.
pub fn send(port: u16, kind: Kind) -> io::Result<String> {
    let mut stream = TcpStream::connect(("127.0.0.1", port))?;
    stream.set_read_timeout(Some(Duration::from_secs(30)))?;
    stream.write_all(kind.text().as_bytes())?;
    io::read_to_string(stream)
}

/// The body of a whole answer is the server's port and a newline.
fn server_in(reply: &str) -> Result<u16, String> {
    let body = reply.split_once("\r\n\r\n").and_then(|(_, body)| body.strip_suffix('\n'));
    body.and_then(|port| port.parse().ok()).ok_or_else(|| reply.lines().next().unwrap_or("no reply").into())
}
