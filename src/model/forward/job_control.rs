//! Job control. The user's shell watches only drainit, so drainit is suspended
//! when COMMAND is, and not before: an editor first restores the terminal.

use crate::config::Peer;
use crate::facts::Time;
use crate::facts::action::Action;
use crate::facts::signal::Signal;
use crate::model::turn::Turn;
use std::time::Duration;

/// An app that has not suspended itself by then has another use for the signal.
const ASKING_LASTS: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct JobControl {
    /// The job-control signal that drainit last got.
    asked: Option<(Signal, Time)>,
    /// COMMAND has been suspended or resumed since the last turn.
    has_news: bool,
}

impl JobControl {
    pub fn ask_to_suspend(&mut self, signal: Signal, now: Time) {
        self.asked = Some((signal, now));
    }

    pub fn forget_asking(&mut self) {
        self.asked = None;
    }

    pub fn command_changed(&mut self) {
        self.has_news = true;
    }

    pub fn follow_command(&mut self, turn: &mut Turn, is_stopping: bool) {
        if turn.place.pid == 1 {
            return;
        }
        let asked = self.asked.filter(|&(_, at)| turn.now < at + ASKING_LASTS).map(|(signal, _)| signal);
        let need_not_wait = turn.command.running().is_none() || turn.config.peer == Some(Peer::DumbInit);
        // In a stop, it is drainit that suspends shells.
        let by_itself = std::mem::take(&mut self.has_news) && turn.place.is_job && !is_stopping;
        let signal = match turn.command.suspended_by() {
            Some(signal) if asked.is_some() || by_itself => asked.unwrap_or(signal),
            _ if need_not_wait && asked.is_some() => Signal::STOP,
            _ => return,
        };
        self.forget_asking();
        // The kernel discards job-control signals in a group that no shell is in charge of.
        turn.act(Action::Suspend(if turn.place.is_job { signal } else { Signal::STOP }));
    }
}
