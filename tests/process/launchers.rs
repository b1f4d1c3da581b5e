//! The start scripts that need no root and no unusual program. The system suite runs the rest.

use libc::{SIGHUP, SIGINT};
use support::Sandbox;
use support::clean_stops::{all_scripts, assert_all_stop_cleanly, runs_anywhere};

#[test]
fn start_scripts_stop_cleanly() {
    assert_all_stop_cleanly(&all_scripts().into_iter().filter(runs_anywhere).collect::<Vec<_>>());
}

#[test]
fn what_command_leaves_behind_drains_and_the_code_is_commands() {
    let outcome = Sandbox::new().run(&[
        "drainit",
        "sh",
        "-c",
        "app >out & until grep -qs ready out; do sleep .05; done; exit 3",
    ]);
    assert_eq!((outcome.code, outcome.events.as_str()), (3, "app ready\napp got TERM\napp done\n"));
    assert_eq!(outcome.stderr, "");
}

#[test]
fn a_leftover_that_ignores_term_is_killed_and_named_and_the_code_is_commands() {
    let outcome =
        Sandbox::new().run(&["drainit", "--deadline", "2", "sh", "-c", "trap '' TERM; sleep 60 & exit 0"]);
    outcome.assert_ends(0, &["killed sleep (pid 3, sleeping): it ignored SIGTERM"]);
}

#[test]
fn the_last_words_of_a_script_that_fails_get_through_its_logger() {
    let outcome =
        Sandbox::new().run(&["drainit", "bash", "-c", "exec > >(sleep .2; cat); echo FATAL; exit 1"]);
    assert_eq!((outcome.code, outcome.stdout.as_str()), (1, "FATAL\n"));
}

#[test]
fn follow_runs_on_while_the_daemon_lives() {
    let sandbox = Sandbox::new();
    let run = sandbox.serve("drainit -v --follow sh -c 'setsid app & sleep .2'");
    run.wait_for("sh (pid 2) exited with 0");
    run.settle();
    assert_eq!(run.so_far().events, "app ready\n");
    let outcome = run.stop();
    assert_eq!((outcome.code, outcome.events.as_str()), (7, "app ready\napp got TERM\napp done\n"));
}

#[test]
fn an_app_that_inherits_int_ignored_gets_term() {
    let sandbox = Sandbox::new();
    let mut run = sandbox.serve("drainit dash -c 'app 0 & wait'");
    run.signal(SIGINT);
    run.finish().assert_clean_stop();
}

#[test]
fn a_reload_reaches_the_app_and_the_shell_lives() {
    let sandbox = Sandbox::new();
    let mut run = sandbox.serve("drainit dash -c 'app 0; true'");
    run.signal(SIGHUP);
    run.wait_for("app got HUP");
    assert!(run.processes().iter().any(|(name, state)| name == "dash" && *state != 'Z'));
    run.stop().assert_clean_stop();
}

#[test]
fn the_app_gets_the_chosen_stop_signal_and_nothing_else() {
    let outcome = Sandbox::new().serve("drainit --stop-signal QUIT dash -c 'app 0; true'").stop();
    assert_eq!((outcome.code, outcome.events.as_str()), (7, "app ready\napp got QUIT\napp done\n"));
}
