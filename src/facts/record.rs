//! What a stop spent its time on, and what it cost.

use super::note::Note;
use super::stage::Stage;
use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub deadline: Option<Duration>,
    /// In order, and without those that the stop did not have.
    pub stages: Vec<(Stage, Duration)>,
    /// The note that says how each hook ended.
    pub hooks: Vec<Note>,
    /// The notes that say that work was cut short, by drainit or by a crash.
    pub cuts: Vec<Note>,
    /// The connections that were quiet but open at the signal. drainit can't tell whether they lost anything.
    pub open_connections: usize,
    /// No request was in flight when the wait for the ports ended.
    pub ports_drained: bool,
    /// The signal had a request or a job to wait for.
    pub awaited_work: bool,
}
