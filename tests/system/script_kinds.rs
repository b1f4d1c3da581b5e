//! Start scripts stop as they must with drainit's defaults.
//!
//! `REPEAT=50` runs each that often with every core busy, and `ONLY=text` picks the scripts that hold the
//! text. `VERBOSE=1` adds `-v`, shows every stop, and leaves drainit's lines unchecked.

use std::env;
use support::launchers::case::{Case, on_threads};
use support::launchers::{describe, kinds};
use support::setting;

fn assert_all_stop_as_they_must(cases: &[Case]) {
    support::private_network();
    let only = env::var("ONLY").unwrap_or_default();
    let cases: Vec<_> = cases.iter().filter(|case| case.script.contains(&only)).collect();
    let verbose = setting("VERBOSE") == Some(1);
    let times = setting("REPEAT").unwrap_or(1);
    let _load = (times > 1 && !cases.is_empty()).then(support::BusyCores::start);

    let stops = on_threads(16, &cases.repeat(times), |case| {
        let outcome = case.stop_as_written(if verbose { &["-v"] } else { &[] });
        let fault = case.fault(&outcome).or(case.fault_in_log(&outcome).filter(|_| !verbose));
        (fault, describe(&outcome))
    });

    let mut failed = 0;
    for (index, case) in cases.iter().enumerate() {
        let own = || stops.iter().skip(index).step_by(cases.len());
        let faults = own().filter(|(fault, _)| fault.is_some()).count();
        let title = format!("{}: {}", case.shell, case.script.replace('\n', " ⏎ "));
        match own().find_map(|(fault, stop)| Some((fault.as_ref()?, stop))) {
            Some((fault, stop)) => println!("{title}\n    {faults} of {times} failed: {fault}\n    {stop}"),
            None if verbose => println!("{title}\n    {}", stops[index].1),
            None => {}
        }
        failed += usize::from(faults > 0);
    }
    assert!(failed == 0, "{failed} of {} scripts failed", cases.len());
}

#[test]
fn a_correct_script_is_not_harmed() {
    assert_all_stop_as_they_must(kinds::CORRECT_SCRIPTS);
}

#[test]
fn no_time_is_wasted_behind_a_trap() {
    assert_all_stop_as_they_must(kinds::NO_TIME_WASTED);
}

#[test]
fn an_app_that_its_script_has_told_gets_no_second_signal() {
    assert_all_stop_as_they_must(kinds::ONE_SIGNAL);
}

#[test]
fn processes_stop_in_the_right_order() {
    assert_all_stop_as_they_must(kinds::ORDER);
}

#[test]
fn an_apps_output_is_never_broken_or_blocked() {
    assert_all_stop_as_they_must(kinds::OUTPUT);
}

#[test]
fn an_inherited_stop_signal_requests_a_stop() {
    assert_all_stop_as_they_must(kinds::INHERITED_STOP_SIGNAL);
}

#[test]
fn a_crash_during_a_stop_is_logged() {
    assert_all_stop_as_they_must(kinds::CRASHES);
}

#[test]
fn a_sigpipe_during_a_stop_is_logged() {
    assert_all_stop_as_they_must(kinds::BROKEN_PIPES);
}

#[test]
fn a_last_call_is_logged() {
    assert_all_stop_as_they_must(kinds::LAST_CALLS);
}
