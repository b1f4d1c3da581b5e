//! Before the stop. Nothing happens here by itself.

use crate::facts::Time;
use std::time::Duration;

/// A COMMAND that dies of SIGINT this soon after a Ctrl-C has died of that.
const MOMENT: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Serving {
    /// When the terminal last sent the app a Ctrl-C that requested no stop.
    interrupted_at: Option<Time>,
}

impl Serving {
    pub fn interrupt(&mut self, now: Time) {
        self.interrupted_at = Some(now);
    }

    pub fn was_just_interrupted(&self, now: Time) -> bool {
        self.interrupted_at.is_some_and(|at| now < at + MOMENT)
    }
}
