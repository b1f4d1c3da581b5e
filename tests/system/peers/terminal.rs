//! On a terminal: as PID 1 with `docker run -it`, and as a command typed at bash.

use super::compare::{ALL, CATATONIT, DUMB_INIT, Differs, Init, PID_1, PLAIN, TINI, compare};
use super::scene::{Process, Scene, WITNESSES};
use nix::unistd::{Pid, getpgid};
use std::process::Command;
use support::pty::{BASH, CTRL_BACKSLASH, CTRL_C, CTRL_Z, Console};
use support::{eventually, output};

const SHARED: &str = "On a terminal";
const CTRL_Z_ROW: &str = "Ctrl-Z";

fn open(init: &Init, line: &str) -> Console {
    if init.is_pid_1 {
        return Console::pid1(&init.sandbox, &["sh", "-c", &init.script(line)]);
    }
    let mut console = Console::bash(&init.sandbox);
    console.enter(&init.spell(line));
    console
}

/// Presses a key, and waits for its echo, which comes after its signal.
fn press(console: &mut Console, key: &str) {
    console.pty.press(key);
    console.pty.expect(&format!("^{}", char::from(key.as_bytes()[0] + b'@')));
}

#[test]
fn keys_and_resizes_reach_the_group_once() {
    let expected = "child 28, member 28; child 3, member 3; child 2, member 2; child 2, member 2";
    for (inits, options) in [(ALL, ""), (TINI | CATATONIT, "-g")] {
        compare(inits, expected, &[], |init| {
            let mut console = open(init, &format!("env DRAINIT_DEADLINE=1ms {{init}} {options} {WITNESSES}"));
            let mut scene = Scene::join(init, &console.run);
            console.pty.stty(&["cols", "100"]);
            let mut news = vec![scene.news()];
            for key in [CTRL_BACKSLASH, CTRL_C, CTRL_C] {
                press(&mut console, key);
                news.push(scene.news());
            }
            news.join("; ")
        });
    }
}

#[test]
fn a_signal_to_the_init_keeps_its_scope() {
    let (child, group) = ("child 10; child 15", "child 10, member 10; child 15, member 15");
    for (inits, options, expected) in [
        (TINI | CATATONIT, "", child),
        (TINI | CATATONIT, "-g", group),
        (DUMB_INIT, "", group),
        (DUMB_INIT, "-c", child),
    ] {
        compare(inits, expected, &[], |init| {
            let console = open(init, &format!("{{init}} {options} {WITNESSES}"));
            let mut scene = Scene::join(init, &console.run);
            [libc::SIGUSR1, libc::SIGTERM].map(|signal| scene.send(signal)).join("; ")
        });
    }
}

/// drainit is in that group, and as PID 1 keeps no witness. Real-time signals don't merge.
#[test]
fn a_signal_to_the_apps_whole_group_comes_once_except_under_pid_1() {
    let signal_the_group = |init: &Init| {
        let console = open(init, &format!("{{init}} {WITNESSES}"));
        let mut scene = Scene::join(init, &console.run);
        let group = getpgid(Some(Pid::from_raw(scene.init.find("witness").0))).unwrap().as_raw();
        assert!(group == scene.init.0 || group == scene.init.find("witness").0);
        output(Command::new("bash").args(["-c", &format!("kill -40 -- -{group}")]));
        scene.news()
    };
    let (once, twice) = ("child 40, member 40", "child 40, child 40, member 40");
    compare((TINI | CATATONIT) & !PID_1, once, &[], signal_the_group);
    let differences = [Differs(ALL, once, "A signal to the app's group, on a container's terminal")];
    compare((TINI | CATATONIT) & PID_1, twice, &differences, signal_the_group);
}

#[test]
fn a_hang_up_reaches_the_child_of_pid_1() {
    let hang_up = |init: &Init| {
        let mut console = open(init, &format!("{{init}} {WITNESSES}"));
        let mut scene = Scene::join(init, &console.run);
        console.pty.hang_up();
        eventually("the hang-up", || init.sandbox.read("witnessed").contains("got 18").then_some(()));
        scene.news()
    };
    let (child, group) = ("child 1, child 18", "child 1, child 18, member 1, member 18");
    compare((TINI | CATATONIT) & PID_1, child, &[], hang_up);
    compare(DUMB_INIT & PID_1, group, &[Differs(DUMB_INIT, child, SHARED)], hang_up);
}

#[test]
fn bash_has_job_control() {
    let differences = [Differs(DUMB_INIT & PLAIN, "no job control", SHARED)];
    compare(ALL, "job control", &differences, |init| {
        let mut console = open(init, &format!("{{init}} -- '{}'", BASH.join("' '")));
        let (_, greeting) = console.prompt();
        if greeting.contains("no job control") { "no job control" } else { "job control" }.to_owned()
    });
}

#[test]
fn the_app_reads_the_keyboard() {
    compare(ALL, "hello", &[], |init| {
        let mut console = open(init, "{init} -- sh -c 'echo ready; read line; echo \"[$line]\"; sleep 120'");
        console.pty.expect("ready");
        console.pty.press("hello\n");
        console.pty.expect("[");
        console.pty.expect("]")
    });
}

/// Runs a line that starts `sleep`, and looks at the init and at that once `act` has had its effect.
fn watch(
    line: &str,
    act: fn(&mut Console),
    look: fn(Process, Process) -> String,
) -> impl Fn(&Init) -> String {
    move |init| {
        let mut console = open(init, line);
        let root = Process(console.run.pid());
        let app = root.find("sleep");
        root.settle();
        act(&mut console);
        root.settle();
        look(root.find(init.name), app)
    }
}

#[test]
fn the_app_shares_the_inits_process_group() {
    let group = |init: Process, app: Process| {
        if init.field("NSpgid") == app.field("NSpgid") { "shared" } else { "own" }.to_owned()
    };
    compare(ALL, "shared", &[Differs(ALL, "own", SHARED)], watch("{init} sleep 120", |_| (), group));
}

#[test]
fn the_calling_script_keeps_the_terminal() {
    let differences = [Differs(TINI | CATATONIT, "taken", SHARED)];
    compare(PLAIN, "kept", &differences, |init| {
        let script = "{init} true; [ $(ps -o tpgid= $$) = $$ ] && echo [kept] || echo [taken]";
        let mut console = open(init, &format!("sh -c '{script}' 2>/dev/null"));
        console.pty.expect("[");
        console.pty.expect("]")
    });
}

#[test]
fn ctrl_z_suspends_the_job_or_in_a_container_nothing() {
    let states = |init: Process, app: Process| format!("init {}, app {}", init.state(), app.state());
    let ctrl_z = || watch("{init} sleep 120", |console| press(console, CTRL_Z), states);
    let stuck = || Differs(TINI, "init S, app T", CTRL_Z_ROW);
    compare(PID_1, "init S, app S", &[stuck()], ctrl_z());
    compare(PLAIN, "init T, app T", &[stuck(), Differs(CATATONIT, "init S, app S", CTRL_Z_ROW)], ctrl_z());
}
