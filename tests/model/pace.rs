//! What a stop costs: how often the tree is read, how much of it, and what is watched.

use crate::sim::program::{Step::*, *};
use crate::sim::timeline::check;
use crate::sim::world::{Outside::*, *};
use crate::sim::*;

/// When each look began, in microseconds since the request.
fn scan_times(world: World) -> Vec<u128> {
    world.play().scans.iter().map(|(at, _)| (*at - ms(1000)).as_micros()).collect()
}

#[test]
fn a_stop_looks_less_often_when_looks_are_costly() {
    // With no event to wait for, a hundred times a look's cost passes between scans, but from 20 to 500 ms.
    for (cost, gap) in [(ms(1) / 10, 20_100), (ms(1), 101_000), (ms(100), 600_000)] {
        let world = World { scan_cost: cost, has_pidfd: false, ..stop(behind_sh(stuck("app"))) };
        let times = scan_times(world);
        assert_eq!(times[3] - times[2], gap);
    }
    // News brings the next look forward, but leaves the apps as much time as the last look took.
    let orphan_exits = sh([Daemon(job("orphan", 1110, 0)), Exec(app())]);
    assert_eq!(scan_times(World { scan_cost: ms(100), ..stop(orphan_exits) })[..2], [0, 199_000]);
}

#[test]
fn a_drain_that_ends_with_an_exit_is_not_polled() {
    let master =
        program("master", [on_stop([Sleep(3000), Kill(TERM), Wait, Exit(0)]), Fork(plain("worker")), Serve]);
    assert_eq!(scan_times(stop(master.clone())), [0]);
    assert_eq!(scan_times(stop(master.clone()).with("--scope child")), [0]);
    assert_eq!(scan_times(stop(behind_sh(master)))[2], 3_000_100);
}

#[test]
fn a_shell_gets_a_moment_to_freeze_and_the_killed_a_moment_to_die() {
    assert_eq!(scan_times(stop(behind_sh(app())))[..3], [0, 100, 500_100]);
    let on_disk = stop(program("app", [on_stop([HangOnDisk]), Serve])).place(SUBREAPER);
    let after_the_kill = scan_times(on_disk).into_iter().filter(|&at| at >= 6_000_000).count();
    assert!((45..=55).contains(&after_the_kill), "{after_the_kill}");
}

#[test]
fn the_first_looks_and_the_last_read_few_details() {
    let world = stop(behind_sh(program("app", [on_stop([HangOnDisk]), Serve]))).place(SUBREAPER);
    let run = World { has_pidfd: false, ..world }.play();
    let mut limits: Vec<_> = run.scans.iter().map(|(_, look)| look.details).collect();
    assert_eq!(limits[..4], [256, 256, 256, usize::MAX]);
    limits.dedup();
    assert_eq!(limits, [256, usize::MAX, 256, 0]);
}

#[test]
fn a_sample_of_the_tree_serves_only_until_the_first_signal() {
    let samples =
        |world: World| world.play().scans.iter().take_while(|(_, look)| look.sample.is_some()).count();
    assert_eq!(samples(stop(app())), 1);
    assert_eq!(samples(stop(behind_sh(app()))), 2);
    assert_eq!(samples(stop(behind_sh(app())).at(900, Starve("sh", 1100))), 3);
    assert_eq!(samples(stop(app()).with("--scope group")), 0);
    assert_eq!(samples(stop(app()).with("--delay 1")), 0);
    assert_eq!(samples(run(app()).place(LOCAL_TERMINAL).at(1000, Key(INT))), 0);
}

#[test]
fn only_exits_that_raise_no_sigchld_and_move_the_stop_on_are_watched() {
    let watched = |command| stop(command).play().most_watched;
    assert_eq!(watched(program("master", [catch(&[TERM]), Fork(plain("worker")), Serve])), 0);
    assert_eq!(watched(sh([Start(program("bash", [Run(stuck("app"))])), Run(job("tail", 1000, 0))])), 1);
}

#[test]
fn an_orphan_is_signalled_on_time_between_two_polls() {
    let world = World { scan_cost: ms(30), ..stop(sh([Daemon(server("daemon", 100, 0)), Exec(app())])) };
    check([(world, "1030: TERM app; 1610: TERM daemon; 1710: exit 7")]);
}
