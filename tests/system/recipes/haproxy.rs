//! HAProxy with active checks on `--ready`.

use support::recipes::rollout::{Balancer::Haproxy, Init, Rollout};

#[test]
fn a_rolling_restart_loses_no_request() {
    Rollout::run(Haproxy, Init::Drainit).assert_clean();
}

#[test]
fn control_tini_loses_requests() {
    Rollout::run(Haproxy, Init::Tini).assert_lost_posts();
}
