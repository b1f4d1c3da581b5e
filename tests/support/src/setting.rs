//! The variables that make a test longer, or repeat it.

use std::str::FromStr;

/// A number from the environment.
pub fn setting<T: FromStr>(name: &str) -> Option<T> {
    std::env::var(name).ok().map(|value| value.parse().unwrap_or_else(|_| panic!("{name} is no number")))
}
