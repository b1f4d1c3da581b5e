//! What a deadline does, by whether it was set or guessed. The request comes at 1000 ms.

use crate::sim::program::{Step::*, *};
use crate::sim::timeline::{check, check_only};
use crate::sim::world::*;
use crate::sim::*;

fn guessed(command: Program) -> World {
    World { horizon: 60_000, ..stop(command).named("drainit") }
}

fn slow() -> Program {
    server("app", 20_000, 7)
}

#[test]
fn a_guess_kills_only_where_no_platform_will() {
    let overdue = "1000: TERM app; 10000: overdue app Working 9000; 21000: exit 7";
    for name in ["drainit", "tini"] {
        let guessed = |command| guessed(command).named(name);
        check([
            (guessed(slow()), overdue),
            (guessed(slow()).place(UNDER_INIT_ON_TERMINAL), overdue),
            (guessed(slow()).place(drainit::facts::event::Place { parent: 0, ..SUBREAPER }), overdue),
        ]);
        check_only(
            "overdue,killed,exit",
            [
                (guessed(slow()).place(SUBREAPER), "10000: killed app Working 9000, exit 137"),
                (guessed(slow()).with("--deadline 9"), "10000: killed app Working 9000, exit 137"),
                (guessed(slow()).post_stop(job("hook", 0, 0)), "9000: killed app Working 8000, exit 137"),
                (
                    run(slow()).named(name).with("--rehearse"),
                    "11000: killed app Working 9000, exit 1 KilledAtDeadline",
                ),
            ],
        );
    }
}

#[test]
fn an_overdue_stop_goes_on_as_before() {
    let slow_logger = program("tee", [ReadToEnd, Sleep(300), Exit(0)]);
    check_only(
        "overdue app,killed,QUIT,exit",
        [
            (guessed(sh([Pipe(slow(), slow_logger)])), "10000: overdue app Working 9000; 21300: exit 7"),
            (
                World { blind: 0..FOR_EVER, ..guessed(slow()) },
                "10000: overdue app Working 9000; 21000: exit 7",
            ),
            (World { blind: 0..FOR_EVER, ..guessed(behind_sh(slow())) }, "21100: exit 143"),
            // The dump would be its end.
            (
                guessed(program("app", [trap([Sleep(20_000), Exit(7)]), Serve])).with("--dump-signal QUIT"),
                "10000: overdue app Working 9000; 21000: exit 7",
            ),
        ],
    );
}

#[test]
fn a_leftover_is_killed_in_time_and_the_apps_code_stands() {
    let left = || Daemon(stuck("left"));
    let after_trap =
        sh([trap([Kill(TERM), Foreground, Exit(3)]), Start(stuck("left")), Run(job("job", 1500, 0))]);
    let master = program("master", [on_stop([Sleep(100), Exit(7)]), Fork(stuck("left")), Serve]);
    check_only(
        "overdue left,killed left,exit",
        [
            (guessed(sh([left(), Exec(app())])), "10000: killed left Working 8480, exit 7"),
            (guessed(sh([left(), Run(app())])), "10000: killed left Working 8480, exit 7"),
            (stop(sh([left(), Run(app())])), "7000: killed left Working 5480, exit 7"),
            (guessed(after_trap), "10000: killed left AlreadyStopping 9000, exit 3"),
            (guessed(master).with("--scope group"), "10000: killed left Working 9000, exit 7"),
            (
                guessed(sh([left(), Exec(slow())])),
                "10000: overdue left Orphan 9000; 21900: killed left Working 880, exit 7",
            ),
        ],
    );
}

#[test]
fn a_scripts_only_app_is_no_leftover() {
    let npm = program("npm", [on_stop([DieOf(TERM)]), Run(slow())]);
    check_only(
        "killed,exit",
        [
            (guessed(sh([Daemon(slow()), Exec(plain("tail"))])), "21000: exit 7"),
            (guessed(sh([trap([Exit(0)]), Start(slow()), Wait])), "21020: exit 0"),
            (guessed(sh([Start(server("quick", 100, 0)), Run(slow())])), "21000: exit 7"),
            (guessed(npm), "21000: exit 7"),
        ],
    );
}

#[test]
fn a_logger_is_waited_for_while_it_makes_headway() {
    let tee = |until| program("tee", [MakeHeadway, BehindUntil(until), Sleep(until), Exit(0)]);
    let tail = program("tail", [MakeHeadway, BehindUntil(4000), Serve]);
    check_only(
        "TERM t,killed t,exit",
        [
            (stop(sh([Pipe(app(), tee(5000))])), "5000: exit 7"),
            (stop(sh([Pipe(app(), tee(9000))])), "7000: killed tee Reader 6000, exit 7"),
            (stop(sh([Daemon(app()), Exec(tail)])), "4000: TERM tail, exit 7"),
        ],
    );
}

#[test]
fn an_app_with_no_handler_is_signalled_just_before_the_deadline() {
    let busy = |command| World { busy: 500..FOR_EVER, ..stop(command).with("--port 80") };
    check_only(
        "TERM app",
        [
            (busy(plain("app")), "6750: TERM app"),
            (busy(behind_sh(plain("app"))), "6750: TERM app"),
            (busy(plain("app")).with("--signal-by 2"), "3000: TERM app"),
            (busy(app()), "5000: TERM app"),
            (busy(program("app", [Sleep(2000), Exec(app())])), "5000: TERM app"),
            // A long delay leaves the port half of the rest.
            (busy(app()).with("--delay 4"), "6000: TERM app"),
        ],
    );
}

#[test]
fn a_dump_that_ends_the_app_is_the_kill_even_without_proc() {
    let deaf = || stop(program("app", [catch(&[TERM]), Serve])).with("--dump-signal QUIT");
    let killed = "6000: killed app Working 5000, exit 137";
    check_only("killed,exit", [(deaf(), killed), (World { blind: 0..FOR_EVER, ..deaf() }, killed)]);
}

#[test]
fn the_advice_fits_a_signal_that_does_nothing() {
    let world = stop(plain("app")).with("--stop-signal WINCH");
    check_only("killed", [(world, "7000: killed app Unmoved 6000")]);
}
