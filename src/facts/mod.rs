//! Plain data that every other part shares. It imports none of them.

pub mod action;
pub mod connection;
pub mod ending;
pub mod event;
pub mod http;
pub mod jvm;
pub mod load;
pub mod note;
pub mod process;
pub mod progress;
pub mod readiness;
pub mod record;
pub mod signal;
pub mod stage;
pub mod tree;
pub mod verdict;

/// Time since drainit started.
pub type Time = std::time::Duration;
