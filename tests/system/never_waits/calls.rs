//! The manual accounts for every system call that drainit makes after the spawn.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use support::{Run, Sandbox, private_network, project};

/// A pipeline of another user's below a trap, a file that is followed, and an app that must be killed.
const SCRIPT: &str = r#"
touch log; tail -f log &
setpriv --reuid 65534 sh -c 'app 0 | cat; true' &
app 60000 --name slow &
trap 'exit 3' TERM; wait
"#;
const STAGES: &str = "-vv --deadline 6 --ready 8081 --port 8080 --delay .1 --signal-by 1 --dump-signal USR1 \
    --health http://localhost:9000 --pre-stop http://localhost:9000 --post-stop true";

/// The calls of drainit's threads and of its own children, from the spawn on. strace has one file for each.
fn calls_after_the_spawn(sandbox: &Sandbox) -> BTreeSet<String> {
    let name = |line: &str| line.split('(').next().unwrap().to_owned();
    let logs = std::fs::read_dir(sandbox.path("trace")).unwrap().map(|entry| entry.unwrap().path());
    let logs: Vec<_> = logs.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    let main = logs.iter().find(|log| log.contains(r#"["drainit", "#)).unwrap();
    let after: Vec<_> = main.lines().skip_while(|line| !line.contains("CLONE_VFORK")).skip(1).collect();
    let started = after.iter().filter(|line| line.starts_with("clone"));
    let others: Vec<_> =
        started.map(|line| sandbox.read(&format!("trace/of.{}", line.rsplit(' ').next().unwrap()))).collect();
    let is_own = |line: &&str| !(line.starts_with("execve") && line.ends_with("= 0"));
    let lines = after.iter().copied().chain(others.iter().flat_map(|log| log.lines().take_while(is_own)));
    lines.filter(|line| line.starts_with(|c: char| c.is_ascii_lowercase())).map(name).collect()
}

#[test]
fn each_call_of_a_stop_with_every_stage_is_in_the_manual() {
    private_network();
    let _port = TcpListener::bind("127.0.0.1:8080").unwrap();
    let page = std::fs::read_to_string(project().join("docs/never-waits.md")).unwrap();
    for stderr in ["", "2>said"] {
        let sandbox = Sandbox::new();
        sandbox.write("script", SCRIPT);
        std::fs::create_dir(sandbox.path("trace")).unwrap();
        let line = format!("exec strace -qq -ff -o trace/of drainit {STAGES} sh script 7</dev/null {stderr}");
        let run = Run::start(&mut sandbox.privileged_pid1(&["sh", "-c", &line]));
        run.wait_for("app ready");
        run.wait_for("slow ready");
        run.settle();
        let mut probe = TcpStream::connect("127.0.0.1:8081").unwrap();
        probe.write_all(b"GET / HTTP/1.0\r\n\r\n").and_then(|()| probe.read(&mut [0])).unwrap();
        let drainit = support::stress::tiny::children(run.pid())[0];
        for signal in [libc::SIGWINCH, libc::SIGTERM] {
            assert!(support::sys::kill(drainit, signal));
        }
        assert!(run.finish().events.contains("app done"));

        let calls = calls_after_the_spawn(&sandbox);
        let first_cells: String = page.lines().filter_map(|row| row.split('|').nth(1)).collect();
        let missing: Vec<_> =
            calls.iter().filter(|call| !first_cells.contains(&format!("`{call}`"))).collect();
        assert!(missing.is_empty(), "docs/never-waits.md lacks {missing:?}");
        assert!(["getdents64", "pidfd_send_signal", "accept4"].iter().all(|call| calls.contains(*call)));
    }
}
