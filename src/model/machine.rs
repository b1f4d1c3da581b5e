//! The model's state, and where each event goes.

use super::Time;
use super::ending::{Ending, Status};
use super::event::{Action, Event, Look, Place, Received, Target};
use super::follow::Followed;
use super::hooks::RunningHook;
use super::job::Job;
use super::ledger::Ledger;
use super::note::Note;
use super::port::Watch;
use super::process::{Name, Pid, Role, Who};
use super::signal::Signal;
use super::stop::{Phase, Stop};
use super::tree::Tree;
use crate::config::Config;
use std::time::Duration;

pub struct Model<'a> {
    pub(super) config: &'a Config,
    pub(super) place: Place,
    pub(super) now: Time,
    pub(super) actions: Vec<Action>,
    /// The earliest time at which a `Tick` has something to do.
    pub(super) wake_at: Option<Time>,

    /// Pid 0 if there is no COMMAND, or it could not be started.
    pub(super) command: Who,
    /// `None` while it lives.
    pub(super) command_status: Option<Status>,
    /// Set once COMMAND has exited 0 under `--follow`.
    pub(super) followed: Option<Followed>,
    pub(super) childless: bool,
    pub(super) job: Job,
    /// When the terminal last sent the app a Ctrl-C that requested no stop.
    pub(super) interrupted_at: Option<Time>,

    pub(super) phase: Phase,
    pub(super) stop: Stop,
    pub(super) hook: Option<RunningHook>,
    pub(super) hook_session: Option<Pid>,
    pub(super) overrun_hook: Option<Pid>,
    pub(super) ports: Vec<Watch>,
    pub(super) ledger: Ledger,
    pub(super) ending: Option<Ending>,

    /// Signals that wait for a look at the tree.
    pub(super) to_forward: Vec<Received>,
    pub(super) forwarded: Option<Signal>,
    pub(super) forwarded_to: Who,

    pub(super) look_at: Option<Time>,
    pub(super) looked_at: Time,
    /// What the last look or port check cost, which sets the pace of the next.
    pub(super) cost: Duration,
    pub(super) failed_looks: u32,
}

impl<'a> Model<'a> {
    /// `command` is the running COMMAND, or the exit code for having none.
    pub fn new(config: &'a Config, place: Place, command: Result<Who, u8>) -> Model<'a> {
        Model {
            config,
            place,
            now: Time::ZERO,
            actions: Vec::new(),
            wake_at: None,
            command: command.unwrap_or_default(),
            command_status: command.err().map(Status::Exited),
            followed: None,
            childless: false,
            job: Job::default(),
            interrupted_at: None,
            phase: Phase::Serving { listening: config.ports.numbers.is_empty() },
            stop: Stop::default(),
            hook: None,
            hook_session: None,
            overrun_hook: None,
            ports: config.ports.numbers.iter().map(|_| Watch::default()).collect(),
            ledger: Ledger::default(),
            ending: None,
            to_forward: Vec::new(),
            forwarded: None,
            forwarded_to: Who::default(),
            look_at: None,
            looked_at: Time::ZERO,
            cost: Duration::ZERO,
            failed_looks: 0,
        }
    }

    /// Takes one event and returns what to do, in order. An action that is a
    /// question is answered by an event before anything more is reaped.
    pub fn step(&mut self, now: Time, event: Event) -> Vec<Action> {
        let asked_at = std::mem::replace(&mut self.now, now);
        match event {
            Event::Received(received) => self.receive(received),
            Event::Reaped(pid, status, name) => self.reaped(pid, status, name),
            Event::Suspended(pid, by) => {
                if self.living_command() == Some(pid) {
                    self.job.command_suspended(by);
                }
                // Someone may have continued a wrapper that drainit froze.
                if by.is_none() && self.phase == Phase::Signalling {
                    self.look_soon();
                }
            }
            Event::Childless => self.childless = true,
            Event::Stirred => self.look_soon(),
            Event::Unwatched => self.look_by(self.next_poll()),
            Event::Glanced(command) => self.glanced(command),
            Event::Tree(tree) => self.looked(tree),
            Event::Traffic(traffic) => {
                self.cost = now.saturating_sub(asked_at);
                self.port_checked(traffic);
            }
            Event::HookStarted(kind, started) => self.hook_started(kind, started),
            Event::Refused(target, signal, errno) => self.refused(target, signal, errno),
            Event::Tick => self.tick(),
        }
        std::mem::take(&mut self.actions)
    }

    /// When the next `Tick` is due if nothing happens before. `None` while all is idle.
    pub fn wake_at(&self) -> Option<Time> {
        [self.wake_at, self.look_at].into_iter().flatten().min()
    }

    pub fn is_stopping(&self) -> bool {
        !matches!(self.phase, Phase::Serving { .. })
    }

    fn tick(&mut self) {
        self.wake_at = None;
        while self.advance() {}
        // A look must know the hook's session, or it takes the hook for an app.
        let starts_hook = self.actions.iter().any(|action| matches!(action, Action::RunHook(_)));
        if self.look_at.take_if(|at| *at <= self.now && !starts_hook).is_some() && self.phase != Phase::Over {
            self.looked_at = self.now;
            self.actions.push(Action::Look(self.look()));
        }
        self.follow_job_control();
    }

    fn look(&self) -> Look {
        let stop_signal = self.stop.signal;
        let real_time = self.to_forward.iter().map(|received| received.signal).chain([stop_signal]);
        let (details, give_up_at) = self.look_limits();
        Look {
            details: if self.to_forward.is_empty() { details } else { usize::MAX },
            sample: self.may_sample(),
            command: self.living_command(),
            stop_signal,
            real_time: real_time.chain(self.config.dump_signal).any(|signal| signal.name().is_none()),
            saw_trap: self
                .ledger
                .records
                .iter()
                .any(|record| record.role == Role::Trap || record.probably_told),
            hook_session: self.hook_session,
            give_up_at,
        }
    }

    #[inline(never)]
    fn looked(&mut self, tree: Option<Tree>) {
        (self.cost, self.looked_at) = (self.now.saturating_sub(self.looked_at), self.now);
        // With `hidepid`, /proc can be read and yet not show drainit's own children.
        let shows_children = |tree: &Tree| match self.living_command() {
            Some(command) => tree.find(command).is_some(),
            None => self.childless || !tree.processes.is_empty(),
        };
        let tree = tree.filter(shows_children);
        self.failed_looks = if tree.is_some() { 0 } else { self.failed_looks.saturating_add(1) };
        self.forward_waiting(tree.as_ref());
        match (self.phase, tree) {
            (Phase::Signalling, tree) => self.signal_apps(tree),
            (Phase::Overdue, tree) => self.meet_the_deadline(tree),
            (Phase::Killing { .. }, tree) => self.kill_the_rest(tree),
            (_, Some(tree)) => self.watch_serving_app(&tree),
            (_, None) => {}
        }
    }

    fn reaped(&mut self, pid: Pid, status: Status, name: Option<Name>) {
        let seen = self.ledger.reaped(pid, status, self.stop.signal, self.now, &mut self.actions);
        if self.living_command() == Some(pid) {
            self.command_exited(status, name, seen);
        } else if self.hook_session == Some(pid) {
            self.hook_ended(status);
        } else {
            self.note(Note::ReapedOrphan(pid, status));
            let signalling = self.stop.signalled_at.is_some();
            let was_daemon =
                self.followed.as_mut().filter(|_| !signalling).map(|followed| followed.reaped(pid, status));
            if was_daemon == Some(true) {
                self.look_soon();
            } else if self.followed.is_none() && !signalling && status.signal() == Some(Signal::KILL) {
                self.actions.push(Action::ForgetOomKills(1));
            }
        }
        if self.phase == Phase::Signalling {
            self.look_soon();
        }
    }

    pub(super) fn living_command(&self) -> Option<Pid> {
        self.command_status.is_none().then_some(self.command.pid)
    }

    pub(super) fn note(&mut self, note: Note) {
        self.actions.push(Action::Note(note));
    }

    pub(super) fn send(&mut self, target: Target, signal: Signal) {
        self.actions.push(Action::Send(target, signal, None));
    }

    /// Whether that time has come. If not, a `Tick` will be due then.
    pub(super) fn is_due(&mut self, at: Option<Time>) -> bool {
        let Some(at) = at else { return false };
        if at > self.now {
            self.wake_by(at);
        }
        at <= self.now
    }

    pub(super) fn wake_by(&mut self, at: Time) {
        self.wake_at = Some(self.wake_at.map_or(at, |sooner| sooner.min(at)));
    }

    pub(super) fn look_by(&mut self, at: Time) {
        self.look_at = Some(self.look_at.map_or(at, |sooner| sooner.min(at)));
    }

    /// As soon as may be, while leaving half of the time to others when looks are costly.
    pub(super) fn look_soon(&mut self) {
        self.look_by(self.looked_at + self.cost.saturating_sub(Duration::from_millis(1)));
    }

    /// When to try again after a look or a check has failed.
    pub(super) fn next_retry(&self) -> Time {
        self.now + (self.cost * 10).clamp(Duration::from_millis(20), Duration::from_millis(500))
    }

    /// When to repeat a look or a check that nothing else has prompted.
    /// It takes a hundredth of a CPU at most, since the app may have little more.
    pub(super) fn next_poll(&self) -> Time {
        self.now + (self.cost * 100).clamp(Duration::from_millis(20), Duration::from_millis(500))
    }
}
