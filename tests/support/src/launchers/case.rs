//! A start script, and what a clean stop of it looks like.

use crate::{Outcome, Run, Sandbox};
use std::sync::Mutex;
use std::time::Duration;

pub const GRACE: Duration = Duration::from_secs(6);

#[derive(Clone, Copy)]
pub struct Case {
    pub shell: &'static str,
    pub script: &'static str,
    /// Each must get one signal, finish its drain and not start again.
    pub apps: &'static [&'static str],
    pub code: Option<i32>,
    /// Events that must come, in this order.
    pub then: &'static [&'static str],
    pub stdout: &'static str,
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
    Case { shell, script, apps: &["app"], code: None, then: &[], stdout: "", started: Started::Apps }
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

    /// Starts the script behind `init`, which may be empty, and waits until it serves.
    pub fn start(&self, sandbox: &Sandbox, init: &[&str]) -> Run {
        let interpreter = if self.shell == "busybox" { "-S busybox sh" } else { self.shell };
        sandbox.script("start", format!("#!/usr/bin/env {interpreter}\n{}\n", self.script));
        sandbox.script("bin/say", "#!/bin/sh\necho \"$*\" >>\"$EVENTS\"\n");
        sandbox.write("log", "");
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
        let mut rest = events.iter();
        if let Some(missing) = self.then.iter().find(|wanted| !rest.any(|event| event == *wanted)) {
            return Some(format!("no '{missing}'"));
        }
        if events.contains(&"next") || self.apps.is_empty() && events.contains(&"app ready") {
            return Some("ran on".into());
        }
        (!outcome.stdout.contains(self.stdout)).then(|| "last line lost".into())
    }
}

/// Runs `job` on each item, many at a time, since a stop is mostly waiting.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], job: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let (queue, results) = (Mutex::new(items.iter().enumerate()), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..16 {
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
