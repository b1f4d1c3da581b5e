//! A program above the app: when it is frozen, what becomes of the output that it reads, and who takes its place.

use crate::sim::program::{Step::*, *};
use crate::sim::timeline::{check, check_only, check_with};
use crate::sim::world::{Outside::*, *};
use crate::sim::*;

/// Prints a line at the start, and two while it drains.
fn talker() -> Program {
    program("app", [on_stop([Sleep(200), Print, Sleep(300), Print, Exit(7)]), Print, Serve])
}

/// It catches the signal only to die of it, and leaves its child.
fn dies_at_once(child: Program) -> Program {
    program("runner", [on_stop([DieOf(TERM)]), Run(child)])
}

#[test]
fn a_parent_with_no_handler_is_frozen_before_its_children_are_signalled() {
    let usual = "1000: STOP queue, TERM app; 1500: TERM queue, CONT queue, exit 7";
    let queue = |steps: &[Step]| stop(program("queue", steps));
    check([
        (queue(&[Run(app()), Run(job("next", 10, 0))]), usual),
        (queue(&[Fork(app()), Serve]), usual),
        (queue(&[Fork(app()), Compute]), usual),
        (queue(&[Fork(app()), Sleep(1200), Run(job("next", 10, 0))]), usual),
        (
            queue(&[Run(plain("job")), Run(job("next", 10, 0))]),
            "1000: STOP queue, TERM job, TERM queue, CONT queue, exit 143",
        ),
        // What a script left before it became this program is no job of the program's.
        (
            stop(sh([Start(server("agent", 100, 0)), Exec(plain("queue"))])),
            "1000: TERM agent; 1100: TERM queue, exit 143",
        ),
    ]);
    let starved = queue(&[Run(app()), Again]).at(900, Starve("queue", 1300));
    check_only("TERM", [(starved, "1305: TERM app; 1805: TERM queue")]);
}

#[test]
fn a_pipe_is_held_open_and_emptied_once_its_reader_is_frozen_or_dead() {
    let dies = program("runner", [on_stop([Sleep(100), DieOf(TERM)]), Capture(talker())]);
    check_with(
        "pipes",
        [
            (
                stop(sh([Capture(talker()), Run(job("next", 10, 0))])),
                "1000: pipes [Keep], STOP sh, pipes [Empty], TERM app; 1500: TERM sh, CONT sh, exit 7",
            ),
            (
                stop(dies),
                "1000: pipes [Keep], TERM runner; 1100: pipes [Empty]; 1120: TERM app; 1620: exit 7",
            ),
            // A logger of its own is there to read it.
            (stop(sh([Pipe(talker(), tee())])), "1000: STOP sh, TERM app; 1500: TERM sh, CONT sh, exit 7"),
        ],
    );
}

#[test]
fn a_pipe_is_held_for_a_grandchild_too() {
    let hasty = program("bash", [trap([Kill(TERM), Exit(0)]), Start(talker()), Wait]);
    let captures = |child| stop(sh([Capture(child), Run(job("next", 10, 0))]));
    check_only(
        "crashed,exit",
        [(captures(dies_at_once(talker())), "1520: exit 7"), (captures(hasty), "1500: exit 0")],
    );
}

#[test]
fn a_parent_that_passes_on_its_childs_lines_does_so_to_the_end() {
    let relay =
        |first| stop(program("relay", [ReadFrom(talker()), first, ReadToEnd, Run(job("next", 0, 0))]));
    check_with(
        "pipes",
        [
            (relay(Print), "1000: pipes [WithholdEnd], TERM app; 1502: TERM relay, exit 7"),
            (
                stop(sh([ReadFrom(talker()), ReadToEnd, Run(job("next", 0, 0))])),
                "1000: pipes [WithholdEnd], TERM app; 1502: STOP sh, TERM sh, CONT sh, exit 7",
            ),
        ],
    );
}

#[test]
fn a_program_that_dies_of_the_signal_leaves_its_turn_and_the_exit_code_to_its_children() {
    let ends_with = |end| program("runner", [on_stop([end]), Run(app())]);
    let jvm = program("java", [on_stop([Exit(143)]), Run(app())]);
    check([
        (stop(dies_at_once(app())), "1000: TERM runner; 1020: TERM app; 1520: exit 7"),
        (stop(ends_with(Exit(143))), "1000: TERM runner; 1020: TERM app; 1520: exit 7"),
        (
            stop(dies_at_once(behind_sh(app()))),
            "1000: TERM runner; 1020: STOP sh, TERM app; 1520: TERM sh, CONT sh, exit 7",
        ),
        (
            stop(dies_at_once(dies_at_once(app()))),
            "1000: TERM runner; 1020: TERM runner; 1040: TERM app; 1540: exit 7",
        ),
        // These have made a stop of it, so the code is their own.
        (stop(ends_with(Exit(0))), "1000: TERM runner; 1020: TERM app; 1520: exit 0"),
        (stop(jvm), "1000: TERM java; 1020: TERM app; 1520: exit 143"),
    ]);
    // An orphan would wait for the other app.
    let beside = |runner| stop(sh([Fork(server("slow", 3000, 0)), Run(runner)]));
    check_only(
        "TERM app,exit",
        [
            (beside(dies_at_once(app())), "1020: TERM app; 4000: exit 7"),
            (beside(ends_with(Exit(0))), "4020: TERM app; 4520: exit 0"),
        ],
    );
}

#[test]
fn a_known_launcher_is_looked_through() {
    let launcher = |name, told: &[Step]| stop(program(name, [on_stop(told), Run(app())]));
    check([
        (launcher("npm", &[Serve]), "1000: STOP npm, TERM app; 1500: KILL npm, exit 7"),
        (
            launcher("timeout", &[Kill(TERM), Kill(TERM)]),
            "1000: STOP timeout, TERM app; 1500: KILL timeout, exit 7",
        ),
        // A terminal keeps running, since its app prints to it.
        (launcher("tmux", &[Kill(HUP), Exit(1)]), "1000: TERM app; 1500: exit 7"),
        (launcher("screen", &[Kill(HUP), Exit(1)]), "1000: TERM app; 1500: exit 7"),
        // With no child, it is the app.
        (stop(server("npm", 500, 3)), "1000: TERM npm; 1500: exit 3"),
    ]);
}
