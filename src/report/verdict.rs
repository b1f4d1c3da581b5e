//! The words for a rehearsal's verdict: what was lost and what fixes it, or what a pass proves.

use super::log::{Level, Line};
use super::words::Span;
use super::{notes, survivors};
use crate::config::Config;
use crate::facts::ending::{Cause, Ending};
use crate::facts::jvm::Finding;
use crate::facts::load::Load;
use crate::facts::note::HookKind::PreStop;
use crate::facts::note::Note;
use crate::facts::process::{Kind, Status};
use crate::facts::record::Record;
use crate::facts::signal::Signal;
use crate::facts::verdict::{Culprit, Judgement, Verdict};

/// `of_jvms` is what was seen inside the JVMs, each sentence after a space.
pub fn line(judgement: &Judgement, ending: &Ending, record: &Record, of_jvms: &str, config: &Config) -> Line {
    let words = |note| notes::line(note, config).message;
    let (name, message) = match judgement.verdict {
        Verdict::Handled => ("handled", pass("handled the stop", judgement, ending, record, of_jvms)),
        Verdict::Drained => (
            "drained",
            pass("needed no handler: it was drained and stopped", judgement, ending, record, of_jvms),
        ),
        Verdict::ExitedEarly => ("exited-early", exited_early(ending, config)),
        Verdict::KilledAtDeadline => {
            let remedy = record.cuts.iter().find_map(|cut| match cut {
                Note::Killed(survivor) => Some(survivors::remedy(survivor)),
                _ => None,
            });
            (
                "deadline",
                ["The app was killed at the deadline.", of_jvms, " ", remedy.unwrap_or_default()].concat(),
            )
        }
        Verdict::Crashed(culprit) => ("crashed", ended(&culprit, after_a_crash(&culprit, ending.cause))),
        Verdict::NeverListened => {
            let advice = ". Check --port, or wait longer with --after.";
            ("never-listened", ["Nothing listened on port ", &ports(config), advice].concat())
        }
        Verdict::HookFailed(place) => {
            let advice = match record.hooks[place] {
                Note::HookOverran { .. } => "",
                Note::HookUnstartable(PreStop, _)
                | Note::HookEnded(PreStop, _)
                | Note::HookAnswered(PreStop, _) => ". Fix or remove --pre-stop.",
                _ => ". Fix or remove --post-stop.",
            };
            ("hook-failed", ["A hook failed: ", &words(&record.hooks[place]), advice].concat())
        }
        Verdict::Cut if matches!(record.cuts[0], Note::Jvm(_, Finding::Cut | Finding::CutByTimeout, _)) => {
            let advice = match config.finish_jobs {
                true => " Give the tasks longer with --signal-by and --deadline.",
                false => " Add --finish-jobs, or a shutdown hook that waits for its pools.",
            };
            ("cut-tasks", ["Work was lost.", of_jvms, advice].concat())
        }
        Verdict::Cut => ("cut", ["The stop cut something short: ", &words(&record.cuts[0])].concat()),
        Verdict::Unhandled(culprit) => ("unhandled", unhandled(&culprit, config)),
        Verdict::Failed(culprit) => {
            let advice = match culprit.was_abandoned {
                true => {
                    "drainit signalled it after its script, perhaps a second time: end the trap with wait $pid."
                }
                false => "Its own output may say why.",
            };
            (
                "failed",
                format!(
                    "{} If a clean stop ends so, add -e {}.",
                    ended(&culprit, advice),
                    culprit.status.code()
                ),
            )
        }
        Verdict::LoadFailed => ("load-failed", load_failed(judgement.load, ending, config)),
    };
    Line::new(Level::Error, "verdict", message)
        .with("passed", &judgement.verdict.passed())
        .text("verdict", &name)
        .with("in_flight", &judgement.in_flight)
}

/// With what it does and does not prove.
fn pass(what: &str, judgement: &Judgement, ending: &Ending, record: &Record, of_jvms: &str) -> String {
    let work = match judgement.load {
        Load::Ended { before_the_stop: false, .. } => " The load ran across the stop and succeeded.",
        _ if judgement.in_flight => "",
        Load::Unstarted => " No work was seen in flight, so this proves little: add --load CMD.",
        _ => " The load was over before the stop, so this proves little: make it last longer.",
    };
    let open = if record.open_connections > 0 {
        " Quiet connections were open, and a stream on one would be cut."
    } else {
        ""
    };
    let is_close = ending.deadline.is_some_and(|deadline| ending.took > deadline / 5 * 4);
    let time =
        if is_close { " That is close: raise --deadline and the platform's grace period." } else { "" };
    let (took, code) = (Span(ending.took), ending.code);
    format!(
        "The app {what} in {took}, and the container would exit {code}.{}",
        [of_jvms, time, open, work].concat()
    )
}

fn exited_early(ending: &Ending, config: &Config) -> String {
    let advice = match ending.status {
        _ if ending.cause == Cause::ExecFailed => return "The app could not be started.".to_owned(),
        Status::Exited(0) if !config.follow => {
            "If it daemonizes, add --follow. If it is a short job, lower --after."
        }
        _ => "Its own output may say why.",
    };
    format!("{} {} before the stop. {advice}", ending.who, ending.status)
}

fn ended(Culprit { who, status, .. }: &Culprit, advice: &str) -> String {
    format!("{who} {status} during the stop. {advice}")
}

fn after_a_crash(Culprit { status, parent, .. }: &Culprit, cause: Cause) -> &'static str {
    match Signal(status.code().wrapping_sub(128)) {
        Signal::KILL if cause == Cause::Oom => "It ran out of memory: raise the container's limit.",
        Signal::KILL if parent.as_bytes() == b"supervisord" => "Raise its stopwaitsecs.",
        Signal::KILL if parent.as_bytes() == b"gunicorn" => "Raise gunicorn's --graceful-timeout.",
        Signal::KILL => {
            "drainit did not send it: look for a kill -9 in the script, or a launcher's own timeout."
        }
        Signal::PIPE => "What read its output had gone: have that wait for it, or send the output to a file.",
        signal if signal.is_crash() => "To get a core to debug, start the script with: ulimit -c unlimited",
        _ => "drainit did not send it: have the script or the launcher send the signal that the app handles.",
    }
}

fn unhandled(culprit: &Culprit, config: &Config) -> String {
    if let Kind::Server(draining) = culprit.kind {
        return format!(
            "{} drops its requests on the signal that it got. Set --stop-signal {draining}.",
            culprit.who
        );
    }
    let advice = match () {
        _ if culprit.listens && config.ports.numbers.is_empty() => {
            "To let its requests finish first, add --port PORT"
        }
        _ if culprit.listens => "--port covers it only if it listens there until the signal",
        _ => "If it is a job, add --finish-jobs. If it was still starting, raise --after or add --port PORT",
    };
    let other = "Or give it a handler, or name its signal with --stop-signal.";
    format!("{} died of the signal without handling it. {advice}. {other}", culprit.who)
}

fn load_failed(load: Load, ending: &Ending, config: &Config) -> String {
    let advice = match load {
        Load::Running => "It must end by itself, within 30s of the app: fix --load.",
        Load::Ended { result: Err(_), .. } => "Fix --load.",
        Load::Ended { before_the_stop: true, .. } => {
            "That was before the stop. Fix --load, or if the app was not up, raise --after or add --port PORT."
        }
        _ if config.stop_signal.is_some() => "Check that --stop-signal is the signal that drains the app.",
        _ if ending.who.name.as_bytes().starts_with(b"php-fpm") => "Set php-fpm's process_control_timeout.",
        _ if config.ports.numbers.is_empty() => {
            "To let work finish before the signal, add --port PORT for requests, or --finish-jobs."
        }
        _ if !config.ports.until_closed => "Remove --wait-for idle, which cuts a paused stream.",
        _ => "If it sent new work after the stop, have it end when --ready fails, as a load balancer would.",
    };
    ["The load ", &notes::of_load(load), ". ", advice].concat()
}

pub fn ports(config: &Config) -> String {
    let mut list = String::new();
    for port in &config.ports.numbers {
        list += &format!("{}{port}", if list.is_empty() { "" } else { " and " });
    }
    list
}
