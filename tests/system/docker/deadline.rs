//! With no settings, the kill is Docker's to make, and drainit says what holds the stop.

use super::container::Container;
use super::images::GLIBC;
use std::process::Command;
use std::time::Duration;

/// Behind a shell, a server that drains for that many seconds.
fn draining(options: &[&str], seconds: u32) -> Container {
    let server = format!(
        "import signal, sys, time
signal.signal(signal.SIGTERM, lambda *_: (time.sleep({seconds}), print('drained'), sys.exit(0)))
print('up', flush=True)
time.sleep(120)"
    );
    let container =
        Container::run(&[options, &[&GLIBC, "sh", "-c", "python3 -c \"$0\"; exit", &server]].concat());
    container.wait_until_up("up");
    container
}

#[test]
fn a_20_second_drain_finishes_under_a_stop_timeout_of_60() {
    let outcome = draining(&["--stop-timeout=60"], 20).stop(&[]);
    assert_eq!((outcome.code, &*outcome.stdout), (0, "up\ndrained\n"), "{outcome:#?}");
}

#[test]
fn control_a_deadline_that_is_set_cuts_that_drain() {
    let outcome = draining(&["--stop-timeout=60", "-eDRAINIT_DEADLINE=9s"], 20).stop(&[]);
    outcome.assert_ends(137, &["killed python3"]);
    assert_eq!(outcome.stdout, "up\n");
}

#[test]
fn a_hung_app_is_named_in_the_log_before_docker_kills_it() {
    let mut container = draining(&[], 100);
    let outcome = container.stop(&[]);
    assert!(outcome.code == 137 && outcome.took >= Duration::from_secs(10), "{outcome:#?}");
    let log = Command::new("docker").args(["logs", &container.name]).output().unwrap().stderr;
    let log = String::from_utf8(log).unwrap();
    assert!(log.contains("overdue") && log.contains("python3 (pid ") && !log.contains("killed"), "{log}");
}
