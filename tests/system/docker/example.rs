//! Dockerfile.example: a JVM with work in flight.

use super::container::Container;
use super::images::{EXAMPLE, EXAMPLE_WITH_SHELL};
use std::process::{Command, Stdio};
use std::time::Duration;
use support::{Outcome, Run};

const DEADLINE: Duration = Duration::from_secs(9);
const SHELL_FORM: &str = "java -cp /app Service; echo next";

fn service(args: &[&str]) -> Container {
    let container = Container::run(args);
    container.wait_until_up("listening");
    container
}

/// Stops it while a client sends it tasks, five a second, until one is refused.
fn stop_while_busy(mut container: Container) {
    let client = Run::start(
        Command::new("nsenter")
            .args(["--net", "--target", &container.inspect("State.Pid")])
            .args(["curl", "-s", "--noproxy", "*", "--fail", "--fail-early", "--rate", "5/s", "-X", "POST"])
            .args(["--write-out", "%{http_code}\n", "http://127.0.0.1:8080/[1-500]"])
            .stdout(Stdio::piped()),
    );
    container.wait_for("task 3 accepted");
    let outcome = container.stop(&[]);

    let answers = client.finish().stdout;
    assert!(answers.ends_with("202\n503\n"), "{answers}");
    assert_drained(&outcome, answers.matches("202").count());
    assert!(outcome.took < DEADLINE, "{outcome:#?}");
}

#[track_caller]
fn assert_drained(outcome: &Outcome, tasks: usize) {
    let (_, shutdown) = outcome.stdout.split_once("shutdown: refusing new work\n").expect(&outcome.stdout);
    let end = format!(" finished\nshutdown: {tasks} of {tasks} tasks finished\nshutdown: closed\n");
    assert!(shutdown.ends_with(&end), "{outcome:#?}");
    assert_eq!((outcome.code, outcome.stderr.as_str()), (143, ""));
}

#[test]
fn docker_stop_lets_every_accepted_task_finish() {
    let container = service(&["-eTASK_MS=3000", &EXAMPLE]);
    assert_eq!(container.ps("comm"), ["drainit", "java"]);
    assert_eq!(container.ps("uid"), ["65532", "65532"]);
    stop_while_busy(container);
}

#[test]
fn it_needs_no_capability_and_no_writable_file() {
    let locks = ["--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges"];
    stop_while_busy(service(&[&locks[..], &["-eTASK_MS=3000", &EXAMPLE]].concat()));
}

#[test]
fn a_jvm_in_shell_form_drains_too() {
    let container = service(&["-eTASK_MS=3000", &EXAMPLE_WITH_SHELL, "/bin/sh", "-c", SHELL_FORM]);
    assert_eq!(container.ps("comm"), ["drainit", "sh", "java"]);
    stop_while_busy(container);
}

#[test]
fn control_without_drainit_a_jvm_in_shell_form_never_hears_of_the_stop() {
    let outcome = service(&["--entrypoint=/bin/sh", &EXAMPLE_WITH_SHELL, "-c", SHELL_FORM]).stop(&["-t2"]);
    assert_eq!((outcome.code, outcome.stdout.as_str()), (137, "listening on port 8080\n"));
}

#[test]
fn a_hook_that_hangs_is_killed_and_named_before_docker_would_kill_it() {
    let outcome = service(&["-eBACKLOG=1", "-eTASK_MS=600000", &EXAMPLE]).stop(&[]);
    assert!(outcome.stdout.ends_with("shutdown: refusing new work\n"), "{outcome:#?}");
    // Docker's own kill, at 10 s, would have left drainit no time to say this.
    assert!(outcome.stderr.starts_with("drainit: killed java"), "{outcome:#?}");
    assert!(outcome.stderr.contains("DRAINIT_DEADLINE"), "{outcome:#?}");
    assert!(outcome.code == 137 && outcome.took >= DEADLINE, "{outcome:#?}");
}

#[test]
fn a_variable_turns_docker_run_into_a_rehearsal() {
    let rehearse = |more: &[&str]| {
        let settings = ["-eDRAINIT_REHEARSE=1", "-eDRAINIT_PORT=8080", "-eBACKLOG=2"];
        Container::run(&[&settings, more, &[&EXAMPLE]].concat()).finish()
    };
    let in_time = rehearse(&["-eTASK_MS=3000"]);
    assert!(in_time.code == 0 && in_time.stdout.contains("2 of 2 tasks finished"), "{in_time:#?}");
    let too_slow = rehearse(&["-eTASK_MS=600000", "-eDRAINIT_DEADLINE=3s"]);
    assert!(too_slow.code == 1 && too_slow.stderr.contains("killed java"), "{too_slow:#?}");
}
