//! A fault in drainit itself does not take the app down.
//!
//! Cargo's build of drainit can be told to panic. The binary under test can't, so strace gives it the signal
//! that its panics raise, at each of its system calls in turn.

use super::strace::{Strace, calls_in};
use std::fs;
use std::path::Path;
use support::launchers::case::in_parallel;
use support::stress::subject::{APP, Ended, PLACES, Place, Subject, assert_no_faults};
use support::stress::tiny;
use support::{Run, Sandbox, drainit, eventually, private_network, setting};

const FAULTY: &str = env!("CARGO_BIN_EXE_drainit");
const LINE: &str = "drainit: internal error (SIG";
const STAGES: &str =
    "--deadline 20 --ready 8081 --pre-stop true --delay 10ms --port 8080 --idle 10ms --post-stop true";

/// Starts `drainit OPTIONS -- sh -c SCRIPT` with a fault in store.
fn start(fault: &str, options: &str, script: &str) -> (Sandbox, Run) {
    private_network();
    let sandbox = Sandbox::new();
    sandbox.install(Path::new(FAULTY), "faulty");
    sandbox.script("start", format!("#!/bin/bash\n{script}\n"));
    let run = sandbox.shell(&format!("INJECT_FAULT='{fault}' exec faulty {options} -- ./start"));
    run.wait_for("app ready");
    run.settle();
    (sandbox, run)
}

fn assert_stops_cleanly(fault: &str, options: &str, script: &str) {
    let (_sandbox, run) = start(fault, options, script);
    let outcome = run.stop();
    let count = |text| outcome.events.matches(text).count();
    assert_eq!(
        (
            outcome.code,
            count("got TERM"),
            count("app done"),
            count("next"),
            outcome.stderr.matches(LINE).count()
        ),
        (7, 1, 1, 0, 1),
        "{fault}, {script}: {outcome:#?}"
    );
}

#[test]
fn a_rehearsal_that_drainit_could_not_finish_fails() {
    let (_sandbox, run) = start("panic at Send", "--rehearse --after 1h", "exec app --exit 0");
    let outcome = run.stop();
    outcome.assert_ends(1, &[LINE]);
    assert!(outcome.events.ends_with("app done\n"), "{outcome:#?}");
}

#[test]
fn a_panic_or_a_failed_allocation_in_any_stage_leaves_the_app_its_stop() {
    let steps = [
        "Tick",
        "Received",
        "Note(Stopping",
        "RunHook(PreStop",
        "Note(Delaying",
        "CheckPorts",
        "Note(Signalling",
        "Scanned",
        "Send",
        "Watch",
        "Note(Exited",
        "Inquire",
        "Report",
        "RunHook(PostStop",
        "Exit",
    ];
    in_parallel(&steps, |step| {
        for fault in ["panic", "allocation"] {
            assert_stops_cleanly(&format!("{fault} at {step}"), STAGES, "exec app 50");
        }
    });
}

#[test]
fn every_kind_of_fault_is_caught_on_both_threads() {
    in_parallel(&["panic", "allocation", "overflow", "access"], |fault| {
        for thread in ["", "errand-"] {
            assert_stops_cleanly(&format!("{thread}{fault} at Scan"), "", "exec app 50");
        }
    });
}

#[test]
fn what_was_frozen_or_paused_goes_on() {
    let cases = [
        // The app is draining below frozen wrappers.
        ("Watch([4", "sh -c 'app; echo next >>$EVENTS'; echo next >>$EVENTS"),
        // The app is paused, and its shell has yet to get the signal.
        ("Send(Child(2), Signal(15)", "trap 'kill $p' TERM; app & p=$!; wait $p; wait $p"),
        // The same, once the trap has run.
        (
            "Send(Descendant(Id { started: *, pid: 3 }), Signal(18)",
            "trap 'kill $p' TERM; app & p=$!; wait $p; wait $p",
        ),
        // The shell is paused until the app ends.
        ("WatchedExit", "trap 'echo cleanup' EXIT; app --listen any; exit"),
    ];
    in_parallel(&cases, |(step, script)| assert_stops_cleanly(&format!("panic at {step}"), "", script));
}

#[test]
fn a_reader_whose_pipe_was_held_open_gets_the_last_line() {
    let (_sandbox, run) = start("panic at Watch([3", "", "while read line; do echo $line; done < <(app)");
    let outcome = run.stop();
    assert!(outcome.stdout.ends_with("app done\n") && outcome.stderr.contains(LINE), "{outcome:#?}");
}

#[test]
fn afterwards_it_forwards_reaps_and_refuses_probes() {
    let script = "(read <gate &) 2>/dev/null; exec app";
    let (sandbox, mut run) =
        start("panic at Tick", "--ready 8081 -r USR2:HUP", &format!("mkfifo gate; {script}"));
    run.wait_for(LINE);
    for (signal, said) in [(libc::SIGUSR1, "app got USR1"), (libc::SIGUSR2, "app got HUP")] {
        run.signal(signal);
        run.wait_for(said);
    }
    sandbox.write("gate", "\n");
    eventually("the orphan to be reaped", || (run.processes().len() == 2).then_some(()));
    assert!(std::net::TcpStream::connect("127.0.0.1:8081").is_err());
    run.stop().assert_ends(7, &[]);
}

#[test]
fn a_set_deadline_is_kept() {
    in_parallel(&["Tick", "Watch", "Note(Killed"], |step| {
        let (_sandbox, run) = start(&format!("panic at {step}"), "--deadline 1", "exec app 60000");
        let outcome = run.stop();
        outcome.assert_ends(137, &[LINE]);
        assert!(outcome.took.as_secs() >= 1, "{outcome:#?}");
    });
}

#[test]
fn the_lines_are_json_when_asked_for() {
    let (_sandbox, run) = start("access at Tick", "--deadline 100ms --log-format json", "exec app 60000");
    let events = Vec::from_iter(run.stop().json().iter().map(|line| line["event"].clone()));
    assert_eq!(events, ["fault", "fault-kill"]);
}

#[test]
fn daemons_that_are_followed_run_on() {
    let (_sandbox, run) = start("panic at Reaped", "--follow", "app 50 &");
    run.wait_for(LINE);
    assert!(run.stop().events.ends_with("app got TERM\napp done\n"));
}

#[test]
fn the_binary_under_test_has_no_trace_of_the_injection() {
    let has_it = |path: &Path| fs::read(path).unwrap().windows(12).any(|bytes| bytes == b"INJECT_FAULT");
    assert!(has_it(Path::new(FAULTY)));
    assert!(!has_it(drainit()), "set TEST_BINARY to a build from scripts/dist");
}

/// `FAULTS=1000` tries every call, not a sample.
#[test]
fn the_binary_under_test_survives_a_trap_instruction_at_any_call() {
    let sandbox = tiny::sandbox();
    let trap = "trap 'kill $p' TERM; $APP & p=$!; wait $p; wait $p";
    let stop = |place: Place, command, injections: &[String]| -> (Ended, String) {
        let subject = Subject::ready(&sandbox, place, "--deadline 20", command);
        let strace = Strace::attach(&subject, injections);
        subject.signal(libc::SIGTERM);
        let log = eventually("drainit to end", || Some(strace.log()).filter(|log| log.contains("\n+++ ")));
        (subject.finish(), log)
    };
    let mut cases = Vec::new();
    for (place, command) in PLACES.into_iter().zip([("bash", trap), ("", APP)]) {
        let mut calls = calls_in(&stop(place, command, &[]).1);
        // No fault can come between a call that takes or sends a signal and the note that is made of it.
        calls.retain(|call| {
            !call.sends_a_signal()
                && !["rt_sigtimedwait", "wait4", "futex", "exit_group"].contains(&&*call.name)
        });
        fastrand::Rng::with_seed(setting("SEED").unwrap_or(1)).shuffle(&mut calls);
        cases.extend(
            calls.into_iter().take(setting("FAULTS").unwrap_or(12)).map(|call| (place, command, call)),
        );
    }
    let caught = std::sync::atomic::AtomicUsize::new(0);
    let results = in_parallel(&cases, |(place, command, call)| {
        let (ended, _) = stop(*place, *command, &[format!("{}:signal=ILL:when={}", call.name, call.nth)]);
        caught.fetch_add(ended.outcome.stderr.matches(LINE).count(), std::sync::atomic::Ordering::SeqCst);
        ended.check_clean(&[7])
    });
    assert_no_faults(&cases, results);
    // A later run may make fewer calls.
    assert!(2 * caught.into_inner() > cases.len());
}
