//! Start scripts that nobody wrote: nested from building blocks by a seed, and stopped under drainit and tini.

mod blocks;
mod oracle;
mod script;
mod tally;
mod trial;

pub use script::Script;
pub use tally::Tally;
pub use trial::{Trial, stop_once};
