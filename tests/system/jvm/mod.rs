//! Looking inside Debian's JVM, and `--finish-jobs` for plain jobs.

mod jobs;
mod obstacles;
mod rehearsal;
mod stuck;
mod tasks;

const FINISH: &str = "drainit -v --deadline 50 --finish-jobs";
