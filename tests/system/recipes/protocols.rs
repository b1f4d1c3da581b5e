//! `--port` alone keeps a reply that looks finished from outside. Each server has no shutdown code,
//! and each control shows that `--wait-for idle` cuts the same reply, and says so.

use std::process::Command;
use support::{Outcome, Sandbox, output, private_network, project};

/// Both pauses are longer than the default `--idle`. The second outlasts any stop.
const PAUSE_MS: u32 = 2500;
const ENDLESS_MS: u32 = 100_000;
const CUT_WARNING: &str = "1 connection still open";

/// A server on port 8080, and a client that prints `first`, and after the server's pause `last`.
struct Protocol {
    server: &'static str,
    client: &'static str,
}

const HTTP_2: Protocol = Protocol { server: "node http2.js server", client: "node http2.js client" };
const EVENTS: Protocol = Protocol { server: "node events.js", client: "curl -sN http://127.0.0.1:8080" };
const GRPC: Protocol = Protocol {
    server: "/usr/bin/python3 grpc_stream.py server",
    client: "/usr/bin/python3 grpc_stream.py client",
};
const WEBSOCKET: Protocol = Protocol {
    server: "/usr/bin/python3 websocket.py server",
    client: "/usr/bin/python3 websocket.py client",
};

impl Protocol {
    /// Stops the server in its pause. Returns how it ended, and how the client did.
    fn stop(&self, options: &str, pause_ms: u32) -> (Outcome, Outcome) {
        private_network();
        let sandbox = Sandbox::new();
        let fixtures = project().join("tests/fixtures/protocols/.");
        output(Command::new("cp").arg("-r").arg(fixtures).arg(sandbox.dir()));
        let server = sandbox
            .shell(&format!("PAUSE_MS={pause_ms} exec drainit --port 8080 {options} -- {}", self.server));
        server.wait_for("listening");
        let client = sandbox.shell(&format!("exec {}", self.client));
        client.wait_for("first");
        (server.stop(), client.finish())
    }

    #[track_caller]
    fn assert_kept_by_default_and_cut_by_idle(&self) {
        let (server, client) = self.stop("", PAUSE_MS);
        assert!(client.code == 0 && client.stdout.contains("last"), "{client:#?} {server:#?}");
        assert_eq!((server.code, &*server.stderr), (143, ""));

        let (server, client) = self.stop("--wait-for idle", ENDLESS_MS);
        assert!(!client.stdout.contains("last"), "{client:#?}");
        server.assert_ends(143, &[CUT_WARNING]);
    }
}

#[test]
fn a_slow_http_2_request_beside_a_fast_one() {
    HTTP_2.assert_kept_by_default_and_cut_by_idle();
}

#[test]
fn a_grpc_stream() {
    GRPC.assert_kept_by_default_and_cut_by_idle();
}

#[test]
fn server_sent_events() {
    EVENTS.assert_kept_by_default_and_cut_by_idle();
}

#[test]
fn a_websocket() {
    WEBSOCKET.assert_kept_by_default_and_cut_by_idle();
}
