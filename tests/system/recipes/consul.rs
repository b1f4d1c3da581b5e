//! Consul as a service registry, with access control on. Debian 12 has no Consul, so it comes from conda-forge.

use support::real::conda;
use support::recipes::host::Host;
use support::{Outcome, eventually};

const TOKEN: &str = "0f7d1c52-6a3b-4e58-9c21-5b8e7a4d3f60";

/// Stops a registered server. Returns how it ended, and whether Consul still has it.
fn stop_a_service(init: &str, token: &str) -> (Outcome, bool) {
    let consul = conda("consul=1.7.3").join("bin/consul");
    let host = Host::for_recipe("consul").with("CONSUL_HTTP_ADDR", "localhost:8500").with("PORT", 8080);
    let settings = format!(
        r#"disable_update_check = true
        acl {{ enabled = true, default_policy = "deny", tokens {{ master = "{TOKEN}", agent = "{TOKEN}" }} }}"#
    );
    let _agent =
        host.start_until("Synced node info", &[consul.to_str().unwrap(), "agent", "-dev", "-hcl", &settings]);
    let ask = |words: &[&str]| {
        let token = format!("CONSUL_HTTP_TOKEN={TOKEN}");
        host.start(&[&[&*token, consul.to_str().unwrap()], words].concat()).finish()
    };
    let is_listed = || ask(&["catalog", "services"]).stdout.contains("orders");
    let register = ["services", "register", "-name=orders", "-id=orders:1", "-port=8080"];
    eventually("the service to be listed", || (ask(&register).code == 0 && is_listed()).then_some(()));

    let token = format!("CONSUL_HTTP_TOKEN={token}");
    let stopped =
        host.start_until("listening", &["SERVICE_ID=orders:1", &token, init, "java", "Server"]).stop();
    (stopped, is_listed())
}

#[test]
fn the_service_leaves_the_catalog() {
    let (stopped, is_listed) = stop_a_service("entrypoint.sh", TOKEN);
    assert!(stopped.code == 143 && !is_listed && !stopped.stderr.contains("drainit:"), "{stopped:#?}");
}

#[test]
fn a_wrong_token_is_reported_and_not_logged() {
    let (stopped, is_listed) = stop_a_service("entrypoint.sh", "s3cret");
    stopped.assert_ends(143, &["the pre-stop hook got HTTP status 403"]);
    assert!(is_listed && !stopped.stderr.contains("s3cret"));
}

#[test]
fn control_under_tini_the_service_stays() {
    assert!(stop_a_service("tini", TOKEN).1);
}
