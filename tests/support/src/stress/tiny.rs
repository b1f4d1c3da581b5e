//! Builds tests/fixtures/tiny.rs, and reads what it says.

use crate::{Sandbox, output, project};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// Cargo can't build it: it gives every test's programs the unwinder, which needs std.
pub fn tiny() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| {
        // Built aside and then moved, since other test processes may be building or running it.
        let aside = tempfile::tempdir_in(crate::scratch()).unwrap();
        let (built, path) = (aside.path().join("tiny"), aside.path().with_file_name("tiny"));
        output(
            Command::new("rustc")
                .args(["--edition=2024", "-Dwarnings", "-O", "-Cpanic=abort", "-Cstrip=symbols"])
                .args(["-Crelocation-model=static", "-Clink-args=-nostdlib -static", "-o"])
                .args([&built, &project().join("tests/fixtures/tiny.rs")]),
        );
        std::fs::rename(built, &path).unwrap();
        path
    });
    &PATH
}

/// `nest N COMMAND...` runs the command at the end of a chain of N shells.
const NEST: &str = r#"#!/bin/sh
n=$1; shift
[ $((n % 500)) != 0 ] || echo busy
if [ "$n" -gt 1 ]; then nest $((n - 1)) "$@"; else "$@"; fi; true
"#;

/// A sandbox with `tiny`, the same as `bystander`, and `nest` on its PATH.
pub fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.install(tiny(), "tiny");
    sandbox.install(tiny(), "bystander");
    sandbox.script("bin/nest", NEST);
    sandbox
}

/// The pid and the time in nanoseconds of each line on which `tiny` said this word.
pub fn said(text: &str, word: &str) -> Vec<(i32, u64)> {
    let parse = |line: &str| {
        let (pid, time) = line.strip_prefix(word)?.strip_prefix(' ')?.split_once(' ')?;
        Some((pid.parse().ok()?, time.parse().ok()?))
    };
    text.lines().filter_map(parse).collect()
}

/// A number in /proc/PID/status or smaps_rollup, while the process lives.
pub fn proc_field(pid: i32, file: &str, key: &str) -> Option<u64> {
    let text = std::fs::read_to_string(format!("/proc/{pid}/{file}")).ok()?;
    let value = text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
    value.split_whitespace().next()?.parse().ok()
}

/// Oldest first.
pub fn children(pid: i32) -> Vec<i32> {
    let list = std::fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap();
    list.split_whitespace().map(|child| child.parse().unwrap()).collect()
}
