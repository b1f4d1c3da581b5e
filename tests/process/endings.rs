//! The exit code, and the explanation of every ending that is not ordinary.

use std::time::Duration;
use support::{Outcome, Run, Sandbox};

fn ending_of(options: &str, script: &str) -> Outcome {
    Sandbox::new().shell(&format!("exec drainit {options} sh -c '{script}'")).finish()
}

fn killed(shell: &str, script: &str) -> Outcome {
    let sandbox = Sandbox::new();
    let run = sandbox.start(&["drainit", "--deadline", "2", shell, "-c", script]);
    run.wait_for(" ready");
    run.settle();
    run.stop()
}

#[test]
fn an_ordinary_exit_keeps_its_code_and_is_silent() {
    for code in [0, 1, 2, 125, 126, 127, 137, 143, 255] {
        let outcome = ending_of("", &format!("exit {code}"));
        assert_eq!((outcome.code, outcome.stderr.as_str()), (code, ""));
    }
}

#[test]
fn a_death_by_signal_is_128_plus_its_number_and_is_named() {
    ending_of("", "ulimit -c 0; kill -SEGV $$")
        .assert_ends(139, &["sh (pid 2) crashed with SIGSEGV (no core dumped)"]);
    ending_of("", "kill -KILL $$").assert_ends(137, &["killed by SIGKILL, and not by drainit"]);
    ending_of("", "kill -TERM $$").assert_ends(143, &["died of SIGTERM, which did not come from drainit"]);
    ending_of("", "kill -37 $$").assert_ends(165, &["died of SIGRTMIN+3"]);
    ending_of("", &format!("{SETTLED}; exec perl -e \"kill ABRT, \\$\\$\""))
        .assert_ends(134, &["perl (pid 2) crashed with SIGABRT"]);
    assert_eq!(ending_of("", "kill -PIPE $$").stderr, "");
}

#[test]
fn a_crash_or_a_kill_behind_a_shell_is_named() {
    let behind_a_shell = |signal| {
        ending_of("", &format!("ulimit -c 0; {SETTLED}; perl -e \"kill {signal}, \\$\\$\"; exit $?"))
    };
    behind_a_shell("SEGV").assert_ends(
        139,
        &["sh (pid 2) exited with 139, which means that a command that it ran crashed with SIGSEGV"],
    );
    behind_a_shell("KILL")
        .assert_ends(137, &["a command that it ran was killed by SIGKILL, and not by drainit"]);
    assert!(!behind_a_shell("TERM").stderr.contains("drainit"));
}

#[test]
fn a_core_dump_is_mentioned() {
    ending_of("", "ulimit -c unlimited; kill -SEGV $$")
        .assert_ends(139, &["crashed with SIGSEGV (core dumped)"]);
}

#[test]
fn an_app_with_no_handler_gives_143_in_silence() {
    let sandbox = Sandbox::new();
    let run = sandbox.start(&["drainit", "sleep", "60"]);
    run.wait_for_process("sleep");
    let outcome = run.stop();
    assert_eq!((outcome.code, outcome.stderr.as_str()), (143, ""));
}

#[test]
fn success_maps_codes_to_0_but_never_a_deadline_kill() {
    assert_eq!([3, 4, 5].map(|code| ending_of("-e 3 --success 4", &format!("exit {code}")).code), [0, 0, 5]);
    Sandbox::new().serve("drainit -e 137 --deadline .2 app 60000").stop().assert_ends(137, &["killed app"]);
}

#[test]
fn the_deadline_kill_says_what_why_and_what_to_do() {
    let outcome = killed("sh", "exec app 60000");
    assert!(outcome.took >= Duration::from_secs(2));
    outcome.assert_ends(
        137,
        &[
            "drainit: killed app (pid 2, sleeping): still running ",
            "s after SIGTERM. If it needs longer, raise DRAINIT_DEADLINE and the platform's grace period.\n",
        ],
    );
}

#[test]
fn the_report_tells_ignored_from_never_signalled() {
    let script = r#"exec perl -e '$SIG{TERM} = "IGNORE"; $| = 1; fork or exec "sleep", 60; print "perl ready\n"; sleep 60'"#;
    killed("sh", script).assert_ends(
        137,
        &[
            "killed perl (pid 2, sleeping): it ignored SIGTERM for ",
            "--stop-signal",
            "also killed sleep (pid 3, sleeping): a child of perl (pid 2), so it never got SIGTERM",
        ],
    );
}

#[test]
fn the_report_names_the_remedy_for_a_restart_loop_whose_trap_does_not_exit() {
    killed("sh", "trap : TERM; while :; do app 0; done").assert_ends(137, &["end its trap with exit"]);
}

#[test]
fn the_report_names_the_remedy_for_a_shell_that_ignores_term() {
    killed("sh", "trap '' TERM; while :; do app 0; done").assert_ends(137, &["Remove trap '' TERM"]);
}

#[test]
fn the_report_names_the_remedy_for_a_foreground_app_that_looks_like_a_background_one() {
    killed("bash", "set -m; trap 'kill -0 1' TERM; app; true").assert_ends(137, &["killed app", "exec it"]);
}

#[test]
fn the_report_is_bounded() {
    let outcome = killed("sh", "trap '' TERM; for i in $(seq 50); do sleep 60 & done; exec app 60000");
    outcome.assert_ends(137, &["killed 41 more processes"]);
    assert_eq!(outcome.stderr.lines().count(), 11);
}

#[test]
fn a_repeated_request_does_not_move_the_deadline() {
    let sandbox = Sandbox::new();
    let mut run = sandbox.serve("drainit --deadline 1 app --record");
    let pid = run.pid();
    support::eventually("the end", || {
        (!run.is_running() || !support::sys::kill(pid, libc::SIGTERM)).then_some(())
    });
    run.finish().assert_ends(137, &["killed app"]);
}

#[test]
fn the_dump_signal_comes_before_the_kill_and_only_then() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.serve("drainit --dump-signal USR2 --deadline 4 sh -c 'app 60000 | cat'").stop();
    outcome.assert_ends(137, &["sent SIGUSR2 to app"]);
    assert_eq!(outcome.stdout, "app ready\napp got TERM\napp got USR2\n");
    sandbox.serve("drainit --dump-signal USR2 app").stop().assert_clean_stop();
}

#[test]
fn a_dump_signal_that_ends_the_app_counts_as_the_kill() {
    let outcome = Sandbox::new().serve("drainit --dump-signal ALRM --deadline 2 app 60000").stop();
    outcome.assert_ends(137, &["sent SIGALRM to app", "killed app (pid 2, sleeping): still running"]);
}

/// Runs a script with a `/dev` and a version 2 cgroup of plain files, as a pod would see them.
fn in_pod(termination_log: &str, line: &str) -> (Sandbox, Run) {
    let sandbox = Sandbox::new();
    sandbox.write("termination-log", termination_log);
    sandbox.write("cgroup/memory.events", "low 0\nhigh 0\nmax 31\noom 2\noom_kill 2\noom_group_kill 0\n");
    sandbox.write("cgroup/memory.max", "268435456\n");
    sandbox.write("membership", "0::/\n");
    sandbox.script("bin/oom", "#!/bin/sh\nsed 's/oom_kill 2/oom_kill 3/' cgroup/memory.events >new; cat new 1<>cgroup/memory.events\n");
    let script = format!(
        "mount -t tmpfs none /dev && touch /dev/termination-log && mount --bind termination-log /dev/termination-log &&
         mount --bind cgroup /sys/fs/cgroup && mount --bind membership /proc/1/cgroup && exec {line}"
    );
    let run = Run::start(&mut sandbox.privileged_pid1(&["sh", "-c", &script]));
    (sandbox, run)
}

/// Reaches drainit's first wait, by which it has read the cgroup.
const SETTLED: &str = "until grep -q \" S \" /proc/1/stat; do :; done";

#[test]
fn an_oom_kill_in_cgroup_v2_is_named_with_the_limit_and_shown_to_kubernetes() {
    // A real victim has grown.
    let grown = r#"touch /dev/null; exec perl -e "\$heap = q(x) x 5e7; kill 9, \$\$""#;
    for (victim, text) in [(grown, "OOM killer killed perl (pid"), ("exit 137", "killed a process below sh")]
    {
        let (sandbox, run) =
            in_pod("", &format!("drainit --log-format json sh -c '{SETTLED}; oom; {victim}'"));
        let outcome = run.finish();
        outcome
            .assert_ends(137, &[text, "limit is 256 MiB", r#""limit_bytes":268435456"#, r#""cause":"oom""#]);
        assert!(sandbox.read("termination-log").contains(text));
    }
}

#[test]
fn an_old_oom_kill_does_not_explain_a_kill_9() {
    let orphan_dies =
        "(sleep 60 & echo $! >pid); oom; kill -9 $(cat pid); while [ -e /proc/$(cat pid) ]; do :; done";
    for before in ["true", orphan_dies] {
        let (sandbox, run) = in_pod(
            "",
            &format!("drainit sh -c '{SETTLED}; touch /dev/null; {before}; {SETTLED}; kill -9 $$'"),
        );
        run.finish().assert_ends(137, &["killed by SIGKILL, and not by drainit"]);
        assert_eq!(sandbox.read("termination-log"), "");
    }
}

#[test]
fn an_oom_kill_that_a_pipeline_hides_is_still_told() {
    let (_sandbox, run) = in_pod("", &format!("drainit sh -c '{SETTLED}; oom; exit 0'"));
    run.finish().assert_ends(0, &["OOM killer killed a process during this run"]);
}

#[test]
fn a_deadline_kill_becomes_the_termination_message_unless_the_app_wrote_one() {
    for (before, after) in [("", "drainit: killed app"), ("the app's own", "the app's own")] {
        let (sandbox, run) = in_pod(before, "drainit --deadline .2 app 60000");
        run.wait_for("app ready");
        assert_eq!(run.stop().code, 137);
        assert!(sandbox.read("termination-log").starts_with(after));
    }
}
