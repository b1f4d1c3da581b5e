//! A shell with a trap gets the signal, alone, as under any init. Its children are the trap's business,
//! but for a foreground command that is the app, which keeps the trap from running.

mod foreground;
mod pause;
mod unseen;

use crate::facts::action::Scan;
use crate::facts::note::Note;
use crate::facts::process::{Family, Id, Kind, State, Stdin};
use crate::facts::progress::{Hold, Progress, Role, Wait};
use crate::facts::signal::Signal;
use crate::model::delivery::round::{Gate, Round, Rule};
use crate::model::tracked::Tracked;
use crate::model::turn::Turn;
use foreground::Finding;
use pause::{News, Pause};
use unseen::Unseen;

#[derive(Default)]
pub struct Traps {
    shells: Vec<Shell>,
    pause: Pause,
    news: News,
    unseen: Unseen,
    /// Shells whose turn has come, and that are signalled once the apps are paused.
    coming: Vec<Id>,
    needs_sockets: bool,
}

/// A shell that has had the signal, or a launcher over one.
struct Shell {
    id: Id,
    /// The children that may be its foreground command.
    candidates: Vec<Id>,
    trap: Trap,
}

#[derive(Clone, Copy, PartialEq)]
enum Trap {
    /// It has not been seen to run. With what the shell had done when it got the signal.
    Unproven(Deeds),
    /// The shell came to rest without running it, so the candidates are in the foreground.
    Deferred,
    HasRun,
}

/// The children that a shell has started and reaped, and its writes. A trap that does anything changes one.
#[derive(Clone, Copy, PartialEq)]
struct Deeds(Option<Id>, u64, u64);

fn deeds(round: &Round, shell: usize) -> Deeds {
    let (youngest, tracked) =
        (round.roster.children(shell).map(|(_, child)| child.id()).max(), &round.roster[shell]);
    Deeds(youngest, tracked.childrens_faults, tracked.write_count())
}

/// bash runs an EXIT trap at once, even over a foreground command, and catches every fatal signal to do so.
/// Returns that command if it is the app, which must then go first.
fn app_before_exit_trap(round: &Round, shell: usize) -> Option<(usize, Finding)> {
    let tracked = &round.roster[shell];
    let has_exit_trap = matches!(tracked.kind(), Kind::Shell(Family::Bash | Family::Other))
        && tracked.caught.has(Signal::VTALRM);
    // No pause can tell here whether it is in the foreground, so the null stdin that `&` gives must.
    let candidates = foreground::candidates(round.roster, shell, true).into_iter().filter(|_| has_exit_trap);
    let findings = candidates
        .filter(|&index| round.roster[index].stdin() != Stdin::OwnNull)
        .map(|index| (index, foreground::weigh(round, tracked, index)));
    findings
        .into_iter()
        .find(|&(index, finding)| finding != Finding::Job && round.roster[index].role() != Role::Idler)
}

/// Whether a pause must show whom it signals: a trap, or a launcher over one.
fn is_watched(round: &Round, index: usize) -> bool {
    let tracked = &round.roster[index];
    round.has_trap(tracked)
        || tracked.role() == Role::App
            && round
                .roster
                .children(index)
                .take(1)
                .any(|(_, child)| child.details.is_some() && round.has_trap(child))
}

/// A wrapper is frozen when its turn comes, so a shell that would notice has to be stopped first.
fn must_hold_parent(round: &Round, index: usize) -> bool {
    round.roster[index].role() == Role::Wrapper
        && pause::would_notice(round.roster, index)
        && round.parent(index).is_some_and(|(shell, _)| shell.state != State::Stopped)
}

impl Traps {
    fn shell(&self, tracked: &Tracked) -> Option<&Shell> {
        self.shells.iter().find(|shell| shell.id == tracked.id())
    }

    /// What is known of a child of a shell that has had the signal. `None` if it is in the background.
    fn finding(&self, round: &Round, index: usize) -> Option<Finding> {
        let (parent, _) = round.parent(index)?;
        let is_candidate = |shell: &&Shell| shell.candidates.contains(&round.roster[index].id());
        match self.shell(parent).filter(is_candidate).map(|shell| shell.trap) {
            // A shell that ignores the signal has no trap that could see to any of its children.
            _ if !round.has_trap(parent) => Some(foreground::weigh(round, parent, index)),
            Some(Trap::Unproven(_)) => Some(Finding::Unknown),
            Some(Trap::Deferred) => Some(foreground::weigh(round, parent, index)),
            Some(Trap::HasRun) | None => None,
        }
    }

    /// Starts to follow a shell that has just had the signal, from drainit or from a trap.
    fn follow(&mut self, round: &Round, turn: &mut Turn, index: usize) {
        let (roster, app) = (round.roster, app_before_exit_trap(round, index));
        if !roster[index].is_shell() {
            return self.shells.push(Shell {
                id: roster[index].id(),
                candidates: Vec::new(),
                trap: Trap::HasRun,
            });
        }
        let candidates =
            foreground::candidates(roster, index, !self.unseen.is_taken_for_told(&roster[index]))
                .into_iter()
                .map(|child| roster[child].id())
                .collect();
        let trap = if app.is_some() { Trap::Deferred } else { Trap::Unproven(deeds(round, index)) };
        self.shells.push(Shell { id: roster[index].id(), candidates, trap });
        if app.is_some() && round.next[index].signal().is_some() && !roster[index].is_signalled() {
            self.pause.hold_waiting_shell(turn, roster, index);
        }
    }

    /// Whether the shell has yet to run its trap or the rest of it, with apps at stake.
    fn may_signal_later(&self, round: &Round, shell: &Shell, index: usize) -> bool {
        let roster = round.roster;
        let is_deferred = shell.trap == Trap::Deferred
            && shell.candidates.iter().any(|&id| roster.find_again(id).is_some());
        let is_in_foreground = |app: usize| {
            is_deferred
                && [app]
                    .into_iter()
                    .chain(roster.above(app))
                    .any(|at| shell.candidates.contains(&roster[at].id()))
        };
        (is_deferred || roster.children(index).any(|(_, child)| child.history().is_newcomer))
            && pause::apps_at_stake(roster, index)
                .any(|(app, _)| !is_in_foreground(app) && !round.next[app].has_its_turn())
    }

    fn followed<'a>(&'a self, round: &'a Round) -> impl Iterator<Item = (&'a Shell, usize)> {
        self.shells.iter().filter_map(|shell| Some((shell, round.roster.find_again(shell.id)?)))
    }

    /// Opens, keeps and ends the pause, by what this round has shown.
    fn steer_pause(&mut self, round: &Round, turn: &mut Turn) {
        let roster = round.roster;
        let coming = self.coming.iter().filter_map(|&id| roster.find_again(id));
        let shells = Vec::from_iter(coming.chain(self.followed(round).map(|(_, index)| index)));
        if self.news == News::Opened {
            self.pause.release_due_shells(turn, roster);
        }
        if !self.coming.is_empty() || self.pause.has_due_shell(roster) {
            let apps =
                shells.iter().flat_map(|&shell| pause::apps_at_stake(roster, shell)).map(|(index, _)| index);
            self.pause.begin(
                turn,
                roster,
                apps.filter(|&index| !round.next[index].has_its_turn() && !shells.contains(&index)),
            );
        } else if matches!(self.news, News::AtRest | News::TimedOut) {
            let waiting =
                self.followed(round).filter(|&(shell, index)| self.may_signal_later(round, shell, index));
            for index in Vec::from_iter(waiting.map(|(_, index)| index)) {
                self.pause.hold_shell(turn, roster, index);
            }
            self.pause.end(turn);
        }
        // A shell that was signalled outside a pause has yet to be seen at rest.
        if !self.pause.is_on() && self.shells.iter().any(|shell| matches!(shell.trap, Trap::Unproven(_))) {
            self.pause.begin(turn, roster, std::iter::empty());
        }
        self.pause.ask_for_scan(turn);
    }
}

impl Rule for Traps {
    fn needs(&self, scan: &mut Scan) {
        scan.sockets |= self.needs_sockets;
        scan.script = self.unseen.unread;
    }

    fn observe(&mut self, round: &Round) {
        let roster = round.roster;
        let find = |id: Id| roster.find_again(id).filter(|&index| roster[index].is_alive());
        self.shells.retain(|shell| find(shell.id).is_some());
        let signalled = Vec::from_iter(
            roster.living().filter(|(_, tracked)| self.pause.was_signalled(tracked)).map(|(index, _)| index),
        );
        let mut running = Vec::from_iter(self.followed(round).map(|(_, index)| index));
        running.extend(signalled.iter().filter(|&&index| roster[index].role() == Role::Trap));
        let coming = Vec::from_iter(self.coming.iter().filter_map(|&id| find(id)));
        let news = self.pause.observe(roster, &running, &coming, round.moment.now);

        for shell in &mut self.shells {
            let (Trap::Unproven(before), Some(index)) = (shell.trap, find(shell.id)) else { continue };
            let has_signalled = signalled.iter().any(|&app| {
                let is_anothers = running.iter().any(|&other| other != index && roster.is_below(app, other));
                roster.is_below(app, index) || !roster.is_below(index, app) && !is_anothers
            });
            shell.trap = match news {
                _ if has_signalled || deeds(round, index) != before => Trap::HasRun,
                News::AtRest => Trap::Deferred,
                News::TimedOut => Trap::HasRun,
                News::None | News::Opened => shell.trap,
            };
        }
        self.news = news;
        let shells = &self.shells;
        self.unseen.observe(roster, |index| {
            let is_at_rest = |shell: &Shell| {
                !matches!(shell.trap, Trap::Unproven(_))
                    && shell.candidates.iter().all(|&id| find(id).is_none())
            };
            shells.iter().any(|shell| shell.id == roster[index].id() && is_at_rest(shell))
                && !roster.children(index).any(|(_, child)| child.history().is_newcomer)
        });
    }

    fn has_seen_stopping(&self, round: &Round, index: usize) -> bool {
        self.pause.was_signalled(&round.roster[index]) || self.unseen.is_taken_for_told(&round.roster[index])
    }

    fn gate(&self, round: &Round, index: usize) -> Option<Gate> {
        let (parent, _) =
            round.parent(index).filter(|(parent, next)| parent.role() == Role::Trap && next.is_stopping())?;
        Some(match self.finding(round, index) {
            _ if round.has_trap(parent) && self.shell(parent).is_none() => Gate::Unknown,
            None => Gate::Shut(Hold::Background),
            Some(Finding::Unknown) => Gate::Unknown,
            Some(Finding::Job) => Gate::Shut(Hold::Job),
            _ if !must_hold_parent(round, index) => Gate::Open,
            _ if self.pause.holds(parent)
                || round.roster.parent(index).is_some_and(|shell| pause::can_hold(round.roster, shell)) =>
            {
                Gate::Unknown
            }
            _ => Gate::Shut(Hold::Job),
        })
    }

    /// The shell itself waits until the apps are paused.
    fn judge(&self, round: &Round, index: usize) -> Option<Progress> {
        let tracked = &round.roster[index];
        let is_ready = self.news == News::Opened
            && self.coming.contains(&tracked.id())
            && !self.unseen.has_unread(round)
            && app_before_exit_trap(round, index).is_none_or(|(_, finding)| finding != Finding::Unknown);
        let has_others = round.roster.living().any(|(other, _)| other != index);
        (is_watched(round, index) && has_others && !is_ready).then_some(Progress::Waiting(Wait::ForPause))
    }

    fn conclude(&mut self, round: &Round, turn: &mut Turn) {
        (self.needs_sockets, self.coming) = (false, Vec::new());
        for (index, tracked, next) in round.rulings() {
            if next == Progress::Waiting(Wait::ForPause) {
                self.coming.push(tracked.id());
            }
            if next.has_its_turn() {
                self.pause.forget(turn, tracked, next);
            }
            if next.is_stopping() && is_watched(round, index) && self.shell(tracked).is_none() {
                self.follow(round, turn, index);
            }
            let Some((shell, parents_next)) =
                round.parent(index).filter(|(parent, _)| parent.role() == Role::Trap)
            else {
                continue;
            };
            let is_weighed = match parents_next {
                Progress::Waiting(Wait::ForPause) => shell.caught.has(Signal::VTALRM),
                _ => {
                    next == Progress::Undecided
                        && (!round.has_trap(shell)
                            || self.shell(shell).is_some_and(|shell| shell.trap == Trap::Deferred))
                }
            };
            self.needs_sockets |=
                is_weighed && parents_next.has_its_turn() && tracked.history().serves.is_none();
            if next == Progress::Undecided
                && parents_next.is_stopping()
                && must_hold_parent(round, index)
                && matches!(self.finding(round, index), Some(Finding::Certain | Finding::Presumed(_)))
            {
                round
                    .roster
                    .parent(index)
                    .into_iter()
                    .for_each(|at| self.pause.hold_shell(turn, round.roster, at));
                turn.look_again(turn.now);
            }
            if next == Progress::Held(Hold::Job) {
                round.moment.scan_at_quarter(turn, 3);
            }
            if next.has_its_turn()
                && !tracked.progress().has_its_turn()
                && !self.has_seen_stopping(round, index)
                && let Some(Finding::Presumed(ground)) = self.finding(round, index)
            {
                let app = round
                    .roster
                    .family(index)
                    .map(|(_, it)| it)
                    .find(|it| it.role().has_handler())
                    .unwrap_or(tracked);
                turn.note(Note::Presumed { who: app.who, shell: shell.who, ground });
            }
        }
        if self.needs_sockets {
            turn.scan_now();
        }
        self.unseen.conclude(round, turn);
        self.steer_pause(round, turn);
    }

    fn scan_failed(&mut self, turn: &mut Turn) {
        self.pause.abandon(turn);
    }
}
