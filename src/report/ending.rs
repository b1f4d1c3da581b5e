//! The lines for how it ended. An ordinary exit has none but JSON's last.

use super::log::{Level, Line};
use crate::model::ending::{Cause, Ending, Status};
use crate::model::signal::Signal;
use crate::sys::cgroup::OomKills;

const KILLED_BY_ANOTHER: &str = "was killed by SIGKILL, and not by drainit. No OOM kill was seen: look for a kill -9 from a user or a script.";

pub fn exit_line(code: u8, cause: Cause) -> Line {
    let cause = match cause {
        Cause::Exited => "exited",
        Cause::Signalled => "signalled",
        Cause::Stopped => "stopped",
        Cause::Deadline => "deadline",
        Cause::Oom => "oom",
        Cause::ExecFailed => "exec-failed",
    };
    Line::new(Level::Info, "exit", format!("exit {code} ({cause})")).with("code", &code).text("cause", &cause)
}

#[inline(never)]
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
#[inline(never)]
pub fn signal_line(ending: &Ending, after_oom_kill: bool) -> Option<Line> {
    let Status::Killed { signal, core } = ending.status else { return None };
    let who = ending.who;
    let dump = if core { "core dumped" } else { "no core dumped" };
    let message = if ending.needs_no_words {
        return None;
    } else if ending.forwarded == Some(signal) {
        format!(
            "{who} died of {signal}, which was sent to drainit and passed on. To stop on it in good order, add it to --stop-on and set --stop-signal TERM."
        )
    } else if signal.is_crash() || core {
        let advice = if core {
            "/proc/sys/kernel/core_pattern says where it went."
        } else {
            "To get one, raise ulimit -c."
        };
        format!("{who} crashed with {signal} ({dump}). {advice}")
    } else if signal == Signal::KILL && after_oom_kill {
        format!(
            "{who} was killed by SIGKILL, and not by drainit. The OOM killer's victim was probably a larger process that it started, so look for a kill -9 too."
        )
    } else if signal == Signal::KILL {
        format!("{who} {KILLED_BY_ANOTHER}")
    } else {
        format!("{who} died of {signal}, which did not come from drainit.")
    };
    Some(Line::new(Level::Error, "crash", message).who(who).signal(signal).with("core", &core))
}

/// For a script that exits with the code that its shell gave a crashed or killed command.
#[inline(never)]
pub fn relayed_line(ending: &Ending) -> Option<Line> {
    let (who, code) = (ending.who, ending.status.code());
    let signal = Signal(code.checked_sub(128)?);
    let what = match signal {
        Signal::KILL => KILLED_BY_ANOTHER.to_owned(),
        _ if signal.is_crash() => format!("crashed with {signal}."),
        _ => return None,
    };
    let message = format!("{who} exited with {code}, which means that a command that it ran {what}");
    Some(Line::new(Level::Error, "crash", message).who(who).signal(signal))
}
