//! The programs that start scripts run, besides `app`.

use crate::{Sandbox, output, project, scratch};
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

pub const LAUNCHERS: [(&str, &str); 2] = [
    ("launch.py", include_str!("../../../fixtures/launchers/launch.py")),
    ("launch.js", include_str!("../../../fixtures/launchers/launch.js")),
];

static GO_RELAY: LazyLock<PathBuf> = LazyLock::new(|| {
    let program = scratch().join("go-relay");
    let source = project().join("tests/fixtures/launchers/relay.go");
    output(
        Command::new("go")
            .args(["build", "-o"])
            .args([&program, &source])
            .env("GOCACHE", scratch().join("go")),
    );
    program
});

/// Puts those that the script names into the sandbox.
pub fn install(sandbox: &Sandbox, script: &str) {
    for part in ["server", "helper", "job"] {
        if script.contains(part) && !sandbox.path("bin").join(part).exists() {
            symlink("app", sandbox.path("bin").join(part)).unwrap();
        }
    }
    for (name, source) in LAUNCHERS {
        if script.contains(name) {
            sandbox.write(name, source);
        }
    }
    if script.contains("go-relay") {
        sandbox.install(&GO_RELAY, "go-relay");
    }
}
