//! Seeing whom a trap signals. A signal to a stopped process stays visible, so the apps are paused
//! for the moment in which a trap runs. While its shell waits for a command, it is the shell that is
//! paused, so that the apps can be paused again before it goes on.

use crate::facts::Time;
use crate::facts::action::Target;
use crate::facts::process::{Asleep, Family, Id, Kind, Masks, State};
use crate::facts::progress::{Progress, Wait};
use crate::facts::signal::Signal;
use crate::model::roster::Roster;
use crate::model::tracked::Tracked;
use crate::model::turn::Turn;
use std::time::Duration;

/// A pause ends once the traps have used this much CPU, or after this long on a starved machine.
const MOST_WORK: Duration = Duration::from_millis(20);
const LONGEST: Duration = Duration::from_secs(1);
/// A larger tree would be paused for too long.
pub const MOST_APPS: usize = 64;

#[derive(Default)]
pub struct Pause {
    phase: Phase,
    /// The apps that drainit has stopped.
    apps: Vec<Id>,
    /// The shells that drainit has stopped, each with the number of its children then.
    shells: Vec<(Id, usize)>,
}

#[derive(Clone, Copy, Default)]
enum Phase {
    #[default]
    None,
    /// The apps were sent STOP, and are not all stopped yet.
    Beginning { since: Time },
    /// The traps run. `quiet` is a summary of them, from a scan that found them all asleep.
    Open { since: Time, work: Duration, quiet: Option<u64> },
}

/// What one scan showed of a pause.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum News {
    #[default]
    None,
    /// The apps are stopped, so the traps may run.
    Opened,
    /// The traps have done what they can for now.
    AtRest,
    TimedOut,
}

/// The apps that a trap may signal, and whose parents would not notice a pause.
pub fn apps_at_stake(roster: &Roster, shell: usize) -> impl Iterator<Item = (usize, &Tracked)> {
    // It may stop an orphan through a pid file.
    let is_orphan = move |index: usize| {
        !roster[roster.above(index).last().unwrap_or(index)].progress().has_its_turn()
            && !roster.is_below(shell, index)
    };
    let is_small = !roster.partial
        && roster.living().filter(|(_, tracked)| tracked.details.is_some()).count() <= MOST_APPS;
    roster.living().take_while(move |_| is_small).filter(move |&(index, tracked)| {
        index != shell
            && (roster.is_below(index, shell) || is_orphan(index))
            && takes_signal(tracked)
            && tracked.masks != Masks::Hidden
            && tracked.details.is_some()
            && !tracked.progress().has_its_turn()
            && !tracked.history().is_newcomer
            && !would_notice(roster, index)
    })
}

/// Whether it would outlive a trap's signal, and act on it.
pub fn takes_signal(tracked: &Tracked) -> bool {
    tracked.role().has_handler() || matches!(tracked.kind(), Kind::Host | Kind::Launcher)
}

/// Whether a pause of it would have effects of its own. `su` suspends itself, and `wait` returns in zsh or under
/// `set -m`. And when a shell that has given a command a process group exits, the kernel hangs up on that group
/// if any of it is stopped.
pub fn would_notice(roster: &Roster, index: usize) -> bool {
    let is_awake = |parent: &&Tracked| {
        !parent.progress().is_frozen() && parent.progress() != Progress::Waiting(Wait::LookedThrough)
    };
    let watches = |parent: &Tracked| matches!(parent.kind(), Kind::Host | Kind::Shell(Family::Other));
    let (child, mut above) = (&roster[index], roster.above(index).map(|at| &roster[at]).peekable());
    above.peek().copied().filter(is_awake).is_some_and(watches)
        || above
            .find(|ancestor| ancestor.group != child.group)
            .filter(is_awake)
            .is_some_and(|ancestor| ancestor.is_shell() && ancestor.session == child.session)
}

/// A shell that does anything else than wait for its commands is left running.
pub fn can_hold(roster: &Roster, shell: usize) -> bool {
    roster[shell].is_shell()
        && matches!(roster[shell].asleep(), Asleep::ForChild | Asleep::InSigsuspend)
        && !would_notice(roster, shell)
}

impl Pause {
    pub fn is_on(&self) -> bool {
        !matches!(self.phase, Phase::None)
    }

    /// Whether a signal that stops it waits for a paused app.
    pub fn was_signalled(&self, tracked: &Tracked) -> bool {
        let mut signals =
            [Signal::TERM, Signal::INT, Signal::QUIT].into_iter().chain(tracked.draining_signal());
        self.apps.contains(&tracked.id())
            && tracked
                .details
                .as_ref()
                .is_some_and(|details| signals.any(|signal| details.pending.has(signal)))
    }

    /// Whether a paused shell's command has ended, so that the shell has more to do.
    pub fn has_due_shell(&self, roster: &Roster) -> bool {
        self.shells.iter().any(|&(id, children)| {
            roster.find_again(id).is_none_or(|index| roster.children(index).count() < children)
        })
    }

    /// Takes in a scan. `shells` are those whose traps may run, and `coming` those about to be signalled.
    pub fn observe(&mut self, roster: &Roster, shells: &[usize], coming: &[usize], now: Time) -> News {
        let movers = || {
            shells.iter().flat_map(|&shell| {
                let commands = roster.all().filter(move |&(index, tracked)| {
                    roster.is_below(index, shell) && tracked.history().is_newcomer
                });
                commands.map(|(_, tracked)| tracked).chain([&roster[shell]])
            })
        };
        let work: Duration = movers().map(|tracked| tracked.cpu_time).sum();
        match self.phase {
            Phase::None => News::None,
            Phase::Beginning { since } => {
                let runs = |&id: &Id| {
                    roster.find_again(id).is_some_and(|index| {
                        matches!(roster[index].state, State::Running | State::Sleeping)
                            && !roster[index].history().was_refused
                    })
                };
                let is_ready = !self.apps.iter().any(runs)
                    && coming.iter().all(|&shell| roster[shell].state != State::Running);
                if !is_ready && now < since + LONGEST / 10 {
                    return News::None;
                }
                self.phase = Phase::Open {
                    since: now,
                    work: work + coming.iter().map(|&shell| roster[shell].cpu_time).sum::<Duration>(),
                    quiet: None,
                };
                News::Opened
            }
            Phase::Open { since, work: before, quiet } => {
                // A scan reads one process after another, so only two that agree show that nothing moved.
                let is_asleep = |tracked: &Tracked| {
                    matches!(tracked.state, State::Sleeping | State::Stopped) && !self.was_signalled(tracked)
                };
                let summary = movers().all(is_asleep).then(|| {
                    movers()
                        .map(|it| it.pid() as u64 + it.faults + it.childrens_faults + it.write_count())
                        .sum()
                });
                self.phase = Phase::Open { since, work: before, quiet: summary };
                match () {
                    _ if summary.is_some() && summary == quiet => News::AtRest,
                    _ if work > before + MOST_WORK || now >= since + LONGEST => News::TimedOut,
                    _ => News::None,
                }
            }
        }
    }

    /// Stops these apps too, unless they are stopped already.
    pub fn begin(&mut self, turn: &mut Turn, roster: &Roster, apps: impl Iterator<Item = usize>) {
        for index in apps {
            if !self.apps.contains(&roster[index].id()) && roster[index].state != State::Stopped {
                self.apps.push(roster[index].id());
                turn.send(roster.target(index), Signal::STOP);
            }
        }
        if !matches!(self.phase, Phase::Beginning { .. }) {
            self.phase = Phase::Beginning { since: turn.now };
        }
    }

    /// Stops a shell until one of its commands ends.
    pub fn hold_shell(&mut self, turn: &mut Turn, roster: &Roster, shell: usize) {
        if can_hold(roster, shell) {
            self.hold_waiting_shell(turn, roster, shell);
        }
    }

    /// For one that is known to wait. On a busy machine the kernel may not say what a process sleeps in.
    pub fn hold_waiting_shell(&mut self, turn: &mut Turn, roster: &Roster, shell: usize) {
        if !would_notice(roster, shell) && !self.holds(&roster[shell]) {
            self.shells.push((roster[shell].id(), roster.children(shell).count()));
            turn.send(roster.target(shell), Signal::STOP);
        }
    }

    pub fn holds(&self, shell: &Tracked) -> bool {
        self.shells.iter().any(|&(id, _)| id == shell.id())
    }

    /// Lets those shells go on whose command has ended.
    pub fn release_due_shells(&mut self, turn: &mut Turn, roster: &Roster) {
        self.shells.retain(|&(id, children)| {
            let shell = roster.find_again(id).filter(|&index| roster[index].is_alive());
            let is_due = shell.is_none_or(|index| roster.children(index).count() < children);
            shell
                .filter(|_| is_due)
                .into_iter()
                .for_each(|index| turn.send(roster.target(index), Signal::CONT));
            !is_due
        });
    }

    /// An app that has had its signal is continued with the rest of its round, if the scan saw it stopped.
    pub fn forget(&mut self, turn: &mut Turn, app: &Tracked, next: Progress) {
        let is_seen_to = next.is_frozen() || app.state == State::Stopped && next.is_stopping();
        if self.apps.contains(&app.id()) && !is_seen_to {
            turn.send(Target::Descendant(app.id()), Signal::CONT);
        }
        self.apps.retain(|&id| id != app.id());
    }

    pub fn end(&mut self, turn: &mut Turn) {
        self.phase = Phase::None;
        self.apps.drain(..).for_each(|id| turn.send(Target::Descendant(id), Signal::CONT));
    }

    /// Nothing stays stopped when drainit can't see what happens next.
    pub fn abandon(&mut self, turn: &mut Turn) {
        self.apps.extend(self.shells.drain(..).map(|(id, _)| id));
        self.end(turn);
    }

    pub fn ask_for_scan(&self, turn: &mut Turn) {
        match self.phase {
            Phase::None => {}
            Phase::Open { quiet: Some(_), .. } => turn.scan_now(),
            Phase::Beginning { since } | Phase::Open { since, .. } => {
                turn.look_again(since);
                turn.scan_by(since + LONGEST);
            }
        }
    }
}
