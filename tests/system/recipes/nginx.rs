//! nginx with passive checks, and the upstream removed a second late.

use std::time::Duration;
use support::recipes::rollout::{Balancer::Nginx, Init, Rollout};

#[test]
fn a_rolling_restart_with_keep_alive_loses_no_request() {
    Rollout::run(Nginx { keep_alive: true }, Init::Drainit).assert_clean();
}

#[test]
fn a_rolling_restart_without_keep_alive_loses_no_request() {
    Rollout::run(Nginx { keep_alive: false }, Init::Drainit).assert_clean();
}

#[test]
fn control_tini_loses_requests() {
    Rollout::run(Nginx { keep_alive: true }, Init::Tini).assert_lost_posts();
}

#[test]
fn control_a_sleep_that_is_too_short_loses_requests() {
    Rollout::run(Nginx { keep_alive: false }, Init::Sleep(Duration::from_millis(500))).assert_lost_posts();
}
