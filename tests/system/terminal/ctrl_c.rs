//! Typed at a shell, Ctrl-C requests a stop. The terminal has already sent the INT.

use super::{drained_on, events, start};
use support::Sandbox;
use support::pty::{CTRL_C, CTRL_Z, Console};

/// The exit code, what the terminal showed after Ctrl-C, and the events.
fn interrupt(script: &str, command: &str) -> (i32, String, String) {
    let sandbox = Sandbox::new();
    sandbox.write("script", script);
    let mut console = Console::bash(&sandbox);
    start(&mut console, command, "app ready");
    console.pty.press(CTRL_C);
    let (code, shown) = console.prompt();
    assert!(!console.run.processes().iter().any(|(name, _)| name == "app"), "the app outlived the job");
    (code, shown, events(console))
}

#[track_caller]
fn assert_drains(script: &str, command: &str, signal: &str) {
    let (code, shown, events) = interrupt(script, command);
    assert_eq!((code, events), (7, drained_on(signal)), "{command} on {script:?}: {shown}");
    assert!(!shown.contains("drainit:"), "{shown}");
}

#[test]
fn the_app_gets_one_int() {
    for options in ["", "--scope child", "--scope group", "--stop-signal QUIT", "--delay 5"] {
        assert_drains("", &format!("drainit {options} app"), "INT");
    }
}

#[test]
fn an_app_behind_a_script_gets_one_int_and_the_script_goes_no_further() {
    for shell in ["dash", "bash"] {
        assert_drains("app; exit 3", &format!("drainit {shell} script"), "INT");
        assert_drains("for i in 1 2; do app; done", &format!("drainit {shell} script"), "INT");
    }
}

#[test]
fn a_background_app_behind_a_script_gets_one_term() {
    for shell in ["dash", "bash"] {
        assert_drains("app & wait", &format!("drainit {shell} script"), "TERM");
    }
}

#[test]
fn an_app_in_a_session_of_its_own_gets_one_int() {
    assert_drains("", "drainit setsid app", "INT");
}

#[test]
fn without_drainit_a_background_app_is_left_running() {
    let sandbox = Sandbox::new();
    let mut console = Console::bash(&sandbox);
    start(&mut console, "dash -c 'app & wait'", "app ready");
    console.pty.press(CTRL_C);
    assert_eq!(console.prompt().0, 130);
    console.run.wait_for_process("app");
    assert_eq!(events(console), "app ready\n");
}

#[test]
fn the_deadline_is_kept() {
    for command in ["app 100000", "dash script", "bash script"] {
        let (code, shown, events) =
            interrupt("app 100000; exit 3", &format!("drainit --deadline 2 {command}"));
        assert_eq!((code, events.as_str()), (137, "app ready\napp got INT\n"), "{command}: {shown}");
        assert!(shown.contains("drainit: killed app"), "{shown}");
    }
}

#[test]
fn post_stop_runs() {
    let (code, shown, _) = interrupt("", "drainit --post-stop 'echo hook saw $DRAINIT_EXIT_CODE' app");
    assert!(code == 7 && shown.contains("hook saw 7"), "{code}: {shown}");
}

#[test]
fn a_stop_can_be_suspended_and_a_second_ctrl_c_reaches_the_app() {
    let sandbox = Sandbox::new();
    let mut console = Console::bash(&sandbox);
    start(&mut console, "drainit --deadline 60 app 100000", "app ready");
    console.pty.press(CTRL_C);
    console.run.wait_for("app got INT");
    console.pty.press(CTRL_Z);
    assert!(console.prompt().1.contains("Stopped"));
    console.enter("fg");
    console.run.wait_for_process("app");
    console.pty.press(CTRL_C);
    assert_eq!(console.prompt().0, 99);
}
