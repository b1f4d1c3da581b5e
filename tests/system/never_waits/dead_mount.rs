//! A mount that has stopped answering, under the app's files, drainit's stderr or a hook.

use super::fuse::{FLUSH, GETATTR, LOOKUP, Mount, POLL, WRITE};
use support::Sandbox;

const DRAINED: &str = "app ready\napp got TERM\napp done\n";

fn mounted() -> (Sandbox, Mount) {
    let sandbox = Sandbox::new();
    let mount = Mount::new(&sandbox);
    (sandbox, mount)
}

/// The mount is let go only once the app has drained.
#[track_caller]
fn assert_app_stops_while_one_is_stuck(mut run: support::Run, mount: Mount) {
    run.wait_for("app ready");
    mount.wait_for_a_victim();
    run.signal(libc::SIGTERM);
    run.wait_for("app done");
    drop(mount);
    run.finish().assert_clean_stop();
}

#[test]
fn the_app_holds_a_file_there() {
    for script in ["app 0 3<mnt/file | cat", "app 0 <mnt/file | cat", "tail -f mnt/file >out & app 0 | cat"] {
        let (sandbox, mount) = mounted();
        let run = sandbox.serve(&format!("drainit --deadline 40 sh -c '{script}; true'"));
        mount.stall(&[LOOKUP, GETATTR]);
        run.stop().assert_clean_stop();
    }
}

#[test]
fn stdin_is_a_file_there() {
    let (sandbox, mount) = mounted();
    let run = sandbox.serve("drainit --deadline 40 sh -c 'app 0 </dev/null | cat; true' <mnt/file");
    mount.stall(&[LOOKUP, GETATTR]);
    run.stop().assert_clean_stop();
}

#[test]
fn stderr_is_a_file_there() {
    let (sandbox, mount) = mounted();
    let run = sandbox.serve("drainit -vv --deadline 40 app 0 2>>mnt/log");
    mount.stall(&[GETATTR, WRITE, POLL]);
    run.stop().assert_clean_stop();
}

/// Mapping over a changed page writes it back, with the process's memory locked.
const LOCKS_ITS_MEMORY: &str = "
from ctypes import CDLL, addressof, c_char, c_void_p
import mmap
file = open('mnt/file', 'r+b')
pages = mmap.mmap(file.fileno(), 4096)
pages[0] = 1
fixed = 0x10 | mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
CDLL(None).mmap(c_void_p(addressof(c_char.from_buffer(pages))), 4096, mmap.PROT_READ, fixed, -1, 0)
";

#[test]
fn a_process_is_stuck_there_with_its_memory_locked() {
    let (sandbox, mount) = mounted();
    sandbox.write("locks.py", LOCKS_ITS_MEMORY);
    mount.stall(&[WRITE]);
    // After a hook, an orphan's environment is read too.
    let script = "(python3 locks.py &); app 0; true";
    let run = sandbox.start(&["drainit", "--deadline", "40", "--pre-stop", "true", "sh", "-c", script]);
    assert_app_stops_while_one_is_stuck(run, mount);
}

/// Until it has closed its files, a process that executes a program keeps even its `stat` locked.
#[test]
fn a_process_is_stuck_there_while_it_executes_a_program() {
    let (sandbox, mount) = mounted();
    mount.stall(&[FLUSH]);
    let script = r#"perl -e 'open F, "mnt/file"; exec "true"' & exec app 0"#;
    let mut run = sandbox.start(&["drainit", "--deadline", "40", "sh", "-c", script]);
    run.wait_for("app ready");
    mount.wait_for_a_victim();
    run.signal(libc::SIGTERM);
    run.wait_for("app done");
    drop(mount);
    let outcome = run.finish();
    assert_eq!((outcome.code, outcome.events.as_str()), (7, DRAINED));
}

#[test]
fn a_hook_is_there_by_its_name_the_path_or_the_working_directory() {
    for line in [
        "drainit --pre-stop mnt/hook",
        "env PATH=$PWD/bin:$PWD/mnt drainit --pre-stop hook",
        "env -C mnt drainit --pre-stop ./hook",
    ] {
        let (sandbox, mount) = mounted();
        let run = sandbox.serve(&format!("{line} --deadline 40 --signal-by 1 app 0"));
        mount.stall(&[LOOKUP]);
        let outcome = run.stop();
        outcome.assert_ends(7, &["the pre-stop hook was killed after"]);
        assert_eq!(outcome.events, DRAINED);
    }
}

#[test]
fn a_hook_is_there_when_it_is_checked_at_the_start() {
    let (sandbox, mount) = mounted();
    mount.stall(&[LOOKUP]);
    let run = sandbox.start(&["drainit", "--post-stop", "mnt/hook", "--deadline", "2", "app", "0"]);
    run.wait_for("app ready");
    mount.wait_for_a_victim();
    run.stop().assert_ends(7, &["the post-stop hook was killed after"]);
}

#[test]
fn the_interpreter_of_a_script_that_exited_127_is_there() {
    let (sandbox, mount) = mounted();
    sandbox.script("start", "#!/bin/sh\necho \"#!$PWD/mnt/shell\" >start; exit 127\n");
    mount.stall(&[LOOKUP]);
    assert_eq!(sandbox.run(&["drainit", "./start"]).code, 127);
    mount.wait_for_a_victim();
}

#[test]
fn an_inherited_descriptor_is_there() {
    let (sandbox, mount) = mounted();
    let script = "exec 7<mnt/file; echo opened; read line; exec drainit app 0";
    let mut run =
        support::Run::start(sandbox.pid1(&["sh", "-c", script]).stdin(std::process::Stdio::piped()));
    run.wait_for("opened");
    mount.stall(&[FLUSH]);
    drop(run.stdin());
    assert_app_stops_while_one_is_stuck(run, mount);
}

#[test]
fn the_termination_log_is_there() {
    let (sandbox, mount) = mounted();
    let script = "mkdir dev; touch dev/null dev/termination-log; mount --bind /dev/null dev/null; \
        mount --bind mnt/file dev/termination-log; mount --rbind dev /dev; exec drainit --deadline 1 app 60000";
    let run = support::Run::start(&mut sandbox.privileged_pid1(&["sh", "-ec", script]));
    run.wait_for("app ready");
    mount.stall(&[GETATTR, WRITE]);
    run.stop().assert_ends(137, &["killed app"]);
    mount.wait_for_a_victim();
}

#[test]
fn a_jvms_tmp_is_there() {
    let host = support::jvm::Shop::on_debians_jdk();
    let mount = Mount::new(&host.sandbox);
    let moved = "mount -t tmpfs own /mnt; cp -r bin com /mnt; mount --bind mnt /tmp; cd /mnt";
    let java = "java -XX:-UsePerfData com.shop.Shop none monitor";
    let script = format!("{moved}; exec bin/drainit --deadline 2 --finish-jobs {java}");
    let run =
        support::Run::start(host.sandbox.privileged_pid1(&["sh", "-ec", &script]).env("PATH", "/usr/bin"));
    run.wait_for("ready");
    mount.stall(&[LOOKUP, GETATTR]);
    run.stop().assert_ends(137, &["not waited for: it did not answer", "killed java", "can't be asked why"]);
}
