//! After the spawn no failed call is fatal, and the app still gets its signal. The calls are not
//! listed here: a first run records those that drainit makes, and later runs fail them one by one.

use super::strace::{Call, Strace, calls_in};
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;
use support::launchers::case::in_parallel;
use support::stress::subject::{APP, Ended, PLACES, Place, Subject, assert_no_faults};
use support::stress::tiny;
use support::{Sandbox, drainit, eventually, private_network, setting};

/// No kernel fails these for a process that may signal its app, and without them nothing could be done.
const INFALLIBLE: [&str; 3] = ["kill", "rt_sigprocmask", "exit_group"];
/// The same goes for these, except that they may be interrupted.
const WAITS: [&str; 2] = ["rt_sigtimedwait", "wait4"];

const STAGES: &str = "-v --ready 8081 --port 8080 --idle 10ms --signal-by 1 \
    --pre-stop tiny+exit+0 --post-stop tiny+exit+0";

#[derive(Clone, Copy, Debug)]
struct Setting {
    place: Place,
    options: &'static str,
    command: (&'static str, &'static str),
}

impl Setting {
    /// A probe and a stop. Also gives strace's log.
    fn run(&self, sandbox: &Sandbox, injections: &[String]) -> (Ended, String) {
        private_network();
        let _port = TcpListener::bind("127.0.0.1:8080").unwrap();
        let options = format!("--deadline 20 {}", self.options);
        let mut subject = Subject::gated(sandbox, self.place, &options, self.command);
        let strace = Strace::attach(&subject, injections);
        subject.poke();
        subject.run.wait_for("ready");
        // The answer may be what the failure costs.
        if let Ok(mut probe) = TcpStream::connect("127.0.0.1:8081") {
            probe.set_read_timeout(Some(Duration::from_millis(500))).unwrap();
            let _ = probe.write_all(b"GET / HTTP/1.0\r\n\r\n").and_then(|()| probe.read(&mut [0]));
        }
        if strace.last_words().is_none() {
            subject.signal(libc::SIGTERM);
        }
        // A traced PID 1 does not die of a crash, but repeats it for ever.
        let log = eventually("drainit to end", || strace.last_words());
        drop(strace);
        (subject.finish(), log)
    }

    /// A drainit that can't read the tree signals the shell first, and exits with the shell's code.
    fn check(&self, ended: &Ended) -> Result<(), String> {
        ended.check_clean(if self.command.0.is_empty() { &[7] } else { &[7, 143] })
    }

    /// For each kind of call after the spawn: all of them failing, and a sample of them failing once.
    fn injections(&self, sandbox: &Sandbox) -> Vec<String> {
        let (ended, log) = self.run(sandbox, &[]);
        ended.check_clean(&[7]).unwrap();
        let mut calls = calls_in(&log);
        calls.drain(..=calls.iter().position(|call| call.name.starts_with("clone")).expect("no spawn"));
        calls.retain(|call| !INFALLIBLE.contains(&&*call.name));
        calls.sort_by(|a, b| a.name.cmp(&b.name));

        let mut random = fastrand::Rng::with_seed(setting("SEED").unwrap_or(1));
        let mut injections = Vec::new();
        for kind in calls.chunk_by(|a, b| a.name == b.name) {
            let Call { name, nth: first } = &kind[0];
            let waits = WAITS.contains(&&**name);
            let error = if waits { "EINTR" } else { "ENOMEM" };
            let mut whens: Vec<_> = kind.iter().map(|call| call.nth.to_string()).collect();
            random.shuffle(&mut whens[1..]);
            whens.truncate(setting("FAULTS").unwrap_or(3));
            whens.push(format!("{first}+{}", if waits { 2 } else { 1 }));
            injections.extend(whens.iter().map(|when| format!("{name}:error={error}:when={when}")));
        }
        injections
    }
}

fn assert_survives_each_failure(options: &'static str, command: (&'static str, &'static str)) {
    let sandbox = tiny::sandbox();
    let mut cases = Vec::new();
    for setting in PLACES.map(|place| Setting { place, options, command }) {
        cases.extend(setting.injections(&sandbox).into_iter().map(|injection| (injection, setting)));
    }
    let runs = in_parallel(&cases, |(injection, setting)| {
        let (ended, log) = setting.run(&sandbox, std::slice::from_ref(injection));
        (
            setting.check(&ended),
            log.lines().any(|line| line.contains("(INJECTED)") && !line.contains("ENOSYS")),
        )
    });
    let (results, injected): (Vec<_>, Vec<_>) = runs.into_iter().unzip();
    assert_no_faults(&cases, results);
    // A run may make fewer calls than the first did, and so miss its failure.
    let injected = injected.into_iter().filter(|&injected| injected).count();
    println!("{} runs, {injected} with a failed call", cases.len());
    assert!(injected > cases.len() / 2);
}

#[test]
fn with_no_settings() {
    assert_survives_each_failure("", ("", APP));
}

#[test]
fn behind_a_shell() {
    assert_survives_each_failure("", ("dash", "$APP 3>&1 >>$EVENTS | cat; tiny say next"));
}

#[test]
fn with_every_stage() {
    assert_survives_each_failure(STAGES, ("", APP));
}

/// Were the checks to end, the stop would wait for `--signal-by`, which is longer than the test does.
#[test]
fn one_failed_netlink_call_does_not_end_the_port_checks() {
    private_network();
    let (sandbox, listener) = (tiny::sandbox(), TcpListener::bind("127.0.0.1:8080").unwrap());
    for call in ["socket", "sendto", "recvfrom"] {
        let open = (TcpStream::connect("127.0.0.1:8080").unwrap(), listener.accept().unwrap());
        let options = "-v --deadline 300 --port 8080 --idle 10ms --wait-for closed";
        let subject = Subject::ready(&sandbox, Place::Pid1, options, ("", APP));
        let strace = Strace::attach(&subject, &[format!("{call}:error=ENOBUFS:when=1")]);
        subject.signal(libc::SIGTERM);
        subject.run.wait_for("1 connection still open");
        eventually(&format!("{call} to fail"), || strace.log().contains("(INJECTED)").then_some(()));
        drop(open);
        subject.finish().check_clean(&[7]).unwrap();
    }
}

#[test]
fn a_kernel_without_the_newer_calls_loses_nothing() {
    let sandbox = tiny::sandbox();
    let missing = "pidfd_open,pidfd_send_signal,statx,pwritev2,kcmp:error=ENOSYS";
    for place in PLACES {
        let command = ("dash", "nest 2 $APP 3>&1 >>$EVENTS | cat; tiny say next");
        let (ended, log) = Setting { place, options: "-v", command }.run(&sandbox, &[missing.into()]);
        ended.check_clean(&[7]).unwrap();
        ended.require(ended.outcome.stderr.contains("gets SIGTERM"), "no log").unwrap();
        assert!(log.lines().any(|line| line.starts_with("pidfd_open") && line.contains("INJECTED")));
    }
}

#[test]
fn without_a_list_of_them_inherited_descriptors_are_still_closed() {
    let sandbox = tiny::sandbox();
    // The gate's `bin/drainit` is made to open one more descriptor first.
    sandbox.install(drainit(), "real");
    sandbox.script("bin/drainit", "#!/bin/sh\nexec real \"$@\" 7</dev/null\n");
    let mut subject = Subject::gated(&sandbox, Place::Pid1, "", ("", APP));
    let strace = Strace::attach(&subject, &["getdents64:error=ENOMEM:when=1".into()]);
    subject.poke();
    subject.run.wait_for("ready");
    let has_it = |pid| std::fs::read_link(format!("/proc/{pid}/fd/7")).is_ok();
    assert!(has_it(tiny::children(subject.pid)[0]));
    eventually("drainit to close it", || (!has_it(subject.pid)).then_some(()));
    assert!(strace.log().contains("ENOMEM"));
    subject.stop().check_clean(&[7]).unwrap();
}

/// Until then the kernel drops a TERM to PID 1. Only the C runtime's own set-up may come before.
#[test]
fn blocking_signals_is_the_first_act() {
    let setting = Setting { place: Place::Pid1, options: STAGES, command: ("", APP) };
    let calls = calls_in(&setting.run(&tiny::sandbox(), &[]).1);
    let mut names = calls.iter().map(|call| &*call.name).skip_while(|&name| name != "execve").skip(1);
    assert_eq!(names.find(|name| !["arch_prctl", "set_tid_address"].contains(name)), Some("rt_sigprocmask"));
}
