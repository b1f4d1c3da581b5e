//! When a port is idle, and that an idle drainit sleeps.

use crate::sim::program::{Step::*, *};
use crate::sim::world::{Outside::*, *};
use crate::sim::*;
use drainit::config::Ports;
use drainit::facts::connection::{Busy, Connection, Traffic};
use drainit::model::drain::idle;
use drainit::model::drain::idle::History;

/// One request, answered five seconds ago.
const QUIET: Connection = Connection {
    id: 1,
    bare_acks_out: 2,
    open: true,
    unread: 0,
    unsent: 0,
    held_back: 0,
    bare_acks_in: 0,
    segments_in: 1,
    segments_out: 1,
    since_received: 5010,
    since_sent: 5000,
    since_ack: 5000,
};

/// At 10 s, with the wait having begun at 0. Also gives when the port was last active.
fn judge(traffic: Traffic, until_closed: bool) -> (Option<Busy>, u128) {
    let (port, mut quiet_since) = (Ports { numbers: vec![80], idle: ms(1000), until_closed }, ms(0));
    (idle::check(&port, &traffic, &History::default(), &mut quiet_since, ms(10_000)), quiet_since.as_millis())
}

fn with(connections: &[Connection]) -> Traffic {
    Traffic { listening: true, connections: connections.into(), ..Traffic::default() }
}

#[test]
fn a_connection_holds_the_stop_while_it_is_owed_something() {
    let tied = Connection { since_received: 5000, segments_in: 2, ..QUIET };
    let unanswered = Some(Busy::Unanswered(1));
    for (connection, expected) in [
        (QUIET, None),
        (Connection { segments_in: 0, segments_out: 0, ..QUIET }, None),
        (Connection { segments_out: 0, ..QUIET }, unanswered),
        (Connection { since_sent: 6000, ..QUIET }, unanswered),
        (Connection { since_sent: 6000, open: false, ..QUIET }, None),
        (Connection { unread: 1, ..QUIET }, unanswered),
        (Connection { unsent: 1, open: false, ..QUIET }, Some(Busy::Unsent(1))),
        (Connection { since_sent: 999, ..QUIET }, Some(Busy::Lately)),
        (Connection { since_sent: 1000, ..QUIET }, None),
        // Within one tick the order can't be seen, and when unsure it is busy.
        (tied, unanswered),
        (Connection { segments_in: 1, ..tied }, None),
        (Connection { since_ack: 4990, ..tied }, None),
    ] {
        assert_eq!(judge(with(&[QUIET, connection]), false).0, expected, "{connection:?}");
    }
}

#[test]
fn bare_acks_tell_whether_a_reply_came_after_a_request_in_the_same_tick() {
    let port = Ports { numbers: vec![80], idle: ms(0), until_closed: false };
    // Each check sees segments in and out, bare ACKs, and the age of the last data.
    for (checks, answered) in [
        (&[(2, 2, 1, 250)][..], true),
        (&[(2, 2, 1, 249)], false),
        (&[(2, 1, 1, 250)], false),
        (&[(2, 2, 2, 250)], false),
        (&[(2, 2, 5, 250), (2, 2, 5, 500)], false),
        (&[(2, 2, 5, 0), (3, 3, 5, 0), (3, 3, 5, 250)], true),
        (&[(2, 2, 5, 0), (3, 3, 5, 0), (3, 3, 6, 250)], false),
    ] {
        let (mut history, mut busy) = (History::default(), None);
        for &(segments_in, segments_out, bare_acks_out, age) in checks {
            let aged = Connection { id: 9, since_received: age, since_sent: age, since_ack: age, ..QUIET };
            let traffic =
                with(&[Connection { segments_in, segments_out, bare_acks_out, ..aged }, QUIET, QUIET]);
            history.record(&traffic);
            busy = idle::check(&port, &traffic, &history, &mut ms(0), ms(10_000));
        }
        assert_eq!(busy.is_none(), answered, "{checks:?}");
    }
}

#[test]
fn the_quiet_time_counts_from_the_last_activity() {
    assert_eq!(judge(with(&[]), false), (None, 0));
    assert_eq!(judge(with(&[QUIET]), false), (None, 5000));
    assert_eq!(judge(Traffic { unaccepted: 3, ..with(&[]) }, false), (Some(Busy::Unaccepted(3)), 10_000));
    assert_eq!(judge(Traffic { closed_lately: true, ..with(&[]) }, false), (Some(Busy::Lately), 10_000));
    assert_eq!(judge(with(&[QUIET, QUIET]), true), (Some(Busy::Open(2)), 10_000));
    assert_eq!(judge(with(&[Connection { open: false, ..QUIET }]), true), (None, 5000));
}

#[test]
fn an_idle_drainit_neither_wakes_nor_looks() {
    let everything = "--port 80 --delay 1 --dump-signal QUIT";
    for (world, scans) in [
        (run(app()), 0),
        (run(app()).with(everything).pre_stop(stuck("hook")).post_stop(stuck("hook")), 0),
        (run(sh([Daemon(job("orphan", 500, 0)), Run(app())])), 0),
        (run(behind_sh(app())).at(1000, Send(HUP)), 1),
        (run(sh([Daemon(app()), Exit(0)])).with("--follow"), 1),
        (World { command: Err(0), ..run(app()) }, 0),
    ] {
        let run = world.play();
        assert_eq!(
            (run.idle_wakes, run.scans.len(), run.exited, run.spun),
            (0, scans, false, false),
            "{}",
            run.trace()
        );
    }
}
