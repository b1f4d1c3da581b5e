//! What each init loses in a stop: work behind a start script, requests behind a load balancer,
//! and a signal that comes as it starts.

use crate::timed::{self, Timed, now};
use crate::{Effort, sys, table};
use nix::sched::{CpuSet, sched_setaffinity};
use nix::unistd::Pid;
use std::time::Duration;
use support::launchers::case::{Case, GRACE, in_parallel};
use support::launchers::common::COMMON;
use support::launchers::others::OTHERS;
use support::recipes::rollout::{Balancer, Init, Rollout};
use support::stress::tiny;

const INITS: [(&str, &[&str]); 6] = [
    ("none", &[]),
    ("tini", &["tini-static", "--"]),
    ("tini -g", &["tini-static", "-g", "--"]),
    ("dumb-init", &["dumb-init", "--"]),
    ("catatonit", &["catatonit", "--"]),
    ("drainit", &["drainit", "--deadline", "6", "--"]),
];

fn loss(case: &Case, init: &[&str]) -> Option<String> {
    let outcome = case.stop(init);
    case.loss(&outcome).or((outcome.took >= GRACE).then(|| "never ended".into()))
}

pub fn launchers(effort: Effort) {
    let groups = [("The commonest start scripts", COMMON), ("Other start scripts", OTHERS)];
    for (title, cases) in &groups[..effort.pick(1, 2)] {
        let losses = INITS.map(|(_, init)| in_parallel(cases, |case| loss(case, init)));
        table::head(title, &[&["Script"], &INITS.map(|(name, _)| name)[..]].concat());
        for (index, case) in cases.iter().enumerate() {
            let cells = losses.iter().map(|losses| losses[index].clone().unwrap_or("ok".into()));
            table::row(&format!("{}: {}", case.shell, table::code(case.script)), cells);
        }
        let clean = losses.map(|losses| losses.iter().filter(|loss| loss.is_none()).count().to_string());
        table::row(&format!("**Clean stops of {}**", cases.len()), clean);
    }
}

pub fn requests(effort: Effort) {
    let inits = [
        ("tini", Init::Tini),
        ("tini and `sleep 5`", Init::Sleep(Duration::from_secs(5))),
        ("drainit", Init::Drainit),
    ];
    for (title, balancer) in [
        ("HAProxy, which learns of a stop only from its checks", Balancer::Haproxy),
        ("nginx, which is told a second late", Balancer::Nginx { keep_alive: true }),
    ] {
        table::head(
            &format!("Two servers restarted in turn behind {title}"),
            &["PID 1", "Requests", "Lost", "Time to stop, s", "Of which after the last request, s"],
        );
        for (name, init) in inits {
            let rollouts: Vec<_> = (0..effort.pick(1, 3)).map(|_| Rollout::run(balancer, init)).collect();
            table::row(name, summary(&rollouts));
        }
    }
}

fn summary(rollouts: &[Rollout]) -> Vec<String> {
    let total = |count: fn(&Rollout) -> usize| rollouts.iter().map(count).sum::<usize>() as f64;
    let stops = || rollouts.iter().flat_map(|rollout| rollout.stops.iter().map(move |stop| (rollout, stop)));
    let took = table::median(stops().map(|(_, stop)| stop.outcome.took.as_secs_f64()));
    let lingered = table::median(stops().map(|(rollout, stop)| {
        let last = rollout.drained(stop).map(|request| request.ended).max().unwrap_or(stop.requested);
        (stop.requested + stop.outcome.took - last).as_secs_f64()
    }));
    let counts = [total(|rollout| rollout.requests.len()), total(|rollout| rollout.lost().len())];
    [table::cells(&counts, 0), table::cells(&[took, lingered], 2)].concat()
}

fn move_to_cpu(cpu: usize) {
    let mut cpus = CpuSet::new();
    cpus.set(cpu).unwrap();
    sched_setaffinity(Pid::from_raw(0), &cpus).expect("this needs two CPUs");
}

/// The kernel drops a TERM to PID 1 from the exec until the init blocks it.
pub fn early_term(effort: Effort) {
    let sandbox = tiny::sandbox();
    sys::hurry();
    let inits = [INITS[1], INITS[3], INITS[4], INITS[5]];
    let tries = effort.pick(20, 200);
    table::head(
        &format!("TERMs lost of {tries}, by the time since the exec began"),
        &[&["µs"], &inits.map(|(name, _)| name)[..]].concat(),
    );
    let is_lost = |init: &[&str], micros: u64| {
        let folder = if init[0] == "drainit" { "bin" } else { "/usr/bin" };
        let mut command = timed::gated(&sandbox, &[format!("{folder}/{}", init[0])]);
        // With no handler, the app reaches its exit only if no TERM reaches it.
        command.args("-- bin/tiny drain 20 exit 7".split(' '));
        // The sender spins, so it must not share a CPU with the init.
        move_to_cpu(0);
        let mut run = Timed::start_after(&mut command, || move_to_cpu(1));
        let at = run.hear_at_once("exec") + micros * 1000;
        while now() < at {}
        let on_time = run.signal(libc::SIGTERM) < at + 10_000;
        run.exit();
        on_time.then_some(run.code() == Some(7))
    };
    for micros in [100, 150, 200, 300, 400, 600, 800, 1200] {
        let lost = inits.map(|(_, init)| {
            let fates: Vec<_> = (0..100 * tries).filter_map(|_| is_lost(init, micros)).take(tries).collect();
            assert_eq!(fates.len(), tries, "the machine is too busy to send a signal on time");
            fates.iter().filter(|&&lost| lost).count().to_string()
        });
        table::row(&micros.to_string(), lost);
    }
}
