//! The processes of a stop, as of the last scan that worked. It alone changes what is tracked of them.

use super::crash;
use super::plan::Plan;
use super::tracked::{Rank, Tracked};
use super::turn::Turn;
use crate::facts::note::{MOST_NAMED, Note};
use crate::facts::process::{Pid, Status};
use crate::facts::progress::{Progress, Role, Wait};
use crate::facts::signal::Signal;
use crate::facts::tree::Tree;
use std::ops::Deref;

/// After more failed scans than this, the last one that worked is out of date.
const FEW_FAILURES: u32 = 2;

#[derive(Default)]
pub struct Roster {
    tree: Tree<Tracked>,
    /// Those that the last scan missed, and that another process has reaped.
    departed: Vec<Tracked>,
    crashed: Vec<Pid>,
    scans: usize,
    /// Since the last scan that worked.
    failures: u32,
    signals_sent: usize,
    signals_to_apps: usize,
    /// The rank of the most important app that has ended.
    ended_rank: Option<Rank>,
}

impl Deref for Roster {
    type Target = Tree<Tracked>;

    fn deref(&self) -> &Tree<Tracked> {
        &self.tree
    }
}

impl Roster {
    /// Takes in a scan, carrying over what is tracked of each process that is still there.
    pub fn scanned(&mut self, turn: &mut Turn, plan: &Plan, tree: Option<Tree>) {
        self.departed.clear();
        let Some(tree) = tree else { return self.failures = self.failures.saturating_add(1) };
        for (_, zombie) in tree.all() {
            if let Some((index, status)) = self.tree.find_again(zombie.id()).zip(zombie.status) {
                self.learn_status(turn, index, status, false);
            }
        }
        let (old, command, is_later) =
            (std::mem::take(&mut self.tree), turn.command.running_pid(), self.scans > 0);
        self.tree = tree.map(|process, parent| {
            let (is_command, before) = (command == Some(process.pid()), old.find_again(process.id()));
            let mut tracked = match before {
                Some(before) => old[before].updated(process, plan.signal, turn.now),
                None => Tracked::new(process, is_command, is_later, plan.signal, turn.now),
            };
            match (parent, before.and_then(|before| old.parent(before))) {
                (Some(parent), _) => tracked.place_below(parent),
                (None, Some(lost)) if old[lost].leaves_heirs(plan.signal) => {
                    tracked.inherit_from(&old[lost], turn.now)
                }
                (None, Some(lost)) => tracked.lose_parent(&old[lost]),
                (None, None) => {}
            }
            tracked
        });
        (self.scans, self.failures) = (self.scans + 1, 0);

        let gone = old
            .all()
            .map(|(_, tracked)| tracked)
            .filter(|tracked| self.tree.find_again(tracked.id()).is_none());
        for tracked in gone.clone().filter(|tracked| tracked.end().is_none_or(|end| !end.is_reaped)) {
            if tracked.progress().has_its_turn() {
                let (status, at) = tracked.end().map_or((None, turn.now), |end| (end.status, end.at));
                turn.note(Note::Exited { who: tracked.who, status, at });
            }
            self.departed.push(tracked.clone());
        }
        let dead =
            gone.chain(self.tree.all().map(|(_, tracked)| tracked).filter(|tracked| !tracked.is_alive()));
        self.ended_rank =
            dead.filter_map(|tracked| rank_as_app(tracked, plan.signal)).chain(self.ended_rank).min();
    }

    /// Takes a child's status. Returns the child, if the last scan saw it.
    pub fn reaped(&mut self, turn: &mut Turn, pid: Pid, status: Status) -> Option<&Tracked> {
        let index = self.find_unreaped(pid)?;
        self.learn_status(turn, index, status, true);
        let tracked = &self.tree[index];
        if let Some(end) = tracked.end().filter(|_| !tracked.hook) {
            turn.note(Note::Exited { who: tracked.who, status: Some(status), at: end.at });
        }
        Some(tracked)
    }

    /// Takes the status of another process's child.
    pub fn ended(&mut self, turn: &mut Turn, pid: Pid, status: Status) {
        self.find_unreaped(pid).into_iter().for_each(|index| self.learn_status(turn, index, status, false));
    }

    fn learn_status(&mut self, turn: &mut Turn, index: usize, status: Status, is_reaped: bool) {
        if !self.tree[index].mark_ended(status, is_reaped, turn.now) {
            return;
        }
        let is_own_app = self.tree[index].role() != Role::Idler && !self.tree[index].history().was_helper;
        if let Some(parent) = self.tree.parent(index).filter(|_| is_own_app) {
            self.tree[parent].mark_childs_status_known();
        }
        if let Some(explanation) = crash::explain(&self.tree[index], status, self.crashed.is_empty()) {
            self.crashed.push(self.tree[index].pid());
            if self.crashed.len() <= MOST_NAMED {
                turn.note(Note::Crashed(self.tree[index].who, status, explanation));
            }
        }
    }

    pub fn find_unreaped(&self, pid: Pid) -> Option<usize> {
        self.tree.find(pid).filter(|&index| self.tree[index].end().is_none_or(|end| !end.is_reaped))
    }

    /// Whether a note has told of this process's bad end.
    pub fn has_crashed(&self, pid: Pid) -> bool {
        self.crashed.iter().take(MOST_NAMED).any(|&crashed| crashed == pid)
    }

    /// Records what was decided for a process, with a note if it is news.
    pub fn advance(&mut self, turn: &mut Turn, index: usize, progress: Progress) {
        if self.advance_quietly(turn, index, progress) && progress != Progress::Waiting(Wait::ForPause) {
            let tracked = &self.tree[index];
            turn.note(Note::Decided {
                who: tracked.who,
                depth: tracked.depth(),
                role: tracked.role(),
                progress,
            });
        }
    }

    pub fn advance_quietly(&mut self, turn: &Turn, index: usize, progress: Progress) -> bool {
        if progress == Progress::Ended {
            Vec::from_iter(self.tree.above(index))
                .into_iter()
                .for_each(|at| self.tree[at].mark_child_ended());
        }
        let tracked = &mut self.tree[index];
        let is_news = tracked.advance(progress, turn.now, self.ended_rank.is_some());
        if is_news && (progress.is_stopping() || progress == Progress::Ended) {
            self.signals_sent += 1;
            self.signals_to_apps += usize::from(!matches!(tracked.role(), Role::Idler | Role::Wrapper));
        }
        is_news
    }

    pub fn mark_refused(&mut self, index: usize) {
        self.tree[index].mark_refused();
    }

    pub fn mark_killed(&mut self, index: usize) {
        self.tree[index].mark_killed();
    }

    pub fn departed(&self) -> &[Tracked] {
        &self.departed
    }

    pub fn scans(&self) -> usize {
        self.scans
    }

    pub fn failures(&self) -> u32 {
        self.failures
    }

    /// Whether nothing is known of the tree as it is now.
    pub fn is_blind(&self) -> bool {
        self.scans == 0 || self.failures > FEW_FAILURES
    }

    pub fn has_signalled_any(&self) -> bool {
        self.signals_sent > 0
    }

    pub fn signals_to_apps(&self) -> usize {
        self.signals_to_apps
    }

    pub fn ended_rank(&self) -> Option<Rank> {
        self.ended_rank
    }
}

/// Its rank, if its end is that of an app, and not of a logger, a helper, a launcher or something that a trap ran.
fn rank_as_app(tracked: &Tracked, stop_signal: Signal) -> Option<Rank> {
    let history = tracked.history();
    let is_app =
        tracked.role().is_app() && history.was_described && !history.is_newcomer && !history.was_reader;
    (is_app && !tracked.hook && !history.was_helper && !tracked.leaves_heirs(stop_signal))
        .then_some(tracked.rank())
}
