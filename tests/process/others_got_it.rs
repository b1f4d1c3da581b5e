//! A signal that reached the app directly is not sent again, and one that did not is.

use support::Sandbox;
use support::pty::Console;

const DRAINED: &str = "app ready\napp got TERM\napp done\n";

/// Types the first line, and the second once the app is ready. Returns all that the app said by `last`.
fn typed(start: &str, then: &str, last: &str) -> String {
    let sandbox = Sandbox::new();
    let mut console = Console::bash(&sandbox);
    console.enter(start);
    console.run.wait_for("app ready");
    console.run.settle();
    console.enter(then);
    console.run.wait_for(last);
    console.run.settle();
    console.run.so_far().events
}

#[test]
fn a_signal_to_the_job_comes_once() {
    for command in
        ["drainit app", "drainit --delay 1 app", "drainit sh -c 'app; true'", "drainit drainit app"]
    {
        assert_eq!(
            typed(&format!("{command} &"), "kill %1; wait; echo over >>$EVENTS", "over"),
            [DRAINED, "over\n"].concat()
        );
    }
    // Real-time signals don't merge.
    let events =
        typed("drainit app --record &", "kill -40 %1; kill -40 %1; kill -40 $!; kill -41 $!", "got 41");
    assert_eq!(events, "app ready\napp got 40.\napp got 40.\napp got 40.\napp got 41.\n");
}

#[test]
fn timeouts_signal_is_not_sent_again() {
    assert_eq!(
        typed("timeout 100 drainit app &", "kill -ALRM $!; wait; echo over >>$EVENTS", "over"),
        [DRAINED, "over\n"].concat()
    );
}

#[test]
fn a_signal_to_drainit_by_pid_or_by_name_still_reaches_the_app() {
    let by_program = "kill $(find /proc/[0-9]*/exe -lname '*/drainit' 2>&- | cut -d/ -f3 | sort -rn)";
    for kill in ["kill $!", by_program] {
        assert_eq!(typed("drainit app &", kill, "app done"), DRAINED);
    }
}

#[test]
fn a_rewrite_does_not_drop_what_the_terminal_sends() {
    let sandbox = Sandbox::new();
    let mut console = Console::pid1(&sandbox, &["drainit", "-r", "WINCH:0", "app", "0"]);
    console.run.wait_for("app ready");
    console.pty.stty(&["rows", "30"]);
    console.run.wait_for("app got WINCH");
    console.run.signal(libc::SIGWINCH);
    console.run.settle();
    assert_eq!(console.run.stop().events, "app ready\napp got WINCH\napp got TERM\napp done\n");
}

/// PID 1 plays the platform, in a namespace where there is nothing else to signal.
#[test]
fn herokus_signal_to_every_process_comes_once() {
    let one_by_one = "for pid in $(ls /proc | grep '^[0-9]' | grep -vx 1 | sort -n); do kill $pid 2>&-; done";
    for kill in ["kill -TERM -1", one_by_one, "kill $!"] {
        for command in ["app", "sh -c 'app; true'", "drainit app"] {
            let script = format!(
                "trap '{}; wait $!; exit $?' USR1; DYNO=web.1 drainit {command} & wait",
                kill.replace('\'', "\"")
            );
            let sandbox = Sandbox::new();
            let mut run = sandbox.shell(&script);
            run.wait_for("app ready");
            run.settle();
            run.signal(libc::SIGUSR1);
            run.finish().assert_clean_stop();
        }
    }
}
