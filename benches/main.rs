//! The benchmarks, which print Markdown tables. scripts/bench runs them on the static binary.

mod cost;
mod deadline;
mod docker;
mod idle_check;
mod jvm;
mod lost_work;
mod protocols;
mod real;
mod rehearsal;
mod stops;
mod sys;
mod table;
mod timed;
mod trace;

type Benchmark = fn(Effort);

/// Each runs in a thread of its own, since some move theirs to a private network.
const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("cost", cost::run),
    ("early", lost_work::early_term),
    ("exit", stops::exit),
    ("drain", stops::drain),
    ("first-signal", stops::first_signal),
    ("launchers", lost_work::launchers),
    ("real", real::run),
    ("rehearse-scripts", rehearsal::scripts),
    ("rehearse-real", rehearsal::real),
    ("requests", lost_work::requests),
    ("protocols", protocols::run),
    ("idle", idle_check::run),
    ("jvm", jvm::run),
    ("load", deadline::run),
    ("docker", docker::run),
];

#[derive(Clone, Copy)]
struct Effort {
    quick: bool,
}

impl Effort {
    fn pick(self, quick: usize, full: usize) -> usize {
        if self.quick { quick } else { full }
    }
}

fn main() {
    // Cargo adds `--bench`.
    let mut names: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let effort = Effort { quick: names.extract_if(.., |name| name == "--quick").count() > 0 };
    let known: Vec<_> = BENCHMARKS.iter().map(|(name, _)| *name).collect();
    if !names.iter().all(|name| known.contains(&name.as_str())) {
        eprintln!("usage: scripts/bench [--quick] [{}]...", known.join("|"));
        std::process::exit(2);
    }
    let kernel = std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap();
    println!("Linux {}, {} CPUs.", kernel.trim(), std::thread::available_parallelism().unwrap());
    for (name, run) in BENCHMARKS {
        if names.is_empty() || names.iter().any(|wanted| wanted == name) {
            std::thread::spawn(move || run(effort)).join().unwrap();
        }
    }
}
