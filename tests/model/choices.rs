//! The random choices behind a world, as a list of numbers that proptest can shrink.
//! A zero always makes the simplest choice, and so does a list that has run out.

use proptest::prelude::{any, prop};
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestError, TestRunner};
use support::seeded::{first_seed, runs};

/// Enough for the deepest script, with its settings and events.
const LENGTH: usize = 256;

pub struct Choices<'a>(std::slice::Iter<'a, u16>);

impl Choices<'_> {
    /// From 0 up to the limit, which is left out.
    pub fn below(&mut self, limit: u64) -> u64 {
        (u64::from(self.0.next().copied().unwrap_or(0)) * limit) >> u16::BITS
    }

    pub fn one_in(&mut self, times: u64) -> bool {
        self.below(times) == times - 1
    }

    pub fn pick<T: Clone>(&mut self, among: &[T]) -> T {
        among[self.below(among.len() as u64) as usize].clone()
    }
}

/// Runs `test` on many lists, the same ones each time unless `TEST_SEED` is set. It fails with the
/// message for the simplest list that it can find to fail.
pub fn for_all(usual_runs: u64, test: impl Fn(&mut Choices) -> Result<(), String>) {
    let config = Config {
        cases: runs(usual_runs) as u32,
        rng_seed: RngSeed::Fixed(first_seed()),
        failure_persistence: None,
        max_shrink_iters: 20_000,
        ..Config::default()
    };
    let lists = prop::collection::vec(any::<u16>(), LENGTH);
    let result = TestRunner::new(config)
        .run(&lists, |list| test(&mut Choices(list.iter())).map_err(TestCaseError::fail));
    if let Err(TestError::Fail(reason, _) | TestError::Abort(reason)) = result {
        panic!("{reason}");
    }
}
