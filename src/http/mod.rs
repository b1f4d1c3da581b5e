//! The HTTP client of hooks and `--health`. It runs in a child process, so it may wait as long as it likes.

mod client;
pub mod dns;
pub mod exchange;
mod hosts;
pub mod template;
