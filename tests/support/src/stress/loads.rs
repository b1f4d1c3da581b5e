//! Loads under which drainit must keep its deadline. In each, the app outlasts it.

use crate::stress::subject::{Place, Subject};
use crate::stress::tiny::proc_field;
use crate::{Sandbox, private_network};
use std::collections::VecDeque;
use std::io::Write;
use std::net::{SocketAddr, TcpStream};
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

pub const DEADLINE: Duration = Duration::from_secs(3);
const READY_PORT: u16 = 8081;

#[derive(Clone, Copy, Debug)]
pub struct Load {
    pub name: &'static str,
    /// How many processes live at one time, at most, which is all that memory may grow with.
    pub processes: u64,
    /// For dash. `$STAY` is the last steps of a `tiny` that does not stop.
    script: &'static str,
    floods_port: bool,
}

const fn load(name: &'static str, processes: u64, script: &'static str) -> Load {
    Load { name, processes, script, floods_port: false }
}

pub const NONE: Load = load("None", 1, "exec tiny catch $STAY");
pub const ORPHANS: Load =
    load("100,000 orphans, and more", 3, "exec tiny catch orphans 100000 say ready orphans 1000000");
/// The limit on queued signals is shared by all of a user's processes, so the flood takes little of it.
pub const SIGNALS: Load = load(
    "A flood of signals",
    2,
    "prlimit --pid $PPID --sigpending=2000; tiny catch flood $PPID 100000000 &
     exec prlimit --sigpending=2000 tiny catch drain 200 $STAY",
);
pub const TREE: Load = load("A tree of 1,000", 1000, "tiny catch workers 1000 $STAY; true");
pub const HUGE_TREE: Load = load("A tree of 10,000", 10_000, "tiny catch workers 10000 $STAY; true");
pub const CHAIN: Load = load("A chain 1,000 deep", 1000, "nest 1000 tiny catch $STAY");
/// One of the two has left the process group, so that no single call kills it all.
pub const FORKS: Load = load(
    "Forking during the stop",
    6000,
    "setsid tiny catch serve forks 4000 & tiny catch drain 100 say ready serve forks 4000; true",
);
pub const PROBES: Load = Load { name: "A flooded readiness port", floods_port: true, ..NONE };

pub const ALL: [Load; 8] = [NONE, ORPHANS, SIGNALS, TREE, HUGE_TREE, CHAIN, FORKS, PROBES];

/// The load goes on until this is dropped.
pub struct Pressure {
    _alive: Arc<()>,
    peak: JoinHandle<u64>,
}

impl Pressure {
    /// drainit's peak resident memory, as last seen before it exited.
    pub fn peak_kb(self) -> u64 {
        self.peak.join().unwrap()
    }
}

impl Load {
    /// Returns when the load is at its height. Moves this thread to a private network.
    pub fn start(&self, sandbox: &Sandbox, place: Place) -> (Subject, Pressure) {
        private_network();
        let ready = if self.floods_port { format!("--ready {READY_PORT}") } else { String::new() };
        let options = format!("--deadline {} {ready}", DEADLINE.as_secs());
        let script = format!("STAY='say ready drain 200000'; {}", self.script);
        let subject = Subject::ready(sandbox, place, &options, ("dash", &script));

        let alive = Arc::new(());
        if self.floods_port {
            let mut held = VecDeque::new();
            (0..2000).for_each(|count| connect(count, &mut held).unwrap());
            for _ in 0..2 {
                let alive = Arc::downgrade(&alive);
                thread::spawn(move || flood(&alive));
            }
        }
        let pid = subject.pid;
        let peak = thread::spawn(move || {
            let look =
                || proc_field(pid, "status", "VmHWM").inspect(|_| thread::sleep(Duration::from_millis(2)));
            std::iter::from_fn(look).max().unwrap()
        });
        (subject, Pressure { _alive: alive, peak })
    }
}

/// In turn a silent client, a whole request, half of one, and a long run of rubbish.
fn connect(count: usize, held: &mut VecDeque<TcpStream>) -> std::io::Result<()> {
    let requests: [&[u8]; 4] = [b"", b"GET / HTTP/1.0\r\n\r\n", b"GET / HT", &[b'x'; 16384]];
    let mut client =
        TcpStream::connect_timeout(&SocketAddr::from(([127, 0, 0, 1], READY_PORT)), 10 * DEADLINE)?;
    client.set_nonblocking(true)?;
    let _ = client.write(requests[count % requests.len()]);
    held.push_front(client);
    held.truncate(200);
    Ok(())
}

fn flood(alive: &Weak<()>) {
    let (start, mut held) = (Instant::now(), VecDeque::new());
    for count in (0..1_000_000).take_while(|_| alive.strong_count() > 0 && start.elapsed() < 30 * DEADLINE) {
        let _ = connect(count, &mut held);
    }
}
