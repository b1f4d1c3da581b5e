//! The lines for what was seen inside a JVM.

use super::log::{Level, Line};
use super::words::reason;
use crate::config::Config;
use crate::facts::jvm::{Finding, Holdup, Obstacle, Sight, Thread};
use crate::facts::process::Who;
use std::fmt::{self, Display};

const EXITED: &str = " exited in the middle of ";
const WAIT_LONGER: &str = ". To wait longer, raise DRAINIT_SIGNAL_BY or DRAINIT_DEADLINE. A task that never ends belongs on a thread outside the pools.";

pub fn level(finding: Finding) -> Level {
    match finding {
        Finding::Busy | Finding::Idle | Finding::Untested => Level::Info,
        Finding::StillBusy | Finding::Unasked | Finding::Overdue | Finding::MaybeCut => Level::Warning,
        Finding::Killed | Finding::Cut | Finding::CutByTimeout => Level::Error,
    }
}

pub fn line(who: Who, finding: Finding, sight: &Sight, config: &Config) -> Line {
    let (tasks, obstacle) = (Tasks(sight), Reason(sight.obstacle));
    // What stands before the JVM's name, and what after it.
    let (state, start, middle, subject, end): (_, _, _, &dyn Display, _) = match (finding, &sight.poll_loop) {
        (Finding::Busy, _) => ("busy", "waiting for ", " to finish ", &tasks, ""),
        (Finding::Idle, None) => ("idle", "", " runs no task", &"", ""),
        (Finding::Idle, Some(thread)) => {
            ("idle", "", " runs no task but a loop that waits for work: ", thread, "")
        }
        (Finding::StillBusy, _) => ("gave-up", "signalling ", " while it runs ", &tasks, WAIT_LONGER),
        (Finding::Unasked, _) => {
            let effect = if config.finish_jobs {
                ", so they are not waited for: "
            } else {
                ", so they may be cut unseen: "
            };
            ("unknown", "can't see the tasks of ", effect, &obstacle, ".")
        }
        (Finding::Overdue | Finding::Killed, _) => ("stuck", "", " ", &Stuck(sight), "."),
        (Finding::Cut, _) => ("cut", "", EXITED, &tasks, ". No shutdown hook waited for that work."),
        (Finding::CutByTimeout, _) => {
            ("cut", "", EXITED, &tasks, ". Its shutdown hook stopped waiting too soon.")
        }
        (Finding::MaybeCut, _) => (
            "maybe-cut",
            "",
            " ran ",
            &tasks,
            " until just before it exited. Check that its log shows the drain.",
        ),
        (Finding::Untested, _) => (
            "untested",
            "",
            " ran no task during the stop, so this does not show that it would finish one.",
            &"",
            "",
        ),
    };
    let message = format!("{start}{who}{middle}{subject}{end}");
    let mut line = Line::new(level(finding), "jvm", message).who(who).text("state", &state);
    if sight.obstacle.is_none() {
        line = line.with("tasks", &sight.tasks);
    }
    let holdup = sight.holdup.as_ref().filter(|_| matches!(finding, Finding::Overdue | Finding::Killed));
    if let Some(thread) = holdup.map(|holdup| &holdup.thread).or((sight.tasks > 0).then_some(&sight.named[0]))
    {
        line = line.text("thread", &thread.name).text("frame", &thread.at);
    }
    match holdup.and_then(|holdup| holdup.holder.as_ref()) {
        Some(holder) => line.text("lock_holder", holder),
        None => line,
    }
}

/// Why it still runs.
struct Stuck<'a>(&'a Sight);

impl Display for Stuck<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let sight = self.0;
        match &sight.holdup {
            Some(Holdup { thread, is_hook, holder, .. }) => {
                let kind = if *is_hook { "shutdown hook" } else { "thread" };
                write!(f, "is still in {kind} '{}', at {}", thread.name, thread.at)?;
                if let Some(holder) = holder {
                    write!(f, ", waiting for a lock that '{holder}' holds")?;
                }
            }
            None if sight.obstacle.is_none() => f.write_str("has not begun to shut down")?,
            None => write!(f, "can't be asked why: {}", Reason(sight.obstacle))?,
        }
        let (words, subject): (_, &dyn Display) = match sight.names.as_bytes() {
            _ if sight.tasks > 0 => ("It still runs", &Tasks(sight)),
            [] => return Ok(()),
            _ if sight.is_exiting => ("Its threads since the signal:", &sight.names),
            _ => ("Its newest threads:", &sight.names),
        };
        write!(f, ". {words} {subject}")
    }
}

struct Reason(Option<Obstacle>);

impl Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self.0 {
            None | Some(Obstacle::Pending | Obstacle::Silent) => "it did not answer in time",
            Some(Obstacle::Gone) => "it is exiting",
            Some(Obstacle::NotHotSpot) => "it is still starting, or is no HotSpot JVM",
            Some(Obstacle::Disabled) => "it runs with -XX:+DisableAttachMechanism",
            Some(Obstacle::HiddenOptions) => {
                "its options are in a file, and it has no hsperfdata to show that it allows attaching"
            }
            Some(Obstacle::Apart) => "it has a /tmp or a PID namespace of its own, or /proc hides it",
            Some(Obstacle::OtherUser) => {
                "it runs as another user, and drainit lacks CAP_SETUID or CAP_SETGID"
            }
            Some(Obstacle::Tmp(errno)) => {
                return write!(f, "it needs a /tmp that it can write ({})", reason(errno));
            }
            Some(Obstacle::Taken) => "its .java_pid or .attach_pid file belongs to something else",
            Some(Obstacle::BadReply) => "its thread dump was cut short, or is over 64 MiB",
            Some(Obstacle::Failed(errno)) => errno.desc(),
        })
    }
}

/// `3 tasks ('a', 'b' at A.run(A.java:3); 'c' at C.run(C.java:5))`
struct Tasks<'a>(&'a Sight);

impl Display for Tasks<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (count, named) = (self.0.tasks, &self.0.named);
        write!(f, "{count} task{} (", if count == 1 { "" } else { "s" })?;
        let named = &named[..count.min(named.len())];
        for (place, thread) in named.iter().enumerate() {
            match named.get(place + 1) {
                Some(next) if next.at.as_bytes() == thread.at.as_bytes() => write!(f, "'{}', ", thread.name)?,
                next => write!(f, "{thread}{}", if next.is_some() { "; " } else { "" })?,
            }
        }
        f.write_str(if count > named.len() { ", and more)" } else { ")" })
    }
}

impl Display for Thread {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "'{}' at {}", self.name, self.at)
    }
}
