//! A start script, and what a clean stop of it looks like.

use super::{fixtures, platform};
use crate::{Host, Outcome, Run, Sandbox};
use std::sync::Mutex;
use std::time::Duration;

pub const GRACE: Duration = Duration::from_secs(6);
/// Generous for a stop with half a second's drain, and well short of half the default deadline.
const AT_ONCE: Duration = Duration::from_secs(3);
/// Past the default deadline, at which a leftover is killed.
pub const LONGEST_STOP: Duration = Duration::from_secs(15);

#[derive(Clone, Copy)]
pub struct Case {
    pub shell: &'static str,
    pub script: &'static str,
    /// Each must get one signal, finish its drain and not start again.
    pub apps: &'static [&'static str],
    pub code: Option<i32>,
    /// Events that must come, in this order.
    pub then: &'static [&'static str],
    /// A second such sequence, which may interleave with the first.
    pub meanwhile: &'static [&'static str],
    pub stdout: &'static str,
    /// No event, and nothing in the container's log, may hold any of these.
    pub never: &'static [&'static str],
    /// What one of drainit's lines must hold. With none, drainit must print nothing.
    pub logs: Option<&'static str>,
    /// How long the stop may take.
    pub within: Duration,
    pub request: i32,
    /// How long the script serves before the request.
    pub age: Duration,
    pub options: &'static [&'static str],
    /// The stop comes once this has been said, or a process of this name is asleep.
    pub started: Started,
}

#[derive(Clone, Copy)]
pub enum Started {
    Apps,
    Said(&'static str),
    Process(&'static str),
}

/// `say` writes an event. A script that says `next` has run on after the stop.
pub const fn case(shell: &'static str, script: &'static str) -> Case {
    Case {
        shell,
        script,
        apps: &["app"],
        code: None,
        then: &[],
        meanwhile: &[],
        stdout: "",
        never: &[],
        logs: None,
        within: LONGEST_STOP,
        request: libc::SIGTERM,
        age: Duration::ZERO,
        options: &[],
        started: Started::Apps,
    }
}

impl Case {
    pub const fn exits(self, code: i32) -> Case {
        Case { code: Some(code), ..self }
    }

    pub const fn apps(self, apps: &'static [&'static str]) -> Case {
        Case { apps, ..self }
    }

    pub const fn then(self, then: &'static [&'static str]) -> Case {
        Case { then, ..self }
    }

    /// The app's last line must reach the container's stdout.
    pub const fn shows_last_line(self) -> Case {
        Case { stdout: "app done", ..self }
    }

    pub const fn once(self, started: Started) -> Case {
        Case { started, ..self }
    }

    pub const fn meanwhile(self, meanwhile: &'static [&'static str]) -> Case {
        Case { meanwhile, ..self }
    }

    pub const fn prints(self, stdout: &'static str) -> Case {
        Case { stdout, ..self }
    }

    pub const fn never(self, never: &'static [&'static str]) -> Case {
        Case { never, ..self }
    }

    pub const fn logs(self, text: &'static str) -> Case {
        Case { logs: Some(text), ..self }
    }

    pub const fn within(self, seconds: u64) -> Case {
        Case { within: Duration::from_secs(seconds), ..self }
    }

    pub const fn at_once(self) -> Case {
        Case { within: AT_ONCE, ..self }
    }

    pub const fn sent(self, request: i32) -> Case {
        Case { request, ..self }
    }

    pub const fn aged(self, seconds: u64) -> Case {
        Case { age: Duration::from_secs(seconds), ..self }
    }

    pub const fn options(self, options: &'static [&'static str]) -> Case {
        Case { options, ..self }
    }

    /// Starts the script behind `init`, which may be empty, and waits until it serves.
    pub fn start(&self, sandbox: &Sandbox, init: &[&str]) -> Run {
        let interpreter = if self.shell == "busybox" { "-S busybox sh" } else { self.shell };
        sandbox.script("start", format!("#!/usr/bin/env {interpreter}\n{}\n", self.script));
        sandbox.script("bin/say", "#!/bin/sh\necho \"$*\" >>\"$EVENTS\"\n");
        sandbox.write("log", "");
        fixtures::install(sandbox, self.script);
        let run = sandbox.start(&[init, &["./start"]].concat());
        for app in self.apps {
            run.wait_for(&format!("{app} ready"));
        }
        match self.started {
            Started::Apps => {}
            Started::Said(text) => run.wait_for(text),
            Started::Process(name) => run.wait_for_process(name),
        }
        run.settle();
        run
    }

    /// One stop, with the platform's kill a little after the deadline.
    pub fn stop(&self, init: &[&str]) -> Outcome {
        let has_deadline = init.first() == Some(&"drainit");
        self.start(&Sandbox::new(), init).stop_within(if has_deadline { GRACE * 5 } else { GRACE })
    }

    /// One stop under drainit, with only the case's own options and `extra`, and apps that wake often.
    pub fn stop_as_written(&self, extra: &[&str]) -> Outcome {
        self.stop_on(
            Host::Linux,
            &[&["env", "WAKE=10", "drainit"], self.options, extra, &["--"]].concat(),
            LONGEST_STOP,
        )
    }

    /// One stop by the case's own request, with the platform's kill after `grace`.
    pub fn stop_on(&self, host: Host, init: &[&str], grace: Duration) -> Outcome {
        self.stop_in(&Sandbox::on(host), init, grace)
    }

    pub fn stop_in(&self, sandbox: &Sandbox, init: &[&str], grace: Duration) -> Outcome {
        let run = self.start(sandbox, init);
        std::thread::sleep(self.age);
        platform::stop(run, self.request, grace)
    }

    /// The first thing that is not as the case says, apart from what drainit printed.
    pub fn fault(&self, outcome: &Outcome) -> Option<String> {
        let said = [&outcome.events, &outcome.stdout, &outcome.stderr];
        let forbidden = self.never.iter().find(|text| said.iter().any(|said| said.contains(**text)));
        let wanted_code = self.code.filter(|code| *code != outcome.code);
        self.loss(outcome)
            .or(forbidden.map(|text| format!("said '{text}'")))
            .or((outcome.took >= self.within).then(|| format!("took {:?} or more", self.within)))
            .or(wanted_code.map(|code| format!("did not exit with {code}")))
    }

    /// What is wrong with drainit's lines, at the default level.
    pub fn fault_in_log(&self, outcome: &Outcome) -> Option<String> {
        // Whether a slow stop comes near its deadline depends on the machine.
        let is_judged = |line: &&str| line.contains("drainit:") && !line.contains("of its deadline");
        let mut lines = outcome.stderr.lines().filter(is_judged);
        match self.logs {
            Some(text) => (!lines.any(|line| line.contains(text))).then(|| format!("no line with '{text}'")),
            None => lines.next().map(|_| "not silent".into()),
        }
    }

    /// What was lost, if anything.
    pub fn loss(&self, outcome: &Outcome) -> Option<String> {
        let events: Vec<_> = outcome.events.lines().collect();
        for app in self.apps {
            let count =
                |what| events.iter().filter(|event| event.starts_with(&format!("{app} {what}"))).count();
            match (count("ready"), count("got"), count("done")) {
                (1, 1, 1) => {}
                (2.., ..) => return Some("restarted".into()),
                (_, 0, _) => return Some("not signalled".into()),
                (_, 2.., _) => return Some("signalled twice".into()),
                _ => return Some("drain cut short".into()),
            }
        }
        for sequence in [self.then, self.meanwhile] {
            let mut rest = events.iter();
            if let Some(missing) = sequence.iter().find(|wanted| !rest.any(|event| event == *wanted)) {
                let place = if events.contains(missing) { " in its turn" } else { "" };
                return Some(format!("no '{missing}'{place}"));
            }
        }
        if events.contains(&"next") || self.apps.is_empty() && events.contains(&"app ready") {
            return Some("ran on".into());
        }
        (!outcome.stdout.contains(self.stdout)).then(|| "last line lost".into())
    }
}

/// Runs `job` on each item, many at a time, since a stop is mostly waiting.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], job: impl Fn(&T) -> R + Sync) -> Vec<R> {
    on_threads(16, items, job)
}

pub fn on_threads<T: Sync, R: Send>(threads: usize, items: &[T], job: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let (queue, results) = (Mutex::new(items.iter().enumerate()), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..threads.min(items.len()) {
            scope.spawn(|| {
                while let Some((index, item)) = next() {
                    let result = job(item);
                    results.lock().unwrap().push((index, result));
                }
            });
        }
    });
    let mut results = results.into_inner().unwrap();
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
