//! Job control, pagers and the terminal's other signals work as if drainit were not there.

use super::{drained_on, events, start};
use support::pty::{CTRL_BACKSLASH, CTRL_C, CTRL_Z, Console};
use support::{Sandbox, eventually};

/// Plays one scene without drainit, which shows what is right, and then with it.
fn with_and_without(scene: impl Fn(Console, &str)) {
    for drainit in ["", "drainit"] {
        eprintln!("with {drainit:?}");
        let sandbox = Sandbox::new();
        sandbox.write("text", "the first line\n".to_owned() + &"more\n".repeat(100) + "the last line\n");
        sandbox.script("bin/reader", "#!/bin/sh\necho reading; read -r line; echo \"heard $line\"; exit 5");
        scene(Console::bash(&sandbox), drainit);
    }
}

#[track_caller]
fn suspend(console: &mut Console, program: &str) -> (i32, String) {
    // less misses a signal that comes just before it waits for a key.
    console.run.settle();
    console.pty.press(CTRL_Z);
    let (code, shown) = console.prompt();
    assert!(shown.contains("Stopped"), "{shown}");
    eventually(program, || console.run.processes().contains(&(program.to_owned(), 'T')).then_some(()));
    (code, shown)
}

#[track_caller]
fn resume(console: &mut Console, how: &str) {
    console.enter(how);
    eventually("all to run", || console.run.processes().iter().all(|(_, state)| *state == 'S').then_some(()));
    console.run.settle();
}

#[track_caller]
fn answer(console: &mut Console) {
    console.pty.press("hello\n");
    console.pty.expect("heard hello");
    assert_eq!(console.prompt().0, 5);
}

#[test]
fn ctrl_z_suspends_and_fg_resumes_again_and_again() {
    for command in ["reader", "dash -c 'reader; exit'", "bash -c 'reader; exit'"] {
        with_and_without(|mut console, drainit| {
            start(&mut console, &format!("{drainit} {command}"), "reading");
            for _ in 0..3 {
                suspend(&mut console, "reader");
                resume(&mut console, "fg");
            }
            answer(&mut console);
        });
    }
}

#[test]
fn the_shell_learns_which_signal_suspended_the_job() {
    with_and_without(|mut console, drainit| {
        start(&mut console, &format!("{drainit} reader"), "reading");
        assert_eq!(suspend(&mut console, "reader").0, 128 + libc::SIGTSTP);
        console.enter("bg; wait %1");
        assert_eq!(console.prompt().0, 128 + libc::SIGTTIN);
    });
}

#[test]
fn bg_lets_the_app_run_on() {
    with_and_without(|mut console, drainit| {
        start(&mut console, &format!("{drainit} app"), "app ready");
        suspend(&mut console, "app");
        resume(&mut console, "bg");
        console.prompt();
        console.enter("jobs");
        assert!(console.prompt().1.contains("Running"));
        resume(&mut console, "fg");
        console.pty.press(CTRL_C);
        assert_eq!((console.prompt().0, events(console)), (7, drained_on("INT")));
    });
}

#[test]
fn a_background_job_that_uses_the_terminal_is_suspended_until_fg() {
    for (mode, command) in
        [("-tostop", "reader"), ("-tostop", "dash -c 'reader; exit'"), ("tostop", "reader")]
    {
        with_and_without(|mut console, drainit| {
            console.enter(&format!("stty {mode}; {drainit} {command} & wait %1; jobs"));
            assert!(console.prompt().1.contains("Stopped"));
            resume(&mut console, "fg");
            answer(&mut console);
        });
    }
}

#[test]
fn an_app_that_ignores_or_only_catches_tstp_keeps_the_terminal() {
    for script in
        ["trap '' TSTP; exec reader", "trap : TSTP; echo reading; read a || read a; echo heard $a; exit 5"]
    {
        with_and_without(|mut console, drainit| {
            start(&mut console, &format!("{drainit} dash -c \"{}\"", script.replace('$', "\\$")), "reading");
            console.pty.press(CTRL_Z);
            console.pty.expect("^Z");
            console.run.settle();
            answer(&mut console);
        });
    }
}

#[test]
fn less_restores_the_screen_before_the_shell_gets_it_back() {
    with_and_without(|mut console, drainit| {
        start(&mut console, &format!("{drainit} less text"), "the first line");
        let (_, shown) = suspend(&mut console, "less");
        let leaves_its_screen = shown.find("\x1b[?1049l").unwrap();
        assert!(leaves_its_screen < shown.find("Stopped").unwrap(), "{shown:?}");
        resume(&mut console, "fg");
        console.pty.expect("the first line");
        console.pty.press("q");
        assert_eq!(console.prompt().0, 0);
    });
}

#[test]
fn an_app_that_suspends_only_itself_suspends_the_job() {
    for signal in ["TSTP", "STOP"] {
        with_and_without(|mut console, drainit| {
            console.enter(&format!("{drainit} dash -c 'kill -{signal} $$; exit 5'"));
            assert!(console.prompt().1.contains("Stopped"));
            console.enter("fg");
            assert_eq!(console.prompt().0, 5);
        });
    }
}

#[test]
fn a_resize_is_one_winch() {
    for command in ["app", "dash -c 'app; exit'"] {
        with_and_without(|mut console, drainit| {
            start(&mut console, &format!("{drainit} {command}"), "app ready");
            for columns in ["100", "101", "102"] {
                console.pty.stty(&["cols", columns]);
                console.pty.expect("app got WINCH");
                console.run.settle();
            }
            assert_eq!(events(console), "app ready\n".to_owned() + &"app got WINCH\n".repeat(3));
        });
    }
}

#[test]
fn ctrl_backslash_is_one_quit_and_starts_no_deadline() {
    with_and_without(|mut console, drainit| {
        start(&mut console, &format!("DRAINIT_DEADLINE=100ms {drainit} app"), "app ready");
        console.pty.press(CTRL_BACKSLASH);
        assert_eq!((console.prompt().0, events(console)), (7, drained_on("QUIT")));
    });
}

#[test]
fn a_hang_up_ends_the_job() {
    for command in ["sleep 100", "dash -c 'sleep 100; exit'", "sleep 100 &"] {
        with_and_without(|mut console, drainit| {
            console.enter(&format!("{drainit} {command}"));
            console.run.wait_for_process("sleep");
            console.pty.hang_up();
            console.run.wait_for_process("tail");
            let of_the_job =
                |(name, _): &(String, char)| ["drainit", "dash", "sleep"].contains(&name.as_str());
            eventually("the job to end", || (!console.run.processes().iter().any(of_the_job)).then_some(()));
        });
    }
}

#[test]
fn an_app_that_handles_a_hang_up_runs_on() {
    with_and_without(|mut console, drainit| {
        console.enter(&format!("{drainit} app >/dev/null"));
        console.run.wait_for("app ready");
        console.pty.hang_up();
        console.run.wait_for("app got HUP");
        console.run.wait_for_process("tail");
        console.run.settle();
        console.run.wait_for_process("app");
    });
}

#[test]
fn a_pager_after_it_has_the_keyboard() {
    with_and_without(|mut console, drainit| {
        start(&mut console, &format!("{drainit} dash -c 'cat text; exec app' | less"), "the first line");
        console.run.wait_for("app ready");
        console.pty.press("80j");
        console.pty.expect("the last line");
        suspend(&mut console, "app");
        resume(&mut console, "fg");
        console.pty.press(CTRL_C);
        console.run.wait_for("app done");
        console.run.settle();
        console.pty.press("q");
        assert_eq!((console.prompt().0, events(console)), (0, drained_on("INT")));
    });
}

#[test]
fn a_writer_whose_reader_quits_ends_silently() {
    with_and_without(|mut console, drainit| {
        console.enter(&format!("{drainit} seq 1000000 | head -1; (exit $PIPESTATUS)"));
        assert_eq!(console.prompt(), (128 + libc::SIGPIPE, "1\n".to_owned()));
    });
}

#[test]
fn ctrl_c_ends_a_loop_around_it() {
    with_and_without(|mut console, drainit| {
        console.enter(&format!("for time in 100 0; do {drainit} sleep $time; done"));
        console.run.wait_for_process("sleep");
        console.pty.press(CTRL_C);
        assert_eq!(console.prompt().0, 130);
    });
}
