//! `--rehearse`: the verdict, the exit code and the timeline.

use support::{Outcome, Sandbox};

fn rehearse(line: &str) -> Outcome {
    Sandbox::new().shell(&format!("exec drainit --rehearse {line}")).finish()
}

#[test]
fn an_app_that_handles_the_stop_passes_with_a_timeline() {
    let outcome = rehearse("sh -c 'app | cat; true'");
    let timeline = [
        "Processes\n  sh (pid 2)\n  ├─ app (pid 3)\n  └─ cat (pid ",
        ")\nTimeline\n   0.000s  SIGTERM requests a stop",
        "app (pid 3): gets SIGTERM",
        "app (pid 3) exited with 7",
        "of 9s used",
        "\nPASS The app handled the stop in ",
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
fn an_app_that_exits_before_the_stop_fails() {
    rehearse("--after 60 true")
        .assert_ends(1, &["FAIL true (pid 2) exited with 0 before the stop", "--follow"]);
    rehearse("--after 60 missing").assert_ends(1, &["not found", "FAIL The app could not be started"]);
}

#[test]
fn variables_start_a_rehearsal_and_json_gives_the_verdict() {
    let variables =
        ["DRAINIT_REHEARSE=1", "DRAINIT_AFTER=1", "DRAINIT_LOG_FORMAT=json", "DRAINIT_PRE_STOP=echo hook"];
    let outcome = Sandbox::new().run(&[&["env"], &variables[..], &["drainit", "app", "0"]].concat());
    let lines = outcome.json();
    let [.., verdict, exit] = &lines[..] else { panic!("{outcome:#?}") };
    assert!(
        verdict["passed"] == true && verdict["verdict"] == "handled" && exit["code"] == 0,
        "{outcome:#?}"
    );
    assert_eq!((outcome.code, outcome.stdout.as_str()), (0, "app ready\nhook\napp got TERM\napp done\n"));
}
