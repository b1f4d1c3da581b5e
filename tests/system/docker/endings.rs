//! Three endings that Docker shows alike, as `Exited (137)`, are told apart.

use super::container::{Container, docker};
use super::images::GLIBC;
use serde_json::Value;
use support::Outcome;

const GLUTTON: &str = "python3 -c 'b\"x\" * (256 << 20)'";

fn limited(format: &str, script: &str) -> Container {
    let format = format!("-eDRAINIT_LOG_FORMAT={format}");
    let limits = ["-m48m", "--memory-swap=48m", "-eDRAINIT_DEADLINE=1s"];
    Container::run(&[&limits[..], &[&format, &GLIBC, "sh", "-c", script]].concat())
}

#[track_caller]
fn assert_cause(outcome: Outcome, cause: &str) {
    let last: Value = serde_json::from_str(outcome.stderr.lines().last().unwrap_or_default()).unwrap();
    assert!(outcome.code == 137 && last["code"] == 137 && last["cause"] == cause, "{outcome:#?}");
}

#[test]
fn an_oom_kill() {
    assert_cause(limited("json", &format!("exec {GLUTTON}")).finish(), "oom");
}

#[test]
fn an_oom_kill_behind_a_shell() {
    assert_cause(limited("json", &format!("{GLUTTON}; exit $?")).finish(), "oom");
}

#[test]
fn an_oom_kill_of_an_app_whose_start_script_ran_many_commands() {
    let script = format!("i=0; while [ $((i += 1)) -le 500 ]; do sh -c true; done; exec {GLUTTON}");
    assert_cause(limited("json", &script).finish(), "oom");
}

#[test]
fn the_text_for_an_oom_kill_has_the_limit() {
    let outcome = limited("text", &format!("exec {GLUTTON}")).finish();
    assert!(outcome.stderr.contains("memory") && outcome.stderr.contains("48 MiB"), "{outcome:#?}");
}

#[test]
fn someones_kill_9() {
    let mut container = limited("json", "echo $$ >/tmp/pid; echo up; exec sleep 120");
    container.wait_until_up("up");
    docker(&["exec", "-d", &container.name, "sh", "-c", "kill -9 $(cat /tmp/pid)"]);
    assert_cause(container.finish(), "signalled");
}

#[test]
fn a_deadline_kill() {
    let mut container = limited("json", "trap '' TERM; echo up; exec sleep 120");
    container.wait_until_up("up");
    assert_cause(container.stop(&["-t60"]), "deadline");
}

#[test]
fn a_kill_9_after_a_workers_oom_kill() {
    let mut container = limited("json", &format!("{GLUTTON}; echo $$ >/tmp/pid; echo up; exec sleep 120"));
    container.wait_until_up("up");
    assert!(container.so_far().stderr.contains("Killed"));
    docker(&["exec", "-d", &container.name, "sh", "-c", "kill -9 $(cat /tmp/pid)"]);
    assert_cause(container.finish(), "signalled");
}
