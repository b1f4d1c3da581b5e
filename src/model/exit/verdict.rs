//! `--rehearse`: whether the stop was a good one.

use super::claims::{Claims, Response};
use crate::facts::ending::{Cause, Ending, Verdict};
use crate::facts::process::Who;
use crate::model::tracked::BEHIND_COMMAND;

/// What the stages saw that bears on the verdict.
#[derive(Clone, Copy, Default)]
pub struct Seen {
    pub was_requested: bool,
    pub killed_any: bool,
    pub never_listened: bool,
    /// The app ended before the signal, though its script ran on.
    pub lost_app: bool,
    /// `--finish-jobs` left no work for the signal to cut, so nothing needed a handler.
    pub finished_jobs: bool,
    /// A JVM that exited in the middle of tasks. A note has named them.
    pub cut_tasks: Option<Who>,
}

pub fn judge(ending: &Ending, seen: Seen, claims: &Claims) -> Verdict {
    // Workers with no handler are their master's business; only COMMAND's apps, or equals of the deciding one, count.
    let unhandled = claims.best().and_then(|best| match best.response {
        Response::LeftToOthers => claims.unhandled().or((!claims.any_handled()).then_some(best)),
        _ => claims.unhandled().filter(|claim| claim.rank <= best.rank.max(BEHIND_COMMAND)),
    });
    match (seen.cut_tasks, unhandled) {
        _ if !seen.was_requested => Verdict::ExitedEarly,
        _ if seen.killed_any => Verdict::KilledAtDeadline,
        _ if ending.cause == Cause::Signalled => Verdict::Crashed,
        _ if seen.never_listened => Verdict::NeverListened,
        (Some(jvm), _) => Verdict::CutTasks(jvm),
        _ if seen.finished_jobs => Verdict::Handled,
        (_, Some(claim)) => Verdict::Unhandled(claim.who),
        _ if claims.best().is_none() && !seen.lost_app && ending.status.signal().is_some() => {
            Verdict::Unhandled(ending.who)
        }
        _ => Verdict::Handled,
    }
}
