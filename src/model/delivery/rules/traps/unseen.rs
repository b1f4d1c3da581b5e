//! Where no pause can show whom a trap signals, its script's text stands in. A trap can signal without
//! leaving a trace only by `kill`, so one whose script has that word is taken to have done so.

use super::pause::{MOST_APPS, takes_signal, would_notice};
use crate::facts::note::{Ground, Note};
use crate::facts::process::{Id, Masks, Pid, Who};
use crate::facts::progress::Role;
use crate::facts::signal::Signal;
use crate::model::delivery::round::Round;
use crate::model::roster::Roster;
use crate::model::tracked::Tracked;
use crate::model::turn::Turn;

#[derive(Default)]
pub struct Unseen {
    children: Vec<Child>,
    /// The shell whose script the next scan is to read.
    pub unread: Option<Pid>,
}

/// One that a trap may signal unseen.
struct Child {
    id: Id,
    shell: (Id, Who),
    standing: Standing,
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    BeforeTrap,
    TakenForTold,
    HadLastCall,
}

/// Whether its parent's trap may signal it unseen. A signal that is ignored never shows as pending.
pub fn may_be_told(roster: &Roster, index: usize) -> bool {
    let tracked = &roster[index];
    roster.parent(index).is_some_and(|shell| {
        let is_hidden = would_notice(roster, index)
            || would_notice(roster, shell)
            || tracked.is_shell() && tracked.ignored.has(Signal::TERM);
        // In a sandbox that holds for every child, and has a rule of its own.
        tracked.masks != Masks::Hidden
            && roster[shell].role() == Role::Trap
            && roster[shell].history().may_kill != Some(false)
            && is_hidden
    })
}

/// The processes that may be told unseen and wait for that, each with its shell.
fn at_stake<'a>(round: &'a Round) -> impl Iterator<Item = (&'a Tracked, &'a Tracked)> {
    let waiting = round.roster.living().filter(|&(index, tracked)| {
        !tracked.progress().has_its_turn()
            && !tracked.history().is_newcomer
            && may_be_told(round.roster, index)
    });
    let pairs = waiting.filter_map(|(index, tracked)| Some((tracked, round.parent(index)?.0)));
    pairs.filter(|(_, shell)| shell.details.is_some() && round.has_trap(shell)).take(MOST_APPS)
}

impl Unseen {
    /// `has_run` tells whether a living shell's trap has done all that it can before its apps end.
    pub fn observe(&mut self, roster: &Roster, has_run: impl Fn(usize) -> bool) {
        let find = |id: Id| roster.find_again(id).filter(|&index| roster[index].is_alive());
        self.children
            .retain(|child| find(child.id).is_some_and(|index| !roster[index].history().outlived_its_shell));
        for child in self.children.iter_mut().filter(|child| child.standing == Standing::BeforeTrap) {
            if find(child.shell.0).is_none_or(&has_run) {
                child.standing = Standing::TakenForTold;
            }
        }
    }

    pub fn is_taken_for_told(&self, tracked: &Tracked) -> bool {
        self.children.iter().any(|child| child.id == tracked.id() && child.standing != Standing::BeforeTrap)
    }

    /// Whether a script has yet to be read, which must come before any trap runs.
    pub fn has_unread(&self, round: &Round) -> bool {
        at_stake(round).any(|(_, shell)| shell.history().may_kill.is_none())
    }

    pub fn conclude(&mut self, round: &Round, turn: &mut Turn) {
        let waits =
            |id: Id| round.roster.find_again(id).is_some_and(|index| !round.next[index].has_its_turn());
        self.children.retain(|child| child.standing != Standing::BeforeTrap || waits(child.id));
        self.unread = None;
        for (tracked, shell) in at_stake(round) {
            if shell.history().may_kill.is_none() {
                self.unread = Some(shell.pid());
                turn.scan_now();
            } else if takes_signal(tracked) && self.children.iter().all(|child| child.id != tracked.id()) {
                let (id, shell) = (tracked.id(), (shell.id(), shell.who));
                self.children.push(Child { id, shell, standing: Standing::BeforeTrap });
            }
        }
        self.make_last_calls(round, turn);
    }

    /// The `kill` may have been for another, and no trap is left to see to one whose shell has exited.
    fn make_last_calls(&mut self, round: &Round, turn: &mut Turn) {
        let (roster, moment) = (round.roster, &round.moment);
        for child in self.children.iter_mut().filter(|child| child.standing == Standing::TakenForTold) {
            let Some(index) = roster.find_again(child.id).filter(|&index| roster.parent(index).is_none())
            else {
                continue;
            };
            let (tracked, signal) = (&roster[index], moment.signal_for(&roster[index]));
            if moment.awaits_last_call(turn) || tracked.is_signalled() || !tracked.handles(signal) {
                continue;
            }
            child.standing = Standing::HadLastCall;
            turn.send(roster.target(index), signal);
            turn.note(Note::Presumed { who: tracked.who, shell: child.shell.1, ground: Ground::LeftBehind });
        }
    }
}
