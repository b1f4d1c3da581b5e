//! Start scripts, and what a clean stop of each looks like.

pub mod case;
pub mod common;
mod fixtures;
pub mod generator;
pub mod kinds;
pub mod others;
mod platform;

/// An outcome in a few indented lines, for a failure's message.
pub fn describe(outcome: &crate::Outcome) -> String {
    let events = outcome.events.lines().collect::<Vec<_>>().join(", ");
    let stderr: String = outcome.stderr.lines().map(|line| format!("\n      {line}")).collect();
    format!("exit {} after {:.1?}: {events}{stderr}", outcome.code, outcome.took)
}
