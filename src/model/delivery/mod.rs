//! The signal stage: who is signalled, and when.

mod blind;
pub mod broadcast;
pub mod carry_out;
mod repeat;
mod round;
mod rules;

use super::plan::Plan;
use super::roster::Roster;
use super::turn::Turn;
use crate::config::{Config, Scope};
use crate::facts::Time;
use crate::facts::action::{Action, Scan, Target};
use crate::facts::event::Received;
use crate::facts::note::Note;
use crate::facts::process::Who;
use crate::facts::progress::{Hold, Progress, Role, Wait};
use crate::facts::signal::Signal;
use blind::Blind;
use broadcast::{Broadcast, Reach};
use nix::errno::Errno;
use round::Moment;
use rules::Rules;
use std::time::Duration;

/// The first scans read little of a huge tree, so that it does not delay the first signal.
const FIRST_SCANS: usize = 3;
const SAMPLE: usize = 128;
/// A scan that was partial is followed by the next after this long.
const PAUSE: Duration = Duration::from_micros(100);
/// This many exits wake drainit at once; a poll finds the others.
const MOST_WATCHED: usize = 16;

pub struct Delivery {
    began: Time,
    /// The app had gone before the first signal, and may have left last words in a log.
    app_was_gone: bool,
    rules: Rules,
    blind: Blind,
    broadcast: Sent,
}

#[derive(Clone, Copy)]
enum Sent {
    Nothing,
    /// The next scan shows who got it.
    Unrecorded(Broadcast),
    Recorded(Reach),
}

impl Sent {
    fn reach(self) -> Option<Reach> {
        match self {
            Sent::Nothing => None,
            Sent::Unrecorded(Broadcast { reach, .. }) | Sent::Recorded(reach) => Some(reach),
        }
    }
}

impl Delivery {
    /// `from_outside` is what has reached the app without drainit.
    pub fn start(
        turn: &mut Turn,
        plan: &Plan,
        app_was_gone: bool,
        from_outside: Option<Broadcast>,
    ) -> Delivery {
        if !turn.childless {
            turn.note(Note::Signalling(plan.signal));
        }
        turn.scan_now();
        let (rules, broadcast) =
            (Rules::new(turn, app_was_gone), from_outside.map_or(Sent::Nothing, Sent::Unrecorded));
        Delivery { began: turn.now, app_was_gone, rules, blind: Blind::default(), broadcast }
    }

    /// Fits the next scan to what the rules need.
    pub fn shape(&self, scan: &mut Scan, config: &Config, plan: &Plan, roster: &Roster) {
        let reach = self.broadcast.reach();
        if roster.scans() >= FIRST_SCANS || reach.is_some_and(Reach::is_from_outside) {
            scan.details = usize::MAX;
        // Until the first signal is out, the few processes at the top are all that matter.
        } else if config.scope != Scope::Group
            && !self.is_under_way(roster)
            && matches!(reach, None | Some(Reach::Command))
        {
            scan.sample = Some(SAMPLE);
        }
        scan.taps = true;
        scan.trapped = plan.trapped_request(config).filter(|_| roster.scans() == 0);
        scan.bare_shells = roster.scans() == 0;
        self.rules.needs(scan);
    }

    fn is_under_way(&self, roster: &Roster) -> bool {
        self.app_was_gone || roster.has_signalled_any()
    }

    /// Acts on a scan that worked. What is left at `limit` will be killed or reported.
    pub fn scanned(&mut self, turn: &mut Turn, plan: &Plan, roster: &mut Roster, limit: Option<Time>) {
        match self.broadcast {
            Sent::Unrecorded(broadcast) => {
                broadcast.record(turn, roster);
                self.broadcast = Sent::Recorded(broadcast.reach);
            }
            Sent::Nothing if turn.config.scope != Scope::Auto && roster.scans() == 1 => {
                if let Some(broadcast) = broadcast::send_by_scope(turn, plan, roster) {
                    self.broadcast = Sent::Unrecorded(broadcast);
                    turn.scan_now();
                }
            }
            Sent::Nothing | Sent::Recorded(_) => {}
        }
        if turn.config.scope == Scope::Auto || turn.command.running().is_none() {
            self.apply_rules(turn, plan, roster, limit);
        }
        watch_exits(turn, roster);
    }

    fn apply_rules(&mut self, turn: &mut Turn, plan: &Plan, roster: &mut Roster, limit: Option<Time>) {
        let moment = Moment {
            now: turn.now,
            signal: plan.signal,
            is_chosen: turn.config.stop_signal.is_some() || turn.config.peer.is_some(),
            fits_servers: plan.fits_servers,
            request: plan.request,
            command: turn.command.running_pid(),
            began: plan.began,
            length: turn.config.usual_deadline,
            time_left: (plan.began + turn.config.usual_deadline).saturating_sub(turn.now),
            kills: plan.kills && plan.length.is_some(),
            span: plan.deadline().map(|deadline| (self.began, deadline)),
            limit,
            awaits_dump: turn.config.dump_signal.is_some(),
            is_under_way: self.is_under_way(roster),
        };
        for (index, next) in self.rules.apply(turn, roster, moment).into_iter().enumerate() {
            carry_out::advance(turn, roster, index, next);
        }
        if roster.partial {
            turn.scan_by(turn.now + PAUSE);
        } else if roster.living().any(|(_, tracked)| tracked.progress() == Progress::Undecided) {
            turn.poll();
        }
    }

    /// Acts on a scan that failed. Returns whether drainit now does without scans.
    pub fn scan_failed(
        &mut self,
        turn: &mut Turn,
        plan: &Plan,
        roster: &mut Roster,
        hook_runs: bool,
    ) -> bool {
        self.rules.scan_failed(turn);
        let gives_up = blind::gives_up(turn, roster);
        if gives_up
            && let Some(broadcast) = self.blind.signal(turn, plan, roster, self.broadcast.reach(), hook_runs)
        {
            self.broadcast = Sent::Unrecorded(broadcast);
        }
        gives_up
    }

    pub fn recipients_of_repeat(
        &self,
        turn: &Turn,
        plan: &Plan,
        roster: &Roster,
        received: Received,
    ) -> Vec<(Target, Who, Signal)> {
        repeat::recipients(turn, plan, roster, self.broadcast.reach(), received)
    }
}

/// Asks to hear of the exits that move the stop on, and raise no SIGCHLD in drainit.
fn watch_exits(turn: &mut Turn, roster: &Roster) {
    let mut awaited = roster.living().filter(|&(index, tracked)| {
        let Some(parent) = roster.parent(index).map(|parent| &roster[parent]) else { return false };
        let is_next = match tracked.progress() {
            Progress::Waiting(Wait::Last) | Progress::Freezing | Progress::Frozen => false,
            Progress::Held(Hold::Helper) => true,
            progress => progress.has_its_turn(),
        };
        // A trap's shell may be paused until its command has ended.
        is_next || parent.role() == Role::Trap && parent.progress().is_stopping()
    });
    turn.act(Action::Watch(awaited.by_ref().take(MOST_WATCHED).map(|(_, tracked)| tracked.pid()).collect()));
    if awaited.next().is_some() {
        turn.poll();
    }
}

/// drainit may not signal this process.
pub fn refused(
    turn: &mut Turn,
    plan: &Plan,
    roster: &mut Roster,
    index: usize,
    signal: Signal,
    errno: Errno,
) {
    if roster[index].history().was_refused {
        return;
    }
    roster.mark_refused(index);
    // `sudo` takes a signal from the user who started it, and passes it on as root.
    let can_relay = |&parent: &usize| roster[parent].role() == Role::Host && !roster[parent].is_signalled();
    match roster.parent(index).filter(can_relay) {
        Some(parent) => {
            turn.send(roster.target(parent), plan.signal);
            roster.advance_quietly(turn, parent, Progress::Signalled(plan.signal));
        }
        None => turn.note(Note::Refused(signal, roster[index].who, errno)),
    }
}
