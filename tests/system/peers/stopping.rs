//! How a stop ends: deadlines, leftovers, scripts, and catatonit's pause.

use super::compare::{ALL, CATATONIT, DUMB_INIT, Differs, Init, PID_1, TINI, compare};
use super::scene::Process;
use libc::{SIGHUP, SIGINT, SIGKILL, SIGSTOP, SIGTERM, SIGUSR1};
use std::time::Duration;
use support::{Outcome, Sandbox, drainit, eventually, sys};

const LEFTOVERS: &str = "What COMMAND leaves running";
const SCRIPTS: &str = "An app behind a script";
const USUAL_DEADLINE: Duration = Duration::from_secs(9);
/// It drains for longer than the usual deadline.
const SLOW_APP: [&str; 2] = ["app", "11000"];

fn ending(outcome: &Outcome) -> String {
    let fate = match outcome {
        _ if outcome.events.contains("app done") => "drained",
        _ if outcome.stderr.contains("killed app") && outcome.took >= USUAL_DEADLINE => {
            "killed at the deadline"
        }
        _ => "lost",
    };
    format!("{} {fate}", outcome.code)
}

/// Sends the init these signals, once the app is ready.
fn stop(line: &str, signals: &[i32]) -> impl Fn(&Init) -> String {
    move |init| {
        let run = init.start(line);
        run.wait_for("app ready");
        let root = Process(run.pid());
        let target = root.find(init.name);
        for &signal in signals {
            root.settle();
            // An earlier signal may have ended it.
            assert!(target.state() == 'Z' || sys::kill(target.0, signal));
        }
        ending(&run.finish())
    }
}

#[test]
fn the_default_deadline_kills_no_app() {
    compare(ALL, "7 drained", &[], stop(&format!("{{init}} {}", SLOW_APP.join(" ")), &[SIGTERM]));
}

#[test]
fn nor_does_it_under_the_engines_names_or_any_other() {
    let sandbox = Sandbox::new();
    let runs = ["docker-init", "podman-init", "init"].map(|name| {
        sandbox.install(drainit(), name);
        let mut run = sandbox.start(&[&[name, "--"][..], &SLOW_APP].concat());
        run.wait_for("app ready");
        run.signal(SIGTERM);
        run
    });
    assert_eq!(runs.map(|run| ending(&run.finish())), ["7 drained"; 3]);
}

#[test]
fn the_variable_sets_a_deadline() {
    let line = "env DRAINIT_DEADLINE=100ms {init} app 3000";
    compare(ALL, "137 lost", &[Differs(ALL, "7 drained", "`DRAINIT_` variables")], stop(line, &[SIGTERM]));
}

/// A script that starts the app, and exits 3 once it is ready.
fn leaves(app: &str) -> impl Fn(&Init) -> String {
    move |init| {
        ending(&init.run(&format!("{{init}} -- sh -c 'mkfifo said; {app} 1<>said & read x <said; exit 3'")))
    }
}

#[test]
fn leftovers_may_finish() {
    compare(ALL, "3 drained", &[Differs(ALL, "3 lost", LEFTOVERS)], leaves("app 4000"));
}

#[test]
fn nothing_stays_behind_outside_a_container() {
    compare(PID_1, "gone", &[Differs(TINI | CATATONIT, "running", LEFTOVERS)], |init| {
        let run = init.start("sh -c '{init} -- sh -c \"sleep 120 &\"; exec tail -f /dev/null'");
        let root = Process(run.pid());
        root.find("tail");
        root.settle();
        if run.processes().contains(&("sleep".to_owned(), 'S')) { "running" } else { "gone" }.to_owned()
    });
}

#[test]
fn leftovers_get_the_usual_deadline_and_commands_code_stands() {
    compare(ALL, "3 killed at the deadline", &[Differs(ALL, "3 lost", LEFTOVERS)], leaves("app 100000"));
}

#[test]
fn an_app_that_its_script_leaves_in_a_stop_is_no_leftover() {
    let line = format!("{{init}} -- sh -c 'trap \"exit 3\" TERM; {} & wait'", SLOW_APP.join(" "));
    compare(ALL, "3 drained", &[Differs(ALL, "3 lost", LEFTOVERS)], stop(&line, &[SIGTERM]));
}

#[test]
fn an_app_behind_a_script_drains() {
    let (line, differences) = ("{init} -- sh -c 'app 4000; exit'", [Differs(ALL, "143 lost", SCRIPTS)]);
    compare(TINI | CATATONIT, "7 drained", &differences, stop(line, &[SIGTERM]));
}

#[test]
fn with_the_group_signalled_the_script_dies_and_the_app_drains() {
    let (line, differences) = ("{init} -- sh -c 'app 4000; exit'", [Differs(ALL, "143 lost", LEFTOVERS)]);
    compare(DUMB_INIT, "143 drained", &differences, stop(line, &[SIGTERM]));
}

#[test]
fn a_reload_passes_through_a_script() {
    let (line, differences) = ("{init} -- sh -c 'app; exit'", [Differs(ALL, "129 lost", SCRIPTS)]);
    compare(TINI | CATATONIT, "7 drained", &differences, stop(line, &[SIGHUP, SIGTERM]));
}

#[test]
fn a_script_that_forwards_is_left_to_it() {
    let line = "{init} -- sh -c 'trap \"kill $!; wait $!; exit 4\" TERM; app & wait'".replace("$!", "\\$!");
    compare(TINI | CATATONIT, "4 drained", &[], stop(&line, &[SIGTERM]));
}

#[test]
fn a_script_that_traps_int_gets_int() {
    for traps in ["trap \"exit 4\" INT", "trap \"exit 4\" INT; trap \"exit 5\" TERM"] {
        compare(ALL, "4", &[], |init| {
            let run = init.start(&format!("{{init}} -- sh -c '{traps}; sleep 120 & wait'"));
            let root = Process(run.pid());
            root.find("sleep");
            root.settle();
            assert!(sys::kill(root.find(init.name).0, SIGINT));
            run.finish().code.to_string()
        });
    }
}

#[test]
fn an_app_that_ignores_int_runs_on() {
    compare(ALL, "app ready\n", &[], |init| {
        let run = init.start("{init} -- env --ignore-signal=INT EVENTS=said app 100000");
        run.wait_for("app ready");
        let root = Process(run.pid());
        root.settle();
        assert!(sys::kill(root.find(init.name).0, SIGINT));
        root.settle();
        init.sandbox.read("said")
    });
}

#[test]
fn a_suspended_app_is_resumed_for_the_stop() {
    compare(ALL, "resumed", &[Differs(ALL, "suspended", "A suspended app")], |init| {
        let run = init.start("{init} app 100000");
        run.wait_for("app ready");
        let root = Process(run.pid());
        let app = root.find("app");
        for (process, signal) in [(app, SIGSTOP), (root.find(init.name), SIGTERM)] {
            assert!(sys::kill(process.0, signal));
            root.settle();
        }
        if app.state() == 'T' { "suspended" } else { "resumed" }.to_owned()
    });
}

#[test]
fn catatonit_pauses_reaps_and_exits_0_on_a_stop() {
    for (arguments, request) in [("-P", SIGTERM), ("-P", SIGINT), ("-P false", SIGTERM)] {
        compare(CATATONIT, "0", &[], |init| {
            let run = init.start(&format!("sh -c 'sleep 120 & exec {{init}} {arguments}'"));
            let root = Process(run.pid());
            let (pause, orphan) = (root.find(init.name), root.find("sleep"));
            for (process, signal) in [(pause, SIGHUP), (pause, SIGUSR1), (orphan, SIGKILL)] {
                root.settle();
                assert_eq!((pause.state(), orphan.state()), ('S', 'S'));
                assert!(sys::kill(process.0, signal));
            }
            eventually("the orphan to be reaped", || orphan.field("State").is_none().then_some(()));
            root.settle();
            assert!(pause.state() == 'S' && sys::kill(pause.0, request));
            run.finish().code.to_string()
        });
    }
}
