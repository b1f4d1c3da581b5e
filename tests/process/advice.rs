//! What drainit advises is true of the case at hand.

use support::{Outcome, Sandbox};

/// It drains on TERM, and has no handler for QUIT.
const SERVER: &str = r#"perl -e '$SIG{TERM} = sub { exit 7 }; $| = 1; print "perl ready\n"; sleep 60'"#;

#[track_caller]
fn assert_asks_for_no_more_time(outcome: &Outcome) {
    assert!(!outcome.stderr.contains("DRAINIT_DEADLINE"), "{outcome:#?}");
}

#[test]
fn after_a_forwarded_quit_has_killed_the_app_the_advice_works() {
    let quit = |options: &str| {
        let sandbox = Sandbox::new();
        let mut run = sandbox.serve(&format!("prlimit --core=0 drainit {options} {SERVER}"));
        run.signal(libc::SIGQUIT);
        run.finish()
    };
    quit("--stop-on TERM").assert_ends(131, &["--stop-on", "--stop-signal"]);
    assert_eq!(quit("--stop-on TERM,INT,QUIT --stop-signal TERM").code, 7);
}

#[test]
fn more_time_is_not_advised_for_a_stop_signal_that_does_nothing_by_default() {
    let outcome = Sandbox::new().serve(&format!("drainit --deadline 1 --stop-signal WINCH {SERVER}")).stop();
    outcome.assert_ends(137, &["killed perl", "--stop-signal"]);
    assert_asks_for_no_more_time(&outcome);
}

#[test]
fn more_time_is_not_advised_for_an_app_whose_output_a_frozen_shell_would_read() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "server.pl",
        r#"$SIG{TERM} = sub { print "." x 200000; exit 7 }; warn "perl ready\n"; sleep 60"#,
    );
    let outcome = sandbox.serve("drainit --deadline 3 sh -c 'said=$(perl server.pl); true'").stop();
    assert!(outcome.code == 7 || outcome.stderr.contains("pipe"), "{outcome:#?}");
    assert_asks_for_no_more_time(&outcome);
}
