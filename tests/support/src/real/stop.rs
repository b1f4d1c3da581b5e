//! Starts a row, stops it with its work in flight, and judges the stop.

use super::gate::{ANSWER, Gate, is_listening};
use super::machine::{self, shell};
use super::row::{Row, Work};
use crate::agreement::REHEARSE;
use crate::{Outcome, Run, Sandbox, output, sys};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

const PORT: u16 = 8080;
const START_UP: Duration = Duration::from_secs(120);
/// How long held work goes on once its server has begun to stop: as long as the drain of `app`.
const REST_OF_WORK: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq)]
pub enum Init {
    Tini,
    Drainit,
}

impl Init {
    /// When the platform kills. drainit gets long enough to say why the stop is overdue.
    fn grace(self) -> Duration {
        Duration::from_secs(if self == Init::Tini { 6 } else { 20 })
    }

    fn argv(self, row: &Row) -> Vec<&'static str> {
        let verbose: &[_] = if is_verbose() { &["-v"] } else { &[] };
        match self {
            Init::Tini => vec!["tini-static", "--"],
            Init::Drainit => [&["drainit"], verbose, row.options, &["--"]].concat(),
        }
    }
}

fn is_verbose() -> bool {
    env::var_os("VERBOSE").is_some()
}

type Prepare<'a> = &'a (dyn Fn(&Sandbox) + Sync);

pub struct Stop {
    pub outcome: Outcome,
    /// What became of the work, if it did not finish once and for all.
    pub loss: Option<String>,
    /// From the start until the work was in flight.
    pub start_up: Duration,
}

impl Row {
    pub fn stop(&self, init: Init) -> Stop {
        self.stop_under(init, &init.argv(self), &|_| {})
    }

    /// `prepare` has the sandbox before the row starts.
    pub fn rehearse(&self, options: &[&str], prepare: Prepare) -> Stop {
        self.stop_under(Init::Drainit, &[REHEARSE, self.options, options, &["--"]].concat(), prepare)
    }

    /// drainit runs the client and begins the stop by itself, well after the row last took to start.
    pub fn rehearse_under_load(&self, options: &[&str], start_up: Duration) -> Stop {
        let Work::Request(client) = self.work else { panic!("{} has no client", self.name) };
        let after = format!("--after={}", (3 * start_up.as_secs() + 5).min(START_UP.as_secs() / 2));
        let load = format!("{client} >reply; grep -q {ANSWER} reply");
        self.rehearse(&[options, &[&after, "--load", &load]].concat(), &|_| {})
    }

    fn stop_under(&self, init: Init, argv: &[&str], prepare: Prepare) -> Stop {
        machine::private(self, |sandbox| {
            prepare(sandbox);
            output(&mut shell(sandbox, self.prepare));
            let (mut gate, began, has_load) = (Gate::new(), Instant::now(), argv.contains(&"--load"));
            let mut run = self.case.start(sandbox, argv);
            let client = self.begin_work(sandbox, &mut run, &mut gate, has_load);
            // A daemon serves before the command that started it has returned.
            if self.case.script.contains("tail -f") && !has_load {
                run.wait_for_process("tail");
            }
            if !has_load {
                run.settle();
            }
            let start_up = began.elapsed();
            // A trap's foreground command counts as the app once it has run for most of its shell's life.
            if matches!(self.work, Work::Data(_)) {
                std::thread::sleep(start_up);
            }
            let (outcome, killed) = self.request_stop(run, &mut gate, init.grace(), has_load);

            let reply = client.map(|client| client.wait_with_output().unwrap().stdout);
            let reply = reply.or(has_load.then(|| sandbox.read("reply").into_bytes()));
            let dropped = reply.is_some_and(|reply| !reply.ends_with(ANSWER.as_bytes()));
            let checked = shell(sandbox, self.check).output().unwrap().status.success();
            let losses = [(dropped, "request dropped"), (!checked, "work lost"), (killed, "never ended")];
            let loss = losses.iter().find(|(lost, _)| *lost).map(|(_, loss)| loss.to_string());
            // tini has no hooks, so what they would have said is no loss.
            let hookless = init == Init::Tini && !self.options.is_empty();
            let case = if hookless { self.case.then(&[]) } else { self.case };
            Stop { loss: case.loss(&outcome).or(loss), outcome, start_up }
        })
    }

    /// Returns once the work is in flight, with the client that waits for it.
    fn begin_work(&self, sandbox: &Sandbox, run: &mut Run, gate: &mut Gate, has_load: bool) -> Option<Child> {
        let mut wait_for = |what: &str, done: &mut dyn FnMut() -> bool| {
            let came = wait(run, Instant::now() + START_UP, |_| done());
            assert!(came, "{}: never saw {what}: {:#?}", self.name, run.so_far());
        };
        match self.work {
            Work::Drain => {}
            Work::Task(_) => wait_for("the task", &mut || gate.hold()),
            Work::Data(client) => {
                wait_for("the data", &mut || shell(sandbox, client).output().unwrap().status.success())
            }
            Work::Request(_) if has_load => wait_for("the load", &mut || gate.hold()),
            Work::Request(client) => {
                wait_for("the port", &mut || is_listening(PORT));
                let mut client = shell(sandbox, &format!("exec env {client}"));
                let client = client.stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
                wait_for("the request", &mut || gate.hold());
                return Some(client.unwrap());
            }
        }
        None
    }

    /// Returns how PID 1 ended, and whether the platform had to kill it.
    fn request_stop(
        &self,
        mut run: Run,
        gate: &mut Gate,
        grace: Duration,
        has_load: bool,
    ) -> (Outcome, bool) {
        let (pid, end) = (run.pid(), Instant::now() + grace);
        let workers = count(pid, self.app);
        match has_load {
            true => run.wait_for("requests a stop"),
            false => run.signal(self.request),
        }
        // A server shows that it has the signal by closing its port, or by ending an idle worker.
        // With --port, the signal waits for the work.
        // One that was still starting its workers may show neither.
        let patience = Instant::now() + Duration::from_secs(4);
        wait(&mut run, end, |run| match self.work {
            Work::Request(_) if Instant::now() > patience => true,
            Work::Request(_) => {
                self.options.contains(&"--port") || !is_listening(PORT) || count(pid, self.app) < workers
            }
            Work::Task(stopping) => run.so_far().stderr.contains(stopping),
            Work::Drain | Work::Data(_) => true,
        });
        wait(&mut run, Instant::now() + REST_OF_WORK, |_| false);
        gate.release();
        wait(&mut run, end, |_| false);
        let killed = run.is_running() && sys::kill(pid, libc::SIGKILL);
        (run.finish(), killed)
    }

    /// Why a stop under drainit was not clean.
    pub fn fault(&self, stop: &Stop) -> Option<String> {
        let code = self.case.code.filter(|code| *code != stop.outcome.code);
        let wrong_code = code.map(|code| format!("exit {}, not {code}", stop.outcome.code));
        let spoke = !is_verbose() && stop.outcome.stderr.contains("drainit:");
        stop.loss.clone().or(wrong_code).or(spoke.then(|| "not silent".into()))
    }
}

impl Stop {
    /// The last lines of all that was said, and with `$VERBOSE` every line.
    pub fn summary(&self) -> String {
        let Outcome { code, took, stdout, stderr, events } = &self.outcome;
        let mut summary = format!("    exit {code} after {took:.1?}; events: {}", events.replace('\n', ", "));
        for (stream, text) in [("out", stdout), ("err", stderr)] {
            let lines: Vec<_> =
                text.lines().filter(|line| !line.is_empty() && !events.contains(line)).collect();
            let skipped = if is_verbose() { 0 } else { lines.len().saturating_sub(3) };
            summary.extend(lines[skipped..].iter().map(|line| format!("\n    {stream}: {line:.300}")));
        }
        summary
    }
}

/// Waits until `done`, and says whether that came before the limit and before PID 1 ended.
fn wait(run: &mut Run, limit: Instant, mut done: impl FnMut(&Run) -> bool) -> bool {
    while run.is_running() && Instant::now() < limit {
        if done(run) {
            return true;
        }
        thread::sleep(Duration::from_millis(40));
    }
    false
}

/// How many processes have that name in the namespace of that PID 1, which may be gone.
fn count(pid: i32, name: &str) -> usize {
    let entries = fs::read_dir(format!("/proc/{pid}/root/proc")).into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| fs::read_to_string(entry.path().join("comm")).ok());
    names.filter(|comm| comm.starts_with(name)).count()
}
