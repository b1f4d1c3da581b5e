//! Who gets the stop signal, and when: a file for each rule of docs/stop.md.

mod already_stopping;
mod apps;
mod helpers;
mod hosts;
mod no_handler;
mod orphans;
mod outputs;
mod readers;
mod sandbox;
mod servers;
mod traps;
mod wrappers;

use super::round::{Gate, Moment, Review, Round, Rule};
use crate::facts::action::Scan;
use crate::facts::progress::{Hold, Progress, Wait};
use crate::model::roster::Roster;
use crate::model::turn::Turn;

pub struct Rules(Vec<Box<dyn Rule>>);

impl Rules {
    /// An earlier rule has the first word on a process, and the last on the round.
    pub fn new(turn: &Turn, app_is_gone: bool) -> Rules {
        Rules(vec![
            Box::new(outputs::Outputs::default()),
            Box::new(already_stopping::AlreadyStopping),
            Box::new(readers::Readers::default()),
            Box::new(sandbox::Sandbox::default()),
            Box::new(wrappers::Wrappers),
            Box::new(hosts::Hosts),
            Box::new(traps::Traps::default()),
            Box::new(servers::Servers::default()),
            Box::new(no_handler::NoHandler),
            Box::new(apps::Apps),
            Box::new(orphans::Orphans::new(turn.now, app_is_gone)),
            Box::new(helpers::Helpers::default()),
        ])
    }

    pub fn needs(&self, scan: &mut Scan) {
        self.0.iter().for_each(|rule| rule.needs(scan));
    }

    pub fn scan_failed(&mut self, turn: &mut Turn) {
        self.0.iter_mut().for_each(|rule| rule.scan_failed(turn));
    }

    /// What each process comes to, by index.
    pub fn apply(&mut self, turn: &mut Turn, roster: &Roster, moment: Moment) -> Vec<Progress> {
        let mut round = Round { roster, moment, next: vec![Progress::Undecided; roster.indices().len()] };
        self.0.iter_mut().for_each(|rule| rule.observe(&round));
        self.judge_all(&mut round);
        for at in (0..self.0.len()).rev() {
            if let Review::JudgeAgain = self.0[at].review(&mut round) {
                self.judge_all(&mut round);
            }
        }
        self.0.iter_mut().for_each(|rule| rule.conclude(&round, turn));
        round.next
    }

    fn judge_all(&self, round: &mut Round) {
        for (index, tracked) in round.roster.living() {
            round.next[index] = match self.gate(round, index) {
                _ if tracked.is_signalled() => tracked.progress(),
                _ if self.0.iter().any(|rule| rule.has_seen_stopping(round, index)) => {
                    Progress::Waiting(Wait::AlreadyStopping)
                }
                Gate::Shut(hold) => Progress::Held(hold),
                Gate::Open if tracked.details.is_some() => {
                    self.0.iter().find_map(|rule| rule.judge(round, index)).unwrap_or(Progress::Undecided)
                }
                Gate::Open | Gate::Unknown => Progress::Undecided,
            };
        }
    }

    fn gate(&self, round: &Round, index: usize) -> Gate {
        match round.parent(index) {
            _ if round.roster[index].progress().has_its_turn() => Gate::Open,
            Some((_, Progress::Undecided | Progress::Waiting(Wait::ForPause))) => Gate::Unknown,
            Some((_, Progress::Held(_))) => Gate::Shut(Hold::Owned),
            _ => self.0.iter().find_map(|rule| rule.gate(round, index)).unwrap_or(Gate::Open),
        }
    }
}
