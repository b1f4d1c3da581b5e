//! Looking inside JVMs, and when: for `--finish-jobs`, throughout a rehearsal, and just before the deadline.

pub mod consent;
mod cut;
pub mod dump;
pub mod outside;
mod stack;

use super::plan::Plan;
use super::programs;
use super::roster::Roster;
use super::timers::Timer;
use super::turn::Turn;
use crate::facts::Time;
use crate::facts::action::Action;
use crate::facts::jvm::{Finding, Obstacle, PATIENCE, Question, Sight};
use crate::facts::note::Note;
use crate::facts::process::{Id, Kind, Process, Who};
use crate::facts::tree::Tree;
use std::time::Duration;

/// Each costs a helper process.
const MOST_JVMS: usize = 16;
/// The least pause between two looks: before the signal, and in a rehearsal after it.
const PAUSE: Duration = Duration::from_millis(20);
const SHORT_PAUSE: Duration = Duration::from_millis(4);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);
/// A thread that has just been handed a task still looks idle, so it takes this many looks in a row.
const CALM: u8 = 2;
/// How long before the deadline a JVM is asked what holds it up. `--dump-signal` comes earlier.
const LEAD: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Jvms {
    all: Vec<Jvm>,
    purpose: Purpose,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Purpose {
    /// Only a rehearsal looks.
    #[default]
    Watching,
    /// The signal waits for the answers.
    HoldingSignal,
    Signalled,
}

struct Jvm {
    id: Id,
    who: Who,
    /// The question that is still open.
    asked: Option<(Question, Time)>,
    next_look: Option<Time>,
    /// The quickest answer so far. The slower ones have also waited for a CPU.
    cost: Duration,
    /// How many of the latest looks found nothing to wait for.
    calm: u8,
    is_given_up: bool,
    /// The last sight of the tasks that hold the signal.
    busy: Option<Box<Sight>>,
    holdup: Holdup,
    record: cut::Record,
}

enum Holdup {
    NotDue,
    Due(Time),
    Asked(Box<Sight>),
    Told,
}

impl Jvms {
    /// Takes in a scan from before the signal.
    pub fn scanned(&mut self, turn: &mut Turn, tree: &Tree) {
        if turn.config.rehearse.is_some() || self.purpose == Purpose::HoldingSignal {
            tree.living().for_each(|(_, process)| _ = self.follow(process, Some(turn.now)));
            self.ask(turn);
        }
    }

    /// From now on `are_calm` goes by new looks.
    pub fn hold_signal(&mut self, turn: &mut Turn) {
        self.purpose = Purpose::HoldingSignal;
        turn.scan_now();
        self.look_now(turn);
    }

    pub fn are_calm(&self) -> bool {
        self.all.iter().all(|jvm| jvm.is_given_up || jvm.calm >= CALM)
    }

    pub fn could_ask_all(&self) -> bool {
        self.all.iter().all(|jvm| !jvm.is_given_up)
    }

    /// The wait is over, whether or not the tasks are.
    pub fn release_signal(&mut self, turn: &mut Turn) {
        let was_held = std::mem::replace(&mut self.purpose, Purpose::Signalled) == Purpose::HoldingSignal;
        for jvm in self.all.iter_mut().filter(|jvm| was_held && turn.config.finish_jobs && !jvm.is_given_up) {
            match jvm.busy.take() {
                Some(sight) if sight.tasks > 0 => jvm.note(turn, Finding::StillBusy, sight),
                Some(sight) => jvm.note(turn, Finding::Idle, sight),
                None => jvm.note(turn, Finding::Unasked, Sight::blocked_by(Obstacle::Silent)),
            }
        }
        self.look_now(turn);
    }

    fn look_now(&mut self, turn: &mut Turn) {
        let looks = turn.config.rehearse.is_some() || self.purpose == Purpose::HoldingSignal;
        for jvm in &mut self.all {
            (jvm.next_look, jvm.calm) = ((looks && !jvm.is_given_up).then_some(turn.now), 0);
        }
        self.ask(turn);
    }

    /// Takes in a scan of the signal stage, whose survivors will be named at `limit`.
    pub fn tracked(&mut self, turn: &mut Turn, plan: &Plan, roster: &Roster, limit: Option<Time>) {
        let due = limit.zip(plan.length).map(|(limit, length)| limit.saturating_sub(LEAD.min(length / 6)));
        for jvm in self.all.iter_mut().filter(|jvm| matches!(jvm.holdup, Holdup::Due(_))) {
            jvm.holdup = Holdup::NotDue;
        }
        for (_, tracked) in roster.living() {
            let Some(jvm) = self.follow(tracked, turn.config.rehearse.map(|_| turn.now)) else { continue };
            jvm.record.signalled_at = tracked.is_signalled().then(|| tracked.since());
            if let (Holdup::NotDue, Some(due)) = (&jvm.holdup, due) {
                jvm.holdup = Holdup::Due(due);
            }
        }
        self.ask(turn);
    }

    fn follow(&mut self, process: &Process, first_look: Option<Time>) -> Option<&mut Jvm> {
        // A scan does not read the command line of what is below an app.
        let is_jvm =
            process.kind() == Kind::Jvm || programs::kind_of(process.who.name.as_bytes()) == Kind::Jvm;
        let id = process.id();
        if is_jvm && self.all.len() < MOST_JVMS && self.all.iter().all(|jvm| jvm.id != id) {
            self.all.push(Jvm {
                id,
                who: process.who,
                asked: None,
                next_look: first_look,
                cost: PATIENCE,
                calm: 0,
                is_given_up: false,
                busy: None,
                holdup: Holdup::NotDue,
                record: cut::Record::default(),
            });
        }
        self.all.iter_mut().find(|jvm| jvm.id == id)
    }

    /// Asks what is due, and sets the timer for the rest.
    pub fn ask(&mut self, turn: &mut Turn) {
        turn.timers.set(Timer::Jvm, None);
        for jvm in &mut self.all {
            if let Some(at) = jvm.ask(turn, self.purpose) {
                turn.timers.set_by(Timer::Jvm, at);
            }
        }
    }

    pub fn answered(&mut self, turn: &mut Turn, id: Id, sight: Box<Sight>) {
        if let Some(jvm) = self.all.iter_mut().find(|jvm| jvm.id == id) {
            jvm.answered(turn, self.purpose, sight);
        }
        self.ask(turn);
    }

    /// Says what holds up those that still run, as far as the answers are in.
    pub fn explain(&mut self, turn: &mut Turn, roster: &Roster, finding: Finding) {
        for jvm in &mut self.all {
            if roster.find_again(jvm.id).is_some_and(|index| roster[index].is_alive()) {
                match std::mem::replace(&mut jvm.holdup, Holdup::Told) {
                    Holdup::Asked(sight) => jvm.note(turn, finding, sight),
                    Holdup::Due(_) => jvm.note(turn, finding, Sight::blocked_by(Obstacle::Silent)),
                    Holdup::NotDue | Holdup::Told => {}
                }
                // The kill explains what became of its tasks.
                (jvm.next_look, jvm.is_given_up, jvm.record) = (None, true, cut::Record::default());
            }
        }
    }

    /// The app is over. In a rehearsal, notes what became of each JVM's tasks, and returns whether there were any.
    pub fn conclude(&mut self, turn: &mut Turn) -> bool {
        turn.timers.set(Timer::Jvm, None);
        let mut saw_tasks = false;
        for mut jvm in std::mem::take(&mut self.all) {
            saw_tasks |= jvm.record.saw_tasks;
            if let Some((finding, sight)) = jvm.record.judge(turn.now) {
                jvm.note(turn, finding, sight);
            }
        }
        saw_tasks
    }
}

impl Jvm {
    fn note(&self, turn: &mut Turn, finding: Finding, sight: Box<Sight>) {
        turn.note(Note::Jvm(self.who, finding, sight));
    }

    /// Returns when there is more to do.
    fn ask(&mut self, turn: &mut Turn, purpose: Purpose) -> Option<Time> {
        let holdup_due = if let Holdup::Due(at) = self.holdup { Some(at) } else { None };
        let question = match self.asked {
            Some(_) if self.is_given_up || purpose != Purpose::HoldingSignal => return None,
            Some((_, at)) if turn.now < at + PATIENCE => return Some(at + PATIENCE),
            Some(_) => {
                self.give_up(turn, purpose, Sight::blocked_by(Obstacle::Silent));
                return None;
            }
            None if holdup_due.is_some_and(|at| at <= turn.now) => Question::Holdup,
            None if self.next_look.is_some_and(|at| at <= turn.now) => Question::Tasks,
            None => return holdup_due.min(self.next_look).or(holdup_due).or(self.next_look),
        };
        if question == Question::Holdup {
            self.holdup = Holdup::Asked(Sight::blocked_by(Obstacle::Silent));
        }
        (self.asked, self.next_look) = (Some((question, turn.now)), None);
        turn.act(Action::AskJvm(self.id, question));
        (purpose == Purpose::HoldingSignal).then_some(turn.now + PATIENCE)
    }

    fn answered(&mut self, turn: &mut Turn, purpose: Purpose, sight: Box<Sight>) {
        let Some((question, asked_at)) = self.asked else { return };
        if let (Question::Holdup, Holdup::Asked(known)) = (question, &mut self.holdup) {
            *known = sight.clone();
        }
        if sight.obstacle == Some(Obstacle::Pending) {
            return;
        }
        self.asked = None;
        // An exiting JVM stops answering a while before it is gone. So does one that collects garbage.
        if purpose == Purpose::Signalled && sight.obstacle.is_some() && self.record.has_begun() {
            self.next_look = (sight.obstacle != Some(Obstacle::Gone)).then_some(turn.now + PAUSE);
            return self.record.add_silence(turn.now);
        }
        if sight.obstacle.is_some() || self.is_given_up {
            return self.give_up(turn, purpose, sight);
        }
        let must_finish = purpose == Purpose::HoldingSignal && turn.config.finish_jobs;
        self.calm = match sight.tasks > 0 || sight.is_stirring {
            _ if !must_finish => CALM,
            true => 0,
            false => CALM.min(self.calm + 1),
        };
        if must_finish && self.busy.replace(sight.clone()).is_none() && sight.tasks > 0 {
            self.note(turn, Finding::Busy, sight.clone());
        }
        // A look stops the JVM's threads, so they are left four times as long to work.
        self.cost = self.cost.min(turn.now.saturating_sub(asked_at));
        let to_work = LONGEST_PAUSE.min(self.cost * 4);
        let pause = match purpose {
            _ if self.calm == 1 => SHORT_PAUSE,
            Purpose::Signalled => SHORT_PAUSE.max(to_work),
            _ => PAUSE.max(to_work),
        };
        self.next_look = (must_finish || turn.config.rehearse.is_some()).then_some(turn.now + pause);
        if turn.config.rehearse.is_some() {
            self.record.add(sight, asked_at);
        }
    }

    fn give_up(&mut self, turn: &mut Turn, purpose: Purpose, sight: Box<Sight>) {
        let was_needed = purpose == Purpose::HoldingSignal || turn.config.rehearse.is_some();
        self.record = cut::Record::default();
        if was_needed && !self.is_given_up && sight.obstacle != Some(Obstacle::Gone) {
            self.note(turn, Finding::Unasked, sight);
        }
        self.is_given_up = true;
    }
}
