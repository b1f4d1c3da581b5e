//! Who gets each signal that is sent to the init.

use super::compare::{ALL, CATATONIT, DUMB_INIT, Differs, Init, PID_1, PLAIN, TINI, compare};
use super::scene::{Process, Scene, WITNESSES};
use libc::{SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGSTOP, SIGTERM, SIGTSTP, SIGUSR1, SIGWINCH};
use std::collections::BTreeMap;
use support::{eventually, sys};

const FORWARDED: &str = "Signals that are passed on";
const SUSPENDED: &str = "child suspended, member suspended";
const ALL_SUSPENDED: &str = "child suspended, init suspended, member suspended";

/// What comes of every signal that can be caught, by fate. The commonest fate comes first, without its list.
fn sweep(init: &Init, line: &str) -> String {
    let mut fates = BTreeMap::<String, Vec<String>>::new();
    let mut stage = None;
    for signal in (1..=64).filter(|signal| ![SIGKILL, SIGSTOP].contains(signal)) {
        let (_, scene) = stage.get_or_insert_with(|| Scene::start(init, line));
        let fate = scene.send(signal).replace(&format!(" {signal}"), "");
        if [SIGTERM, SIGINT].contains(&signal) || fate.contains("suspended") || scene.init.state() != 'S' {
            stage = None;
        }
        fates.entry(fate).or_default().push(signal.to_string());
    }
    let (usual, _) = fates.iter().max_by_key(|(_, signals)| signals.len()).unwrap();
    let others = fates.iter().filter(|(fate, _)| *fate != usual);
    others.fold(usual.clone(), |text, (fate, signals)| format!("{text}; {fate}: {}", signals.join(" ")))
}

/// What comes of each of these signals in turn.
fn send(line: &str, signals: &[i32]) -> impl Fn(&Init) -> String {
    move |init| {
        let (_run, mut scene) = Scene::start(init, line);
        signals.iter().map(|&signal| scene.send(signal)).collect::<Vec<_>>().join("; ")
    }
}

#[test]
fn every_signal_under_tini_and_catatonit() {
    for (line, who) in [("{init} --", "child"), ("{init} -g --", "child, member")] {
        let tini = format!("{who}; nothing: 4 5 6 7 8 11 17 21 22 31 32 33");
        let catatonit = format!("{who}; nothing: 4 5 6 7 8 11 17 20 21 22 31 32 33");
        let differences = [Differs(TINI, &tini, FORWARDED), Differs(CATATONIT, &catatonit, FORWARDED)];
        compare(TINI | CATATONIT, &format!("{who}; nothing: 17"), &differences, |init| sweep(init, line));
    }
}

#[test]
fn every_signal_under_dumb_init() {
    // The kernel lets no PID 1 suspend itself.
    for (place, line, fates) in [
        (PID_1, "{init}", format!("child, member; {SUSPENDED}: 20 21 22")),
        (PLAIN, "{init}", format!("child, member; {ALL_SUSPENDED}: 20 21 22")),
        (PID_1, "{init} -c", "child".to_owned()),
        (PLAIN, "{init} -c", "child; child, init suspended: 20 21 22".to_owned()),
    ] {
        let theirs = format!("{fates}; nothing: 17 32 33");
        let differences = [Differs(DUMB_INIT, &theirs, FORWARDED)];
        compare(DUMB_INIT & place, &format!("{fates}; nothing: 17"), &differences, |init| sweep(init, line));
    }
}

#[test]
fn a_queued_signal_keeps_its_value() {
    compare(ALL, "child 40=1234", &[Differs(ALL, "child 40", FORWARDED)], |init| {
        let (_run, mut scene) = Scene::start(init, "env DUMB_INIT_SETSID=0 {init}");
        assert!(sys::sigqueue(scene.init.0, 40, 1234));
        scene.news()
    });
}

#[test]
fn each_spelling_of_the_scope() {
    let (child, group) = ("child 10; child 15", "child 10, member 10; child 15, member 15");
    for (inits, line, expected) in [
        (TINI, "{init} -sg --", group),
        (TINI, "env TINI_KILL_PROCESS_GROUP=1 {init}", group),
        (TINI, "env TINI_KILL_PROCESS_GROUP=0 {init}", group),
        (TINI, "env TINI_KILL_PROCESS_GROUP= {init}", group),
        (DUMB_INIT, "{init} --single-child --", child),
        (DUMB_INIT, "env DUMB_INIT_SETSID=0 {init}", child),
        (DUMB_INIT, "env DUMB_INIT_SETSID=1 {init}", group),
        (DUMB_INIT, "env DUMB_INIT_SETSID= {init}", group),
        (DUMB_INIT, "env DUMB_INIT_SETSID=1 {init} -c", child),
    ] {
        eprintln!("{line}");
        compare(inits, expected, &[], send(line, &[SIGUSR1, SIGTERM]));
    }
}

#[test]
fn a_peer_is_deaf_to_the_variables_of_another() {
    let line = "env TINI_KILL_PROCESS_GROUP=1 DUMB_INIT_SETSID=0 {init}";
    compare(TINI, "child 10, member 10", &[], send(line, &[SIGUSR1]));
    compare(DUMB_INIT | CATATONIT, "child 10", &[], send(line, &[SIGUSR1]));
}

#[test]
fn dumb_init_rewrites_and_drops() {
    for (line, signals, expected) in [
        ("{init} -r 15:3", &[SIGTERM, SIGTERM][..], "child 3, member 3; child 3, member 3"),
        ("{init} -c --rewrite 15:3 --rewrite=10:12", &[SIGUSR1, SIGTERM], "child 12; child 3"),
        ("{init} -c -r 10:12 -r10:1", &[SIGUSR1], "child 1"),
        ("{init} -c -r 1:15 -r 15:1", &[SIGHUP, SIGTERM], "child 15; child 1"),
        ("{init} -c -r 15:0 -r 28:0", &[SIGTERM, SIGWINCH, SIGINT], "nothing; nothing; child 2"),
        ("{init} -c", &[SIGTERM, SIGINT, SIGHUP], "child 15; child 2; child 1"),
        ("{init}", &[SIGTERM, SIGHUP], "child 15, member 15; child 1, member 1"),
    ] {
        eprintln!("{line}");
        compare(DUMB_INIT, expected, &[], send(line, signals));
    }
}

#[test]
fn a_repeated_term_is_passed_on() {
    compare(TINI | CATATONIT, "child 15; child 15", &[], send("{init}", &[SIGTERM, SIGTERM]));
    let both = "child 15, member 15; child 15, member 15";
    compare(TINI | CATATONIT, both, &[], send("{init} -g", &[SIGTERM, SIGTERM]));
}

#[test]
fn dumb_init_suspends_and_resumes_with_the_app() {
    for (place, suspended) in [(PID_1, SUSPENDED), (PLAIN, ALL_SUSPENDED)] {
        let expected = [suspended, "child 18, member 18"].repeat(2).join("; ");
        compare(DUMB_INIT & place, &expected, &[], send("{init}", &[SIGTSTP, SIGCONT, SIGTSTP, SIGCONT]));
    }
}

#[test]
fn dumb_init_suspends_itself_whatever_tstp_is_rewritten_to() {
    compare(
        DUMB_INIT & PLAIN,
        "child 20, init suspended, member 20",
        &[],
        send("{init} -r 20:20", &[SIGTSTP]),
    );
    compare(DUMB_INIT & PLAIN, "init suspended", &[], send("{init} -r 20:0", &[SIGTSTP]));
}

#[test]
fn tini_p_raises_a_signal_when_the_parent_dies() {
    for (option, expected) in [("", "nothing"), ("-p SIGUSR1", "child 10"), ("-p SIGTERM", "child 15")] {
        compare(TINI & PID_1, expected, &[], |init| {
            let run =
                init.start(&format!("sh -c 'dash -c \"{{init}} {option} {WITNESSES} & wait\"; sleep 120'"));
            let mut scene = Scene::join(init, &run);
            let parent = Process(run.pid()).find("dash");
            assert!(sys::kill(parent.0, SIGKILL));
            eventually("the parent's end", || (parent.state() == 'Z').then_some(()));
            scene.news()
        });
    }
}
