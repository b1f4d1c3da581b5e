//! Under load the deadline holds, and memory is flat or linear. `scripts/bench load` has the exact figures.

use super::turn;
use std::time::Instant;
use support::stress::loads::{self, DEADLINE, Load};
use support::stress::subject::{PLACES, Place, Subject};
use support::stress::tiny;

fn assert_keeps_the_deadline(load: Load, places: &[Place]) {
    let (sandbox, _turn) = (tiny::sandbox(), turn());
    let file_kb = support::drainit().metadata().unwrap().len() / 1024;
    for &place in places {
        let (subject, pressure) = load.start(&sandbox, place);
        let requested = Instant::now();
        subject.signal(libc::SIGTERM);
        subject.run.wait_for("drainit: killed");
        let took = requested.elapsed();
        let ended = subject.finish();
        ended.check_ending(&[137]).unwrap();
        assert!((DEADLINE..DEADLINE * 5).contains(&took), "{place:?}: {took:?}");
        let peak = pressure.peak_kb();
        assert!(peak < file_kb + 512 + load.processes, "{place:?}: {peak} kB");
        if load.name != loads::ORPHANS.name {
            ended.require(ended.who_said("term").contains(&ended.who_said("ready")[0]), "no TERM").unwrap();
        }
    }
}

#[test]
fn a_hundred_thousand_orphans() {
    assert_keeps_the_deadline(loads::ORPHANS, &[Place::Pid1]);
}

#[test]
fn a_flood_of_signals() {
    assert_keeps_the_deadline(loads::SIGNALS, &PLACES);
}

#[test]
fn a_tree_of_a_thousand() {
    assert_keeps_the_deadline(loads::TREE, &PLACES);
}

#[test]
fn a_tree_of_ten_thousand() {
    assert_keeps_the_deadline(loads::HUGE_TREE, &PLACES);
}

#[test]
fn a_chain_a_thousand_deep() {
    assert_keeps_the_deadline(loads::CHAIN, &PLACES);
}

#[test]
fn an_app_that_keeps_forking() {
    assert_keeps_the_deadline(loads::FORKS, &PLACES);
}

#[test]
fn a_flooded_readiness_port() {
    assert_keeps_the_deadline(loads::PROBES, &PLACES);
}

#[test]
fn large_trees_of_apps_that_do_stop_lose_nothing() {
    let (sandbox, _turn) = (tiny::sandbox(), turn());
    for (script, apps) in [
        ("for i in $(seq 1000); do $APP & done; wait; tiny say next", 1000),
        ("nest 1000 $APP; tiny say next", 1),
        ("tiny workers 1000 catch say ready serve say done exit 7; tiny say next", 1),
    ] {
        for place in PLACES {
            let subject = Subject::ready(&sandbox, place, "--deadline 60", ("dash", script));
            subject.wait_for_apps(apps);
            subject.stop().check_clean(&[7]).unwrap();
        }
    }
}
