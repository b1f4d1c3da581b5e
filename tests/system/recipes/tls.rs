//! What `--port` makes of a slow request over TLS.

use super::streams::{server, stop_during};
use support::recipes::host::Host;

const MAKE_KEYS: &str =
    "keytool -genkeypair -keyalg EC -dname CN=localhost -keystore keys.p12 -storepass secret";
const USE_KEYS: &str = "-Djavax.net.ssl.keyStore=keys.p12 -Djavax.net.ssl.keyStorePassword=secret \
    -Djavax.net.ssl.trustStore=keys.p12 -Djavax.net.ssl.trustStorePassword=secret";

/// What became of each request on one connection. The stop comes during the slow one.
fn requests(wait_for: &str, protocol: &str, paths: &[&str]) -> String {
    let host = Host::new().with("JDK_JAVA_OPTIONS", USE_KEYS);
    host.output(&["sh", "-c", MAKE_KEYS]);
    let server = server(&host, &["--idle", "500ms", "--wait-for", wait_for]);
    stop_during(&host, server, &[&["PORT=8080", "java", "TlsClient", protocol], paths].concat()).stdout
}

#[test]
fn the_first_request_over_tls_1_2_holds_the_stop() {
    for wait_for in ["idle", "closed"] {
        assert_eq!(requests(wait_for, "TLSv1.2", &["/sleep/2500"]), "answered\n", "{wait_for}");
    }
}

#[test]
fn a_request_on_a_reused_tls_1_3_connection_holds_the_stop() {
    for wait_for in ["idle", "closed"] {
        assert_eq!(
            requests(wait_for, "TLSv1.3", &["/", "/sleep/2500"]),
            "answered\nanswered\n",
            "{wait_for}"
        );
    }
}

#[test]
fn a_tls_1_3_ticket_makes_the_first_request_look_answered() {
    assert_eq!(requests("idle", "TLSv1.3", &["/sleep/30000"]), "lost\n");
}

#[test]
fn wait_for_closed_holds_the_stop_for_the_first_request_over_tls_1_3() {
    assert_eq!(requests("closed", "TLSv1.3", &["/sleep/2500"]), "answered\n");
}
