//! The tree changes while drainit reads it. strace holds drainit at a system call, the test makes
//! the change, and drainit runs on: so each race is lost on purpose, at each point where it can be.

use super::strace::{Call, Strace};
use std::process::{Command, Stdio};
use std::time::Duration;
use support::launchers::case::in_parallel;
use support::stress::subject::{PLACES, Place, Subject, assert_no_faults};
use support::stress::tiny::{self, said};
use support::{Run, Sandbox, eventually, output};

/// It exits when it is poked.
const FIRST: &str = "tiny say first gate exit 0";

/// A command in the subject's PID namespace that is no descendant of drainit, as with `docker exec`.
fn enter(subject: &Subject) -> Command {
    let mut command = Command::new("nsenter");
    command.args(["--pid", "--target", &subject.run.pid().to_string()]).stdout(Stdio::piped());
    command
}

/// The namespace's next process gets this pid if it is free. The setting is the writer's namespace's own.
fn offer_pid(subject: &Subject, pid: i32) {
    // Start times are in ticks of 10 ms, and no real pid comes round again within one.
    std::thread::sleep(Duration::from_millis(20));
    output(enter(subject).args(["sh", "-c", &format!("echo {} >/proc/sys/kernel/ns_last_pid", pid - 1)]));
}

fn pid_that_said(subject: &Subject, word: &str) -> i32 {
    subject.run.wait_for(word);
    said(&subject.run.so_far().stdout, word)[0].0
}

/// The script runs FIRST, and starts the app when that exits. The app gets FIRST's pid.
fn assert_wins_at_every_call(script: &str, codes: &[i32]) {
    let sandbox = tiny::sandbox();
    let script = format!("{FIRST}; {script}");
    let start = |place| {
        let mut subject = Subject::gated(&sandbox, place, "--deadline 60", ("dash", &script));
        subject.poke();
        offer_pid(&subject, pid_that_said(&subject, "first"));
        subject
    };
    let mut cases = Vec::new();
    for place in PLACES {
        let subject = start(place);
        let strace = Strace::attach(&subject, &[]);
        subject.stop().check_clean(&[143]).unwrap();
        // The first signal freezes the shell, and then nothing changes.
        let mut calls = strace.calls();
        calls.truncate(calls.iter().position(Call::sends_a_signal).unwrap() + 1);
        let reads = |call: &Call| ["open", "read", "getdents"].iter().any(|name| call.name.starts_with(name));
        calls.retain(|call| reads(call) || call.sends_a_signal());
        cases.extend(calls.into_iter().map(|call| (place, call)));
    }
    let results = in_parallel(&cases, |(place, call)| {
        let mut subject = start(*place);
        let strace = Strace::hold_at(&subject, call);
        subject.signal(libc::SIGTERM);
        strace.wait_for(call);
        subject.poke();
        subject.run.wait_for("ready");
        drop(strace);
        let ended = subject.finish();
        let reused = script.contains("exec") || ended.who_said("ready") == ended.who_said("first");
        ended.require(reused, "the test did not reuse the pid")?;
        ended.check_clean(codes)
    });
    assert_no_faults(&cases, results);
}

#[test]
fn a_shell_forks_the_app() {
    assert_wins_at_every_call("$APP; tiny say next", &[7]);
}

#[test]
fn a_shell_becomes_the_app() {
    assert_wins_at_every_call("exec $APP", &[7]);
}

#[test]
fn a_shell_sets_a_trap() {
    assert_wins_at_every_call("trap 'kill $!; wait $!; exit 3' TERM; $APP & wait", &[3]);
}

/// drainit has chosen a process that is not its child. That exits and is reaped before the signal
/// is sent, and a stranger gets its pid.
fn assert_spares_the_stranger(sandbox: &Sandbox, script: &str, signal: i32, call: &Call) {
    let mut subject = Subject::gated(sandbox, Place::Plain, "--deadline 60", ("dash", script));
    subject.poke();
    let pid = pid_that_said(&subject, "first");
    let strace = Strace::hold_at(&subject, call);
    subject.signal(signal);
    strace.wait_for(call);
    subject.poke();
    let proc = format!("/proc/{}/root/proc/{pid}", subject.run.pid());
    eventually("it to be reaped", || (!std::fs::exists(&proc).unwrap()).then_some(()));
    offer_pid(&subject, pid);
    let mut stranger = enter(&subject);
    let mut stranger =
        Run::start(stranger.arg(tiny::tiny()).args("catch say stranger drain 300000".split(' ')));
    stranger.wait_for(&format!("stranger {pid} "));
    drop(strace);

    subject.poke();
    subject.run.wait_for("code ");
    // Once asleep, it has told of all that it got.
    subject.run.settle();
    stranger.signal(libc::SIGKILL);
    let said = stranger.finish().stdout;
    assert!(!said.contains("usr1") && !said.contains("term"), "{call:?}: {said}");
}

#[test]
fn a_stranger_with_a_reused_pid_is_not_signalled() {
    let sandbox = tiny::sandbox();
    for call in ["pidfd_open", "pidfd_send_signal"].map(Call::first) {
        // `su` is not frozen in a stop, nor is a shell in a reload, so each can reap.
        let app = "$PWD/bin/tiny catch say first gate exit 0";
        assert_spares_the_stranger(&sandbox, &format!("exec su -c \"exec {app}\""), libc::SIGTERM, &call);
        assert_spares_the_stranger(&sandbox, &format!("{app}; read line"), libc::SIGUSR1, &call);
    }
}
