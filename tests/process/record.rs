//! What the `exit` event, `--post-stop` and the log tell of a stop.

use serde_json::{Value, json};
use support::Sandbox;

fn exit_event(line: &str) -> Value {
    Sandbox::new().serve(&format!("drainit --log-format json {line}")).stop().json().pop().unwrap()
}

#[test]
fn a_clean_stop_has_its_deadline_its_stages_and_its_hooks() {
    let exit = exit_event("--deadline 100 --pre-stop 'sleep .2' --delay .3 --post-stop false app 400");
    let took = |stage: &str| exit[stage].as_u64().unwrap();
    let stages = ["pre_stop_ms", "delay_ms", "signal_ms", "post_stop_ms"].map(took);
    assert!(stages[0] >= 200 && stages[1] >= 300 && stages[2] >= 400, "{exit}");
    assert!(took("ms").abs_diff(stages.iter().sum()) <= 4 && exit["ports_ms"].is_null(), "{exit}");
    assert_eq!((took("deadline_ms"), &exit["cut"]), (100_000, &json!([])));
    let hooks = json!([
        { "event": "hook", "hook": "pre-stop", "state": "done", "code": 0 },
        { "event": "hook", "hook": "post-stop", "state": "failed", "code": 1 },
    ]);
    assert_eq!(exit["hooks"], hooks);
}

#[test]
fn what_was_cut_is_listed_in_order() {
    let exit = exit_event("--deadline 1.5 --pre-stop 'sleep 60' --delay .5 app 60000");
    let events: Vec<_> = exit["cut"].as_array().unwrap().iter().map(|cut| &cut["event"]).collect();
    assert_eq!(events, ["hook", "delay-cut", "kill"], "{exit}");
    assert_eq!((&exit["cut"][2]["program"], &exit["hooks"][0]["state"]), (&json!("app"), &json!("killed")));
}

#[test]
fn a_crash_in_the_stop_is_a_cut() {
    for (signal, code) in [("SEGV", 139), ("PIPE", 141), ("KILL", 137)] {
        let exit =
            exit_event(&format!("sh -c 'trap \"kill -{signal} $$\" TERM; echo sh ready; sleep 60 & wait'"));
        let [cut] = &exit["cut"].as_array().unwrap()[..] else { panic!("{exit}") };
        assert!(cut["signal"] == format!("SIG{signal}") || cut["code"] == code, "{exit}");
    }
}

#[test]
fn post_stop_is_told_the_cause() {
    let (sandbox, init) =
        (Sandbox::new(), "drainit --post-stop-time 5 --post-stop 'printenv DRAINIT_EXIT_CAUSE'");
    let ended = |command| sandbox.shell(&format!("exec {init} {command}")).finish();
    for (outcome, cause) in [
        (ended("true"), "exited"),
        (ended("sh -c 'kill -SEGV $$'"), "signalled"),
        (ended("missing"), "exec-failed"),
        (sandbox.serve(&format!("{init} app 0")).stop(), "stopped"),
        (sandbox.serve(&format!("{init} --deadline .5 app 60000")).stop(), "deadline"),
    ] {
        assert_eq!(outcome.stdout.lines().last(), Some(cause));
    }
}

#[test]
fn a_stop_that_nearly_missed_its_deadline_gets_a_warning() {
    let outcome = Sandbox::new().serve("drainit --deadline 10 --delay 8.1 app 0").stop();
    outcome.assert_ends(7, &["of its deadline of 10s, with 8.", "s for the delay. Shorten that, or raise"]);
}
