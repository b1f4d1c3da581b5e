//! Runs a property on many seeds. `TEST_RUNS` says how many, and `TEST_SEED` which comes first.

use crate::setting;
use fastrand::Rng;
use std::panic::{RefUnwindSafe, catch_unwind};

pub fn first_seed() -> u64 {
    setting("TEST_SEED").unwrap_or(0)
}

pub fn runs(usually: u64) -> u64 {
    setting("TEST_RUNS").unwrap_or(usually)
}

/// The seeds are the same each time unless a variable is set, so that CI can't fail by chance.
pub fn for_seeds(usual_runs: u64, property: impl Fn(&mut Rng) + RefUnwindSafe) {
    for seed in first_seed()..first_seed() + runs(usual_runs) {
        let held = catch_unwind(|| property(&mut Rng::with_seed(seed)));
        assert!(held.is_ok(), "repeat this with TEST_SEED={seed} TEST_RUNS=1");
    }
}

pub fn pick<T: Clone>(rng: &mut Rng, among: &[T]) -> T {
    among[rng.usize(..among.len())].clone()
}

pub fn one_in(rng: &mut Rng, times: u32) -> bool {
    rng.u32(..times) == 0
}
