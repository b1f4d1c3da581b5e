//! Writers go before readers, so that a logger gets the app's last lines.

use crate::facts::process::{Asleep, Id, Stdin};
use crate::facts::progress::{Hold, Progress, Role, Wait};
use crate::model::delivery::round::{Gate, Review, Round, Rule};
use crate::model::tracked::Tracked;
use crate::model::turn::Turn;

const READER: Progress = Progress::Waiting(Wait::Reader);
const FLUSHING: Progress = Progress::Waiting(Wait::Flushing);

#[derive(Default)]
pub struct Readers {
    /// The pipes that have a living writer, sorted.
    written: Vec<u64>,
    /// Some app's descriptors can't be read, so it may be writing to any pipe.
    has_unreadable: bool,
    /// Pipes that had no writer left when the stop began, as in `echo secret | app` or a here-document.
    ended_before: Vec<u64>,
    /// Parents with no handler that read a child's lines, each with that pipe.
    parents: Vec<(Id, u64)>,
}

impl Readers {
    /// The pipe that a process waits on.
    fn input(&self, tracked: &Tracked) -> Option<u64> {
        let relayed = self.parents.iter().find(|&&(id, _)| id == tracked.id()).map(|&(_, pipe)| pipe);
        relayed.or(if let Stdin::Pipe(pipe) = tracked.stdin() { Some(pipe) } else { None })
    }

    fn is_parent(&self, tracked: &Tracked) -> bool {
        self.parents.iter().any(|&(id, _)| id == tracked.id())
    }

    fn has_writer(&self, tracked: &Tracked, pipe: u64) -> bool {
        let may_have =
            tracked.details.as_ref().is_some_and(|details| details.stdin_has_writers != Some(false));
        self.written.binary_search(&pipe).is_ok()
            || self.has_unreadable && may_have && !self.is_parent(tracked)
    }
}

/// The pipe by which a wrapper passes on its child's lines. It need not be frozen, since it sleeps in
/// `read` for as long as drainit withholds the end of that pipe.
fn relayed_pipe(round: &Round, tracked: &Tracked) -> Option<u64> {
    let &[tap] = &tracked.taps[..] else { return None };
    let has_written = |pid| round.roster.find(pid).is_some_and(|index| round.roster[index].write_count() > 0);
    let passes_lines = match tracked.stdin() {
        Stdin::Pipe(pipe) if tracked.is_shell() => pipe == tap.channel.inode,
        _ => {
            !tracked.is_shell()
                && tracked.asleep() == Asleep::OnEmptyPipe
                && has_written(tracked.pid())
                && has_written(tap.writer)
        }
    };
    (tracked.role() == Role::Wrapper && passes_lines && tap.unread.is_some()).then_some(tap.channel.inode)
}

impl Rule for Readers {
    fn observe(&mut self, round: &Round) {
        let living = || round.roster.living().map(|(_, tracked)| tracked);
        self.written = living().flat_map(|tracked| tracked.writes()).copied().collect();
        self.written.sort_unstable();
        self.has_unreadable = living().any(|tracked| {
            tracked.details.is_some() && tracked.stdin() == Stdin::Unreadable && tracked.role().is_app()
        });
        for tracked in living().filter(|tracked| !tracked.progress().has_its_turn() && !round.roster.partial)
        {
            if let Some(pipe) = relayed_pipe(round, tracked).filter(|_| !self.is_parent(tracked)) {
                self.parents.push((tracked.id(), pipe));
            }
        }
        if !round.moment.is_under_way && !round.roster.partial {
            self.ended_before = living()
                .filter_map(|tracked| self.input(tracked).filter(|&pipe| !self.has_writer(tracked, pipe)))
                .collect();
        }
    }

    /// A reader owns its children, but for one that it waits for: `while read ...; done < <(app)`.
    fn gate(&self, round: &Round, index: usize) -> Option<Gate> {
        let (parent, _) = round.parent(index).filter(|(_, next)| next.is_reading())?;
        let child = &round.roster[index];
        let is_only_suspect = child.stdin() == Stdin::Unreadable
            && self.input(parent).is_some_and(|pipe| self.written.binary_search(&pipe).is_err());
        let feeds_it = child.feeds(parent)
            || is_only_suspect
            || self.is_parent(parent) && parent.taps.iter().any(|tap| tap.writer == child.pid());
        Some(if feeds_it { Gate::Open } else { Gate::Shut(Hold::Owned) })
    }

    fn judge(&self, round: &Round, index: usize) -> Option<Progress> {
        let (tracked, moment) = (&round.roster[index], &round.moment);
        let pipe = self
            .input(tracked)
            .filter(|pipe| !self.ended_before.contains(pipe) && !tracked.writes().contains(pipe))?;
        let parent = round.parent(index).map(|(parent, _)| parent);
        // Any other init would signal COMMAND at once. And what a launcher writes to is its app.
        let is_launched = tracked.history().is_heir
            || parent.is_some_and(|parent| !parent.is_shell() && parent.feeds(tracked));
        let is_the_app = (moment.is_command(tracked) || is_launched) && tracked.role().has_handler();
        let is_inherited = parent.is_some_and(|parent| parent.stdin() == Stdin::Pipe(pipe));
        let has_had_its_time = tracked.progress().is_frozen()
            || tracked.history().was_reader && !tracked.progress().is_reading();
        if is_the_app || is_inherited || has_had_its_time {
            return None;
        }
        if tracked.progress() != FLUSHING && (round.roster.partial || self.has_writer(tracked, pipe)) {
            return Some(READER);
        }
        if tracked.history().was_launched && !tracked.history().was_reader {
            return None;
        }
        let has_read_all = self.is_parent(tracked)
            && tracked.progress() == FLUSHING
            && tracked.asleep() == Asleep::OnEmptyPipe;
        (!has_read_all && moment.keeps_waiting(tracked, Wait::Flushing)).then_some(FLUSHING)
    }

    /// When only readers are left they are waiting for each other, and one must go first.
    fn review(&mut self, round: &mut Round) -> Review {
        use {Progress::*, Wait::*};
        let moves = |next| {
            !matches!(next, Held(Hold::Owned | Hold::Helper) | Frozen | Waiting(LookedThrough | Reader))
        };
        let first = round.rulings().find(|&(.., next)| next == READER);
        if let Some((index, ..)) = first.filter(|_| !round.any(moves)) {
            round.next[index] = FLUSHING;
        }
        Review::Done
    }

    fn conclude(&mut self, round: &Round, turn: &mut Turn) {
        for (_, tracked, next) in round.rulings() {
            match next {
                // A writer can close a pipe without exiting.
                READER => turn.poll_slowly(),
                FLUSHING => round.moment.poll_during(turn, tracked, Wait::Flushing),
                _ => {}
            }
        }
    }
}
