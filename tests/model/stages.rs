//! The stages of a stop and their one deadline. The request comes at 1000 ms and the deadline at 7000.

use crate::sim::program::{Step::*, *};
use crate::sim::timeline::{check, check_only, check_with};
use crate::sim::world::{Outside::*, *};
use crate::sim::*;

fn hook(takes: u64) -> Program {
    job("hook", takes, 1)
}

#[test]
fn the_stages_come_in_order() {
    let all = stop(stuck("app"))
        .with("--delay 1 --port 80 --dump-signal QUIT")
        .pre_stop(hook(300))
        .post_stop(hook(200));
    check_with(
        "stopping signalling ending",
        [
            (
                stop(app()),
                "1000: stopping TERM 6000, signalling TERM, TERM app; 1500: ending Stopped app 500/6000, exit 7",
            ),
            (
                all,
                "1000: stopping TERM 6000, hook PreStop; 1300: hook ended 1, delaying 1000; 2300: PortBusy(Lately); \
             3300: PortIdle, signalling TERM, TERM app; 6000: QUIT app, dumped app; \
             7000: KILL everyone, killed app Working 3700, ending Deadline app 6000/6000, hook PostStop(137); \
             7200: hook ended 1, exit 137",
            ),
            (
                run(job("app", 1000, 3)).pre_stop(hook(1)).with("--delay 1"),
                "1000: stopping unasked 6000, ending Exited app 0/6000, exit 3",
            ),
        ],
    );
}

#[test]
fn the_early_stages_end_at_signal_by() {
    let hangs = || stop(app()).pre_stop(stuck("hook"));
    check([
        (hangs(), "1000: hook PreStop; 5000: KILL hook's group, hook overran 4000, TERM app; 5500: exit 7"),
        (
            hangs().with("--delay 5"),
            "1000: hook PreStop; 6000: KILL hook's group, hook overran 5000, delay cut by 5000, TERM app; 6500: exit 7",
        ),
        (hangs().with("--deadline never"), "1000: hook PreStop"),
        (
            hangs().with("--deadline never --signal-by 2"),
            "1000: hook PreStop; 3000: KILL hook's group, hook overran 2000, TERM app; 3500: exit 7",
        ),
        (
            stop(app()).with("--delay 3 --signal-by 2"),
            "1000: delaying 3000; 3000: delay cut by 1000, TERM app; 3500: exit 7",
        ),
        (World { pre_stop: Some(Err(())), ..stop(app()) }, "1000: hook unstartable, TERM app; 1500: exit 7"),
    ]);
}

#[test]
fn the_waits_are_skipped_once_the_app_is_gone() {
    let tomcat = || sh([Daemon(app()), Exec(plain("tail"))]);
    let stopped_by_hook =
        |command| stop(command).with("--delay 3").pre_stop(hook(100)).at(1050, SendTo("app", TERM));
    check([
        (stop(job("app", 2000, 3)).with("--delay 3"), "1000: delaying 3000; 2000: exit 3"),
        (stopped_by_hook(app()), "1000: hook PreStop; 1100: hook ended 1, delaying 3000; 1550: exit 7"),
        (
            stopped_by_hook(tomcat()),
            "1000: hook PreStop; 1100: hook ended 1, delaying 3000; 1600: TERM tail, exit 143",
        ),
        // Something is still at work, or there never was an app.
        (
            stopped_by_hook(sh([Daemon(app()), Daemon(plain("job")), Exec(plain("tail"))])),
            "1000: hook PreStop; 1100: hook ended 1, delaying 3000; 4100: TERM tail, TERM job, exit 143",
        ),
        (
            stopped_by_hook(plain("tail")),
            "1000: hook PreStop; 1100: hook ended 1, delaying 3000; 4100: TERM tail, exit 143",
        ),
        (
            stopped_by_hook(sh([Daemon(app()), trap([Exit(0)]), Start(plain("tail")), Wait])),
            "1000: hook PreStop; 1100: hook ended 1, delaying 3000; 4100: TERM sh, TERM tail, exit 0",
        ),
        (stop(job("app", 1200, 3)).pre_stop(hook(500)), "1000: hook PreStop; 1500: hook ended 1, exit 3"),
        (
            stop(job("app", 1200, 3)).pre_stop(stuck("hook")),
            "1000: hook PreStop; 2200: KILL hook's group, hook outlived the app 1200, exit 3",
        ),
        (
            stop(job("app", 4500, 3)).pre_stop(stuck("hook")).with("--signal-by 4"),
            "1000: hook PreStop; 5000: KILL hook's group, hook overran 4000, exit 3",
        ),
    ]);
}

#[test]
fn the_port_holds_the_signal_until_it_is_idle() {
    let port = || stop(app()).with("--port 80 --wait-for idle");
    check([
        (port(), "1000: PortBusy(Lately); 2000: PortIdle, TERM app; 2500: exit 7"),
        (
            port().with("--idle 200ms --delay 1"),
            "1000: delaying 1000; 2000: PortBusy(Lately); 2200: PortIdle, TERM app; 2700: exit 7",
        ),
        (
            World { busy: 500..2500, ..port() },
            "1000: PortBusy(Unanswered(1)); 2500: PortBusy(Lately); 3500: PortIdle with 1 open, TERM app; 4000: exit 7",
        ),
        (
            World { busy: 100..200, ..port() },
            "1000: PortBusy(Lately); 2000: PortIdle with 1 open, TERM app; 2500: exit 7",
        ),
        (
            World { busy: 100..200, ..stop(app()).with("--port 80") },
            "1000: PortBusy(Open(1)); 5000: PortStillBusy(Open(1)), TERM app; 5500: exit 7",
        ),
        (World { listening: 0..0, ..port() }, "1000: PortClosed, TERM app; 1500: exit 7"),
        (
            World { listening: 0..0, busy: 500..1500, ..port() },
            "1000: PortBusy(Unanswered(1)); 1500: PortBusy(Lately); 2500: PortIdle with 1 open, TERM app; 3000: exit 7",
        ),
        (World { port_unknown: 0..FOR_EVER, ..port() }, "1020: PortUnknown; 5000: TERM app; 5500: exit 7"),
        (
            World { port_unknown: 0..1010, ..port() },
            "1020: PortBusy(Lately); 2000: PortIdle, TERM app; 2500: exit 7",
        ),
        (
            World { busy: 500..2500, ..port().with("--port 81") },
            "1000: PortBusy(Unanswered(1)), PortBusy(Lately); 2500: PortBusy(Lately); \
             3500: PortIdle with 1 open, PortIdle, TERM app; 4000: exit 7",
        ),
        // The stage is never skipped in silence.
        (
            World { busy: 500..9000, ..port().pre_stop(stuck("hook")) },
            "1000: hook PreStop; 5000: KILL hook's group, hook overran 4000, PortStillBusy(Unanswered(1)), TERM app; 5500: exit 7",
        ),
        (
            World { port_unknown: 0..FOR_EVER, ..port().with("--deadline never") },
            "1020: PortUnknown; 7000: TERM app; 7500: exit 7",
        ),
    ]);
}

#[test]
fn a_repeated_request_is_absorbed_before_the_signal_and_forwarded_after() {
    let again = |world: World, signal| world.at(1200, Send(signal));
    let tells_its_group = sh([trap([KillGroup(TERM), Wait, Exit(0)]), Start(app()), Wait]);
    check([
        (
            again(stop(app()).with("--delay 1"), INT),
            "1000: delaying 1000; 1200: absorbed INT; 2000: TERM app; 2500: exit 7",
        ),
        (
            again(stop(app()).with("--scope group"), INT),
            "1000: TERM app's group; 1200: INT app's group; 1500: exit 7",
        ),
        (
            again(stop(app()).with("--scope group").place(PID_1_ON_TERMINAL), TERM),
            "1000: TERM app; 1200: TERM app; 1500: exit 7",
        ),
        (again(stop(app()), INT), "1000: TERM app; 1200: INT app; 1500: exit 7"),
        (again(stop(app()).with("--stop-signal QUIT"), TERM), "1000: QUIT app; 1200: QUIT app; 1500: exit 7"),
        (again(stop(app()).with("--rewrite INT:QUIT"), INT), "1000: TERM app; 1200: QUIT app; 1500: exit 7"),
        (
            again(stop(stuck("app")), TERM),
            "1000: TERM app; 1200: TERM app; 7000: KILL everyone, killed app Working 6000, exit 137",
        ),
        (
            again(stop(sh([Start(app()), Wait])), INT),
            "1000: STOP sh, TERM app; 1200: TERM app; 1500: TERM sh, CONT sh, exit 7",
        ),
        (
            again(stop(sh([trap([Sleep(500), Exit(3)]), Serve])), INT),
            "1000: TERM sh; 1200: TERM sh; 1500: exit 3",
        ),
        (
            again(stop(program("tail", [Ignore(TERM), Sleep(1500), Exit(0)])), TERM),
            "1000: TERM tail; 1200: absorbed TERM; 1500: exit 0",
        ),
        (
            again(run(sh([Start(app()), Sleep(1000), Exit(3)])), TERM),
            "1020: TERM app; 1200: absorbed TERM; 1520: exit 3",
        ),
        (stop(tells_its_group).place(PID_1_ON_TERMINAL), "1000: STOP app, TERM sh, CONT app; 1500: exit 0"),
    ]);
}

#[test]
fn the_dump_signal_comes_shortly_before_the_kill() {
    let dump = |command| stop(command).with("--dump-signal QUIT");
    let without = |name| program(name, [catch(&[TERM]), Serve]);
    check_only(
        "QUIT,dumped,exit",
        [
            // The shell becomes the app between the look and the signal.
            (
                World {
                    scan_cost: ms(2),
                    ..dump(sh([Sleep(1001), Exec(stuck("app"))])).with("--scope child")
                },
                "6002: QUIT app, dumped app; 7002: exit 137",
            ),
            (dump(app()), "1500: exit 7"),
            (stop(stuck("app")).with("--dump-signal WINCH"), "6000: dumped app; 7000: exit 137"),
            (dump(stuck("app")).with("--deadline 2"), "2600: QUIT app, dumped app; 3000: exit 137"),
            (
                dump(sh([Fork(without("other")), Run(stuck("app"))])),
                "6000: QUIT app, dumped app; 7000: exit 137",
            ),
            (
                dump(program("app", [catch(&[TERM]), Fork(job("worker", 6050, 0)), Serve])),
                "6000: QUIT app, dumped app; 6020: exit 137",
            ),
            (
                dump(sh([catch(&[TERM]), Start(plain("app")), Serve])),
                "6000: QUIT app, dumped app; 7000: exit 137",
            ),
        ],
    );
}

#[test]
fn tail_stays_to_show_the_dump() {
    let tailed = |app| stop(sh([Daemon(app), Exec(plain("tail"))])).with("--dump-signal HUP");
    check([
        (tailed(app()), "1000: TERM app; 1500: TERM tail, exit 7"),
        (
            tailed(server("app", 5500, 7)),
            "1000: TERM app; 6000: HUP app, dumped app; 6500: TERM tail, exit 7",
        ),
    ]);
}

#[test]
fn post_stop_runs_after_any_ending_and_is_bounded() {
    let leaves = || program("hook", [Daemon(stuck("left")), Sleep(100), Exit(0)]);
    check([
        (run(job("app", 1000, 3)).post_stop(hook(100)), "1000: hook PostStop(3); 1100: hook ended 1, exit 3"),
        (
            World { command: Err(127), ..run(app()).post_stop(hook(100)) },
            "0: hook PostStop(127); 100: hook ended 1, exit 127",
        ),
        (World { post_stop: Some(Err(())), ..stop(app()) }, "1000: TERM app; 1500: hook unstartable, exit 7"),
        (
            stop(app()).post_stop(stuck("hook")).with("--post-stop-time 2"),
            "1000: TERM app; 1500: hook PostStop(7); 9000: KILL hook's group, hook overran 7500, KILL everyone, exit 7",
        ),
        (
            stop(app()).post_stop(stuck("hook")).with("--deadline never"),
            "1000: TERM app; 1500: hook PostStop(7); 11500: KILL hook's group, hook overran 10000, KILL everyone, exit 7",
        ),
        (
            stop(app()).post_stop(leaves()),
            "1000: TERM app; 1500: hook PostStop(7); 1600: hook ended 0, KILL everyone, KILL left, hook left left, exit 7",
        ),
        (
            stop(app()).pre_stop(leaves()),
            "1000: hook PreStop; 1100: hook ended 0, TERM app; 1600: KILL left, hook left left, exit 7",
        ),
        (
            stop(app()).post_stop(hook(500)).at(1700, Send(HUP)).at(1800, Send(TERM)),
            "1000: TERM app; 1500: hook PostStop(7); 1800: absorbed TERM; 2000: hook ended 1, exit 7",
        ),
    ]);
}

#[test]
fn what_command_leaves_is_stopped_in_bounded_time() {
    let leaves = |left| run(sh([Start(left), Sleep(1000), Exit(3)]));
    let as_tini = |world: World| world.named("tini");
    check([
        (leaves(app()).with("--scope group"), "1020: TERM app; 1520: exit 3"),
        (leaves(app()), "1020: TERM app; 1520: exit 3"),
        (leaves(stuck("app")), "1020: TERM app; 7000: KILL everyone, killed app Working 5980, exit 3"),
        (
            leaves(stuck("app")).with("--deadline never"),
            "1020: TERM app; 10000: KILL everyone, killed app Working 8980, exit 3",
        ),
        (
            leaves(app()).with("--rewrite TERM:HUP"),
            "1020: HUP app; 7000: KILL everyone, killed app Working 5980, exit 3",
        ),
        (stop(stuck("app")).with("--deadline never"), "1000: TERM app"),
        (as_tini(stop(stuck("app"))), "1000: TERM app; 10000: overdue app Working 9000"),
        (
            as_tini(stop(sh([Daemon(stuck("daemon")), Exec(app())]))),
            "1000: TERM app; 1520: TERM daemon; 10000: KILL everyone, killed daemon Working 8480, exit 7",
        ),
    ]);
}
