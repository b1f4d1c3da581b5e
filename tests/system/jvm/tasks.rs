//! `--finish-jobs` with a JVM that has no shutdown code.

use super::FINISH;
use std::process::Command;
use support::jvm::{JAVA, Shop, assert_finished, shop, unharmed};
use support::output;

#[test]
fn control_without_the_option_the_tasks_are_lost() {
    let outcome = Shop::on_debians_jdk().serve(&format!("drainit {}", shop("pool none"))).stop();
    assert_eq!((outcome.stdout.as_str(), outcome.code), ("began\nbegan\nready\n", 143));
}

#[test]
fn each_kind_of_pool_finishes_its_tasks_and_its_queue() {
    let host = Shop::on_debians_jdk();
    for (work, tasks) in [("pool", 4), ("scheduled", 1), ("timer", 1), ("fork-join", 2), ("relay", 20)] {
        let run = host.serve(&format!("{FINISH} {JAVA} -Dtask=10 com.shop.Shop {work} none"));
        let outcome = host.stop_and_release(run);
        assert_finished(&outcome, tasks);
        outcome.assert_ends(143, &[" at com.shop.Shop.pause(Shop.java:", "runs no task\n"]);
    }
}

#[test]
fn work_goes_on_after_its_202() {
    let host = Shop::on_debians_jdk();
    let run = host.serve(&format!("{FINISH} --port 8081 --idle 10ms {}", shop("http none")));
    let curl = ["-s", "--noproxy", "*", "-w", "%{http_code} ", "http://127.0.0.1:8081/[1-3]"];
    assert_eq!(output(Command::new("curl").args(curl)), "202 202 202 ");
    assert_finished(&host.stop_and_release(run), 3);
}

#[test]
fn a_task_is_named_when_the_ports_have_taken_all_the_time() {
    let host = Shop::on_debians_jdk();
    let run = host.serve(&format!("drainit --finish-jobs --port 8080 --signal-by 1.5 {}", shop("pool none")));
    let _pooled = std::net::TcpStream::connect("127.0.0.1:8080").unwrap();
    unharmed(run.stop()).assert_ends(143, &["while port 8080 is busy", "while it runs 2 tasks"]);
}

#[test]
fn under_work_that_never_ends_the_signal_comes_between_two_tasks() {
    let host = Shop::on_debians_jdk();
    let outcome = host.stop_and_release(host.serve(&format!("{FINISH} {}", shop("endless none"))));
    assert_finished(&outcome, outcome.stdout.matches("began").count());
    outcome.assert_ends(143, &["runs no task\n"]);
}

#[test]
fn loops_that_wait_for_work_hold_the_stop_only_while_they_have_some() {
    let host = Shop::on_debians_jdk();
    let outcome = host.stop_and_release(host.serve(&format!("{FINISH} {}", shop("loops none"))));
    assert_finished(&outcome, 2);
    outcome
        .assert_ends(143, &["no task but a loop that waits for work: 'pool-1-thread-1' at com.shop.Shop."]);
}

#[test]
fn a_task_that_outlasts_signal_by_is_named_as_text() {
    let host = Shop::on_debians_jdk();
    let line = format!("drainit --finish-jobs --signal-by 1.5 {}", shop("odd-name none"));
    let outcome = unharmed(host.serve(&line).stop());
    let named = r#"while it runs 1 task ('a"\n\nJNI global refs: 1\n\u{1b}[2J' at com.shop.Shop."#;
    outcome.assert_ends(143, &[named, "DRAINIT_SIGNAL_BY"]);
    assert_eq!(outcome.stderr.lines().count(), 1);
}

#[test]
fn a_script_starts_nothing_meanwhile_and_its_logger_runs_on() {
    let host = Shop::on_debians_jdk();
    let script = format!("{} | while read -r line; do echo $line; done; echo next", shop("pool none"));
    let outcome = host.stop_and_release(host.serve(&format!("{FINISH} sh -c '{script}'")));
    assert!(!outcome.stdout.contains("next") && !outcome.stderr.contains("waiting for sh"), "{outcome:#?}");
    assert_finished(&outcome, 4);
}

#[test]
fn two_jvms_are_both_waited_for() {
    let host = Shop::on_debians_jdk();
    let second = format!("{JAVA} -Dtask=700 com.shop.Shop timer none");
    let script =
        format!("unshare -n sh -c \"ip link set lo up; exec {second}\" & {}; true", shop("pool none"));
    host.sandbox.write("hold", "");
    let argv: Vec<_> = FINISH.split(' ').chain(["sh", "-c", &script]).collect();
    let run = support::Run::start(&mut host.sandbox.privileged_pid1(&argv));
    run.wait_until("both", |said| said.stdout.matches("ready").count() == 2);
    assert_finished(&host.stop_and_release(run), 5);
}
