//! What a rehearsal made of the stop.

use super::load::Load;
use super::process::{Kind, Name, Status, Who};

#[derive(Clone, Copy, Debug)]
pub struct Judgement {
    pub verdict: Verdict,
    pub load: Load,
    /// There was work for the stop to lose.
    pub in_flight: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Verdict {
    Handled,
    /// It has no handler, and needed none: its work was over before the signal.
    Drained,
    ExitedEarly,
    KilledAtDeadline,
    /// It died of a signal that was not the stop's.
    Crashed(Culprit),
    NeverListened,
    /// With its place among the record's hooks.
    HookFailed(usize),
    /// The record's first cut says what.
    Cut,
    /// It died of the stop signal, or is a server that is known to drop its requests on it.
    Unhandled(Culprit),
    /// Its exit code is not that of a clean stop.
    Failed(Culprit),
    LoadFailed,
}

impl Verdict {
    pub fn passed(&self) -> bool {
        matches!(self, Verdict::Handled | Verdict::Drained)
    }
}

/// A process that ended badly, with what decides the advice.
#[derive(Clone, Copy, Debug)]
pub struct Culprit {
    pub who: Who,
    pub status: Status,
    /// Empty for drainit's own children.
    pub parent: Name,
    pub kind: Kind,
    pub listens: bool,
    /// A script with a trap ended before it, and drainit then signalled it.
    pub was_abandoned: bool,
}

impl Culprit {
    pub fn new(who: Who, status: Status) -> Culprit {
        Culprit {
            who,
            status,
            parent: Name::default(),
            kind: Kind::Other,
            listens: false,
            was_abandoned: false,
        }
    }
}
