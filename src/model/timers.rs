//! Every timer, in one table, and the pace of scans and port checks.

use crate::facts::Time;
use std::time::Duration;

/// Timers that are due together fire in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timer {
    /// Nothing but another `Tick`, to act on an answer.
    Tick,
    Rehearsal,
    Hook,
    SignalBy,
    Delay,
    PortCheck,
    Jvm,
    Deadline,
    Dump,
    /// The end of the wait for the killed.
    Reap,
    Scan,
}

const ALL: [Timer; 11] = {
    use Timer::*;
    [Tick, Rehearsal, Hook, SignalBy, Delay, PortCheck, Jvm, Deadline, Dump, Reap, Scan]
};

pub const SHORTEST_LOOK: Duration = Duration::from_micros(100);
const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
pub const LONGEST_PAUSE: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Timers {
    due: [Option<Time>; ALL.len()],
    /// When the last scan or port check ended, and what it cost.
    read_at: Time,
    cost: Duration,
}

impl Timers {
    pub fn get(&self, timer: Timer) -> Option<Time> {
        self.due[timer as usize]
    }

    pub fn set(&mut self, timer: Timer, at: Option<Time>) {
        self.due[timer as usize] = at;
    }

    /// Sets it, unless it is due sooner.
    pub fn set_by(&mut self, timer: Timer, at: Time) {
        self.set(timer, Some(self.get(timer).map_or(at, |sooner| sooner.min(at))));
    }

    pub fn clear(&mut self, timers: &[Timer]) {
        timers.iter().for_each(|&timer| self.set(timer, None));
    }

    pub fn next(&self) -> Option<Time> {
        self.due.iter().flatten().copied().min()
    }

    /// Takes the first timer that is due.
    pub fn take_due(&mut self, now: Time) -> Option<Timer> {
        ALL.into_iter().find(|&timer| self.due[timer as usize].take_if(|at| *at <= now).is_some())
    }

    pub fn record_reading(&mut self, now: Time, cost: Duration) {
        (self.read_at, self.cost) = (now, cost);
    }

    /// As soon as may be, while leaving half of the time to others when scans are costly.
    pub fn scan_soon(&mut self) {
        self.set_by(Timer::Scan, self.read_at + self.cost.saturating_sub(Duration::from_millis(1)));
    }

    /// When to read again what no event tells. That takes a hundredth of a CPU, since the app may have little more.
    pub fn next_poll(&self, now: Time) -> Time {
        now + (self.cost * 100).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)
    }

    /// The same, for a gap between two requests. That takes a tenth of a CPU, but for very many connections.
    pub fn next_close_look(&self, now: Time) -> Time {
        now + (self.cost * 10).clamp(Duration::from_millis(2), Duration::from_millis(50))
    }

    /// When to try again after a scan has failed.
    pub fn next_retry(&self, now: Time) -> Time {
        now + (self.cost * 10).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)
    }
}
