//! How each process of a rehearsal ended.
//!
//! A stop follows only the processes that it must, and only from the signal on. A rehearsal follows all of them
//! from the request, apart from the roster, so that what it learns can't change the stop that it judges.

use crate::facts::Time;
use crate::facts::action::Action;
use crate::facts::process::{Kind, Name, Pid, Process, Serves, Status, Who};
use crate::facts::progress::{Hold, Progress};
use crate::facts::signal::Signal;
use crate::facts::tree::Tree;
use crate::facts::verdict::Culprit;
use crate::model::programs;
use crate::model::roster::Roster;
use crate::model::turn::Turn;
use std::time::Duration;

/// Each costs a descriptor.
const MOST: usize = 256;
/// Some servers end a clean shutdown by raising the signal again. A runtime that catches it only to restore the
/// terminal does so sooner than this, even on a busy machine.
const WORK: Duration = Duration::from_millis(400);

#[derive(Default)]
pub struct Followed {
    all: Vec<One>,
    has_scanned: bool,
}

#[derive(Clone, Copy, Default)]
struct One {
    who: Who,
    started: u64,
    parent: Name,
    kind: Kind,
    has_handler: bool,
    listens: bool,
    /// It has started a program other than itself.
    runs_another: bool,
    /// It did not run when the stop began.
    is_newcomer: bool,
    is_orphan: bool,
    /// The rest is what the roster made of it.
    is_below_trap: bool,
    is_job: bool,
    /// It goes once nothing needs it.
    is_helper: bool,
    /// It was frozen and looked through, and drainit then ended it.
    was_ended: bool,
    /// What drainit sent it.
    sent: Option<Signal>,
    /// When that was, or else when the signal stage first saw it.
    since: Option<Time>,
    ended_at: Option<Time>,
    status: Option<Status>,
}

/// What one process's end says about the stop, from the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum End {
    /// It is no app.
    Neutral,
    /// A launcher, which shows only that the signal reached it or its child.
    Relayed,
    Handled,
    Drained,
    Failed,
    Unhandled,
    Crashed,
}

/// What the ends are judged by.
pub struct Terms<'a> {
    pub signal: Signal,
    pub success: &'a [u8],
    /// These were over before the signal.
    pub ports_drained: bool,
    pub jobs_finished: bool,
}

impl Terms<'_> {
    pub fn is_of_the_stop(&self, code: u8) -> bool {
        [self.signal, Signal::TERM].map(Signal::exit_code).contains(&code)
    }

    pub fn is_clean(&self, code: u8) -> bool {
        code == 0 || self.is_of_the_stop(code) || self.success.contains(&code)
    }
}

impl Followed {
    pub fn has_scanned(&self) -> bool {
        self.has_scanned
    }

    pub fn saw_a_job(&self) -> bool {
        self.all.iter().any(|one| one.is_job && one.kind.may_be_app())
    }

    /// The last with this pid, since a pid can be used again.
    fn find(&mut self, pid: Pid) -> Option<&mut One> {
        self.all.iter_mut().rfind(|one| one.who.pid == pid)
    }

    pub fn scanned(&mut self, turn: &mut Turn, signal: Signal, tree: &Tree) {
        let is_later = std::mem::replace(&mut self.has_scanned, true);
        // A script's short commands would fill the list.
        self.all.retain(|one| !one.is_newcomer || one.status != Some(Status::Exited(0)));
        for index in tree.indices().take(2 * MOST) {
            let process @ &Process { who, started, .. } = &tree[index];
            if process.hook {
                continue;
            }
            let mut new =
                One { who, started, is_newcomer: is_later || !process.is_alive(), ..One::default() };
            new.listens = process.serves > Some(Serves::Nobody);
            if let Some(parent) = tree.parent(index).and_then(|parent| self.find(tree[parent].pid())) {
                new.parent = parent.who.name;
                parent.runs_another |= new.parent != who.name;
                // A master may accept the connections for its workers.
                new.listens |= parent.listens && new.parent == who.name;
            }
            if self.all.len() < MOST && self.find(who.pid).is_none_or(|one| one.started != started) {
                turn.act(Action::Follow(who.pid));
                self.all.push(new);
            }
            if !process.is_alive() {
                self.ended(who.pid, process.status, turn.now);
            } else if let Some(one) = self.find(who.pid) {
                if process.details.is_some() {
                    one.kind = process.kind();
                } else if one.kind == Kind::Other || one.who != who {
                    one.kind = programs::kind_of(who.name.as_bytes());
                }
                one.has_handler |= process.survives(signal)
                    || process.survives(Signal::TERM)
                    || process.draining_signal().is_some();
                (one.who, one.is_orphan) = (who, tree.parent(index).is_none());
            }
        }
    }

    /// Takes in what the stop has decided.
    pub fn decided(&mut self, roster: &Roster, now: Time) {
        for tracked in roster.indices().take(2 * MOST).map(|index| &roster[index]) {
            let Some(one) = self.find(tracked.pid()) else { continue };
            let progress = tracked.progress();
            (one.sent, one.was_ended) = (progress.signal(), progress == Progress::Ended);
            one.is_helper = tracked.history().was_helper;
            one.is_below_trap |= tracked.traps_above() > 0;
            one.is_job |= progress == Progress::Held(Hold::Job);
            one.since = Some(if one.sent.is_some() { tracked.since() } else { one.since.unwrap_or(now) });
        }
    }

    pub fn ended(&mut self, pid: Pid, status: Option<Status>, now: Time) {
        if let Some(one) = self.find(pid) {
            (one.ended_at, one.status) = (one.ended_at.or(Some(now)), one.status.or(status));
        }
    }

    /// The worst end, and of those the first, since it may be the cause of the others.
    pub fn worst(&self, terms: &Terms) -> Option<(End, Culprit)> {
        let (mut end, mut one) = (End::Neutral, self.all.first()?);
        for other in &self.all {
            let its = other.end(terms);
            if its > end || its == end && other.ended_at < one.ended_at {
                (end, one) = (its, other);
            }
        }
        let culprit = Culprit {
            who: one.who,
            status: one.status.unwrap_or(Status::Exited(0)),
            parent: one.parent,
            kind: one.kind,
            listens: one.listens,
            was_abandoned: one.is_orphan && one.is_below_trap && one.sent.is_some(),
        };
        Some((end, culprit))
    }
}

impl One {
    fn end(&self, terms: &Terms) -> End {
        let (sent, is_app) = (self.sent, self.kind.may_be_app() && self.kind != Kind::Scheduler);
        let handled =
            if self.has_handler && (is_app || self.kind.is_shell()) { End::Handled } else { End::Neutral };
        let status = match self.status {
            // A frozen wrapper may have been ended with KILL.
            _ if self.was_ended => Status::killed_by(Signal::TERM),
            Some(status) => status,
            // An older kernel may not tell, but with no handler there is only one way to take a signal.
            None => match sent.filter(|_| !self.has_handler) {
                Some(signal) => Status::killed_by(signal),
                None => return handled,
            },
        };
        let (code, signal) = (status.code(), status.signal());
        let is_of_the_stop = terms.is_of_the_stop(code) || sent.map(Signal::exit_code) == Some(code);
        // When drainit did not signal it, only a trap is known to take its time.
        let is_at_once = self.since.zip(self.ended_at).is_some_and(|(since, at)| {
            at >= since && (at < since + WORK || self.is_below_trap && sent.is_none())
        });
        let did_no_work = !self.has_handler || is_at_once || self.was_ended;
        // How a master ends its workers is its own business: PostgreSQL has one that always exits with 1.
        let is_worker = self.parent == self.who.name && sent.is_none();
        let is_drained = terms.ports_drained && self.listens;
        let drops_requests =
            matches!(self.kind, Kind::Server(draining) if sent.is_some_and(|sent| sent != draining));
        match signal {
            Some(signal) if signal.is_crash() => End::Crashed,
            None if self.kind.is_shell() => handled,
            _ if drops_requests && !is_drained && !self.is_helper => End::Unhandled,
            _ if !is_app || self.is_newcomer && sent.is_none() => End::Neutral,
            _ if is_of_the_stop
                && did_no_work
                && self.runs_another
                && !self.listens
                && self.kind != Kind::Jvm =>
            {
                End::Relayed
            }
            Some(Signal::KILL) if !(is_worker && is_drained) => End::Crashed,
            _ if is_worker => End::Neutral,
            Some(_) if !is_of_the_stop => End::Crashed,
            Some(_) if !did_no_work => End::Handled,
            Some(_) if is_drained || terms.jobs_finished => End::Drained,
            Some(_) if self.is_helper => End::Neutral,
            Some(_) => End::Unhandled,
            None if is_of_the_stop || terms.is_clean(code) => handled,
            // For `grep` and the like, another code is an answer.
            None if self.has_handler || self.listens || self.is_job => End::Failed,
            None => End::Neutral,
        }
    }
}
