//! What the app starts with, and what the init keeps for itself.

use super::compare::{ALL, CATATONIT, DUMB_INIT, Differs, Init, PLAIN, TINI, compare};
use super::scene::Process;
use std::fs;
use support::{eventually, sys};

const SIGNAL_STATE: &str = "Blocked and ignored signals";
const HOLDS: &str = "What the init holds open";

/// Looks at the init and at the `sleep` that the line starts under it.
fn inspect(line: &str, look: impl Fn(Process, Process) -> String) -> impl Fn(&Init) -> String {
    move |init| {
        let run = init.start(line);
        let root = Process(run.pid());
        let app = root.find("sleep");
        root.settle();
        look(root.find(init.name), app)
    }
}

fn link(process: Process, name: &str) -> String {
    fs::read_link(format!("/proc/{}/{name}", process.0)).unwrap().display().to_string()
}

#[test]
fn the_app_gets_the_descriptors_and_no_others() {
    // The test's own parents may have left any descriptor open, and the shell can close only these.
    let descriptors = |_, app: Process| {
        let open = (0..10).filter(|fd| fs::exists(format!("/proc/{}/fd/{fd}", app.0)).unwrap());
        format!("{:?}", open.collect::<Vec<_>>())
    };
    for (redirections, expected) in [("3</dev/zero 7</dev/zero", "[0, 1, 2, 3, 7]"), (">&- 2>&-", "[0]")] {
        let line = format!("{{init}} sleep 120 3<&- 4<&- 5<&- 6<&- 7<&- 8<&- 9<&- {redirections}");
        compare(ALL, expected, &[], inspect(&line, descriptors));
    }
}

#[test]
fn a_closed_stdin_stays_closed() {
    compare(ALL, "7", &[Differs(TINI, "1", "A closed stdin")], |init| {
        init.run("{init} -- sh -c '[ -e /dev/fd/0 ] || exit 7' <&-").code.to_string()
    });
}

#[test]
fn the_init_keeps_stdio_and_lets_go_of_the_rest() {
    let held = |init: Process, app| {
        let same = |fd: &&str| {
            fs::read_link(format!("/proc/{}/fd/{fd}", init.0))
                .is_ok_and(|its| its == *link(app, &format!("fd/{fd}")))
        };
        ["0", "1", "2", "7"].into_iter().filter(same).collect::<Vec<_>>().join(" ")
    };
    let differences = [Differs(TINI | DUMB_INIT, "0 1 2 7", HOLDS)];
    compare(ALL, "0 1 2", &differences, inspect("{init} sleep 120 7</dev/zero", held));
}

#[test]
fn the_app_keeps_the_working_directory_and_the_init_leaves_it() {
    let directories = |init, app| format!("app {}, init {}", link(app, "cwd"), link(init, "cwd"));
    let differences = [Differs(TINI | CATATONIT, "app /usr, init /usr", HOLDS)];
    compare(ALL, "app /usr, init /", &differences, inspect("env -C /usr {init} sleep 120", directories));
}

/// Without 32 and 33, which the `posix_spawn` that started this test may have left ignored.
fn signal_state(_: Process, app: Process) -> String {
    let set = |name| {
        let bits = u64::from_str_radix(&app.field(name).unwrap(), 16).unwrap();
        (1..=64)
            .filter(|signal| bits >> (signal - 1) & 1 == 1 && ![32, 33].contains(signal))
            .collect::<Vec<_>>()
    };
    format!("blocked {:?}, ignored {:?}", set("SigBlk"), set("SigIgn"))
}

#[test]
fn the_app_starts_with_nothing_blocked_or_ignored() {
    let differences = [Differs(CATATONIT, "blocked [20, 21, 22], ignored []", SIGNAL_STATE)];
    compare(ALL, "blocked [], ignored []", &differences, inspect("{init} sleep 120", signal_state));
}

#[test]
fn an_inherited_mask_is_cleared_and_inherited_ignores_are_kept_but_for_chld() {
    let line = "env --block-signal=TERM --ignore-signal=HUP,PIPE,CHLD {init} sleep 120";
    let differences = [
        Differs(TINI, "blocked [15], ignored [1, 13, 17]", SIGNAL_STATE),
        Differs(DUMB_INIT, "blocked [], ignored []", SIGNAL_STATE),
        Differs(CATATONIT, "blocked [15, 20, 21, 22], ignored [1, 13, 17]", SIGNAL_STATE),
    ];
    compare(ALL, "blocked [], ignored [1, 13]", &differences, inspect(line, signal_state));
}

#[test]
fn the_environment_arrives_as_it_is() {
    let expected = "Z=1\na.b=c d\nEMPTY=\nTINI_SUBREAPER=1\nDUMB_INIT_SETSID=1\n";
    let variables: String = expected.lines().map(|variable| format!("'{variable}' ")).collect();
    // There is no PATH, so `env` is found on the default one.
    compare(ALL, expected, &[], |init| init.run(&format!("env -i {variables} {{init}} env")).stdout);
}

#[test]
fn listen_pid_follows_the_sockets_to_the_app() {
    let activate = |pid: &'static str| {
        move |init: &Init| {
            let script =
                "case $LISTEN_PID in $$) echo app;; $PPID) echo init;; *) echo $LISTEN_PID;; esac; cat <&3";
            init.sandbox.write("script", script);
            init.sandbox.write("socket", "passed on");
            init.run(&format!("sh -c 'LISTEN_PID={pid} LISTEN_FDS=1 exec {{init}} sh script' 3<socket"))
                .stdout
        }
    };
    compare(
        ALL,
        "app\npassed on",
        &[Differs(TINI | DUMB_INIT, "init\npassed on", "`LISTEN_PID`")],
        activate("$$"),
    );
    compare(ALL, "999\npassed on", &[], activate("999"));
}

fn leads(_: Process, app: Process) -> String {
    let whose = |name| if app.field(name) == app.field("NSpid") { "own" } else { "shared" };
    format!("{} group, {} session", whose("NSpgid"), whose("NSsid"))
}

#[test]
fn the_process_group_and_session_without_a_terminal() {
    compare(TINI | CATATONIT, "own group, shared session", &[], inspect("{init} sleep 120", leads));
}

#[test]
fn dumb_init_gives_the_app_a_session_unless_it_has_a_single_child() {
    compare(DUMB_INIT, "own group, own session", &[], inspect("{init} sleep 120", leads));
    compare(DUMB_INIT, "shared group, shared session", &[], inspect("{init} -c sleep 120", leads));
}

#[test]
fn orphans_are_adopted_and_reaped() {
    let fate = |line: &'static str| {
        move |init: &Init| {
            let run = init.start(&format!("{line} sh -c '(sleep 120 &); exec tail -f /dev/null'"));
            let root = Process(run.pid());
            let (_, orphan) = (root.find("tail"), root.find("sleep"));
            let adopted = root.find(init.name).children().contains(&orphan);
            assert!(sys::kill(orphan.0, libc::SIGKILL));
            eventually("the orphan to be reaped", || orphan.field("State").is_none().then_some(()));
            if adopted { "by the init" } else { "by PID 1" }.to_owned()
        }
    };
    let differences = [Differs((TINI | DUMB_INIT) & PLAIN, "by PID 1", "Orphans, when it is not PID 1")];
    compare(ALL, "by the init", &differences, fate("{init} --"));
    for line in ["{init} -s --", "env TINI_SUBREAPER=1 {init} --", "env TINI_SUBREAPER= {init} --"] {
        compare(TINI & PLAIN, "by the init", &[], fate(line));
    }
}
