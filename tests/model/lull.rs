//! The signal between two requests of a client that never leaves. The request to stop comes at 1000 ms,
//! `--signal-by` at 5000, and the last quarter before it begins at 4000.

use crate::sim::program::{Step::*, *};
use crate::sim::timeline::check_only;
use crate::sim::world::*;
use drainit::facts::connection::{Connection, Traffic};
use drainit::model::drain::idle::History;

/// A request of 300 ms comes every 500 ms, one of them at 3900.
fn asked(command: Program) -> World {
    World { busy: 400..700, asks_every: 500, ..stop(command).with("--port 80 --signal-by 4") }
}

#[test]
fn the_app_is_frozen_and_signalled_between_two_requests() {
    let master = program("master", [catch(&[crate::sim::TERM]), Fork(plain("worker")), Serve]);
    check_only(
        "STOP,TERM,PortLull,PortStill",
        [
            (asked(app()), "4200: STOP app, PortLull with 1 open, TERM app"),
            (
                asked(plain("app")).with("--port 81"),
                "4200: STOP app, PortLull with 1 open, PortLull with 0 open, TERM app",
            ),
            (
                asked(behind_sh(app())),
                "4200: STOP app, PortLull with 1 open, STOP sh, TERM app; 4700: TERM sh",
            ),
            // Where the freeze would be noticed, there is none.
            (asked(master), "4200: PortLull with 1 open, TERM master"),
            (asked(app()).place(PID_1_ON_TERMINAL), "4200: PortLull with 1 open, TERM app"),
            // There is no gap, or the requests have ended and a paused stream may be left.
            (World { busy: 400..900, ..asked(app()) }, "5000: PortStillBusy(Unanswered(1)), TERM app"),
            (
                World { busy: 1500..1600, asks_every: FOR_EVER, ..asked(app()) },
                "5000: PortStillBusy(Open(1)), TERM app",
            ),
        ],
    );
}

#[test]
fn a_request_that_slips_in_before_the_freeze_is_served() {
    // Each gap is shorter than the scans that freeze the app.
    let run = World { busy: 420..910, scan_cost: crate::sim::ms(12), ..asked(app()) }.play();
    let trace = run.trace();
    assert!(trace.find("CONT app") < trace.find("TERM app") && trace.contains("STOP app"), "{trace}");
    assert!(!trace.contains("PortLull") && trace.contains("exit 7"), "{trace}");
}

#[test]
fn a_connection_is_followed_from_request_to_reply() {
    // Each check sees data segments in and out, bare ACKs in, bytes not acknowledged, and the age of the last reply.
    // The last request is always 8 ms old.
    for (checks, is_between) in [
        (&[(1, 1, 0, 0, 4)][..], true),
        (&[(2, 1, 0, 0, 12)], false),
        (&[(0, 0, 0, 0, 8)], false),
        // The ages tie, for a fast reply or for a request right after a reply.
        (&[(2, 2, 0, 0, 8)], false),
        (&[(2, 2, 0, 9, 8)], true),
        (&[(1, 1, 0, 0, 4), (2, 2, 0, 0, 8)], true),
        (&[(2, 1, 0, 0, 12), (3, 2, 0, 0, 8)], false),
        (&[(2, 2, 0, 0, 8), (3, 3, 1, 0, 8)], true),
        // A stream is not over until the next request.
        (&[(1, 1, 0, 0, 4), (1, 2, 0, 0, 0), (1, 2, 0, 0, 4)], false),
        (&[(1, 1, 0, 0, 4), (1, 2, 0, 0, 0), (2, 3, 0, 0, 4)], true),
    ] {
        let mut history = History::default();
        let flows = checks.iter().map(|&(segments_in, segments_out, bare_acks_in, unsent, since_sent)| {
            let aged = Connection {
                open: true,
                since_sent,
                since_received: 8,
                since_ack: 8,
                ..Connection::default()
            };
            let connection = Connection { segments_in, segments_out, bare_acks_in, unsent, ..aged };
            let traffic = Traffic { connections: vec![connection], ..Traffic::default() };
            history.record(&traffic).is_between_requests
        });
        assert_eq!(flows.collect::<Vec<_>>().pop(), Some(is_between), "{checks:?}");
    }
}
