//! `--rehearse`: the verdict, the exit code and the timeline.

use support::{Outcome, Sandbox};

fn rehearse(line: &str) -> Outcome {
    Sandbox::new().shell(&format!("exec drainit --rehearse {line}")).finish()
}

#[test]
fn an_app_that_handles_the_stop_passes_with_a_timeline() {
    let outcome = rehearse("-e 7 sh -c 'app | cat; true'");
    let timeline = [
        "Processes\n  sh (pid 2)\n  ├─ app (pid 3)\n  └─ cat (pid ",
        ")\nTimeline\n   0.000s  SIGTERM requests a stop",
        "app (pid 3): gets SIGTERM",
        "app (pid 3) exited with 7",
        "of 9s used",
        "\nPASS The app handled the stop in ",
        "so this proves little: add --load",
    ];
    outcome.assert_ends(0, &timeline);
    assert!(outcome.events.ends_with("app done\n") && !outcome.stderr.contains('\x1b'));
}

#[test]
fn an_app_that_is_killed_at_the_deadline_fails() {
    rehearse("--deadline .5 app 60000")
        .assert_ends(1, &["FAIL The app was killed at the deadline", "DRAINIT_DEADLINE"]);
}

#[test]
fn an_app_that_dies_of_the_signal_fails() {
    for command in [
        "sleep 60",
        "perl -e 'sleep 60'",
        "sh -c 'perl -e \"sleep 60\"; true'",
        "bash -c 'trap \"exit 0\" TERM; perl -e \"sleep 60\" & wait'",
        "sh -c 'app & perl -e \"sleep 60\"; true'",
        "sh -c '(perl -e \"sleep 60\" &); exec app'",
        "drainit -- sleep 10",
        "-e 9 drainit -- perl -e 'sleep 60'",
    ] {
        rehearse(command).assert_ends(1, &["FAIL ", "without handling it", "--port"]);
    }
}

#[test]
fn an_app_that_handles_the_signal_and_then_raises_it_passes() {
    let handler = r#"$SIG{TERM} = sub { select undef, undef, undef, .4; $SIG{TERM} = "DEFAULT"; kill TERM, $$ }; sleep 9 for 1..9"#;
    rehearse(&format!("perl -e '{handler}'")).assert_ends(0, &["PASS", "would exit 143"]);
}

#[test]
fn an_app_that_crashes_in_the_stop_fails() {
    rehearse("perl -e '$SIG{TERM} = sub { kill SEGV, $$ }; sleep 60'")
        .assert_ends(1, &["died of SIGSEGV during the stop"]);
}

#[test]
fn a_loss_that_the_exit_code_hides_fails_and_names_its_fix() {
    let hidden = |trap: &str, app: &str| format!("bash -c 'trap \"{trap}\" TERM; app {app} & wait'");
    let waits = r"kill \$!; wait; exit 0";
    for (command, says) in [
        (hidden(waits, "--exit 3"), ["exited with 3 during the stop", "add -e 3"]),
        (hidden(waits, "--die-of SIGSEGV"), ["died of SIGSEGV", "ulimit -c"]),
        (hidden(waits, "--die-of SIGPIPE"), ["died of SIGPIPE", "send the output to a file"]),
        (
            hidden(r"kill \$!; sleep 1; kill -9 \$!; exit 0", "60000"),
            ["died of SIGKILL", "kill -9 in the script"],
        ),
        (hidden("exit 0", "--exit 3"), ["exited with 3", "end the trap with wait $pid"]),
    ] {
        rehearse(&command).assert_ends(1, &["FAIL app (pid 3) ", says[0], says[1]]);
    }
}

#[test]
fn a_hook_that_fails_or_is_missing_fails() {
    rehearse("-e 7 --pre-stop missing app 0")
        .assert_ends(1, &["FAIL A hook failed", "no such file", "remove --pre-stop"]);
    rehearse("-e 7 --post-stop false app 0")
        .assert_ends(1, &["FAIL A hook failed", "exited with 1", "remove --post-stop"]);
}

#[test]
fn the_stages_of_an_inner_drainit_are_judged() {
    rehearse("-- drainit -e 7 --pre-stop false -- app 0").assert_ends(1, &["FAIL A hook failed"]);
    rehearse("-- drainit -e 7 --pre-stop true -- app 0").assert_ends(0, &["PASS"]);
}

/// A load that ends with this command once the app has.
fn load_until_the_end(then: &str) -> String {
    format!("-e 7 --post-stop 'touch over' --load 'until [ -e over ]; do sleep .1; done; {then}' app")
}

#[test]
fn the_load_outlives_the_stop_unsignalled_and_decides_the_verdict() {
    let outcome = rehearse(&load_until_the_end("echo load done"));
    outcome.assert_ends(0, &["the load starts in 2s", "PASS", "The load ran across the stop and succeeded"]);
    assert!(
        outcome.stdout.ends_with("app done\nload done\n") && !outcome.stderr.contains("sh (pid"),
        "{outcome:#?}"
    );
    rehearse(&load_until_the_end("exit 3")).assert_ends(1, &["FAIL The load exited with 3", "add --port"]);
}

#[test]
fn a_load_that_misses_the_stop_proves_little_or_fails() {
    rehearse("-e 7 --load true app 0").assert_ends(0, &["PASS", "The load was over before the stop"]);
    rehearse("-e 7 --load false app 0").assert_ends(1, &["FAIL The load exited with 1", "before the stop"]);
    rehearse("-e 7 --load missing app 0").assert_ends(1, &["FAIL The load could not be run: no such file"]);
}

/// drainit is not PID 1 here, so nothing but its own care ends what the load has started.
#[test]
fn nothing_of_the_load_is_left_behind() {
    let load = "--load '(setsid sleep 100 &); timeout 100 sleep 100 & touch started";
    let left = "for _ in $(seq 300); do ps -o comm= -e | grep -qE 'sleep|keeper' || exit 0; read -t .1 <>pipe; done; exit 1";
    for (end, interruption) in [
        ("'", ""),
        ("; wait'", "kill $!; until [ -e over ]; do sleep .1; done; kill $!"),
        ("; wait'", "kill -9 $!"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.fifo("pipe");
        let start = format!("drainit --rehearse --post-stop 'touch over' {load}{end} app 0 &");
        let script =
            format!("{start}\nuntil [ -e started ]; do sleep .1; done\n{interruption}\nwait\n{left}");
        sandbox.shell(&script).finish().assert_ends(0, &[]);
    }
}

#[test]
fn an_image_may_carry_a_load_for_its_rehearsals() {
    let outcome = Sandbox::new().run(&["env", "DRAINIT_LOAD=echo load", "drainit", "echo", "app"]);
    assert_eq!((outcome.code, outcome.stdout.as_str(), outcome.stderr.as_str()), (0, "app\n", ""));
}

#[test]
fn an_app_that_exits_before_the_stop_fails() {
    rehearse("--after 60 true")
        .assert_ends(1, &["FAIL true (pid 2) exited with 0 before the stop", "--follow"]);
    rehearse("--after 60 missing").assert_ends(1, &["not found", "FAIL The app could not be started"]);
}

#[test]
fn variables_start_a_rehearsal_and_json_gives_the_verdict() {
    let variables =
        ["DRAINIT_REHEARSE=1", "DRAINIT_AFTER=1", "DRAINIT_LOG_FORMAT=json", "DRAINIT_PRE_STOP=echo hook"];
    let outcome =
        Sandbox::new().run(&[&["env"], &variables[..], &["drainit", "app", "0", "--exit", "0"]].concat());
    let lines = outcome.json();
    let [.., verdict, exit] = &lines[..] else { panic!("{outcome:#?}") };
    assert!(
        verdict["passed"] == true
            && verdict["verdict"] == "handled"
            && verdict["in_flight"] == false
            && exit["code"] == 0,
        "{outcome:#?}"
    );
    assert_eq!((outcome.code, outcome.stdout.as_str()), (0, "app ready\nhook\napp got TERM\napp done\n"));
}
