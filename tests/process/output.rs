//! drainit's own lines: never in the way of a stop, and safe whatever they quote.

use nix::fcntl::{F_GETFL, F_SETFL, OFlag, fcntl};
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;
use support::{Run, Sandbox};

const NOISY: &[&str] = &["drainit", "-vv", "--deadline", "1", "app", "60000"];

fn stop_with_stderr(stderr: OwnedFd) {
    let sandbox = Sandbox::new();
    let run = Run::start(sandbox.pid1(NOISY).stderr(stderr));
    run.wait_for("app ready");
    let outcome = run.stop();
    assert_eq!((outcome.code, outcome.events.as_str()), (137, "app ready\napp got TERM\n"));
}

fn filled(fd: OwnedFd) -> OwnedFd {
    fcntl(&fd, F_SETFL(OFlag::O_NONBLOCK)).unwrap();
    let mut file = std::fs::File::from(fd);
    while file.write(&[b'.'; 64]).is_ok() {}
    fcntl(&file, F_SETFL(OFlag::empty())).unwrap();
    file.into()
}

#[test]
fn a_full_stderr_does_not_hold_the_deadline_and_stays_blocking() {
    let (_reader, pipe) = std::io::pipe().unwrap();
    let (_peer, socket) = UnixStream::pair().unwrap();
    let sandbox = Sandbox::new();
    sandbox.fifo("fifo");
    let fifo = std::fs::File::options().read(true).write(true).open(sandbox.path("fifo")).unwrap();
    for stderr in [pipe.into(), socket.into(), fifo.into()].map(filled) {
        stop_with_stderr(stderr.try_clone().unwrap());
        assert_eq!(fcntl(&stderr, F_GETFL).unwrap() & libc::O_NONBLOCK, 0);
    }
}

#[test]
fn a_broken_stderr_is_survived_and_its_sigpipe_is_not_forwarded() {
    let sandbox = Sandbox::new();
    let (_, broken) = std::io::pipe().unwrap();
    let run =
        Run::start(sandbox.pid1(&["drainit", "-vv", "--deadline", "1", "app", "--record"]).stderr(broken));
    run.wait_for("app ready");
    let outcome = run.stop();
    assert_eq!((outcome.code, outcome.events.as_str()), (137, "app ready\napp got 15.\n"));
}

#[test]
fn a_full_disk_as_stderr_is_survived() {
    stop_with_stderr(std::fs::File::options().write(true).open("/dev/full").unwrap().into());
}

#[test]
fn a_slow_stdout_behind_tee_gets_every_byte() {
    const LAST_WORDS: usize = 140_000;
    let sandbox = Sandbox::new();
    let server = format!(
        r#"$SIG{{TERM}} = sub {{ print "." x {LAST_WORDS}; exit 7 }}; warn "perl ready\n"; sleep 60"#
    );
    sandbox.write("server.pl", server);
    let (mut slow, stdout) = std::io::pipe().unwrap();
    let argv = ["drainit", "--deadline", "30", "sh", "-c", "perl server.pl | tee log"];
    let run = Run::start(sandbox.pid1(&argv).stdout(stdout));
    // 25 kB a second.
    let reader = std::thread::spawn(move || {
        let read = || {
            std::thread::sleep(Duration::from_millis(40));
            slow.read(&mut [0; 1000]).ok().filter(|&length| length > 0)
        };
        std::iter::from_fn(read).sum::<usize>()
    });
    run.wait_for("perl ready");
    run.settle();
    let outcome = run.stop();
    assert_eq!((outcome.code, reader.join().unwrap()), (7, LAST_WORDS), "{outcome:#?}");
}

#[test]
fn a_file_as_stderr_gets_the_lines_in_order() {
    let sandbox = Sandbox::new();
    sandbox.shell("exec drainit -v sh -c 'sleep .2; echo mine >&2' 2>log").finish();
    let log = sandbox.read("log");
    assert!(
        log.starts_with("drainit: started sh (pid 2)\nmine\ndrainit: sh (pid 2) exited with 0\n"),
        "{log}"
    );
}

#[test]
fn closed_stdio_stays_closed_for_the_app() {
    let sandbox = Sandbox::new();
    let check = "for fd in 0 1 2; do test -e /proc/$$/fd/$fd && exit 1; done; exit 5";
    assert_eq!(sandbox.shell(&format!("exec drainit -vv sh -c '{check}' <&- >&- 2>&-")).finish().code, 5);
}

const AWKWARD_NAME: &str = r#"perl -e '$0 = "a) (\"\\\n\e[1m\xff"; $SIG{TERM} = sub {}; $| = 1; print "odd ready\n"; sleep 9 for 1..9' hunter2"#;

#[test]
fn a_process_name_is_escaped_in_text_and_no_argument_is_shown() {
    let outcome = Sandbox::new().serve(&format!("drainit --deadline .3 {AWKWARD_NAME}")).stop();
    outcome.assert_ends(137, &["drainit: killed a) (\"\\\\n\\u{1b}[1m\u{fffd} (pid 2, sleeping)"]);
    assert!(outcome.stderr.lines().count() == 1 && !outcome.stderr.contains("hunter2"), "{outcome:#?}");
}

#[test]
fn a_process_name_survives_as_json() {
    let lines = Sandbox::new()
        .serve(&format!("drainit -vv --log-format json --deadline .3 {AWKWARD_NAME}"))
        .stop()
        .json();
    let kill = lines.iter().find(|line| line["event"] == "kill").unwrap();
    assert_eq!(kill["program"], "a) (\"\\\n\x1b[1m\u{fffd}");
    assert_eq!(
        [&kill["reason"], &kill["state"], &kill["signal"], &kill["level"]],
        ["working", "sleeping", "SIGTERM", "error"]
    );
    assert!(kill["pid"] == 2 && kill["had_ms"].is_u64() && kill["ms"].as_u64() >= Some(300), "{kill}");
}

#[test]
fn the_last_json_line_gives_the_code_and_the_cause() {
    let sandbox = Sandbox::new();
    let ended =
        |line: &str| sandbox.shell(&format!("DRAINIT_LOG_FORMAT=json exec drainit -q {line}")).finish();
    let stopped = |line: &str| sandbox.serve(&format!("drainit --log-format=json {line}")).stop();
    let cases = [
        (ended("sh -c 'exit 3'"), 3, "exited"),
        (ended("sh -c 'kill -9 $$'"), 137, "signalled"),
        (ended("missing"), 127, "exec-failed"),
        (ended("--deadline soon true"), 125, "exec-failed"),
        (sandbox.run(&["drainit", "--bogus\n", "5", "--log-format", "json", "true"]), 125, "exec-failed"),
        (stopped("app 0"), 7, "stopped"),
        (stopped("--deadline .2 app 60000"), 137, "deadline"),
    ];
    for (outcome, code, cause) in cases {
        assert_eq!(outcome.json().iter().filter(|line| line["event"] == "exit").count(), 1);
        let last = outcome.stderr.lines().last().unwrap();
        assert!(last.starts_with(&format!(r#"{{"event":"exit","code":{code},"cause":"{cause}","#)), "{last}");
        assert_eq!(outcome.code, code);
    }
}

#[test]
fn verbose_gives_each_stage_with_its_time_and_each_decision_with_its_reason() {
    let sandbox = Sandbox::new();
    let line = "--pre-stop true --delay .2 --post-stop true sh -c 'app 0 | cat; true'";
    let start = |options| {
        let run = sandbox.serve(&format!("drainit {options} {line}"));
        run.settle();
        run.stop()
    };
    let lines = start("-v --log-format json").json();
    let mut events: Vec<_> =
        lines.iter().map(|line| line["event"].as_str().unwrap()).filter(|event| *event != "ended").collect();
    events.dedup();
    assert_eq!(events, ["start", "stop", "hook", "delay", "signal", "decide", "hook", "exit"]);
    let times: Vec<_> = lines[1..].iter().map(|line| line["ms"].as_u64().unwrap()).collect();
    assert!(times.is_sorted() && times[0] == 0 && times[times.len() - 1] >= 200, "{times:?}");

    start("-v").assert_ends(
        7,
        &[
            "drainit: +0.000s SIGTERM requests a stop; the deadline is in 8s\n",
            "sh (pid 2): frozen and looked through (",
            "): gets SIGTERM (an app)",
            "): waits for its writers (",
        ],
    );
}

#[test]
fn quiet_keeps_errors_and_drops_warnings() {
    let outcome =
        Sandbox::new().serve("env DRAINIT_TYPO=1 drainit -q --pre-stop false --deadline .5 app 60000").stop();
    assert!(
        outcome.stderr.starts_with("drainit: killed app") && outcome.stderr.lines().count() == 1,
        "{outcome:#?}"
    );
}
