//! Killing all that is left, and the short wait for it to die.

use crate::facts::Time;
use crate::facts::action::{Scan, Target};
use crate::facts::signal::Signal;
use crate::model::roster::Roster;
use crate::model::timers::Timer;
use crate::model::turn::Turn;
use std::time::Duration;

/// How long to wait for the killed to be reaped. Some never are: drainit may not signal
/// them, or they sleep on a dead mount.
const REAP_TIME: Duration = Duration::from_millis(50);
const PAUSE: Duration = Duration::from_millis(1);

pub struct Kill {
    /// When everything must be over.
    limit: Time,
    /// The end of the wait for the latest victims.
    until: Time,
}

impl Kill {
    pub fn start(turn: &mut Turn, roster: &mut Roster, limit: Time) -> Kill {
        let mut kill = Kill { limit, until: limit };
        kill.strike(turn, roster, true);
        kill
    }

    pub fn limit(&self) -> Time {
        self.limit
    }

    pub fn shape(&self, scan: &mut Scan) {
        (scan.details, scan.give_up_at) = (0, Some(self.limit));
    }

    /// Outside PID 1 this repeats while scans find new processes.
    pub fn again(&mut self, turn: &mut Turn, roster: &mut Roster) {
        let has_grown =
            roster.failures() == 0 && roster.living().any(|(_, tracked)| !tracked.history().was_killed);
        self.strike(turn, roster, has_grown);
    }

    fn strike(&mut self, turn: &mut Turn, roster: &mut Roster, has_new_victims: bool) {
        let is_init = turn.place.pid == 1;
        if is_init {
            turn.send(Target::Everyone, Signal::KILL);
        } else {
            kill_descendants(turn, roster);
            turn.scan_by(turn.now + PAUSE);
        }
        roster.indices().for_each(|index| roster.mark_killed(index));
        if has_new_victims {
            self.until = self.limit.min(turn.now + REAP_TIME);
        }
        // Only a scan after the kills can show that nothing was forked just before them.
        turn.timers.set(Timer::Reap, Some(if has_new_victims && !is_init { self.limit } else { self.until }));
    }
}

fn kill_descendants(turn: &mut Turn, roster: &Roster) {
    let living = || roster.all().filter(|(_, tracked)| tracked.is_alive());
    // A group is killed at one stroke, which no fork escapes. A descendant's own holds only descendants.
    let commands_group = turn.commands_group();
    let leaders = living().filter(|(_, tracked)| tracked.group == tracked.pid());
    let other_groups =
        leaders.map(|(_, leader)| Target::Group(leader.pid())).filter(|&group| Some(group) != commands_group);
    let processes = turn
        .command
        .running_pid()
        .map(Target::Child)
        .into_iter()
        .chain(living().map(|(index, _)| roster.target(index)));
    commands_group
        .into_iter()
        .chain(other_groups)
        .chain(processes)
        .for_each(|target| turn.send(target, Signal::KILL));
}
