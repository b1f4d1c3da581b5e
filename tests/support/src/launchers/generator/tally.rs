//! Sorts trials into classes, and words the failures and the counts.

use super::oracle::Stop;
use super::script::Work;
use super::trial::Trial;
use std::collections::BTreeMap;
use std::fmt::{self, Write};

/// How many failures of each kind are shown in full.
const EXAMPLES: usize = 4;

type Failures<'a> = Vec<(&'static str, &'a Trial)>;

#[derive(Default)]
pub struct Class<'a> {
    pub scripts: usize,
    pub failures: Failures<'a>,
}

/// Its `Display` is the table of counts.
#[derive(Default)]
pub struct Tally<'a> {
    /// tini loses nothing. A failure is a stop that is worse than tini's.
    pub clean_under_tini: Class<'a>,
    /// tini loses something, and the script's own logic is not at fault.
    pub lost_under_tini: Class<'a>,
    pub at_fault: Class<'a>,
    /// Scripts that are correct by construction. A failure under tini means that a block is declared wrongly.
    pub correct: Class<'a>,
    reasons: BTreeMap<&'static str, usize>,
}

impl<'a> Class<'a> {
    fn add(&mut self, trial: &'a Trial, failure: Option<&'static str>) {
        self.scripts += 1;
        self.failures.extend(failure.map(|kind| (kind, trial)));
    }

    pub fn passed(&self) -> usize {
        self.scripts - self.failures.len()
    }

    /// The failures by kind, and within a kind by their blocks, smallest script first.
    fn describe(&self, title: &str, text: &mut String) -> fmt::Result {
        let mut kinds: BTreeMap<_, Vec<&Trial>> = BTreeMap::new();
        self.failures.iter().for_each(|&(kind, trial)| kinds.entry(kind).or_default().push(trial));
        for (kind, mut trials) in kinds {
            writeln!(text, "\n== {title}: {kind} ({})", trials.len())?;
            trials.sort_by_key(|trial| (trial.script.blocks.len(), trial.script.text().len()));
            // A script joins the group of a smaller one whose blocks it has all of.
            let mut groups: Vec<Vec<&Trial>> = Vec::new();
            for trial in trials {
                let has_all_of = |other: &Trial| {
                    other.script.blocks.iter().all(|block| trial.script.blocks.contains(block))
                };
                match groups.iter_mut().find(|group| has_all_of(group[0])) {
                    Some(group) => group.push(trial),
                    None => groups.push(vec![trial]),
                }
            }
            for (index, group) in groups.iter().enumerate() {
                let (count, first) = (group.len(), group[0]);
                if index < EXAMPLES {
                    writeln!(text, "{count} like {first}")?;
                } else {
                    writeln!(
                        text,
                        "{count} like SEED={}: {}",
                        first.script.seed,
                        first.script.blocks.join(" > ")
                    )?;
                }
            }
        }
        Ok(())
    }
}

impl<'a> Tally<'a> {
    pub fn of(trials: &'a [Trial]) -> Tally<'a> {
        let mut tally = Tally::default();
        for trial in trials {
            let Trial { script, ours, tinis } = trial;
            // To kill a faulty script together with an app that has no work to lose is no clean stop.
            let has_nothing_to_show = script.fault.is_some() && script.work == Work::Nothing;
            match (tinis.as_ref().filter(|tinis| tinis.loss.is_none() && !has_nothing_to_show), script.fault)
            {
                (Some(tinis), _) => tally.clean_under_tini.add(trial, ours.worse_than(tinis)),
                (None, None) => tally.lost_under_tini.add(trial, ours.fault()),
                (None, Some(reason)) => {
                    tally.at_fault.add(trial, ours.fault());
                    *tally.reasons.entry(reason).or_default() += 1;
                }
            }
            // After INT a shell may wait on where TERM would end it.
            if script.correct && script.request == libc::SIGTERM {
                tally.correct.add(trial, tinis.as_ref().and_then(Stop::fault));
            }
        }
        tally
    }

    pub fn failures(&self) -> String {
        let mut text = String::new();
        self.lost_under_tini.describe("Not clean", &mut text).unwrap();
        self.clean_under_tini.describe("Worse than tini", &mut text).unwrap();
        self.correct.describe("Declared correct, but not under tini", &mut text).unwrap();
        text
    }
}

impl fmt::Display for Tally<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "| Generated start scripts | Scripts | Clean under drainit |\n|---|--:|--:|")?;
        for (name, class) in [
            ("tini loses nothing", &self.clean_under_tini),
            ("tini loses something", &self.lost_under_tini),
            ("The script's own logic is at fault", &self.at_fault),
        ] {
            let percent = (1000 * class.passed()).checked_div(class.scripts).unwrap_or(0) as f64 / 10.0;
            writeln!(f, "| {name} | {} | {} ({percent}%) |", class.scripts, class.passed())?;
        }
        self.reasons.iter().try_for_each(|(reason, count)| writeln!(f, "| … {reason} | {count} | |"))
    }
}
