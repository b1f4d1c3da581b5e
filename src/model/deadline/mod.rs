//! The deadline during the signal stage: the dump, the overdue report, and when to kill.

mod dump;
pub mod kill;
mod leftovers;
mod survivors;

use super::plan::Plan;
use super::roster::Roster;
use super::timers::Timer;
use super::turn::Turn;
use crate::facts::Time;
use crate::facts::action::Target;
use crate::facts::note::{Note, Survivor, Why};
use crate::facts::process::Status;
use std::time::Duration;
use survivors::Unseen;

/// The least that leftovers get under a guessed deadline. The platform's kill may be a second away.
const LEFTOVER_TIME: Duration = Duration::from_millis(900);

pub const TIMERS: [Timer; 2] = [Timer::Deadline, Timer::Dump];

pub struct Deadline {
    /// When to kill or report. `None` once the stop is overdue, until only leftovers remain.
    at: Option<Time>,
    app_has_ended: bool,
    dump: Dump,
    unseen: Unseen,
}

#[derive(Clone, Copy, PartialEq)]
enum Dump {
    NotDue,
    /// With the next scan.
    Due,
    SentBlindly,
}

/// What a kill took.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Killed {
    Leftovers,
    App,
}

impl Deadline {
    pub fn start(turn: &mut Turn, plan: &Plan) -> Deadline {
        turn.timers.set(Timer::Deadline, plan.deadline());
        turn.timers.set(Timer::Dump, plan.dump_at(turn.config));
        let unseen = Unseen { signalled_at: turn.now, was_refused: false };
        Deadline { at: plan.deadline(), app_has_ended: plan.request.is_none(), dump: Dump::NotDue, unseen }
    }

    pub fn at(&self) -> Option<Time> {
        self.at
    }

    /// Any other init would kill leftovers at once, so even a guessed deadline bounds them.
    pub fn notice_leftovers(&mut self, turn: &mut Turn, plan: &Plan, roster: &Roster) {
        if !self.app_has_ended && leftovers::are_all_that_is_left(turn.command, roster) {
            self.app_has_ended = true;
            if !plan.kills {
                self.at = self.at.max(Some(turn.now + LEFTOVER_TIME));
                turn.timers.set(Timer::Deadline, self.at);
            }
        }
    }

    /// The deadline has come. Returns whether to kill; otherwise the stop goes on.
    pub fn meet(&mut self, turn: &mut Turn, plan: &Plan, roster: &Roster) -> bool {
        if !plan.kills && !self.app_has_ended {
            self.at = None;
            survivors::name(turn, self.survivors(turn, plan, roster), Note::Overdue, Note::OverdueMore);
        }
        self.at.is_some_and(|at| at <= turn.now)
    }

    fn survivors(&self, turn: &Turn, plan: &Plan, roster: &Roster) -> Vec<Survivor> {
        survivors::all(turn, plan, roster, self.unseen)
    }

    /// Nothing is killed without a note.
    pub fn name_the_killed(&self, turn: &mut Turn, plan: &Plan, roster: &Roster) -> Option<Killed> {
        let survivors = self.survivors(turn, plan, roster);
        let killed = survivors.first().map(|_| self.victim());
        survivors::name(turn, survivors, Note::Killed, Note::KilledMore);
        killed
    }

    fn victim(&self) -> Killed {
        if self.app_has_ended { Killed::Leftovers } else { Killed::App }
    }

    /// A signal was refused for a process that no scan has shown.
    pub fn note_refusal(&mut self) {
        self.unseen.was_refused = true;
    }

    pub fn dump_is_due(&mut self, turn: &mut Turn) {
        self.dump = Dump::Due;
        turn.scan_now();
    }

    pub fn dump_if_due(&mut self, turn: &mut Turn, plan: &Plan, roster: &mut Roster) -> Option<Killed> {
        let signal = turn.config.dump_signal.filter(|_| self.dump == Dump::Due)?;
        self.dump = Dump::NotDue;
        dump::send(turn, plan, roster, signal).then(|| self.victim())
    }

    pub fn dump_blindly_if_due(&mut self, turn: &mut Turn, plan: &Plan) {
        let signal = turn
            .config
            .dump_signal
            .filter(|signal| self.dump == Dump::Due && (plan.kills || !signal.is_fatal()));
        if let Some((signal, command)) = signal.zip(turn.command.running()) {
            self.dump = Dump::SentBlindly;
            turn.send(Target::Child(command.pid), signal);
            turn.note(Note::Dumped(signal, command));
        }
    }

    /// Without /proc, only COMMAND's death shows that the dump was the kill.
    pub fn command_exited(&self, turn: &mut Turn, plan: &Plan, status: Status) -> Option<Killed> {
        (self.dump == Dump::SentBlindly && status.signal() == turn.config.dump_signal).then(|| {
            turn.note(Note::Killed(Survivor { why: Why::Working, ..self.unseen.survivor(turn, plan) }));
            Killed::App
        })
    }
}
