//! What a part of the model gets to work with while it takes one event.

use super::command::Command;
use super::record::Recorder;
use super::timers::{LONGEST_PAUSE, SHORTEST_LOOK, Timer, Timers};
use crate::config::Config;
use crate::facts::Time;
use crate::facts::action::{Action, Target};
use crate::facts::event::Place;
use crate::facts::note::Note;
use crate::facts::signal::Signal;
use crate::facts::stage::Stage;

pub struct Turn<'a> {
    pub config: &'a Config,
    pub place: Place,
    pub now: Time,
    pub command: &'a Command,
    /// drainit has no descendant.
    pub childless: bool,
    pub timers: &'a mut Timers,
    pub recorder: &'a mut Recorder,
    pub actions: Vec<Action>,
}

impl Turn<'_> {
    pub fn act(&mut self, action: Action) {
        self.actions.push(action);
    }

    pub fn note(&mut self, note: Note) {
        self.recorder.add(&note);
        self.act(Action::Note(note));
    }

    /// The record counts the time from now for this stage.
    pub fn enter(&mut self, stage: Stage) {
        self.recorder.enter(Some(stage), self.now);
    }

    pub fn send(&mut self, target: Target, signal: Signal) {
        self.act(Action::Send(target, signal, None));
    }

    pub fn scan_by(&mut self, at: Time) {
        self.timers.set_by(Timer::Scan, at);
    }

    pub fn scan_now(&mut self) {
        self.scan_by(self.now);
    }

    /// For a wait that ends as soon as another process has had the CPU. The longer it lasts, the less
    /// often drainit looks, since the two may share a quota.
    pub fn look_again(&mut self, since: Time) {
        self.scan_by(self.now + SHORTEST_LOOK.max(self.now.saturating_sub(since) / 4));
    }

    /// For a wait that no event ends.
    pub fn poll(&mut self) {
        self.scan_by(self.timers.next_poll(self.now));
    }

    /// For a wait that nearly always ends with an event.
    pub fn poll_slowly(&mut self) {
        self.scan_by(self.now + LONGEST_PAUSE);
    }

    pub fn tick_again(&mut self) {
        self.timers.set_by(Timer::Tick, self.now);
    }

    /// COMMAND's process group, unless drainit is in it too.
    pub fn commands_group(&self) -> Option<Target> {
        self.command.who().filter(|_| self.place.terminal_group.is_none()).map(|who| Target::Group(who.pid))
    }
}
