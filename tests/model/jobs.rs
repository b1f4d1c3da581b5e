//! `--finish-jobs`, and when JVMs are asked. The request comes at 1000 ms and the deadline at 7000.

use crate::sim::program::{Step::*, *};
use crate::sim::timeline::check_only;
use crate::sim::world::*;
use drainit::facts::jvm::{Holdup, Obstacle, Sight, Wait};
use std::time::Duration;

fn tasks(count: usize) -> Option<Sight> {
    Some(Sight { tasks: count, ..Sight::default() })
}

/// A JVM that exits this long after its signal.
fn java(takes: u64, jvm: fn(u64) -> Option<Sight>) -> World {
    World { jvm, ..stop(server("java", takes, 143)) }
}

#[test]
fn jobs_end_before_the_signal_and_nothing_new_starts() {
    let migrate = |takes| Run(job("migrate", takes, 0));
    let cron = program("cron", [Fork(sh([migrate(1500), migrate(1500)])), Serve]);
    let finish = |command| stop(command).with("--finish-jobs");
    check_only(
        "job,STOP,TERM,exit",
        [
            (
                finish(sh([migrate(2000), Exec(app())])),
                "1000: job migrate Awaited, STOP sh; 2000: STOP sh, TERM sh, exit 143",
            ),
            (
                finish(sh([migrate(9000), Exec(app())])),
                "1000: job migrate Awaited, STOP sh; 6750: job migrate StillRunning, STOP sh, TERM migrate, TERM sh, exit 143",
            ),
            (
                finish(sh([Start(app()), migrate(2000), Wait])),
                "1000: job migrate Awaited, STOP sh; 2000: STOP sh, TERM app; 2500: TERM sh, exit 7",
            ),
            (
                finish(sh([Pipe(app(), program("logger", [ReadToEnd]))])),
                "1000: STOP sh, TERM app; 1500: TERM sh, exit 7",
            ),
            (finish(cron), "1000: job sh Awaited, STOP cron; 3000: TERM cron, exit 143"),
            (finish(plain("cron")), "1000: TERM cron, exit 143"),
            (World { blind: 0..FOR_EVER, ..finish(app()) }, "1040: TERM app; 1540: exit 7"),
        ],
    );
}

#[test]
fn the_signal_follows_two_looks_that_find_no_task() {
    let finish = |jvm| java(10, jvm).with("--finish-jobs");
    check_only(
        "ask,jvm,TERM",
        [(
            finish(|now| tasks((now < 1030).into())),
            "1000: ask Tasks, jvm Busy 1; 1020: ask Tasks; 1040: ask Tasks; 1044: ask Tasks, jvm Idle 0, TERM java",
        )],
    );
    check_only(
        "jvm,TERM",
        [
            // One look alone is no proof.
            (
                finish(|now| tasks((now != 1020 && now < 2000).into())),
                "1000: jvm Busy 1; 2008: jvm Idle 0, TERM java",
            ),
            (
                finish(|now| Some(Sight { is_stirring: now < 2000, ..Sight::default() })),
                "2004: jvm Idle 0, TERM java",
            ),
            (finish(|_| tasks(3)), "1000: jvm Busy 3; 5000: jvm StillBusy 3, TERM java"),
            (finish(|_| None), "3000: jvm Unasked 0, TERM java"),
            (finish(|_| Some(*Sight::blocked_by(Obstacle::Disabled))), "1000: jvm Unasked 0, TERM java"),
            (finish(|_| tasks(3)).with("--delay 5"), "6000: jvm Busy 3; 6500: jvm StillBusy 3, TERM java"),
        ],
    );
}

#[test]
fn by_default_a_jvm_is_asked_only_just_before_the_deadline() {
    check_only(
        "ask,jvm,KILL,exit",
        [
            (java(5400, |_| tasks(1)), "6400: exit 143"),
            (java(5900, |_| tasks(1)), "6500: ask Holdup; 6900: exit 143"),
            (java(9000, |_| tasks(1)), "6500: ask Holdup; 7000: KILL everyone, jvm Killed 1, exit 137"),
            (java(9000, |_| None), "6500: ask Holdup; 7000: KILL everyone, jvm Killed 0, exit 137"),
            (
                java(10_000, |_| tasks(1)).named("drainit"),
                "9500: ask Holdup; 10000: jvm Overdue 1; 11000: exit 143",
            ),
            (java(9000, |_| tasks(1)).with("--deadline never"), "10000: exit 143"),
        ],
    );
}

/// Two tasks run to the end, and from the signal on a hook of the app's waits like this.
fn with_hook(now: u64, wait: Wait, wakes_at: Option<u64>) -> Option<Sight> {
    let wakes_at = wakes_at.map(Duration::from_millis);
    let hook = Holdup { is_hook: true, is_apps: true, wait, wakes_at, ..Holdup::default() };
    Some(Sight { is_exiting: now > 2000, holdup: (now > 2000).then_some(hook), ..tasks(2)? })
}

fn with_librarys_hook(now: u64, awaits_pool: bool) -> Option<Sight> {
    let sight = with_hook(now, Wait::Untimed, None)?;
    Some(Sight { holdup: sight.holdup.map(|hook| Holdup { is_apps: false, awaits_pool, ..hook }), ..sight })
}

#[test]
fn a_rehearsal_judges_by_why_the_hooks_wait_ended() {
    let rehearse = |takes, jvm| World { jvm, ..run(server("java", takes, 143)).with("--rehearse") };
    check_only(
        "jvm,exit",
        [
            (rehearse(1, |_| tasks(2)), "2001: jvm Cut 2, exit 1 Cut (jvm Cut 2)"),
            (rehearse(1, |_| tasks(0)), "2001: jvm Untested 0, exit 0 Handled"),
            (rehearse(500, |now| tasks((now < 2400).into())), "2500: exit 0 Handled"),
            (rehearse(500, |_| tasks(2)), "2500: jvm MaybeCut 2, exit 0 Handled"),
            (
                rehearse(500, |now| with_hook(now, Wait::None, None)),
                "2500: jvm Cut 2, exit 1 Cut (jvm Cut 2)",
            ),
            (rehearse(500, |now| with_hook(now, Wait::Untimed, None)), "2500: exit 0 Handled"),
            (rehearse(500, |now| with_hook(now, Wait::Timed, Some(9000))), "2500: exit 0 Handled"),
            (
                rehearse(500, |now| with_hook(now, Wait::Timed, Some(2499))),
                "2500: jvm CutByTimeout 2, exit 1 Cut (jvm CutByTimeout 2)",
            ),
            (rehearse(500, |now| with_hook(now, Wait::Timed, None)), "2500: jvm MaybeCut 2, exit 0 Handled"),
            (
                rehearse(500, |now| with_hook(now, Wait::Timed, Some(now + 1))),
                "2500: jvm MaybeCut 2, exit 0 Handled",
            ),
            (
                rehearse(500, |now| {
                    Some(Sight { several_pools: true, ..with_hook(now, Wait::Untimed, None)? })
                }),
                "2500: jvm MaybeCut 2, exit 0 Handled",
            ),
            // The last look comes after the hooks.
            (
                rehearse(
                    500,
                    |now| if now < 2490 { with_hook(now, Wait::Timed, Some(2490)) } else { tasks(2) },
                ),
                "2500: jvm CutByTimeout 2, exit 1 Cut (jvm CutByTimeout 2)",
            ),
            (rehearse(500, |now| with_librarys_hook(now, false)), "2500: jvm Cut 2, exit 1 Cut (jvm Cut 2)"),
            (rehearse(500, |now| with_librarys_hook(now, true)), "2500: jvm MaybeCut 2, exit 0 Handled"),
            (
                run(sh([Run(job("migrate", 3000, 0)), Exec(app())])).with("--rehearse --finish-jobs"),
                "3000: exit 0 Drained",
            ),
            (
                run(sh([Run(job("migrate", 30_000, 0)), Exec(app())])).with("--rehearse --finish-jobs"),
                "7750: exit 1 Cut (job migrate StillRunning)",
            ),
        ],
    );
}
