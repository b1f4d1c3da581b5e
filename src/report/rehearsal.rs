//! A rehearsal's timeline. It is printed at the end, in one piece with the verdict,
//! so that the app's own output doesn't run through it.

use super::log::{Level, Line, printable};
use super::survivors;
use super::verdict::ports;
use super::words::{Span, Stamp};
use crate::config::Config;
use crate::facts::Time;
use crate::facts::ending::Ending;
use crate::facts::jvm::Finding;
use crate::facts::note::Note;
use crate::facts::process::Who;
use crate::facts::progress::Progress;
use crate::facts::verdict::Verdict;

/// Lines beyond these are counted, unless they are warnings.
const LINES: usize = 60;
const BAR: u32 = 30;

const BOLD: &str = "1";
const DIM: &str = "2";
const RED: &str = "1;31";
const GREEN: &str = "1;32";

#[derive(Default)]
pub struct Timeline {
    colour: bool,
    tree: Vec<(Who, usize)>,
    steps: Vec<(Time, Level, String)>,
    ended: Vec<Who>,
    left_out: usize,
    has_killed: bool,
    /// What the verdict says of the JVMs, each sentence after a space.
    pub of_jvms: String,
}

impl Timeline {
    pub fn new(colour: bool) -> Timeline {
        Timeline { colour, ..Timeline::default() }
    }

    fn paint(&self, colour: &str, text: &str) -> String {
        if self.colour { format!("\x1b[{colour}m{text}\x1b[0m") } else { text.to_owned() }
    }

    /// `now` and `began` count from drainit's start.
    pub fn record(
        &mut self,
        note: &Note,
        level: Level,
        message: impl Fn() -> String,
        now: Time,
        began: Time,
    ) {
        let mut at = now;
        match *note {
            Note::Decided { who, depth, .. }
                if self.tree.len() < LINES && self.tree.iter().all(|(seen, _)| seen.pid != who.pid) =>
            {
                self.tree.push((who, depth));
            }
            Note::Decided { who, progress: Progress::Ended, .. } if self.ended.len() < LINES => {
                self.ended.push(who)
            }
            // The line before has said it.
            Note::Exited { who, .. } if self.has_killed || self.ended.contains(&who) => return,
            // A frozen shell holds back its child's status, but the exit itself was seen earlier.
            Note::Exited { at: then, .. } => at = then,
            Note::Killed(_) => self.has_killed = true,
            Note::Signalling(_) => return,
            Note::Jvm(_, finding, _)
                if !matches!(finding, Finding::Busy | Finding::Idle | Finding::StillBusy) =>
            {
                return self.of_jvms += &[" ", &message()].concat();
            }
            _ => {}
        }
        if self.steps.len() >= LINES && (level > Level::Warning || self.steps.len() >= 2 * LINES) {
            return self.left_out += 1;
        }
        let at = at.saturating_sub(began);
        let place =
            self.steps.partition_point(|(earlier, ..)| *earlier < at || at == now.saturating_sub(began));
        // The verdict gives the advice that follows a kill's first sentence.
        let mut text = printable(&message());
        if let Note::Killed(survivor) = note {
            text.truncate(text.len().saturating_sub(survivors::remedy(survivor).len()));
        }
        self.steps.insert(place, (at, level, text.trim_end().to_owned()));
    }

    /// A counter at the right margin. The cursor goes back, so the app's output is not disturbed.
    pub fn progress(&self, elapsed: Time, stopping: bool) -> String {
        let what = if stopping { "stopping" } else { " waiting" };
        let counter = format!("{what} {:3}.{}s", elapsed.as_secs(), elapsed.subsec_millis() / 100);
        format!("\x1b7\x1b[999C\x1b[{}D{}\x1b8", counter.len(), self.paint(DIM, &counter))
    }

    fn branch(&self, index: usize) -> String {
        let depth = self.tree[index].1;
        let continues = |level| {
            self.tree[index + 1..].iter().map(|&(_, depth)| depth).find(|&next| next <= level) == Some(level)
        };
        let parts = (1..=depth.min(12)).map(|level| match (level == depth, continues(level)) {
            (true, true) => "├─ ",
            (true, false) => "└─ ",
            (false, true) => "│  ",
            (false, false) => "   ",
        });
        parts.collect()
    }

    pub fn render(&self, ending: &Ending, verdict: &Verdict, message: &str) -> Vec<String> {
        let mut lines = vec![String::new()];
        let colour = if verdict.passed() { GREEN } else { RED };
        if !matches!(verdict, Verdict::ExitedEarly) {
            lines.push(self.paint(BOLD, "Processes"));
            for (index, (who, _)) in self.tree.iter().enumerate() {
                lines.push(format!("  {}{}", self.branch(index), printable(&who.to_string())));
            }
            lines.push(self.paint(BOLD, "Timeline"));
            for (at, level, text) in &self.steps {
                let text = if *level <= Level::Warning { self.paint(RED, text) } else { text.clone() };
                lines.push(format!(
                    "  {}  {text}",
                    self.paint(DIM, &format!("{:>7}", Stamp(*at).to_string()))
                ));
            }
            if self.left_out > 0 {
                lines.push(format!("  ... and {} more steps, which -v shows", self.left_out));
            }
            if let Some(deadline) = ending.deadline {
                let used = (0..BAR).filter(|&cell| deadline / BAR * cell < ending.took).count();
                let bar = self.paint(colour, &"#".repeat(used)) + &".".repeat(BAR as usize - used);
                lines.push(self.paint(BOLD, "Deadline"));
                lines.push(format!(
                    "  [{bar}] {} of {} used",
                    Span(ending.took.min(deadline)),
                    Span(deadline)
                ));
            }
            lines.push(String::new());
        }
        // A sentence a line.
        let mut lead = self.paint(colour, if verdict.passed() { "PASS" } else { "FAIL" });
        for sentence in printable(message).split_inclusive(". ") {
            lines.push(format!(
                "{} {}",
                std::mem::replace(&mut lead, "    ".to_owned()),
                sentence.trim_end()
            ));
        }
        lines
    }
}

/// The line that says what a rehearsal is waiting for.
pub fn opening(config: &Config, after: Time) -> Line {
    let when = match config.ports.numbers.first() {
        Some(_) => format!("once port {} listens", ports(config)),
        None => format!("in {}", Span(after)),
    };
    let what = if config.load.is_some() { "load starts" } else { "stop comes" };
    Line::new(Level::Warning, "rehearse", format!("rehearsal: the {what} {when}"))
}
