//! How quickly a stop begins and ends, for trees of several shapes and sizes.

use crate::table::{self, interleaved};
use crate::timed::{self, millis, now};
use crate::{Effort, sys};
use nix::time::clock_getcpuclockid;
use nix::unistd::Pid;
use std::time::Duration;
use support::Sandbox;
use support::stress::subject::{PLACES, Place, Subject};
use support::stress::tiny::{self, said};

/// It has no drain, and says `done` as its last act.
const APP: &str = "tiny catch say ready serve say done exit 7";

/// From the request to the first app's TERM, and from the last app's exit to drainit's.
fn stop(sandbox: &Sandbox, place: Place, script: &str, apps: usize) -> [f64; 2] {
    let script = script.replace("$APP", APP);
    let subject = Subject::ready(sandbox, place, "--deadline 60", ("dash", &script));
    subject.wait_for_apps(apps);
    subject.run.settle();
    let pidfd = sys::pidfd(subject.pid);
    let requested = now();
    subject.signal(libc::SIGTERM);
    let exited = timed::exit(&pidfd);
    let ended = subject.finish();
    ended.check_clean(&[7]).unwrap();
    let times = |word| said(&ended.outcome.stdout, word).into_iter().map(|(_, time)| time);
    [millis(requested, times("term").min().unwrap()), millis(times("done").max().unwrap(), exited)]
}

pub fn exit(effort: Effort) {
    let sandbox = tiny::sandbox();
    sys::hurry();
    table::head("From the app's exit to drainit's, ms (at most 50)", &["Script", "PID 1", "Plain command"]);
    for script in
        ["exec $APP", "$APP; true", "$APP & wait", "$APP | cat", "nest 3 $APP", "su -c \"$PWD/bin/$APP\""]
    {
        let [_, exit] = interleaved(&PLACES, effort.pick(3, 31), |&place| stop(&sandbox, place, script, 1));
        table::row(
            &table::code(&script.replace("$PWD/bin/", "").replace("$APP", "app")),
            table::cells(&exit, 2),
        );
    }
}

pub fn drain(effort: Effort) {
    const SLOW: &str = "tiny workers 100 catch say ready serve drain 3000 say done drain 500 exit 7";
    let sandbox = tiny::sandbox();
    table::head(
        "drainit's CPU while an app with 100 workers drains for 3 s, ms (at most 15)",
        &["Script", "CPU"],
    );
    for script in ["exec app", "app; true", "app | cat", "trap 'kill $!; wait' TERM; app & wait"] {
        let measure = |_| {
            let command = script.replace("app", SLOW);
            let subject = Subject::ready(&sandbox, Place::Pid1, "--deadline 60", ("dash", &command));
            subject.run.settle();
            // This clock counts the threads that have ended too.
            let clock = clock_getcpuclockid(Pid::from_raw(subject.pid)).unwrap();
            let before = clock.now().unwrap();
            subject.signal(libc::SIGTERM);
            subject.run.wait_for("done");
            let used = Duration::from(clock.now().unwrap() - before);
            subject.finish();
            used.as_secs_f64() * 1000.0
        };
        table::row(
            &table::code(script),
            table::cells(&[table::median((0..effort.pick(1, 3)).map(measure))], 1),
        );
    }
}

pub fn first_signal(effort: Effort) {
    let sandbox = tiny::sandbox();
    sys::hurry();
    let sizes = [10, 1000, 10_000];
    let cases: Vec<_> = PLACES.iter().flat_map(|&place| sizes.map(|size| (place, size))).collect();
    let titles: Vec<_> = cases.iter().map(|(place, size)| format!("{size}, {}", place.title())).collect();
    table::head(
        "From the request to the first app's signal, ms (at most 5 for 10 processes, 250 for 10,000)",
        &["Tree"].into_iter().chain(titles.iter().map(|title| &**title)).collect::<Vec<_>>(),
    );
    for (shape, script, all_are_apps) in [
        ("An app with workers", "exec tiny workers $N exec bin/$APP", false),
        ("The same behind a shell", "tiny workers $N exec bin/$APP; true", false),
        ("Apps side by side under a shell", "for i in $(seq $N); do $APP & done; wait", true),
        ("An app and orphans", "tiny workers $N; exec $APP", false),
        ("A chain of shells", "nest $N $APP", false),
    ] {
        let measure = |&(place, size): &(Place, usize)| {
            let script = script.replace("$N", &size.to_string());
            let runs = effort.pick(1, if size < 10_000 { 11 } else { 3 });
            table::median(
                (0..runs).map(|_| stop(&sandbox, place, &script, if all_are_apps { size } else { 1 })[0]),
            )
        };
        table::row(shape, table::cells(&cases.iter().map(measure).collect::<Vec<_>>(), 1));
    }
}
