//! A JVM that is overdue or killed says where it hangs.

use std::process::Command;
use support::jvm::{Shop, attach_files, shop, unharmed};
use support::{Run, output};

const HANGS: &str = "is still in shutdown hook 'ledger-hook', at com.shop.Ledger.flush(Ledger.java:";
const HOLDER: &str = "), waiting for a lock that 'pool-1-thread-1' holds. It still runs 1 task";

#[test]
fn a_killed_jvm_names_its_hook_and_who_holds_the_lock() {
    let host = Shop::on_debians_jdk();
    let outcome = unharmed(host.serve(&format!("drainit --deadline 3 {}", shop("none lock"))).stop());
    outcome.assert_ends(
        137,
        &["drainit: killed java (pid 2", "\ndrainit: java (pid 2) is still", HANGS, HOLDER],
    );
    assert_eq!(outcome.stderr.lines().count(), 2);
}

#[test]
fn a_hook_that_calls_exit_waits_for_the_thread_that_waits_for_it() {
    let host = Shop::on_debians_jdk();
    let outcome = unharmed(host.serve(&format!("drainit --deadline 3 {}", shop("none exit"))).stop());
    outcome.assert_ends(
        137,
        &["'ledger-hook', at com.shop.Shop.lambda", "a lock that 'SIGTERM handler' holds.\n"],
    );
}

#[test]
fn the_same_is_in_the_json() {
    let host = Shop::on_debians_jdk();
    let line = format!("drainit --deadline 3 --log-format json sh -c '{}; true'", shop("none monitor"));
    let events = unharmed(host.serve(&line).stop()).json();
    let event = events.iter().find(|event| event["event"] == "jvm").unwrap();
    let fields = ["state", "program", "thread", "lock_holder"].map(|field| event[field].as_str().unwrap());
    assert_eq!(fields, ["stuck", "java", "ledger-hook", "pool-1-thread-1"]);
    assert!(event["frame"].as_str().unwrap().starts_with("com.shop.Ledger.flush("), "{event}");
}

#[test]
fn an_overdue_jvm_is_explained_in_the_termination_message() {
    let host = Shop::on_debians_jdk();
    host.sandbox.write("message", "");
    output(Command::new("cp").args(["-a", "/dev/null", "null"]).current_dir(host.sandbox.dir()));
    let pod = "mount -t tmpfs dev /dev; mv null /dev; touch /dev/termination-log; mount --bind message /dev/termination-log";
    // Fly's guess is the shortest.
    let script = format!("{pod}; FLY_MACHINE_ID=1 exec drainit {}", shop("none monitor"));
    let mut run = Run::start(&mut host.sandbox.privileged_pid1(&["sh", "-ec", &script]));
    run.wait_for("ready");
    run.signal(libc::SIGTERM);
    run.wait_for(HOLDER);
    let message = host.sandbox.read("message");
    assert!(message.starts_with("drainit: overdue: java") && message.contains(HANGS), "{message}");
    assert!(run.is_running() && !run.so_far().stdout.contains("thread dump"));
}

#[test]
fn a_jvm_is_not_touched_while_it_serves_or_when_it_stops_in_time() {
    let host = Shop::on_debians_jdk();
    let trace = "strace -f -qq --seccomp-bpf -o trace -e trace=kill,pidfd_send_signal,connect,socketpair";
    let line = format!("exec {trace} drainit --deadline 50 {}", shop("pool drain"));
    let run = Run::start(&mut host.sandbox.privileged_pid1(&["sh", "-c", &line]));
    run.wait_for("ready");
    assert!(attach_files().is_empty());
    assert!(support::sys::kill(support::stress::tiny::children(run.pid())[0], libc::SIGTERM));
    assert_eq!(run.finish().code, 143);
    let trace = host.sandbox.read("trace");
    assert!(
        trace.contains("SIGTERM")
            && !["SIGQUIT", "java_pid", "SEQPACKET"].iter().any(|it| trace.contains(it)),
        "{trace}"
    );
}
