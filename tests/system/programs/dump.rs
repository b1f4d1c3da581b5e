//! `--dump-signal QUIT` shows where a JVM's shutdown hook hung.

use super::setup::{self, Form, JAVA};
use support::{Outcome, Sandbox};

const WHERE_IT_HUNG: &str = "at Service.closeStuckConnection(Service.java:";

fn killed(sandbox: &Sandbox, init: &str, form: Form, suffix: &str) -> Outcome {
    let run = form.start(sandbox, init, &format!("{JAVA} hang{suffix}"));
    run.wait_for("listening");
    let outcome = run.stop();
    assert_eq!(outcome.code, 137, "{outcome:#?}");
    assert!(outcome.stderr.contains("killed java (pid "), "{outcome:#?}");
    outcome
}

fn dumps_its_threads(form: Form, suffix: &str) {
    let outcome = killed(&setup::jvm(), "drainit --deadline 5s --dump-signal QUIT", form, suffix);
    assert_eq!(outcome.stdout.matches("Full thread dump").count(), 1, "{outcome:#?}");
    assert!(outcome.stdout.contains(WHERE_IT_HUNG), "{outcome:#?}");
}

#[test]
fn directly() {
    dumps_its_threads(Form::Exec, "");
}

#[test]
fn behind_a_shell() {
    dumps_its_threads(Form::Shell, "");
}

#[test]
fn through_a_log_file_and_tail() {
    dumps_its_threads(Form::Shell, " >>log & touch log; tail -n +1 -f log");
}

#[test]
fn nothing_is_dumped_unless_asked_for() {
    assert_eq!(killed(&setup::jvm(), "drainit --deadline 1s", Form::Exec, "").stdout, "listening\n");
}

/// QUIT is fatal to node, and so ends it before the deadline does.
#[test]
fn a_death_by_the_dump_signal_is_a_deadline_kill() {
    let sandbox = setup::node();
    sandbox.write("server.js", "process.on('SIGTERM', Date); setTimeout(Date, 120000); console.log('hung')");
    let run = Form::Exec.start(&sandbox, "drainit --deadline 2s --dump-signal QUIT", "node server.js");
    run.wait_for("hung");
    let outcome = run.stop();
    assert_eq!(outcome.code, 137, "{outcome:#?}");
    assert!(outcome.stderr.contains("killed node (pid "), "{outcome:#?}");
}
