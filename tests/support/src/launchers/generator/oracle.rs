//! Judges a stop as the script's author would, by what can be seen from outside. The same for any init.

use super::blocks::Output;
use super::script::{SIGNALLED, Script, Work};
use crate::Outcome;
use std::time::Duration;

pub struct Stop {
    pub outcome: Outcome,
    /// The first thing that went wrong, apart from the exit code.
    pub loss: Option<&'static str>,
    /// Death by INT counts as death by TERM: an app that ignores the one is sent the other.
    pub code: i32,
    pub right_code: bool,
    /// It is the code that the app, or the outermost trap with a code of its own, exited with.
    own_code: bool,
}

impl Stop {
    pub fn judge(script: &Script, outcome: Outcome, grace: Duration) -> Stop {
        let code = if outcome.code == 128 + script.request { SIGNALLED } else { outcome.code };
        let killed = outcome.took >= grace || code == 128 + libc::SIGKILL;
        let loss = loss(script, &outcome).or(killed.then_some("killed"));
        Stop {
            loss,
            code,
            right_code: script.codes.contains(&code),
            own_code: script.codes[0] == code,
            outcome,
        }
    }

    pub fn fault(&self) -> Option<&'static str> {
        self.loss.or((!self.right_code).then_some("wrong exit code"))
    }

    /// How this is worse than a stop that lost nothing. The code may differ only by being the app's own, or righting a wrong one.
    pub fn worse_than(&self, other: &Stop) -> Option<&'static str> {
        let code_is_as_good =
            self.code == other.code || self.own_code || self.right_code && !other.right_code;
        self.loss.or((!code_is_as_good).then_some("another exit code"))
    }
}

fn loss(script: &Script, outcome: &Outcome) -> Option<&'static str> {
    let events: Vec<_> = outcome.events.lines().collect();
    let count = |who: &str, what: &str| {
        let start = format!("{who} {what}");
        events.iter().filter(|event| event.starts_with(&start)).count()
    };
    let place = |event: &str| events.iter().position(|said| said.starts_with(event));
    let drain = |app: &str| match (count(app, "got"), count(app, "done")) {
        (1, 1) => None,
        (0, _) => Some("not signalled"),
        (2.., _) => Some("signalled twice"),
        _ => Some("drain cut short"),
    };
    let work = match script.work {
        Work::Drain => drain("app"),
        Work::Nothing => None,
        Work::Jobs if count("job", "ready") != count("job", "done") => Some("job cut short"),
        Work::Jobs => (count("app", "done") == 0).then_some("worker cut short"),
    };
    // A helper has no work of its own to lose, so it may be killed once it is no longer needed.
    let left_early = |helper: &String| {
        place(&format!("{helper} got")).is_some_and(|told| place("app done").is_some_and(|done| told < done))
    };
    let shown = outcome.stdout.contains("app done");
    let checks = [
        (events.contains(&"next"), "ran the next line"),
        (script.helpers.iter().any(left_early), "helper stopped before the app"),
        (script.cleanups.iter().any(|cleanup| !events.contains(&cleanup.as_str())), "cleanup not run"),
        (script.output == Output::Shown && script.work != Work::Nothing && !shown, "last line lost"),
        (script.output == Output::Captured && shown, "captured output shown"),
    ];
    (count("app", "ready") > 1)
        .then_some("started again")
        .or(work)
        .or(script.second_apps.iter().find_map(|app| drain(app)))
        .or(checks.iter().find_map(|&(failed, loss)| failed.then_some(loss)))
}
