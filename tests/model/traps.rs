//! A shell with a trap, and its commands. Unless a row says otherwise, the request comes at 1000 ms,
//! three quarters is 5500 and the deadline 7000.

use crate::sim::program::{Step::*, *};
use crate::sim::timeline::{check, check_only};
use crate::sim::world::{Outside::*, *};
use crate::sim::*;

/// The trap takes 100 ms, and can't run before the command has ended.
fn over(command: Program) -> Program {
    after(0, command)
}

/// The same, in a script that starts the command only then.
fn after(start: u64, command: Program) -> Program {
    sh([trap([Run(job("cleanup", 100, 0)), Exit(3)]), Sleep(start), Run(command)])
}

fn stop_at(request: u64, command: Program) -> World {
    World { horizon: 60_000, ..run(command).at(request, Send(TERM)) }
}

fn web() -> Program {
    listener("app", ANYWHERE, 500, 7)
}

/// It has a handler, as `rsync` does, and ends by itself after so long.
fn copy(takes: u64) -> Program {
    program("copy", [on_stop([Exit(20)]), Sleep(takes), Exit(0)])
}

/// With the signals that end something, and without the pauses.
#[track_caller]
fn check_stops(rows: impl IntoIterator<Item = (World, &'static str)>) {
    check_only("TERM,INT,presumed,killed,overdue,exit", rows);
}

#[test]
fn a_foreground_command_that_listens_is_the_app() {
    let at_once = "1000: TERM sh, TERM app; 1600: exit 3";
    check([(stop(over(web())), "1000: STOP app, TERM sh, CONT app, TERM app; 1600: exit 3")]);
    check_stops([
        (stop(over(listener("app", LOOPBACK, 500, 7))), at_once),
        (stop(over(web())).with("--deadline never"), at_once),
        (stop(over(program("app", [Listen(ANYWHERE), Serve]))), "1000: TERM sh, TERM app; 1100: exit 3"),
        (
            stop(over(program("bash", [Run(web()), Again]))),
            "1000: TERM sh, TERM app; 1500: TERM bash; 1600: exit 3",
        ),
        // A client is no server.
        (
            stop(sh([
                Daemon(listener("db", ANYWHERE, 0, 0)),
                Exec(over(program("job", [Connect("db"), Sleep(2000), Exit(0)]))),
            ])),
            "1000: TERM sh; 2120: TERM db, exit 3",
        ),
    ]);
}

#[test]
fn evidence_counts_only_for_a_command_that_has_run_for_most_of_its_shells_life() {
    let listens = || program("copy", [Listen(ANYWHERE), Exec(copy(4000))]);
    check_stops([
        (stop_at(4100, after(2000, listens())), "4100: TERM sh, TERM copy; 4200: exit 3"),
        (stop_at(3900, after(2000, listens())), "3900: TERM sh; 6100: exit 3"),
        // What a script starts in its first second is its first command.
        (stop(after(900, listens())), "1000: TERM sh, TERM copy; 1100: exit 3"),
        (stop_at(1200, after(1100, listens())), "1200: TERM sh; 5200: exit 3"),
        (stop_at(15_000, after(8000, copy(9000))), "15000: TERM sh; 17100: exit 3"),
    ]);
}

#[test]
fn a_foreground_command_with_a_handler_is_presumed_the_app_once_it_is_older_than_the_deadline() {
    check_stops([
        (stop_at(6100, over(app())), "6100: TERM sh, presumed app Age, TERM app; 6700: exit 3"),
        (
            stop_at(9100, over(app())).with("--deadline never"),
            "9100: TERM sh, presumed app Age, TERM app; 9700: exit 3",
        ),
        // Its age is that at the request.
        (stop_at(5900, over(copy(8000))), "5900: TERM sh; 8100: exit 3"),
        (stop_at(5900, over(copy(8000))).with("--delay 1"), "6900: TERM sh; 8100: exit 3"),
        (stop_at(6100, over(job("job", 8000, 0))), "6100: TERM sh; 8100: exit 3"),
    ]);
}

#[test]
fn a_job_is_left_to_finish() {
    check_stops([
        (stop(over(copy(5400))), "1000: TERM sh; 5500: exit 3"),
        (stop(over(job("job", 6800, 0))), "1000: TERM sh; 6900: exit 3"),
        (
            stop(over(plain("job"))),
            "1000: TERM sh; 7000: killed sh Trap 6000, killed job Job by sh 6000, exit 137",
        ),
    ]);
}

#[test]
fn a_command_that_would_only_wait_past_the_deadline_goes_at_once() {
    check_stops([
        (stop(over(job("sleep 900", 900_000, 0))), "1000: TERM sh, TERM sleep; 1100: exit 3"),
        (stop(over(job("sleep 8", 8000, 0))), "1000: TERM sh, TERM sleep; 1100: exit 3"),
        (stop(over(job("sleep 6", 6000, 0))), "1000: TERM sh; 6100: exit 3"),
        // What counts is the part that is left.
        (stop_at(4000, over(job("sleep 8", 8000, 0))), "4000: TERM sh; 8100: exit 3"),
        (stop(over(plain("tail -f log"))), "1000: TERM sh, TERM tail; 1100: exit 3"),
        (stop(over(job("tail log", 2000, 0))), "1000: TERM sh; 2100: exit 3"),
        (
            stop(over(program("bash", [Run(plain("sleep infinity")), Again]))),
            "1000: TERM sh, TERM sleep, TERM bash; 1100: exit 3",
        ),
    ]);
}

#[test]
fn the_last_call_comes_only_before_a_deadline_that_kills() {
    check_stops([
        (stop(over(copy(9000))), "1000: TERM sh; 5500: presumed copy LastCall, TERM copy; 5600: exit 3"),
        (stop(over(copy(9000))).with("--deadline never"), "1000: TERM sh; 9100: exit 3"),
        (
            stop(over(copy(12_000))).named("drainit"),
            "1000: TERM sh; 10000: overdue sh Trap 9000, overdue copy Job by sh 9000; 12100: exit 3",
        ),
        (
            stop(over(copy(12_000))).named("drainit").place(SUBREAPER),
            "1000: TERM sh; 7750: presumed copy LastCall, TERM copy; 7850: exit 3",
        ),
        // A loop's latest job is not the app, even then.
        (stop_at(3000, after(2000, copy(6500))), "3000: TERM sh; 8600: exit 3"),
    ]);
}

#[test]
fn ignoring_term_counts_as_a_trap() {
    let guards = |command| sh([Ignore(TERM), Run(command), Run(job("next", 100, 4))]);
    let catches = program("app", [Listen(ANYWHERE), Unignore(TERM), Exec(app())]);
    check([
        (stop(guards(job("job", 3000, 0))), "1000: TERM sh; 3100: exit 4"),
        (stop(guards(catches)), "1000: TERM sh, TERM app; 1600: exit 4"),
    ]);
}

#[test]
fn an_app_that_a_trap_has_signalled_gets_no_second_signal() {
    let script = |shell, steps: &[Step], start| program(shell, [trap(steps), start, Wait]);
    let over_a_job = sh([trap([Kill(TERM), Exit(3)]), Start(app()), Run(job("job", 2000, 0))]);
    let in_two_steps = script("sh", &[Run(job("notify", 300, 0)), Kill(TERM), Exit(3)], Start(app()));
    let slow = || listener("app", ANYWHERE, 5000, 7);
    check_stops([
        (
            stop(script("bash", &[Kill(TERM), Wait, ExitAsChild], Start(slow()))),
            "1000: TERM bash; 6000: exit 7",
        ),
        (
            stop(script("bash", &[Kill(TERM), Wait, ExitAsChild], Fork(slow()))),
            "1000: TERM bash; 6000: exit 7",
        ),
        (
            stop(script("bash", &[Kill(TERM), Wait, ExitAsChild], StartJob(slow()))),
            "1000: TERM bash; 6000: exit 7",
        ),
        // These do not wait for it.
        (stop(script("sh", &[Kill(TERM), Exit(3)], Start(slow()))), "1000: TERM sh; 6000: exit 3"),
        (stop(script("bash", &[Kill(INT), Exit(3)], Fork(slow()))), "1000: TERM bash; 6000: exit 3"),
        (stop(in_two_steps), "1000: TERM sh; 1800: exit 3"),
        (stop(over_a_job), "1000: TERM sh; 2500: exit 3"),
        // A reload is no request to stop.
        (
            stop(script("sh", &[Kill(HUP), Exit(3)], Start(app()))),
            "1000: TERM sh; 1020: TERM app; 1520: exit 3",
        ),
    ]);
}

#[test]
fn where_a_pause_would_be_noticed_the_scripts_text_stands_in() {
    let zsh = |steps: &[Step], last| program("zsh", [trap(steps), Start(app()), last]);
    let under_job_control = |steps: &[Step]| program("bash", [trap(steps), StartJob(app()), Wait]);
    let rows = [
        (stop(zsh(&[Kill(TERM), Wait, ExitAsChild], Wait)), "1000: TERM zsh; 1500: exit 7"),
        (stop(zsh(&[Kill(TERM), Exit(3)], Wait)), "1000: TERM zsh; 1500: exit 3"),
        (stop(under_job_control(&[Kill(TERM), Exit(3)])), "1000: TERM bash; 1500: exit 3"),
        // With no kill in the script, nobody can have told it.
        (stop(zsh(&[Exit(3)], Wait)), "1000: TERM zsh; 1020: TERM app; 1520: exit 3"),
        (stop(under_job_control(&[Exit(3)])), "1000: TERM bash; 1020: TERM app; 1520: exit 3"),
        // The kill sent something else.
        (
            stop(zsh(&[Kill(WINCH), Exit(3)], Wait)),
            "1000: TERM zsh; 5500: TERM app, presumed app LeftBehind; 6000: exit 3",
        ),
    ];
    check_stops(rows);
    check_only("STOP", [(stop(zsh(&[Kill(TERM), Wait, ExitAsChild], Wait)), "")]);
}

#[test]
fn a_trap_that_a_launcher_has_signalled_is_followed() {
    let forwards =
        |script| program("python3", [on_stop([Kill(TERM), Wait, ExitAsChild]), Fork(script), Serve]);
    let in_the_foreground = sh([trap([Exit(3)]), Run(listener("app", ANYWHERE, 500, 7))]);
    let hasty = || sh([trap([Kill(TERM), Exit(3)]), Start(app()), Wait]);
    check_stops([
        (stop(forwards(in_the_foreground)), "1000: TERM python3, TERM app; 1500: exit 3"),
        (stop(forwards(hasty())), "1000: TERM python3; 1500: exit 3"),
        // It keeps the signal to itself.
        (
            stop(program("python3", [on_stop([Sleep(200), Exit(4)]), Fork(hasty()), Serve])),
            "1000: TERM python3; 1220: TERM sh; 1720: exit 4",
        ),
    ]);
}

#[test]
fn apps_are_paused_only_while_a_trap_runs() {
    let script = |steps: &[Step]| sh([trap(steps), Start(app()), Wait]);
    check([
        (stop(script(&[Kill(TERM), Wait, Exit(3)])), "1000: STOP app, TERM sh, CONT app; 1500: exit 3"),
        // While the trap waits for a command it is the shell that is stopped, so the app serves on.
        (
            stop(script(&[Run(job("notify", 300, 0)), Kill(TERM), Wait, Exit(3)])),
            "1000: STOP app, TERM sh, STOP sh, CONT app; 1300: STOP app, CONT sh, CONT app; 1800: exit 3",
        ),
        // One with no handler can't be harmed by a second signal.
        (stop(sh([trap([Kill(TERM), Wait, Exit(3)]), Start(plain("other")), Wait])), "1000: TERM sh, exit 3"),
        // A shell with job control would take the pause for the end of its `wait`.
        (
            stop(program("bash", [trap([Kill(TERM), Wait, Exit(3)]), StartJob(app()), Wait])),
            "1000: TERM bash; 1500: exit 3",
        ),
    ]);
}

#[test]
fn a_pause_is_short_whatever_the_trap_or_the_machine_does() {
    let script = |steps: &[Step]| stop(sh([trap(steps), Start(app()), Wait]));
    let forwards = || script(&[Kill(TERM), Wait, Exit(3)]);
    let slow_trap = script(&[Run(job("notify", 300, 0)), Kill(TERM), Wait, Exit(3)]);
    check_only(
        "STOP,CONT",
        [
            (script(&[Run(busy("gzip"))]), "1000: STOP app; 1022: STOP sh, CONT app"),
            (forwards().at(900, Starve("sh", 3000)), "1000: STOP app; 2105: CONT app"),
            (
                World { blind: 1050..FOR_EVER, ..forwards().at(900, Starve("sh", 3000)) },
                "1000: STOP app; 1054: CONT app",
            ),
            (
                World { blind: 1100..FOR_EVER, ..slow_trap },
                "1000: STOP app, STOP sh, CONT app; 1300: CONT sh",
            ),
        ],
    );
}

#[test]
fn a_trap_on_int_runs_when_the_request_was_int() {
    let traps =
        |signals| sh([catch(&[INT]), On(signals, [Kill(TERM), Wait, Exit(4)].into()), Start(app()), Wait]);
    let interrupt = |command| run(command).at(1000, Send(INT));
    check_stops([
        (interrupt(traps(&[INT])), "1000: INT sh; 1500: exit 4"),
        (interrupt(traps(&[INT, TERM])), "1000: INT sh; 1500: exit 4"),
        (interrupt(traps(&[INT])).at(1200, Send(INT)), "1000: INT sh; 1200: INT sh; 1500: exit 4"),
        (interrupt(behind_sh(traps(&[INT]))), "1000: INT sh; 1500: TERM sh, exit 4"),
        // Every shell catches INT, so only its script tells.
        (interrupt(traps(&[TERM])), "1000: TERM sh; 1500: exit 4"),
        (interrupt(traps(&[HUP])), "1000: TERM app; 1500: TERM sh, exit 7"),
        (stop(traps(&[INT])), "1000: TERM app; 1500: TERM sh, exit 7"),
    ]);
}

#[test]
fn one_shells_trap_says_nothing_of_anothers() {
    let forwards = program("bash", [trap([Kill(TERM), Wait, Exit(0)]), Start(server("other", 100, 0)), Wait]);
    let world = stop(sh([Start(forwards), Run(over(web()))])).at(900, Starve("other", 1010));
    check_only("TERM app,TERM other,killed,exit", [(world, "1011: TERM app; 1611: exit 3")]);
}

#[test]
fn a_paused_app_whose_own_turn_comes_is_continued() {
    let script = program("bash", [trap([Kill(TERM), Wait, Exit(0)]), Start(plain("other")), Wait]);
    let world = stop(sh([Daemon(app()), Daemon(script), Exec(plain("tail"))])).at(900, Starve("app", 1010));
    check_only("TERM app,killed,exit", [(world, "1000: TERM app; 1510: exit 7")]);
}
