//! Each feature for JVMs on conda-forge's OpenJDKs, behind a script and as another user.

use support::jvm::{JAVA, Shop, assert_finished, unharmed};

fn works_on(version: u8) {
    let host = Shop::on_jdk(version);
    let start =
        format!("#!/bin/sh\nsetpriv --reuid 65534 --regid 65534 --clear-groups {JAVA} \"$@\"\necho next\n");
    host.sandbox.script("bin/start", start);

    let works = [("pool", 4), ("fork-join", 2), ("timer", 1), ("loops", 2)];
    for (work, tasks) in works.into_iter().chain((version >= 21).then_some(("virtual", 1))) {
        let run =
            host.serve(&format!("drainit -v --deadline 50 --finish-jobs start com.shop.Shop {work} none"));
        let outcome = host.stop_and_release(run);
        assert_finished(&outcome, tasks);
        outcome.assert_ends(143, &["runs no task"]);
    }

    let hangs = "is still in shutdown hook 'ledger-hook', at com.shop.Ledger.flush(Ledger.java:";
    let outcome = unharmed(host.serve("drainit --deadline 3 start com.shop.Shop none lock").stop());
    outcome.assert_ends(137, &[hangs, "waiting for a lock that 'pool-1-thread-1' holds"]);

    for (hook, code, says) in [
        ("library", 1, "No shutdown hook waited"),
        ("too-brief", 1, "too soon"),
        ("drain", 0, "would exit 143.\n"),
    ] {
        let line =
            format!("drainit --rehearse --port 8080 --idle 10ms start -Dtask=300 com.shop.Shop pool {hook}");
        let outcome = unharmed(host.start(&line).finish());
        outcome.assert_ends(code, &[says]);
        assert!(!outcome.stderr.contains("Check that"), "{outcome:#?}");
    }

    // Only its counters in /tmp show what this file says.
    host.sandbox.write("flags", "+DisableAttachMechanism\n");
    let run = host.serve("drainit --finish-jobs start -XX:Flags=flags com.shop.Shop pool none");
    unharmed(run.stop()).assert_ends(143, &["it runs with -XX:+DisableAttachMechanism"]);
    let run = host.serve("drainit -v --deadline 50 --finish-jobs start -Xrs com.shop.Shop pool none");
    assert_finished(&host.stop_and_release(run), 4);
}

#[test]
fn openjdk_8() {
    works_on(8);
}

#[test]
fn openjdk_11() {
    works_on(11);
}

#[test]
fn openjdk_17() {
    works_on(17);
}

#[test]
fn openjdk_21() {
    works_on(21);
}

#[test]
fn openjdk_25() {
    works_on(25);
}
