//! What drainit's tests and benchmarks share.

pub mod agreement;
pub mod clean_stops;
mod command;
mod host;
pub mod image;
pub mod jvm;
pub mod launchers;
mod namespaces;
mod outcome;
mod programs;
pub mod pty;
pub mod real;
pub mod recipes;
mod run;
mod sandbox;
pub mod seeded;
mod setting;
pub mod stress;
pub mod sys;
mod wait;

pub use command::output;
pub use host::Host;
pub use namespaces::{private_network, private_pids, private_tmp};
pub use outcome::Outcome;
pub use programs::{app, drainit, example, project, scratch};
pub use run::Run;
pub use sandbox::Sandbox;
pub use setting::setting;
pub use stress::busy::BusyCores;
pub use wait::eventually;
