//! What `--port` makes of a streamed reply.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;
use support::recipes::host::Host;
use support::{Outcome, Run};

/// A server whose stop waits for its port for up to a minute.
pub fn server(host: &Host, options: &[&str]) -> Run {
    let drainit = ["PORT=8080", "drainit", "-v", "--deadline", "90s", "--port", "8080"];
    host.start_until("listening", &[&drainit, options, &["--", "java", "Server"]].concat())
}

/// Stops the server while it works for the client, and returns how the client ended.
pub fn stop_during(host: &Host, server: Run, client: &[&str]) -> Outcome {
    let client = host.start(client);
    server.wait_for("working");
    let stopped = server.stop();
    assert!(stopped.code == 143 && stopped.took < Duration::from_secs(60), "{stopped:#?}");
    client.finish()
}

fn download(options: &[&str], path: &str) -> (i32, String) {
    let host = Host::new();
    let curl =
        stop_during(&host, server(&host, options), &["curl", "-s", &format!("http://127.0.0.1:8080{path}")]);
    (curl.code, curl.stdout)
}

#[test]
fn under_idle_pauses_shorter_than_idle_hold_the_stop() {
    assert_eq!(
        download(&["--wait-for", "idle", "--idle", "2s"], "/stream/20/200"),
        (0, ".".repeat(20) + "8080\n")
    );
}

#[test]
fn under_idle_a_pause_longer_than_idle_ends_the_stream() {
    const PARTIAL_FILE: i32 = 18;
    assert_eq!(
        download(&["--wait-for", "idle", "--idle", "500ms"], "/stream/2/30000"),
        (PARTIAL_FILE, ".".into())
    );
}

#[test]
fn long_pauses_hold_the_stop() {
    assert_eq!(download(&["--idle", "500ms"], "/stream/2/1500"), (0, "..8080\n".into()));
}

#[test]
fn a_quiet_keep_alive_connection_holds_the_stop_until_signal_by() {
    let host = Host::new();
    let server = server(&host, &["--idle", "100ms", "--signal-by", "2s"]);
    let mut connection = TcpStream::connect("127.0.0.1:8080").unwrap();
    connection.write_all(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
    assert!(connection.read(&mut [0; 1024]).unwrap() > 0);
    let stopped = server.stop();
    assert!(stopped.code == 143 && stopped.took >= Duration::from_secs(2), "{stopped:#?}");
}
