//! When a rehearsal's stop comes, and its verdict.

use crate::sim::program::{Step::*, *};
use crate::sim::timeline::check_only;
use crate::sim::world::{Outside::*, *};
use crate::sim::*;
use drainit::facts::signal::Signal;

fn rehearse(command: Program) -> World {
    World { tells_status: true, ..run(command).with("--rehearse --after 1") }
}

fn good() -> Program {
    server("app", 500, 0)
}

fn raises(after: u64, signal: Signal) -> Program {
    program("app", [on_stop([Sleep(after), DieOf(signal)]), Serve])
}

fn npm(child: Program) -> Program {
    program("npm", [on_stop([DieOf(TERM)]), Run(child)])
}

/// It passes the signal on, and exits 0 whatever becomes of its child.
fn manager(child: Program) -> Program {
    program(
        "manager",
        [on_stop([Kill(TERM), Sleep(1000), Kill(Signal::KILL), Sleep(10), Exit(0)]), Run(child), Serve],
    )
}

fn forwarding_script(child: Program) -> Program {
    sh([trap([Kill(TERM), Wait, Exit(0)]), Start(child), Wait])
}

fn no_handler() -> Program {
    program("web", [Listen(ANYWHERE), Serve])
}

#[track_caller]
fn check_verdicts(rows: impl IntoIterator<Item = (World, &'static str)>) {
    check_only("exit", rows);
}

#[test]
fn the_stop_comes_once_the_app_is_up() {
    let on_port = |listening| World {
        listening,
        horizon: 200_000,
        ..run(good()).with("--rehearse --port 80 --idle 0")
    };
    check_only(
        "stopping,Listening,PortUnknown,exit",
        [
            (rehearse(good()), "1000: stopping TERM 6000; 1500: exit 0 Handled"),
            (rehearse(good()).with("--stop-on QUIT"), "1000: stopping QUIT 6000; 1500: exit 0 Handled"),
            (on_port(3000..FOR_EVER), "3000: Listening, stopping TERM 6000; 3500: exit 0 Handled"),
            (
                on_port(0..FOR_EVER).with("--after 2"),
                "0: Listening; 2000: stopping TERM 6000; 2500: exit 0 Handled",
            ),
            (on_port(0..0), "120000: stopping TERM 6000; 120500: exit 1 NeverListened"),
            (rehearse(job("app", 500, 0)), "500: stopping unasked 6000, exit 1 ExitedEarly"),
        ],
    );
}

#[test]
fn an_app_must_handle_the_signal() {
    let abandons = program("app", [on_stop([Exit(0)]), Fork(plain("app")), Serve]);
    let ends_its_worker = program("app", [on_stop([Kill(TERM), Wait, Exit(0)]), Fork(plain("app")), Serve]);
    let stopped_by_hook = rehearse(sh([Daemon(good()), Exec(plain("tail"))])).with("--delay 3");
    check_verdicts([
        (rehearse(stuck("app")), "7000: exit 1 KilledAtDeadline"),
        (rehearse(plain("app")), "1000: exit 1 Unhandled by app"),
        (rehearse(plain("app")).with("-e 143"), "1000: exit 1 Unhandled by app"),
        (rehearse(plain("sleep")), "1000: exit 1 Unhandled by sleep"),
        (rehearse(sh([Start(good()), Run(plain("other"))])), "1500: exit 1 Unhandled by other"),
        (rehearse(sh([Daemon(plain("other")), Exec(good())])), "1520: exit 1 Unhandled by other"),
        (rehearse(sh([Daemon(plain("cron")), Exec(good())])), "1520: exit 0 Handled"),
        (rehearse(npm(good())), "1500: exit 0 Handled"),
        (rehearse(npm(plain("node"))), "1000: exit 1 Unhandled by node"),
        (rehearse(npm(plain("sleep"))), "1000: exit 1 Unhandled by npm"),
        (rehearse(manager(plain("other"))), "2010: exit 1 Unhandled by other"),
        (rehearse(abandons), "1020: exit 1 Unhandled by app"),
        (rehearse(ends_its_worker), "1000: exit 0 Handled"),
        (stopped_by_hook.pre_stop(job("hook", 100, 0)).at(1050, SendTo("app", TERM)), "1600: exit 0 Handled"),
        (rehearse(plain("app")).with("--stop-signal QUIT"), "1000: exit 1 Unhandled by app"),
        (World { blind: 0..FOR_EVER, ..rehearse(plain("app")) }, "1000: exit 1 Unhandled by app"),
        (
            World { tells_status: false, ..rehearse(sh([Start(good()), Run(su(plain("other")))])) },
            "1500: exit 1 Unhandled by other",
        ),
        (rehearse(sh([Pipe(job("echo", 10, 0), plain("other")), Serve])), "1000: exit 1 Unhandled by other"),
        (rehearse(known_server("nginx", 500)), "1500: exit 0 Handled"),
        (
            rehearse(known_server("nginx", 500)).with("--stop-signal TERM -e 1"),
            "1000: exit 1 Unhandled by nginx",
        ),
        // A server may end its clean shutdown by raising the signal again. A runtime does so at once.
        (rehearse(raises(500, TERM)), "1500: exit 0 Handled"),
        (rehearse(raises(10, TERM)), "1010: exit 1 Unhandled by app"),
        (rehearse(raises(10, TERM)).with("--stop-signal QUIT"), "1010: exit 1 Unhandled by app"),
        (rehearse(sh([Daemon(good()), Exec(raises(10, TERM))])), "1530: exit 1 Unhandled by app"),
    ]);
}

#[test]
fn a_crash_fails_whatever_hides_it() {
    let master = program("app", [on_stop([Kill(TERM), Wait, Exit(0)]), Fork(raises(100, SEGV)), Serve]);
    let restarts = sh([Run(good()), Again]);
    check_verdicts([
        (rehearse(raises(100, SEGV)), "1100: exit 1 Crashed by app"),
        (rehearse(raises(100, SEGV)).with("-e 139"), "1100: exit 1 Crashed by app"),
        (rehearse(npm(raises(100, SEGV))), "1100: exit 1 Crashed by app"),
        (rehearse(npm(raises(100, Signal::PIPE))), "1100: exit 1 Crashed by app"),
        (rehearse(forwarding_script(raises(100, SEGV))), "1100: exit 1 Crashed by app"),
        (rehearse(manager(stuck("app"))), "2010: exit 1 Crashed by app"),
        (rehearse(master), "1100: exit 1 Crashed by app"),
        (rehearse(restarts).with("--delay 1").at(1500, SendTo("app", SEGV)), "2500: exit 1 Crashed by app"),
    ]);
}

#[test]
fn an_exit_code_must_be_that_of_a_clean_stop() {
    let exits = |code| server("app", 500, code);
    let master = program("app", [on_stop([Kill(TERM), Wait, Exit(0)]), Fork(exits(1)), Serve]);
    check_verdicts([
        (rehearse(exits(143)), "1500: exit 0 Handled"),
        (rehearse(exits(130)), "1500: exit 1 Failed by app"),
        (rehearse(exits(130)).with("--stop-signal INT"), "1500: exit 0 Handled"),
        (rehearse(exits(7)), "1500: exit 1 Failed by app"),
        (rehearse(exits(7)).with("-e 7"), "1500: exit 0 Handled"),
        (rehearse(forwarding_script(exits(7))), "1500: exit 1 Failed by app"),
        (rehearse(manager(exits(7))), "2010: exit 1 Failed by app"),
        (rehearse(sh([trap([Exit(3)]), Start(plain("sleep")), Wait])), "1000: exit 1 Failed by sh"),
        (World { blind: 0..FOR_EVER, ..rehearse(exits(7)) }, "1500: exit 1 Failed by app"),
        (rehearse(master), "1500: exit 0 Handled"),
    ]);
}

#[test]
fn a_hook_must_succeed() {
    check_verdicts([
        (rehearse(good()).pre_stop(job("hook", 100, 0)), "1600: exit 0 Handled"),
        (rehearse(good()).pre_stop(job("hook", 100, 3)), "1600: exit 1 HookFailed (hook ended 3)"),
        (World { pre_stop: Some(Err(())), ..rehearse(good()) }, "1500: exit 1 HookFailed (hook unstartable)"),
        (rehearse(good()).pre_stop(plain("hook")), "5500: exit 1 HookFailed (hook overran 4000)"),
        (rehearse(good()).post_stop(job("hook", 100, 3)), "1600: exit 1 HookFailed (hook ended 3)"),
    ]);
}

#[test]
fn a_hook_is_not_taken_for_an_app() {
    let world = run(behind_sh(plain("sleep"))).with("--rehearse --after 1 --signal-by 0");
    check_only("ending", [(world.pre_stop(plain("hook")), "1000: ending Stopped sh 0/6000")]);
}

#[test]
fn a_drained_port_stands_in_for_a_handler_and_a_busy_one_fails() {
    let busy = |until, command| World {
        busy: 900..until,
        ..rehearse(command).with("--port 80 --idle 0 --wait-for idle")
    };
    check_verdicts([
        (busy(2000, no_handler()), "2000: exit 0 Drained"),
        (busy(2000, behind_sh(no_handler())), "2000: exit 0 Drained"),
        (busy(2000, sh([Start(plain("other")), Run(no_handler())])), "2000: exit 1 Unhandled by other"),
        (
            World { listening: 0..500, ..rehearse(no_handler()).with("--port 80") },
            "1000: exit 1 Unhandled by web",
        ),
        (busy(FOR_EVER, no_handler()), "6750: exit 1 Cut (PortStillBusy(Unanswered(1)))"),
        (busy(FOR_EVER, good()), "5500: exit 1 Cut (PortStillBusy(Unanswered(1)))"),
    ]);
}

#[test]
fn the_load_runs_across_the_stop_and_must_succeed() {
    let loaded = |load| World { load, horizon: 60_000, ..rehearse(good()).with("--load /load") };
    let on_port = |busy| World { busy, ..loaded((8000, 0)).with("--port 80 --idle 0 --wait-for idle") };
    check_only(
        "load,stopping,exit",
        [
            (
                loaded((1200, 0)),
                "1000: load starts; 2000: stopping TERM 6000; 2200: load 0; 2500: exit 0 Handled",
            ),
            (loaded((9000, 0)), "1000: load starts; 2000: stopping TERM 6000; 10000: load 0, exit 0 Handled"),
            (
                loaded((1200, 3)),
                "1000: load starts; 2000: stopping TERM 6000; 2200: load 3; 2500: exit 1 LoadFailed",
            ),
            (
                loaded((100, 3)),
                "1000: load starts; 1100: load 3, stopping TERM 6000; 1600: exit 1 LoadFailed",
            ),
            (loaded((FOR_EVER, 0)), "1000: load starts; 2000: stopping TERM 6000; 32500: exit 1 LoadFailed"),
            (
                loaded((FOR_EVER, 0)).at(4000, Send(INT)),
                "1000: load starts; 2000: stopping TERM 6000; 4000: exit 1 LoadFailed",
            ),
            (
                on_port(2990..4000),
                "1000: load starts; 3100: stopping TERM 6000; 9000: load 0, exit 0 Handled",
            ),
            // A connection from before is not the load's.
            (on_port(500..600), "1000: load starts; 6000: stopping TERM 6000; 9000: load 0, exit 0 Handled"),
        ],
    );
}

#[test]
fn a_pass_knows_whether_work_was_in_flight() {
    let loaded = |takes| World { load: (takes, 0), ..rehearse(good()).with("--load /load") };
    let on_port = |busy| World { busy, ..rehearse(good()).with("--port 80 --wait-for idle") };
    let runs_a_job = rehearse(sh([trap([Exit(0)]), Run(job("job", 2000, 0))]));
    let worlds = [rehearse(good()), loaded(100), on_port(0..0), loaded(1200), on_port(900..2000), runs_a_job];
    let in_flight = worlds.map(|world| world.play().judgement.unwrap().in_flight);
    assert_eq!(in_flight, [false, false, false, true, true, true]);
}
