//! What one check of `--port` costs, by the number of open connections.

use crate::timed::{cpu_time, millis};
use crate::{Effort, table};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;
use support::private_network;
use support::stress::subject::{APP, Place, Subject};
use support::stress::tiny::{self, proc_field};

/// While a port holds the stop, drainit checks it once each time that it wakes. Gives the CPU time of one
/// such turn, the kernel's included, and how many it makes in a second.
fn check(connections: usize, time: Duration) -> [f64; 2] {
    private_network();
    let listener = TcpListener::bind("127.0.0.1:8080").unwrap();
    // A process may have too few descriptors for both ends. A client that has closed its own still counts.
    let connect = |_| {
        let _client = TcpStream::connect("127.0.0.1:8080").unwrap();
        listener.accept().unwrap().0
    };
    let held: Vec<_> = (0..connections).map(connect).collect();
    let options = "-v --deadline 60 --port 8080 --wait-for closed --idle 10ms";
    let sandbox = tiny::sandbox();
    let subject = Subject::ready(&sandbox, Place::Pid1, options, ("", APP));
    subject.signal(libc::SIGTERM);
    subject.run.wait_for(&format!("waiting for port 8080: {connections} "));

    let look =
        || (cpu_time(subject.pid), proc_field(subject.pid, "status", "voluntary_ctxt_switches").unwrap());
    let before = look();
    std::thread::sleep(time);
    let after = look();
    drop(held);
    subject.finish().check_clean(&[7]).unwrap();
    let turns = (after.1 - before.1) as f64;
    [millis(before.0, after.0) / turns, turns / time.as_secs_f64()]
}

pub fn run(effort: Effort) {
    let (_, most) = getrlimit(Resource::RLIMIT_NOFILE).unwrap();
    setrlimit(Resource::RLIMIT_NOFILE, most, most).unwrap();
    table::head("One idle check (at most 50 ms)", &["Connections", "CPU, ms", "Checks a second"]);
    for connections in [100, 1000, 10_000] {
        let figures = check(connections, Duration::from_secs(effort.pick(1, 5) as u64));
        table::row(&connections.to_string(), table::cells(&figures, 2));
    }
}
