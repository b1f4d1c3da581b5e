//! Keeping a lull between requests until the signal.
//!
//! The next request may come at any moment. So the app is frozen, the ports are checked again, and
//! only then is it signalled. It takes no request after that check, and finds the signal when it wakes.

use crate::facts::Time;
use crate::facts::action::Target;
use crate::facts::process::{Id, Process, State};
use crate::facts::progress::Progress;
use crate::facts::signal::Signal;
use crate::facts::tree::Tree;
use crate::model::classify;
use crate::model::plan::Plan;
use crate::model::roster::Roster;
use crate::model::timers::Timer;
use crate::model::turn::Turn;
use std::time::Duration;

/// How long to wait for the app to freeze, and then for the rules to signal it.
const PATIENCE: Duration = Duration::from_millis(250);
const MOST_FROZEN: usize = 16;

#[derive(Default)]
pub struct Lull {
    /// When the lull was seen.
    since: Option<Time>,
    frozen: Vec<Id>,
    /// All of those have been seen stopped.
    is_still: bool,
}

impl Lull {
    /// Returns whether it is time for the signal.
    pub fn checked(&mut self, turn: &mut Turn, is_between_requests: bool) -> bool {
        if !is_between_requests {
            self.end(turn);
        } else if self.since.is_none() {
            self.since = Some(turn.now);
            turn.scan_now();
        }
        self.is_still || self.since.is_some_and(|since| turn.now >= since + PATIENCE)
    }

    pub fn scanned(&mut self, turn: &mut Turn, plan: &Plan, tree: &Tree) {
        if self.since.is_none() {
            return;
        }
        self.is_still = true;
        for (index, process) in tree.living() {
            let is_app = !process.hook && classify::role(process, plan.signal).is_app();
            if !is_app || process.state == State::Stopped || !may_freeze(turn, tree, index) {
                continue;
            }
            if !self.frozen.contains(&process.id()) && self.frozen.len() < MOST_FROZEN {
                self.frozen.push(process.id());
                turn.send(Target::Descendant(process.id()), Signal::STOP);
            }
            self.is_still &= !self.frozen.contains(&process.id());
        }
        match self.is_still {
            true => turn.timers.set(Timer::PortCheck, Some(turn.now)),
            false => turn.scan_by(turn.now + Duration::from_micros(200)),
        }
    }

    /// The rules have had a round. They signal an app only when its wrappers are frozen, which takes another.
    pub fn round_is_over(&mut self, turn: &mut Turn, roster: &Roster) {
        let is_freezing = roster.all().any(|(_, tracked)| tracked.progress() == Progress::Freezing);
        match self.since.map(|since| since + 2 * PATIENCE) {
            Some(limit) if is_freezing && turn.now < limit => turn.scan_by(limit),
            _ => self.end(turn),
        }
    }

    fn end(&mut self, turn: &mut Turn) {
        for id in std::mem::take(self).frozen {
            turn.send(Target::Descendant(id), Signal::CONT);
        }
    }
}

/// Only where nobody acts on the freeze, as a master, `su` or a shell with job control would. A process
/// with children is left too: it may be a wrapper, which the rules know only by where it sleeps.
fn may_freeze(turn: &Turn, tree: &Tree, index: usize) -> bool {
    let takes_no_notice = |parent: &Process| parent.is_shell() && parent.group == tree[index].group;
    turn.place.terminal_group.is_none()
        && !tree.has_children(index)
        && tree.parent(index).is_none_or(|parent| takes_no_notice(&tree[parent]))
}
