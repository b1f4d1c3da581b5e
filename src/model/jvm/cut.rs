//! For a rehearsal: whether a JVM's exit cut its tasks.
//!
//! A JVM is gone a millisecond after its last hook, so the last look shows tasks running even if it drained.
//! What tells the two apart is whether a hook was waiting, and why that wait ended.

use crate::facts::Time;
use crate::facts::jvm::{Finding, Sight, Wait};
use std::time::Duration;

/// A JVM that has not begun to exit this long after its signal has a handler of the app's own.
const REACTION: Duration = Duration::from_millis(250);
/// A hook that makes more timed waits may be asking in a loop whether the tasks are done.
const FEW_WAITS: usize = 3;

#[derive(Default)]
pub struct Record {
    /// The last look that worked, and when it was asked for.
    last: Option<(Box<Sight>, Time)>,
    pub saw_tasks: bool,
    /// A look that comes after its last hook no longer shows that.
    ran_hooks: bool,
    /// When the hook's timed wait runs out.
    wakes_at: Option<Time>,
    timed_waits: usize,
    pub signalled_at: Option<Time>,
    /// When it stopped answering.
    ended_at: Option<Time>,
}

impl Record {
    pub fn add(&mut self, sight: Box<Sight>, asked_at: Time) {
        self.saw_tasks |= sight.tasks > 0;
        self.ran_hooks |= sight.is_exiting;
        if let Some(at) = sight.holdup.as_ref().and_then(|holdup| holdup.wakes_at) {
            self.timed_waits += usize::from(self.wakes_at.replace(at) != Some(at));
        }
        (self.last, self.ended_at) = (Some((sight, asked_at)), None);
    }

    pub fn add_silence(&mut self, now: Time) {
        self.ended_at.get_or_insert(now);
    }

    pub fn has_begun(&self) -> bool {
        self.last.is_some()
    }

    /// `None` if its tasks finished, or if it was never seen.
    pub fn judge(&mut self, now: Time) -> Option<(Finding, Box<Sight>)> {
        let (sight, asked_at) = self.last.take()?;
        let has_own_handler = !self.ran_hooks && self.signalled_at.is_some_and(|at| asked_at > at + REACTION);
        let has_run_out = self.wakes_at.map(|at| at <= self.ended_at.unwrap_or(now));
        let cut = if has_run_out == Some(true) { Finding::CutByTimeout } else { Finding::Cut };
        let may_poll = self.timed_waits > FEW_WAITS;
        let finding = match sight.holdup.as_ref().filter(|holdup| holdup.is_hook || holdup.is_apps) {
            _ if !self.saw_tasks => Finding::Untested,
            _ if sight.tasks == 0 => return None,
            None if has_own_handler => Finding::MaybeCut,
            None => cut,
            Some(holdup) if !holdup.is_apps && !holdup.awaits_pool => Finding::Cut,
            Some(holdup) => match (holdup.wait, has_run_out) {
                (Wait::None, _) | (Wait::Timed, Some(true)) if !may_poll => cut,
                // Something woke it. The app's own hook waits for the app's own work, but perhaps for one pool only.
                (Wait::Untimed, _) | (Wait::Timed, Some(false)) if holdup.is_apps && !sight.several_pools => {
                    return None;
                }
                _ => Finding::MaybeCut,
            },
        };
        Some((finding, sight))
    }
}
