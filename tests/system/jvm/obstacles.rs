//! JVMs that can't be asked, or only with care. Each failure costs the feature alone, and one line says why.

use std::os::unix::net::UnixListener;
use support::jvm::{JAVA, Shop, assert_finished, attach_files, shop, unharmed};
use support::{Outcome, Run};

const FINISH: &str = "drainit --deadline 50 --finish-jobs";
const NOBODY: &str = "setpriv --reuid 65534 --regid 65534 --clear-groups";

#[track_caller]
fn assert_refused(outcome: &Outcome, why: &str) {
    outcome.assert_ends(143, &["drainit: can't see the tasks of java (pid ", why]);
    assert!(
        outcome.stderr.matches("drainit:").count() == 1 && !outcome.stdout.contains("thread dump"),
        "{outcome:#?}"
    );
}

fn serve_privileged(host: &Shop, script: &str) -> Run {
    host.sandbox.write("hold", "");
    let run = Run::start(&mut host.sandbox.privileged_pid1(&["sh", "-ec", script]));
    run.wait_for("ready");
    run
}

#[test]
fn attaching_is_disabled() {
    let host = Shop::on_debians_jdk();
    let flag = "-XX:+DisableAttachMechanism";
    host.sandbox.write("options", flag);
    for (java, why) in [
        (format!("{JAVA} -XX:-UsePerfData {flag}"), flag),
        (format!("env _JAVA_OPTIONS={flag} {JAVA} -XX:-UsePerfData"), flag),
        (format!("{JAVA} @options"), flag),
        (format!("{JAVA} -XX:-UsePerfData @options"), "its options are in a file"),
    ] {
        assert_refused(
            &unharmed(host.serve(&format!("{FINISH} {java} com.shop.Shop pool none")).stop()),
            why,
        );
    }
}

/// `-Xrs` would die of SIGQUIT, and opens its socket at the start.
#[test]
fn these_can_be_asked() {
    let host = Shop::on_debians_jdk();
    host.sandbox.write("options", "-Xss512k");
    for java in [
        format!("{JAVA} -Xrs"),
        format!("{JAVA} -XX:+StartAttachListener"),
        format!("{JAVA} -XX:-UsePerfData"),
        format!("{JAVA} @options"),
        format!("{NOBODY} {JAVA}"),
    ] {
        let run = host.serve(&format!("{FINISH} -v {java} com.shop.Shop pool none"));
        assert_finished(&host.stop_and_release(run), 4);
    }
}

#[test]
fn a_jvm_that_has_no_handler_yet_gets_no_quit() {
    let host = Shop::on_debians_jdk();
    let paused = "-XX:+UnlockDiagnosticVMOptions -XX:+PauseAtStartup -XX:PauseAtStartupFile=paused";
    let run = host.start(&format!("{FINISH} {JAVA} {paused} com.shop.Shop pool none"));
    support::eventually("the JVM to pause", || host.sandbox.path("paused").exists().then_some(()));
    assert_refused(&unharmed(run.stop()), "still starting");
}

/// As a native image or another JVM is: it is called java, and catches SIGQUIT.
#[test]
fn a_program_that_is_no_hotspot_gets_no_quit() {
    let host = Shop::on_debians_jdk();
    host.sandbox.install(support::app(), "java");
    let outcome = unharmed(host.serve(&format!("{FINISH} java 0")).stop());
    outcome.assert_ends(7, &["is no HotSpot JVM"]);
    assert_eq!(outcome.events, "app ready\napp got TERM\napp done\n");
}

#[test]
fn tmp_is_read_only() {
    let host = Shop::on_debians_jdk();
    let script = format!("mount -o remount,bind,ro /tmp; exec {FINISH} {}", shop("pool none"));
    assert_refused(
        &unharmed(serve_privileged(&host, &script).stop()),
        "/tmp that it can write (read-only file system)",
    );
}

#[test]
fn the_jvm_has_a_tmp_of_its_own() {
    let host = Shop::on_debians_jdk();
    let apart = format!(
        "mount -t tmpfs own /mnt; cp -r com /mnt; cd /mnt; mount -t tmpfs own /tmp; exec {}",
        shop("pool none")
    );
    let run = serve_privileged(&host, &format!("exec {FINISH} unshare -m sh -ec '{apart}'"));
    assert_refused(&unharmed(run.stop()), "a /tmp or a PID namespace of its own");
}

#[test]
fn drainit_may_not_take_its_user() {
    let host = Shop::on_debians_jdk();
    // The JVM is started first, and drainit inherits it.
    let script = format!(
        "{NOBODY} {} & exec setpriv --bounding-set -setuid,-setgid {FINISH} sleep 100",
        shop("pool none")
    );
    let run = serve_privileged(&host, &script);
    run.wait_for_process("sleep");
    assert_refused(&unharmed(run.stop()), "CAP_SETUID");
}

#[test]
fn what_is_in_the_way_is_neither_followed_nor_asked() {
    let host = Shop::on_debians_jdk();
    let (other, target) =
        (UnixListener::bind(host.sandbox.path("other")).unwrap(), host.sandbox.path("target"));
    other.set_nonblocking(true).unwrap();
    for (link, to) in [("/tmp/.java_pid2", host.sandbox.path("other")), ("/tmp/.attach_pid2", target.clone())]
    {
        let run = host.serve(&format!("{FINISH} {}", shop("pool none")));
        std::os::unix::fs::symlink(to, link).unwrap();
        assert_refused(&run.stop(), "belongs to something else");
        let _ = std::fs::remove_file(link);
    }
    assert!(other.accept().is_err() && !target.exists());

    // As another container's, in a shared /tmp.
    let run = host.serve(&format!("{FINISH} {}", shop("pool none")));
    let _stranger = UnixListener::bind("/tmp/.java_pid2").unwrap();
    assert_refused(&run.stop(), "belongs to something else");
    assert_eq!(attach_files(), [".java_pid2"]);
}

/// A second SIGQUIT would print a dump on OpenJDK 8.
#[test]
fn its_socket_has_been_removed() {
    let host = Shop::on_debians_jdk();
    let run = host.serve(&format!("{FINISH} {JAVA} -XX:+StartAttachListener com.shop.Shop pool none"));
    support::eventually("its socket", || std::fs::remove_file("/tmp/.java_pid2").ok());
    assert_refused(&unharmed(run.stop()), "did not answer");
}

#[test]
fn a_jvm_that_cannot_reach_a_safepoint_is_given_up_and_killed_on_time() {
    let host = Shop::on_debians_jdk();
    let java = "java -XX:+UseSerialGC -XX:-TieredCompilation -Xbatch com.shop.Shop spin none";
    let outcome =
        unharmed(host.serve(&format!("drainit --deadline 3.5 --signal-by 2.5 --finish-jobs {java}")).stop());
    let says = [
        "not waited for: it did not answer",
        "killed java",
        "can't be asked why: it did not answer",
        "'pool-1-thread-1'",
    ];
    outcome.assert_ends(137, &says);
}

/// It finds its SIGQUIT only when it is continued, and must find the file then too.
#[test]
fn a_stopped_jvm_prints_no_dump_when_it_is_continued() {
    let host = Shop::on_debians_jdk();
    let run = host.serve(&format!("{FINISH} {JAVA} -Dtask=300 com.shop.Shop pool drain"));
    assert!(support::sys::kill(support::stress::tiny::children(run.pid())[0], libc::SIGSTOP));
    let outcome = unharmed(run.stop());
    assert_refused(&outcome, "did not answer");
    assert_finished(&outcome, 4);
}

#[test]
fn one_that_cannot_be_asked_why_it_hangs_gives_its_threads_names() {
    let host = Shop::on_debians_jdk();
    let line = format!("drainit --deadline 3 {JAVA} -XX:+DisableAttachMechanism com.shop.Shop none monitor");
    let says = "Its threads since the signal: 'ledger-hook', 'started-by-the-'.";
    unharmed(host.serve(&line).stop()).assert_ends(137, &["can't be asked why: it runs with", says]);
}
