//! Before the stop. Nothing happens here by itself, but for a rehearsal's wait.

use super::timers::Timer;
use super::turn::Turn;
use crate::facts::Time;
use crate::facts::action::Action;
use crate::facts::connection::Traffic;
use crate::facts::note::Note;
use crate::facts::signal::Signal;
use nix::errno::Errno;
use std::time::Duration;

/// How long a rehearsal waits for `--port` to listen, if `--after` is not longer.
const PATIENCE: Duration = Duration::from_secs(120);
/// A COMMAND that dies of SIGINT this soon after a Ctrl-C has died of that.
const MOMENT: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Serving {
    /// A rehearsal is still waiting for the ports to listen.
    awaits_ports: bool,
    /// When the terminal last sent the app a Ctrl-C that requested no stop.
    interrupted_at: Option<Time>,
}

impl Serving {
    pub fn start(turn: &mut Turn) -> Serving {
        let after = turn.config.rehearse;
        let awaits_ports = after.is_some() && !turn.config.ports.numbers.is_empty();
        turn.timers.set(Timer::Rehearsal, if awaits_ports { after.max(Some(PATIENCE)) } else { after });
        turn.timers.set(Timer::PortCheck, awaits_ports.then_some(turn.now));
        Serving { awaits_ports, interrupted_at: None }
    }

    pub fn awaits_ports(&self) -> bool {
        self.awaits_ports
    }

    pub fn ports_checked(&mut self, turn: &mut Turn, traffic: Result<Vec<Traffic>, Errno>) {
        if traffic.as_ref().is_ok_and(|ports| !ports.iter().all(|port| port.listening)) {
            return turn.timers.set(Timer::PortCheck, Some(turn.timers.next_poll(turn.now)));
        }
        let note = |&port| {
            traffic.as_ref().map_or_else(|&errno| Note::PortUnknown(port, errno), |_| Note::Listening(port))
        };
        turn.actions.extend(turn.config.ports.numbers.iter().map(note).map(Action::Note));
        self.awaits_ports = false;
        turn.timers.set(Timer::Rehearsal, turn.config.rehearse);
    }

    pub fn interrupt(&mut self, now: Time) {
        self.interrupted_at = Some(now);
    }

    pub fn was_just_interrupted(&self, now: Time) -> bool {
        self.interrupted_at.is_some_and(|at| now < at + MOMENT)
    }
}

/// The signal that a rehearsal stands in for.
pub fn rehearsed_request(turn: &Turn) -> Option<Signal> {
    let mut signals = [Signal::TERM].into_iter().chain((1..=Signal::RTMAX.0).map(Signal));
    signals.find(|&signal| turn.config.stop_on.has(signal))
}
