//! `--pre-stop`, `--delay`, `--signal-by` and `--post-stop`.

use std::time::Duration;
use support::{Run, Sandbox};

const DRAINED: &str = "app ready\napp got TERM\napp done\n";

#[test]
fn the_stages_run_in_order_and_the_app_serves_until_its_signal() {
    let sandbox = Sandbox::new();
    let hooks = "--pre-stop 'echo pre >>$EVENTS' --post-stop 'echo post $DRAINIT_EXIT_CODE $PWD >>$EVENTS'";
    let outcome = sandbox.serve(&format!("env DRAINIT_EXIT_CODE=old drainit {hooks} --delay 1 app 0")).stop();
    assert_eq!(
        outcome.events,
        format!("app ready\npre\napp got TERM\napp done\npost 7 {}\n", sandbox.dir().display())
    );
    assert!(
        outcome.code == 7 && outcome.took >= Duration::from_secs(1) && outcome.stderr.is_empty(),
        "{outcome:#?}"
    );
}

#[test]
fn plain_words_need_no_shell_and_shell_syntax_is_refused_without_one() {
    let sandbox = Sandbox::new();
    let without_shell = |hook| {
        let script = format!("mount --bind /dev/null /bin/sh && exec drainit --post-stop '{hook}' true");
        Run::start(&mut sandbox.privileged_pid1(&["bash", "-c", &script])).finish()
    };
    assert_eq!(without_shell(" printf  %s+%s a=1 b\r").stdout, "a=1+b");
    without_shell("true && true")
        .assert_ends(125, &["--post-stop has shell syntax, and there is no /bin/sh"]);
}

#[test]
fn a_hook_that_fails_is_logged_and_changes_nothing() {
    let cases = [
        ("false", "hook exited with 1"),
        ("exit 3", "hook exited with 3"),
        ("kill -9 $$", "hook died of SIGKILL"),
        ("./missing", "could not be run"),
    ];
    for (hook, line) in cases {
        for option in ["pre-stop", "post-stop"] {
            let outcome = Sandbox::new().serve(&format!("drainit --{option} '{hook}' app 0")).stop();
            outcome.assert_ends(7, &[&format!("the {option} "), line]);
            assert_eq!(outcome.events, DRAINED);
        }
    }
}

#[test]
fn a_hook_whose_program_is_missing_is_pointed_out_at_the_start() {
    Sandbox::new()
        .serve("drainit --pre-stop 'dereg now' app")
        .wait_for("the pre-stop hook will fail unless 'dereg' can be");
}

#[test]
fn a_pre_stop_hook_that_hangs_or_floods_leaves_the_app_its_share() {
    for hook in [
        "sleep 60",
        "trap \"\" TERM; sleep 60; true",
        "yes >/dev/null",
        "head -c 9999999 /dev/zero; sleep 60",
    ] {
        let outcome = Sandbox::new()
            .serve(&format!("drainit --deadline 30 --signal-by 1 --pre-stop '{hook}' app"))
            .stop();
        outcome.assert_ends(7, &["the pre-stop hook was killed after"]);
        assert_eq!((outcome.events.as_str(), outcome.stderr.lines().count()), (DRAINED, 1));
    }
}

#[test]
fn the_signal_comes_at_two_thirds_of_the_deadline_by_default() {
    let lines = Sandbox::new()
        .serve("drainit -v --log-format json --deadline 4.5 --pre-stop 'sleep 60' app 0")
        .stop()
        .json();
    let at = lines.iter().find(|line| line["event"] == "signal").unwrap()["ms"].as_u64().unwrap();
    assert!((3000..4500).contains(&at), "{at}");
}

#[test]
fn what_a_hook_forks_is_not_taken_for_the_app() {
    let stubborn = "app 60000 --name forked --exit 1 >out";
    for fork in
        [format!("{stubborn} &"), format!("setsid {stubborn} &"), "env -i $(which app) 60000 >out &".into()]
    {
        for option in ["pre-stop", "post-stop"] {
            let hook = format!("{fork} until grep -qs ready out; do :; done");
            let outcome =
                Sandbox::new().serve(&format!("drainit --deadline 60 --{option} '{hook}' app 0")).stop();
            outcome.assert_ends(7, &["killed app (pid ", "which a hook left running"]);
            assert!(
                !outcome.events.contains("forked got") && outcome.took < Duration::from_secs(30),
                "{outcome:#?}"
            );
        }
    }
}

#[test]
fn a_hook_does_not_take_the_apps_stdin() {
    let outcome =
        Sandbox::new().shell("echo input | drainit --post-stop 'readlink /proc/self/fd/0' true").finish();
    assert_eq!(outcome.stdout, "/dev/null\n");
}

#[test]
fn when_the_app_exits_in_an_early_stage_the_waits_are_skipped() {
    let scripts = ["echo $$ >pid; exec app 0", "app 0 & echo $! >pid; tail -f /dev/null"];
    for (script, code) in scripts.into_iter().zip([7, 143]) {
        let sandbox = Sandbox::new();
        let run = sandbox.serve(&format!(
            "drainit --deadline 200 --delay 100 --pre-stop 'sleep .3; kill $(cat pid)' sh -c '{script}'"
        ));
        run.settle();
        let outcome = run.stop();
        assert_eq!((outcome.code, outcome.events.as_str(), outcome.stderr.as_str()), (code, DRAINED, ""));
    }
}

#[test]
fn a_pre_stop_hook_does_not_long_outlive_the_app() {
    let outcome =
        Sandbox::new().serve("drainit --deadline never --pre-stop 'kill 2; sleep 200' app 0").stop();
    outcome.assert_ends(7, &["The app is gone"]);
}

#[test]
fn post_stop_runs_after_every_ending() {
    let sandbox = Sandbox::new();
    let init = "drainit --deadline 1 --post-stop-time 20 --post-stop 'printenv DRAINIT_EXIT_CODE'";
    let ended = |command| sandbox.shell(&format!("exec {init} {command}")).finish();
    let killed = sandbox.serve(&format!("{init} app 60000")).stop();
    for (outcome, code) in
        [(ended("true"), 0), (ended("sh -c 'kill -SEGV $$'"), 139), (ended("missing"), 127), (killed, 137)]
    {
        assert_eq!((outcome.code, outcome.stdout.lines().last()), (code, Some(&*code.to_string())));
    }
}

#[test]
fn post_stop_is_ended_at_its_time_past_the_deadline() {
    let outcome =
        Sandbox::new().serve("drainit --deadline 1 --post-stop-time .5 --post-stop 'sleep 200' app 0").stop();
    outcome.assert_ends(7, &["the post-stop hook was killed after", "DRAINIT_POST_STOP_TIME"]);
    assert!(outcome.took >= Duration::from_millis(1500));
}

#[test]
fn under_another_drainit_each_hook_runs_once() {
    let hooks = "DRAINIT_PRE_STOP='echo pre' DRAINIT_POST_STOP='echo post' DRAINIT_LOG_FORMAT=json";
    let outcome = Sandbox::new().serve(&format!("env {hooks} drainit -- bin/drainit -- app 0")).stop();
    assert_eq!(
        (outcome.code, outcome.stdout.as_str()),
        (7, "app ready\npre\napp got TERM\napp done\npost\n")
    );
    assert_eq!(outcome.json().len(), 1);
}
