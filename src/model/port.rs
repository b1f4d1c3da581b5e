//! Waiting on `--port`: for it to listen in a rehearsal, and to be idle in a stop.

use super::event::Action;
use super::idle::{self, Busy, History, Traffic};
use super::note::Note;
use super::stop::Phase;
use super::{Model, Time};
use nix::errno::Errno;

/// What the checks have shown of one port.
#[derive(Default)]
pub struct Watch {
    history: History,
    quiet_since: Time,
    busy: Option<Busy>,
}

impl Model<'_> {
    /// Checks start with the request, since their history tells a quiet connection from a busy one.
    pub(super) fn check_port_when_due(&mut self) {
        if !self.ports.is_empty() && self.is_due(Some(self.stop.check_port_at)) {
            self.actions.push(Action::CheckPort);
        }
    }

    pub(super) fn start_draining(&mut self) {
        (self.phase, self.stop.check_port_at) = (Phase::Draining, self.now);
        self.ports.iter_mut().for_each(|watch| (watch.quiet_since, watch.busy) = (self.now, None));
    }

    /// `--signal-by` has come.
    pub(super) fn give_up_on_ports(&mut self) {
        let busy = self.ports.iter().zip(&self.config.ports.numbers);
        let busy = busy.filter_map(|(watch, &port)| Some(Note::PortStillBusy(port, watch.busy?)));
        self.actions.extend(busy.map(Action::Note));
    }

    #[inline(never)]
    pub(super) fn port_checked(&mut self, traffic: Result<Vec<Traffic>, Errno>) {
        self.stop.check_port_at = self.next_poll();
        self.wake_by(self.now);
        let is_serving = matches!(self.phase, Phase::Serving { .. });
        match traffic {
            Ok(traffic) if is_serving && !traffic.iter().all(|port| port.listening) => {}
            traffic if is_serving => {
                let ports = self.config.ports.numbers.iter();
                let note = |&port| {
                    traffic.as_ref().map_or_else(|&e| Note::PortUnknown(port, e), |_| Note::Listening(port))
                };
                self.actions.extend(ports.map(note).map(Action::Note));
                (self.phase, self.stop.check_port_at) = (Phase::Serving { listening: true }, self.now);
            }
            // The next check may well work, so one failure is no news.
            Err(errno) => {
                self.stop.failed_checks += 1;
                if self.stop.failed_checks == 2 {
                    self.note(Note::PortUnknown(self.config.ports.numbers[0], errno));
                    self.stop.signal_by.get_or_insert(
                        self.stop.began + self.config.signal_by_within(self.config.usual_deadline),
                    );
                }
            }
            Ok(traffic) => self.judge_ports(&traffic),
        }
    }

    fn judge_ports(&mut self, traffic: &[Traffic]) {
        let (ports, is_draining) = (&self.config.ports, self.phase == Phase::Draining);
        let mut verdicts = Vec::new();
        for ((watch, traffic), &port) in self.ports.iter_mut().zip(traffic).zip(&ports.numbers) {
            watch.history.record(traffic);
            if watch.busy.is_none() && !traffic.listening && traffic.connections.is_empty() {
                verdicts.push(Note::PortClosed(port));
                continue;
            }
            let before = watch.busy;
            watch.busy = idle::check(ports, traffic, &watch.history, &mut watch.quiet_since, self.now);
            match watch.busy {
                None => verdicts.push(Note::PortIdle { port, open: traffic.open() }),
                Some(busy) if is_draining && before.is_none_or(|before| !before.is_like(busy)) => {
                    self.actions.push(Action::Note(Note::PortBusy(port, busy)))
                }
                Some(_) => {}
            }
            if watch.busy == Some(Busy::Lately) {
                self.stop.check_port_at = self.stop.check_port_at.min(watch.quiet_since + ports.idle);
            }
        }
        if is_draining && verdicts.len() == ports.numbers.len() {
            self.actions.extend(verdicts.into_iter().map(Action::Note));
            self.start_signalling();
        }
    }
}
