//! What `--port` makes of a slow request over TLS.

use super::streams::{server, stop_during};
use support::recipes::host::Host;

const MAKE_KEYS: &str =
    "keytool -genkeypair -keyalg EC -dname CN=localhost -keystore keys.p12 -storepass secret";
const USE_KEYS: &str = "-Djavax.net.ssl.keyStore=keys.p12 -Djavax.net.ssl.keyStorePassword=secret \
    -Djavax.net.ssl.trustStore=keys.p12 -Djavax.net.ssl.trustStorePassword=secret";

/// What became of each request on one connection. The stop comes during the slow one.
fn requests(options: &[&str], protocol: &str, paths: &[&str]) -> String {
    let host = Host::new().with("JDK_JAVA_OPTIONS", USE_KEYS);
    host.output(&["sh", "-c", MAKE_KEYS]);
    let client = [&["PORT=8080", "java", "TlsClient", protocol], paths].concat();
    stop_during(&host, server(&host, options), &client).stdout
}

const IDLE: &[&str] = &["--wait-for", "idle", "--idle", "500ms"];

#[test]
fn the_first_request_over_tls_1_3_holds_the_stop() {
    assert_eq!(requests(&[], "TLSv1.3", &["/sleep/2500"]), "answered\n");
}

#[test]
fn control_under_idle_a_tls_1_3_ticket_makes_the_first_request_look_answered() {
    assert_eq!(requests(IDLE, "TLSv1.3", &["/sleep/30000"]), "lost\n");
}

#[test]
fn even_under_idle_the_first_request_over_tls_1_2_holds_the_stop() {
    assert_eq!(requests(IDLE, "TLSv1.2", &["/sleep/2500"]), "answered\n");
}

#[test]
fn even_under_idle_a_request_on_a_reused_tls_1_3_connection_holds_the_stop() {
    assert_eq!(requests(IDLE, "TLSv1.3", &["/", "/sleep/2500"]), "answered\nanswered\n");
}
