//! An orphan waits until the apps and traps have exited, since one may be stopping it through a pid file.

use crate::facts::Time;
use crate::facts::process::{Id, State};
use crate::facts::progress::{Hold, Progress, Role};
use crate::model::delivery::round::{Gate, Review, Round, Rule};
use crate::model::tracked::Tracked;
use crate::model::turn::Turn;
use std::time::Duration;

/// How long after the last app an orphan is left, in case it is about to stop by itself.
const CALM: Duration = Duration::from_millis(20);

pub struct Orphans {
    /// When that is over: unknown while an app that was signalled lives.
    calm_at: Option<Time>,
    signals_seen: usize,
    /// In this round, no app is left to wait for.
    are_alone: bool,
    /// Those that have gone ahead, though another rule may still hold them. Sorted.
    released: Vec<Id>,
}

impl Orphans {
    /// What has just exited may have signalled them.
    pub fn new(now: Time, app_is_gone: bool) -> Orphans {
        Orphans {
            calm_at: Some(if app_is_gone { now + CALM } else { now }),
            signals_seen: 0,
            are_alone: false,
            released: Vec::new(),
        }
    }
}

/// A shell's fork that has yet to get the CPU may be about to become a reader, as in `> >(tee log)`.
fn is_fresh_fork(tracked: &Tracked) -> bool {
    tracked.is_shell() && tracked.state == State::Running && tracked.age < Duration::from_secs(1)
}

impl Rule for Orphans {
    fn observe(&mut self, round: &Round) {
        let roster = round.roster;
        if std::mem::replace(&mut self.signals_seen, roster.signals_to_apps()) != self.signals_seen {
            self.calm_at = None;
        }
        if !roster.living().any(|(index, tracked)| {
            tracked.role().has_handler() && tracked.progress().is_stopping() && !round.is_idle_and_deaf(index)
        }) {
            self.calm_at.get_or_insert(round.moment.now + CALM);
        }
        self.are_alone = false;
    }

    fn gate(&self, round: &Round, index: usize) -> Option<Gate> {
        let tracked = &round.roster[index];
        let is_orphan = round.parent(index).is_none() && !round.moment.is_command(tracked);
        let is_calm = self.calm_at.is_some_and(|at| round.moment.now >= at) || tracked.role() == Role::Idler;
        // A launcher's app takes the launcher's turn, and waits for nobody else.
        let may_go = match tracked.history().is_heir {
            true => round.moment.now >= tracked.since() + CALM,
            false => self.are_alone && is_calm,
        };
        (is_orphan
            && (!may_go || is_fresh_fork(tracked))
            && self.released.binary_search(&tracked.id()).is_err())
        .then_some(Gate::Shut(Hold::Orphan))
    }

    fn review(&mut self, round: &mut Round) -> Review {
        let has_heir = round
            .rulings()
            .any(|(_, tracked, next)| tracked.history().is_heir && next == Progress::Held(Hold::Orphan));
        self.are_alone = !round.is_unsure() && !round.an_app_is_stopping() && !has_heir;
        if self.are_alone { Review::JudgeAgain } else { Review::Done }
    }

    fn conclude(&mut self, round: &Round, turn: &mut Turn) {
        let released = round.rulings().filter(|&(index, _, next)| {
            round.parent(index).is_none() && next != Progress::Held(Hold::Orphan)
        });
        self.released = released.map(|(_, orphan, _)| orphan.id()).collect();
        self.released.sort_unstable();
        if round.rulings().any(|(_, tracked, next)| {
            (tracked.history().is_heir || is_fresh_fork(tracked)) && next == Progress::Held(Hold::Orphan)
        }) {
            turn.scan_by(turn.now + CALM);
        }
        if let Some(at) = self.calm_at.filter(|&at| at > turn.now) {
            turn.scan_by(at);
        }
    }
}
