//! The stages before the signal: `--pre-stop`, `--delay`, the ports and the jobs. They end at `--signal-by`.

pub mod idle;
mod jobs;
pub mod lull;
mod ports;
pub mod requests;

use super::classify;
use super::jvm::Jvms;
use super::plan::Plan;
use super::timers::Timer;
use super::turn::Turn;
use crate::facts::Time;
use crate::facts::action::Scan;
use crate::facts::connection::Traffic;
use crate::facts::note::Note;
use crate::facts::progress::Role;
use crate::facts::stage::Stage;
use crate::facts::tree::Tree;
use jobs::Jobs;
use lull::Lull;
use nix::errno::Errno;
use ports::Ports;
use std::time::Duration;

/// What an app with no handler is left of the deadline: enough for its wrappers and loggers to end.
const LAST_MOMENT: Duration = Duration::from_millis(250);
/// A delay that is cut by less than this has done its job.
const NOTICEABLE: Duration = Duration::from_millis(100);
/// Added to the pause between scans for an app that `--pre-stop` has stopped.
const NO_HURRY: Duration = Duration::from_millis(100);

pub const TIMERS: [Timer; 3] = [Timer::SignalBy, Timer::Delay, Timer::PortCheck];

pub struct Drain {
    step: Step,
    ports: Ports,
    jobs: Jobs,
    failed_checks: u32,
    /// A scan has seen an app with a handler.
    saw_app: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    PreStop,
    Delay,
    Ports,
    /// The stages before it have just ended.
    BeforeJobs,
    Jobs,
    Over(Drained),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Drained {
    ForTheSignal,
    /// The same, and `--finish-jobs` has left nothing that the signal could cut.
    Wholly,
    /// The app has gone, though its script runs on.
    AppLost,
}

impl Drain {
    pub fn start(turn: &mut Turn, plan: &Plan) -> Drain {
        turn.timers.set(Timer::SignalBy, usual_signal_by(turn, plan));
        if turn.config.pre_stop.is_some() {
            turn.enter(Stage::PreStop);
        }
        turn.scan_now();
        Drain {
            step: Step::PreStop,
            ports: Ports::watch(turn),
            jobs: Jobs::default(),
            failed_checks: 0,
            saw_app: false,
        }
    }

    pub fn advance(&mut self, turn: &mut Turn, hook_is_over: bool, jvms: &mut Jvms) -> Option<Drained> {
        let is_late = turn.timers.get(Timer::SignalBy).is_some_and(|at| at <= turn.now);
        if self.step == Step::PreStop && hook_is_over && !is_late {
            if !turn.config.delay.is_zero() {
                turn.enter(Stage::Delay);
                turn.note(Note::Delaying(turn.config.delay));
            }
            self.step = Step::Delay;
            turn.timers.set(Timer::Delay, Some(turn.now + turn.config.delay));
        }
        // A rehearsal needs a look at each JVM's tasks, which the signal may end at once.
        if self.step == Step::BeforeJobs && (turn.config.finish_jobs || turn.config.rehearse.is_some()) {
            self.step = Step::Jobs;
            if turn.config.finish_jobs {
                turn.enter(Stage::Jobs);
            }
            turn.timers.set(Timer::PortCheck, None);
            jvms.hold_signal(turn);
        }
        if self.step == Step::BeforeJobs || self.step == Step::Jobs && self.jobs.are_over() && jvms.are_calm()
        {
            let is_whole = self.jobs.leave_nothing() && jvms.could_ask_all();
            self.step = Step::Over(if is_whole { Drained::Wholly } else { Drained::ForTheSignal });
        }
        if let Step::Over(drained) = self.step { Some(drained) } else { None }
    }

    pub fn awaits_jobs(&self) -> bool {
        self.step == Step::Jobs
    }

    pub fn shape(&self, turn: &Turn, scan: &mut Scan) {
        scan.give_up_at = turn.timers.get(Timer::SignalBy);
        // What listens is a server, and no job.
        scan.sockets |= self.awaits_jobs() && turn.config.finish_jobs;
    }

    pub fn delay_is_over(&mut self, turn: &mut Turn, jvms: &mut Jvms) {
        if turn.config.ports.numbers.is_empty() {
            self.step = Step::BeforeJobs;
        } else {
            self.step = Step::Ports;
            turn.enter(Stage::Ports);
            self.ports.start_waiting(turn);
            // The ports may take all the time, and the tasks that are then cut must be named.
            if turn.config.finish_jobs {
                jvms.hold_signal(turn);
            }
        }
    }

    /// `--signal-by` has come. What it cuts short is named.
    pub fn give_up(&mut self, turn: &mut Turn) {
        let unserved = match self.step {
            Step::PreStop => turn.config.delay,
            _ => turn.timers.get(Timer::Delay).unwrap_or_default().saturating_sub(turn.now),
        };
        if unserved >= NOTICEABLE {
            turn.note(Note::DelayCut(unserved));
        }
        match self.step {
            Step::Jobs => self.jobs.give_up(turn),
            _ => self.ports.give_up(turn),
        }
        self.step = Step::Over(Drained::ForTheSignal);
    }

    pub fn ports_checked(
        &mut self,
        turn: &mut Turn,
        plan: &Plan,
        traffic: Result<Vec<Traffic>, Errno>,
        lull: &mut Lull,
    ) {
        turn.timers.set(Timer::PortCheck, Some(turn.timers.next_poll(turn.now)));
        match traffic {
            Ok(traffic) if self.ports.checked(turn, &traffic, self.step == Step::Ports) => {
                self.step = Step::BeforeJobs;
            }
            Ok(_) => {
                let is_lull = self.seeks_a_lull(turn, plan) && self.ports.are_between_requests();
                // A frozen app would finish no task.
                if is_lull && turn.config.finish_jobs {
                    self.ports.note_lull(turn);
                    self.step = Step::BeforeJobs;
                } else if lull.checked(turn, is_lull) {
                    self.ports.note_lull(turn);
                    self.step = Step::Over(Drained::ForTheSignal);
                }
            }
            // The next check may well work, so only a second failure is news.
            Err(errno) => {
                lull.checked(turn, false);
                self.failed_checks += 1;
                if self.failed_checks == 2 {
                    turn.note(Note::PortUnknown(turn.config.ports.numbers[0], errno));
                    let at_last = plan.began + turn.config.signal_by_within(turn.config.usual_deadline);
                    turn.timers.set(Timer::SignalBy, turn.timers.get(Timer::SignalBy).or(Some(at_last)));
                }
            }
        }
    }

    /// In the last quarter of the time, if requests still came after its first third. Without them there is
    /// nothing to gain, and a paused stream may yet end.
    fn seeks_a_lull(&self, turn: &mut Turn, plan: &Plan) -> bool {
        let Some(time) = turn.timers.get(Timer::SignalBy).map(|at| at.saturating_sub(plan.began)) else {
            return false;
        };
        let from = plan.began + time / 4 * 3;
        let is_endless = self.step == Step::Ports && self.ports.last_request() > plan.began + time / 3;
        if is_endless {
            turn.timers.set_by(Timer::PortCheck, turn.timers.next_close_look(turn.now).max(from));
        }
        is_endless && turn.now >= from
    }

    pub fn scanned(&mut self, turn: &mut Turn, plan: &Plan, tree: Option<&Tree>, jvms: &mut Jvms) {
        tree.into_iter().for_each(|tree| jvms.scanned(turn, tree));
        if self.step == Step::Jobs {
            self.jobs.scanned(turn, plan, tree, !jvms.are_calm());
        }
        let Some(tree) = tree else { return };
        let has = |role| tree.living().any(|(_, process)| classify::role(process, plan.signal) == role);
        let needs_time = has(Role::App) || has(Role::Trap);
        // `--pre-stop` may stop an app whose script then goes on tailing its log.
        if self.saw_app && !needs_time && !has(Role::Plain) && has(Role::Idler) {
            self.step = Step::Over(Drained::AppLost);
        } else if turn.config.pre_stop.is_some() {
            turn.scan_by(turn.timers.next_poll(turn.now) + NO_HURRY);
        }
        self.saw_app |= has(Role::App);
        fit_signal_by(turn, plan, needs_time || tree.partial);
    }
}

fn usual_signal_by(turn: &Turn, plan: &Plan) -> Option<Time> {
    let by_default = plan.length.map(|length| turn.config.signal_by_within(length));
    turn.config.signal_by.or(by_default).map(|after| plan.began + after)
}

/// An app with no handler needs no time, so the stages before its signal may have nearly all of it.
fn fit_signal_by(turn: &mut Turn, plan: &Plan, needs_time: bool) {
    let end = plan.dump_at(turn.config).or(plan.deadline());
    let (Some(usual), Some(end), None) = (usual_signal_by(turn, plan), end, turn.config.signal_by) else {
        return;
    };
    turn.timers.set(
        Timer::SignalBy,
        Some(if needs_time { usual } else { end.saturating_sub(LAST_MOMENT).max(usual) }),
    );
    // It may still be starting, and have a handler by then.
    if !needs_time && turn.now < usual {
        turn.scan_by(usual);
    }
}
