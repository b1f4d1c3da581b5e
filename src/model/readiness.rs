//! Whether the app is ready. Each probe is judged afresh, and only a change is noted.

use crate::config::Config;
use crate::facts::http::Reply;
use crate::facts::note::Note;
use crate::facts::readiness::{Readiness, Unready};
use nix::errno::Errno;

/// What is known at the time of a probe.
pub struct Signs<'a> {
    pub is_stopping: bool,
    pub is_listening: &'a dyn Fn(u16) -> Result<bool, Errno>,
    /// What `--health` has answered, if it has been asked.
    pub health: Option<Reply>,
}

#[derive(Default)]
pub struct Judge {
    has_served: bool,
    last_fault: Option<Unready>,
    has_been_blind: bool,
}

impl Judge {
    /// `None` if it depends on `--health`, which has yet to answer.
    pub fn judge(&mut self, config: &Config, signs: Signs, notes: &mut Vec<Note>) -> Option<Readiness> {
        if signs.is_stopping {
            return Some(Readiness::Stopping);
        }
        let mut is_listening = |port| {
            (signs.is_listening)(port).unwrap_or_else(|errno| {
                if !std::mem::replace(&mut self.has_been_blind, true) {
                    notes.push(Note::PortUnknown(port, errno));
                }
                true
            })
        };
        let fault = match config.ports.numbers.iter().find(|&&port| !is_listening(port)) {
            Some(&port) => Some(Unready::NotListening(port)),
            None if config.health.is_none() => None,
            None => Some(signs.health?).filter(|reply| !reply.is_success()).map(Unready::Unhealthy),
        };
        let before = std::mem::replace(&mut self.last_fault, fault);
        if fault != before {
            let was_ready = self.has_served && before.is_none();
            notes.push(fault.map_or(Note::Ready, |why| Note::Unready { why, was_ready }));
        }
        self.has_served |= fault.is_none();
        Some(match fault {
            None => Readiness::Serving,
            Some(_) if self.has_served => Readiness::Failing,
            Some(_) => Readiness::Starting,
        })
    }
}
