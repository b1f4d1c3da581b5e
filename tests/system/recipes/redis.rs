//! A Redis lock with no expiry, held by a JVM behind shell form.

use support::Outcome;
use support::recipes::host::{Host, wait_for_port};

const QUICK_HOOK: &str = "java Locker bin/release.lua 200";
const HUNG_HOOK: &str = "java Locker bin/release.lua 120000";

#[derive(PartialEq)]
enum Lock {
    Kept,
    TakenOver,
}

/// Stops the lock's holder. Returns how that ended, and who has the lock afterwards.
fn stop(init: &[&str], command: &str, lock: Lock) -> (Outcome, String) {
    let host = Host::for_recipe("redis")
        .with("REDIS_HOST", "127.0.0.1")
        .with("LOCK", "leader")
        .with("LOCK_OWNER", "first");
    let mut redis = host.start(&["redis-server", "--bind", "127.0.0.1", "--save", ""]);
    wait_for_port(&mut redis, 6379);

    let holder = host.start_until("locked OK", &[init, &["/bin/sh", "-c", command]].concat());
    assert_eq!(host.output(&["redis-cli", "TTL", "leader"]), "-1\n");
    if lock == Lock::TakenOver {
        host.output(&["redis-cli", "SET", "leader", "second"]);
    }
    (holder.stop(), host.output(&["redis-cli", "GET", "leader"]).trim().to_owned())
}

#[test]
fn the_jvm_releases_the_lock_behind_shell_form() {
    let (outcome, owner) = stop(&["entrypoint.sh"], QUICK_HOOK, Lock::Kept);
    assert_eq!((outcome.code, &*outcome.stdout, &*owner), (143, "locked OK\nthe JVM released 1\n0\n", ""));
}

#[test]
fn control_under_tini_the_jvm_is_never_told() {
    let (outcome, owner) = stop(&["tini", "--"], QUICK_HOOK, Lock::Kept);
    assert_eq!((&*outcome.stdout, &*owner), ("locked OK\n", "first"));
}

#[test]
fn post_stop_releases_the_lock_after_a_deadline_kill() {
    let (outcome, owner) = stop(&["DRAINIT_DEADLINE=1s", "entrypoint.sh"], HUNG_HOOK, Lock::Kept);
    assert_eq!((outcome.code, &*outcome.stdout, &*owner), (137, "locked OK\n1\n", ""));
}

#[test]
fn control_without_post_stop_a_deadline_kill_leaves_the_lock() {
    let (outcome, owner) = stop(&["drainit", "--deadline", "1s", "--"], HUNG_HOOK, Lock::Kept);
    assert_eq!((outcome.code, &*owner), (137, "first"));
}

#[test]
fn post_stop_leaves_a_lock_that_another_instance_took_over() {
    let (outcome, owner) = stop(&["DRAINIT_DEADLINE=1s", "entrypoint.sh"], HUNG_HOOK, Lock::TakenOver);
    assert_eq!((outcome.code, &*outcome.stdout, &*owner), (137, "locked OK\n0\n", "second"));
}

#[test]
fn the_jvm_leaves_a_lock_that_another_instance_took_over() {
    let (outcome, owner) = stop(&["entrypoint.sh"], QUICK_HOOK, Lock::TakenOver);
    assert_eq!((&*outcome.stdout, &*owner), ("locked OK\nthe JVM released 0\n0\n", "second"));
}
