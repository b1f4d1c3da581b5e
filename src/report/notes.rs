//! The words for each of the model's notes.

use super::ending::crash_line;
use super::log::{Level, Line};
use super::words::{Span, reason};
use super::{jvm, survivors};
use crate::config::Config;
use crate::facts::connection::Busy;
use crate::facts::http::Reply;
use crate::facts::load::Load;
use crate::facts::note::{Ground, HookKind, JobNews, Note};
use crate::facts::process::Masks;
use crate::facts::process::{Status, Who};
use crate::facts::progress::{Hold, Progress, Role, Wait};
use crate::facts::readiness::Unready;
use crate::facts::signal::Signal;
use crate::facts::stage::Stage;

/// Known without building the line, so that a note that is not shown costs nothing.
pub fn level(note: &Note, config: &Config) -> Level {
    use Note::*;
    match note {
        Crashed(..)
        | Killed(_)
        | KilledMore(_)
        | Refused(..)
        | HookOverran { .. }
        | HookLeft(_)
        | HookUnstartable(..) => Level::Error,
        HookEnded(_, status) if *status != Status::Exited(0) => Level::Warning,
        PortClosed(_) | PortUnknown(..) | PortStillBusy(..) | PortIdle { open: 1.., .. } => Level::Warning,
        Presumed { .. } | ServerCut(..) | DelayCut(_) | Dumped(..) | Overdue(_) | OverdueMore(_) => {
            Level::Warning
        }
        HandlersUnseen { has_trap: true, .. } => Level::Warning,
        HookAnswered(_, reply) if !reply.is_success() => Level::Warning,
        Unready { was_ready: true, .. } | PortLull { open: 1.., .. } | NearDeadline { .. } => Level::Warning,
        Job(_, JobNews::StillRunning) | JobsUnseen => Level::Warning,
        Jvm(_, finding, _) => jvm::level(*finding),
        ReapedOrphan(..) if config.warn_reaped => Level::Warning,
        ReapedOrphan(..) | Forwarded(..) => Level::Debug,
        _ => Level::Info,
    }
}

pub fn line(note: &Note, config: &Config) -> Line {
    let line = |event, message| Line::new(level(note, config), event, message);
    let port_line =
        |port: u16, state: &str, message| line("port", message).with("port", &port).text("state", &state);
    let hook_line = |kind, state: &str, what: String| {
        let hook = if kind == HookKind::PreStop { "pre-stop" } else { "post-stop" };
        line("hook", format!("the {hook} hook {what}")).text("hook", &hook).text("state", &state)
    };
    match *note {
        Note::Started(who) => line("start", format!("started {who}")).who(who),
        Note::Listening(port) => port_line(port, "listening", format!("port {port} is listening")),
        Note::Load(load) => {
            let line = line("load", format!("the load {}", of_load(load)));
            match load {
                Load::Ended { result: Ok(status), .. } => line.with("code", &status.code()),
                _ => line,
            }
        }
        Note::Ready => line("readiness", "the app is serving".to_owned()).with("ready", &true),
        Note::Unready { why, .. } => {
            let unready = |why| line("readiness", format!("not ready: {why}")).with("ready", &false);
            match why {
                Unready::NotListening(port) => {
                    unready(format!("nothing listens on port {port}")).with("port", &port)
                }
                Unready::Unhealthy(reply) => with_status(unready(format!("the health check {reply}")), reply),
            }
        }
        Note::Stopping { request, deadline, kills } => {
            let why =
                request.map_or("the app is over".to_owned(), |signal| format!("{signal} requests a stop"));
            let until = match deadline {
                Some(length) if kills => format!("the deadline is in {}", Span(length)),
                Some(length) => format!("it is overdue in {}", Span(length)),
                None => "no deadline".to_owned(),
            };
            let unready = if config.ready.is_some() { "; no longer ready" } else { "" };
            let line = line("stop", format!("{why}; {until}{unready}"));
            let line = request.into_iter().fold(line, Line::signal);
            deadline.into_iter().fold(line, |line, length| line.ms("deadline_ms", length))
        }
        Note::Absorbed(signal) => {
            line("absorb", format!("{signal} changes nothing: the stop is under way")).signal(signal)
        }
        Note::Forwarded(signal, who) => {
            line("forward", format!("forwarded {signal} to {who}")).who(who).signal(signal)
        }
        Note::Refused(signal, who, errno) => {
            let advice = "If it runs as another user, the container needs CAP_KILL.";
            line("refused", format!("can't send {signal} to {who}: {}. {advice}", reason(errno)))
                .who(who)
                .signal(signal)
        }

        Note::HookStarted(kind, pid) => {
            hook_line(kind, "started", format!("is running as pid {pid}")).with("pid", &pid)
        }
        Note::HookUnstartable(kind, errno) => {
            hook_line(kind, "failed", format!("could not be run: {}", reason(errno)))
        }
        Note::HookEnded(kind, status) => {
            let state = if status == Status::Exited(0) { "done" } else { "failed" };
            hook_line(kind, state, status.to_string()).with("code", &status.code())
        }
        Note::HookAnswered(kind, reply) => with_status(
            hook_line(kind, if reply.is_success() { "done" } else { "failed" }, reply.to_string()),
            reply,
        ),
        Note::HookOverran { kind, ran, app_gone } => {
            let advice = match kind {
                HookKind::PreStop if app_gone => {
                    "The app is gone: what must run after it belongs in --post-stop."
                }
                HookKind::PreStop => "If it needs longer, raise DRAINIT_SIGNAL_BY.",
                HookKind::PostStop(..) => "If it needs longer, raise DRAINIT_POST_STOP_TIME.",
            };
            hook_line(kind, "killed", format!("was killed after {}. {advice}", Span(ran)))
        }
        Note::HookLeft(None) => line("hook-leftover", "killed what a hook left running".to_owned()),
        Note::HookLeft(Some(who)) => line(
            "hook-leftover",
            format!("killed {who}, which a hook left running. A hook must wait for what it starts."),
        )
        .who(who),
        Note::Delaying(delay) => {
            line("delay", format!("still serving for {}", Span(delay))).ms("delay_ms", delay)
        }
        Note::DelayCut(left) => {
            let advice = "Raise DRAINIT_SIGNAL_BY or DRAINIT_DEADLINE, or shorten the pre-stop hook.";
            line("delay-cut", format!("signalling the app with {} of --delay to go. {advice}", Span(left)))
                .ms("left_ms", left)
        }
        Note::PortBusy(port, busy) => {
            port_line(port, "busy", format!("waiting for port {port}: {}", holds(busy)))
        }
        Note::PortIdle { port, open: 0 } => port_line(port, "idle", format!("port {port} is idle")),
        Note::PortIdle { port, open } => {
            let risk =
                "A paused stream or an HTTP/2 request on one is cut: --wait-for closed waits for them.";
            port_line(
                port,
                "idle",
                format!(
                    "signalling the app while port {port} is quiet, with {}. {risk}",
                    holds(Busy::Open(open))
                ),
            )
            .with("open", &open)
        }
        Note::PortLull { port, open } => {
            let risk = if open == 0 { "" } else { " A paused stream or an HTTP/2 request on one is cut." };
            let open_ones = holds(Busy::Open(open));
            port_line(
                port,
                "lull",
                format!("signalling the app between requests on port {port}, with {open_ones}.{risk}"),
            )
            .with("open", &open)
        }
        Note::PortClosed(port) => port_line(
            port,
            "closed",
            format!("nothing listens on port {port}, so the stop does not wait for it. Is --port right?"),
        ),
        Note::PortUnknown(port, errno) => {
            let effect = "The port counts as listening, and a stop waits until the kernel answers or --signal-by comes.";
            port_line(
                port,
                "unknown",
                format!("the kernel won't tell about port {port}: {}. {effect}", reason(errno)),
            )
        }
        Note::PortStillBusy(port, busy) => {
            let advice = match busy {
                Busy::Open(_) => {
                    "To wait longer, raise DRAINIT_DEADLINE. If they are only kept alive for reuse, set --wait-for idle."
                }
                _ => "To wait longer, raise DRAINIT_SIGNAL_BY or DRAINIT_DEADLINE.",
            };
            port_line(
                port,
                "gave-up",
                format!("signalling the app while port {port} is busy: {}. {advice}", holds(busy)),
            )
        }
        Note::Job(who, news) => {
            let advice = "To wait longer, raise DRAINIT_SIGNAL_BY or DRAINIT_DEADLINE.";
            let (state, message) = match news {
                JobNews::Awaited => ("busy", format!("waiting for {who} to finish")),
                JobNews::StillRunning => {
                    ("gave-up", format!("no longer waiting for {who} to finish. {advice}"))
                }
            };
            line("job", message).who(who).text("state", &state)
        }
        Note::JobsUnseen => {
            line("blind", "can't read the process tree from /proc: no job is waited for".to_owned())
        }
        Note::Jvm(who, finding, ref sight) => jvm::line(who, finding, sight, config),

        Note::Signalling(signal) => line("signal", format!("stopping the app with {signal}")).signal(signal),
        Note::Blind => line(
            "blind",
            "can't read the process tree from /proc: signalling COMMAND, then whatever it leaves".to_owned(),
        ),
        Note::HandlersUnseen { masks, .. } => {
            let cause = if masks == Masks::Hidden { "this sandbox" } else { "the emulator" };
            let message = format!(
                "{cause} hides which signals a process handles, so drainit goes by names and by the text of scripts, \
                 and in doubt does as tini does"
            );
            line("handlers-unseen", message)
        }
        Note::Decided { who, role, progress, .. } => {
            let (decision, words) = decision(role, progress);
            let line = line("decide", format!("{who}: {words}")).who(who).text("decision", &decision);
            if let Progress::Signalled(signal) = progress { line.signal(signal) } else { line }
        }
        Note::Exited { who, status: Some(status), .. } => {
            line("ended", format!("{who} {status}")).who(who).with("code", &status.code())
        }
        Note::Exited { who, status: None, .. } => line("ended", format!("{who} is gone")).who(who),
        Note::Presumed { who, shell, ground } => {
            let (name, why) = match ground {
                Ground::Age => (
                    "age",
                    "it is older than the deadline, so it is taken for the app. If it is a job, use --scope child",
                ),
                Ground::LastCall => (
                    "last-call",
                    "the deadline is near, so this is its last call. If it is the app, start it with & and let \
                     the trap signal it. If it is a job, raise DRAINIT_DEADLINE",
                ),
                Ground::LeftBehind => (
                    "left-behind",
                    "the deadline is near, and nothing shows that the trap signalled it. The trap must signal it \
                     and wait for it",
                ),
            };
            let message = match ground {
                Ground::LeftBehind => format!("signalling {who}, which {shell} left behind: {why}."),
                _ => format!("signalling {who}, which keeps {shell} from stopping: {why}."),
            };
            line("presume", message).who(who).text("ground", &name)
        }
        Note::ServerCut(who, signal) => {
            let advice = "If they need longer, raise DRAINIT_DEADLINE and the platform's grace period.";
            let message = format!(
                "{who} has not finished its requests since {signal}, and now gets SIGTERM, which drops them. {advice}"
            );
            line("cut", message).who(who).signal(Signal::TERM)
        }
        Note::Crashed(who, status, explanation) => crash_line(who, status, explanation),
        Note::ReapedOrphan(pid, status) => {
            let who = Who::unnamed(pid);
            line("reap", format!("reaped {who}, which {status}"))
                .with("pid", &pid)
                .with("code", &status.code())
        }
        Note::Dumped(signal, who) => {
            line("dump", format!("sent {signal} to {who} for a dump: the deadline is near"))
                .who(who)
                .signal(signal)
        }
        Note::Overdue(survivor) => survivors::overdue_line(&survivor),
        Note::OverdueMore(count) => {
            line("overdue-more", format!("overdue: {count} more processes still run")).with("count", &count)
        }
        Note::Killed(survivor) => survivors::kill_line(&survivor),
        Note::NearDeadline { took, deadline, longest: (stage, time) } => {
            let advice = "Shorten that, or raise DRAINIT_DEADLINE and the platform's grace period.";
            let (took, deadline, time, what) = (Span(took), Span(deadline), Span(time), stage_names(stage).1);
            line(
                "near-deadline",
                format!(
                    "the stop took {took} of its deadline of {deadline}, with {time} for {what}. {advice}"
                ),
            )
        }
        Note::KilledMore(count) => {
            line("kill-more", format!("killed {count} more processes")).with("count", &count)
        }
    }
}

pub fn of_load(load: Load) -> String {
    match load {
        Load::Unstarted | Load::Running => "is running".to_owned(),
        Load::Ended { result: Ok(status), .. } => status.to_string(),
        Load::Ended { result: Err(errno), .. } => format!("could not be run: {}", reason(errno)),
    }
}

fn with_status(line: Line, reply: Reply) -> Line {
    if let Reply::Status(status) = reply { line.with("status", &status) } else { line }
}

/// The field for its time in JSON, and its name in a sentence.
pub fn stage_names(stage: Stage) -> (&'static str, &'static str) {
    match stage {
        Stage::PreStop => ("pre_stop_ms", "the pre-stop hook"),
        Stage::Delay => ("delay_ms", "the delay"),
        Stage::Ports => ("ports_ms", "the ports to drain"),
        Stage::Jobs => ("jobs_ms", "the jobs to finish"),
        Stage::Signal => ("signal_ms", "the app to end"),
        Stage::PostStop => ("post_stop_ms", "the post-stop hook"),
    }
}

fn holds(busy: Busy) -> String {
    let (count, what) = match busy {
        Busy::Unaccepted(count) => (count, "not yet accepted"),
        Busy::Unanswered(count) => (count, "with a request that looks unanswered"),
        Busy::Unsent(count) => (count, "with a reply still being sent"),
        Busy::Open(count) => (count, "still open"),
        Busy::Lately => return "it has not been quiet for --idle".to_owned(),
    };
    format!("{count} connection{} {what}", if count == 1 { "" } else { "s" })
}

/// The decision's name in JSON, and what it means.
fn decision(role: Role, progress: Progress) -> (&'static str, String) {
    let (name, words) = match progress {
        Progress::Signalled(signal) => {
            let why = match role {
                Role::App => "an app",
                Role::Plain => "an app with no handler",
                Role::Trap => "a shell with a trap",
                Role::Wrapper | Role::Host => "a wrapper",
                Role::Idler => "it only waits",
            };
            return ("signalled", format!("gets {signal} ({why})"));
        }
        Progress::Freezing | Progress::Frozen => ("frozen", "frozen and looked through (a wrapper)"),
        Progress::Ended => ("ended", "ended (its children are gone)"),
        Progress::Waiting(Wait::LookedThrough) => {
            ("looked-through", "looked through (it would kill its child or hang up on it)")
        }
        Progress::Held(Hold::Helper) => {
            ("helper", "waits for the later apps (a helper, which they may need)")
        }
        Progress::Held(Hold::Job) => ("job", "left to finish (a trap's job)"),
        Progress::Held(Hold::Background) => ("background", "left to its shell's trap"),
        Progress::Held(Hold::Orphan) => {
            ("orphan", "waits for the apps (an orphan, which they may be stopping)")
        }
        Progress::Waiting(Wait::AlreadyStopping) => ("stopping", "left alone (it is already stopping)"),
        Progress::Waiting(Wait::Reader) => ("reader", "waits for its writers (it reads a pipe)"),
        Progress::Waiting(Wait::Flushing | Wait::CatchingUp) => ("flushing", "has up to 1s to finish"),
        Progress::Waiting(Wait::Last) => ("last", "goes last (it has no handler)"),
        Progress::Held(Hold::Owned) | Progress::Waiting(Wait::ForPause) | Progress::Undecided => {
            ("owned", "left to its parent")
        }
    };
    (name, words.to_owned())
}
