//! Random start scripts, settings and misfortunes.

use crate::choices::Choices;
use crate::sim::program::{Step::*, *};
use crate::sim::world::{self, Outside::*, *};
use crate::sim::*;
use std::time::Duration;

/// Often round, so that things coincide.
fn time(choices: &mut Choices, limit: u64) -> u64 {
    if choices.one_in(2) { choices.below(limit / 100 + 1) * 100 } else { choices.below(limit + 1) }
}

fn code(choices: &mut Choices) -> u8 {
    choices.pick(&[0, 0, 0, 1, 3, 7, 143])
}

fn shell(choices: &mut Choices, steps: &[Step]) -> Program {
    program(choices.pick(&["sh", "bash"]), steps)
}

/// An app that stops within 300 ms of one signal.
fn good_app(choices: &mut Choices) -> Program {
    let (drain, code) = (time(choices, 300), code(choices));
    match choices.below(9) {
        0 => program("app", [on_stop([Print, Sleep(drain), Print, Exit(code)]), Print, Serve]),
        1 => listener("app", ANYWHERE, drain, code),
        2 => listener("app", LOOPBACK, drain, code),
        3 => program("app", [Sigwait(&[TERM, INT, QUIT], [Sleep(drain), Exit(code)].into()), Serve]),
        4 => program("app", [on_stop([DropHandlers, Sleep(drain), Exit(code)]), Serve]),
        5 => program(
            "app",
            [on_stop([Sleep(drain), Kill(TERM), Wait, Exit(code)]), Fork(plain("worker")), Serve],
        ),
        _ => server("app", drain, code),
    }
}

fn any_app(choices: &mut Choices) -> Program {
    let (after, code) = (time(choices, 1500), code(choices));
    match choices.below(20) {
        0 => stuck("app"),
        1 => plain("app"),
        2 => job("app", after + 1, code),
        3 => program("app", [Ignore(TERM), Serve]),
        4 => program("app", [on_stop([Sleep(after), DieOf(choices.pick(&[TERM, SEGV, KILL]))]), Serve]),
        5 => program("app", [on_stop([Exit(0)]), Sleep(after + 1), DieOf(choices.pick(&[SEGV, KILL]))]),
        6 => program("app", [Sleep(after), Exec(good_app(choices))]),
        7 => program("app", [BecomeRoot, Exec(good_app(choices))]),
        8 => program("app", [on_stop([HangOnDisk]), Serve]),
        9 => program(
            "app",
            [catch(&[TERM]), Daemon(job("child", after, code)), Sleep(50 + choices.below(250)), Again],
        ),
        10 => program("app", [on_stop([Exit(code)]), Fork(good_app(choices)), Fork(plain("worker")), Serve]),
        11 => program("app", [Fork(plain("worker")), Fork(good_app(choices)), Serve]),
        12 => server("app", after, code),
        13 => known_server(choices.pick(&["nginx", "httpd"]), after),
        14 => program("app", [Connect("app"), Exec(good_app(choices))]),
        _ => good_app(choices),
    }
}

/// With `tame`, only what the rules promise to stop cleanly.
fn launcher(choices: &mut Choices, depth: u64, tame: bool) -> Program {
    if depth == 0 {
        return if tame { good_app(choices) } else { any_app(choices) };
    }
    let below = |choices: &mut Choices| {
        let depth = choices.below(depth);
        launcher(choices, depth, tame)
    };
    let (inner, pause, code) = (below(choices), time(choices, 700) + 1, code(choices));
    let steps = match choices.below(if tame { 21 } else { 38 }) {
        0 => return su(inner),
        1 => return program("time", [Run(inner)]),
        2 | 3 => vec![Run(inner), Run(job("next", 10, 0))],
        4 => vec![Run(inner), Sleep(20), Again],
        5 => vec![Start(inner), Start(below(choices)), Wait],
        6 => vec![Pipe(inner, tee())],
        7 => vec![Pipe(inner, program("sh2", [ReadToEnd, Exit(0)]))],
        8 => vec![LogTo(tee()), if choices.one_in(2) { Exec(inner) } else { Run(inner) }],
        9 => vec![Start(inner), Run(plain("tail"))],
        10 => vec![Daemon(inner), Exec(plain("tail"))],
        11 => vec![trap([Kill(TERM), Wait, ExitAsChild]), Start(good_app(choices)), Wait],
        12 => vec![Capture(inner), Run(job("next", 10, 0))],
        13 => return program("queue", [Fork(inner), choices.pick(&[Serve, Compute])]),
        14 => return program("npm", [on_stop([Serve]), Run(inner)]),
        15 => {
            return program(
                "runner",
                [on_stop([DieOf(TERM)]), choices.pick(&[Run as fn(_) -> _, Capture])(inner)],
            );
        }
        16 => return program("relay", [ReadFrom(inner), Print, ReadToEnd, Run(job("next", 10, 0))]),
        17 => vec![trap([Kill(TERM), Wait, ExitAsChild]), StartJob(good_app(choices)), Wait],
        18 => vec![trap([Kill(TERM), Exit(code)]), Start(good_app(choices)), Wait],
        19 => vec![
            trap([Run(job("cleanup", pause / 4, 0)), Kill(TERM), Exit(code)]),
            Start(good_app(choices)),
            Wait,
        ],
        20 => vec![trap([Exit(code)]), Run(listener("app", ANYWHERE, pause / 4, 0))],
        21 => vec![On(&[INT], [Kill(TERM), Wait, Exit(code)].into()), Start(inner), Wait],
        22 => vec![trap([Kill(TERM), Exit(code)]), Start(inner), Run(job("sleep 900", 900_000, 0))],
        23 => vec![trap([Run(job("cleanup", pause, 0)), Kill(TERM), Exit(code)]), Start(inner), Wait],
        24 => vec![trap([Kill(TERM), Wait, Exit(code)]), StartJob(inner), Wait],
        25 => vec![trap([Kill(TERM), Exit(code)]), Daemon(inner), Run(below(choices))],
        26 => vec![trap([Kill(TERM), Wait, Exit(code)]), Start(inner), Wait],
        27 => vec![trap([Exit(code)]), Start(inner), Wait],
        28 => vec![trap([Run(job("cleanup", pause, 0)), Exit(code)]), Run(inner)],
        29 => vec![catch(&[TERM]), Run(inner), Sleep(20), Again],
        30 => vec![Ignore(TERM), Run(inner)],
        31 => vec![Run(job("sleep", pause, 0)), Exec(inner)],
        32 => vec![Start(inner), Sleep(pause), Exit(code)],
        33 => vec![Daemon(inner), Daemon(below(choices)), Sleep(pause), Exit(0)],
        34 => vec![Sleep(pause), trap([Kill(TERM), Exit(code)]), Start(inner), Wait],
        35 => vec![trap([KillGroup(TERM), Wait, Exit(code)]), Start(inner), Wait],
        36 => vec![ReadFrom(inner), ReadToEnd],
        _ => vec![Pipe(inner, below(choices))],
    };
    shell(choices, &steps)
}

fn hook(choices: &mut Choices) -> Result<Program, ()> {
    let (takes, code) = (time(choices, 600), code(choices));
    Ok(match choices.below(8) {
        0 => return Err(()),
        1 => stuck("hook"),
        2 => program("hook", [Daemon(stuck("left")), Sleep(takes), Exit(code)]),
        3 => program("hook", [Fork(plain("left")), Sleep(takes + 20), Again]),
        _ => job("hook", takes, code),
    })
}

/// Each line is used or not, and one of its options is taken.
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
pub fn world(choices: &mut Choices) -> World {
    loop {
        let mut world = settings(choices);
        add_events(choices, &mut world);
        add_misfortunes(choices, &mut world);
        if world.config().is_some() {
            return world;
        }
    }
}

fn machine(choices: &mut Choices, tame: bool) -> World {
    let depth = choices.below(4);
    World {
        place: choices.pick(&[PID_1, PID_1, SUBREAPER, SUBREAPER, PID_1_ON_TERMINAL, LOCAL_TERMINAL]),
        usual_deadline: ms(1500),
        scan_cost: Duration::from_micros(choices.pick(&[100, 100, 2000])),
        details: choices.pick(&[usize::MAX, usize::MAX, usize::MAX, 2, 1]),
        has_pidfd: !choices.one_in(5),
        tells_status: choices.one_in(2),
        lag: choices.pick(&[0, 200, 200, 5000]),
        reuses_pids: choices.one_in(4),
        seed: choices.below(1 << 16),
        horizon: 9000,
        ..world::run(launcher(choices, depth, tame))
    }
}

fn settings(choices: &mut Choices) -> World {
    let deadline = choices.pick(&["50ms", "500ms", "1", "1", "2", "2", "never"]);
    let mut world = machine(choices, false).named("drainit --deadline").with(deadline);
    if choices.one_in(4) {
        world = world.named(choices.pick(&["tini", "dumb-init", "catatonit", "drainit", "drainit"]));
    }
    if choices.one_in(50) {
        world.command = Err(choices.pick(&[0, 126, 127]));
    }
    world.pre_stop = choices.one_in(4).then(|| hook(choices));
    world.post_stop = choices.one_in(4).then(|| hook(choices));
    for options in OPTIONS {
        if choices.one_in(6) {
            world = world.with(choices.pick(options));
        }
    }
    world
}

fn add_events(choices: &mut Choices, world: &mut World) {
    let on_terminal = world.place.terminal_group.is_some();
    let request = |choices: &mut Choices| match choices.below(6) {
        0..3 if on_terminal => Key(INT),
        0 => Send(INT),
        _ => Send(TERM),
    };
    if !choices.one_in(10) {
        let limit = choices.pick(&[10, 800, 800]);
        world.events.push((time(choices, limit), request(choices)));
    }
    while choices.one_in(3) {
        let name = choices.pick(&["app", "sh", "bash"]);
        let event = match choices.below(8) {
            0..3 => request(choices),
            3 | 4 => Send(choices.pick(&[HUP, HUP, QUIT, USR1, WINCH, CONT, TSTP])),
            5 if on_terminal => Key(choices.pick(&[TSTP, WINCH, CONT])),
            _ => SendTo(name, choices.pick(&[STOP, STOP, CONT, KILL])),
        };
        world.events.push((time(choices, 2000), event));
    }
    world.events.sort_by_key(|&(time, _)| time);
}

fn add_misfortunes(choices: &mut Choices, world: &mut World) {
    let span = |choices: &mut Choices| {
        let start = if choices.one_in(2) { 0 } else { time(choices, 1500) };
        start..if choices.one_in(2) { FOR_EVER } else { start + time(choices, 1000) }
    };
    (world.busy, world.port_unknown) = (span(choices), if choices.one_in(8) { span(choices) } else { 0..0 });
    match 19 - choices.below(20) {
        0 | 1 => world.blind = span(choices),
        2 => world.hidden = span(choices),
        3 | 4 => world.failing_scans = choices.pick(&[10, 50]),
        5 => world.scan_cost = ms(30),
        6 => world.listening = span(choices),
        _ => {}
    }
}

/// Apps that stop when told, behind scripts of the usual kinds, with time enough and one request.
pub fn tame_world(choices: &mut Choices) -> World {
    let options = choices.pick(&["", "", "--stop-signal=QUIT", "--delay=200ms", "--deadline=never"]);
    let request = Send(choices.pick(&[TERM, TERM, INT]));
    machine(choices, true).with(options).at(300 + time(choices, 300), request)
}
