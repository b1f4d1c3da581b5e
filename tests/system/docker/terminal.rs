//! `docker run -it`: the terminal belongs to the shell or the REPL.

use super::container::{Container, docker};
use super::images::GLIBC;
use support::eventually;

const CTRL_C: &str = "\x03";
const CTRL_Z: &str = "\x1a";

#[test]
fn bash_has_job_control() {
    let mut container = Container::on_terminal(&[&GLIBC, "bash"]);
    let wait_for_job = |state: &str| {
        let is_job = |row: &String| row.split_whitespace().eq([state, "sleep"]);
        eventually(state, || container.ps("stat,comm").iter().any(is_job).then_some(()));
    };
    container.wait_until_up("# ");
    container.press("sleep 120\r");
    wait_for_job("S+");
    container.press(CTRL_Z);
    container.wait_for("Stopped");
    container.press("fg\r");
    wait_for_job("S+");
    container.press(CTRL_C);
    container.wait_until("a third prompt", |heard| heard.stdout.matches("# ").count() >= 3);
    container.press("exit\r");
    let outcome = container.finish();
    assert!(outcome.code == 130 && !outcome.stdout.contains("no job control"), "{outcome:#?}");
}

/// Python, asleep at its prompt, with a deadline that would soon show.
fn python() -> Container {
    let container = Container::on_terminal(&["-eDRAINIT_DEADLINE=200ms", &GLIBC, "python3"]);
    container.wait_until_up(">>> ");
    eventually("Python to read", || (container.ps("state") == ["S", "S"]).then_some(()));
    container
}

#[test]
fn ctrl_c_at_a_python_prompt_starts_no_deadline() {
    let mut container = python();
    container.press(CTRL_C);
    container.wait_for("KeyboardInterrupt");
    container.press("import os, time; time.sleep(2); os._exit(5)\r");
    let outcome = container.finish();
    assert_eq!((outcome.code, outcome.stdout.matches("KeyboardInterrupt").count()), (5, 1), "{outcome:#?}");
}

#[test]
fn control_an_int_from_docker_does_start_it() {
    let mut container = python();
    docker(&["kill", "--signal=INT", &container.name]);
    assert_eq!(container.finish().code, 137);
}
