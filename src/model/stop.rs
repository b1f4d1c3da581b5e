//! The sequence of a stop:
//!
//! request → pre-stop → delay → port idle → signal → wait → dump → kill → post-stop → exit
//!
//! All stages share one deadline, and those before the signal end at `--signal-by`.

use super::event::{Action, HookKind, Target};
use super::note::Note;
use super::process::Role;
use super::signal::Signal;
use super::tree::Tree;
use super::{Model, Time, ledger, rehearsal};
use crate::config::{Deadline, Scope};
use std::time::Duration;

const TOO_MANY_FOR_A_LAST_LOOK: usize = 500;
/// What an app with no handler is left of the deadline: enough for its wrappers and loggers to end.
const LAST_MOMENT: Duration = Duration::from_millis(250);
/// A delay that is cut by less than this has done its job.
const NOTICEABLE: Duration = Duration::from_millis(100);
/// The least that leftovers get under a guessed deadline. The platform's kill may be a second away.
const LEFTOVER_TIME: Duration = Duration::from_millis(900);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Only a rehearsal learns whether the port is listening.
    Serving {
        listening: bool,
    },
    PreStop,
    Delay {
        until: Time,
    },
    Draining,
    Signalling,
    /// A look at the deadline, to name what still runs.
    Overdue,
    Killing {
        until: Time,
    },
    PostStop,
    Over,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Stop {
    pub began: Time,
    /// `None` after COMMAND's own exit.
    pub request: Option<Signal>,
    /// What apps get.
    pub signal: Signal,
    pub scope: Scope,
    /// What the terminal has already sent to the app's process group.
    pub by_terminal: Option<Signal>,
    /// Or the platform to every process.
    pub to_everyone: bool,
    pub signal_by: Option<Time>,
    /// When to kill or report next. `None` once the stop is overdue, until only leftovers remain.
    pub deadline: Option<Time>,
    pub length: Option<Duration>,
    pub app_has_ended: bool,
    pub failed_checks: u32,
    pub check_port_at: Time,
    pub never_listened: bool,
    /// An early look saw an app behind COMMAND, and whether a later one missed it.
    pub saw_app: bool,
    pub lost_app: bool,

    pub signalled_at: Option<Time>,
    /// COMMAND or its group has been signalled as a whole, and whether the ledger knows.
    pub told_directly: bool,
    pub marked: bool,
    pub refused: bool,
    /// Who was signalled wholesale while the tree could not be read.
    pub swept: Option<Target>,
    pub dump_due: bool,
    pub dumped: bool,
    /// COMMAND's status is the result, whatever others claim.
    pub command_decides: bool,
    pub killed: bool,
    /// The kill took more than leftovers.
    pub killed_app: bool,
    /// The last kills have yet to be checked by a look.
    pub must_look: bool,
}

impl Model<'_> {
    /// Takes one step, if one is due. Returns whether it did.
    pub(super) fn advance(&mut self) -> bool {
        self.end_overrunning_hook();
        let before = self.phase;
        let early = matches!(before, Phase::PreStop | Phase::Delay { .. } | Phase::Draining);
        let cut_short = early && (self.app_is_gone() || self.stop.by_terminal.is_some());
        match before {
            Phase::Serving { .. } if self.app_is_gone() => self.begin(None),
            Phase::Serving { listening } => self.rehearse(listening),

            _ if cut_short => self.start_signalling(),
            _ if early && self.is_due(self.stop.signal_by) => {
                let unserved = match before {
                    Phase::PreStop => self.config.delay,
                    Phase::Delay { until } => until.saturating_sub(self.now),
                    _ => Duration::ZERO,
                };
                if unserved >= NOTICEABLE {
                    self.note(Note::DelayCut(unserved));
                }
                self.give_up_on_ports();
                self.start_signalling();
            }
            Phase::PreStop if self.hook.is_some() => self.check_port_when_due(),
            Phase::PreStop => {
                if !self.config.delay.is_zero() {
                    self.note(Note::Delaying(self.config.delay));
                }
                self.phase = Phase::Delay { until: self.now + self.config.delay };
            }
            Phase::Delay { until } if !self.is_due(Some(until)) => self.check_port_when_due(),
            Phase::Delay { .. } if self.ports.is_empty() => self.start_signalling(),
            Phase::Delay { .. } => self.start_draining(),
            Phase::Draining => self.check_port_when_due(),

            Phase::Signalling | Phase::Overdue if self.childless && self.hook.is_none() => self.app_is_over(),
            Phase::Signalling if self.is_due(self.stop.deadline) => self.become_overdue(),
            Phase::Signalling => self.dump_when_due(),
            Phase::Overdue => {}
            Phase::Killing { until } => {
                let until =
                    if self.stop.must_look { self.last_moment().or(Some(until)) } else { Some(until) };
                if self.childless || self.is_due(until) {
                    self.app_is_over();
                }
            }

            // What the hook leaves behind is killed like anything else that outstays the stop.
            Phase::PostStop if self.hook.is_none() => self.become_overdue(),
            Phase::PostStop | Phase::Over => {}
        }
        self.phase != before
    }

    /// Starts the clock: at a request, or at COMMAND's own exit.
    pub(super) fn begin(&mut self, request: Option<Signal>) {
        let config = self.config;
        let length =
            (config.deadline != Deadline::Never || request.is_none()).then_some(config.usual_deadline);
        let signal_by = config.signal_by.or(length.map(|length| config.signal_by_within(length)));
        let signal = config.stop_signal.or(request.and_then(|signal| config.rewrite(signal)));
        self.stop = Stop {
            began: self.now,
            request,
            never_listened: self.phase == Phase::Serving { listening: false },
            signal: signal.or(config.rewrite(Signal::TERM)).unwrap_or(Signal::TERM),
            // A trap on INT alone can't be seen, and under a peer it would have run.
            scope: match config.scope {
                Scope::Auto if config.peer.is_some() && request == Some(Signal::INT) => Scope::Child,
                scope => scope,
            },
            signal_by: signal_by.map(|after| self.now + after),
            deadline: length.map(|length| self.now + length),
            length,
            ..self.stop
        };
        self.note(Note::Stopping { request, deadline: length, kills: self.deadline_kills() });
        self.phase = Phase::PreStop;
        if request.is_none() {
            return self.start_signalling();
        }
        self.actions.push(Action::ForgetOomKills(u64::MAX));
        if config.pre_stop.is_some() {
            self.run_hook(HookKind::PreStop, self.stop.signal_by);
        }
        self.look_by(self.now);
    }

    fn app_is_gone(&self) -> bool {
        match self.followed {
            _ if self.config.command.is_empty() => false,
            Some(_) => self.childless || self.stop.lost_app,
            None => self.command_status.is_some() || self.stop.lost_app,
        }
    }

    /// Takes a look that came before the signal.
    pub(super) fn watch_serving_app(&mut self, tree: &Tree) {
        if let Some(followed) = &mut self.followed {
            followed.observe(tree);
        }
        if !self.is_stopping() || self.stop.signalled_at.is_some() {
            return;
        }
        // `--pre-stop` may stop an app whose script then goes on tailing its log.
        let has = |role| tree.living().any(|(_, process)| process.role(self.stop.signal) == role);
        let (app, other) = (has(Role::App), has(Role::Plain) || has(Role::Trap));
        self.stop.lost_app = self.stop.saw_app && !app && !other && has(Role::Idler);
        self.stop.saw_app |= app;
        self.fit_signal_by(app || has(Role::Trap) || tree.partial);
        if self.stop.lost_app {
            self.wake_by(self.now);
        } else if self.config.pre_stop.is_some() {
            self.look_by(self.next_poll() + ledger::CALM);
        }
    }

    /// An app with no handler needs no time, so the early stages may have nearly all of it.
    fn fit_signal_by(&mut self, needs_time: bool) {
        let (Some(length), None) = (self.stop.length, self.config.signal_by) else { return };
        let usual = self.stop.began + self.config.signal_by_within(length);
        let late = self.stop.began + length.saturating_sub(self.dump_lead() + LAST_MOMENT);
        let signal_by = if needs_time { usual } else { late.max(usual) };
        self.stop.signal_by = Some(signal_by);
        self.let_hook_run_until(signal_by);
        self.wake_by(self.now);
        // It may still be starting, and have a handler by then.
        if !needs_time && self.now < usual {
            self.look_by(usual);
        }
    }

    /// Whether the deadline ends the app. A guess does only where no platform would, or `--post-stop` could not run.
    pub(super) fn deadline_kills(&self) -> bool {
        let (config, place) = (self.config, self.place);
        let has_platform = config.on_platform || place.pid == 1 || place.parent <= 1;
        config.deadline != Deadline::Guessed
            || self.stop.request.is_none()
            || !has_platform
            || config.rehearse.is_some()
            || config.post_stop.is_some()
    }

    fn dump_lead(&self) -> Duration {
        let lead = (self.config.usual_deadline / 5).min(Duration::from_secs(1));
        if self.config.dump_signal.is_some() { lead } else { Duration::ZERO }
    }

    fn rehearse(&mut self, listening: bool) {
        let Some(after) = self.config.rehearse else { return };
        let limit = if listening { after } else { after.max(rehearsal::PATIENCE) };
        if self.is_due(Some(limit)) {
            let signals = [Signal::TERM].into_iter().chain((1..=Signal::RTMAX.0).map(Signal));
            self.begin(signals.into_iter().find(|&signal| self.config.stop_on.has(signal)));
        } else if !listening {
            self.check_port_when_due();
        }
    }

    pub(super) fn start_signalling(&mut self) {
        self.phase = Phase::Signalling;
        self.stop.signalled_at = Some(self.now);
        // What has just exited may have told the orphans, and may have left last words in a log.
        self.ledger.under_way = self.app_is_gone();
        self.ledger.calm_at =
            Some(self.now + if self.ledger.under_way { ledger::CALM } else { Duration::ZERO });
        self.look_by(self.now);
        if !self.childless {
            self.note(Note::Signalling(self.stop.signal));
        }
    }

    /// Whether the app has ended, so that all that still runs is left over.
    pub(super) fn only_leftovers(&self) -> bool {
        let is_blind = self.ledger.looks == 0 || self.failed_looks > 2;
        match self.command_status {
            _ if self.stop.request.is_none() || self.stop.app_has_ended => true,
            // A shell that died of the signal has left the app behind.
            Some(status) if is_blind => status.signal().is_none() && self.followed.is_none(),
            None if is_blind => false,
            _ => self.ledger.only_leftovers(self.living_command()),
        }
    }

    /// Any other init would kill leftovers at once, so even a guessed deadline bounds them.
    pub(super) fn bound_leftovers(&mut self) {
        if !self.only_leftovers() || std::mem::replace(&mut self.stop.app_has_ended, true) {
            return;
        }
        if !self.deadline_kills() {
            self.stop.deadline = self.stop.deadline.max(Some(self.now + LEFTOVER_TIME));
            self.wake_by(self.now);
        }
    }

    fn dump_when_due(&mut self) {
        let (Some(_), Some(deadline), false) =
            (self.config.dump_signal, self.stop.deadline, self.stop.dumped)
        else {
            return;
        };
        if self.is_due(Some(deadline - self.dump_lead())) {
            self.stop.dump_due = true;
            self.look_by(self.now);
        }
    }

    fn become_overdue(&mut self) {
        self.phase = Phase::Overdue;
        // A look at so many would only run out of time, and make the kill late.
        if self.ending.is_none() && self.ledger.tree.processes.len() > TOO_MANY_FOR_A_LAST_LOOK {
            self.look_at = None;
            return self.meet_the_deadline(None);
        }
        self.look_by(self.now);
    }

    fn app_is_over(&mut self) {
        if self.ending.is_none() {
            let ending = self.conclude();
            self.ending = Some(ending);
            self.actions.push(Action::Report(ending));
            if self.config.post_stop.is_some() {
                self.stop.deadline.get_or_insert(self.now + self.config.usual_deadline);
                self.phase = Phase::PostStop;
                return self.run_hook(HookKind::PostStop(ending.code), self.last_moment());
            }
        }
        self.phase = Phase::Over;
        self.actions.push(Action::Exit);
    }

    /// When everything must be over.
    pub(super) fn last_moment(&self) -> Option<Time> {
        self.stop.deadline.map(|deadline| deadline + self.config.post_stop_time)
    }
}
