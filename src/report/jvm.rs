//! The lines for what was seen inside a JVM.

use super::log::{Level, Line};
use super::words::reason;
use crate::config::Config;
use crate::facts::jvm::{Finding, Obstacle, Sight, Thread};
use crate::facts::process::Who;
use std::fmt;

pub fn level(finding: Finding) -> Level {
    match finding {
        Finding::Busy | Finding::Idle | Finding::Untested => Level::Info,
        Finding::StillBusy | Finding::Unasked | Finding::Overdue | Finding::MaybeCut => Level::Warning,
        Finding::Killed | Finding::Cut | Finding::CutByTimeout => Level::Error,
    }
}

pub fn line(who: Who, finding: Finding, sight: &Sight, config: &Config) -> Line {
    let (tasks, obstacle) = (Tasks(sight), sight.obstacle.map(obstacle).unwrap_or_default());
    let (state, message) = match finding {
        Finding::Busy => ("busy", format!("waiting for {who} to finish {tasks}")),
        Finding::Idle => match &sight.poll_loop {
            Some(thread) => ("idle", format!("{who} runs no task but a loop that waits for work: {thread}")),
            None => ("idle", format!("{who} runs no task")),
        },
        Finding::StillBusy => {
            let advice = "To wait longer, raise DRAINIT_SIGNAL_BY or DRAINIT_DEADLINE. A task that never ends belongs on a thread outside the pools.";
            ("gave-up", format!("signalling {who} while it runs {tasks}. {advice}"))
        }
        Finding::Unasked => {
            let effect =
                if config.finish_jobs { "they are not waited for" } else { "they may be cut unseen" };
            ("unknown", format!("can't see the tasks of {who}, so {effect}: {obstacle}."))
        }
        Finding::Overdue | Finding::Killed => ("stuck", format!("{who} {}", holdup(sight, &obstacle))),
        Finding::Cut => {
            ("cut", format!("{who} exited in the middle of {tasks}. No shutdown hook waited for that work."))
        }
        Finding::CutByTimeout => (
            "cut",
            format!("{who} exited in the middle of {tasks}. Its shutdown hook stopped waiting too soon."),
        ),
        Finding::MaybeCut => (
            "maybe-cut",
            format!("{who} ran {tasks} until just before it exited. Check that its log shows the drain."),
        ),
        Finding::Untested => (
            "untested",
            format!("{who} ran no task during the stop, so this does not show that it would finish one."),
        ),
    };
    let mut line = Line::new(level(finding), "jvm", message).who(who).text("state", &state);
    if sight.obstacle.is_none() {
        line = line.with("tasks", &sight.tasks);
    }
    let holdup = sight.holdup.as_ref().filter(|_| state == "stuck");
    if let Some(thread) = holdup.map(|holdup| &holdup.thread).or(sight.named[0].as_ref()) {
        line = line.text("thread", &thread.name).text("frame", &thread.at);
    }
    match holdup.and_then(|holdup| holdup.holder.as_ref()) {
        Some(holder) => line.text("lock_holder", holder),
        None => line,
    }
}

fn holdup(sight: &Sight, obstacle: &str) -> String {
    let mut text = match &sight.holdup {
        Some(holdup) => {
            let kind = if holdup.is_hook { "shutdown hook" } else { "thread" };
            let lock =
                holdup.holder.as_ref().map(|holder| format!(", waiting for a lock that '{holder}' holds"));
            format!(
                "is still in {kind} '{}', at {}{}",
                holdup.thread.name,
                holdup.thread.at,
                lock.unwrap_or_default()
            )
        }
        None if sight.obstacle.is_none() => "has not begun to shut down".to_owned(),
        None if sight.named[0].is_none() => format!("can't be asked why: {obstacle}"),
        None => {
            let which = if sight.is_exiting { "threads since the signal" } else { "newest threads" };
            format!("can't be asked why: {obstacle}. Its {which}: {}", Named(sight))
        }
    };
    if sight.tasks > 0 {
        text += &format!(". It still runs {}", Tasks(sight));
    }
    text + "."
}

fn obstacle(obstacle: Obstacle) -> String {
    let words = match obstacle {
        Obstacle::Pending | Obstacle::Silent => "it did not answer in time",
        Obstacle::Gone => "it is exiting",
        Obstacle::NotHotSpot => "it is still starting, or is no HotSpot JVM",
        Obstacle::Disabled => "it runs with -XX:+DisableAttachMechanism",
        Obstacle::HiddenOptions => {
            "its options are in a file, and it has no hsperfdata to show that it allows attaching"
        }
        Obstacle::Apart => "it has a /tmp or a PID namespace of its own, or /proc hides it",
        Obstacle::OtherUser => "it runs as another user, and drainit lacks CAP_SETUID or CAP_SETGID",
        Obstacle::Tmp(errno) => return format!("it needs a /tmp that it can write ({})", reason(errno)),
        Obstacle::Taken => "its .java_pid or .attach_pid file belongs to something else",
        Obstacle::BadReply => "its thread dump was cut short, or is over 64 MiB",
        Obstacle::Failed(errno) => return reason(errno),
    };
    words.to_owned()
}

/// `5 tasks: 'a' at A.run(A.java:3), ...`
struct Tasks<'a>(&'a Sight);

impl fmt::Display for Tasks<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Sight { tasks, named, .. } = self.0;
        let (plural, more) =
            (if *tasks == 1 { "" } else { "s" }, if *tasks > named.len() { ", and more" } else { "" });
        write!(f, "{tasks} task{plural} ({}{more})", Named(self.0))
    }
}

/// Threads in a row that are at the same place share its mention.
struct Named<'a>(&'a Sight);

impl fmt::Display for Named<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let named = &self.0.named;
        for (place, thread) in named.iter().flatten().enumerate() {
            let next = named.get(place + 1).and_then(Option::as_ref);
            match next.filter(|next| next.at.as_bytes() == thread.at.as_bytes()) {
                Some(_) => write!(f, "'{}', ", thread.name)?,
                None => write!(f, "{thread}{}", if next.is_some() { "; " } else { "" })?,
            }
        }
        Ok(())
    }
}

impl fmt::Display for Thread {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "'{}'{}{}", self.name, if self.at.as_bytes().is_empty() { "" } else { " at " }, self.at)
    }
}
