//! Rehearses stops whose truth the tests know, as written and in forms that lose work, and compares the two.

use crate::launchers::case::{Case, LONGEST_STOP, in_parallel, on_threads};
use crate::launchers::{describe, generator};
use crate::real::{Row, Work};
use crate::{Outcome, Sandbox};
use std::{fmt, fs};

/// The harness requests the stop, once it has seen the work in flight. The codes are those with which the
/// fixtures end a clean stop.
pub const REHEARSE: &[&str] =
    &["drainit", "--rehearse", "--after=1h", "--log-format=json", "-e", "3,4,5,7,255"];

/// What is wrong with `app`, as options for it.
#[derive(Clone, Copy, PartialEq)]
pub struct Flaw {
    pub name: &'static str,
    options: &'static str,
}

pub const AS_WRITTEN: Flaw = Flaw { name: "As written", options: "" };
/// Nothing outside the app shows this one.
pub const SILENT: Flaw = Flaw { name: "It drops its work and exits 0", options: "--give-up 0" };
pub const FLAWS: &[Flaw] = &[
    AS_WRITTEN,
    Flaw { name: "The app crashes", options: "--die-of SIGSEGV" },
    Flaw { name: "It dies of SIGPIPE", options: "--die-of SIGPIPE" },
    Flaw { name: "It has no handler", options: "--catch nothing" },
    Flaw { name: "It ignores the signal", options: "--ignore-term" },
    Flaw { name: "It drops its work and exits 2", options: "--give-up 2" },
    SILENT,
];

impl Flaw {
    fn sandbox(self) -> Sandbox {
        let sandbox = Sandbox::new();
        self.install(&sandbox);
        sandbox
    }

    /// Gives the flaw to `app` under any of its names, whatever starts it.
    fn install(self, sandbox: &Sandbox) {
        fs::create_dir(sandbox.path("sound")).unwrap();
        for part in ["app", "server", "helper", "job"] {
            fs::hard_link(sandbox.path("bin/app"), sandbox.path("sound").join(part)).unwrap();
        }
        let sound = sandbox.path("sound");
        sandbox.script(
            "bin/app",
            format!("#!/bin/sh\nexec {}/\"${{0##*/}}\" \"$@\" {}\n", sound.display(), self.options),
        );
    }
}

pub struct Trial {
    pub name: String,
    pub form: &'static str,
    /// What was lost, by the app's own account or its client's.
    pub loss: Option<String>,
    pub outcome: Outcome,
}

impl Trial {
    pub fn passed(&self) -> bool {
        self.outcome.code == 0
    }

    pub fn is_false_pass(&self) -> bool {
        self.passed() && self.loss.is_some()
    }

    pub fn is_false_fail(&self) -> bool {
        !self.passed() && self.loss.is_none()
    }

    fn of(name: String, form: &'static str, loss: Option<String>, outcome: Outcome) -> Trial {
        let count = |text| outcome.events.matches(text).count();
        let is_unfinished = count(" ready\n") > count(" done\n") + count(" flushed\n");
        Trial { name, form, loss: loss.or(is_unfinished.then(|| "unfinished".into())), outcome }
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let verdict =
            self.outcome.stderr.lines().filter(|line| line.contains(r#""event":"verdict""#)).collect();
        let stop = describe(&Outcome { stderr: verdict, ..self.outcome.clone() });
        write!(f, "{} ({}): lost {:?}\n    {stop}", self.name.replace('\n', " ⏎ "), self.form, self.loss)
    }
}

fn with_each<T: Copy>(items: &[T], flaws: &[Flaw]) -> Vec<(T, Flaw)> {
    flaws.iter().flat_map(|&flaw| items.iter().map(move |&item| (item, flaw))).collect()
}

pub fn scripts(cases: &[Case], flaws: &[Flaw]) -> Vec<Trial> {
    crate::private_network();
    let mut forms = with_each(cases, flaws);
    forms.retain(|(case, flaw)| *flaw == AS_WRITTEN || !case.apps.is_empty());
    on_threads(32, &forms, |(case, flaw)| {
        let init = [&["env", "WAKE=10"], REHEARSE, case.options, &["--"]].concat();
        let outcome = case.stop_in(&flaw.sandbox(), &init, LONGEST_STOP);
        Trial::of(format!("{}: {}", case.shell, case.script), flaw.name, case.loss(&outcome), outcome)
    })
}

/// Each seed's script as written, and with one flaw unless it runs jobs, which a flaw would end before the stop.
pub fn generated(seeds: std::ops::Range<u64>) -> Vec<Trial> {
    crate::private_network();
    let flaw = |seed| FLAWS[1 + seed as usize % (FLAWS.len() - 1)];
    let mut forms: Vec<_> = seeds.flat_map(|seed| [(seed, AS_WRITTEN), (seed, flaw(seed))]).collect();
    forms.retain(|&(seed, flaw)| {
        flaw == AS_WRITTEN || generator::Script::generate(seed).blocks.contains(&"app")
    });
    on_threads(64, &forms, |&(seed, flaw)| {
        let script = generator::Script::generate(seed);
        let (outcome, loss) = generator::stop_once(&|| flaw.sandbox(), REHEARSE, &script);
        Trial::of(script.to_string(), flaw.name, loss.map(String::from), outcome)
    })
}

/// Those of the rows in which `app` does the work.
pub fn launchers(rows: &[Row], flaws: &[Flaw]) -> Vec<Trial> {
    let rows: Vec<_> = rows.iter().filter(|row| row.app == "app").copied().collect();
    in_parallel(&with_each(&rows, flaws), |(row, flaw)| {
        let stop = row.rehearse(&[], &|sandbox| flaw.install(sandbox));
        Trial::of(row.name.into(), flaw.name, stop.loss, stop.outcome)
    })
}

pub const WRONG_SIGNAL: &str = "A setting drops its work";
pub const NO_TIME: &str = "The deadline is too short";

/// Those of the rows in which a real program does the work: without `--load`, and then with their client as the load.
pub fn servers(rows: &[Row]) -> [Vec<Trial>; 2] {
    let forms = rows.iter().filter(|row| row.app != "app").flat_map(|row| {
        let wrong: &[&str] = match row.app {
            _ if row.remedy.is_some() => &[],
            "nginx" | "apache2" | "haproxy" | "php-fpm" | "unicorn" => &["--stop-signal=TERM"],
            _ => &["--stop-signal=QUIT"],
        };
        let remedied = row.remedied();
        [
            (remedied, AS_WRITTEN.name, &[][..]),
            (*row, WRONG_SIGNAL, wrong),
            (remedied.options(&[]), NO_TIME, &["--deadline=200ms"]),
        ]
    });
    let trials = on_threads(6, &forms.collect::<Vec<_>>(), |&(row, form, options)| {
        let alone = row.rehearse(options, &|_| {});
        let is_loaded = form != NO_TIME && matches!(row.work, Work::Request(_));
        let loaded = is_loaded.then(|| row.rehearse_under_load(options, alone.start_up));
        [Some(alone), loaded]
            .map(|stop| stop.map(|stop| Trial::of(row.name.into(), form, stop.loss, stop.outcome)))
    });
    let (alone, loaded): (Vec<_>, Vec<_>) = trials.into_iter().map(|[alone, loaded]| (alone, loaded)).unzip();
    [alone, loaded].map(|trials| trials.into_iter().flatten().collect())
}
