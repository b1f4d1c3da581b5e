//! With a controlling terminal as PID 1, or as its child: `docker run -it`, and with `--init`.

use super::{drained_on, start};
use support::Sandbox;
use support::pty::{BASH, CTRL_C, CTRL_D, CTRL_Z, Console};

#[test]
fn bash_has_job_control() {
    let sandbox = Sandbox::new();
    let mut console = Console::pid1(&sandbox, &[&["drainit", "--deadline", "100ms"][..], &BASH].concat());
    assert_eq!(console.prompt(), (0, String::new()));
    console.run.settle();
    console.pty.press(CTRL_C);
    assert_eq!(console.prompt().0, 130);
    start(&mut console, "app", "app ready");
    console.pty.press(CTRL_Z);
    assert_eq!(console.prompt().0, 128 + libc::SIGTSTP);
    console.enter("fg");
    console.run.wait_for_process("app");
    console.pty.press(CTRL_C);
    assert_eq!(console.prompt().0, 7);
    console.enter("exit 3");
    let outcome = console.run.finish();
    assert_eq!((outcome.code, outcome.events), (3, drained_on("INT")));
}

#[test]
fn ctrl_c_at_a_python_prompt_starts_no_deadline() {
    for outer in [&[][..], &["tini", "--"], &["drainit", "--"]] {
        let sandbox = Sandbox::new();
        let python = ["drainit", "--deadline", "100ms", "/usr/bin/python3", "-q"];
        let mut console = Console::pid1(&sandbox, &[outer, &python].concat());
        console.pty.expect(">>> ");
        console.run.settle();
        console.pty.press(CTRL_C);
        console.pty.expect("KeyboardInterrupt\r\n>>> ");
        console.pty.press("import time; time.sleep(1); print(6 * 7)\n");
        console.pty.expect("42\r\n>>> ");
        console.pty.press(CTRL_D);
        assert_eq!(console.run.finish().code, 0, "{outer:?}");
        assert_eq!(console.pty.transcript().matches("KeyboardInterrupt").count(), 1);
    }
}

fn ready(sandbox: &Sandbox, script: &str) -> Console {
    let console = Console::pid1(sandbox, &["drainit", "--deadline", "60", "dash", "-c", script]);
    console.run.wait_for("app ready");
    console.run.settle();
    console
}

#[test]
fn ctrl_c_is_one_int_and_the_app_may_finish() {
    for script in ["exec app", "app; exit"] {
        let sandbox = Sandbox::new();
        let mut console = ready(&sandbox, script);
        console.pty.press(CTRL_C);
        assert_eq!(console.run.finish().events, drained_on("INT"), "{script}");
    }
}

#[test]
fn a_hang_up_and_a_resize_reach_the_app_once() {
    for script in ["exec app >/dev/null", "app >/dev/null; exit"] {
        let sandbox = Sandbox::new();
        let mut console = ready(&sandbox, script);
        console.pty.stty(&["cols", "100"]);
        console.run.wait_for("app got WINCH");
        console.pty.hang_up();
        console.run.wait_for("app got HUP");
        console.run.settle();
        let outcome = console.run.stop();
        assert_eq!(outcome.events, "app ready\napp got WINCH\napp got HUP\napp got TERM\napp done\n");
        assert_eq!(outcome.code, 7);
    }
}

#[test]
fn a_hang_up_ends_bash_and_its_job() {
    let sandbox = Sandbox::new();
    let mut console = Console::pid1(&sandbox, &[&["drainit"][..], &BASH].concat());
    console.prompt();
    console.enter("sleep 100");
    console.run.wait_for_process("sleep");
    console.pty.hang_up();
    assert_eq!(console.run.finish().code, 128 + libc::SIGHUP);
}

/// drainit is in the group that `kill 0` signals, and must not take that for a second request.
#[test]
fn a_trap_that_runs_kill_0_stops_the_app_once() {
    for trap in ["trap '' TERM; kill 0; wait \\$!; exit \\$?", "trap - TERM; kill 0"] {
        let script = format!("trap \"{trap}\" TERM; app & wait");
        let sandbox = Sandbox::new();
        let console = ready(&sandbox, &script);
        let outcome = console.run.stop();
        assert_eq!((outcome.code, outcome.events), (7, drained_on("TERM")), "{script}");
    }
}

#[test]
fn an_exit_trap_that_runs_kill_0_stops_the_app_once() {
    let sandbox = Sandbox::new();
    let mut console = ready(&sandbox, "trap 'trap \"\" TERM; kill 0; wait' EXIT; app & read line; exit 3");
    console.pty.press("\n");
    let outcome = console.run.finish();
    assert_eq!((outcome.code, outcome.events), (3, drained_on("TERM")));
}

#[test]
fn a_stop_works_on_an_app_that_ctrl_z_may_have_suspended() {
    let sandbox = Sandbox::new();
    let mut console = ready(&sandbox, "app; exit");
    console.pty.press(CTRL_Z);
    console.pty.expect("^Z");
    console.run.settle();
    let outcome = console.run.stop();
    assert_eq!((outcome.code, outcome.events), (7, drained_on("TERM")));
}
