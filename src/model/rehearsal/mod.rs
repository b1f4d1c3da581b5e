//! `--rehearse`: it requests a stop, looks on, and judges it. Without the option, nothing here acts.

pub mod cue;
mod followed;
mod verdict;

use super::drain::Drained;
use super::plan::Plan;
use super::roster::Roster;
use super::timers::Timer;
use super::turn::Turn;
use crate::facts::Time;
use crate::facts::action::Action;
use crate::facts::connection::Traffic;
use crate::facts::ending::Ending;
use crate::facts::load::Load;
use crate::facts::note::Note;
use crate::facts::process::{Pid, Status};
use crate::facts::tree::Tree;
use crate::facts::verdict::{Judgement, Verdict};
use cue::Cue;
use followed::{Followed, Terms};
use nix::errno::Errno;
use std::time::Duration;
use verdict::Seen;

/// How long the load may outlast the stop.
const LOAD_TIME: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Rehearsal {
    cue: Cue,
    load: Load,
    followed: Followed,
    drained: Option<Drained>,
    /// A JVM was seen to run some.
    saw_tasks: bool,
    /// The stop and its ending, once the app is over.
    outcome: Option<(Plan, Ending)>,
}

impl Rehearsal {
    pub fn start(turn: &mut Turn) -> Rehearsal {
        Rehearsal { cue: Cue::first(turn), ..Rehearsal::default() }
    }

    /// A wait before the stop is over. Returns whether the stop comes now.
    pub fn time_is_up(&mut self, turn: &mut Turn) -> bool {
        let starts_load = self.cue.start_load(turn);
        if starts_load {
            self.set_load(turn, Load::Running);
        }
        !starts_load
    }

    pub fn ports_checked(&mut self, turn: &mut Turn, traffic: Result<Vec<Traffic>, Errno>) {
        self.cue.ports_checked(turn, traffic);
    }

    pub fn load_ended(&mut self, turn: &mut Turn, result: Result<Status, Errno>, before_the_stop: bool) {
        self.set_load(turn, Load::Ended { result, before_the_stop });
        self.stop_waiting(turn);
    }

    fn set_load(&mut self, turn: &mut Turn, load: Load) {
        self.load = load;
        turn.note(Note::Load(load));
    }

    /// Ends the load's head start, or the wait for its end.
    pub fn stop_waiting(&self, turn: &mut Turn) {
        turn.timers.set(Timer::Rehearsal, turn.timers.get(Timer::Rehearsal).map(|_| turn.now));
    }

    /// Who listens is read once, before anything has closed its port.
    pub fn needs_sockets(&self, turn: &Turn) -> bool {
        turn.config.rehearse.is_some() && !self.followed.has_scanned()
    }

    pub fn scanned(&mut self, turn: &mut Turn, plan: &Plan, tree: Option<&Tree>) {
        if let Some(tree) = tree.filter(|_| turn.config.rehearse.is_some()) {
            self.followed.scanned(turn, plan.signal, tree);
        }
    }

    pub fn round_is_over(&mut self, roster: &Roster, now: Time) {
        if self.followed.has_scanned() {
            self.followed.decided(roster, now);
        }
    }

    pub fn process_ended(&mut self, pid: Pid, status: Option<Status>, now: Time) {
        self.followed.ended(pid, status, now);
    }

    pub fn record_drain(&mut self, drained: Drained) {
        self.drained = Some(drained);
    }

    pub fn record_tasks(&mut self, saw_tasks: bool) {
        self.saw_tasks = saw_tasks;
    }

    pub fn record_ending(&mut self, plan: Plan, ending: Ending) {
        self.outcome = Some((plan, ending));
    }

    /// All is over but the load. Even without one, the last exits may yet have to be heard of.
    pub fn await_the_rest(&self, turn: &mut Turn) {
        let waits =
            self.load == Load::Running && self.outcome.is_some_and(|(plan, _)| plan.request.is_some());
        turn.timers
            .set(Timer::Rehearsal, Some(turn.now + if waits { LOAD_TIME } else { Duration::from_nanos(1) }));
    }

    pub fn judge(&self, turn: &mut Turn) {
        let Some((plan, ending)) = &self.outcome else { return };
        let (config, record, load) = (turn.config, turn.recorder.record(), self.load);
        let terms = Terms {
            signal: plan.signal,
            success: &config.success,
            ports_drained: record.ports_drained,
            jobs_finished: self.drained == Some(Drained::Wholly),
        };
        let seen = Seen {
            never_listened: self.cue == Cue::Ports,
            lost_app: self.drained == Some(Drained::AppLost),
            load_failed: load.has_failed(),
        };
        let verdict = match plan.request {
            Some(_) => verdict::judge(ending, record, seen, self.followed.worst(&terms), &terms),
            None => Verdict::ExitedEarly,
        };
        let load_crossed = matches!(load, Load::Running | Load::Ended { before_the_stop: false, .. });
        let in_flight = load_crossed || record.awaited_work || self.saw_tasks || self.followed.saw_a_job();
        turn.act(Action::Judge(Judgement { verdict, load, in_flight }));
    }
}
