//! Signals that request no stop, and what the terminal sends.

use crate::sim::program::{Step::*, *};
use crate::sim::timeline::{check, check_only, check_with};
use crate::sim::world::{Outside::*, *};
use crate::sim::*;
use drainit::facts::note::Note;
use drainit::facts::signal::Signal;

const REAL_TIME: Signal = Signal(37);

fn reload(command: Program) -> World {
    run(command).at(1000, Send(HUP))
}

#[test]
fn a_reload_passes_through_shells_to_those_that_handle_it() {
    let under_nohup = || program("app", [Ignore(HUP), Serve]);
    check([
        (reload(app()), "1000: HUP app"),
        (reload(plain("app")), "1000: HUP app, exit 129"),
        (reload(behind_sh(app())), "1000: HUP app"),
        (reload(sh([Pipe(app(), tee())])), "1000: HUP app"),
        (reload(su(behind_sh(app()))), "1000: HUP app"),
        (
            reload(sh([Start(app()), Start(plain("other")), Run(server("second", 0, 0))])),
            "1000: HUP app, HUP second",
        ),
        (reload(behind_sh(program("master", [catch(&[TERM, HUP]), Fork(app()), Serve]))), "1000: HUP master"),
        (reload(sh([catch(&[HUP]), Start(app()), Wait])), "1000: HUP sh"),
        (reload(sh([catch(&[TERM]), Start(app()), Wait])), "1000: HUP app"),
        (reload(behind_sh(under_nohup())), "1000: HUP app"),
        (reload(sh([Daemon(app()), Exec(plain("tail"))])), "1000: HUP app"),
        (reload(sh([Daemon(server("daemon", 0, 0)), Run(app())])), "1000: HUP app"),
        // Nothing takes it, so COMMAND gets it as under any init.
        (
            reload(sh([Daemon(job("daemon", 1050, 0)), Run(job("job", 1050, 0))])),
            "1000: HUP sh; 1020: TERM daemon, TERM job, exit 129",
        ),
        (reload(sh([Daemon(plain("daemon")), Exit(0)])).with("--follow"), "1000: HUP daemon, exit 129"),
        // One that is just waking from `sigwait` shows no handler.
        (reload(sh([Start(plain("other")), Run(busy("app")), Again])), "1000: HUP app"),
        (run(behind_sh(plain("job"))).at(500, SendTo("job", STOP)).at(1000, Send(CONT)), "1000: CONT job"),
        (World { blind: 0..FOR_EVER, ..reload(app()) }, "1000: HUP app"),
    ]);
}

#[test]
fn settings_choose_the_signal_and_who_gets_it() {
    let script = || sh([Ignore(HUP), Daemon(plain("daemon")), Run(app())]);
    let real_time = behind_sh(program("app", [catch(&[REAL_TIME]), Serve]));
    check([
        (reload(script()).with("--scope child"), "1000: HUP sh"),
        (reload(script()).with("--scope group"), "1000: HUP sh's group"),
        (reload(script()).with("--scope group").place(PID_1_ON_TERMINAL), "1000: HUP sh, HUP app"),
        (reload(app()).with("--rewrite HUP:0"), ""),
        (reload(app()).with("--rewrite HUP:WINCH"), "1000: WINCH app"),
        (stop(app()).with("--rewrite TERM:0"), ""),
        (
            stop(app()).with("--rewrite TERM:QUIT --delay 1"),
            "1000: delaying 1000; 2000: QUIT app; 2500: exit 7",
        ),
        (stop(stuck("app")).with("--stop-on QUIT"), "1000: TERM app"),
        (
            run(real_time).at(1000, Queue(REAL_TIME, 5)).at(1000, Queue(REAL_TIME, 6)),
            "1000: RTMIN+3=5 app, RTMIN+3=6 app",
        ),
        (World { command: Err(0), ..reload(app()).at(2000, Send(TERM)) }, "2000: exit 0"),
    ]);
}

#[test]
fn a_stop_goes_on_forwarding_but_thaws_nothing() {
    check([
        (stop(app()).at(1200, Send(HUP)), "1000: TERM app; 1200: HUP app; 1500: exit 7"),
        (
            stop(behind_sh(app())).at(1200, Send(CONT)),
            "1000: STOP sh, TERM app; 1500: TERM sh, CONT sh, exit 7",
        ),
        (
            stop(su(behind_sh(app()))).at(1200, Send(CONT)),
            "1000: STOP sh, TERM app; 1500: TERM sh, CONT sh, CONT su, exit 7",
        ),
        (run(su(app())).at(500, SendTo("su", STOP)).at(1000, Send(CONT)), "1000: CONT su"),
    ]);
}

#[test]
fn forwarding_reads_no_tree_for_a_command_that_catches_the_signal() {
    let looks = |command| reload(command).at(1100, Send(HUP)).at(1200, Send(HUP)).play().scans.len();
    assert_eq!(looks(app()), 0);
    assert_eq!(looks(program("app", [catch(&[HUP]), Serve])), 0);
    assert_eq!(looks(behind_sh(app())), 3);
    // It may yet become a shell.
    assert_eq!(looks(program("env", [Ignore(HUP), Serve])), 3);
}

#[test]
fn a_command_that_has_become_a_shell_is_looked_through() {
    let launcher = program("launcher", [catch(&[TERM, WINCH]), Sleep(500), Exec(behind_sh(app()))]);
    check([(reload(launcher).at(100, Send(WINCH)), "100: WINCH launcher; 1000: HUP app")]);
}

#[test]
fn ctrl_c_requests_a_stop_only_in_local_use() {
    let ctrl_c = |command, place| run(command).place(place).at(1000, Key(INT));
    let repl = || program("python", [catch(&[INT]), Serve]);
    let outlives_it = || program("bash", [catch(&[INT]), Run(app()), Again]);
    check_with(
        "stopping",
        [
            (ctrl_c(repl(), PID_1_ON_TERMINAL), ""),
            (ctrl_c(repl(), UNDER_INIT_ON_TERMINAL), ""),
            (ctrl_c(repl(), LOCAL_TERMINAL).named("tini"), ""),
            (
                World { command: Err(0), ..ctrl_c(repl(), PID_1_ON_TERMINAL) },
                "1000: stopping INT 6000, exit 0",
            ),
            (ctrl_c(app(), LOCAL_TERMINAL), "1000: stopping INT 6000; 1500: exit 7"),
            (
                ctrl_c(app(), LOCAL_TERMINAL).with("--delay 2").at(1200, Key(INT)),
                "1000: stopping INT 6000; 1500: exit 7",
            ),
            (ctrl_c(behind_sh(app()), LOCAL_TERMINAL), "1000: stopping INT 6000; 1500: exit 7"),
            (
                ctrl_c(outlives_it(), LOCAL_TERMINAL),
                "1000: stopping INT 6000, STOP bash; 1500: TERM bash, CONT bash, exit 7",
            ),
            (
                ctrl_c(sh([Start(app()), Wait]), LOCAL_TERMINAL),
                "1000: stopping INT 6000; 1020: TERM app; 1520: exit 7",
            ),
            (
                ctrl_c(sh([Daemon(server("daemon", 100, 0)), Exec(app())]), LOCAL_TERMINAL),
                "1000: stopping INT 6000; 1520: TERM daemon; 1620: exit 7",
            ),
            (
                ctrl_c(repl(), LOCAL_TERMINAL),
                "1000: stopping INT 6000; 7000: KILL python, KILL python, killed python Working 6000, exit 137",
            ),
            (
                stop(app()).with("--delay 2").place(LOCAL_TERMINAL).at(1200, Key(INT)),
                "1000: stopping TERM 6000, delaying 2000; 1200: absorbed INT; 1700: exit 7",
            ),
            (
                run(app()).place(PID_1_ON_TERMINAL).at(1000, Send(INT)),
                "1000: stopping INT 6000, INT app; 1500: exit 7",
            ),
            (run(app()).place(LOCAL_TERMINAL).at(1000, Key(WINCH)), ""),
        ],
    );
}

#[test]
fn drainit_is_suspended_when_command_is() {
    let ctrl_z = |command| run(command).place(LOCAL_TERMINAL).at(1000, Key(TSTP));
    let tstp = |command| run(command).place(SUBREAPER).at(1000, Send(TSTP));
    let editor = || program("editor", [catch(&[TSTP]), Serve]);
    check([
        (ctrl_z(app()), "1000: suspend by TSTP"),
        (
            ctrl_z(app()).at(2000, Key(CONT)).at(3000, Key(TSTP)),
            "1000: suspend by TSTP; 3000: suspend by TSTP",
        ),
        (ctrl_z(app()).place(PID_1_ON_TERMINAL), ""),
        (ctrl_z(editor()), ""),
        (ctrl_z(editor()).at(1300, SendTo("editor", STOP)), "1300: suspend by TSTP"),
        (tstp(editor()).at(1999, SendTo("editor", STOP)), "1000: TSTP editor; 1999: suspend by STOP"),
        (tstp(editor()).at(2000, SendTo("editor", STOP)), "1000: TSTP editor"),
        (ctrl_z(sh([Start(plain("daemon")), Exit(0)])).with("--follow"), "1000: suspend by STOP"),
        (run(app()).place(LOCAL_TERMINAL).at(1000, SendTo("app", TSTP)), "1000: suspend by TSTP"),
        (run(app()).place(LOCAL_TERMINAL).at(1000, SendTo("app", STOP)), "1000: suspend by STOP"),
        (run(app()).place(SUBREAPER).at(1000, SendTo("app", TSTP)), ""),
        (
            run(sh([Daemon(plain("daemon")), Exec(app())]))
                .place(LOCAL_TERMINAL)
                .at(1000, SendTo("daemon", TSTP)),
            "",
        ),
        (tstp(app()), "1000: TSTP app, suspend by STOP"),
        (tstp(editor()).named("dumb-init"), "1000: STOP editor's group, suspend by STOP"),
        // Freezing a shell is not the job stopping.
        (
            tstp(sh([catch(&[TSTP]), Run(app())])).at(1100, Send(TERM)),
            "1000: TSTP sh; 1100: STOP sh, TERM app; 1600: TERM sh, CONT sh, exit 7",
        ),
        (
            stop(sh([catch(&[TSTP]), Run(app())])).place(SUBREAPER).at(1100, Send(TSTP)),
            "1000: STOP sh, TERM app; 1500: TERM sh, CONT sh, exit 7",
        ),
    ]);
}

#[test]
fn an_app_that_ctrl_c_reached_gets_no_term_when_its_script_dies_of_it() {
    let in_container = |command| run(command).place(PID_1_ON_TERMINAL);
    let reloads = || program("app", [trap([Sleep(500), Exit(7)]), catch(&[INT]), Serve]);
    let lingers = |last| in_container(sh([catch(&[INT]), Fork(reloads()), Sleep(1200), DropHandlers, last]));
    let afresh = "1220: TERM app";
    check_only(
        "TERM",
        [
            (in_container(behind_sh(app())).at(1000, Key(INT)), ""),
            (lingers(DieOf(INT)).at(1150, Key(INT)), ""),
            (lingers(DieOf(INT)).at(1100, Key(INT)), afresh),
            (lingers(DieOf(INT)).at(1150, Key(WINCH)), afresh),
            (lingers(Exit(0)).at(1150, Key(INT)), afresh),
        ],
    );
}

#[test]
fn only_dumb_init_suspends_itself_on_a_signal_that_it_drops() {
    let dropped =
        |name| run(app()).named(name).with("--rewrite TSTP:0").place(SUBREAPER).at(1000, Send(TSTP));
    check([
        (dropped("dumb-init"), "1000: suspend by STOP"),
        (dropped("drainit").at(1100, SendTo("app", STOP)), ""),
    ]);
}

#[test]
fn a_refusal_names_the_process() {
    let as_root = || program("app", [BecomeRoot, Exec(app())]);
    let second = program("second", [BecomeRoot, Exec(server("second", 0, 0))]);
    check([
        (reload(behind_sh(as_root())), "1000: HUP app, refused HUP app"),
        (stop(behind_sh(as_root())).with("--deadline never"), "1000: STOP sh, TERM app, refused TERM app"),
    ]);
    let run = reload(sh([Start(as_root()), Run(second)])).play();
    let refused = run
        .notes()
        .filter_map(|(_, note)| if let Note::Refused(_, who, _) = note { Some(who.pid) } else { None });
    assert_eq!(refused.collect::<Vec<_>>(), [run.kernel.tasks[1].pid, run.kernel.tasks[2].pid]);
}
