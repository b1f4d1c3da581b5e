//! The line for a process that still ran at the deadline: what, why, and what to do.

use super::log::{Level, Line};
use super::words::Span;
use crate::facts::note::{Survivor, Why};
use crate::facts::process::{Kind, State};

const MORE_TIME: &str = "If it needs longer, raise DRAINIT_DEADLINE and the platform's grace period.";

pub fn kill_line(survivor: &Survivor) -> Line {
    let verb = match survivor.why {
        Why::Refused => "gave up on",
        Why::Owned(_) | Why::Reader | Why::WaitedForOthers => "also killed",
        _ => "killed",
    };
    line(survivor, Level::Error, "kill", verb, "")
}

pub fn overdue_line(survivor: &Survivor) -> Line {
    let outlook = if remedy(survivor).is_empty() { "" } else { "The platform may now kill it. " };
    line(survivor, Level::Warning, "overdue", "overdue:", outlook)
}

fn line(survivor: &Survivor, level: Level, event: &str, verb: &str, outlook: &str) -> Line {
    let Survivor { who, signal, why, .. } = *survivor;
    let had = Span(survivor.had);
    let never = format!("never got {signal} in {had}");
    let (name, what) = match why {
        Why::Working | Why::WaitsForClients => ("working", format!("still running {had} after {signal}")),
        Why::AlreadyStopping => ("working", format!("still stopping after {had}")),
        Why::PerhapsTold => ("unseen", format!("{never} from drainit, since a trap may have sent it unseen")),
        Why::Ignores | Why::ShellIgnores => ("ignored", format!("it ignored {signal} for {had}")),
        Why::Unmoved => ("ignored", format!("it has no handler for {signal}, which does nothing by default")),
        Why::OutputBlocked => ("blocked", format!("it waits to write to a full pipe, {had} into the stop")),
        Why::Refused => ("refused", format!("{never}, since drainit may not signal it")),
        Why::Trap => ("trap", format!("this shell had {signal} for {had}, and its trap has not ended it")),
        Why::TrapCarriesOn => {
            ("trap", format!("this shell had {signal} for {had}, and went on starting commands"))
        }
        Why::Owned(parent) => {
            ("never-signalled", format!("a child of {parent}, so it never got {signal} from drainit itself"))
        }
        Why::Background(shell) => {
            ("never-signalled", format!("{never} from drainit, which left that to the trap of {shell}"))
        }
        Why::Job(shell) => {
            ("never-signalled", format!("{never}, since it was left to finish as a job of {shell}"))
        }
        Why::Orphan => ("never-signalled", format!("{never}, since an orphan waits for the apps to exit")),
        Why::Reader => ("never-signalled", "it was only reading another's output".to_owned()),
        Why::WaitedForOthers => ("never-signalled", "it was only left until the others were gone".to_owned()),
        Why::Unseen => ("unseen", format!("still running after {had}, and not visible in /proc")),
    };
    let state = survivor.state.map(|state| match state {
        State::Running => "running",
        State::Sleeping | State::Zombie => "sleeping",
        State::Blocked => "blocked on I/O",
        State::Stopped => "stopped",
    });
    let subject = match state {
        _ if why == Why::Unseen => format!("what {who} left behind"),
        Some(state) => format!("{} (pid {}, {state})", who.name, who.pid),
        None => who.to_string(),
    };
    let message = format!("{verb} {subject}: {what}. {outlook}{}", remedy(survivor)).trim_end().to_owned();
    let line = Line::new(level, event, message).who(who).text("reason", &name).signal(signal);
    state.iter().fold(line.ms("had_ms", survivor.had), |line, state| line.text("state", state))
}

pub fn remedy(survivor: &Survivor) -> &'static str {
    match survivor.why {
        Why::WaitsForClients => {
            "On SIGTERM PostgreSQL waits for its clients to leave: use --stop-signal INT."
        }
        Why::Working if survivor.kind == Kind::Uwsgi => {
            "On SIGTERM uWSGI reloads: give it --hook-master-start 'unix_signal:15 gracefully_kill_them_all'."
        }
        Why::Working | Why::AlreadyStopping | Why::Unseen => MORE_TIME,
        Why::PerhapsTold => "Have the trap signal it, and wait for it.",
        Why::Job(_) => {
            "If it is the app, exec it, or start it with & and let the trap signal it. A job may need a longer grace period."
        }
        Why::Ignores => {
            "Name the signal that stops it with --stop-signal, or give it more time with DRAINIT_DEADLINE."
        }
        Why::Unmoved => "Name the signal that stops it with --stop-signal.",
        Why::OutputBlocked => "Nothing reads its output: check its logger, or send the output to a file.",
        Why::Refused => "Give the container CAP_KILL, or run drainit as the same user.",
        Why::ShellIgnores => {
            "Remove trap '' TERM from the script, or exec the app. An interactive shell ignores it too."
        }
        Why::Trap => {
            "The trap must stop what the script started, wait for it and exit. Or raise DRAINIT_DEADLINE."
        }
        Why::TrapCarriesOn => {
            "If it restarts the app in a loop, end its trap with exit. Or raise DRAINIT_DEADLINE."
        }
        Why::Background(_) => {
            "The trap must signal it, and if it does, the app needs a longer grace period. If it runs in the foreground, exec it."
        }
        Why::Owned(_) | Why::Orphan | Why::Reader | Why::WaitedForOthers => "",
    }
}
