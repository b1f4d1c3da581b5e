//! `--finish-jobs` lets a real server answer the request that is in flight.

use super::setup;
use super::upload::{BODY, Upload};
use support::Run;
use support::jvm::{JAVA, JETTY, Shop, unharmed};

const FINISH: &str = "drainit -v --deadline 50 --finish-jobs";

/// Its acceptors, selectors and idle threads must not count as tasks.
fn answers_before_its_signal(mut run: Run) {
    let upload = Upload::begin();
    run.signal(libc::SIGTERM);
    run.wait_for("waiting for java");
    assert!(!run.so_far().stderr.contains("gets SIGTERM"));
    let (reply, outcome) = (upload.finish(), unharmed(run.finish()));
    assert!(reply.starts_with("HTTP/1.1 200") && reply.contains(BODY), "{reply:?} {outcome:#?}");
    outcome.assert_ends(143, &["runs no task\n"]);
}

#[test]
fn tomcat() {
    let sandbox = setup::tomcat();
    let run = sandbox.shell(&format!("exec {FINISH} catalina.sh run"));
    run.wait_for("Server startup in");
    answers_before_its_signal(run);
}

#[test]
fn jetty() {
    let (host, jetty) = (Shop::on_debians_jdk(), format!("{JAVA} -cp .:{JETTY} com.shop.Jetty"));
    answers_before_its_signal(host.start(&format!("{FINISH} {jetty}")));

    let run = host.start(&format!("drainit {jetty}"));
    let upload = Upload::begin();
    assert_eq!((run.stop().code, upload.finish()), (143, String::new()));
}
