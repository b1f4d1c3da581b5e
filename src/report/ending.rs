//! The lines for how it ended. An ordinary exit has none but JSON's last.

use super::log::{Level, Line};
use crate::facts::ending::{Cause, Ending, Explanation, OomKills};
use crate::facts::process::{Status, Who};
use crate::facts::signal::Signal;

const KILLED_BY_ANOTHER: &str = "was killed by SIGKILL, and not by drainit. No OOM kill was seen: look for a kill -9 from a user or a script.";
const KILLED_AFTER_OOM: &str = "was killed by SIGKILL, and not by drainit. The OOM killer's victim was probably a larger process that it started, so look for a kill -9 too.";

pub fn cause_name(cause: Cause) -> &'static str {
    match cause {
        Cause::Exited => "exited",
        Cause::Signalled => "signalled",
        Cause::Stopped => "stopped",
        Cause::Deadline => "deadline",
        Cause::Oom => "oom",
        Cause::ExecFailed => "exec-failed",
    }
}

pub fn exit_line(code: u8, cause: Cause) -> Line {
    let cause = cause_name(cause);
    Line::new(Level::Info, "exit", format!("exit {code} ({cause})")).with("code", &code).text("cause", &cause)
}

pub fn oom_line(ending: &Ending, kills: OomKills) -> Line {
    let cause = ending.cause;
    let limit = match kills.limit {
        Some(bytes) => format!("the container's memory limit is {} MiB", (bytes + (1 << 19)) >> 20),
        None => "this cgroup has no limit, so a parent or the machine ran out".to_owned(),
    };
    let what = match (cause, ending.status) {
        (Cause::Oom, Status::Killed { .. }) => format!("the kernel's OOM killer killed {}", ending.who),
        (Cause::Oom, Status::Exited(_)) => {
            format!("the kernel's OOM killer killed a process below {}", ending.who)
        }
        _ if kills.since_start == 1 => "the kernel's OOM killer killed a process during this run".to_owned(),
        _ => format!("the kernel's OOM killer killed {} processes during this run", kills.since_start),
    };
    let level = if cause == Cause::Oom { Level::Error } else { Level::Warning };
    let message = format!(
        "{what}: {limit}. Raise the limit, or lower the app's use (for a JVM, -XX:MaxRAMPercentage)."
    );
    let line = Line::new(level, "oom", message).with("count", &kills.since_start);
    kills.limit.iter().fold(line, |line, bytes| line.with("limit_bytes", bytes))
}

/// For an app that died of a signal other than the stop's.
pub fn crash_line(who: Who, status: Status, explanation: Explanation) -> Line {
    let (signal, message) = match explanation {
        Explanation::Forwarded(signal) => {
            let advice = "To stop on it in good order, add it to --stop-on and set --stop-signal TERM.";
            (signal, format!("died of {signal}, which was sent to drainit and passed on. {advice}"))
        }
        Explanation::Crashed { signal, core: true } => (
            signal,
            format!("crashed with {signal} (core dumped). /proc/sys/kernel/core_pattern says where it went."),
        ),
        Explanation::Crashed { signal, core: false } => {
            (signal, format!("crashed with {signal} (no core dumped). To get one, raise ulimit -c."))
        }
        Explanation::BrokenPipe => (
 Signal::PIPE,
 "died of SIGPIPE during the stop: what read its output had gone. Have that wait for it, or send the output elsewhere.".to_owned()),
        Explanation::Killed => (Signal::KILL, KILLED_BY_ANOTHER.to_owned()),
        Explanation::KilledAfterOom => (Signal::KILL, KILLED_AFTER_OOM.to_owned()),
        Explanation::Stray(signal) => (signal, format!("died of {signal}, which did not come from drainit.")),
        Explanation::Relayed(signal) => {
            let what = match signal {
 Signal::KILL => KILLED_BY_ANOTHER.to_owned(),
 Signal::PIPE => "died of SIGPIPE: what read its output had gone.".to_owned(),
 _ => format!("crashed with {signal}."),
};
            (signal, format!("{status}, which means that a command that it ran {what}"))
        }
    };
    let line = Line::new(Level::Error, "crash", format!("{who} {message}")).who(who).signal(signal);
    if let Status::Killed { core, .. } = status { line.with("core", &core) } else { line }
}
