//! Readiness over HTTP: the endpoint inside PID 1, and `--probe`, its client.

pub mod endpoint;
mod health;
pub mod probe;
pub mod request;
