//! When a rehearsal's stop comes: once the app is up, and `--load` is under way.

use crate::facts::Time;
use crate::facts::action::Action;
use crate::facts::connection::Traffic;
use crate::facts::note::Note;
use crate::facts::signal::Signal;
use crate::model::timers::Timer;
use crate::model::turn::Turn;
use nix::errno::Errno;
use std::time::Duration;

/// How long a rehearsal waits for `--port` to listen, if `--after` is not longer.
const PATIENCE: Duration = Duration::from_secs(120);
/// The load's head start. With `--port` it ends soon after the load is seen to connect, so it can be longer.
const LEAD: Duration = Duration::from_secs(1);
const LEAD_WITH_PORTS: Duration = Duration::from_secs(5);
/// From a connection to its request.
const MOMENT: Duration = Duration::from_millis(100);

/// What the stop waits for. `Timer::Rehearsal` bounds each wait.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Cue {
    Ports,
    #[default]
    After,
    /// With the number of connections that were open before the load.
    Load(Option<usize>),
}

impl Cue {
    pub fn first(turn: &mut Turn) -> Cue {
        let after = turn.config.rehearse;
        let awaits_ports = after.is_some() && !turn.config.ports.numbers.is_empty();
        turn.timers.set(Timer::Rehearsal, if awaits_ports { after.max(Some(PATIENCE)) } else { after });
        turn.timers.set(Timer::PortCheck, awaits_ports.then_some(turn.now));
        if awaits_ports { Cue::Ports } else { Cue::After }
    }

    /// Starts the load if that comes next, and says whether it did.
    pub fn start_load(&mut self, turn: &mut Turn) -> bool {
        if *self != Cue::After || turn.config.load.is_none() {
            return false;
        }
        let has_ports = !turn.config.ports.numbers.is_empty();
        if has_ports {
            turn.act(Action::CheckPorts);
        }
        turn.act(Action::RunLoad);
        turn.timers.set(Timer::Rehearsal, Some(turn.now + if has_ports { LEAD_WITH_PORTS } else { LEAD }));
        *self = Cue::Load(None);
        true
    }

    pub fn ports_checked(&mut self, turn: &mut Turn, traffic: Result<Vec<Traffic>, Errno>) {
        let ports = traffic.as_deref().unwrap_or_default();
        let stop_at: Option<Time> = match self {
            Cue::Load(before) => {
                let open = ports.iter().map(|port| port.open() + port.unaccepted as usize).sum();
                let has_closed = before.is_some() && ports.iter().any(|port| port.closed_lately);
                (open > *before.get_or_insert(open) || has_closed).then_some(turn.now + MOMENT)
            }
            _ if !ports.iter().all(|port| port.listening) => None,
            _ => {
                for &port in &turn.config.ports.numbers {
                    turn.note(
                        traffic
                            .as_ref()
                            .map_or_else(|&errno| Note::PortUnknown(port, errno), |_| Note::Listening(port)),
                    );
                }
                *self = Cue::After;
                turn.config.rehearse
            }
        };
        match stop_at {
            Some(at) => turn.timers.set(Timer::Rehearsal, Some(at)),
            None => turn.timers.set(Timer::PortCheck, Some(turn.timers.next_poll(turn.now))),
        }
    }
}

/// The signal that a rehearsal stands in for.
pub fn request(turn: &Turn) -> Option<Signal> {
    let mut signals = [Signal::TERM].into_iter().chain((1..=Signal::RTMAX.0).map(Signal));
    signals.find(|&signal| turn.config.stop_on.has(signal))
}
