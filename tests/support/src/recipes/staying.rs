//! Clients that go on sending until the server is gone, as they do behind a Kubernetes Service.

use super::{host, protocols};
use crate::Outcome;
use fastrand::Rng;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

pub const NODE: &str = "node keep_alive.js";
pub const PYTHON: &str = "/usr/bin/python3 keep_alive.py";
/// It listens on the first port only.
pub const JAVA: &str = "java -XX:TieredStopAtLevel=1 -XX:-UsePerfData Server";
const CLIENTS: usize = 4;
const MOST_REQUESTS: usize = 2000;
const STOPS_AT_ONCE: usize = 6;

#[derive(Clone, Copy)]
pub struct Scene<'a> {
    /// The start of the server's command line.
    pub init: &'a str,
    pub server: &'a str,
    pub keep_alive: bool,
}

#[derive(Debug)]
pub struct Stop {
    pub answered: usize,
    /// The server had begun to work on them.
    pub lost: usize,
    /// They were sent on an open connection, and the server went before it read them.
    pub unaccepted: usize,
    pub outcome: Outcome,
}

impl Scene<'_> {
    pub fn stops(self, count: usize) -> Vec<Stop> {
        let seeds: Vec<_> = (0..count as u64).collect();
        let side_by_side = |seeds: &[u64]| {
            thread::scope(|scope| {
                let stops: Vec<_> = seeds.iter().map(|&seed| scope.spawn(move || self.stop(seed))).collect();
                stops.into_iter().map(|stop| stop.join().unwrap()).collect::<Vec<_>>()
            })
        };
        seeds.chunks(STOPS_AT_ONCE).flat_map(side_by_side).collect()
    }

    fn stop(self, seed: u64) -> Stop {
        let sandbox = protocols::sandbox();
        let (ports, classes) = match self.server {
            JAVA => ([8080, 8080], host::classes()),
            _ => ([8080, 8082], sandbox.dir()),
        };
        let line = format!("PORT=8080 CLASSPATH={} exec {} {}", classes.display(), self.init, self.server);
        let server = sandbox.shell(&line);
        server.wait_for("listening");
        let mut rng = Rng::with_seed(seed);
        let start = |index: usize| {
            let (port, rng) = (ports[index % 2], rng.fork());
            thread::spawn(move || client(port, self.keep_alive, rng))
        };
        let clients: Vec<_> = (0..CLIENTS).map(start).collect();
        server.wait_until("traffic", |said| said.stdout.matches("working").count() >= 2 * CLIENTS);
        let outcome = server.stop();
        let counts = clients.into_iter().map(|client| client.join().unwrap());
        let (sent, answered) = counts.fold((0, 0), |sum, (sent, answered)| (sum.0 + sent, sum.1 + answered));
        let accepted = outcome.stdout.matches("working").count();
        let outcome = Outcome { stdout: String::new(), ..outcome };
        Stop { answered, lost: accepted - answered, unaccepted: sent - accepted, outcome }
    }
}

/// Half of its requests are answered at once, and half take up to 150 ms. Between two it rests for 20 to 250 ms.
/// Returns how many it sent, and how many were answered.
fn client(port: u16, keep_alive: bool, mut rng: Rng) -> (usize, usize) {
    let mut kept = None;
    for answered in 0..MOST_REQUESTS {
        thread::sleep(Duration::from_millis(rng.u64(20..250)));
        let stream = kept.take().or_else(|| TcpStream::connect(("127.0.0.1", port)).ok());
        let Some(mut stream) = stream.filter(is_open) else { return (answered, answered) };
        let takes = if rng.bool() { 0 } else { rng.u32(..150) };
        let _ = stream.write_all(format!("GET /sleep/{takes} HTTP/1.1\r\nHost: site\r\n\r\n").as_bytes());
        let (mut reply, mut buffer) = (Vec::new(), [0; 1024]);
        while !reply.ends_with(format!("\r\n\r\n{port}\n").as_bytes()) {
            let Ok(length @ 1..) = stream.read(&mut buffer) else { return (answered + 1, answered) };
            reply.extend(&buffer[..length]);
        }
        kept = keep_alive.then_some(stream);
    }
    (MOST_REQUESTS, MOST_REQUESTS)
}

/// A pool drops a connection that the server has closed.
fn is_open(stream: &TcpStream) -> bool {
    stream.set_nonblocking(true).unwrap();
    let is_quiet = stream.peek(&mut [0]).is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock);
    stream.set_nonblocking(false).unwrap();
    is_quiet
}
