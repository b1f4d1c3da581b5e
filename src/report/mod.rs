//! What happened → words, as text or JSON.

pub mod ending;
pub mod exec;
pub mod fault;
mod jvm;
pub mod log;
pub mod notes;
mod record;
pub mod rehearsal;
pub mod reporter;
mod survivors;
pub mod termination;
mod verdict;
pub mod words;
