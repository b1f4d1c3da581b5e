//! With nothing to spare, drainit still runs and the app still gets its signal.

use std::process::{Command, Stdio};
use support::image::Image;
use support::stress::subject::{APP, PLACES, Subject};
use support::stress::tiny::{self, proc_field, said};
use support::{Run, output};

/// Each has its exit codes. A drainit that can't read the tree signals the shell first, and exits with its code.
const COMMANDS: [((&str, &str), &[i32]); 3] = [
    (("", APP), &[7]),
    (("dash", "$APP; tiny say next"), &[7, 143]),
    (("", "tiny workers 500 catch say ready serve say done exit 7"), &[7]),
];

/// Lowers one of drainit's limits once the app runs, which spares the app.
fn assert_stops_with(limit: impl Fn(&Subject) -> String) {
    let sandbox = tiny::sandbox();
    for place in PLACES {
        for (command, codes) in COMMANDS {
            let subject =
                Subject::ready(&sandbox, place, "--deadline 20 -v --post-stop tiny+exit+0", command);
            subject.run.settle();
            let limit = limit(&subject);
            output(Command::new("prlimit").args(["--pid", &subject.pid.to_string(), &limit]));
            let result = subject.stop().check_clean(codes);
            result.unwrap_or_else(|fault| panic!("{limit} {place:?} {command:?}: {fault}"));
        }
    }
}

#[test]
fn no_free_descriptor() {
    assert_stops_with(|_| "--nofile=0".into());
}

#[test]
fn a_few_free_descriptors() {
    for free in 1..=3 {
        let open = |pid| std::fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count();
        assert_stops_with(|subject| format!("--nofile={}", open(subject.pid) + free));
    }
}

#[test]
fn little_or_no_more_address_space() {
    for spare_kb in [0, 8, 32, 64, 128] {
        let size_kb = |pid| proc_field(pid, "status", "VmSize").unwrap();
        assert_stops_with(|subject| format!("--as={}", (size_kb(subject.pid) + spare_kb) * 1024));
    }
}

/// The limit on processes does not bind root, so drainit runs as a user that nothing else here is.
#[test]
fn no_fork() {
    let sandbox = tiny::sandbox();
    let user = (2_000_000 + std::process::id()).to_string();
    let limited = ["setpriv", "--reuid", &user, "prlimit", "--nproc=2", "drainit"];
    let hooks = ["--pre-stop", "tiny say hook", "--post-stop", "tiny say hook", "--"];
    let run = sandbox.start(&[&limited[..], &hooks, &APP.split(' ').collect::<Vec<_>>()].concat());
    run.wait_for("ready");
    let outcome = run.stop();
    assert!(outcome.stderr.contains("the pre-stop hook could not be run"), "{outcome:#?}");
    // The app's exit makes room for the second hook.
    let counts = ["term", "done", "hook"].map(|word| said(&outcome.stdout, word).len());
    assert_eq!((outcome.code, counts), (7, [1, 1, 1]), "{outcome:#?}");
}

/// What drainit and the kernel need in order to read 300 processes is charged to the container.
#[test]
fn a_container_close_to_its_memory_limit() {
    let image = Image::build(&tiny::sandbox());
    let mut docker = image.run(&["--memory=64m"]);
    docker.args("/drainit -- /tiny workers 300 catch say ready serve say done exit 7".split(' '));
    let run = Run::start(docker.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()));
    run.wait_for("ready");

    let pid = image.docker(&["inspect", "--format={{.State.Pid}}"]);
    let usage = ["memory/memory.usage_in_bytes", "memory.current"].iter().find_map(|file| {
        let text = std::fs::read_to_string(format!("/proc/{}/root/sys/fs/cgroup/{file}", pid.trim())).ok()?;
        text.trim().parse::<u64>().ok()
    });
    let limit = (usage.unwrap() + 2048 * 1024).to_string();
    image.docker(&["update", "--memory", &limit, "--memory-swap", &limit]);
    image.docker(&["stop", "--time=60"]);
    let outcome = run.finish();
    let counts = ["term", "done"].map(|word| said(&outcome.stdout, word).len());
    assert_eq!((outcome.code, counts), (7, [1, 1]), "{outcome:#?}");
}
