//! The start scripts that need root or an unusual program, and all of them beside tini.

use support::clean_stops::{DRAINIT, all_scripts, assert_all_stop_cleanly, runs_anywhere};
use support::launchers::case::{GRACE, in_parallel};
use support::launchers::common::COMMON;

#[test]
fn start_scripts_that_switch_users_or_need_other_shells_stop_cleanly() {
    assert_all_stop_cleanly(
        &all_scripts().into_iter().filter(|case| !runs_anywhere(case)).collect::<Vec<_>>(),
    );
}

/// It is also the control: it shows that a loss would be noticed.
#[test]
fn drainit_loses_nothing_where_tini_loses_nothing() {
    let cases = all_scripts();
    let clean_under_tini = in_parallel(&cases, |case| {
        let outcome = case.stop(&["tini-static", "--"]);
        let clean = case.loss(&outcome).is_none() && outcome.took < GRACE;
        if clean {
            let ours = case.stop(DRAINIT);
            assert_eq!((case.loss(&ours), ours.code), (None, outcome.code), "{}: {ours:#?}", case.script);
        }
        clean
    });
    // Whether a logger gets the last line is a race under tini.
    let common = clean_under_tini[..COMMON.len()].iter().filter(|clean| **clean).count();
    assert!((4..=6).contains(&common), "{common}");
}
