//! Apps that drainit may not signal, or may not see.

use support::{Run, Sandbox};

#[test]
fn an_app_that_may_not_be_signalled_is_reported_and_the_deadline_is_kept() {
    let sandbox = Sandbox::new();
    for command in ["gosu nobody app", "sh -c 'gosu nobody app; true'"] {
        let mut run = sandbox.serve(&format!("setpriv --bounding-set -kill drainit --deadline 1 {command}"));
        run.signal(libc::SIGHUP);
        run.wait_for("can't send SIGHUP to app");
        let outcome = run.stop();
        outcome.assert_ends(137, &["can't send SIGTERM to app", "gave up on app", "CAP_KILL"]);
        assert_eq!(outcome.events, "app ready\n");
    }
}

#[test]
fn with_hidepid_an_app_of_another_user_still_gets_its_signal() {
    let sandbox = Sandbox::new();
    let hidden =
        "mount -o remount,hidepid=2,gid=1234 /proc && exec setpriv --bounding-set -sys_ptrace drainit";
    for command in ["gosu nobody app", "sh -c 'gosu nobody app; true'"] {
        let run = Run::start(&mut sandbox.privileged_pid1(&["sh", "-c", &format!("{hidden} {command}")]));
        run.wait_for("app ready");
        assert_eq!(run.stop().events, "app ready\napp got TERM\napp done\n", "{command}");
    }
}

#[test]
fn another_users_pipeline_stops_cleanly_when_its_descriptors_cannot_be_read() {
    let sandbox = Sandbox::new();
    // drainit gives up CAP_SETUID, and the app's side keeps it by way of the bounding set.
    let script = "gosu nobody sh -c 'app | tee /dev/null' & exec setpriv --bounding-set -setuid,-setgid drainit sleep 60";
    let run = sandbox.shell(script);
    run.wait_for_process("sleep");
    run.wait_until("tee's first line", |said| said.stdout == "app ready\n");
    let outcome = run.stop();
    assert_eq!(outcome.stdout, "app ready\napp got TERM\napp done\n");
}

#[test]
fn images_can_still_log_to_pid_1_after_drainit_has_read_another_users_process() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.serve("drainit --post-stop 'echo last >/proc/1/fd/1' gosu nobody app 0").stop();
    assert_eq!((outcome.code, outcome.stdout.lines().last()), (7, Some("last")));
}
