//! Who gets the stop signal, and when: a pure function of a snapshot of the tree
//! and of what has been done so far. The rules are numbered as in docs/stop.md.

use super::Time;
use super::process::{Kind, Pid, Process, Role, State, Stdin};
use super::record::Record;
use super::signal::Signal;
use super::tree::Tree;
use std::time::Duration;

/// How long a reader or a `tail` has to reach the end of its input. `tail` may poll once a second.
const FLUSH_TIME: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    /// Dead, or a hook's.
    #[default]
    Outside,
    /// To be decided at the next look.
    Unknown,
    Tell(Signal),
    Told,
    /// Its parent's business.
    Owned,
    Freeze,
    Frozen,
    End,
    LookedThrough,
    /// Holds up its shell's trap, and will be told at half time.
    Foreground,
    /// Holds up its shell's trap, and is left to finish.
    Job,
    /// The trap's business.
    Background,
    Orphan,
    /// Its handler has vanished, so someone else has told it.
    AlreadyStopping,
    /// Its shell's trap seems to have told it, and did not wait. It is told at half time.
    ProbablyStopping,
    /// Its writers live.
    Reader,
    Flushing,
    Last,
    CatchingUp,
}

/// The stop as it stands at one look.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub now: Time,
    pub signal: Signal,
    /// The signal was chosen by `--stop-signal`.
    pub chosen: bool,
    pub command: Option<Pid>,
    /// When signalling began, and the deadline.
    pub span: Option<(Time, Time)>,
    /// When what is left will be killed or reported.
    pub deadline: Option<Time>,
    /// A dump may yet come, and `tail` must be there to show it.
    pub awaits_dump: bool,
    /// Whether anything has been told or has exited, and may have left last words in a log.
    pub under_way: bool,
    /// The apps and traps that were told have been gone for a moment.
    pub calm: bool,
}

impl Moment {
    pub fn quarter(&self, quarters: u32) -> Option<Time> {
        self.span.map(|(from, to)| from + to.saturating_sub(from) / 4 * quarters)
    }

    fn past_quarter(&self, quarters: u32) -> bool {
        self.quarter(quarters).is_some_and(|at| self.now >= at)
    }

    /// Whether a wait that began at `since` goes on. It never uses more than half of what was left.
    fn still_waits(&self, since: Option<Time>) -> bool {
        let since = since.unwrap_or(self.now);
        let limit = self.deadline.map_or(FLUSH_TIME, |deadline| deadline.saturating_sub(since) / 2);
        self.now < since + FLUSH_TIME.min(limit)
    }

    fn signal_for(&self, process: &Process) -> Signal {
        let is_command = self.command == Some(process.pid());
        // `&` leaves INT and QUIT ignored, and QUIT would make `tail` dump core.
        let in_vain = process.ignored.has(self.signal) && !(is_command && self.chosen);
        let no_app = process.kind() == Kind::Idler && !is_command;
        if process.is_shell() || in_vain || no_app { Signal::TERM } else { self.signal }
    }
}

/// A verdict for each process of the tree.
pub(super) fn decide(tree: &Tree, records: &[Record], moment: &Moment) -> Vec<Verdict> {
    let mut rule = Rule::new(tree, records, moment);
    rule.walk(Orphans::Wait);
    let unsure = tree.partial || rule.any(|verdict| matches!(verdict, Verdict::Unknown | Verdict::Freeze));
    if !unsure && !rule.an_app_is_stopping() {
        rule.walk(if moment.calm { Orphans::Go } else { Orphans::OnlyIdlersGo });
    }
    let others_gone = !rule.an_app_is_stopping()
        && !rule.any(|verdict| {
            use Verdict::*;
            matches!(verdict, Unknown | Freeze | Orphan | AlreadyStopping | ProbablyStopping | Flushing)
        });
    let last_may_go = !tree.partial && (others_gone || moment.past_quarter(3));
    rule.release_the_last(last_may_go, others_gone);
    rule.end_wrappers(last_may_go);
    rule.break_a_ring_of_readers();
    rule.verdicts
}

#[derive(Clone, Copy, PartialEq)]
enum Orphans {
    Wait,
    OnlyIdlersGo,
    Go,
}

struct Rule<'a> {
    tree: &'a Tree,
    records: &'a [Record],
    moment: &'a Moment,
    has_children: Vec<bool>,
    /// It handles the stop signal, or wraps something that does.
    leads_to_handler: Vec<bool>,
    /// The pipes that have a living writer, sorted.
    written: Vec<u64>,
    verdicts: Vec<Verdict>,
}

impl<'a> Rule<'a> {
    fn new(tree: &'a Tree, records: &'a [Record], moment: &'a Moment) -> Rule<'a> {
        let mut leads_to_handler = vec![false; records.len()];
        let mut written = Vec::new();
        for (index, process) in tree.living().rev() {
            let wraps = matches!(records[index].role, Role::Wrapper | Role::UserSwitch);
            leads_to_handler[index] = match wraps {
                true => leads_to_handler[index],
                false => process.handles(moment.signal_for(process)),
            };
            if let Some(parent) = tree.parents[index] {
                leads_to_handler[parent] |= leads_to_handler[index];
            }
            let writes = process.details.iter().flat_map(|details| &details.writes);
            written.extend(writes);
        }
        written.sort_unstable();
        let verdicts = vec![Verdict::Outside; records.len()];
        Rule { tree, records, moment, has_children: tree.has_children(), leads_to_handler, written, verdicts }
    }

    fn any(&self, test: fn(&Verdict) -> bool) -> bool {
        self.verdicts.iter().any(test)
    }

    fn an_app_is_stopping(&self) -> bool {
        let mut verdicts = self.verdicts.iter().zip(self.records.iter().map(|record| record.role));
        verdicts.any(|pair| matches!(pair, (Verdict::Tell(_) | Verdict::Told, Role::App | Role::Trap)))
    }

    fn walk(&mut self, orphans: Orphans) {
        for (index, process) in self.tree.living() {
            self.verdicts[index] = match self.records[index] {
                Record { told: Some(_), .. } => Verdict::Told,
                Record { reached: true, .. } => self.judge(index, process),
                _ => self.held_back(index, process, orphans).unwrap_or_else(|| self.judge(index, process)),
            };
        }
    }

    /// Why the rules don't apply to a process yet, if they don't.
    fn held_back(&self, index: usize, process: &Process, orphans: Orphans) -> Option<Verdict> {
        let role = self.records[index].role;
        let Some(parent) = self.tree.parents[index] else {
            // Rule 5: an app or a trap may be stopping it through a pid file.
            let goes = orphans == Orphans::Go || orphans == Orphans::OnlyIdlersGo && role == Role::Idler;
            return (!goes && self.moment.command != Some(process.pid())).then_some(Verdict::Orphan);
        };
        let (held, verdict) = match (self.verdicts[parent], self.records[parent].role) {
            // Until a shell is seen frozen it may still set a trap. A shell below it can be frozen meanwhile.
            (Verdict::Freeze, _) => (role != Role::Wrapper, Verdict::Unknown),
            (Verdict::Unknown | Verdict::Outside, _) => (true, Verdict::Unknown),
            (
                Verdict::Orphan | Verdict::Owned | Verdict::Background | Verdict::Job | Verdict::Foreground,
                _,
            ) => (true, Verdict::Owned),
            // `while read ...; done < <(app)`: the reader waits for its own child.
            (Verdict::Reader | Verdict::Flushing, _) => {
                (!process.feeds(&self.tree.processes[parent]), Verdict::Owned)
            }
            (Verdict::Told, Role::Trap) => return self.held_by_trap(index, parent),
            // Rule 7. An app with no handler can't see to its children, and may be reading their output.
            // It could have one after all if it can't be read, or is running and so may be waking from `sigwait`.
            (_, Role::Plain) => {
                let above = &self.tree.processes[parent];
                let is_unsure = above.state == State::Running || above.stdin() == Stdin::Unreadable;
                (
                    is_unsure || self.records[index].newcomer && !matches!(role, Role::Plain | Role::Idler),
                    Verdict::Owned,
                )
            }
            (_, Role::App | Role::Trap) => (true, Verdict::Owned),
            (_, Role::Wrapper | Role::UserSwitch | Role::Idler) => (false, Verdict::Owned),
        };
        held.then_some(verdict)
    }

    /// Rule 4: a trap can't run while a foreground command does.
    fn held_by_trap(&self, index: usize, shell: usize) -> Option<Verdict> {
        let (record, shell) = (&self.records[index], &self.records[shell]);
        // A helper that outlasts the app may be blocked for good, and no other init would have waited.
        let is_leftover = shell.rank > 1 && self.moment.command.is_none();
        if !record.foreground || shell.has_moved_on {
            Some(Verdict::Background)
        } else if !self.leads_to_handler[index] && record.role != Role::Idler {
            (!(is_leftover && self.moment.past_quarter(3))).then_some(Verdict::Job)
        } else {
            (!(self.moment.past_quarter(2) || is_leftover && record.role == Role::Idler))
                .then_some(Verdict::Foreground)
        }
    }

    fn judge(&self, index: usize, process: &Process) -> Verdict {
        let record = &self.records[index];
        if process.details.is_none() {
            return Verdict::Unknown;
        }
        if let Some(verdict) = self.as_reader(index, process) {
            return verdict;
        }
        if !process.is_shell() && record.caught_before.0 & !process.caught.0 != 0 {
            return Verdict::AlreadyStopping;
        }
        match self.records[index].role {
            Role::App
                if record.seems_told() && self.moment.span.is_some() && !self.moment.past_quarter(2) =>
            {
                Verdict::ProbablyStopping
            }
            Role::App | Role::Trap => Verdict::Tell(self.moment.signal_for(process)),
            Role::Wrapper if record.frozen && self.has_come_to_a_stop(record, process) => Verdict::Frozen,
            Role::Wrapper => Verdict::Freeze,
            // Rule 3.
            Role::UserSwitch if self.has_children[index] => Verdict::LookedThrough,
            Role::UserSwitch | Role::Plain | Role::Idler => Verdict::Last,
        }
    }

    /// Rule 2. A shell that has yet to run since its STOP is still in `wait`, and would take its app's status.
    fn has_come_to_a_stop(&self, record: &Record, process: &Process) -> bool {
        match process.state {
            _ if record.refused => true,
            State::Running => !self.moment.still_waits(record.frozen_since),
            // Someone has continued it.
            State::Sleeping => false,
            // Blocked is where `vfork` waits for a child that is frozen too.
            State::Stopped | State::Blocked | State::Zombie => true,
        }
    }

    /// Rule 6: writers before readers.
    fn as_reader(&self, index: usize, process: &Process) -> Option<Verdict> {
        let Stdin::Pipe(pipe) = process.stdin() else { return None };
        let record = &self.records[index];
        // Any other init would signal it at once.
        let is_the_app = self.moment.command == Some(process.pid())
            && matches!(self.records[index].role, Role::App | Role::Trap);
        let inherited = self.tree.parents[index]
            .is_some_and(|parent| self.tree.processes[parent].stdin() == process.stdin());
        // `echo secret | app`: its input ended before the stop did anything.
        let was_at_the_end =
            !self.moment.under_way && self.leads_to_handler[index] && record.flushing_since.is_none();
        if is_the_app || inherited || record.frozen || process.feeds(process) {
            None
        } else if record.flushing_since.is_none()
            && (self.tree.partial || self.written.binary_search(&pipe).is_ok())
        {
            Some(Verdict::Reader)
        } else {
            (!was_at_the_end && self.moment.still_waits(record.flushing_since)).then_some(Verdict::Flushing)
        }
    }

    /// Rule 7: those with no handler go last, once they have shown the last lines.
    fn release_the_last(&mut self, may_go: bool, others_gone: bool) {
        for (index, process) in self.tree.living() {
            let holds_up_a_trap = self.records[index].foreground && self.tree.parents[index].is_some();
            let shows_dump =
                self.moment.awaits_dump && !others_gone && self.records[index].role == Role::Idler;
            if self.verdicts[index] != Verdict::Last || !(may_go && !shows_dump || holds_up_a_trap) {
                continue;
            }
            // `su` with no child is about to start one, or to exit with its code.
            let behind = self.records[index].role == Role::UserSwitch
                || self.moment.under_way && process.details.as_ref().is_some_and(|details| details.behind);
            self.verdicts[index] =
                match behind && self.moment.still_waits(self.records[index].catching_up_since) {
                    true => Verdict::CatchingUp,
                    false => Verdict::Tell(self.moment.signal_for(process)),
                };
        }
    }

    /// Rule 2: a frozen wrapper ends after its children, but before any reader of its own output.
    fn end_wrappers(&mut self, last_may_go: bool) {
        let mut needed = vec![self.tree.partial; self.records.len()];
        for (index, process) in self.tree.living().rev() {
            // One that never had a child may be a fork on its way to becoming a reader.
            let due = self.records[index].had_children || last_may_go;
            if self.verdicts[index] == Verdict::Frozen && due && !needed[index] {
                self.verdicts[index] = Verdict::End;
            } else if let Some(parent) = self.tree.parents[index] {
                needed[parent] |=
                    self.verdicts[index] != Verdict::Reader || !self.tree.processes[parent].feeds(process);
            }
        }
    }

    /// When only readers are left they are waiting for each other, and one must go first.
    fn break_a_ring_of_readers(&mut self) {
        use Verdict::*;
        let moving =
            self.any(|verdict| !matches!(verdict, Outside | Owned | Frozen | LookedThrough | Reader));
        if let Some(first) = self.verdicts.iter_mut().find(|verdict| !moving && **verdict == Reader) {
            *first = Flushing;
        }
    }
}
