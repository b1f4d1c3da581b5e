//! drainit as the engine's own init, under a Docker daemon of the test's own.

use super::container::docker;
use super::images::BUSYBOX;
use std::process::{Command, Stdio};
use support::{Run, Sandbox, drainit, eventually, output};

/// It has its own network, /run and settings, so it can't find the machine's daemon or firewall.
const DAEMON: &str = r#"
mount -t tmpfs tmpfs /run && mount -t tmpfs tmpfs /etc/docker && mount -t tmpfs tmpfs data &&
exec tini -- dockerd --init-path "$PWD/bin/drainit" --host "unix://$PWD/socket" --data-root "$PWD/data" \
    --storage-driver vfs --bridge none --iptables=false --ip-forward=false"#;

struct Engine {
    daemon: Option<Run>,
    sandbox: Sandbox,
}

impl Engine {
    fn start() -> Engine {
        let sandbox = Sandbox::new();
        sandbox.write("data/.keep", "");
        let daemon = Run::start(&mut sandbox.privileged_pid1(&["unshare", "--net", "sh", "-c", DAEMON]));
        daemon.wait_for("API listen on");
        let engine = Engine { daemon: Some(daemon), sandbox };
        let archive = engine.sandbox.path("image.tar");
        docker(&["save", "--output", archive.to_str().unwrap(), &BUSYBOX]);
        output(engine.docker(&["load", "--input"]).arg(archive));
        engine
    }

    fn docker(&self, args: &[&str]) -> Command {
        let mut command = Command::new("docker");
        command.arg(format!("--host=unix://{}", self.sandbox.path("socket").display()));
        command.args(args).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// `docker run --init OPTIONS` of a shell over an app, then `docker stop`.
    fn run_and_stop(&self, options: &[&str]) -> (i32, String) {
        let script = "sh -c 'trap \"echo drained; exit 7\" TERM; sleep 120 & echo up; wait'; echo next";
        let mut command = self.docker(&["run", "--init", "--network=none", "--name=app"]);
        let run = Run::start(command.args(options).args([&BUSYBOX, "sh", "-c", script]));
        run.wait_for("up");
        eventually("the container to run", || {
            output(&mut self.docker(&["ps", "--quiet"])).lines().next().map(drop)
        });
        output(&mut self.docker(&["stop", "-t60", "app"]));
        let outcome = run.finish();
        (outcome.code, outcome.stdout + &outcome.stderr)
    }
}

impl Drop for Engine {
    /// An orderly stop, so that the containers' cgroups are removed.
    fn drop(&mut self) {
        self.daemon.take().map(Run::stop);
    }
}

#[test]
fn docker_run_init_stops_an_app_behind_a_shell_and_docker_info_shows_the_commit() {
    let engine = Engine::start();
    assert_eq!(engine.run_and_stop(&["--entrypoint="]), (7, "up\ndrained\n".into()));

    let version = output(Command::new(drainit()).arg("--version"));
    let (_, commit) = version.split_once(" - git.").unwrap();
    let info = output(&mut engine.docker(&["info"]));
    assert!(info.contains(&format!("init version: {commit}")), "{info}");
}

#[test]
fn over_a_drainit_entrypoint_each_hook_runs_once() {
    let hooks = ["-eDRAINIT_PRE_STOP=echo before", "-eDRAINIT_POST_STOP=echo after"];
    assert_eq!(Engine::start().run_and_stop(&hooks), (7, "up\nbefore\ndrained\nafter\n".into()));
}
