//! A deadline that is set kills. A guessed one leaves the kill to the platform, and bounds only leftovers.

use support::{Outcome, Sandbox};

const FLY: &str = "FLY_APP_NAME=shop FLY_MACHINE_ID=1781973f4d2e89 FLY_ALLOC_ID=1781973f4d2e89";
const NOMAD: &str = "NOMAD_ALLOC_ID=5456bd7a-9fc0-c0dd-6131-cbee77f57577 NOMAD_TASK_NAME=shop";
const DRAINED: &str = "app ready\napp got TERM\napp done\n";

/// A stop on Fly, whose short default keeps the test short.
fn stop_on_fly(arguments: &str) -> Outcome {
    Sandbox::new().serve(&format!("env {FLY} drainit {arguments}")).stop()
}

#[test]
fn on_fly_and_nomad_a_stop_is_overdue_after_4_seconds_and_may_still_finish() {
    for platform in [FLY, NOMAD] {
        let outcome = Sandbox::new().serve(&format!("env {platform} drainit -v app 6000")).stop();
        outcome.assert_ends(7, &["it is overdue in 4s", "overdue: app (pid 2"]);
        assert_eq!(outcome.events, DRAINED);
    }
}

#[test]
fn settings_that_fit_9_seconds_start_on_fly_and_nomad() {
    let sandbox = Sandbox::new();
    for platform in [FLY, NOMAD] {
        for options in [
            "--delay 5",
            "--delay 8",
            "--signal-by 6",
            "--port 8080 --idle 5",
            "--post-stop true --post-stop-time 5",
            "--post-stop true --delay 7",
        ] {
            let outcome = sandbox.shell(&format!("{platform} exec drainit {options} echo started")).finish();
            assert_eq!((outcome.code, &*outcome.stdout), (0, "started\n"), "{options}: {outcome:#?}");
        }
    }
}

#[test]
fn with_a_post_stop_hook_the_default_kills_so_that_the_hook_can_run() {
    let outcome = stop_on_fly("--post-stop 'echo released' app 60000");
    outcome.assert_ends(137, &["killed app"]);
    assert!(outcome.stdout.ends_with("released\n"), "{outcome:#?}");
}

#[test]
fn as_a_local_command_the_default_kills() {
    let sandbox = Sandbox::new();
    let script = "mkfifo gate; (drainit app 60000 & read go <gate; kill $!; wait $!); exit";
    let run = sandbox.shell(script);
    run.wait_for("app ready");
    sandbox.write("gate", "go\n");
    run.finish().assert_ends(137, &["killed app"]);
}

#[test]
fn killing_a_leftover_never_changes_the_apps_exit_code() {
    let leftover = "(app 60000 --name leftover &)";
    for (options, app) in
        [("", "exec app 0"), ("--deadline 3", "exec app 0"), ("--deadline 3", "app 0; true")]
    {
        let sandbox = Sandbox::new();
        let run = sandbox.serve(&format!("env {FLY} drainit {options} sh -c '{leftover}; {app}'"));
        ["app ready", "leftover ready"].iter().for_each(|ready| run.wait_for(ready));
        let outcome = run.stop();
        outcome.assert_ends(7, &["killed app"]);
        assert!(outcome.events.ends_with("app done\nleftover got TERM\n"), "{outcome:#?}");
    }
}

/// Each leaves its only app behind as a daemon.
const DAEMONS: [&str; 2] =
    ["sh -c '(setsid app 6000 &); exec tail -f /dev/null'", "--follow sh -c 'setsid app 6000 &'"];

#[test]
fn a_daemon_that_is_the_only_app_may_finish_after_a_guessed_deadline() {
    for command in DAEMONS {
        let outcome = stop_on_fly(command);
        assert!(outcome.events == DRAINED && outcome.stderr.contains("overdue"), "{command}: {outcome:#?}");
    }
}

#[test]
fn the_kill_of_a_daemon_that_is_the_only_app_gives_137() {
    for command in DAEMONS {
        stop_on_fly(&format!("--deadline 2 {command}")).assert_ends(137, &["killed app"]);
    }
}
