//! `--finish-jobs` with commands that have no handler.

use super::FINISH;
use support::{Outcome, Sandbox, private_network};

/// Says that it has begun, and ends when the test writes to the pipe `gate`.
const MIGRATE: &str = "#!/usr/bin/python3
import sys
print('began', file=sys.stderr, flush=True)
open('gate').read()
print('x' * int(sys.argv[1]) if sys.argv[1:] else 'migrated')
print('done', file=sys.stderr)
";

fn finish(options: &str, script: &str) -> Outcome {
    let sandbox = Sandbox::new();
    sandbox.script("bin/migrate", MIGRATE);
    sandbox.fifo("gate");
    let mut run = sandbox.shell(&format!("exec {FINISH} {options} sh -c '{script}'"));
    run.wait_for("began");
    run.settle();
    run.signal(libc::SIGTERM);
    run.wait_for("waiting for migrate");
    run.settle();
    sandbox.write("gate", "");
    run.finish()
}

#[test]
fn a_migration_finishes_and_the_app_never_starts() {
    for (options, script) in [
        ("", "migrate; exec app"),
        ("", "migrate | sed s/x/y/; exec app"),
        ("", "while :; do migrate; done"),
        ("", "trap \"exit 143\" TERM; migrate; exec app"),
        ("--scope child", "migrate; exec app"),
    ] {
        let outcome = finish(options, script);
        assert_eq!((outcome.stdout.as_str(), outcome.code), ("migrated\n", 143), "{script}: {outcome:#?}");
    }
}

#[test]
fn a_job_whose_shell_reads_its_output_is_not_blocked() {
    finish("", "x=$(migrate 300000); sleep 100").assert_ends(143, &["done\n"]);
}

#[test]
fn the_app_that_a_job_needs_is_signalled_after_it() {
    let outcome = finish("", "app 0 & migrate; wait");
    assert!(outcome.stdout.ends_with("migrated\napp got TERM\napp done\n"), "{outcome:#?}");
}

#[test]
fn a_job_that_outlasts_signal_by_is_named() {
    let sandbox = Sandbox::new();
    let run = sandbox.shell("exec drainit --finish-jobs --signal-by .2 sh -c 'flock lock sleep 100; true'");
    run.wait_for_process("sleep");
    run.settle();
    run.stop().assert_ends(143, &["no longer waiting for flock (pid ", "DRAINIT_SIGNAL_BY"]);
}

#[test]
fn a_server_with_no_handler_is_no_job() {
    private_network();
    let sandbox = Sandbox::new();
    let run =
        sandbox.shell(&format!("exec {FINISH} /usr/bin/python3 -u -m http.server --bind 127.0.0.1 8080"));
    run.wait_for("Serving");
    let outcome = run.stop();
    assert!(outcome.code == 143 && !outcome.stderr.contains("waiting for"), "{outcome:#?}");
}

/// Debian's cron runs `@reboot` jobs when /run is new.
fn stop_cron(init: &str) -> (String, Outcome) {
    let sandbox = Sandbox::new();
    sandbox.fifo("gate");
    let job = format!("cd {}; echo began >log; cat gate; sleep .1; echo done >>log", sandbox.dir().display());
    sandbox.write("crontab", format!("@reboot root {job}\n"));
    let own = "for it in /run /etc/cron.d /var/spool/cron; do mount -t tmpfs -o mode=755 own $it; done";
    let script = format!("{own}; mount --bind crontab /etc/crontab; exec {init} cron -f");
    let mut run = support::Run::start(&mut sandbox.privileged_pid1(&["sh", "-ec", &script]));
    run.wait_for_process("cat");
    run.signal(libc::SIGTERM);
    if init == FINISH {
        run.wait_for("waiting for cron");
        sandbox.write("gate", "");
    }
    let outcome = run.finish();
    (sandbox.read("log"), outcome)
}

#[test]
fn crons_job_finishes_and_cron_itself_is_not_waited_for() {
    let (log, outcome) = stop_cron(FINISH);
    assert!(log == "began\ndone\n" && !outcome.stderr.contains("no longer"), "{log} {outcome:#?}");
    assert_eq!(stop_cron("drainit").0, "began\n");
}
