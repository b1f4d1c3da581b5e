//! Stops one script under the init on trial, and under tini.

use super::oracle::Stop;
use super::script::{DEADLINE, Script, Work};
use crate::launchers::case::on_threads;
use crate::launchers::{describe, fixtures, platform};
use crate::{Host, Outcome, Run, Sandbox, scratch};
use serde_json::json;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Condvar, Mutex};
use std::time::Duration;
use std::{fmt, fs, panic, thread};

/// A script spends some ten seconds asleep, and a few hundredths of a second on a CPU.
const IN_FLIGHT: usize = 256;
/// Starting is what costs. With few at a time, the stops under way never wait long for a CPU.
const STARTING: usize = 3;
/// Docker's.
const GRACE: Duration = Duration::from_secs(10);
/// tini does nothing after it has passed the signal on, so a stop that is this late will never end.
const TINI_SLACK: Duration = Duration::from_secs(4);

pub struct Trial {
    pub(super) script: Script,
    pub(super) ours: Stop,
    /// None where only luck could make it clean.
    pub(super) tinis: Option<Stop>,
}

impl Trial {
    /// `init` is drainit with any options, or another init as a control. tini's stops are those on Linux.
    pub fn run_all(host: Host, seeds: impl Iterator<Item = u64>, init: &[&str]) -> Vec<Trial> {
        crate::private_network();
        on_threads(
            if host == Host::Linux { IN_FLIGHT } else { 4 * Host::AT_ONCE },
            &seeds.collect::<Vec<_>>(),
            |&seed| {
                let script = Script::generate(seed);
                let stops = panic::catch_unwind(|| {
                    (
                        under(&|| Sandbox::on(host), init, &script),
                        (!script.is_a_race_under_tini()).then(|| under_tini(&script)),
                    )
                });
                let (ours, tinis) = stops.unwrap_or_else(|_| panic!("could not run {script}"));
                Trial { script, ours, tinis }
            },
        )
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let words = |stop: &Stop| format!("{}; {}", stop.fault().unwrap_or("clean"), describe(&stop.outcome));
        let tinis = self.tinis.as_ref().map_or("a race, not run".into(), words);
        let (script, ours) = (&self.script, words(&self.ours));
        write!(f, "{script}\n    right codes: {:?}\n    tini: {tinis}\n    ours: {ours}", script.codes)
    }
}

/// One stop, and what it lost.
pub fn stop_once(new_sandbox: NewSandbox, init: &[&str], script: &Script) -> (Outcome, Option<&'static str>) {
    let stop = under(new_sandbox, init, script);
    (stop.outcome, stop.loss)
}

/// A sandbox is made only once its script has its turn to start.
type NewSandbox<'a> = &'a dyn Fn() -> Sandbox;

fn under(new_sandbox: NewSandbox, init: &[&str], script: &Script) -> Stop {
    let seconds = DEADLINE.as_secs().to_string();
    let deadline: &[&str] =
        if script.has_deadline && init[0] == "drainit" { &["--deadline", &seconds] } else { &[] };
    Stop::judge(script, stop(new_sandbox, &[init, deadline].concat(), script, script.age, GRACE), GRACE)
}

/// Age and deadline mean nothing to tini, so its outcome is kept by the text of all that runs.
fn under_tini(script: &Script) -> Stop {
    let grace = Duration::from_millis(script.stop_ms) + TINI_SLACK;
    let mut key = DefaultHasher::new();
    (script.text(), grace, include_str!("../../../../fixtures/app.rs"), fixtures::LAUNCHERS).hash(&mut key);
    let folder = scratch().join("tini-outcomes");
    let file = folder.join(format!("{:016x}", key.finish()));
    let kept = fs::read(&file).ok().and_then(|json| serde_json::from_slice(&json).ok());
    let outcome = match kept {
        Some((code, stdout, stderr, events, took)) => Outcome { code, stdout, stderr, events, took },
        None => {
            let new = stop(&Sandbox::new, &["tini-static"], script, Duration::ZERO, grace);
            fs::create_dir_all(folder).unwrap();
            fs::write(file, json!([new.code, new.stdout, new.stderr, new.events, new.took]).to_string())
                .unwrap();
            new
        }
    };
    Stop::judge(script, outcome, grace)
}

fn stop(new_sandbox: NewSandbox, init: &[&str], script: &Script, age: Duration, grace: Duration) -> Outcome {
    let (_sandbox, run) = start(new_sandbox, init, script);
    thread::sleep(age);
    let outcome = platform::stop(run, script.request, grace);
    let stdout = outcome.stdout.split_inclusive('\n').filter(|line| !line.starts_with("filler")).collect();
    Outcome { stdout, ..outcome }
}

fn start(new_sandbox: NewSandbox, init: &[&str], script: &Script) -> (Sandbox, Run) {
    let _turn = Turn::wait();
    let sandbox = new_sandbox();
    fixtures::install(&sandbox, &script.text());
    for (name, text) in &script.files {
        if text.starts_with("#!") {
            sandbox.script(name, format!("{text}\n"));
        } else {
            sandbox.write(name, format!("{text}\n"));
        }
    }
    let run = sandbox.start(&[init, &["--"], &script.command.split(' ').collect::<Vec<_>>()].concat());
    let first = if script.work == Work::Jobs { "job" } else { "app" };
    for name in script.helpers.iter().chain(&script.second_apps).map(String::as_str).chain([first]) {
        let ready = format!("{name} ready");
        run.wait_until(&ready, |said| said.events.contains(&ready));
    }
    run.settle();
    (sandbox, run)
}

/// One of the `STARTING` places.
struct Turn;

static TURNS: (Mutex<usize>, Condvar) = (Mutex::new(STARTING), Condvar::new());

impl Turn {
    fn wait() -> Turn {
        *TURNS.1.wait_while(TURNS.0.lock().unwrap(), |free| *free == 0).unwrap() -= 1;
        Turn
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        *TURNS.0.lock().unwrap() += 1;
        TURNS.1.notify_one();
    }
}
