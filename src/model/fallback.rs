//! What drainit does after a fault of its own, when the model can't be trusted: little more than tini does.
//! Until then it only watches, to know what is frozen and who has had the signal. Afterwards it allocates nothing.

use super::plan::signal_for_request;
use crate::config::{Config, Deadline, Scope};
use crate::facts::Time;
use crate::facts::action::{Action, Target};
use crate::facts::event::{Event, Origin, Place, Received};
use crate::facts::note::Note;
use crate::facts::process::{Pid, Status};
use crate::facts::progress::Progress;
use crate::facts::signal::Signal;
use std::time::Duration;

/// Another process's child ends without a SIGCHLD to drainit.
const POLL: Duration = Duration::from_millis(20);

pub trait Kernel {
    fn send(&mut self, target: Target, signal: Signal);
    fn exists(&mut self, pid: Pid) -> bool;
}

#[derive(Debug, PartialEq, Eq)]
pub enum Next {
    /// For a signal, or until then.
    Wait(Option<Time>),
    Exit(u8),
    /// The deadline has come, and what ran was killed.
    Killed(u8),
}

pub struct Fallback<'a> {
    config: &'a Config,
    is_pid_1: bool,
    /// Until it is reaped.
    command: Option<Pid>,
    status: Option<Status>,
    /// The first exit among those that were signalled.
    apps_status: Option<Status>,
    /// The exit code, once the model has settled it.
    code: Option<u8>,
    is_childless: bool,
    request: Option<Signal>,
    kill_at: Option<Time>,
    is_signalling: bool,
    has_signalled_command: bool,
    /// Those that may still be stopping, sorted.
    signalled: Vec<Pid>,
    /// Those that drainit has stopped, and the wrappers among them.
    stopped: Vec<Pid>,
    wrappers: Vec<Pid>,
}

impl<'a> Fallback<'a> {
    /// `command` is COMMAND's pid, or the exit code for having none.
    pub fn new(config: &'a Config, place: Place, command: Result<Pid, u8>) -> Fallback<'a> {
        Fallback {
            config,
            is_pid_1: place.pid == 1,
            command: command.ok(),
            status: None,
            apps_status: None,
            // A rehearsal that drainit could not finish has failed.
            code: config.rehearse.map(|_| 1).or(command.err().filter(|_| !config.command.is_empty())),
            is_childless: false,
            request: None,
            kill_at: None,
            is_signalling: false,
            has_signalled_command: false,
            signalled: Vec::new(),
            stopped: Vec::new(),
            wrappers: Vec::new(),
        }
    }

    /// Call it before the model gets the event.
    pub fn see_event(&mut self, now: Time, event: &Event) {
        match *event {
            Event::Received(Received { signal, origin, .. }) if self.config.stop_on.has(signal) => {
                // Whether Ctrl-C requests a stop is for the model to say.
                if !matches!(origin, Origin::Terminal { .. }) && self.request.is_none() {
                    self.request = Some(signal);
                    let is_set = self.config.deadline == Deadline::Set;
                    self.kill_at = self.kill_at.or(is_set.then(|| now + self.config.usual_deadline));
                }
                self.has_signalled_command |= self.request.is_some() && has_reached_command(origin);
            }
            Event::Reaped(pid, status, _) if self.command == Some(pid) => {
                (self.command, self.status) = (None, Some(status));
            }
            Event::Reaped(pid, status @ Status::Exited(_), _) if self.signalled.contains(&pid) => {
                self.apps_status.get_or_insert(status);
            }
            Event::Childless => self.is_childless = true,
            _ => {}
        }
    }

    /// Call it before the action is performed.
    pub fn see_action(&mut self, now: Time, action: &Action) {
        match *action {
            Action::Send(target, Signal::STOP, _) => self.stopped.extend(target.pid()),
            Action::Note(Note::Stopping { request, deadline, kills }) => {
                self.has_signalled_command |= request == Some(Signal::INT) && self.request.is_none();
                self.request = request;
                self.kill_at = deadline.filter(|_| kills).map(|length| now + length);
            }
            Action::Note(Note::Signalling(_)) => self.is_signalling = true,
            Action::Note(Note::Decided { who, progress: Progress::Freezing, .. }) => {
                self.wrappers.push(who.pid)
            }
            Action::Report(ending) if self.config.rehearse.is_none() => self.code = Some(ending.code),
            _ => {}
        }
    }

    /// Call it once a signal has gone out, since sending can fail too.
    pub fn see_sent(&mut self, target: Target, signal: Signal) {
        let Some(pid) = target.pid() else { return };
        if matches!(signal, Signal::CONT | Signal::KILL) {
            self.stopped.retain(|&other| other != pid);
        } else if self.is_signalling && signal != Signal::STOP {
            self.has_signalled_command |= self.command == Some(pid);
            if let Err(at) = self.signalled.binary_search(&pid) {
                self.signalled.insert(at, pid);
            }
        }
    }

    /// Leaves nothing frozen.
    pub fn begin(&mut self, kernel: &mut impl Kernel) {
        let has_signalled = !self.signalled.is_empty();
        if !has_signalled {
            self.deliver_request(kernel);
        }
        for &pid in &self.stopped {
            // A wrapper whose app is stopping would run its next line, or repeat the signal.
            let is_done = has_signalled && self.wrappers.contains(&pid);
            kernel.send(Target::Child(pid), if is_done { Signal::KILL } else { Signal::CONT });
            self.has_signalled_command |= is_done && self.command == Some(pid);
        }
    }

    /// Takes an event in the model's place.
    pub fn step(&mut self, now: Time, event: &Event, kernel: &mut impl Kernel) {
        let was_requested = self.request.is_some();
        self.see_event(now, event);
        let &Event::Received(Received { signal, origin, .. }) = event else { return };
        let passed_on = match self.config.stop_on.has(signal) {
            true => signal_for_request(self.config, signal).filter(|_| was_requested),
            false => self.config.rewrite(signal),
        };
        if let Some(signal) = passed_on.filter(|_| !has_reached_command(origin)) {
            kernel.send(self.target(), signal);
        }
    }

    /// Call it when all news is in.
    pub fn next(&mut self, now: Time, kernel: &mut impl Kernel) -> Next {
        self.signalled.retain(|&pid| kernel.exists(pid));
        if self.signalled.is_empty() {
            self.deliver_request(kernel);
        }
        // Only PID 1 can signal daemons without reading the tree.
        let has_daemons = self.config.follow
            && (self.is_pid_1 || self.request.is_none())
            && self.status == Some(Status::Exited(0))
            && !self.is_childless;
        let is_pausing = self.config.command.is_empty() && self.request.is_none();
        if self.command.is_none() && self.signalled.is_empty() && !has_daemons && !is_pausing {
            return Next::Exit(self.exit_code());
        }
        if self.kill_at.is_some_and(|at| now >= at) {
            let signalled = self.signalled.iter().map(|&pid| Target::Child(pid));
            signalled.chain([self.target()]).for_each(|target| kernel.send(target, Signal::KILL));
            return Next::Killed(if self.request.is_some() {
                Signal::KILL.exit_code()
            } else {
                self.exit_code()
            });
        }
        Next::Wait(if self.signalled.is_empty() { self.kill_at } else { Some(now + POLL) })
    }

    fn deliver_request(&mut self, kernel: &mut impl Kernel) {
        if let Some(request) = self.request.filter(|_| !self.has_signalled_command) {
            self.has_signalled_command = true;
            kernel.send(self.target(), signal_for_request(self.config, request).unwrap_or(Signal::TERM));
        }
    }

    fn target(&self) -> Target {
        match self.command {
            Some(pid) if self.config.scope == Scope::Group => Target::Group(pid),
            Some(pid) => Target::Child(pid),
            None if self.signalled.is_empty() => Target::Everyone,
            None => Target::Child(self.signalled[0]),
        }
    }

    /// A COMMAND that died of the stop may have been only the app's wrapper.
    fn exit_code(&self) -> u8 {
        let is_wrappers = self.request.is_some()
            && matches!(self.status.and_then(Status::signal), Some(Signal::TERM | Signal::KILL));
        let code = self.apps_status.filter(|_| is_wrappers).or(self.status).map_or(0, Status::code);
        self.code.unwrap_or(if self.config.success.contains(&code) { 0 } else { code })
    }
}

fn has_reached_command(origin: Origin) -> bool {
    matches!(origin, Origin::Terminal { command_got_it: true } | Origin::Everyone)
}
