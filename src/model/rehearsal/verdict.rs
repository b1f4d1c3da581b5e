//! Whether the stop lost anything. Of several faults, the one that is likeliest to have caused the others counts.

use super::followed::{End, Terms};
use crate::facts::ending::{Cause, Ending};
use crate::facts::note::Note;
use crate::facts::process::Status;
use crate::facts::record::Record;
use crate::facts::verdict::{Culprit, Verdict};

/// What the stages saw, besides what is in the record.
#[derive(Clone, Copy, Default)]
pub struct Seen {
    pub never_listened: bool,
    /// The app ended before the signal, though its script ran on.
    pub lost_app: bool,
    pub load_failed: bool,
}

/// `worst` is the worst end among the processes, if any could be seen.
pub fn judge(
    ending: &Ending,
    record: &Record,
    seen: Seen,
    worst: Option<(End, Culprit)>,
    terms: &Terms,
) -> Verdict {
    let decider = Culprit::new(ending.who, ending.status);
    let (end, culprit) = worst.unwrap_or((End::Neutral, decider));
    let crash = record.cuts.iter().find_map(|cut| match *cut {
        Note::Crashed(who, status, _) | Note::Exited { who, status: Some(status), .. } => {
            Some(Culprit::new(who, status))
        }
        _ => None,
    });
    // No app was seen to handle the signal, so the container's code is all there is to go by.
    let only_died = end == End::Relayed && terms.is_of_the_stop(ending.status.code())
        || end == End::Neutral && ending.status.signal().is_some();
    let only_died = only_died && !seen.lost_app;
    let was_idle = terms.jobs_finished || terms.ports_drained && worst.is_none();

    if ending.cause == Cause::Deadline || record.cuts.iter().any(|cut| matches!(cut, Note::Killed(_))) {
        Verdict::KilledAtDeadline
    } else if let Some(culprit) = (end == End::Crashed).then_some(culprit).or(crash) {
        Verdict::Crashed(culprit)
    } else if seen.never_listened {
        Verdict::NeverListened
    } else if let Some(place) = record.hooks.iter().position(has_failed) {
        Verdict::HookFailed(place)
    } else if !record.cuts.is_empty() {
        Verdict::Cut
    } else if end == End::Unhandled {
        Verdict::Unhandled(culprit)
    } else if only_died && !was_idle {
        Verdict::Unhandled(decider)
    } else if end == End::Failed {
        Verdict::Failed(culprit)
    } else if ending.status.signal().is_none() && !terms.is_clean(ending.status.code()) {
        Verdict::Failed(decider)
    } else if seen.load_failed {
        Verdict::LoadFailed
    } else if end == End::Drained || only_died {
        Verdict::Drained
    } else {
        Verdict::Handled
    }
}

fn has_failed(hook: &Note) -> bool {
    match *hook {
        Note::HookEnded(_, status) => status != Status::Exited(0),
        Note::HookAnswered(_, reply) => !reply.is_success(),
        _ => true,
    }
}
