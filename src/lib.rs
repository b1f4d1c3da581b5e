//! The parts of the `drainit` binary. This is not a stable interface.

pub mod cli;
pub mod config;
pub mod facts;
pub mod http;
pub mod launch;
pub mod model;
pub mod ready;
pub mod report;
pub mod supervisor;
pub mod sys;
pub mod text;
