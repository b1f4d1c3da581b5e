//! Random start scripts, settings and misfortunes.

use crate::sim::program::{Step::*, *};
use crate::sim::world::{self, Outside::*, *};
use crate::sim::*;
use fastrand::Rng;
use std::time::Duration;
use support::seeded::{one_in, pick};

/// Often round, so that things coincide.
fn time(rng: &mut Rng, limit: u64) -> u64 {
    if rng.bool() { rng.u64(..=limit / 100) * 100 } else { rng.u64(..=limit) }
}

fn code(rng: &mut Rng) -> u8 {
    pick(rng, &[0, 0, 0, 1, 3, 7, 143])
}

fn shell(rng: &mut Rng, steps: &[Step]) -> Program {
    program(pick(rng, &["sh", "bash"]), steps)
}

/// An app that stops within 300 ms of one signal.
fn good_app(rng: &mut Rng) -> Program {
    let (drain, code) = (time(rng, 300), code(rng));
    match rng.u8(..6) {
        0 => program("app", [Sigwait(&[TERM, INT, QUIT], [Sleep(drain), Exit(code)].into()), Serve]),
        1 => program("app", [on_stop([DropHandlers, Sleep(drain), Exit(code)]), Serve]),
        2 => program(
            "app",
            [on_stop([Sleep(drain), Kill(TERM), Wait, Exit(code)]), Fork(plain("worker")), Serve],
        ),
        _ => server("app", drain, code),
    }
}

fn any_app(rng: &mut Rng) -> Program {
    let (after, code) = (time(rng, 1500), code(rng));
    match rng.u8(..20) {
        0 => stuck("app"),
        1 => plain("app"),
        2 => job("app", after + 1, code),
        3 => program("app", [Ignore(TERM), Serve]),
        4 => program("app", [on_stop([Sleep(after), DieOf(pick(rng, &[TERM, SEGV, KILL]))]), Serve]),
        5 => program("app", [on_stop([Exit(0)]), Sleep(after + 1), DieOf(pick(rng, &[SEGV, KILL]))]),
        6 => program("app", [Sleep(after), Exec(good_app(rng))]),
        7 => program("app", [BecomeRoot, Exec(good_app(rng))]),
        8 => program("app", [on_stop([HangOnDisk]), Serve]),
        9 => program(
            "app",
            [catch(&[TERM]), Daemon(job("child", after, code)), Sleep(rng.u64(50..300)), Again],
        ),
        10 => program("app", [on_stop([Exit(code)]), Fork(good_app(rng)), Fork(plain("worker")), Serve]),
        11 => program("app", [Fork(plain("worker")), Fork(good_app(rng)), Serve]),
        12 => server("app", after, code),
        _ => good_app(rng),
    }
}

/// With `tame`, only what the rules promise to stop cleanly.
fn launcher(rng: &mut Rng, depth: u8, tame: bool) -> Program {
    if depth == 0 {
        return if tame { good_app(rng) } else { any_app(rng) };
    }
    let below = |rng: &mut Rng| {
        let depth = rng.u8(..depth);
        launcher(rng, depth, tame)
    };
    let (inner, pause, code) = (below(rng), time(rng, 700) + 1, code(rng));
    let steps = match rng.u8(..if tame { 12 } else { 24 }) {
        0 => return su(inner),
        1 => return program("time", [Run(inner)]),
        2 | 3 => vec![Run(inner), Run(job("next", 10, 0))],
        4 => vec![Run(inner), Sleep(20), Again],
        5 => vec![Start(inner), Start(below(rng)), Wait],
        6 => vec![Pipe(inner, tee())],
        7 => vec![Pipe(inner, program("sh2", [ReadToEnd, Exit(0)]))],
        8 => vec![LogTo(tee()), if rng.bool() { Exec(inner) } else { Run(inner) }],
        9 => vec![Start(inner), Run(plain("tail"))],
        10 => vec![Daemon(inner), Exec(plain("tail"))],
        11 => vec![trap([Kill(TERM), Wait, ExitAsChild]), Start(good_app(rng)), Wait],
        12 => vec![trap([Kill(TERM), Wait, Exit(code)]), Start(inner), Wait],
        13 => vec![trap([Exit(code)]), Start(inner), Wait],
        14 => vec![trap([Run(job("cleanup", pause, 0)), Exit(code)]), Run(inner)],
        15 => vec![catch(&[TERM]), Run(inner), Sleep(20), Again],
        16 => vec![Ignore(TERM), Run(inner)],
        17 => vec![Run(job("sleep", pause, 0)), Exec(inner)],
        18 => vec![Start(inner), Sleep(pause), Exit(code)],
        19 => vec![Daemon(inner), Daemon(below(rng)), Sleep(pause), Exit(0)],
        20 => vec![Sleep(pause), trap([Kill(TERM), Exit(code)]), Start(inner), Wait],
        21 => vec![trap([KillGroup(TERM), Wait, Exit(code)]), Start(inner), Wait],
        22 => vec![ReadFrom(inner), ReadToEnd],
        _ => vec![Pipe(inner, below(rng))],
    };
    shell(rng, &steps)
}

fn hook(rng: &mut Rng) -> Result<Program, ()> {
    let (takes, code) = (time(rng, 600), code(rng));
    Ok(match rng.u8(..8) {
        0 => return Err(()),
        1 => stuck("hook"),
        2 => program("hook", [Daemon(stuck("left")), Sleep(takes), Exit(code)]),
        3 => program("hook", [Fork(plain("left")), Sleep(takes + 20), Again]),
        _ => job("hook", takes, code),
    })
}

/// Each line is used or not, and one of its choices is taken.
const OPTIONS: [&[&str]; 10] = [
    &["--stop-signal=QUIT", "--stop-signal=INT", "--rewrite=TERM:QUIT"],
    &["--scope=child", "--scope=group"],
    &["--follow"],
    &["--delay=100ms", "--delay=400ms", "--delay=900ms"],
    &["--port=80", "--port=80 --idle=100ms", "--port=81,80 --idle=100ms --wait-for=idle"],
    &["--signal-by=0", "--signal-by=300ms"],
    &["--dump-signal=USR2"],
    &["--success=143", "--success=137 --success=7"],
    &["--post-stop-time=0", "--post-stop-time=300ms"],
    &["--rehearse --after=500ms", "--rewrite=HUP:0", "--stop-on=TERM"],
];

/// Anything that drainit accepts.
pub fn world(rng: &mut Rng) -> World {
    loop {
        let mut world = settings(rng);
        add_events(rng, &mut world);
        add_misfortunes(rng, &mut world);
        if world.config().is_some() {
            return world;
        }
    }
}

fn machine(rng: &mut Rng, tame: bool) -> World {
    let depth = rng.u8(..4);
    World {
        place: pick(rng, &[PID_1, PID_1, SUBREAPER, SUBREAPER, PID_1_ON_TERMINAL, LOCAL_TERMINAL]),
        usual_deadline: ms(1500),
        look_cost: Duration::from_micros(pick(rng, &[100, 100, 2000])),
        details: pick(rng, &[1, 2, usize::MAX, usize::MAX, usize::MAX]),
        has_pidfd: !one_in(rng, 5),
        lag: pick(rng, &[0, 200, 200, 5000]),
        reuses_pids: one_in(rng, 4),
        seed: rng.u64(..),
        horizon: 8000,
        ..world::run(launcher(rng, depth, tame))
    }
}

fn settings(rng: &mut Rng) -> World {
    let deadline = pick(rng, &["50ms", "500ms", "1", "1", "2", "2", "never"]);
    let mut world = machine(rng, false).named("drainit --deadline").with(deadline);
    if one_in(rng, 4) {
        world = world.named(pick(rng, &["tini", "dumb-init", "catatonit", "drainit", "drainit"]));
    }
    if one_in(rng, 50) {
        world.command = Err(pick(rng, &[0, 126, 127]));
    }
    world.pre_stop = one_in(rng, 4).then(|| hook(rng));
    world.post_stop = one_in(rng, 4).then(|| hook(rng));
    for choices in OPTIONS {
        if one_in(rng, 6) {
            world = world.with(pick(rng, choices));
        }
    }
    world
}

fn add_events(rng: &mut Rng, world: &mut World) {
    let on_terminal = world.place.terminal_group.is_some();
    let request = |rng: &mut Rng| match rng.u8(..6) {
        0..3 if on_terminal => Key(INT),
        0 => Send(INT),
        _ => Send(TERM),
    };
    if !one_in(rng, 10) {
        let limit = pick(rng, &[10, 800, 800]);
        world.events.push((time(rng, limit), request(rng)));
    }
    while one_in(rng, 3) {
        let name = pick(rng, &["app", "sh", "bash"]);
        let event = match rng.u8(..8) {
            0..3 => request(rng),
            3 | 4 => Send(pick(rng, &[HUP, HUP, USR1, WINCH, CONT, TSTP])),
            5 if on_terminal => Key(pick(rng, &[TSTP, WINCH, CONT])),
            _ => SendTo(name, pick(rng, &[STOP, STOP, CONT, KILL])),
        };
        world.events.push((time(rng, 2000), event));
    }
    world.events.sort_by_key(|&(time, _)| time);
}

fn add_misfortunes(rng: &mut Rng, world: &mut World) {
    let span = |rng: &mut Rng| {
        let start = if rng.bool() { 0 } else { time(rng, 1500) };
        start..if rng.bool() { FOR_EVER } else { start + time(rng, 1000) }
    };
    (world.busy, world.port_unknown) = (span(rng), if one_in(rng, 8) { span(rng) } else { 0..0 });
    match rng.u8(..20) {
        0 | 1 => world.blind = span(rng),
        2 => world.hidden = span(rng),
        3 | 4 => world.failing_looks = pick(rng, &[10, 50]),
        5 => world.look_cost = ms(30),
        6 => world.listening = span(rng),
        _ => {}
    }
}

/// Apps that stop when told, behind scripts of the usual kinds, with time enough and one request.
pub fn tame_world(rng: &mut Rng) -> World {
    let options = pick(rng, &["", "", "--stop-signal=QUIT", "--delay=200ms", "--deadline=never"]);
    let request = Send(pick(rng, &[TERM, TERM, INT]));
    machine(rng, true).with(options).at(300 + time(rng, 300), request)
}
