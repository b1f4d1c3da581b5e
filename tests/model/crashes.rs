//! A bad end during a stop gets a line, whoever decides the exit code.

use crate::sim::program::{Step::*, *};
use crate::sim::timeline::check_only;
use crate::sim::world::*;
use crate::sim::*;
use drainit::facts::note::Note;

fn crasher() -> Program {
    program("crasher", [on_stop([Sleep(100), DieOf(SEGV)]), Serve])
}

#[test]
fn a_crash_or_a_broken_pipe_during_a_stop_is_told_once() {
    let prints = || program("app", [on_stop([Sleep(200), Print, Exit(0)]), Serve]);
    check_only(
        "crashed,exit",
        [
            (stop(crasher()), "1100: crashed crasher 139, exit 139"),
            (stop(behind_sh(crasher())), "1100: crashed crasher 139, exit 139"),
            (stop(sh([Daemon(crasher()), Exec(app())])), "1620: crashed crasher 139, exit 7"),
            (stop(sh([Pipe(prints(), job("head", 1100, 0))])), "1200: crashed app 141, exit 141"),
            // The script has reaped it, and only the script's code tells.
            (
                stop(sh([trap([Kill(TERM), Wait, ExitAsChild]), Start(crasher()), Wait])),
                "1100: crashed sh 139, exit 139",
            ),
            (
                World {
                    tells_status: true,
                    ..stop(sh([trap([Kill(TERM), Wait, Exit(0)]), Start(crasher()), Wait]))
                },
                "1100: crashed crasher 139, exit 0",
            ),
        ],
    );
}

#[test]
fn an_ordinary_end_is_no_crash() {
    let source = program("source", [Sleep(1200), Print, Serve]);
    check_only(
        "crashed",
        [
            (stop(plain("app")), ""),
            (stop(server("app", 100, 139)), ""),
            (stop(stuck("app")), ""),
            // That is how the first command of a pipeline ends.
            (stop(sh([Start(app()), Pipe(source, job("head", 1100, 0))])), ""),
        ],
    );
}

#[test]
fn the_list_of_crashes_is_bounded() {
    let run = stop(sh([vec![Fork(crasher()); 12], vec![Wait]].concat())).play();
    assert_eq!(run.notes().filter(|(_, note)| matches!(note, Note::Crashed(..))).count(), 10);
}
