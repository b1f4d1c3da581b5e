//! Start scripts stop cleanly with no option but a deadline. `REPEAT=100` runs each that often.

mod endings;

use support::launchers::case::{Case, GRACE, in_parallel};
use support::launchers::common::COMMON;
use support::launchers::others::OTHERS;

const DRAINIT: &[&str] = &["drainit", "--deadline", "6", "--"];

fn repeat() -> usize {
    std::env::var("REPEAT").map_or(2, |times| times.parse().unwrap())
}

fn assert_all_stop_cleanly(cases: &[Case]) {
    let _load = support::BusyCores::start();
    let faults = in_parallel(&cases.repeat(repeat()), |case| {
        let outcome = case.stop(DRAINIT);
        let wrong_code = case.code.is_some_and(|code| code != outcome.code).then(|| "wrong code".to_owned());
        let spoke = outcome.stderr.contains("drainit:").then(|| "not silent".to_owned());
        let fault = case.loss(&outcome).or(wrong_code).or(spoke)?;
        Some(format!("{fault}: {} `{}`: {outcome:#?}", case.shell, case.script))
    });
    let faults: Vec<_> = faults.into_iter().flatten().collect();
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn the_common_scripts_stop_cleanly() {
    assert_all_stop_cleanly(COMMON);
}

#[test]
fn other_kinds_of_script_stop_cleanly() {
    assert_all_stop_cleanly(OTHERS);
}

#[test]
fn other_endings_and_signals_go_as_they_should() {
    let _load = support::BusyCores::start();
    in_parallel(&endings::ENDINGS.repeat(repeat()), |assertions| assertions());
}

/// It is also the control: it shows that a loss would be noticed.
#[test]
fn drainit_loses_nothing_where_tini_loses_nothing() {
    let cases = [COMMON, OTHERS].concat();
    let clean_under_tini = in_parallel(&cases, |case| {
        let outcome = case.stop(&["tini-static", "--"]);
        let clean = case.loss(&outcome).is_none() && outcome.took < GRACE;
        if clean {
            let ours = case.stop(DRAINIT);
            assert_eq!((case.loss(&ours), ours.code), (None, outcome.code), "{}: {ours:#?}", case.script);
        }
        clean
    });
    assert_eq!(clean_under_tini[..COMMON.len()].iter().filter(|clean| **clean).count(), 6);
}
