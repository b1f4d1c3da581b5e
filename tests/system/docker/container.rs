//! One `docker run`, with no network, and what the engine says about it.

use std::io::Write;
use std::ops::Deref;
use std::process::{ChildStdin, Command, Stdio};
use std::time::Instant;
use support::{Outcome, Run, eventually, output, project};

/// The stdout of a `docker` command that must succeed.
#[track_caller]
pub fn docker(args: &[&str]) -> String {
    output(Command::new("docker").args(args).current_dir(project())).trim().to_owned()
}

pub fn inspect(container: &str, field: &str) -> String {
    docker(&["inspect", "--format", &format!("{{{{.{field}}}}}"), container])
}

pub fn unique_name() -> String {
    format!("drainit-test-{:x}", fastrand::u64(..))
}

/// Dropping it removes the container. It derefs to the attached client, for `wait_for`.
pub struct Container {
    pub name: String,
    client: Option<Run>,
    keyboard: ChildStdin,
}

impl Container {
    /// `docker run ARGS`
    pub fn run(args: &[&str]) -> Container {
        let name = unique_name();
        Container::attach(
            Command::new("docker").args(["run", "--network=none", "--name", &name]).args(args),
            name,
        )
    }

    /// `docker run -it ARGS`, on a real pty.
    pub fn on_terminal(args: &[&str]) -> Container {
        let name = unique_name();
        let line = format!("exec docker run -it --network=none --name {name} {}", args.join(" "));
        Container::attach(
            Command::new("script").args(["-qec", &line, "/dev/null"]).env("SHELL", "/bin/sh"),
            name,
        )
    }

    fn attach(command: &mut Command, name: String) -> Container {
        let mut client =
            Run::start(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()));
        Container { name, keyboard: client.stdin(), client: Some(client) }
    }

    pub fn press(&self, keys: &str) {
        (&self.keyboard).write_all(keys.as_bytes()).unwrap();
    }

    pub fn inspect(&self, field: &str) -> String {
        inspect(&self.name, field)
    }

    /// These columns of `ps` for each of its processes, zombies too.
    pub fn ps(&self, columns: &str) -> Vec<String> {
        let init = self.inspect("State.Pid");
        // `docker top` reads the cgroup, which lists no zombies.
        let listed = docker(&["top", &self.name, "-o", "pid"]).lines().skip(1).collect::<Vec<_>>().join(" ");
        let rows =
            output(Command::new("ps").args(["--no-headers", "-o", columns, "-p", &listed, "--ppid", &init]));
        rows.lines().map(|row| row.trim().to_owned()).collect()
    }

    /// Waits until the engine reports it running, which can be after its first output.
    pub fn wait_until_up(&self, text: &str) {
        self.wait_for(text);
        eventually("the container to run", || (self.inspect("State.Running") == "true").then_some(()));
    }

    /// `docker stop OPTIONS`. The outcome's time is that command's.
    #[track_caller]
    pub fn stop(&mut self, options: &[&str]) -> Outcome {
        let start = Instant::now();
        docker(&[&["stop"], options, &[&self.name]].concat());
        let took = start.elapsed();
        Outcome { took, ..self.finish() }
    }

    /// Waits for its end. The outcome's code is from `docker inspect`.
    #[track_caller]
    pub fn finish(&mut self) -> Outcome {
        let outcome = self.client.take().unwrap().finish();
        let code = docker(&["wait", &self.name]);
        assert_eq!(code, self.inspect("State.ExitCode"));
        Outcome { code: code.parse().unwrap(), ..outcome }
    }
}

impl Deref for Container {
    type Target = Run;

    fn deref(&self) -> &Run {
        self.client.as_ref().unwrap()
    }
}

impl Drop for Container {
    fn drop(&mut self) {
        let _ = Command::new("docker").args(["rm", "--force", &self.name]).output();
    }
}
