//! What an init costs as PID 1, beside Debian's tini-static, catatonit and dumb-init.

use crate::table::{self, interleaved, median};
use crate::timed::{Timed, cpu_time, first_child, gated, millis};
use crate::{Effort, sys};
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use support::stress::tiny::{self, proc_field};
use support::{self, Sandbox};

type Settings = &'static [(&'static str, &'static str)];

const TYPICAL: Settings = &[("deadline", "25s"), ("ready", "8081"), ("delay", "2s"), ("success", "143")];
const EVERYTHING: Settings = &[
    ("deadline", "25s"),
    ("stop-on", "TERM,INT,QUIT"),
    ("stop-signal", "TERM"),
    ("follow", ""),
    ("rewrite", "USR2:HUP"),
    ("success", "143"),
    ("ready", "8081"),
    ("pre-stop", "bin/tiny exit 0"),
    ("delay", "2s"),
    ("port", "8080"),
    ("idle", "500ms"),
    ("wait-for", "closed"),
    ("signal-by", "15s"),
    ("dump-signal", "QUIT"),
    ("post-stop", "bin/tiny exit 0"),
    ("post-stop-time", "2s"),
    ("log-format", "json"),
    ("verbose", ""),
    ("parent-death", "TERM"),
];
/// The stages that wait by design, for a time or for a hook. A run that is timed to its exit leaves them out.
const WAITS: [&str; 7] = ["pre-stop", "delay", "port", "idle", "wait-for", "post-stop", "post-stop-time"];

struct Init {
    title: &'static str,
    /// Empty for the app alone.
    program: &'static str,
    settings: Settings,
    as_variables: bool,
}

const fn init(title: &'static str, program: &'static str, settings: Settings) -> Init {
    Init { title, program, settings, as_variables: false }
}

/// The app alone, the two peers that the ratios refer to, one more peer, and drainit.
const ALL: [Init; 8] = [
    init("none", "", &[]),
    init("tini-static", "tini-static", &[]),
    init("catatonit", "catatonit", &[]),
    init("dumb-init", "dumb-init", &[]),
    init("drainit", "drainit", &[]),
    init("typical options", "drainit", TYPICAL),
    Init { as_variables: true, ..init("typical variables", "drainit", TYPICAL) },
    init("everything on", "drainit", EVERYTHING),
];
const INITS: &[Init] = ALL.split_at(1).1;
const PEERS: usize = 3;

impl Init {
    fn path(&self) -> String {
        format!("inits/{}", self.program)
    }

    fn command(&self, sandbox: &Sandbox, left_out: &[&str], steps: &str) -> Command {
        let (mut argv, mut variables) = (Vec::new(), Vec::new());
        for (name, value) in self.settings.iter().filter(|(name, _)| !left_out.contains(name)) {
            if self.as_variables {
                variables.push((format!("DRAINIT_{}", name.to_uppercase().replace('-', "_")), value));
            } else {
                argv.push(format!("--{name}"));
                argv.extend((!value.is_empty()).then(|| value.to_string()));
            }
        }
        if !self.program.is_empty() {
            argv = [vec![self.path()], argv, vec!["--".into()]].concat();
        }
        let mut command = gated(sandbox, &argv);
        command.arg("bin/tiny").args(steps.split(' ')).envs(variables);
        command
    }

    /// An app that is idle, and takes these steps after a TERM.
    fn serving(&self, sandbox: &Sandbox, left_out: &[&str], steps: &str) -> Timed {
        let mut run =
            Timed::start(&mut self.command(sandbox, left_out, &format!("catch say ready serve {steps}")));
        run.hear("ready");
        run.rest();
        run
    }
}

fn micros(from: u64, to: u64) -> f64 {
    millis(from, to) * 1e3
}

/// From the exec to the app's first step, and to the exit. `extra` is a count of variables and of arguments.
fn start_up(sandbox: &Sandbox, init: &Init, extra: usize) -> [f64; 2] {
    let run = |left_out| {
        let mut command = init.command(sandbox, left_out, "say start exit 7");
        command.args((0..extra).map(|n| format!("/srv/app/lib/library-{n}.jar")));
        command.envs((0..extra).map(|n| (format!("SERVICE_{n}_PORT_8080_TCP"), "tcp://127.0.0.1:8080")));
        let mut run = Timed::start(&mut command);
        let (exit, exec, start) = (run.exit(), run.hear("exec"), run.hear("start"));
        assert_eq!(run.code(), Some(7), "{}", init.title);
        [micros(exec, start), micros(exec, exit)]
    };
    let [start, whole] = run(&[]);
    // No other stage runs after a natural exit.
    let has_hook = init.settings.iter().any(|(name, _)| *name == "post-stop");
    [start, if has_hook { run(&["post-stop", "post-stop-time"])[1] } else { whole }]
}

/// Resident and private memory, and the time to forward the first signal and each later one.
fn serving(sandbox: &Sandbox, init: &Init) -> [f64; 4] {
    let mut run = init.serving(sandbox, &[], "exit 7");
    let [resident, private] =
        ["Rss", "Anonymous"].map(|key| proc_field(run.pid, "smaps_rollup", key).unwrap() as f64);
    let mut forward = || {
        run.rest();
        micros(run.signal(libc::SIGUSR1), run.hear("usr1"))
    };
    [resident, private, forward(), median((0..15).map(|_| forward()))]
}

fn cpu_per_orphan(sandbox: &Sandbox, init: &Init) -> [f64; 1] {
    const ORPHANS: usize = 200;
    let mut run = init.serving(sandbox, &[], &format!("orphans {ORPHANS} say done serve"));
    let before = cpu_time(run.pid);
    support::sys::kill(first_child(run.pid), libc::SIGTERM);
    run.hear("done");
    run.rest();
    [micros(before, cpu_time(run.pid)) / ORPHANS as f64]
}

fn term_to_exit(sandbox: &Sandbox, init: &Init) -> [f64; 1] {
    let run = init.serving(sandbox, &WAITS, "exit 7");
    let took = micros(run.signal(libc::SIGTERM), run.exit());
    assert_eq!(run.code(), Some(7), "{}", init.title);
    [took]
}

fn wake_ups(sandbox: &Sandbox, time: Duration) -> Vec<f64> {
    let start = |init: &Init| {
        // They idle side by side, and some want the same port.
        support::private_network();
        init.serving(sandbox, &[], "exit 7")
    };
    let runs: Vec<_> = INITS.iter().map(start).collect();
    let sleeps = || runs.iter().map(|run| proc_field(run.pid, "status", "voluntary_ctxt_switches").unwrap());
    let before: Vec<_> = sleeps().collect();
    std::thread::sleep(time);
    sleeps().zip(before).map(|(after, before)| (after - before) as f64).collect()
}

/// One figure for each of `INITS`. drainit's come with their ratio to the better peer's.
fn row(name: &str, must_and_aim: [&str; 2], decimals: usize, figures: &[f64]) {
    let best = figures[0].min(figures[1]);
    let cells = figures.iter().enumerate().map(|(index, figure)| match index {
        PEERS.. if best > 0.0 => format!("{figure:.decimals$} ({:.2}×)", figure / best),
        _ => format!("{figure:.decimals$}"),
    });
    table::row(name, cells.chain(must_and_aim.map(String::from)));
}

pub fn run(effort: Effort) {
    let sandbox = &tiny::sandbox();
    // Fresh copies, since how a file came into the page cache changes what a fault in it costs and maps.
    for init in INITS {
        let peer = Path::new("/usr/bin").join(init.program);
        let source = if init.program == "drainit" { support::drainit() } else { &peer };
        sandbox.script(&init.path(), fs::read(source).unwrap());
    }
    support::private_network();
    sys::hurry();

    let titles: Vec<_> = INITS.iter().map(|init| init.title).collect();
    table::head("Cost as PID 1", &[&[""], &titles[..], &["must", "aim"]].concat());
    let size = |init: &Init| fs::metadata(sandbox.path(&init.path())).unwrap().len() as f64;
    row("File size, bytes", ["0.5×", "250000"], 0, &INITS.iter().map(size).collect::<Vec<_>>());

    let (many, some) = (effort.pick(41, 1001), effort.pick(7, 101));
    let mut alone = Vec::new();
    for (extra, rounds, case) in [(0, many, ""), (1000, many / 4, ", 1,000 variables and arguments")] {
        let figures = interleaved(&ALL, rounds, |init| start_up(sandbox, init, extra));
        for (what, figures) in ["Added before the app starts", "Added to a whole run"].iter().zip(figures) {
            let added: Vec<_> = figures[1..].iter().map(|figure| figure - figures[0]).collect();
            row(&format!("{what}{case}, µs"), ["0.5×", "0.3×"], 0, &added);
            alone.push(format!("{:.0}", figures[0]));
        }
    }
    let [resident, private, first, later] = interleaved(INITS, some, |init| serving(sandbox, init));
    row("Resident memory while idle, kB", ["0.5×", "0.25×"], 0, &resident);
    row("Private memory while idle, kB", ["0.65×", "0.4×"], 0, &private);
    row("Forwarding a signal, µs", ["1.25×", "1×"], 1, &later);
    row("Forwarding the first signal, µs", ["", ""], 1, &first);
    let [orphan] = interleaved(INITS, some, |init| cpu_per_orphan(sandbox, init));
    row("CPU per orphan, µs", ["1.25×", "1×"], 1, &orphan);
    let [stop] = interleaved(INITS, many / 2, |init| term_to_exit(sandbox, init));
    row("From TERM to exit, µs", ["1.5×", "1×"], 0, &stop);
    let seconds = effort.pick(1, 10);
    let idle = wake_ups(sandbox, Duration::from_millis(seconds as u64 * 1000 + 100));
    row(&format!("Wake-ups in {seconds} s of idling"), ["0", "0"], 0, &idle);

    println!("\nMedians of {some} to {many} runs. Ratios are to the better of tini-static and catatonit.");
    println!("With no init the four start-up figures, which are subtracted, were {} µs.", alone.join(", "));
    for (title, settings) in [("Typical", TYPICAL), ("Everything", EVERYTHING)] {
        let options: Vec<_> = settings.iter().map(|(name, value)| format!("--{name} {value}")).collect();
        println!("{title}: `{}`.", options.join(" ").replace("  ", " "));
    }
    println!("The runs that are timed to their exit leave out what waits: {}.", WAITS.join(", "));
}
