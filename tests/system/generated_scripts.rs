//! Generated start scripts, under drainit and under tini.
//!
//! `SCRIPTS=10000` sets how many, and `SEED=N` the first. `VERBOSE=1` adds `-v` and shows every stop, so
//! `SEED=N SCRIPTS=1 VERBOSE=1` replays one. tini's outcomes are kept in target/tmp/tini-outcomes.

use support::launchers::generator::{Tally, Trial};
use support::{Host, setting};

/// About one script in sixty can't be told from a job, so a small sample may well hold a few.
fn clean_percent(scripts: usize) -> usize {
    if scripts >= 5000 { 98 } else { 95 }
}

fn trials(usual_count: u64, init: &[&str]) -> Vec<Trial> {
    let first = setting("SEED").unwrap_or(0);
    Trial::run_all(Host::Linux, first..first + setting("SCRIPTS").unwrap_or(usual_count), init)
}

#[test]
fn none_is_worse_than_under_tini_and_nearly_all_stop_cleanly() {
    let verbose = setting("VERBOSE") == Some(1);
    let trials = trials(150, if verbose { &["drainit", "-v"] } else { &["drainit"] });
    let tally = Tally::of(&trials);
    if verbose {
        trials.iter().for_each(|trial| println!("{trial}"));
    } else {
        println!("{}", tally.failures());
    }
    println!("{tally}");

    assert!(tally.correct.failures.is_empty(), "a block is not what it is declared to be");
    assert!(tally.clean_under_tini.failures.is_empty(), "some stops are worse than under tini");
    let rest = &tally.lost_under_tini;
    let percent = clean_percent(rest.scripts);
    assert!(100 * rest.passed() >= percent * rest.scripts, "fewer than {percent}% stop cleanly");
}

/// Each needs a part of a rule that few other scripts do.
#[test]
fn rare_shapes_stop_cleanly() {
    let seeds = [299, 502, 1520, 2100, 13647, 18092];
    let trials = Trial::run_all(support::Host::Linux, seeds.into_iter(), &["drainit"]);
    let failures = Tally::of(&trials).failures();
    assert!(failures.is_empty(), "{failures}");
}

/// The control: tini's results are no matter of luck, and the oracle sees its losses.
#[test]
fn tini_is_no_worse_than_itself() {
    let trials = trials(40, &["tini-static"]);
    let mut tally = Tally::of(&trials);
    let lost = std::mem::take(&mut tally.lost_under_tini);
    let failures = tally.failures();
    assert!(failures.is_empty(), "{failures}");
    assert!(lost.passed() < lost.failures.len(), "tini lost work in only {} scripts", lost.failures.len());
    println!(
        "{} clean both times, {} not clean, {} clean by luck",
        tally.clean_under_tini.scripts,
        lost.failures.len(),
        lost.passed()
    );
}
