//! Requests lost and time to stop, by protocol. No server has shutdown code.

use crate::{Effort, table};
use std::time::Duration;
use support::recipes::protocols::{EVENTS, GRPC, HTTP_2, WEBSOCKET};
use support::recipes::rollout::tini_with_sleep;
use support::recipes::staying::{JAVA, NODE, PYTHON, Scene, Stop};

/// With the deadline that drainit assumes in a pod.
fn inits() -> [(&'static str, String); 2] {
    [
        ("tini and `sleep 5`", tini_with_sleep(Duration::from_secs(5))),
        ("drainit", "drainit --deadline 29 --port 8080,8082 --".into()),
    ]
}

pub fn run(effort: Effort) {
    slow_replies(effort.pick(1, 5));
    clients_that_stay(effort.pick(2, 24));
}

fn slow_replies(stops: usize) {
    table::head(
        &format!("{stops} stops during a slow reply"),
        &["Protocol", "The reply takes, s", "PID 1", "Lost", "Time to stop, s"],
    );
    let protocols =
        [("HTTP/2", HTTP_2), ("gRPC stream", GRPC), ("Server-sent events", EVENTS), ("WebSocket", WEBSOCKET)];
    for (name, protocol) in &protocols {
        for seconds in [1, 8] {
            for (init, line) in &inits() {
                let ends: Vec<_> = std::thread::scope(|scope| {
                    let runs: Vec<_> =
                        (0..stops).map(|_| scope.spawn(|| protocol.stop(line, seconds * 1000))).collect();
                    runs.into_iter().map(|run| run.join().unwrap()).collect()
                });
                let lost = ends.iter().filter(|(_, client)| !client.stdout.contains("last")).count();
                let took = table::median(ends.iter().map(|(server, _)| server.took.as_secs_f64()));
                table::row(
                    name,
                    [seconds.to_string(), init.to_string(), lost.to_string(), format!("{took:.1}")],
                );
            }
        }
    }
}

fn clients_that_stay(stops: usize) {
    table::head(
        &format!("{stops} stops under HTTP/1.1 clients that never leave"),
        &["Server", "PID 1", "Answered", "Accepted and lost", "Sent and never read", "Time to stop, s"],
    );
    for (name, server, keep_alive) in [
        ("Node, a connection for each request", NODE, false),
        ("Node, keep-alive", NODE, true),
        ("Python, keep-alive", PYTHON, true),
        ("Java, keep-alive", JAVA, true),
    ] {
        for (init, line) in &inits() {
            let stops = Scene { init: line, server, keep_alive }.stops(stops);
            let total = |count: fn(&Stop) -> usize| stops.iter().map(count).sum::<usize>().to_string();
            let took = table::median(stops.iter().map(|stop| stop.outcome.took.as_secs_f64()));
            let counts =
                [total(|stop| stop.answered), total(|stop| stop.lost), total(|stop| stop.unaccepted)];
            table::row(name, [&[init.to_string()], &counts[..], &[format!("{took:.1}")]].concat());
        }
    }
}
