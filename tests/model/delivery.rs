//! Who gets the stop signal, rule by rule. The request comes at 1000 ms and the deadline at 7000,
//! so three quarters is 5500.

use crate::sim::program::{Step::*, *};
use crate::sim::timeline::{check, check_only};
use crate::sim::world::{Outside::*, *};
use crate::sim::*;
use drainit::facts::process::{Process, Who};
use drainit::facts::tree::Tree;

fn never(command: Program) -> World {
    stop(command).with("--deadline never")
}

#[test]
fn rule_1_an_app_is_signalled_once_and_owns_what_is_below_it() {
    let master = |first| {
        program("master", [first, Fork(job("worker", 1300, 0)), Fork(server("child", 100, 3)), Serve])
    };
    let waits = on_stop([Sleep(500), Kill(TERM), Wait, Exit(7)]);
    check([
        (stop(app()), "1000: TERM app; 1500: exit 7"),
        (stop(master(waits)), "1000: TERM master; 1600: exit 7"),
        (stop(master(on_stop([Sleep(500), Exit(7)]))), "1000: TERM master; 1520: TERM child; 1620: exit 7"),
        // With no handler it can't see to its workers, so it is looked through.
        (
            stop(master(Sleep(0))),
            "1000: STOP master, TERM child; 1100: TERM worker, TERM master, CONT master, exit 3",
        ),
        (
            stop(program("master", [Fork(plain("worker")), Compute])),
            "1000: STOP master, TERM worker, TERM master, CONT master, exit 143",
        ),
        (stop(app()).at(500, SendTo("app", STOP)), "1000: TERM app, CONT app; 1500: exit 7"),
        (stop(app()).with("--stop-signal QUIT"), "1000: QUIT app; 1500: exit 7"),
        (run(app()).at(1000, Send(INT)), "1000: INT app; 1500: exit 7"),
        (
            run(sh([Start(app()), Wait])).at(1000, Send(INT)),
            "1000: STOP sh, TERM app; 1500: TERM sh, CONT sh, exit 7",
        ),
        (run(program("app", [Ignore(INT), Exec(app())])).at(1000, Send(INT)), "1000: TERM app; 1500: exit 7"),
        // It is the user's own choice, for the one app that there is.
        (
            stop(program("app", [Ignore(INT), Sleep(2000), Exit(0)])).with("--stop-signal INT"),
            "1000: INT app; 2000: exit 0",
        ),
    ]);
}

#[test]
fn rule_2_a_shell_with_no_handler_is_looked_through() {
    let usual = "1000: STOP sh, TERM app; 1500: TERM sh, CONT sh, exit 7";
    check([
        (stop(behind_sh(app())), usual),
        (stop(sh([Run(app()), Again])), usual),
        (stop(sh([Start(app()), Wait])), usual),
        (stop(behind_sh(app())).at(500, SendTo("sh", STOP)), usual),
        (World { details: 1, ..stop(behind_sh(app())) }, usual),
        (
            stop(program("bash", [Run(behind_sh(app())), Again])),
            "1000: STOP bash, STOP sh, TERM app; 1500: TERM bash, CONT bash, TERM sh, CONT sh, exit 7",
        ),
        (
            stop(program("time", [Run(app())])),
            "1000: STOP time, TERM app; 1500: TERM time, CONT time, exit 7",
        ),
        (
            stop(behind_sh(app())).with("--stop-signal QUIT"),
            "1000: STOP sh, QUIT app; 1500: TERM sh, CONT sh, exit 7",
        ),
        (
            stop(sh([Run(job("sleep", 2000, 0)), Exec(app())])),
            "1000: STOP sh, TERM sleep, TERM sh, CONT sh, exit 143",
        ),
        (
            stop(behind_sh(app())).at(1190, SendTo("sh", CONT)),
            "1000: STOP sh, TERM app; 1190: STOP sh; 1500: TERM sh, CONT sh, exit 7",
        ),
        // It would run its next line if TERM were blocked, so it is killed.
        (
            stop(sh([Sigwait(&[TERM], [].into()), Run(app()), Again])),
            "1000: STOP sh, TERM app; 1500: KILL sh, exit 7",
        ),
        // With no child it may be a fork that is about to become a logger.
        (
            stop(sh([Start(app()), Run(program("bash", [Serve]))])),
            "1000: STOP sh, STOP bash, TERM app; 1500: TERM sh, CONT sh, TERM bash, CONT bash, exit 7",
        ),
    ]);
}

#[test]
fn rule_3_su_is_looked_through_and_never_told() {
    let as_root = || program("app", [BecomeRoot, Exec(app())]);
    check([
        (stop(su(server("app", 2600, 7))), "1000: TERM app; 3600: exit 7"),
        (stop(su(behind_sh(app()))), "1000: STOP sh, TERM app; 1500: TERM sh, CONT sh, CONT su, exit 7"),
        // Only the switch can reach a child of another user.
        (
            stop(program("sudo", [on_stop([Kill(TERM)]), Run(as_root())])),
            "1000: TERM app, TERM sudo; 1500: exit 7",
        ),
        (
            stop(as_root()),
            "1000: TERM app, refused TERM app; 7000: KILL everyone, killed app Refused 6000; 7050: exit 137",
        ),
    ]);
}

#[test]
fn rule_4_a_shell_with_a_trap_gets_term_alone() {
    let forwards = |shell, app| program(shell, [trap([Kill(TERM), Wait, ExitAsChild]), Start(app), Wait]);
    let over = |child| sh([trap([Run(job("cleanup", 100, 0)), Exit(3)]), Run(child)]);
    let slow = || server("app", 4000, 7);
    check([
        (stop(forwards("bash", app())), "1000: STOP app, TERM bash, CONT app; 1500: exit 7"),
        (stop(forwards("bash", slow())), "1000: STOP app, TERM bash, CONT app; 5000: exit 7"),
        (
            stop(forwards("bash", app())).with("--stop-signal QUIT"),
            "1000: STOP app, TERM bash, CONT app; 1500: exit 7",
        ),
        // Only its sleep in `sigsuspend` shows that this child is in the background.
        (
            stop(sh([trap([Kill(TERM), Wait, ExitAsChild]), Fork(slow()), Wait])),
            "1000: STOP app, TERM sh, CONT app; 5000: exit 7",
        ),
        // Only the trap's having run shows it of this one.
        (
            stop(program("bash", [trap([Kill(TERM), Wait, ExitAsChild]), Fork(slow()), Wait])),
            "1000: STOP app, TERM bash, CONT app; 5000: exit 7",
        ),
        (
            stop(over(app())),
            "1000: STOP app, TERM sh, CONT app; 5500: presumed app LastCall, TERM app; 6100: exit 3",
        ),
        (stop(over(plain("sleep 900"))), "1000: TERM sh, TERM sleep; 1100: exit 3"),
        (stop(over(job("job", 6500, 0))), "1000: TERM sh; 6600: exit 3"),
        (
            stop(over(program("bash", [Run(app()), Again]))),
            "1000: STOP app, TERM sh, CONT app; 5500: presumed app LastCall, STOP bash, TERM app; \
             6000: TERM bash, CONT bash; 6100: exit 3",
        ),
        (stop(over(program("bash", [Run(job("job", 6500, 0))]))), "1000: TERM sh; 6600: exit 3"),
        (never(over(app())), "1000: STOP app, TERM sh, CONT app"),
        (
            stop(over(app())).with("--delay 2"),
            "1000: delaying 2000; 3000: STOP app, TERM sh, CONT app; 6000: presumed app LastCall, \
             TERM app; 6600: exit 3",
        ),
    ]);
}

#[test]
fn rule_5_an_orphan_waits_for_the_apps_and_traps() {
    let daemon = || Daemon(server("daemon", 300, 0));
    let drops_its_handler = program("daemon", [on_stop([DropHandlers, Sleep(800), Exit(0)]), Serve]);
    check([
        (stop(sh([daemon(), Exec(app())])), "1000: TERM app; 1520: TERM daemon; 1820: exit 7"),
        (
            stop(sh([trap([Exit(0)]), Start(app()), Wait])),
            "1000: STOP app, TERM sh, CONT app; 1020: TERM app; 1520: exit 0",
        ),
        (
            stop(sh([daemon(), trap([Kill(TERM), Sleep(400), Exit(0)]), Serve])),
            "1000: STOP daemon, TERM sh, CONT daemon; 1400: exit 0",
        ),
        (
            stop(sh([Daemon(drops_its_handler), trap([Kill(TERM), Exit(0)]), Serve])),
            "1000: STOP daemon, TERM sh, CONT daemon; 1800: exit 0",
        ),
        // With no app to wait for, it goes at once.
        (stop(sh([daemon(), Exec(plain("tail"))])), "1000: TERM daemon; 1300: TERM tail, exit 0"),
        (stop(sh([Daemon(plain("sleep")), Exec(app())])), "1000: TERM app; 1500: TERM sleep, exit 7"),
        (
            stop(sh([Daemon(program("bash", [Run(server("daemon", 300, 0)), Again])), Exec(app())])),
            "1000: TERM app; 1520: STOP bash, TERM daemon; 1820: TERM bash, CONT bash, exit 7",
        ),
    ]);
}

#[test]
fn only_a_traps_youngest_command_and_its_pipeline_are_in_the_foreground() {
    let over = |steps: &[Step]| program("bash", [&[trap([Exit(3)])], steps].concat());
    check([
        (
            stop(over(&[Pipe(app(), tee())])),
            "1000: STOP app, TERM bash, CONT app; 5500: presumed app LastCall, TERM app; 6000: exit 3",
        ),
        (
            stop(over(&[Fork(server("older", 100, 0)), Run(app())])),
            "1000: STOP older, STOP app, TERM bash, STOP bash, CONT older, CONT app; \
             5500: presumed app LastCall, TERM app; 6000: STOP older, CONT bash, CONT older; \
             6020: TERM older; 6120: exit 3",
        ),
        (
            stop(over(&[Fork(server("older", 100, 0)), Sleep(100), Run(app())])),
            "1000: STOP older, STOP app, TERM bash, STOP bash, CONT older, CONT app; \
             5500: presumed app LastCall, TERM app; 6000: STOP older, CONT bash, CONT older; \
             6020: TERM older; 6120: exit 3",
        ),
    ]);
}

#[test]
fn a_leftover_trap_does_not_keep_its_command_for_good() {
    let helper = |command| program("bash", [trap([Exit(0)]), Run(command)]);
    let left = |command| stop(sh([Daemon(helper(command)), Exec(app())]));
    check([
        (left(plain("sleep")), "1000: TERM app; 1520: TERM bash, TERM sleep, exit 7"),
        (
            left(plain("watch")),
            "1000: TERM app; 1520: TERM bash; 5500: presumed watch LastCall, TERM watch, exit 7",
        ),
        // While COMMAND lives, or when the trap is the app, a job is left to finish.
        (
            stop(sh([Daemon(helper(job("job", 6500, 0))), Exec(plain("tail"))])),
            "1000: TERM bash; 5500: TERM tail; 6500: exit 0",
        ),
        (
            stop(behind_sh(helper(job("job", 6500, 0)))),
            "1000: STOP sh, TERM bash; 6500: TERM sh, CONT sh, exit 0",
        ),
    ]);
}

#[test]
fn rule_6_writers_go_before_readers() {
    let deaf = || server("logger", 100, 0);
    check([
        (stop(sh([Pipe(app(), tee())])), "1000: STOP sh, TERM app; 1500: TERM sh, CONT sh, exit 7"),
        (
            stop(sh([Pipe(app(), program("bash", [ReadToEnd, Sleep(200), Exit(0)]))])),
            "1000: STOP sh, TERM app; 1700: TERM sh, CONT sh, exit 7",
        ),
        (
            stop(sh([Pipe(app(), deaf())])),
            "1000: STOP sh, TERM app; 2500: TERM logger; 2600: TERM sh, CONT sh, exit 7",
        ),
        (
            never(sh([Pipe(app(), deaf())])),
            "1000: STOP sh, TERM app; 2500: TERM logger; 2600: TERM sh, CONT sh, exit 7",
        ),
        // It gets no more than half of what is left.
        (
            stop(sh([Pipe(server("app", 5200, 7), deaf())])),
            "1000: STOP sh, TERM app; 6600: TERM logger; 6700: TERM sh, CONT sh, exit 7",
        ),
        (
            stop(sh([Pipe(app(), tee())])).at(500, SendTo("tee", STOP)),
            "1000: STOP sh, TERM app, CONT tee; 1500: TERM sh, CONT sh, exit 7",
        ),
        // The shell holds the pipe too, so it ends before its logger.
        (
            stop(sh([LogTo(program("tee", [ReadToEnd, Sleep(200), Exit(0)])), Run(app()), Again])),
            "1000: STOP sh, TERM app; 1500: TERM sh, CONT sh; 1700: exit 7",
        ),
        (stop(sh([LogTo(tee()), Exec(app())])), "1000: TERM app; 1500: exit 7"),
        (
            stop(sh([ReadFrom(app()), ReadToEnd, Exit(0)])),
            "1000: TERM app; 1502: STOP sh, TERM sh, CONT sh, exit 7",
        ),
        // COMMAND is signalled as any init would, whatever it reads.
        (stop(sh([ReadFrom(plain("source")), Exec(app())])), "1000: TERM app; 1520: TERM source, exit 7"),
    ]);
}

#[test]
fn rule_7_those_with_no_handler_go_last() {
    let beside = |app, other| sh([Daemon(app), Exec(other)]);
    let behind = |until| program("tail", [BehindUntil(until), Serve]);
    let blocks = program("other", [Sigwait(&[TERM], [Sleep(100), Exit(7)].into()), Serve]);
    check([
        (stop(plain("other")), "1000: TERM other, exit 143"),
        (stop(plain("tail")).with("--stop-signal QUIT"), "1000: QUIT tail, exit 131"),
        (stop(behind(9000)), "1000: TERM tail, exit 143"),
        (stop(beside(app(), plain("tail"))), "1000: TERM app; 1500: TERM tail, exit 7"),
        (
            stop(beside(server("app", 5000, 7), plain("tail"))),
            "1000: TERM app; 5500: TERM tail; 6000: exit 7",
        ),
        (never(beside(server("app", 8000, 7), plain("tail"))), "1000: TERM app; 9000: TERM tail, exit 7"),
        (
            stop(beside(stuck("daemon"), plain("other"))).named("tini"),
            "1000: TERM daemon; 7750: TERM other; 10000: KILL everyone, killed daemon Working 9000, exit 143",
        ),
        (stop(beside(app(), behind(1700))), "1000: TERM app; 1700: TERM tail, exit 7"),
        (stop(beside(app(), behind(9000))), "1000: TERM app; 2500: TERM tail, exit 7"),
        (
            stop(sh([Start(app()), Run(blocks)])),
            "1000: STOP sh, TERM app, TERM other; 1500: TERM sh, CONT sh, exit 7",
        ),
        (
            stop(sh([Fork(app()), Run(plain("tail"))])).with("--stop-signal QUIT"),
            "1000: STOP sh, QUIT app; 1500: TERM tail, TERM sh, CONT sh, exit 7",
        ),
    ]);
}

#[test]
fn the_other_scopes_signal_the_child_or_its_group() {
    let script = || stop(sh([Daemon(server("daemon", 100, 0)), Run(app()), Again]));
    check([
        (script().with("--scope child"), "1000: TERM sh, TERM app, TERM daemon; 1500: exit 143"),
        (script().with("--scope group"), "1000: TERM sh's group; 1520: TERM daemon; 1620: exit 143"),
        (
            script().with("--scope group").place(PID_1_ON_TERMINAL),
            "1000: TERM sh, TERM app; 1520: TERM daemon; 1620: exit 143",
        ),
        (
            stop(app()).with("--scope child").at(500, SendTo("app", STOP)),
            "1000: TERM app, CONT app; 1500: exit 7",
        ),
    ]);
}

#[test]
fn without_proc_the_child_is_signalled_and_the_deadline_kept() {
    let blind = |from, world| World { blind: from..FOR_EVER, ..world };
    check([
        (blind(0, stop(app())), "1000: Blind, TERM app; 1500: exit 7"),
        (World { hidden: 0..FOR_EVER, ..stop(app()) }, "1000: Blind, TERM app; 1500: exit 7"),
        (World { blind: 0..1200, ..stop(app()) }, "1000: Blind, TERM app; 1500: exit 7"),
        (blind(0, stop(app()).at(500, SendTo("app", STOP))), "1000: Blind, TERM app, CONT app; 1500: exit 7"),
        (blind(0, stop(app()).at(1200, Send(TERM))), "1000: Blind, TERM app; 1200: TERM app; 1500: exit 7"),
        (blind(0, stop(behind_sh(app()))), "1000: Blind, TERM sh; 1100: TERM everyone; 1600: exit 143"),
        (
            World { blind: 0..1200, ..stop(behind_sh(app())) },
            "1000: Blind, TERM sh; 1100: TERM everyone; 1600: exit 143",
        ),
        (
            blind(0, stop(behind_sh(app())).with("--scope group")),
            "1000: Blind, TERM sh's group; 1500: exit 143",
        ),
        (
            blind(0, stop(stuck("app")).with("--dump-signal QUIT")),
            "1000: Blind, TERM app; 6000: QUIT app, dumped app; 7000: KILL everyone, killed app Working 6000, exit 137",
        ),
        (
            blind(0, stop(program("app", [BecomeRoot, Serve]))),
            "1000: Blind, TERM app, refused TERM app; 7000: KILL everyone, killed app Refused 6000; 7050: exit 137",
        ),
        // A shell that is frozen when /proc fails must not stay so.
        (
            blind(1010, stop(behind_sh(app()))),
            "1000: STOP sh, TERM app; 1700: Blind, KILL sh, TERM sh, CONT sh, exit 7",
        ),
        (blind(1010, stop(app())), "1000: TERM app; 1500: exit 7"),
    ]);
}

#[test]
fn each_decision_and_each_exit_is_explained_once() {
    check_only(
        "decided,gone",
        [
            (
                stop(sh([Daemon(server("daemon", 100, 0)), Pipe(app(), tee())])),
                "1000: decided sh Wrapper Freezing, decided daemon App Orphan, decided >app App Signalled, \
             decided >tee Idler Reader; 1500: decided sh Wrapper Ended, gone sh 143 at 1500, \
             gone app 7 at 1500, gone tee 0 at 1500; 1520: decided daemon App Signalled; \
             1620: gone daemon 0 at 1620",
            ),
            (
                stop(su(app())),
                "1000: decided su Host LookedThrough, decided >app App Signalled; 1500: gone su 7 at 1500",
            ),
            (
                stop(sh([trap([Exit(0)]), Start(plain("worker")), Run(app())])),
                "1000: decided sh Trap Signalled, decided >worker Plain Background, decided >app App Job; \
             5500: decided >app App Signalled; 6000: gone sh 0 at 6000, gone app ? at 6000, \
             decided >worker Plain Orphan; 6020: decided >worker Plain Signalled, gone worker 143 at 6020",
            ),
        ],
    );
}

#[test]
fn any_one_sign_puts_a_traps_child_in_the_background() {
    let waits = |shell, first, child| stop(program(shell, [catch(&[TERM]), first, child, Wait]));
    let ignoring = |one, other| Fork(program("app", [Ignore(one), Ignore(other), Exec(app())]));
    let (left_alone, told) = ("", "5500: TERM app");
    check_only(
        "TERM app",
        [
            (waits("bash", Sleep(0), Fork(app())), told),
            (waits("bash", Sleep(0), ignoring(INT, QUIT)), left_alone),
            (waits("bash", Ignore(INT), ignoring(INT, QUIT)), told),
            (waits("sh", Sleep(0), Fork(app())), left_alone),
            (waits("ksh", Sleep(0), Fork(app())), told),
            // With TERM ignored there is no trap to see to it.
            (waits("bash", Start(app()), Ignore(TERM)), told),
        ],
    );
}

#[test]
fn a_shell_is_judged_again_once_it_is_frozen() {
    // The look takes from 1000 to 1002.
    let late_trap = sh([Start(app()), Sleep(1001), trap([Kill(TERM), Wait, Exit(3)]), Wait]);
    let of_another_user = sh([Start(app()), BecomeRoot, Wait]);
    check([
        (
            World { scan_cost: ms(2), ..stop(late_trap) },
            "1002: STOP sh; 1004: STOP app; 1006: TERM sh, CONT sh; 1008: CONT app; 1508: exit 3",
        ),
        (
            World { scan_cost: ms(2), ..stop(sh([Sleep(1001), catch(&[TERM]), Serve])) },
            "1002: STOP sh; 1004: TERM sh, CONT sh; 7002: KILL everyone, killed sh Trap 5998, exit 137",
        ),
        (stop(of_another_user), "1000: STOP sh, refused STOP sh, TERM app; 1500: exit 7"),
    ]);
}

#[test]
fn a_readers_second_starts_when_its_own_writers_are_gone() {
    let deaf = || server("logger", 100, 0);
    let beside_another = |pipeline| stop(sh([Start(server("slow", 3000, 0)), pipeline]));
    check_only(
        "TERM logger",
        [
            (beside_another(Pipe(app(), deaf())), "2500: TERM logger"),
            // The second is not given again to a child with the same input.
            (beside_another(Pipe(app(), program("bash", [Run(deaf()), Again]))), "2500: TERM logger"),
        ],
    );
    // A shell that does not write to its reader outlives it.
    let writer_left = sh([Pipe(program("bash", [Start(app()), Exit(0)]), tee())]);
    check([(stop(writer_left), "1000: STOP sh, TERM app; 1500: TERM sh, CONT sh, exit 7")]);
}

#[test]
fn a_tail_with_a_handler_is_an_app() {
    let command = sh([Start(app()), Run(server("tail", 100, 3))]);
    check([(stop(command), "1000: STOP sh, TERM app, TERM tail; 1500: TERM sh, CONT sh, exit 3")]);
}

#[test]
fn under_a_peers_name_a_shell_gets_int_as_it_is() {
    let traps_int = || sh([On(&[INT], [Kill(TERM), Wait, Exit(4)].into()), Start(app()), Wait]);
    check([
        (
            run(traps_int()).named("tini").at(1000, Send(INT)),
            "1000: STOP app, INT sh, CONT app; 1500: exit 4",
        ),
        (stop(traps_int()).named("tini"), "1000: STOP sh, TERM app; 1500: TERM sh, CONT sh, exit 7"),
    ]);
}

#[test]
fn what_was_signalled_blindly_is_not_signalled_again() {
    let script = || stop(sh([Daemon(server("daemon", 900, 0)), Run(app()), Again]));
    let blind = |blind, world| World { blind, ..world };
    check([
        (
            blind(0..1200, script()).at(1700, Send(TERM)),
            "1000: Blind, TERM sh; 1100: TERM everyone; 1700: TERM daemon; 2000: exit 143",
        ),
        (blind(0..1200, script()), "1000: Blind, TERM sh; 1100: TERM everyone; 2000: exit 143"),
        (
            blind(0..1200, script().place(SUBREAPER)),
            "1000: Blind, TERM sh; 1100: TERM app's group; 1620: TERM daemon; 2520: exit 143",
        ),
        // An app that could not be reached before /proc failed still is, once its shell is gone.
        (
            World { scan_cost: ms(2), ..blind(1001..FOR_EVER, stop(behind_sh(app()))) },
            "1002: STOP sh; 1224: Blind, KILL sh, TERM sh, CONT sh; 1337: TERM everyone; 1837: exit 7",
        ),
    ]);
}

#[test]
fn a_stranger_with_a_parents_pid_is_no_parent() {
    let process = |pid, parent, started| Process {
        who: Who { pid, ..Who::default() },
        parent,
        started,
        ..Process::default()
    };
    let tree = Tree::new(1, vec![process(5, 1, 20), process(6, 5, 19), process(7, 5, 20)]);
    assert_eq!(tree.all().map(|(_, process)| process.pid()).collect::<Vec<_>>(), [5, 7]);
}

#[test]
fn the_app_waits_up_to_a_second_for_its_shell_to_freeze() {
    let starved = |until, drain| stop(behind_sh(server("app", drain, 7))).at(900, Starve("sh", until));
    check_only(
        "TERM app,exit",
        [
            (starved(1300, 100), "1305: TERM app; 1405: exit 7"),
            (starved(2500, 1000), "2005: TERM app; 3005: exit 7"),
        ],
    );
}

#[test]
fn of_readers_that_wait_for_each_other_one_goes_first() {
    // The shell waits for `cat`, that for `tee`, and that for the shell.
    let chain = sh([LogTo(plain("cat")), LogTo(tee()), Run(app())]);
    check([(stop(chain), "1000: STOP sh, TERM app; 2500: TERM cat, TERM sh, CONT sh, exit 7")]);
}

#[test]
fn only_a_traps_latest_command_can_be_in_the_foreground() {
    let over = |steps: &[Step]| stop(program("bash", [&[catch(&[TERM])], steps].concat()));
    let shielded = program("app", [Ignore(QUIT), Exec(app())]);
    let one_after_another = [Fork(app()), Run(server("second", 0, 0))];
    check_only(
        "TERM app,TERM second",
        [
            (over(&[Pipe(app(), tee())]), "5500: TERM app"),
            (over(&[Run(shielded)]), ""),
            (over(&one_after_another), "5500: TERM second; 5520: TERM app"),
        ],
    );
}

#[test]
fn a_leftover_traps_command_is_ended_in_the_end() {
    let helper = |child| program("bash", [trap([Exit(0)]), Run(child)]);
    let left = |child| stop(sh([Daemon(helper(child)), Exec(app())]));
    check_only(
        "TERM job,TERM sleep",
        [
            (left(plain("job")), "5500: TERM job"),
            (left(plain("sleep")), "1520: TERM sleep"),
            // It is no leftover while COMMAND lives.
            (stop(behind_sh(helper(plain("job")))), ""),
            (stop(sh([Daemon(helper(plain("job"))), Exec(plain("tail"))])).with("--deadline never"), ""),
        ],
    );
}
