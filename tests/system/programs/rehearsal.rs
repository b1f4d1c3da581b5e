//! `--rehearse` passes the apps that handle a stop, and fails those that don't.

use super::setup::{self, Form, JAVA};
use support::Sandbox;

const REHEARSE: &str = "drainit --rehearse --port 8080 --idle 100ms";
const NO_HANDLER: &str = "require(`node:http`).createServer().listen(8080, `127.0.0.1`)";

/// Returns what the app printed, in each form.
#[track_caller]
fn rehearse(sandbox: &Sandbox, init: &str, command: &str, code: i32, verdict: &[&str]) -> [String; 2] {
    Form::BOTH.map(|form| {
        let outcome = form.start(sandbox, init, command).finish();
        let last = outcome.stderr.rsplit("\n\n").next().unwrap();
        assert!(verdict.iter().all(|words| last.contains(words)), "{outcome:#?}");
        assert_eq!(outcome.code, code, "{outcome:#?}");
        outcome.stdout
    })
}

#[track_caller]
fn drains_and_passes(sandbox: &Sandbox, command: &str, would_exit: i32) {
    let printed = rehearse(sandbox, REHEARSE, command, 0, &["PASS", &format!("exit {would_exit}")]);
    assert!(printed.iter().all(|stdout| stdout.contains("drained\n")), "{printed:?}");
}

#[track_caller]
fn passes_only_when_drained(sandbox: &Sandbox, command: &str, program: &str) {
    rehearse(sandbox, REHEARSE, command, 0, &["PASS", "needed no handler"]);
    // With no port to wait for, the test says when the app is up.
    for form in Form::BOTH {
        let run = form.start(sandbox, "drainit --rehearse --after 1h", command);
        support::eventually("the port", || support::real::is_listening(8080).then_some(()));
        run.stop().assert_ends(1, &[&format!("FAIL {program} (pid "), "without handling", "add --port"]);
    }
}

#[test]
fn a_jvm_with_and_without_a_hook() {
    let sandbox = setup::jvm();
    drains_and_passes(&sandbox, &format!("{JAVA} drain"), 143);
    // With no work in flight, only -Xrs makes it die of the signal.
    rehearse(&sandbox, REHEARSE, &format!("{JAVA} none"), 0, &["PASS", "ran no task"]);
    passes_only_when_drained(&sandbox, &format!("{} drain", JAVA.replace("java", "java -Xrs")), "java");
}

#[test]
fn a_jvm_that_hangs_or_never_starts() {
    let sandbox = setup::jvm();
    let brief = format!("{REHEARSE} --deadline 2s");
    rehearse(
        &sandbox,
        &brief,
        &format!("{JAVA} hang"),
        1,
        &["FAIL", "deadline", "at Service.await(Service.java:"],
    );
    rehearse(&sandbox, REHEARSE, &format!("{JAVA}Missing"), 1, &["FAIL", "exited with 1 before the stop"]);
}

#[test]
fn node() {
    let sandbox = setup::node();
    drains_and_passes(&sandbox, "node server.js", 0);
    sandbox.write("server.js", NO_HANDLER);
    passes_only_when_drained(&sandbox, "node server.js", "node");
}

#[test]
fn npm_start() {
    let sandbox = setup::node();
    drains_and_passes(&sandbox, "npm start", 0);
    sandbox.write("server.js", NO_HANDLER);
    passes_only_when_drained(&sandbox, "npm start", "node");
}

#[test]
fn python() {
    let sandbox = setup::python();
    drains_and_passes(&sandbox, "/usr/bin/python3 drain.py", 0);
    passes_only_when_drained(&sandbox, "/usr/bin/python3 -m http.server --bind 127.0.0.1 8080", "python3");
}

/// The README's recipe for a server with no shutdown code, under the manual's load that follows readiness.
#[test]
fn a_server_with_no_handler_passes_under_load_only_with_the_recipe() {
    let sandbox = setup::python();
    sandbox.script("cgi-bin/slow", "#!/bin/sh\nprintf 'Content-Length: 3\\n\\n'\nsleep .3\necho ok\n");
    let rehearse = |options: &str| {
        let load = "while drainit --probe; do curl -fsS 127.0.0.1:8080/cgi-bin/slow || exit; done";
        let server = "/usr/bin/python3 -m http.server --cgi --bind 127.0.0.1 8080";
        let line = format!("drainit --rehearse --port 8080 {options} --load '{load}' -- {server}");
        sandbox.shell(&format!("DRAINIT_READY=8081 exec {line}")).finish()
    };
    let outcome = rehearse("--delay 2s");
    outcome.assert_ends(0, &["PASS The app needed no handler", "The load ran across the stop and succeeded"]);
    assert!(outcome.stdout.contains("ok\n"), "{outcome:#?}");
    rehearse("--signal-by 0").assert_ends(1, &["FAIL"]);
}
