//! The processes of a stop, as of the last scan that worked. It alone changes what is tracked of them.

use super::plan::Plan;
use super::tracked::{Rank, Tracked};
use super::turn::Turn;
use crate::facts::note::Note;
use crate::facts::process::{Pid, Status};
use crate::facts::progress::{Progress, Role};
use crate::facts::tree::Tree;
use std::ops::Deref;

/// After more failed scans than this, the last one that worked is out of date.
const FEW_FAILURES: u32 = 2;

#[derive(Default)]
pub struct Roster {
    tree: Tree<Tracked>,
    /// Those that were in the scan before the last, and not in the last.
    departed: Vec<Tracked>,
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
        let Some(tree) = tree else { return self.failures = self.failures.saturating_add(1) };
        let (old, command, is_later) =
            (std::mem::take(&mut self.tree), turn.command.running_pid(), self.scans > 0);
        self.tree = tree.map(|process, parent| {
            let is_command = command == Some(process.pid());
            let mut tracked = match old.find_again(process.id()) {
                Some(before) => old[before].updated(process, plan.signal, turn.now),
                None => Tracked::new(process, is_command, is_later, plan.signal, turn.now),
            };
            parent.into_iter().for_each(|parent| tracked.place_below(parent));
            tracked
        });
        (self.scans, self.failures) = (self.scans + 1, 0);
        let departed = old.all().filter(|(_, tracked)| self.tree.find_again(tracked.id()).is_none());
        self.departed = departed.map(|(_, tracked)| tracked.clone()).collect();

        let reaped_by_another =
            self.departed.iter().filter(|tracked| tracked.end().is_none_or(|end| end.status.is_none()));
        for tracked in reaped_by_another.clone().filter(|tracked| tracked.progress().has_its_turn()) {
            turn.note(Note::Exited {
                who: tracked.who,
                status: None,
                at: tracked.end().map_or(turn.now, |end| end.at),
            });
        }
        let zombies = self.tree.all().map(|(_, tracked)| tracked).filter(|tracked| !tracked.is_alive());
        self.ended_rank =
            reaped_by_another.chain(zombies).filter_map(rank_as_app).chain(self.ended_rank).min();
    }

    /// Takes a child's status. Returns the child, if the last scan saw it.
    pub fn reaped(&mut self, turn: &mut Turn, pid: Pid, status: Status) -> Option<&Tracked> {
        let index = self.find_unreaped(pid)?;
        let tracked = &mut self.tree[index];
        tracked.mark_reaped(status, turn.now);
        if let Some(end) = tracked.end().filter(|_| !tracked.hook) {
            turn.note(Note::Exited { who: tracked.who, status: Some(status), at: end.at });
        }
        // A launcher that dies of the signal leaves the app behind.
        if !(tracked.history().had_children && status.signal().is_some()) {
            self.ended_rank = rank_as_app(tracked).into_iter().chain(self.ended_rank).min();
        }
        Some(tracked)
    }

    pub fn find_unreaped(&self, pid: Pid) -> Option<usize> {
        self.tree.find(pid).filter(|&index| self.tree[index].end().is_none_or(|end| end.status.is_none()))
    }

    /// Records what was decided for a process, with a note if it is news.
    pub fn advance(&mut self, turn: &mut Turn, index: usize, progress: Progress) {
        if self.advance_quietly(turn, index, progress) {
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
        let tracked = &mut self.tree[index];
        let is_news = tracked.advance(progress, turn.now, self.ended_rank.is_some());
        if is_news && progress.signal().is_some() {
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

/// Its rank, if its end is that of an app, and not of a logger or of something that a trap ran.
fn rank_as_app(tracked: &Tracked) -> Option<Rank> {
    let history = tracked.history();
    let is_app =
        tracked.role().is_app() && history.was_described && !history.is_newcomer && !history.was_reader;
    (is_app && !tracked.hook).then_some(tracked.rank())
}
