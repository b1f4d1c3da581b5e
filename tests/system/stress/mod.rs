//! Real processes in great numbers: stops at random moments, and stops under load.
//! `STOPS=10000` makes that many random stops, and `SEED=N` draws others.
//! They fill the CPUs or the pid space, so scripts/test runs them after all other tests.

mod busy_launchers;
mod random_moments;
mod under_load;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// One test at a time: each fills the CPUs, and the machine may have only 32,768 pids.
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}
