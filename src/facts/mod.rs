//! Plain data that every other part shares. It imports none of them.

pub mod action;
pub mod connection;
pub mod ending;
pub mod event;
pub mod http;
pub mod note;
pub mod process;
pub mod progress;
pub mod signal;
pub mod tree;

/// Time since drainit started.
pub type Time = std::time::Duration;
