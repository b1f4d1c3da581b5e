//! Keeps the record of a stop. Every note passes through here, so this alone decides what counts as cut.

use crate::config::{Config, Deadline};
use crate::facts::Time;
use crate::facts::connection::Busy;
use crate::facts::ending::{Cause, Ending};
use crate::facts::jvm::Finding;
use crate::facts::note::{Ground, JobNews, MOST_NAMED, Note};
use crate::facts::record::Record;
use crate::facts::stage::Stage;

#[derive(Default)]
pub struct Recorder {
    record: Record,
    was_requested: bool,
    /// The stage that is under way, and its start.
    stage: Option<(Stage, Time)>,
}

impl Recorder {
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// Ends the stage that is under way.
    pub fn enter(&mut self, next: Option<Stage>, now: Time) {
        if let Some((stage, since)) = std::mem::replace(&mut self.stage, next.map(|stage| (stage, now))) {
            self.record.stages.push((stage, now.saturating_sub(since)));
        }
    }

    pub fn add(&mut self, note: &Note) {
        use Note::*;
        if let HookUnstartable(..) | HookEnded(..) | HookAnswered(..) | HookOverran { .. } = note {
            self.record.hooks.push(note.clone());
        }
        let is_cut = match *note {
            Stopping { request, deadline, .. } => {
                (self.was_requested, self.record.deadline) = (request.is_some(), deadline);
                false
            }
            PortIdle { open, .. } | PortLull { open, .. } => {
                self.record.open_connections += open;
                self.record.ports_drained = true;
                false
            }
            PortBusy(_, Busy::Lately) => false,
            PortBusy(..) | Job(_, JobNews::Awaited) => {
                self.record.awaited_work = true;
                false
            }
            Killed(_) | KilledMore(_) | PortStillBusy(..) | DelayCut(_) | HookOverran { .. } => true,
            Crashed(..) | ServerCut(..) | Presumed { ground: Ground::LastCall, .. } => true,
            Job(_, JobNews::StillRunning) => true,
            Jvm(_, Finding::StillBusy | Finding::Cut | Finding::CutByTimeout, _) => true,
            // Each scan may find more of these.
            HookLeft(_) => self.record.cuts.len() < MOST_NAMED,
            _ => false,
        };
        if is_cut {
            self.record.cuts.push(note.clone());
        }
    }

    /// The app is over. Returns a warning if the stop came close to a deadline that was set.
    pub fn close(&mut self, config: &Config, ending: &Ending, now: Time) -> Option<Note> {
        self.enter(config.post_stop.as_ref().map(|_| Stage::PostStop), now);
        // An app that dies before its signal has no note, and nor has one that dies of a broken pipe.
        let is_listed = |cut: &Note| matches!(cut, Note::Crashed(who, ..) if who.pid == ending.who.pid);
        if self.was_requested
            && matches!(ending.cause, Cause::Signalled | Cause::Oom)
            && !self.record.cuts.iter().any(is_listed)
        {
            self.record.cuts.push(Note::Exited { who: ending.who, status: Some(ending.status), at: now });
        }

        // A kill at the deadline has said more already.
        let has_killed = self.record.cuts.iter().any(|cut| matches!(cut, Note::Killed(_)));
        let is_set = config.deadline == Deadline::Set && ending.cause == Cause::Stopped && !has_killed;
        let deadline = ending.deadline.filter(|&deadline| is_set && ending.took > deadline / 5 * 4)?;
        let &longest = self.record.stages.iter().max_by_key(|(_, time)| time)?;
        Some(Note::NearDeadline { took: ending.took, deadline, longest })
    }
}
