//! What is settled when a stop begins, and holds until its end.

use super::turn::Turn;
use crate::config::{Config, Deadline};
use crate::facts::Time;
use crate::facts::signal::Signal;
use std::time::Duration;

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub began: Time,
    /// `None` after COMMAND's own exit.
    pub request: Option<Signal>,
    /// What apps get.
    pub signal: Signal,
    /// Known servers get the signal that drains them in its place.
    pub fits_servers: bool,
    /// From the beginning to the deadline.
    pub length: Option<Duration>,
    /// Whether the deadline ends the app, and does not only report it.
    pub kills: bool,
}

impl Plan {
    pub fn new(turn: &Turn, request: Option<Signal>) -> Plan {
        let (config, place) = (turn.config, turn.place);
        let has_platform = config.on_platform || place.pid == 1 || place.parent <= 1;
        // A guess kills only where no platform would, or where `--post-stop` could not run after it.
        let leaves_it_to_platform = config.deadline == Deadline::Guessed
            && request.is_some()
            && has_platform
            && config.rehearse.is_none()
            && config.post_stop.is_none();
        Plan {
            began: turn.now,
            request,
            signal: request
                .and_then(|request| signal_for_request(config, request))
                .or(signal_for_request(config, Signal::TERM))
                .unwrap_or(Signal::TERM),
            fits_servers: config.stop_signal.is_none()
                && config.peer.is_none()
                && config.rewrite(Signal::TERM) == Some(Signal::TERM),
            length: (config.deadline != Deadline::Never || request.is_none())
                .then_some(config.usual_deadline),
            kills: !leaves_it_to_platform,
        }
    }

    pub fn deadline(&self) -> Option<Time> {
        self.length.map(|length| self.began + length)
    }

    /// The request, if a shell may have a trap on it that its signal masks don't show.
    pub fn trapped_request(&self, config: &Config) -> Option<Signal> {
        self.request.filter(|&request| request != Signal::TERM && config.rewrite(request) == Some(request))
    }

    /// When `--dump-signal` is sent.
    pub fn dump_at(&self, config: &Config) -> Option<Time> {
        let length = self.length.filter(|_| config.dump_signal.is_some())?;
        Some(self.began + length - (length / 5).min(Duration::from_secs(1)))
    }
}

/// What apps get for a request by this signal.
pub fn signal_for_request(config: &Config, request: Signal) -> Option<Signal> {
    // An image's inherited STOPSIGNAL is meant for another program.
    config.stop_signal.or(config.rewrite(if config.stop_on.has(request) { request } else { Signal::TERM }))
}
