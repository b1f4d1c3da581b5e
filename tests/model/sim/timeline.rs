//! A run in words, and the check of a table of scenarios against them.

use super::supervisor::{Record, Run};
use super::world::World;
use drainit::facts::Time;
use drainit::facts::action::{Action, Target};
use drainit::facts::ending::{Cause, Ending, Explanation};
use drainit::facts::load::Load;
use drainit::facts::note::{HookKind, Note, Why};
use drainit::facts::process::Who;
use drainit::facts::progress::Progress;
use drainit::facts::signal::Signal;
use drainit::facts::verdict::{Judgement, Verdict};

/// Rounded, since a look takes a moment.
fn millis(time: &Time) -> u128 {
    (time.as_micros() + 500) / 1000
}

fn short(signal: Signal) -> String {
    signal.to_string().replace("SIG", "")
}

fn note_in_words(note: &Note) -> String {
    match note {
        Note::Stopping { request, deadline, .. } => {
            let deadline = deadline.map_or("never".into(), |length| millis(&length).to_string());
            format!("stopping {} {deadline}", request.map_or("unasked".into(), short))
        }
        Note::Signalling(signal) => format!("signalling {}", short(*signal)),
        Note::Absorbed(signal) => format!("absorbed {}", short(*signal)),
        Note::Forwarded(signal, who) => format!("forwarded {} {}", short(*signal), who.name),
        Note::Refused(signal, who, _) => format!("refused {} {}", short(*signal), who.name),
        Note::Dumped(_, who) => format!("dumped {}", who.name),
        Note::HookStarted(HookKind::PostStop(code, _), _) => format!("hook PostStop({code})"),
        Note::NearDeadline { longest: (stage, time), .. } => {
            format!("near the deadline by {stage:?} {}", millis(time))
        }
        Note::PortLull { open, .. } => format!("PortLull with {open} open"),
        Note::HookStarted(kind, _) => format!("hook {kind:?}"),
        Note::HookUnstartable(..) => "hook unstartable".into(),
        Note::HookEnded(_, status) => format!("hook ended {}", status.code()),
        Note::HookOverran { ran, app_gone: true, .. } => format!("hook outlived the app {}", millis(ran)),
        Note::HookOverran { ran, .. } => format!("hook overran {}", millis(ran)),
        Note::HookLeft(who) => format!("hook left {}", who.unwrap_or_default().name),
        Note::Delaying(length) => format!("delaying {}", millis(length)),
        Note::DelayCut(left) => format!("delay cut by {}", millis(left)),
        Note::Listening(_) => "Listening".into(),
        Note::PortUnknown(..) => "PortUnknown".into(),
        Note::PortClosed(_) => "PortClosed".into(),
        Note::PortIdle { open: 0, .. } => "PortIdle".into(),
        Note::PortIdle { open, .. } => format!("PortIdle with {open} open"),
        Note::PortBusy(_, busy) => format!("PortBusy({busy:?})"),
        Note::PortStillBusy(_, busy) => format!("PortStillBusy({busy:?})"),
        Note::Decided { who, depth, role, progress } => {
            let decision = match progress {
                Progress::Held(hold) => format!("{hold:?}"),
                Progress::Waiting(wait) => format!("{wait:?}"),
                Progress::Signalled(_) => "Signalled".into(),
                other => format!("{other:?}"),
            };
            format!("decided {}{} {role:?} {decision}", ">".repeat(*depth), who.name)
        }
        Note::Exited { who, status, at } => {
            format!(
                "gone {} {} at {}",
                who.name,
                status.map_or("?".into(), |it| it.code().to_string()),
                millis(at)
            )
        }
        Note::ReapedOrphan(_, status) => format!("reaped {}", status.code()),
        Note::Killed(survivor) | Note::Overdue(survivor) => {
            let of = |word, Who { name, .. }| format!("{word} by {name}");
            let why = match survivor.why {
                Why::Owned(parent) => of("Owned", parent),
                Why::Background(shell) => of("Background", shell),
                Why::Job(shell) => of("Job", shell),
                why => format!("{why:?}"),
            };
            let verb = if matches!(note, Note::Killed(_)) { "killed" } else { "overdue" };
            format!("{verb} {} {why} {}", survivor.who.name, millis(&survivor.had))
        }
        Note::Presumed { who, ground, .. } => format!("presumed {} {ground:?}", who.name),
        Note::HandlersUnseen { has_trap, .. } => if *has_trap { "unseen trap" } else { "unseen" }.into(),
        Note::ServerCut(who, _) => format!("cut {}", who.name),
        Note::Crashed(who, status, _) => format!("crashed {} {}", who.name, status.code()),
        Note::Job(who, news) => format!("job {} {news:?}", who.name),
        Note::Jvm(_, finding, sight) => format!("jvm {finding:?} {}", sight.tasks),
        Note::Load(Load::Ended { result, .. }) => {
            format!("load {}", result.map_or("unstartable".into(), |status| status.code().to_string()))
        }
        Note::Load(_) => "load starts".into(),
        Note::KilledMore(count) => format!("killed {count} more"),
        note => format!("{note:?}"),
    }
}

fn verdict_in_words(verdict: &Verdict, record: &drainit::facts::record::Record) -> String {
    let of = |word, who: Who| format!("{word} by {}", who.name);
    match verdict {
        Verdict::Unhandled(culprit) => of("Unhandled", culprit.who),
        Verdict::Crashed(culprit) => of("Crashed", culprit.who),
        Verdict::Failed(culprit) => of("Failed", culprit.who),
        Verdict::Cut => format!("Cut ({})", note_in_words(&record.cuts[0])),
        Verdict::HookFailed(place) => format!("HookFailed ({})", note_in_words(&record.hooks[*place])),
        verdict => format!("{verdict:?}"),
    }
}

fn ending_in_words(ending: &Ending) -> String {
    let deadline = ending.deadline.map_or("never".into(), |length| millis(&length).to_string());
    let quiet =
        if ending.cause == Cause::Signalled && ending.explanation.is_none() { " quietly" } else { "" };
    let interrupted = if ending.interrupted { " interrupted" } else { "" };
    let forwarded = match ending.explanation {
        Some(Explanation::Forwarded(signal)) => format!(" after {}", short(signal)),
        _ => String::new(),
    };
    let (cause, name, took) = (ending.cause, ending.who.name, millis(&ending.took));
    format!("ending {cause:?} {name} {took}/{deadline}{quiet}{interrupted}{forwarded}")
}

impl Run {
    pub fn notes(&self) -> impl Iterator<Item = (Time, &Note)> {
        self.records.iter().filter_map(|(at, record)| match record {
            Record::Action(Action::Note(note)) => Some((*at, note)),
            _ => None,
        })
    }

    pub fn ending(&self) -> Option<(Time, Ending)> {
        self.records.iter().find_map(|(at, record)| match record {
            Record::Action(Action::Report(ending)) => Some((*at, *ending)),
            _ => None,
        })
    }

    fn in_words(&self, record: &Record) -> String {
        match record {
            Record::Outside(event) => format!("outside {event:?}"),
            Record::Sent(target, signal, value, name) => {
                let whom = match target {
                    Target::Group(_) => format!("{name}'s group"),
                    Target::Everyone => "everyone".into(),
                    _ => name.to_string(),
                };
                format!(
                    "{}{} {whom}",
                    short(*signal),
                    value.map_or(String::new(), |value| format!("={value}"))
                )
            }
            Record::Action(Action::Note(note)) => note_in_words(note),
            Record::Action(Action::Report(ending)) => ending_in_words(ending),
            Record::Action(Action::Exit) => {
                let (_, ending) = self.ending().expect("an exit with no report");
                match &self.judgement {
                    Some(Judgement { verdict, .. }) => {
                        format!(
                            "exit {} {}",
                            u8::from(!verdict.passed()),
                            verdict_in_words(verdict, &self.record)
                        )
                    }
                    None => format!("exit {}", ending.code),
                }
            }
            Record::Action(Action::ForgetOomKills(1)) => "forget one OOM kill".into(),
            Record::Action(Action::ForgetOomKills(_)) => "forget all OOM kills".into(),
            Record::Action(Action::HoldPipes(pipes)) => {
                format!("pipes {:?}", Vec::from_iter(pipes.iter().map(|pipe| pipe.purpose)))
            }
            Record::Action(Action::AskJvm(_, question)) => format!("ask {question:?}"),
            Record::Action(Action::Suspend(signal)) => format!("suspend by {}", short(*signal)),
            Record::Action(action) => format!("{action:?}"),
        }
    }

    /// As `1000: STOP sh, TERM app; 1500: exit 7`, of the entries that `wanted` picks.
    fn timeline(&self, wanted: impl Fn(&str) -> bool) -> String {
        let (mut text, mut last) = (String::new(), None);
        for (at, record) in &self.records {
            let (words, at) = (self.in_words(record), millis(at));
            if wanted(&words) {
                text += &if last.replace(at) == Some(at) {
                    format!(", {words}")
                } else {
                    format!("; {at}: {words}")
                };
            }
        }
        text.trim_start_matches("; ").into()
    }

    /// Everything, for a failure's message.
    pub fn trace(&self) -> String {
        let mut lines: Vec<_> =
            self.records.iter().map(|(at, record)| (*at, self.in_words(record))).collect();
        for (index, task) in self.kernel.tasks.iter().enumerate() {
            let name = format!("    [{} #{index}, pid {}", task.name, task.pid);
            lines.push((task.born, format!("{name} is forked by {:?}]", task.creator)));
            lines.extend(task.death.map(|(at, status)| (at, format!("{name} {status}]"))));
        }
        lines.sort_by_key(|&(at, _)| at);
        lines.dedup_by(|(_, one), (_, other)| one == other);
        let lines = lines.iter().map(|(at, words)| format!("{:>10.3} {words}\n", at.as_secs_f64() * 1e3));
        format!("{:?}\n{}", self.world, lines.collect::<String>())
    }
}

/// The notes that a table leaves out unless it names them.
const CHATTER: [&str; 11] = [
    "outside",
    "stopping",
    "signalling",
    "forwarded",
    "decided",
    "gone",
    "reaped",
    "forget",
    "ending",
    "pipes",
    "near",
];

/// Checks each row's timeline: every signal sent, every note but the chatter, and the exit.
#[track_caller]
pub fn check(rows: impl IntoIterator<Item = (World, &'static str)>) {
    check_with("", rows);
}

/// The same, with the chatter that starts with one of these words.
#[track_caller]
pub fn check_with(words: &str, rows: impl IntoIterator<Item = (World, &'static str)>) {
    let hidden = |entry: &str| CHATTER.iter().any(|word| entry.starts_with(word) && !words.contains(word));
    compare(rows, |entry| !hidden(entry));
}

/// Checks only the entries with one of these starts, which are parted by commas.
#[track_caller]
pub fn check_only(words: &str, rows: impl IntoIterator<Item = (World, &'static str)>) {
    compare(rows, |entry| words.split(',').any(|word| entry.starts_with(word)));
}

#[track_caller]
fn compare(rows: impl IntoIterator<Item = (World, &'static str)>, wanted: impl Fn(&str) -> bool) {
    let mut faults = String::new();
    for (row, (world, expected)) in (1..).zip(rows) {
        let run = world.play();
        let seen = run.timeline(&wanted);
        if seen != expected || run.spun || !run.unsafe_sends.is_empty() {
            println!("row {row}: {}", run.trace());
            faults += &format!("\nrow {row}\n  expected {expected}\n  seen     {seen}");
        }
    }
    assert!(faults.is_empty(), "{faults}");
}
