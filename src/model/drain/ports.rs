//! Waiting for the app's ports to drain.

use super::idle::{self, History};
use crate::facts::Time;
use crate::facts::connection::{Busy, Traffic};
use crate::facts::note::Note;
use crate::model::timers::Timer;
use crate::model::turn::Turn;

pub struct Ports(Vec<Port>);

/// What the checks have shown of one port.
#[derive(Default)]
struct Port {
    number: u16,
    history: History,
    last_request: Time,
    is_between_requests: bool,
    open: usize,
    quiet_since: Time,
    busy: Option<Busy>,
}

impl Ports {
    /// Checks start with the request, since their history tells a quiet connection from a busy one.
    pub fn watch(turn: &mut Turn) -> Ports {
        let numbers = &turn.config.ports.numbers;
        turn.timers.set(Timer::PortCheck, numbers.first().map(|_| turn.now));
        Ports(numbers.iter().map(|&number| Port { number, ..Port::default() }).collect())
    }

    /// The quiet time counts from here.
    pub fn start_waiting(&mut self, turn: &mut Turn) {
        self.0.iter_mut().for_each(|port| (port.quiet_since, port.busy) = (turn.now, None));
        turn.timers.set(Timer::PortCheck, Some(turn.now));
    }

    /// Returns whether the wait is over. Until it has begun, a check is only remembered.
    pub fn checked(&mut self, turn: &mut Turn, traffic: &[Traffic], is_waiting: bool) -> bool {
        let settings = &turn.config.ports;
        let mut drained = Vec::new();
        for (port, traffic) in self.0.iter_mut().zip(traffic) {
            let flow = port.history.record(traffic);
            (port.is_between_requests, port.open) = (flow.is_between_requests, traffic.open());
            if flow.has_news {
                port.last_request = turn.now;
            }
            let before = port.busy;
            if before.is_none() && !traffic.listening && traffic.connections.is_empty() {
                drained.push(Note::PortClosed(port.number));
                continue;
            }
            port.busy = idle::check(settings, traffic, &port.history, &mut port.quiet_since, turn.now);
            let Some(busy) = port.busy else {
                drained.push(Note::PortIdle { port: port.number, open: port.open });
                continue;
            };
            if is_waiting && before.is_none_or(|before| !before.is_like(busy)) {
                turn.note(Note::PortBusy(port.number, busy));
            }
            if busy == Busy::Lately {
                turn.timers.set_by(Timer::PortCheck, port.quiet_since + settings.idle);
            }
        }
        let is_over = is_waiting && drained.len() == self.0.len();
        drained.into_iter().filter(|_| is_over).for_each(|note| turn.note(note));
        is_over
    }

    pub fn last_request(&self) -> Time {
        self.0.iter().map(|port| port.last_request).max().unwrap_or_default()
    }

    pub fn are_between_requests(&self) -> bool {
        self.0.iter().all(|port| port.is_between_requests)
    }

    pub fn note_lull(&self, turn: &mut Turn) {
        self.0.iter().for_each(|port| turn.note(Note::PortLull { port: port.number, open: port.open }));
    }

    pub fn give_up(&self, turn: &mut Turn) {
        for port in &self.0 {
            port.busy.into_iter().for_each(|busy| turn.note(Note::PortStillBusy(port.number, busy)));
        }
    }
}
