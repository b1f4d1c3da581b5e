//! drainit in a namespace, as its PID 1 or as a plain command, and what a sound stop of it is.

use crate::stress::tiny::{children, said};
use crate::{Outcome, Run, Sandbox, eventually, sys};
use std::io::Write;
use std::process::{ChildStdin, Stdio};
use std::time::Duration;

/// It takes 20 ms to drain, and reports a second TERM in that time. Scripts have it as `$APP`.
pub const APP: &str = "tiny catch say ready serve drain 20 say done exit 7";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Pid1,
    /// Under a shell that outlives it, so the kernel does not clean up, and beside a process
    /// that is not its own and that any signal would end or stop.
    Plain,
}

impl Place {
    pub fn title(self) -> &'static str {
        if self == Place::Pid1 { "PID 1" } else { "plain command" }
    }
}

pub const PLACES: [Place; 2] = [Place::Pid1, Place::Plain];

const OUTLIVE: &str = r#"bystander say bystander drain 300000 & setsid "$@"; echo "code $?"; wait"#;

pub struct Subject {
    pub run: Run,
    /// drainit's, as the test sees it.
    pub pid: i32,
    place: Place,
    stdin: ChildStdin,
}

impl Subject {
    /// A process that becomes `drainit OPTIONS -- SHELL -c SCRIPT` when it is poked. With no shell
    /// the script is COMMAND's words. A `+` in an option stands for a space.
    /// TERM is blocked meanwhile, and stays pending across the exec.
    pub fn gated(sandbox: &Sandbox, place: Place, options: &str, (shell, script): (&str, &str)) -> Subject {
        let outer: &[&str] = if place == Place::Plain { &["sh", "-c", OUTLIVE, "sh"] } else { &[] };
        let mut command = sandbox.pid1(outer);
        command.args("tiny catch say gate gate exec bin/drainit".split(' '));
        command.args(options.split_whitespace().map(|word| word.replace('+', " "))).arg("--");
        match shell {
            "" => command.args(script.split(' ')),
            _ => command.args(shell.split(' ')).args(["-c", script]),
        };
        let mut run = Run::start(command.env("APP", APP).stdin(Stdio::piped()));
        run.wait_for("gate");
        let mut pid = run.pid();
        if place == Place::Plain {
            run.wait_for("bystander");
            pid = children(pid)[1];
        }
        Subject { stdin: run.stdin(), run, pid, place }
    }

    /// Starts it, and waits until the app has said `ready`.
    pub fn ready(sandbox: &Sandbox, place: Place, options: &str, command: (&str, &str)) -> Subject {
        let mut subject = Subject::gated(sandbox, place, options, command);
        subject.poke();
        subject.wait_for_apps(1);
        subject
    }

    /// Waits for as long as there is progress: a great many forks take minutes on a busy machine.
    pub fn wait_for_apps(&self, count: usize) {
        let length = |outcome: &Outcome| outcome.stdout.len() + outcome.events.len();
        loop {
            let so_far = self.run.so_far();
            if said(&so_far.stdout, "ready").len() + said(&so_far.events, "ready").len() >= count {
                break;
            }
            self.run.wait_until("progress", |outcome| length(outcome) > length(&so_far));
            // A thousand apps would otherwise have all their lines read again for each one.
            std::thread::sleep(Duration::from_millis(count as u64 / 100));
        }
    }

    /// Writes a newline to stdin, for `tiny gate` or a shell's `read`.
    pub fn poke(&mut self) {
        self.stdin.write_all(b"\n").unwrap();
    }

    pub fn signal(&self, signal: i32) {
        assert!(sys::kill(self.pid, signal), "drainit is gone: {:#?}", self.run.so_far());
    }

    pub fn stop(self) -> Ended {
        self.signal(libc::SIGTERM);
        self.finish()
    }

    pub fn finish(self) -> Ended {
        if self.place == Place::Pid1 {
            return Ended { outcome: self.run.finish(), left: Vec::new(), bystander_harmed: false };
        }
        self.run.wait_for("code ");
        let stdout = self.run.so_far().stdout;
        let code = stdout.rsplit_once("code ").unwrap().1.lines().next().unwrap().parse().unwrap();
        // A process with SIGKILL or SIGCONT on its way is running, and not yet what it will be.
        let mut left = eventually("all to come to rest", || {
            let mut all = self.run.processes().split_off(1);
            all.retain(|(_, state)| !"ZX".contains(*state));
            (code != 137 || all.iter().all(|(_, state)| !"RD".contains(*state))).then_some(all)
        });
        let bystander_harmed =
            left.extract_if(.., |(name, state)| name == "bystander" && *state != 'T').count() == 0;
        let mut run = self.run;
        // Without its bystander, the outer shell has exited already.
        if !bystander_harmed {
            run.signal(libc::SIGKILL);
        }
        let mut outcome = Outcome { code, ..run.finish() };
        // `unshare` can't pass SIGKILL on to itself, and says so.
        outcome.stderr = outcome
            .stderr
            .lines()
            .filter(|line| !line.starts_with("unshare:"))
            .collect::<Vec<_>>()
            .join("\n");
        Ended { outcome, left, bystander_harmed }
    }
}

#[derive(Debug)]
pub struct Ended {
    pub outcome: Outcome,
    /// The name and state of each process that outlived drainit.
    pub left: Vec<(String, char)>,
    pub bystander_harmed: bool,
}

impl Ended {
    /// The pids that said this word, on stdout or in `$EVENTS`, in order of pid.
    pub fn who_said(&self, word: &str) -> Vec<i32> {
        let lines = [&self.outcome.stdout, &self.outcome.events].map(|text| said(text, word)).concat();
        let mut pids: Vec<_> = lines.into_iter().map(|(pid, _)| pid).collect();
        pids.sort();
        pids
    }

    /// Nothing is left, nothing else was touched, and the exit code is one of these.
    pub fn check_ending(&self, codes: &[i32]) -> Result<(), String> {
        self.require(self.left.is_empty(), "a process was left")?;
        self.require(!self.bystander_harmed, "a bystander was signalled")?;
        self.require(codes.contains(&self.outcome.code), "wrong exit code")
    }

    /// Also, each app that was ready got one TERM and finished, and no script said `next`.
    pub fn check_clean(&self, codes: &[i32]) -> Result<(), String> {
        let ready = self.who_said("ready");
        self.require(self.who_said("term") == ready, "an app did not get exactly one TERM")?;
        self.require(self.who_said("done") == ready, "a drain was cut short")?;
        self.require(self.who_said("next").is_empty(), "a script ran on")?;
        self.check_ending(codes)
    }

    pub fn require(&self, holds: bool, fault: &str) -> Result<(), String> {
        if holds { Ok(()) } else { Err(format!("{fault}: {:.1500}", format!("{self:?}"))) }
    }
}

/// Fails with the first few faults, each under the name of its case.
#[track_caller]
pub fn assert_no_faults<T: std::fmt::Debug>(cases: &[T], results: Vec<Result<(), String>>) {
    assert!(!cases.is_empty());
    let faults = cases.iter().zip(results).filter_map(|(case, result)| Some((case, result.err()?)));
    let faults: Vec<_> = faults.map(|(case, fault)| format!("{case:?}\n    {fault}")).collect();
    let first = faults[..faults.len().min(40)].join("\n");
    assert!(faults.is_empty(), "{} of {} failed:\n{first}", faults.len(), cases.len());
}
