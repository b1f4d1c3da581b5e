//! A shell with a trap gets TERM, alone. A foreground command keeps the trap from running, so at half time
//! it is signalled too, unless it is a job. The other children are the trap's business.

use crate::facts::Time;
use crate::facts::action::Scan;
use crate::facts::process::{Asleep, Kind, Process, State, Stdin};
use crate::facts::progress::{Hold, Progress, Role, Wait};
use crate::facts::signal::Signal;
use crate::model::delivery::round::{Gate, Round, Rule};
use crate::model::memory::Memory;
use crate::model::roster::Roster;
use crate::model::tracked::{BEHIND_COMMAND, Tracked};
use crate::model::turn::Turn;

/// An app that wakes more often than this shows nothing by having woken.
const FEW_NAPS: u64 = 8;

#[derive(Default)]
pub struct Traps {
    known: Memory<Known>,
    scanned_at: Time,
    was_partial: bool,
    saw_trap: bool,
    has_outlived_an_app: bool,
}

#[derive(Clone, Copy, Default)]
struct Known {
    /// For a shell: where it slept when it was signalled, and whether its trap has run since.
    waiting_at: Option<u64>,
    has_moved_on: bool,
    /// Where it stood when a trap above it was signalled.
    foreground: bool,
    background: bool,
    first_naps: Option<u64>,
    naps: u64,
    woke: bool,
    /// It woke while a trap above it ran that then ended without waiting.
    probably_signalled: bool,
}

impl Traps {
    fn known(&self, tracked: &Tracked) -> Known {
        self.known.get(tracked.id()).copied().unwrap_or_default()
    }

    /// `trap 'kill $p' TERM; app & wait` signals its app and exits 143 without waiting, and `kill 0` ends
    /// the shell too. Nothing shows who got a signal, but who got one has woken.
    fn suspect_the_woken(&mut self, roster: &Roster) {
        let went_first = |tracked: &Tracked| {
            tracked.end().is_none_or(|end| end.status.is_none() || end.at <= self.scanned_at)
        };
        let zombies = roster
            .all()
            .map(|(_, tracked)| tracked)
            .filter(|tracked| tracked.end().is_some_and(|end| end.at <= self.scanned_at));
        let mut gone = roster.departed().iter().filter(|tracked| went_first(tracked)).chain(zombies);
        self.has_outlived_an_app |=
            gone.any(|tracked| tracked.role() == Role::App && self.known(tracked).background);

        let traps = roster.departed().iter().filter(|tracked| tracked.role() == Role::Trap && !tracked.hook);
        let hasty = traps
            .filter_map(|trap| trap.end()?.status)
            .find(|status| status.code() == Signal::TERM.exit_code());
        let suspects = hasty.filter(|_| !self.has_outlived_an_app);
        self.known.retain(|id, known| {
            // A shell that exits has no foreground command, whatever its children looked like.
            let was_known = |status: crate::facts::process::Status| {
                known.background || known.foreground && status.signal().is_none()
            };
            known.probably_signalled |= known.woke && suspects.is_some_and(was_known);
            roster.find_again(id).is_some()
        });
    }
}

impl Rule for Traps {
    fn needs(&self, scan: &mut Scan) {
        scan.saw_trap = self.saw_trap;
    }

    fn observe(&mut self, round: &Round) {
        let roster = round.roster;
        for (index, tracked) in roster.living() {
            let Some(details) = &tracked.details else { continue };
            if let Some(naps) = details.naps {
                let known = self.known.entry(tracked.id());
                let first = known.first_naps.replace(known.first_naps.unwrap_or(naps));
                known.naps = naps.saturating_sub(first.unwrap_or(naps));
                known.woke |= first.is_some() && (known.naps > 0 || tracked.state != State::Sleeping);
            }
            if tracked.role() == Role::Trap && tracked.is_signalled() {
                let has_new_child = roster.children(index).any(|(_, child)| {
                    child.history().is_newcomer
                        && child.progress() == Progress::Undecided
                        && child.since() == round.moment.now
                });
                let known = self.known.entry(tracked.id());
                known.has_moved_on |= has_new_child && !self.was_partial
                    || known.waiting_at.zip(details.waiting_at).is_some_and(|(then, now)| then != now);
            }
        }
        self.suspect_the_woken(roster);
        (self.scanned_at, self.was_partial) = (round.moment.now, roster.partial);
    }

    fn gate(&self, round: &Round, index: usize) -> Option<Gate> {
        let (shell, _) =
            round.parent(index).filter(|(shell, _)| shell.role() == Role::Trap && shell.is_signalled())?;
        let (child, moment) = (&round.roster[index], &round.moment);
        // A helper that outlasts the app may be blocked for good, and no other init would have waited.
        let is_leftover = shell.rank() > BEHIND_COMMAND && moment.command.is_none();
        let (hold, is_over) = if !self.known(child).foreground || self.known(shell).has_moved_on {
            (Hold::Background, false)
        } else if !round.leads_to_handler(index) && child.role() != Role::Idler {
            (Hold::Job, is_leftover && moment.is_past_quarter(3))
        } else {
            (Hold::Foreground, moment.is_past_quarter(2) || is_leftover && child.role() == Role::Idler)
        };
        Some(if is_over { Gate::Open } else { Gate::Shut(hold) })
    }

    fn judge(&self, round: &Round, index: usize) -> Option<Progress> {
        const SPARED: Progress = Progress::Waiting(Wait::ProbablyStopping);
        let (tracked, moment) = (&round.roster[index], &round.moment);
        let known = self.known(tracked);
        let seems_signalled =
            known.probably_signalled && (known.naps <= FEW_NAPS || tracked.progress() == SPARED);
        (tracked.role() == Role::App
            && seems_signalled
            && moment.span.is_some()
            && !moment.is_past_quarter(2))
        .then_some(SPARED)
    }

    fn conclude(&mut self, round: &Round, turn: &mut Turn) {
        let roster = round.roster;
        self.saw_trap = false;
        for (index, tracked, next) in round.rulings() {
            if round.parent(index).is_some_and(|(parent, _)| self.known(parent).background) {
                self.known.entry(tracked.id()).background = true;
            }
            if tracked.role() == Role::Trap && next.signal().is_some() {
                turn.poll();
                if !tracked.is_signalled() {
                    self.known.entry(tracked.id()).waiting_at =
                        tracked.details.as_ref().and_then(|details| details.waiting_at);
                    let latest = latest_command(roster, index);
                    for (at, child) in roster.children(index) {
                        let known = self.known.entry(child.id());
                        known.foreground = is_in_foreground(tracked, child, latest.contains(&at));
                        known.background = !known.foreground;
                    }
                }
            }
            if matches!(
                next,
                Progress::Held(Hold::Foreground | Hold::Job) | Progress::Waiting(Wait::ProbablyStopping)
            ) {
                round.moment.scan_at_quarter(turn, 2);
                round.moment.scan_at_quarter(turn, 3);
            }
            self.saw_trap |= tracked.role() == Role::Trap || self.known(tracked).probably_signalled;
        }
    }
}

/// A shell's youngest child, and those that feed that one's pipeline.
fn latest_command(roster: &Roster, shell: usize) -> Vec<usize> {
    let mut latest: Vec<usize> = Vec::new();
    for (index, child) in Vec::from_iter(roster.children(shell)).into_iter().rev() {
        // Pids wrap around, so one that comes earlier can be the younger.
        if latest
            .last()
            .is_none_or(|&next| child.feeds(&roster[next]) || child.started > roster[next].started)
        {
            latest.push(index);
        }
    }
    latest
}

/// Judged before the shell is signalled. When unsure, it is not.
fn is_in_foreground(shell: &Process, child: &Process, is_latest: bool) -> bool {
    // An app may install a handler for one of the two that `&` has it ignore.
    let is_shielded = (child.ignored.has(Signal::INT) || child.ignored.has(Signal::QUIT))
        && !shell.ignored.has(Signal::INT);
    let is_in_wait = shell.kind() == Kind::Shell { almquist: true } && shell.asleep() == Asleep::InSigsuspend;
    let is_detached = match child.stdin() {
        Stdin::OwnNull => true,
        Stdin::Unreadable => shell.details.as_ref().is_none_or(|details| details.waiting_at.is_none()),
        Stdin::Pipe(_) | Stdin::Other => false,
    };
    // A shell that ignores TERM has no trap that could see to its background children.
    shell.ignored.has(Signal::TERM) || is_latest && !(is_shielded || is_in_wait || is_detached)
}
