//! A stop may come at any moment: before drainit runs, as a shell forks, as it sets a trap.
//!
//! The kernel drops a signal to PID 1 that is neither handled nor blocked, and no init can do anything
//! before its first instruction. So these inherit TERM blocked. ../faults shows that blocking is
//! drainit's first act, and `scripts/bench early` measures what is lost before it.

use super::turn;
use std::time::Duration;
use support::launchers::case::in_parallel;
use support::stress::subject::{APP, PLACES, Place, Subject, assert_no_faults};
use support::stress::tiny;
use support::{BusyCores, Sandbox, setting};

/// A shell, its script, the exit codes once the app was ready, and the codes before that.
type Script = (&'static str, &'static str, &'static [i32], &'static [i32]);

const SCRIPTS: &[Script] = &[
    ("", APP, &[7], &[143]),
    ("dash", "exec $APP", &[7], &[143]),
    ("dash", "$APP; tiny say next", &[7], &[143]),
    ("bash", "$APP; tiny say next", &[7], &[143]),
    ("busybox sh", "$APP; tiny say next", &[7], &[143]),
    ("dash", "$APP & wait; tiny say next", &[7], &[143]),
    ("dash", "while :; do $APP; done", &[7], &[143]),
    ("dash", "nest 4 $APP; tiny say next", &[7], &[143]),
    ("dash", "$APP 3>&1 >>$EVENTS | cat; tiny say next", &[7], &[143]),
    ("dash", "$APP & $APP & wait", &[7], &[143]),
    ("dash", "tiny exit 0; tiny exit 0; tiny exit 0; exec $APP", &[7], &[143]),
    ("bash", "a=$(tiny exit 0); (tiny exit 0); exec $APP", &[7], &[143]),
    ("dash", "while :; do tiny exit 0; done", &[], &[143]),
    ("bash", "while :; do a=$(tiny exit 0 | tiny exit 0); done", &[], &[143]),
    ("dash", "$APP & while :; do (tiny exit 0 &); done", &[7], &[143]),
    ("dash", "trap 'exit 0' TERM; $APP & wait", &[0], &[0, 143]),
    ("dash", "$APP & p=$!; trap 'kill $p; wait $p; exit $?' TERM; wait $p", &[7], &[143]),
    ("dash", r#"trap stop=1 TERM; while [ -z "$stop" ]; do tiny exit 0; done"#, &[], &[0, 143]),
];

#[derive(Debug)]
struct Stop {
    place: Place,
    script: Script,
    after: Duration,
}

impl Stop {
    fn draw(random: &mut fastrand::Rng) -> Stop {
        // From 1 µs to 100 ms, with each power of ten as likely as the next.
        let after = Duration::from_secs_f64(1e-6 * 1e5_f64.powf(random.f64()));
        Stop { place: random.choice(PLACES).unwrap(), script: *random.choice(SCRIPTS).unwrap(), after }
    }

    /// Whether the app had started.
    fn run(&self, sandbox: &Sandbox) -> Result<bool, String> {
        let (shell, script, late_codes, early_codes) = self.script;
        let mut subject = Subject::gated(sandbox, self.place, "--deadline 30", (shell, script));
        subject.poke();
        std::thread::sleep(self.after);
        let ended = subject.stop();
        let started = !ended.who_said("ready").is_empty();
        ended.check_clean(if started { late_codes } else { early_codes })?;
        ended.require(!ended.outcome.stderr.contains("drainit:"), "not silent")?;
        Ok(started)
    }
}

#[test]
fn a_stop_at_any_moment_is_clean() {
    let mut random = fastrand::Rng::with_seed(setting("SEED").unwrap_or(1));
    let stops: Vec<_> = (0..setting("STOPS").unwrap_or(600)).map(|_| Stop::draw(&mut random)).collect();
    let (sandbox, _turn, _load) = (tiny::sandbox(), turn(), BusyCores::start());
    let results = in_parallel(&stops, |stop| stop.run(&sandbox));

    let [early, late] = [false, true].map(|started| results.iter().filter(|r| **r == Ok(started)).count());
    println!("{} stops: {early} clean before an app was ready, {late} clean after", stops.len());
    assert_no_faults(&stops, results.into_iter().map(|result| result.map(drop)).collect());
    assert!(early > 0 && late > 0, "the moments did not span the start-up");
}

/// On a busy machine a shell that has been sent STOP may not have run yet, and would still reap its app.
#[test]
fn an_app_that_exits_at_once_keeps_its_code() {
    let places = PLACES.repeat(setting("STOPS").unwrap_or(600) / 6);
    let (sandbox, _turn, _load) = (tiny::sandbox(), turn(), BusyCores::start());
    let command = ("dash", "nest 10 tiny catch say ready serve say done exit 7; tiny say next");
    let stop =
        |&place: &Place| Subject::ready(&sandbox, place, "--deadline 30", command).stop().check_clean(&[7]);
    assert_no_faults(&places, in_parallel(&places, stop));
}
