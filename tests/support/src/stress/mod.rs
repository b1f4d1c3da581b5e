//! Trees of many processes, and loads on drainit itself.

pub mod busy;
pub mod loads;
pub mod subject;
pub mod tiny;
