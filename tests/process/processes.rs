//! Starting the app, reaping, and what drainit does with what is left.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use support::{Run, Sandbox, eventually};

#[test]
fn three_thousand_orphans_are_reaped() {
    let sandbox = Sandbox::new();
    let run =
        sandbox.serve("drainit perl -e 'for (1..3000) { fork or do { fork; exit }; wait } exec qw(app 0)'");
    eventually("no zombie", || (run.processes().len() == 2).then_some(()));
    run.stop().assert_clean_stop();
}

#[test]
fn a_dead_child_inherited_across_exec_is_reaped() {
    let sandbox = Sandbox::new();
    let zombie = "my $pid = fork or exit; 1 until `cat /proc/$pid/stat` =~ / Z /; exec qw(drainit app 0)";
    let run = sandbox.start(&["perl", "-e", zombie]);
    run.wait_for("app ready");
    eventually("no zombie", || (run.processes().len() == 2).then_some(()));
    run.stop().assert_clean_stop();
}

#[test]
fn arguments_and_environment_reach_the_app_byte_for_byte() {
    let sandbox = Sandbox::new();
    let odd = OsStr::from_bytes(b"\xff \n\"--");
    let mut command = sandbox.pid1(&[
        "drainit",
        "-q",
        "sh",
        "-c",
        "cat /proc/$$/cmdline /proc/$$/environ >copy; true",
        "--help",
        "--",
        "",
        "-v",
    ]);
    assert_eq!(Run::start(command.arg(odd).env("a.b", odd).env("DRAINIT_DEADLINE", "5")).finish().code, 0);
    let copy = std::fs::read(sandbox.path("copy")).unwrap();
    for wanted in [&b"\0--help\0--\0\0-v\0\xff \n\"--\0"[..], b"a.b=\xff \n\"--\0", b"DRAINIT_DEADLINE=5\0"] {
        assert!(copy.windows(wanted.len()).any(|found| found == wanted), "{}", copy.escape_ascii());
    }
}

#[test]
fn a_script_with_no_first_line_runs_in_the_shell() {
    let sandbox = Sandbox::new();
    sandbox.script("bin/bare", "echo \"$1\"; exit 5\n");
    let outcome = sandbox.run(&["drainit", "bare", "two words"]);
    assert_eq!((outcome.code, outcome.stdout.as_str()), (5, "two words\n"));
}

#[test]
fn drainit_lets_go_of_descriptors_and_of_the_working_directory() {
    let sandbox = Sandbox::new();
    let run = sandbox.serve("drainit sh -c 'echo kept >&9; exec app 0' 9>nine");
    let link = |name| std::fs::read_link(format!("/proc/{}/{name}", run.pid())).ok();
    eventually("drainit to let go", || {
        ((link("fd/9"), link("cwd")) == (None, Some("/".into()))).then_some(())
    });
    assert_eq!(sandbox.read("nine"), "kept\n");
    assert!(link("fd/1").is_some());
}

#[test]
fn listen_pid_is_passed_on_only_if_it_named_drainit() {
    let sandbox = Sandbox::new();
    let seen = |given| sandbox.run(&["env", given, "drainit", "sh", "-c", "echo $LISTEN_PID $$"]).stdout;
    assert_eq!((seen("LISTEN_PID=1"), seen("LISTEN_PID=77")), ("2 2\n".into(), "77 2\n".into()));
}

#[test]
fn as_a_plain_command_it_adopts_and_kills_only_its_descendants() {
    let sandbox = Sandbox::new();
    let script = "app --name bystander &
        drainit --deadline .5 sh -c '(setsid app 60000 --name daemon &); exec app 60000' & init=$!
        read go <gate; kill $init; wait $init; echo exit $?; exec sleep 60";
    let run = sandbox.shell(&format!("mkfifo gate; {script}"));
    ["bystander ready", "daemon ready", "app ready"].iter().for_each(|ready| run.wait_for(ready));
    sandbox.write("gate", "go\n");
    run.wait_for("exit 137");
    eventually("only the bystander", || {
        (run.processes().iter().filter(|(_, state)| *state != 'Z').count() == 2).then_some(())
    });
    assert!(!run.so_far().events.contains("bystander got"));
}

fn behind_mount(sandbox: &Sandbox, mount: &str, line: &str) -> Run {
    let run = Run::start(&mut sandbox.privileged_pid1(&["sh", "-c", &format!("{mount} && exec {line}")]));
    run.wait_for("app ready");
    run
}

#[test]
fn without_proc_the_child_is_signalled_then_what_it_leaves_and_the_deadline_is_kept() {
    let sandbox = Sandbox::new();
    // Unmounting it uncovers the machine's, which belongs to another PID namespace.
    for mount in ["mount -t tmpfs none /proc", "umount /proc 2>/dev/null || mount -t tmpfs none /proc"] {
        behind_mount(&sandbox, mount, "drainit app 0").stop().assert_clean_stop();

        let outcome = behind_mount(&sandbox, mount, "drainit sh -c 'app 0; true'").stop();
        assert_eq!((outcome.code, outcome.events.as_str()), (143, "app ready\napp got TERM\napp done\n"));

        let outcome = behind_mount(&sandbox, mount, "drainit --deadline .5 app 60000").stop();
        outcome.assert_ends(137, &["killed app (pid ", "still running"]);
    }
}

#[test]
fn without_proc_a_dump_signal_that_ends_the_app_still_counts_as_the_kill() {
    let line = "drainit --dump-signal ALRM --deadline 2 app 60000";
    let outcome = behind_mount(&Sandbox::new(), "mount -t tmpfs none /proc", line).stop();
    outcome.assert_ends(137, &["sent SIGALRM to app", "killed app"]);
}

#[test]
fn a_process_that_joined_the_namespace_is_not_waited_for() {
    let sandbox = Sandbox::new();
    let run = sandbox.serve("drainit sh -c 'app 0; true'");
    let mut nsenter = std::process::Command::new("nsenter");
    if !nix::unistd::geteuid().is_root() {
        nsenter.args(["--user", "--preserve-credentials"]);
    }
    let mut visitor =
        nsenter.args(["--pid", "--target", &run.pid().to_string(), "sleep", "60"]).spawn().unwrap();
    run.wait_for_process("sleep");
    run.stop().assert_clean_stop();
    assert!(!visitor.wait().unwrap().success());
}

#[test]
fn leftovers_are_bounded_even_under_never() {
    let outcome = Sandbox::new().run(&[
        "drainit",
        "--deadline",
        "never",
        "sh",
        "-c",
        "trap '' TERM; sleep 60 & exit 4",
    ]);
    outcome.assert_ends(4, &["killed sleep"]);
}

#[test]
fn follow_exits_as_the_daemons_did() {
    let cases = [
        ("(sleep .1; exit 5) &", 5),
        ("(sleep .1; exit 0) & (sleep .3; exit 6) & (sleep 1.5; exit 4) &", 6),
        ("((sleep .2; exit 8) & sleep .1) &", 8),
        ("sleep .1 &", 0),
        ("sleep 60 & exit 3", 3),
        ("true", 0),
    ];
    for (script, code) in cases {
        assert_eq!(Sandbox::new().run(&["drainit", "--follow", "bash", "-c", script]).code, code, "{script}");
    }
}

#[test]
fn under_follow_a_reload_does_not_make_a_failed_job_count_as_an_app() {
    let sandbox = Sandbox::new();
    sandbox.script("job", "#!/bin/sh\nread go <gate\nexit 1\n");
    ["start", "gate"].iter().for_each(|name| sandbox.fifo(name));
    let daemonizes = "(read go <start; (./job &); exec app 0 --exit 0) &";
    for reloads in [false, true] {
        let mut run = sandbox.start(&["drainit", "-v", "--follow", "sh", "-c", daemonizes]);
        run.wait_for("sh (pid 2) exited with 0");
        run.settle();
        sandbox.write("start", "go\n");
        run.wait_for("app ready");
        run.settle();
        if reloads {
            run.signal(libc::SIGHUP);
            run.wait_for("app got HUP");
        }
        sandbox.write("gate", "go\n");
        eventually("the job to be reaped", || (run.processes().len() == 2).then_some(()));
        let outcome = run.stop();
        assert_eq!(outcome.code, 0, "reloads: {reloads}: {outcome:#?}");
    }
}

#[test]
fn pause_runs_nothing_and_exits_0_on_a_stop() {
    let sandbox = Sandbox::new();
    let mut run = sandbox.start(&["drainit", "-P"]);
    run.wait_for_process("drainit");
    run.signal(libc::SIGHUP);
    run.settle();
    let outcome = run.stop();
    assert_eq!((outcome.code, outcome.stderr.as_str()), (0, ""));
}
