//! Servers with no shutdown code, each stopped in the pause of a reply.

use crate::{Outcome, Sandbox, output, private_network, project};
use std::process::Command;

/// A server on port 8080, and a client that prints `first`, and after the server's pause `last`.
pub struct Protocol {
    server: &'static str,
    client: &'static str,
}

pub const HTTP_2: Protocol = Protocol { server: "node http2.js server", client: "node http2.js client" };
pub const EVENTS: Protocol = Protocol { server: "node events.js", client: "curl -sN http://127.0.0.1:8080" };
pub const GRPC: Protocol = Protocol {
    server: "/usr/bin/python3 grpc_stream.py server",
    client: "/usr/bin/python3 grpc_stream.py client",
};
pub const WEBSOCKET: Protocol = Protocol {
    server: "/usr/bin/python3 websocket.py server",
    client: "/usr/bin/python3 websocket.py client",
};

/// Moves this thread to a new network, and gives a sandbox with tests/fixtures/protocols in it.
pub fn sandbox() -> Sandbox {
    private_network();
    let sandbox = Sandbox::new();
    let fixtures = project().join("tests/fixtures/protocols/.");
    output(Command::new("cp").arg("-r").arg(fixtures).arg(sandbox.dir()));
    sandbox
}

impl Protocol {
    /// `init` is the start of the server's command line. Returns how the server ended, and how the client did.
    pub fn stop(&self, init: &str, pause_ms: u32) -> (Outcome, Outcome) {
        let sandbox = sandbox();
        let server = sandbox.shell(&format!("PAUSE_MS={pause_ms} exec {init} {}", self.server));
        server.wait_for("listening");
        let client = sandbox.shell(&format!("exec {}", self.client));
        client.wait_for("first");
        (server.stop(), client.finish())
    }
}
