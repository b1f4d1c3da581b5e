//! Start scripts, and what a clean stop of each looks like.

pub mod case;
pub mod common;
mod fixtures;
pub mod generator;
pub mod kinds;
pub mod others;
mod platform;

/// A number from the environment.
pub fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().unwrap_or_else(|_| panic!("{name} is no number")))
}

/// An outcome in a few indented lines, for a failure's message.
pub fn describe(outcome: &crate::Outcome) -> String {
    let events = outcome.events.lines().collect::<Vec<_>>().join(", ");
    let stderr: String = outcome.stderr.lines().map(|line| format!("\n      {line}")).collect();
    format!("exit {} after {:.1?}: {events}{stderr}", outcome.code, outcome.took)
}
