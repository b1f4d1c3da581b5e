//! `--port` alone keeps a reply that looks finished from outside. Each server has no shutdown code,
//! and each control shows that `--wait-for idle` cuts the same reply, and says so.

use support::recipes::protocols::{EVENTS, GRPC, HTTP_2, Protocol, WEBSOCKET};

/// Both pauses are longer than the default `--idle`. The second outlasts any stop.
const PAUSE_MS: u32 = 2500;
const ENDLESS_MS: u32 = 100_000;
const CUT_WARNING: &str = "1 connection still open";

#[track_caller]
fn assert_kept_by_default_and_cut_by_idle(protocol: &Protocol) {
    let (server, client) = protocol.stop("drainit --port 8080 --", PAUSE_MS);
    assert!(client.code == 0 && client.stdout.contains("last"), "{client:#?} {server:#?}");
    assert_eq!((server.code, &*server.stderr), (143, ""));

    let (server, client) = protocol.stop("drainit --port 8080 --wait-for idle --", ENDLESS_MS);
    assert!(!client.stdout.contains("last"), "{client:#?}");
    server.assert_ends(143, &[CUT_WARNING]);
}

#[test]
fn a_slow_http_2_request_beside_a_fast_one() {
    assert_kept_by_default_and_cut_by_idle(&HTTP_2);
}

#[test]
fn a_grpc_stream() {
    assert_kept_by_default_and_cut_by_idle(&GRPC);
}

#[test]
fn server_sent_events() {
    assert_kept_by_default_and_cut_by_idle(&EVENTS);
}

#[test]
fn a_websocket() {
    assert_kept_by_default_and_cut_by_idle(&WEBSOCKET);
}
