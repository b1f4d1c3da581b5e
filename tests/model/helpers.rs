//! A helper outlives the apps that were started after it. The request comes at 1000 ms, and three quarters is 5500.

use crate::sim::program::{Step::*, *};
use crate::sim::timeline::check_only;
use crate::sim::world::*;

fn db(address: [u8; 4], code: u8) -> Program {
    listener("db", address, 100, code)
}

/// `first & second`
fn both(first: Program, second: Program) -> World {
    stop(sh([Start(first), Run(second)]))
}

#[track_caller]
fn check_order(rows: impl IntoIterator<Item = (World, &'static str)>) {
    check_only("TERM db,TERM app,TERM proxy,TERM tail,exit", rows);
}

#[test]
fn a_helper_listens_only_locally_or_has_a_client_in_the_tree() {
    let (in_turn, side_by_side) =
        ("1000: TERM app; 1500: TERM db; 1600: exit 7", "1000: TERM db, TERM app; 1500: exit 7");
    let client = || program("app", [Connect("db"), Exec(app())]);
    check_order([
        (both(db(LOOPBACK, 0), app()), in_turn),
        (both(db(ANYWHERE, 0), client()), in_turn),
        (both(program("bash", [Run(db(LOOPBACK, 0)), Again]), app()), in_turn),
        // Its script starts it only after the app.
        (stop(sh([Start(program("bash", [Sleep(50), Run(db(LOOPBACK, 0)), Again])), Run(app())])), in_turn),
        (both(db(ANYWHERE, 0), app()), side_by_side),
        (both(server("db", 100, 0), app()), side_by_side),
    ]);
}

#[test]
fn a_helper_waits_only_for_later_apps() {
    let three = sh([Start(db(LOOPBACK, 0)), Start(listener("proxy", LOOPBACK, 200, 0)), Run(app())]);
    check_order([
        (stop(three), "1000: TERM app; 1500: TERM proxy; 1700: TERM db; 1800: exit 7"),
        // What counts is when each one's script was started, so that no two wait for each other.
        (
            both(
                program("bash", [Sleep(100), Pipe(db(LOOPBACK, 0), tee())]),
                program("queue", [Sleep(200), Run(listener("app", LOOPBACK, 500, 7))]),
            ),
            "1000: TERM app; 1500: TERM db; 1600: exit 7",
        ),
        (both(app(), db(LOOPBACK, 0)), "1000: TERM app, TERM db; 1500: exit 7"),
        (both(db(LOOPBACK, 3), plain("tail")), "1000: TERM db; 1100: TERM tail, exit 3"),
        // An app with no handler does not wait for its helper in turn.
        (both(db(LOOPBACK, 0), plain("app")), "1000: TERM app, TERM db; 1100: exit 143"),
        // COMMAND is signalled as any init would.
        (stop(sh([Daemon(app()), Exec(db(LOOPBACK, 3))])), "1000: TERM db; 1120: TERM app; 1620: exit 3"),
    ]);
}

#[test]
fn a_helper_waits_until_three_quarters_at_the_latest() {
    let slow = || both(db(LOOPBACK, 0), server("app", 5500, 7));
    check_order([
        (slow(), "1000: TERM app; 5500: TERM db; 6500: exit 7"),
        (slow().with("--deadline never"), "1000: TERM app; 6500: TERM db; 6600: exit 7"),
    ]);
}

#[test]
fn a_helpers_exit_code_never_hides_an_apps() {
    check_only(
        "exit",
        [
            (both(db(LOOPBACK, 3), server("app", 500, 0)), "1600: exit 0"),
            (both(db(LOOPBACK, 0), server("app", 500, 143)), "1600: exit 143"),
            (both(db(LOOPBACK, 3), server("app", 5500, 7)), "6500: exit 7"),
            (both(program("bash", [Run(db(LOOPBACK, 3)), Again]), server("app", 500, 0)), "1600: exit 0"),
            (both(db(ANYWHERE, 3), server("app", 500, 0)), "1500: exit 3"),
        ],
    );
}
