//! Every decision, with no I/O, clock or unsafe. `Model::step` takes an event, routes it to the part
//! that it concerns, and returns that part's actions. `stop` holds the sequence of a stop.

mod classify;
mod command;
mod crash;
mod daemons;
mod deadline;
mod delivery;
pub mod drain;
mod exit;
pub mod fallback;
mod forward;
mod hooks;
pub mod jvm;
mod plan;
pub mod programs;
pub mod readiness;
mod record;
mod rehearsal;
mod roster;
pub mod scan;
mod serving;
mod stop;
mod timers;
mod tracked;
mod turn;

use crate::config::{Config, Peer};
use crate::facts::Time;
use crate::facts::action::Action;
use crate::facts::event::{Event, Origin, Place, Received};
use crate::facts::note::Note;
use crate::facts::process::{Pid, Process, Status, Who};
use crate::facts::record::Record;
use crate::facts::signal::Signal;
use crate::facts::tree::Tree;
use command::Command;
use delivery::broadcast::Reach;
use forward::Forwarder;
use forward::job_control::JobControl;
use record::Recorder;
use stop::Stop;
use timers::{Timer, Timers};
use turn::Turn;

pub struct Model<'a> {
    config: &'a Config,
    place: Place,
    /// The time of the last event, which is when any question was asked.
    now: Time,
    command: Command,
    childless: bool,
    timers: Timers,
    recorder: Recorder,
    parts: Parts,
}

/// Those that act on an event.
struct Parts {
    stop: Stop,
    forwarder: Forwarder,
    job_control: JobControl,
}

impl<'a> Model<'a> {
    /// `command` is the running COMMAND, or the exit code for having none.
    pub fn new(config: &'a Config, place: Place, command: Result<Who, u8>) -> Model<'a> {
        let command = match command {
            Ok(who) => Command::Running { who, suspended_by: None },
            Err(_) if config.command.is_empty() => Command::None,
            Err(code) => Command::Unstartable(code),
        };
        let (now, childless, mut timers) = (Time::ZERO, false, Timers::default());
        let mut recorder = Recorder::default();
        let stop = Stop::new(&mut Turn {
            config,
            place,
            now,
            command: &command,
            childless,
            timers: &mut timers,
            recorder: &mut recorder,
            actions: Vec::new(),
        });
        let parts = Parts { stop, forwarder: Forwarder::default(), job_control: JobControl::default() };
        Model { config, place, now, command, childless, timers, recorder, parts }
    }

    /// Takes one event and returns what to do, in order. An action that is a
    /// question is answered by an event before anything more is reaped.
    pub fn step(&mut self, now: Time, mut event: Event) -> Vec<Action> {
        let command_before = self.command.running();
        self.take_note_of(&mut event, now);
        let Model { config, place, ref command, childless, ref mut timers, ref mut recorder, .. } = *self;
        let mut turn = Turn { config, place, now, command, childless, timers, recorder, actions: Vec::new() };
        self.parts.route(&mut turn, event, command_before.map(|who| who.pid));
        turn.actions
    }

    /// When the next `Tick` is due if nothing happens before. `None` while all is idle.
    pub fn wake_at(&self) -> Option<Time> {
        self.timers.next()
    }

    pub fn record(&self) -> &Record {
        self.recorder.record()
    }

    pub fn is_stopping(&self) -> bool {
        self.parts.stop.has_begun()
    }

    /// Updates what every part may read: the time, COMMAND's state, and whether drainit has children.
    fn take_note_of(&mut self, event: &mut Event, now: Time) {
        let (asked_at, stop) = (std::mem::replace(&mut self.now, now), &self.parts.stop);
        match event {
            Event::Childless => self.childless = true,
            Event::HookStarted(Ok(_)) => self.childless = false,
            Event::Suspended(pid, by) => self.command.suspend(*pid, *by),
            Event::Glanced(Some((name, _))) => self.command.rename(*name),
            Event::Reaped(pid, status, remains) if self.command.running_pid() == Some(*pid) => {
                remains.iter().for_each(|process| self.command.rename(process.who.name));
                self.command.end(*status, self.config.follow && stop.roster().find_unreaped(*pid).is_none());
                if matches!(self.command, Command::Daemonized(..)) {
                    self.timers.scan_soon();
                }
            }
            Event::Reaped(pid, status, _) if !stop.has_signalled() && !stop.is_hook(*pid) => {
                if let Command::Daemonized(_, daemons) = &mut self.command
                    && daemons.reaped(*pid, *status)
                {
                    self.timers.scan_soon();
                }
            }
            Event::PortsChecked(_) => self.timers.record_reading(now, now.saturating_sub(asked_at)),
            Event::Scanned(tree) => {
                self.timers.record_reading(
                    now,
                    tree.as_ref().map_or(now.saturating_sub(asked_at), |tree| tree.cost),
                );
                // With `hidepid`, /proc can be read and yet not show drainit's own children.
                tree.take_if(|tree| !self.shows_children(tree));
                tree.iter().for_each(|tree| self.command.scanned(tree, stop.has_signalled()));
            }
            _ => {}
        }
    }

    fn shows_children(&self, tree: &Tree) -> bool {
        match self.command.running_pid() {
            Some(command) => tree.find(command).is_some(),
            None => self.childless || !tree.indices().is_empty(),
        }
    }
}

impl Parts {
    /// `command` is COMMAND's pid, if it was running before this event.
    fn route(&mut self, turn: &mut Turn, event: Event, command: Option<Pid>) {
        let Parts { stop, forwarder, job_control } = self;
        match event {
            Event::Received(received) => self.receive(turn, received),
            Event::Reaped(pid, status, remains) => {
                self.reaped(turn, pid, status, remains.as_deref(), command == Some(pid))
            }
            Event::Suspended(pid, by) => {
                if command == Some(pid) {
                    job_control.command_changed();
                }
                // Someone may have continued a wrapper that drainit froze.
                if by.is_none() {
                    stop.stirred(turn);
                }
            }
            Event::Childless => {}
            Event::WatchedExit(pid, status) => stop.watched_exit(turn, pid, status),
            Event::FollowedExit(pid, status) => stop.followed_exit(turn, pid, status),
            Event::LoadEnded(result) => stop.load_ended(turn, result),
            Event::Unwatched => turn.poll(),
            Event::Glanced(seen) => forwarder.glanced(turn, seen, stop.roster()),
            Event::Scanned(tree) => {
                let request = forwarder.scanned(turn, tree.as_ref(), stop.roster(), stop.has_begun());
                stop.scanned(turn, tree);
                request.into_iter().for_each(|received| self.request(turn, received, None));
            }
            Event::PortsChecked(traffic) => {
                stop.ports_checked(turn, traffic);
                turn.tick_again();
            }
            Event::JvmAnswered(id, sight) => {
                stop.jvm_answered(turn, id, sight);
                turn.tick_again();
            }
            Event::HookStarted(started) => {
                stop.hook_started(turn, started);
                turn.tick_again();
            }
            Event::HookAnswered(reply) => stop.hook_answered(turn, reply),
            Event::Inquired(findings) => {
                stop.inquired(turn, findings, forwarder.last().map(|(signal, _)| signal))
            }
            Event::Refused(target, signal, errno) => {
                let Some(pid) = target.pid() else { return };
                let mut named = forwarder.last().map(|(_, who)| who).into_iter().chain(turn.command.who());
                stop.refused(
                    turn,
                    named.find(|who| who.pid == pid).unwrap_or(Who::unnamed(pid)),
                    signal,
                    errno,
                );
            }
            Event::Tick => self.tick(turn),
        }
    }

    fn tick(&mut self, turn: &mut Turn) {
        self.stop.advance(turn);
        while let Some(timer) = turn.timers.take_due(turn.now) {
            if timer == Timer::Scan {
                self.scan(turn);
                break;
            }
            self.stop.timer_fired(turn, timer);
            self.stop.advance(turn);
        }
        if !self.forwarder.is_waiting() {
            self.job_control.follow_command(turn, self.stop.has_begun());
        }
    }

    fn scan(&mut self, turn: &mut Turn) {
        match self.stop.next_scan(turn) {
            Some(mut scan) => {
                self.forwarder.shape(&mut scan);
                turn.act(Action::Scan(scan));
            }
            None if !self.stop.is_app_over() => turn.scan_now(),
            None => {}
        }
    }

    /// A signal to drainit is a request to stop, or something to pass on.
    fn receive(&mut self, turn: &mut Turn, received: Received) {
        let (config, place) = (turn.config, turn.place);
        let is_from_terminal = matches!(received.origin, Origin::Terminal { .. });
        let reach = match received.origin {
            Origin::Terminal { command_got_it: true } => Some(Reach::TerminalsGroup),
            Origin::Everyone => Some(Reach::EveryoneByPlatform),
            _ => None,
        };
        // In a container, and under an init that never saw it, Ctrl-C belongs to the REPL or the shell.
        let is_local = place.pid != 1 && place.parent != 1 && config.peer.is_none();
        let is_apps_own =
            is_from_terminal && received.signal == Signal::INT && !is_local && !config.command.is_empty();

        if (config.stop_on.has(received.signal) || self.stop.was_requested_by(received.signal))
            && !is_apps_own
        {
            return self.request(turn, received, reach);
        }
        if is_apps_own && reach.is_some() {
            self.stop.interrupted(turn.now);
        }
        let signal = config.rewrite(received.signal);
        let counts = signal.is_some() || config.peer == Some(Peer::DumbInit);
        if counts && received.signal.suspends() && (is_from_terminal || !self.stop.has_begun()) {
            self.job_control.ask_to_suspend(received.signal, turn.now);
        }
        if let Some(signal) = signal.filter(|_| reach.is_none() && !self.stop.is_app_over()) {
            self.forwarder.forward(turn, Received { signal, ..received });
        }
    }

    fn request(&mut self, turn: &mut Turn, received: Received, reach: Option<Reach>) {
        if !self.stop.has_begun() {
            self.job_control.forget_asking();
        }
        for (target, who, signal) in self.stop.requested(turn, received, reach) {
            self.forwarder.pass_on(turn, target, who, Received { signal, ..received });
        }
    }

    fn reaped(
        &mut self,
        turn: &mut Turn,
        pid: Pid,
        status: Status,
        remains: Option<&Process>,
        is_command: bool,
    ) {
        let is_orphan = !is_command && !self.stop.is_hook(pid);
        self.stop.reaped(
            turn,
            pid,
            status,
            turn.command.who().filter(|_| is_command).map(|who| (who, remains)),
        );
        if is_command {
            self.job_control.forget_asking();
        } else if is_orphan {
            turn.note(Note::ReapedOrphan(pid, status));
            // It may have been the OOM killer's victim, unless it was a daemon that decides the ending.
            let is_bystander = !self.stop.has_signalled() && !matches!(turn.command, Command::Daemonized(..));
            if is_bystander && status.signal() == Some(Signal::KILL) {
                turn.act(Action::ForgetOomKills(1));
            }
        }
    }
}
