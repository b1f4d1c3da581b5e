//! Exit codes, and who is named at a kill.

use crate::sim::program::{Step::*, *};
use crate::sim::timeline::{check, check_only};
use crate::sim::world::{Outside::*, *};
use crate::sim::*;
use drainit::facts::ending::Cause;
use drainit::facts::note::Note;
use drainit::facts::signal::Signal;

fn dies_of(signal: Signal) -> Program {
    program("app", [Sleep(1000), DieOf(signal)])
}

fn raises(after: u64, signal: Signal) -> Program {
    program("app", [on_stop([Sleep(after), DieOf(signal)]), Serve])
}

/// `a & b & wait`, where each drains for so long and exits with that code.
fn two(a: (u64, u8), b: (u64, u8)) -> Program {
    sh([Fork(server("a", a.0, a.1)), Fork(server("b", b.0, b.1)), Wait])
}

#[test]
fn the_code_is_the_apps() {
    check_only(
        "ending,exit",
        [
            (run(job("app", 1000, 3)), "1000: ending Exited app 0/6000, exit 3"),
            (run(dies_of(SEGV)), "1000: ending Signalled app 0/6000, exit 139"),
            (run(dies_of(TERM)), "1000: ending Signalled app 0/6000, exit 143"),
            (run(dies_of(INT)), "1000: ending Signalled app 0/6000, exit 130"),
            (
                run(dies_of(INT)).place(PID_1_ON_TERMINAL),
                "1000: ending Signalled app 0/6000 quietly, exit 130",
            ),
            (
                run(dies_of(INT)).place(LOCAL_TERMINAL),
                "1000: ending Signalled app 0/6000 quietly interrupted, exit 130",
            ),
            (
                run(dies_of(INT)).place(LOCAL_TERMINAL).with("--success 130"),
                "1000: ending Signalled app 0/6000 quietly, exit 0",
            ),
            (run(dies_of(Signal::PIPE)), "1000: ending Signalled app 0/6000 quietly, exit 141"),
            (run(dies_of(Signal::RTMAX)), "1000: ending Signalled app 0/6000, exit 192"),
            (run(plain("app")).at(1000, Send(HUP)), "1000: ending Signalled app 0/6000 after HUP, exit 129"),
            (stop(plain("app")), "1000: ending Stopped app 0/6000, exit 143"),
            (stop(raises(100, SEGV)), "1100: ending Signalled app 100/6000 quietly, exit 139"),
            (stop(app()).with("--deadline never"), "1500: ending Stopped app 500/never, exit 7"),
            (stop(app()).with("--success 3 --success 7"), "1500: ending Stopped app 500/6000, exit 0"),
            (stop(stuck("app")).with("--success 137"), "7000: ending Deadline app 6000/6000, exit 137"),
            (stop(sh([Daemon(stuck("daemon")), Exec(app())])), "7000: ending Stopped app 6000/6000, exit 7"),
            (World { command: Err(126), ..run(app()) }, "0: ending ExecFailed  0/6000, exit 126"),
        ],
    );
}

#[test]
fn wrappers_and_loggers_do_not_decide_the_code() {
    let fails = program("tee", [ReadToEnd, Exit(1)]);
    let master = program("master", [on_stop([Exit(0)]), Fork(server("worker", 100, 3)), Serve]);
    let exit_trap = program("bash", [trap([DieOf(TERM)]), Start(app()), Wait]);
    check_only(
        "ending,exit",
        [
            (stop(behind_sh(server("app", 500, 0))), "1500: ending Stopped app 500/6000, exit 0"),
            (stop(behind_sh(raises(100, SEGV))), "1100: ending Signalled app 100/6000 quietly, exit 139"),
            (stop(sh([Pipe(server("app", 500, 0), fails)])), "1500: ending Stopped app 500/6000, exit 0"),
            (
                stop(sh([Pipe(server("app", 500, 0), server("logger", 0, 1))])),
                "2500: ending Stopped app 1500/6000, exit 0",
            ),
            (stop(behind_sh(master)), "1120: ending Stopped master 120/6000, exit 0"),
            (
                stop(sh([Daemon(behind_sh(server("daemon", 0, 3))), Run(server("app", 500, 0))])),
                "1520: ending Stopped app 520/6000, exit 0",
            ),
            (stop(exit_trap), "1520: ending Stopped app 520/6000, exit 7"),
            (stop(su(app())), "1500: ending Stopped su 500/6000, exit 7"),
            (
                stop(behind_sh(plain("sleep"))).with("--stop-signal QUIT"),
                "1000: ending Stopped sh 0/6000, exit 131",
            ),
            (
                stop(sh([Daemon(server("daemon", 0, 3)), Run(server("app", 500, 0))])),
                "1520: ending Stopped app 520/6000, exit 0",
            ),
            (
                stop(sh([Start(job("job", 1200, 0)), Run(server("app", 500, 143))])),
                "1500: ending Stopped app 500/6000, exit 143",
            ),
        ],
    );
}

#[test]
fn of_several_apps_the_first_failure_decides_or_else_the_oldest() {
    check_only(
        "exit",
        [
            (stop(two((500, 0), (100, 143))), "1500: exit 0"),
            (stop(two((500, 143), (100, 0))), "1500: exit 143"),
            (stop(two((100, 0), (500, 3))), "1500: exit 3"),
            (stop(two((500, 3), (100, 4))), "1500: exit 4"),
            (stop(two((100, 3), (500, 4))), "1500: exit 3"),
            (stop(two((100, 3), (100, 4))), "1100: exit 3"),
            (stop(two((500, 0), (100, 131))).with("--stop-signal QUIT"), "1500: exit 0"),
            (stop(two((500, 0), (100, 131))), "1500: exit 131"),
        ],
    );
}

#[test]
fn follow_runs_on_while_the_daemons_live() {
    let follow = |a, b, code| run(sh([Daemon(a), Daemon(b), Sleep(100), Exit(code)])).with("--follow");
    let hands_over = program("a", [Sleep(500), Fork(job("heir", 500, 3)), Sleep(10), Exit(0)]);
    check_only(
        "TERM,ending,exit",
        [
            (follow(job("a", 1000, 0), job("b", 2000, 0), 0), "2000: ending Exited b 0/6000, exit 0"),
            (follow(job("a", 1000, 3), job("b", 2000, 4), 0), "2000: ending Exited a 0/6000, exit 3"),
            (follow(job("sleep", 1000, 3), job("b", 2000, 0), 0), "2000: ending Exited b 0/6000, exit 0"),
            // A look for another reason does not make a daemon of an orphaned job.
            (
                follow(
                    program("a", [Sleep(200), Daemon(job("job", 500, 1)), Exec(app())]),
                    job("sleep", 0, 0),
                    0,
                )
                .at(500, Send(HUP))
                .at(1000, Send(TERM)),
                "1000: TERM app; 1500: ending Stopped app 500/6000, exit 7",
            ),
            (follow(hands_over, job("b", 2000, 0), 0), "2000: ending Exited heir 0/6000, exit 3"),
            (
                follow(app(), job("b", 500, 0), 0).at(1000, Send(TERM)),
                "1000: TERM app; 1500: ending Stopped app 500/6000, exit 7",
            ),
            (
                follow(app(), job("b", 500, 3), 0).at(1000, Send(TERM)),
                "1000: TERM app; 1500: ending Stopped b 500/6000, exit 3",
            ),
            (follow(app(), job("b", 50, 0), 3), "120: TERM app; 620: ending Exited sh 520/6000, exit 3"),
        ],
    );
}

#[test]
fn an_oom_kill_explains_only_a_137_that_is_not_the_deadlines() {
    let cause = |world: World| World { had_oom_kill: true, ..world }.play().ending().unwrap().1.cause;
    assert_eq!(cause(run(dies_of(KILL))), Cause::Oom);
    assert_eq!(cause(run(sh([Run(dies_of(KILL))]))), Cause::Oom);
    assert_eq!(cause(run(dies_of(SEGV))), Cause::Signalled);
    assert_eq!(cause(stop(stuck("app"))), Cause::Deadline);
    let after_a_child = |own, childs| {
        let worker = program("worker", [Touch(childs), Exit(0)]);
        cause(run(program("app", [Run(worker), Touch(own), DieOf(KILL)])))
    };
    assert_eq!(after_a_child(10, 1000), Cause::Signalled);
    assert_eq!(after_a_child(800, 1000), Cause::Oom);

    let orphan = |signal| sh([Daemon(program("orphan", [Sleep(500), DieOf(signal)])), Exec(app())]);
    check_only(
        "forget,reaped",
        [
            (stop(orphan(KILL)), "500: reaped 137, forget one OOM kill; 1000: forget all OOM kills"),
            (run(orphan(SEGV)), "500: reaped 139"),
            (run(orphan(KILL)).at(100, Send(TERM)), "100: forget all OOM kills; 500: reaped 137"),
        ],
    );
}

#[test]
fn a_kill_names_each_survivor_and_why() {
    let worker = || Fork(plain("worker"));
    let forgets = program("daemon", [on_stop([DropHandlers, Serve]), Serve]);
    check_only(
        "killed",
        [
            (stop(program("app", [Ignore(TERM), Serve])), "7000: killed app Ignores 6000"),
            (stop(program("app", [on_stop([Ignore(TERM), Serve]), Serve])), "7000: killed app Working 6000"),
            (
                stop(program("app", [catch(&[TERM]), worker(), Serve])),
                "7000: killed app Working 6000, killed worker Owned by app 6000",
            ),
            (
                stop(sh([Daemon(plain("daemon")), Pipe(stuck("app"), tee())])),
                "7000: killed app Working 6000, killed sh WaitedForOthers 6000, killed tee Reader 6000, killed daemon Orphan 6000",
            ),
            (
                stop(sh([catch(&[TERM]), Start(app()), Wait])),
                "7000: killed sh Trap 6000, killed app Background by sh 6000",
            ),
            (
                stop(sh([catch(&[TERM]), Run(plain("job"))])),
                "7000: killed sh Trap 6000, killed job Job by sh 6000",
            ),
            (
                stop(sh([catch(&[TERM]), Run(app()), Again])),
                "7000: killed sh TrapCarriesOn 6000, killed app Background by sh 6000",
            ),
            (
                stop(program("app", [Sigwait(&[TERM], [Serve].into()), Serve])),
                "7000: killed app Working 6000",
            ),
            (stop(sh([Ignore(TERM), Serve])), "7000: killed sh ShellIgnores 6000"),
            (
                stop(sh([Daemon(forgets), trap([Kill(TERM), Exit(0)]), Serve])),
                "7000: killed daemon AlreadyStopping 6000",
            ),
            (World { blind: 0..FOR_EVER, ..stop(behind_sh(stuck("app"))) }, "7000: killed sh Unseen 6000"),
            // The last snapshot serves when there is no time for another.
            (
                World { blind: 7000..FOR_EVER, ..stop(behind_sh(stuck("app"))) },
                "7000: killed app Working 6000, killed sh WaitedForOthers 6000",
            ),
        ],
    );
}

#[test]
fn the_list_of_survivors_is_bounded() {
    let with_workers = |count| {
        let steps = [vec![catch(&[TERM])], vec![Fork(plain("worker")); count], vec![Serve]].concat();
        stop(program("app", steps)).play().trace()
    };
    assert!(!with_workers(9).contains(" more"));
    assert!(with_workers(12).contains("killed 3 more"));
}

#[test]
fn the_kill_reaches_the_whole_tree_and_waits_little() {
    let on_disk = || program("app", [on_stop([HangOnDisk]), Serve]);
    check([
        (stop(on_disk()), "1000: TERM app; 7000: KILL everyone, killed app Working 6000; 7050: exit 137"),
        (
            stop(sh([Daemon(plain("daemon")), Exec(stuck("app"))])).place(SUBREAPER),
            "1000: TERM app; 7000: KILL app's group, KILL daemon's group, KILL app, KILL app, KILL daemon, \
             killed app Working 6000, killed daemon Orphan 6000, exit 137",
        ),
        (
            World { blind: 0..FOR_EVER, ..stop(stuck("app")).place(SUBREAPER) },
            "1000: Blind, TERM app; 7000: KILL app's group, KILL app, killed app Working 6000, exit 137",
        ),
        // The app made it, though its wrapper was still there.
        (
            World { has_pidfd: false, ..stop(behind_sh(server("app", 5995, 7))) },
            "1000: STOP sh, TERM app; 7000: KILL everyone, KILL sh, exit 7",
        ),
    ]);
}

#[test]
fn a_logger_that_is_killed_is_named_even_if_it_is_a_shell() {
    let command = sh([Pipe(app(), program("bash", [MakeHeadway, BehindUntil(9000), ReadToEnd, Serve]))]);
    check_only("killed bash,exit", [(stop(command), "7000: killed bash Reader 6000, exit 7")]);
}

#[test]
fn the_old_snapshot_serves_only_after_a_short_failure() {
    let blind_from =
        |from| World { blind: from..FOR_EVER, has_pidfd: false, ..stop(behind_sh(stuck("app"))) };
    let named = "7000: killed app Working 6000, killed sh WaitedForOthers 6000";
    check_only(
        "killed",
        [
            (blind_from(6970), named),
            (blind_from(6950), "7000: killed sh Working 6000"),
            (blind_from(6900), "7000: killed sh Working 6000"),
        ],
    );
}

#[test]
fn survivors_are_named_once_though_the_kill_is_repeated() {
    let on_disk = || stop(program("app", [on_stop([HangOnDisk]), Serve])).place(SUBREAPER);
    check_only("killed,exit", [(on_disk(), "7000: killed app Working 6000; 7050: exit 137")]);
}

#[test]
fn what_a_hook_left_is_named_within_bounds() {
    let leaves = |count| program("hook", [vec![Daemon(plain("left")); count], vec![Exit(0)]].concat());
    let named =
        |world: World| world.play().notes().filter(|(_, note)| matches!(note, Note::HookLeft(_))).count();
    assert_eq!(named(stop(app()).post_stop(leaves(12))), 10);
    assert_eq!(named(World { blind: 1500..FOR_EVER, ..stop(app()).post_stop(leaves(2)) }), 1);
    // Its own group has had its note.
    assert_eq!(named(stop(app()).post_stop(program("hook", [HangOnDisk]))), 0);
}

#[test]
fn loggers_and_workers_rank_below_every_app() {
    let beside_a_daemon = |other| stop(sh([Daemon(server("daemon", 0, 0)), other]));
    let master = program("master", [on_stop([Exit(0)]), Fork(job("worker", 1050, 3)), Serve]);
    check_only(
        "ending",
        [
            (
                beside_a_daemon(Pipe(
                    plain("sleep"),
                    program("logger", [catch(&[TERM]), ReadToEnd, Exit(1)]),
                )),
                "1000: ending Stopped daemon 0/6000",
            ),
            (stop(sh([Daemon(master), Exec(plain("tail"))])), "1020: ending Stopped master 20/6000"),
            (
                stop(behind_sh(program("bash", [LogTo(tee()), Exec(su(app()))]))),
                "1500: ending Stopped su 500/6000",
            ),
            (
                stop(behind_sh(program("bash", [LogTo(tee()), Exec(su(app()))]))),
                "1500: ending Stopped su 500/6000",
            ),
        ],
    );
}

#[test]
fn a_daemon_that_no_look_saw_is_known_by_its_pid() {
    let run =
        World { blind: 0..FOR_EVER, ..run(sh([Daemon(job("daemon", 500, 3)), Exit(0)])).with("--follow") }
            .play();
    let (_, ending) = run.ending().unwrap();
    assert_eq!((ending.code, ending.who.pid), (3, run.kernel.tasks[1].pid));
}

#[test]
fn signals_are_sorted_by_what_they_do() {
    for (signal, fatal, crash) in
        [(SEGV, true, true), (QUIT, true, false), (WINCH, false, false), (TSTP, false, false)]
    {
        assert_eq!((signal.is_fatal(), signal.is_crash()), (fatal, crash), "{signal}");
    }
}

#[test]
fn su_does_not_stand_for_an_app_behind_a_shell() {
    let run = stop(sh([LogTo(tee()), Exec(su(behind_sh(server("app", 500, 0))))])).play();
    assert_eq!(run.ending().unwrap().1.code, 0);
}
