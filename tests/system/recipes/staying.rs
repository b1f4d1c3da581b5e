//! Clients that stay connected and go on sending. `STOPS=100` makes each test that many stops.

use std::time::Duration;
use support::recipes::rollout::tini_with_sleep;
use support::recipes::staying::{NODE, PYTHON, Scene, Stop};

const DRAINIT: &str = "drainit --port 8080,8082 --deadline 60 --signal-by 6 --";

fn stops(init: &str, server: &str, usually: usize) -> (usize, Vec<Stop>) {
    let stops = Scene { init, server, keep_alive: true }.stops(support::setting("STOPS").unwrap_or(usually));
    let total = |count: fn(&Stop) -> usize| stops.iter().map(count).sum::<usize>();
    let (answered, lost, unread) = (total(|it| it.answered), total(|it| it.lost), total(|it| it.unaccepted));
    println!("{server}: {} stops, {answered} answered, {lost} lost, {unread} never read", stops.len());
    (lost, stops)
}

#[track_caller]
fn assert_nothing_lost(init: &str, server: &str) {
    for stop in stops(init, server, 4).1 {
        assert_eq!(stop.lost, 0, "{stop:#?}");
        stop.outcome.assert_ends(143, &["between requests on port 8080, with 2", "on port 8082, with 2"]);
    }
}

#[test]
fn node_loses_no_request_that_it_has_accepted() {
    assert_nothing_lost(DRAINIT, NODE);
}

#[test]
fn nor_does_a_threaded_server_behind_a_shell() {
    assert_nothing_lost(&format!("{DRAINIT} sh -c '\"$@\"; true' sh"), PYTHON);
}

#[test]
fn control_a_fixed_sleep_ends_in_mid_request() {
    assert!(stops(&tini_with_sleep(Duration::from_millis(500)), NODE, 18).0 > 0);
}
