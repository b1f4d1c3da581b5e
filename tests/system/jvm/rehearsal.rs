//! A rehearsal fails a JVM that cuts its tasks, and passes one that finishes them.

use support::Outcome;
use support::jvm::{JAVA, JETTY, Shop, unharmed};

const CUT: &str = "exited in the middle of 2 tasks ('pool-1-thread-1'";

fn rehearse(host: &Shop, options: &str, arguments: &str) -> Outcome {
    let line = format!(
        "drainit --rehearse --port 8080 --idle 10ms {options} {JAVA} -Dtask=500 com.shop.Shop {arguments}"
    );
    unharmed(host.start(&line).finish())
}

#[test]
fn it_fails_when_no_hook_waits() {
    let host = Shop::on_debians_jdk();
    for hook in ["none", "library", "no-wait", "throws"] {
        let says =
            ["FAIL Work was lost", CUT, " at com.shop.Shop.", "No shutdown hook waited", "Add --finish-jobs"];
        rehearse(&host, "", &format!("pool {hook}")).assert_ends(1, &says);
    }
}

#[test]
fn it_fails_when_a_servers_hook_stops_only_the_server() {
    let host = Shop::on_debians_jdk();
    let run = host.start(&format!("drainit --rehearse --port 8080 {JAVA} -cp .:{JETTY} com.shop.Jetty hook"));
    unharmed(run.finish())
        .assert_ends(1, &["Stopped ServerConnector", "in the middle of 1 task ('pool-1-thread-1'"]);
}

#[test]
fn it_fails_when_the_hook_gives_up() {
    let outcome = rehearse(&Shop::on_debians_jdk(), "", "pool too-brief");
    outcome.assert_ends(1, &["FAIL", CUT, "stopped waiting too soon"]);
}

#[test]
fn it_passes_a_hook_that_drains_with_nothing_to_add() {
    let outcome = rehearse(&Shop::on_debians_jdk(), "", "pool drain");
    assert_eq!((outcome.code, outcome.stdout.matches("finished").count()), (0, 4), "{outcome:#?}");
    assert!(outcome.stderr.ends_with("would exit 143.\n"), "{outcome:#?}");
}

#[test]
fn it_passes_with_finish_jobs_in_place_of_a_hook() {
    let host = Shop::on_debians_jdk();
    let run = host.start(&format!(
        "drainit -v --rehearse --port 8080 --idle 10ms --finish-jobs {JAVA} com.shop.Shop pool none"
    ));
    run.wait_for("waiting for java");
    host.release();
    let outcome = unharmed(run.finish());
    outcome.assert_ends(0, &["PASS"]);
    assert_eq!(outcome.stdout.matches("finished").count(), 4);
}

#[test]
fn a_pass_says_what_it_could_not_show() {
    let host = Shop::on_debians_jdk();
    rehearse(&host, "", "none none").assert_ends(0, &["PASS", "ran no task during the stop"]);
    let disabled = "env JAVA_TOOL_OPTIONS=-XX:+DisableAttachMechanism";
    rehearse(&host, disabled, "pool none")
        .assert_ends(0, &["PASS", "they may be cut unseen: it runs with -XX:+Disable"]);
}
