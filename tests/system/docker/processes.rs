//! Orphans, visitors and fork storms in a container.

use super::container::{Container, docker};
use super::images::{GLIBC, base};
use super::other_images::SLEEPER;
use std::time::Duration;
use support::eventually;

/// Five orphans, below an app that waits only for its own child. `cat` ends when they have.
const ORPHANS: &str = "
import os, time
os.system('for i in 1 2 3 4 5; do sleep 0.5 & done | cat')
print('orphans ended', flush=True)
time.sleep(120)";

/// For two minutes, each process ignores TERM and forks. At the limit it makes room, except the first.
const FORK_STORM: &str = "
import os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
end, first = time.time() + 120, os.getpid()
while time.time() < end:
    time.sleep(0.05)
    try:
        os.fork()
    except BlockingIOError:
        if os.getpid() == first:
            print('at the limit', flush=True)
        else:
            os._exit(0)";

fn wait_for_zombies(image: &str, zombies: usize) {
    let container = Container::run(&[image, "python3", "-c", ORPHANS]);
    container.wait_until_up("orphans ended");
    eventually("only zombies to be left of the orphans", || {
        let rows = container.ps("state,comm");
        let orphans: Vec<_> = rows.iter().filter(|row| row.contains("sleep")).collect();
        (orphans.len() == zombies && orphans.iter().all(|row| row.starts_with('Z'))).then_some(())
    });
}

#[test]
fn orphans_are_reaped() {
    wait_for_zombies(&GLIBC, 0);
}

#[test]
fn control_without_drainit_zombies_pile_up() {
    wait_for_zombies(&base("glibc"), 5);
}

#[test]
fn a_process_from_docker_exec_is_not_waited_for() {
    let mut container = Container::run(&[&[GLIBC.as_str()][..], &SLEEPER].concat());
    container.wait_until_up("up");
    docker(&[
        "exec",
        "-d",
        &container.name,
        "sh",
        "-c",
        "trap '' TERM; echo visiting >/proc/1/fd/1; sleep 120",
    ]);
    container.wait_for("visiting");
    // Waiting for it would end at the deadline, with a message and 137.
    let outcome = container.stop(&["-t60"]);
    assert_eq!((outcome.code, outcome.stderr.as_str()), (143, ""));
}

#[test]
fn an_app_that_keeps_forking_under_a_pids_limit_ends_at_the_deadline() {
    let mut container =
        Container::run(&["--pids-limit=32", "-eDRAINIT_DEADLINE=2s", &GLIBC, "python3", "-c", FORK_STORM]);
    container.wait_until_up("at the limit");
    let outcome = container.stop(&["-t60"]);
    assert!(outcome.code == 137 && outcome.stderr.contains("killed python3"), "{outcome:#?}");
    assert!((Duration::from_secs(2)..Duration::from_secs(20)).contains(&outcome.took), "{outcome:#?}");
}

/// A master over 30 workers. Its drain takes 0.25 s of CPU, and it then prints what drainit used meanwhile.
const BUSY_DRAIN: &str = "
import os, signal, time
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
signal.signal(signal.SIGTERM, lambda *_: None)
gone, alive = os.pipe()
for _ in range(30):
    if not os.fork():
        os.close(alive)
        os.read(gone, 1)
        os._exit(0)
print('up', flush=True)
init_ms = lambda: int(open('/proc/1/schedstat').read().split()[0]) // 1000000
before = init_ms()
signal.sigtimedwait([signal.SIGTERM], 120)
end = time.process_time() + 0.25
while time.process_time() < end:
    pass
print(init_ms() - before, flush=True)
os._exit(0)";

#[test]
fn under_a_small_cpu_quota_drainit_leaves_it_to_the_drain() {
    let script = r#"python3 -c "$0"; exit"#;
    let mut container = Container::run(&["-eDRAINIT_DEADLINE=30s", &GLIBC, "sh", "-c", script, BUSY_DRAIN]);
    container.wait_until_up("up");
    docker(&["update", "--cpus=0.05", &container.name]);
    let outcome = container.stop(&["-t60"]);
    let used_ms = outcome.stdout.lines().last().unwrap().parse::<u32>();
    assert!(outcome.code == 0 && used_ms.is_ok_and(|ms| ms < 12), "{outcome:#?}");
}
