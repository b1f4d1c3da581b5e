//! Receiving and forwarding signals.

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGSTOP, SIGTERM, SIGUSR1};
use support::{Sandbox, eventually, sys};

#[test]
fn every_signal_that_can_be_forwarded_is() {
    let sandbox = Sandbox::new();
    for command in ["app --record", "sh -c 'app --record; true'"] {
        let mut run = sandbox.serve(&format!("drainit --stop-on 64 -- {command}"));
        let mut expected = "app ready\n".to_owned();
        // A shell catches INT for its own use, so there it is the shell's.
        let skipped = [SIGKILL, SIGSTOP, SIGCHLD, if command.starts_with("sh") { SIGINT } else { 0 }];
        for signal in (1..64).filter(|signal| !skipped.contains(signal)) {
            run.signal(signal);
            expected += &format!("app got {signal}.\n");
            run.wait_for(&expected);
        }
        assert_eq!(run.so_far().stderr, "");
    }
}

#[test]
fn real_time_signals_keep_their_values_their_order_and_their_number() {
    let sandbox = Sandbox::new();
    for command in ["app --record", "sh -c 'app --record; true'"] {
        let run = sandbox.serve(&format!("drainit -- {command}"));
        let pid = run.pid();
        let values = (0..200).map(|value| value << 33 | value);
        values.clone().for_each(|value| assert!(sys::sigqueue(pid, 34, value)));
        run.wait_for(&values.map(|value| format!("app got 34 with {value}.\n")).collect::<String>());
    }
}

#[test]
fn a_term_that_was_pending_before_drainit_started_stops_the_app() {
    let outcome = Sandbox::new().run(&[
        "perl",
        "-MPOSIX",
        "-e",
        "sigprocmask(SIG_BLOCK, POSIX::SigSet->new(SIGTERM)); kill TERM, $$; exec qw(drainit sleep 60)",
    ]);
    assert_eq!((outcome.code, outcome.stderr.as_str()), (143, ""));
}

#[test]
fn an_inherited_ignored_sigchld_loses_no_status() {
    assert_eq!(Sandbox::new().run(&["env", "--ignore-signal=CHLD", "drainit", "sh", "-c", "exit 9"]).code, 9);
}

#[test]
fn the_app_gets_an_empty_mask_and_the_ignores_that_came() {
    let status = ["grep", "-E", "Sig(Blk|Ign)", "/proc/self/status"];
    let outcome = Sandbox::new()
        .run(&[&["env", "--block-signal=TERM", "--ignore-signal=HUP", "drainit"], &status[..]].concat());
    // glibc's posix_spawn leaves signals 32 and 33 ignored in whatever a test starts.
    let set = |line: &str| u64::from_str_radix(&line[8..], 16).unwrap() & !(3 << 31);
    assert_eq!(outcome.stdout.lines().map(set).collect::<Vec<_>>(), [0, 1]);
}

#[test]
fn a_term_inherited_blocked_or_ignored_still_stops_the_app() {
    for inherited in ["--block-signal=TERM", "--ignore-signal=TERM"] {
        Sandbox::new().serve(&format!("env {inherited} drainit app 0")).stop().assert_clean_stop();
    }
}

#[test]
fn int_requests_a_stop_and_the_app_gets_int() {
    let sandbox = Sandbox::new();
    let mut run = sandbox.serve("drainit --deadline 1 app 60000");
    run.signal(SIGINT);
    let outcome = run.finish();
    outcome.assert_ends(137, &["after SIGINT"]);
    assert_eq!(outcome.events, "app ready\napp got INT\n");
}

#[test]
fn stop_on_chooses_what_requests_a_stop_and_the_rest_is_forwarded() {
    let sandbox = Sandbox::new();
    let mut run = sandbox.serve("drainit -v --stop-on usr1,hup --stop-signal quit --deadline 1 app --record");
    run.signal(SIGTERM);
    run.wait_for("got 15.");
    assert!(!run.so_far().stderr.contains("stop"));
    run.signal(SIGUSR1);
    let outcome = run.finish();
    outcome.assert_ends(137, &["SIGUSR1 requests a stop"]);
    assert_eq!(outcome.events, "app ready\napp got 15.\napp got 3.\n");
}

#[test]
fn a_rewrite_applies_to_forwarding_and_to_a_stop_and_0_drops() {
    let sandbox = Sandbox::new();
    let mut run = sandbox.serve("drainit -r INT:0 -r 1:10 --rewrite TERM:QUIT app 0");
    run.signal(SIGINT);
    run.signal(SIGHUP);
    run.wait_for("got USR1");
    assert_eq!(run.stop().events, "app ready\napp got USR1\napp got QUIT\napp done\n");
}

#[test]
fn a_repeated_request_is_absorbed_before_the_signal_and_forwarded_after() {
    let sandbox = Sandbox::new();
    let mut run =
        sandbox.serve("drainit -v --pre-stop 'cat gate' --deadline 60 sh -c 'mkfifo gate; app 60000; true'");
    run.signal(SIGTERM);
    run.wait_for("hook is running");
    run.signal(SIGTERM);
    run.wait_for("changes nothing");
    assert_eq!(run.so_far().events, "app ready\n");
    sandbox.write("gate", "");
    run.wait_for("got TERM");
    let outcome = run.stop();
    assert_eq!((outcome.code, outcome.events.as_str()), (99, "app ready\napp got TERM\napp got TERM\n"));
}

#[test]
fn a_stopped_app_is_continued_so_that_it_can_stop() {
    let sandbox = Sandbox::new();
    for init in ["drainit", "drainit -c", "drainit -g"] {
        let mut run = sandbox.serve(&format!("{init} -r HUP:STOP app 0"));
        run.signal(SIGHUP);
        eventually("the app to be stopped", || run.processes().contains(&("app".into(), 'T')).then_some(()));
        run.stop().assert_clean_stop();
    }
}

#[test]
fn a_reload_passes_through_shells_to_the_app_and_spares_the_rest() {
    let sandbox = Sandbox::new();
    let scripts = [
        "app 0; true",
        "app 0 | tee log",
        "bash -c \"app 0; true\" & wait",
        "(app 0 &); tail -f /dev/null",
        "flock . app 0",
    ];
    for script in scripts {
        let mut run = sandbox.serve(&format!("drainit dash -c '{script}'"));
        run.settle();
        let before = run.processes();
        run.signal(SIGHUP);
        run.wait_for("app got HUP");
        run.settle();
        assert_eq!(run.processes(), before, "{script}");
        run.stop().assert_clean_stop();
    }
}

#[test]
fn a_launcher_that_has_become_a_shell_since_the_last_signal_is_passed_through() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "launch.pl",
        r#"$SIG{TERM} = sub {}; warn "perl ready\n"; open GATE, "gate"; exec "sh", "-c", "app 0; true""#,
    );
    sandbox.fifo("gate");
    let mut run = sandbox.serve("drainit perl launch.pl");
    run.signal(libc::SIGWINCH);
    run.settle();
    sandbox.write("gate", "");
    run.wait_for("app ready");
    run.signal(SIGHUP);
    run.wait_until("the reload", |said| {
        said.events.contains("app got HUP") || said.stderr.contains("drainit")
    });
    run.stop().assert_clean_stop();
}

#[test]
fn a_shell_that_traps_a_reload_gets_it_alone() {
    let sandbox = Sandbox::new();
    let mut run =
        sandbox.serve("drainit dash -c 'trap \"echo reloading\" HUP; app 0 & while :; do wait; done'");
    run.signal(SIGHUP);
    run.wait_for("reloading");
    assert_eq!(run.stop().events, "app ready\napp got TERM\napp done\n");
}

#[test]
fn a_signal_that_nothing_handles_goes_to_command() {
    let sandbox = Sandbox::new();
    let mut run = sandbox.start(&["drainit", "sh", "-c", "sleep 60; true"]);
    run.wait_for_process("sleep");
    run.signal(SIGUSR1);
    run.finish().assert_ends(138, &["sh (pid 2) died of SIGUSR1, which was sent to drainit"]);
}

#[test]
fn a_shell_gets_term_whatever_the_stop_signal() {
    let script = "trap \"exit 4\" TERM; echo sh ready; sleep 60 & wait";
    assert_eq!(
        Sandbox::new().serve(&format!("drainit --stop-signal QUIT dash -c '{script}'")).stop().code,
        4
    );
}

#[test]
fn scope_group_signals_the_whole_group_once_and_waits_for_it() {
    let sandbox = Sandbox::new();
    let mut run = sandbox.serve("drainit --scope group dash -c 'trap : QUIT; app 0 --name a & app --name b'");
    run.wait_for("a ready");
    run.wait_for("b ready");
    run.signal(SIGQUIT);
    run.wait_for("a done");
    run.wait_for("b got QUIT");

    let outcome = sandbox.serve("drainit -g dash -c 'app; true'").stop();
    assert_eq!((outcome.code, outcome.events.as_str()), (143, "app ready\napp got TERM\napp done\n"));
}

#[test]
fn scope_child_signals_only_command_and_then_what_it_left() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.serve("drainit -v --scope child dash -c 'app 0; true'").stop();
    assert_eq!((outcome.code, outcome.events.as_str()), (143, "app ready\napp got TERM\napp done\n"));
    assert!(outcome.stderr.find("dash (pid 2) died of SIGTERM") < outcome.stderr.find("app (pid 3): gets"));
}

#[test]
fn drainit_never_wakes_while_idle() {
    let sandbox = Sandbox::new();
    let run = sandbox.serve("drainit --pre-stop true --post-stop true --port 80 sh -c 'app | cat'");
    run.settle();
    let switches = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", run.pid())).unwrap();
        status.lines().filter(|line| line.contains("ctxt_switches")).collect::<String>()
    };
    // drainit may be asleep in its last steps after the spawn, such as the check of the hooks.
    std::thread::sleep(std::time::Duration::from_secs(1));
    run.settle();
    let before = switches();
    // The absence of an event takes time to show. tini wakes once a second.
    std::thread::sleep(std::time::Duration::from_millis(2200));
    assert_eq!(switches(), before);
}
