//! How well the deadline holds under load, and what memory that takes.

use crate::timed::{self, millis, now};
use crate::{Effort, sys, table};
use support::Sandbox;
use support::stress::loads::{self, DEADLINE, Load};
use support::stress::subject::{PLACES, Place};
use support::stress::tiny;

/// How far past the deadline the first child was dead and drainit had exited, and the peak memory.
fn overrun(sandbox: &Sandbox, load: &Load, place: Place) -> [f64; 3] {
    let (subject, pressure) = load.start(sandbox, place);
    let [command, drainit] = [timed::first_child(subject.pid), subject.pid].map(sys::pidfd);
    let deadline = now() + DEADLINE.as_nanos() as u64;
    subject.signal(libc::SIGTERM);
    let [killed, exited] = [command, drainit].map(|pidfd| millis(deadline, timed::exit(&pidfd)));
    subject.finish().check_ending(&[137]).unwrap();
    [killed, exited, pressure.peak_kb() as f64]
}

pub fn run(effort: Effort) {
    let sandbox = tiny::sandbox();
    table::head(
        "Past the deadline under load (the kill within 100 ms)",
        &["Load", "COMMAND dead, ms", "drainit gone, ms", "Peak resident, kB"],
    );
    let runs = effort.pick(1, 3);
    for load in &loads::ALL {
        for place in PLACES {
            let samples: Vec<_> = (0..runs).map(|_| overrun(&sandbox, load, place)).collect();
            let worst =
                [0, 1, 2].map(|figure| samples.iter().map(|run| run[figure]).fold(f64::MIN, f64::max));
            table::row(&format!("{}; {}", load.name, place.title()), table::cells(&worst, 0));
        }
    }
    println!("\nThe worst of {runs}. PID 1 is gone only when the kernel has taken down every other process.");
}
