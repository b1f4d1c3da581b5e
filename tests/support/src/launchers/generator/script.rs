//! From a seed to a start script, built from the work outwards, with what its author expects of a stop.

use super::blocks::{BLOCKS, Block, Code, GUARDED_STEP, Output, Place, Reaction, SHELLS, WORKER_LOOP};
use crate::seeded::{one_in, pick};
use fastrand::Rng;
use std::fmt;
use std::time::Duration;

pub const DEADLINE: Duration = Duration::from_secs(6);
/// What a shell reports for death by TERM.
pub const SIGNALLED: i32 = 143;
/// What surely fits into the two seconds that `su` allows.
const SU_ALLOWS_MS: u64 = 1200;

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    /// An app that drains on a signal.
    Drain,
    /// An app with no handler, which only has to end.
    Nothing,
    /// Jobs that must finish, under a shell that records `app ready` and `app done` for itself.
    Jobs,
}

pub struct Script {
    pub seed: u64,
    /// From the outermost inwards, ending with the work.
    pub blocks: Vec<&'static str>,
    pub(super) command: String,
    pub(super) files: Vec<(String, String)>,
    pub(super) request: i32,
    pub(super) has_deadline: bool,
    /// How long it serves before the request.
    pub(super) age: Duration,
    /// What its own logic needs for a stop, at most.
    pub(super) stop_ms: u64,

    pub(super) work: Work,
    pub(super) second_apps: Vec<String>,
    pub(super) helpers: Vec<String>,
    pub(super) cleanups: Vec<String>,
    pub(super) output: Output,
    /// The exit codes that are right.
    pub(super) codes: Vec<i32>,

    /// Why it can't stop cleanly if it does what its author wrote.
    pub fault: Option<&'static str>,
    /// Every block hands the signal on and waits, so it stops cleanly under any init.
    pub(super) correct: bool,
    /// Work goes on after the outermost process has ended.
    outrun: bool,
    /// A signal is sent twice in quick succession, and the two may merge.
    repeats: bool,
    /// The outermost process may end with the signal's code, in place of the app's.
    dies: bool,
    /// The harm that follows when the outermost process gets a signal.
    harm: Option<&'static str>,
}

impl Script {
    pub fn generate(seed: u64) -> Script {
        let rng = &mut Rng::with_seed(seed);
        let mut script = Script {
            seed,
            blocks: Vec::new(),
            command: String::new(),
            files: Vec::new(),
            request: if one_in(rng, 8) { libc::SIGINT } else { libc::SIGTERM },
            has_deadline: one_in(rng, 3),
            age: Duration::ZERO,
            stop_ms: 0,
            work: Work::Drain,
            second_apps: Vec::new(),
            helpers: Vec::new(),
            cleanups: Vec::new(),
            output: Output::Shown,
            codes: Vec::new(),
            fault: None,
            correct: true,
            outrun: false,
            repeats: false,
            dies: false,
            harm: None,
        };
        // Most containers have run for longer than their grace period when they are stopped.
        if !one_in(rng, 5) {
            script.age = Duration::from_millis(if script.has_deadline { 6500 } else { 9500 });
        }
        if one_in(rng, 7) {
            script.start_with_jobs(rng)
        } else {
            script.start_with_app(rng)
        }
        let depth = pick(rng, &[1, 1, 1, 2, 2, 2, 2, 3, 3, 4]) - usize::from(script.work == Work::Jobs);
        for remaining in (0..depth).rev() {
            let fitting: Vec<_> = BLOCKS.iter().filter(|block| script.fits(block, remaining == 0)).collect();
            let tickets = fitting.iter().flat_map(|&block| vec![block; block.weight as usize]);
            let block = pick(rng, &tickets.collect::<Vec<_>>());
            script.wrap(rng, block);
        }
        script
    }

    /// Under tini it is clean by luck, if at all.
    pub(super) fn is_a_race_under_tini(&self) -> bool {
        self.outrun || self.repeats
    }

    /// Everything that decides what happens under tini.
    pub(super) fn text(&self) -> String {
        let files =
            self.files.iter().rev().map(|(name, text)| format!("\n{name}: {}", text.replace('\n', " ⏎ ")));
        let request = if self.request == libc::SIGINT { "INT" } else { "TERM" };
        format!("{request} to: {}{}", self.command, files.collect::<String>())
    }

    fn start_with_app(&mut self, rng: &mut Rng) {
        let code = pick(rng, &[0, 7]);
        self.stop_ms = pick(rng, &[150, 200, 400]);
        self.codes = vec![code];
        let catches = match rng.u32(..16) {
            0 => " --catch nothing",
            1..4 => " --once",
            4..6 if self.request == libc::SIGTERM => " --catch term",
            _ => "",
        };
        if catches == " --catch nothing" {
            (self.work, self.codes) = (Work::Nothing, vec![SIGNALLED]);
        }
        let options = [
            catches,
            pick(rng, &["", "", " --wake 1000", " --wake 100", " --wake 100", " --wake 20"]),
            pick(rng, &["", "", " --listen any", " --listen any", " --listen local"]),
            if one_in(rng, 5) { " --user 65534" } else { "" },
            // More than a pipe holds.
            if one_in(rng, 8) { " --print 70000" } else { "" },
        ];
        self.command = format!("app {} --exit {code}{}", self.stop_ms, options.concat());
        self.blocks.push(if self.work == Work::Nothing { "app-with-no-handler" } else { "app" });
    }

    fn start_with_jobs(&mut self, rng: &mut Rng) {
        // A long job needs more than half of the grace period.
        let long = if self.has_deadline { 3500 } else { 5000 };
        let (name, text, ms) = pick(
            rng,
            &[
                ("short-jobs", WORKER_LOOP, 700),
                ("long-jobs", WORKER_LOOP, long),
                ("guarded-step", GUARDED_STEP, long),
            ],
        );
        if text == GUARDED_STEP {
            self.age = Duration::ZERO;
        }
        (self.work, self.stop_ms, self.codes) = (Work::Jobs, ms, vec![0]);
        self.command = format!("job {}{}", ms as f64 / 1000.0, pick(rng, &["", " --catch nothing"]));
        let text = format!("{}\n{text}\necho app done\n{}", say("app ready"), say("app done"));
        self.write_file(rng, SHELLS, &text, true, true);
        self.blocks.push(name);
    }

    fn fits(&self, block: &Block, outermost: bool) -> bool {
        let over_app = self.blocks.len() == 1 && self.work == Work::Drain;
        let placed = match block.place {
            Place::Anywhere => true,
            Place::OverApp => over_app,
            Place::Alone => over_app && outermost,
            Place::OutermostForInt => outermost && !self.command.contains("--catch term"),
        };
        // Only root may run su without a password.
        placed && !(block.name == "su" && self.blocks.contains(&"su"))
    }

    fn wrap(&mut self, rng: &mut Rng, block: &Block) {
        let number = self.blocks.len();
        self.blocks.insert(0, block.name);
        if block.place == Place::OutermostForInt {
            self.request = libc::SIGINT;
        }
        for (name, names) in [
            ("helper", &mut self.helpers),
            ("second", &mut self.second_apps),
            ("CLEANUP", &mut self.cleanups),
        ] {
            if block.text.contains(name) {
                names.push(format!("{}{number}", name.to_lowercase()));
            }
        }
        self.expect(block);
        let text = block.text.replace("CLEANUP", &say("cleanup{n}")).replace("NEXT", &say("next"));
        let text = text.replace("{n}", &number.to_string());
        if block.shells.is_empty() {
            self.command = text.replace("RUN", &self.command);
        } else {
            // Job control takes the command out of the group that `kill 0` reaches.
            self.write_file(rng, block.shells, &text, block.allows_set_e, block.place != Place::Alone);
        }
    }

    /// Works out what is known of the whole from what is known of the block and of its command.
    fn expect(&mut self, block: &Block) {
        use Reaction::*;
        let sends_signal = block.text.contains("kill $") || block.reaction == Forwards;
        self.fault = self.fault.or(block.fault).or(self.harm.filter(|_| sends_signal));
        self.harm = match block.reaction {
            IsItsCommand => self.harm,
            Repeats => Some("the script signals timeout, which sends the signal twice"),
            ForwardsAndKills if self.stop_ms > SU_ALLOWS_MS => {
                Some("the script signals su, which kills slow work")
            }
            ForwardsAndKills => self.harm,
            _ => None,
        };

        match block.code {
            Code::Own(code) => self.codes = vec![code],
            Code::SignalsOrInner => self.codes.push(SIGNALLED),
            Code::PassedOn if self.dies => self.codes.push(SIGNALLED),
            Code::PassedOn | Code::Inner => {}
        }
        // Of two apps side by side, neither of which fails, either may decide.
        if block.name == "second-app" && self.codes.contains(&SIGNALLED) {
            self.codes.push(0);
        }
        self.dies = match block.reaction {
            IsItsCommand | Repeats => self.dies,
            _ => block.code == Code::Inner,
        };
        if self.output == Output::Shown {
            self.output = block.output;
        }

        self.correct &= matches!(block.reaction, IsItsCommand | Forwards) && !block.outrun;
        self.repeats |= block.reaction == Repeats;
        self.outrun = match block.reaction {
            ForwardsAndKills => self.stop_ms > SU_ALLOWS_MS,
            _ => self.outrun || block.outrun,
        };
        self.stop_ms += block.delay_ms;
    }

    /// Makes the text a script around the command so far, and the script the command.
    fn write_file(&mut self, rng: &mut Rng, shells: &[&str], text: &str, set_e: bool, set_m: bool) {
        let shell = pick(rng, shells);
        // zsh forgets a child once `wait` has returned its status, and fails a second `wait` for it.
        if shell == "zsh"
            && text.contains("wait $p\nwait $p")
            && (!self.correct || self.work == Work::Nothing)
        {
            self.codes.push(127);
            (self.outrun, self.correct) = (true, false);
        }
        let set_e = if set_e && one_in(rng, 4) { "set -e\n" } else { "" };
        // The other shells have no job control without a terminal.
        let set_m = if set_m && shell == "bash" && one_in(rng, 5) { "set -m\n" } else { "" };
        let stops = if self.request == libc::SIGINT || one_in(rng, 2) { "TERM INT" } else { "TERM" };
        let body = format!("{set_e}{set_m}{}", text.replace("STOPS", stops).replace("RUN", &self.command));
        let name = format!("start{}", self.files.len() + 1);
        let (command, first_line) = if one_in(rng, 3) {
            (format!("./{name}"), format!("#!/bin/{shell}\n"))
        } else {
            (format!("{shell} {name}"), String::new())
        };
        self.files.push((name, first_line + &body));
        self.command = command;
    }
}

/// A builtin, so that it costs no process and is not itself a thing to stop.
fn say(event: &str) -> String {
    format!("echo {event} >>$EVENTS")
}

impl fmt::Display for Script {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let deadline =
            if self.has_deadline { format!("--deadline {DEADLINE:?}") } else { "no deadline".into() };
        let (blocks, text) = (self.blocks.join(" > "), self.text().replace('\n', "\n    "));
        write!(f, "SEED={}: {blocks}; {deadline}; after {:?}\n    {text}", self.seed, self.age)
    }
}
