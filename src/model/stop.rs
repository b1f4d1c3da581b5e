//! The sequence of a stop. Only this file moves from one state to the next.
//!
//! ```text
//! Serving → Draining → Signalling → [Killing] → Inquiring → [PostStop → Sweeping] → [Judging] → Ended
//! ```

use super::deadline::kill::Kill;
use super::deadline::{self, Deadline};
use super::delivery::broadcast::{Broadcast, Reach};
use super::delivery::{self, Delivery, carry_out};
use super::drain::lull::Lull;
use super::drain::{self, Drain, Drained};
use super::exit::Exit;
use super::hooks::Hooks;
use super::jvm::Jvms;
use super::plan::Plan;
use super::rehearsal::{Rehearsal, cue};
use super::roster::Roster;
use super::serving::Serving;
use super::timers::Timer;
use super::turn::Turn;
use crate::facts::Time;
use crate::facts::action::{Action, Scan, Target};
use crate::facts::connection::Traffic;
use crate::facts::ending::{Cause, Ending};
use crate::facts::event::{Findings, Origin, Received};
use crate::facts::http::Reply;
use crate::facts::jvm::{Finding, Sight};
use crate::facts::note::{HookKind, Note};
use crate::facts::process::{Id, Pid, Process, Status, Who};
use crate::facts::signal::Signal;
use crate::facts::stage;
use crate::facts::tree::Tree;
use nix::errno::Errno;
use std::time::Duration;

/// A scan that must be quick reads this many processes in detail.
const FEW_DETAILS: usize = 256;
/// How long the scan at the deadline may take. One of more processes would only run out of time.
const LAST_SCAN_TIME: Duration = Duration::from_millis(20);
const TOO_MANY_FOR_A_LAST_SCAN: usize = 500;

pub struct Stop {
    state: State,
    hooks: Hooks,
    /// It begins in the drain, and lasts until the signal.
    lull: Lull,
    jvms: Jvms,
    roster: Roster,
    exit: Exit,
    rehearsal: Rehearsal,
}

enum State {
    Serving(Serving),
    Stopping(Plan, Stage),
    /// The stop is over, and a rehearsal waits for its load.
    Judging,
    Ended,
}

enum Stage {
    /// With what the terminal or the platform has sent the app meanwhile, which ends the drain.
    Draining(Drain, Option<Broadcast>),
    Signalling(Signalling),
    Killing(Kill),
    /// The app is over, and the kernel is asked what else may explain its end. The time is the limit for all.
    Inquiring(Ending, Time),
    PostStop(Time),
    /// What `--post-stop` left is killed, after a scan to name it.
    Aiming(Time),
    Sweeping(Kill),
}

struct Signalling {
    delivery: Delivery,
    deadline: Deadline,
    /// The deadline has come, and the next scan is to name what still runs.
    is_last_scan: bool,
}

/// Where a repeated request goes: to each of these, with this signal.
pub type Repeats = Vec<(Target, Who, Signal)>;

impl Stop {
    pub fn new(turn: &mut Turn) -> Stop {
        Stop {
            state: State::Serving(Serving::default()),
            hooks: Hooks::default(),
            lull: Lull::default(),
            jvms: Jvms::default(),
            roster: Roster::default(),
            exit: Exit::default(),
            rehearsal: Rehearsal::start(turn),
        }
    }

    pub fn has_begun(&self) -> bool {
        !matches!(self.state, State::Serving(_))
    }

    pub fn has_signalled(&self) -> bool {
        !matches!(self.state, State::Serving(_) | State::Stopping(_, Stage::Draining(..)))
    }

    pub fn is_app_over(&self) -> bool {
        self.has_signalled()
            && !matches!(self.state, State::Stopping(_, Stage::Signalling(_) | Stage::Killing(_)))
    }

    pub fn roster(&self) -> &Roster {
        &self.roster
    }

    pub fn is_hook(&self, pid: Pid) -> bool {
        self.hooks.session() == Some(pid)
    }

    /// Makes the moves that the news since the last tick has made due.
    pub fn advance(&mut self, turn: &mut Turn) {
        let app_is_gone = turn.command.is_over(turn.childless);
        let all_is_gone = turn.childless && self.hooks.is_idle();
        match &mut self.state {
            State::Serving(serving) if app_is_gone => {
                // In a container Ctrl-C requests no stop, yet it ends dash, and the app behind dash got it too.
                let was_ctrl_c = serving.was_just_interrupted(turn.now) && turn.command.died_of(Signal::INT);
                self.begin(
                    turn,
                    None,
                    was_ctrl_c.then_some(Broadcast { signal: Signal::INT, reach: Reach::TerminalsGroup }),
                );
            }
            State::Stopping(plan, Stage::Draining(drain, from_outside)) => {
                let (plan, from_outside) = (*plan, *from_outside);
                let is_cut_short = app_is_gone || from_outside.is_some();
                let drained = if is_cut_short {
                    Some(Drained::ForTheSignal)
                } else {
                    drain.advance(turn, self.hooks.is_idle(), &mut self.jvms)
                };
                let Some(drained) = drained else { return };
                self.rehearsal.record_drain(drained);
                self.start_signalling(turn, plan, app_is_gone || drained == Drained::AppLost, from_outside);
            }
            State::Stopping(plan, Stage::Signalling(Signalling { deadline, .. })) if all_is_gone => {
                let (plan, limit) = (*plan, limit_for_all(turn, deadline));
                self.inquire(turn, plan, limit);
            }
            State::Stopping(_, Stage::Killing(_) | Stage::Sweeping(_)) if turn.childless => {
                self.finish_killing(turn)
            }
            &mut State::Stopping(plan, Stage::PostStop(limit)) if self.hooks.is_idle() => {
                self.state = State::Stopping(plan, Stage::Aiming(limit));
                turn.scan_now();
            }
            State::Stopping(_, Stage::Aiming(_)) if all_is_gone => self.end(turn),
            _ => return,
        }
        self.advance(turn);
    }

    pub fn timer_fired(&mut self, turn: &mut Turn, timer: Timer) {
        match (timer, &mut self.state) {
            (Timer::Hook, _) => self.hooks.time_is_up(turn),
            (Timer::PortCheck, _) => turn.act(Action::CheckPorts),
            (Timer::Jvm, _) => self.jvms.ask(turn),
            (Timer::Rehearsal, State::Serving(_)) if self.rehearsal.time_is_up(turn) => {
                self.begin(turn, cue::request(turn), None)
            }
            (Timer::Rehearsal, State::Judging) => {
                self.rehearsal.judge(turn);
                self.end(turn)
            }
            (Timer::SignalBy, State::Stopping(_, Stage::Draining(drain, _))) => drain.give_up(turn),
            (Timer::Delay, State::Stopping(_, Stage::Draining(drain, _))) => {
                drain.delay_is_over(turn, &mut self.jvms)
            }
            (Timer::Dump, State::Stopping(_, Stage::Signalling(stage))) => stage.deadline.dump_is_due(turn),
            (Timer::Deadline, State::Stopping(_, Stage::Signalling(stage))) => {
                stage.is_last_scan = true;
                turn.timers.set(Timer::Scan, Some(turn.now));
                if self.roster.indices().len() > TOO_MANY_FOR_A_LAST_SCAN {
                    turn.timers.set(Timer::Scan, None);
                    self.scanned(turn, None);
                }
            }
            (Timer::Reap, State::Stopping(..)) => self.finish_killing(turn),
            _ => {}
        }
    }

    /// A signal has requested a stop. `reach` is who else got it.
    pub fn requested(&mut self, turn: &mut Turn, received: Received, reach: Option<Reach>) -> Repeats {
        let from_outside = reach.map(|reach| Broadcast { signal: received.signal, reach });
        let mut repeats = Vec::new();
        match &mut self.state {
            State::Serving(_) => {
                self.begin(turn, Some(received.signal), from_outside);
                return repeats;
            }
            State::Judging => self.rehearsal.stop_waiting(turn),
            State::Stopping(_, Stage::Draining(_, earlier)) => *earlier = from_outside.or(*earlier),
            State::Stopping(plan, Stage::Signalling(stage))
                if plan.request.is_some() && !stage.is_last_scan =>
            {
                // With a terminal, a trap's `kill 0` reaches drainit too.
                let is_from_tree =
                    matches!(received.origin, Origin::Process(sender) if self.roster.find(sender).is_some());
                if is_from_tree || reach.is_some() {
                    return repeats;
                }
                repeats = stage.delivery.recipients_of_repeat(turn, plan, &self.roster, received);
            }
            _ => {}
        }
        if let State::Stopping(_, Stage::Draining(_, Some(broadcast))) = self.state {
            self.exit.record_signal_from_outside(broadcast.signal);
        }
        if repeats.is_empty() {
            turn.note(Note::Absorbed(received.signal));
        }
        repeats
    }

    /// The terminal has sent the app a Ctrl-C that requests no stop.
    pub fn interrupted(&mut self, now: Time) {
        if let State::Serving(serving) = &mut self.state {
            serving.interrupt(now);
        }
    }

    /// Starts the clock: at a request, or at COMMAND's own exit.
    fn begin(&mut self, turn: &mut Turn, request: Option<Signal>, from_outside: Option<Broadcast>) {
        let plan = Plan::new(turn, request);
        turn.note(Note::Stopping { request, deadline: plan.length, kills: plan.kills });
        turn.timers.clear(&[Timer::Rehearsal, Timer::PortCheck]);
        from_outside.into_iter().for_each(|broadcast| self.exit.record_signal_from_outside(broadcast.signal));
        if request.is_none() {
            return self.start_signalling(turn, plan, true, from_outside);
        }
        turn.act(Action::ForgetOomKills(u64::MAX));
        self.state = State::Stopping(plan, Stage::Draining(Drain::start(turn, &plan), from_outside));
        if turn.config.pre_stop.is_some() {
            self.hooks.run(turn, HookKind::PreStop, turn.timers.get(Timer::SignalBy));
        }
    }

    fn start_signalling(
        &mut self,
        turn: &mut Turn,
        plan: Plan,
        app_is_gone: bool,
        from_outside: Option<Broadcast>,
    ) {
        turn.timers.clear(&drain::TIMERS);
        self.jvms.release_signal(turn);
        turn.enter(stage::Stage::Signal);
        let (delivery, deadline) =
            (Delivery::start(turn, &plan, app_is_gone, from_outside), Deadline::start(turn, &plan));
        self.state =
            State::Stopping(plan, Stage::Signalling(Signalling { delivery, deadline, is_last_scan: false }));
    }

    /// The scan that this state needs. `None` while it could not tell a new hook from an app, and at the end.
    pub fn next_scan(&self, turn: &Turn) -> Option<Scan> {
        let mut scan = Scan {
            details: FEW_DETAILS,
            command: turn.command.running_pid(),
            hook_session: self.hooks.session(),
            hook_runs: !self.hooks.is_idle(),
            ..Scan::default()
        };
        let last_scan_ends = Some(turn.now + LAST_SCAN_TIME);
        match &self.state {
            _ if self.hooks.is_starting() => return None,
            State::Serving(_) => {}
            State::Stopping(plan, stage) => {
                scan.stop_signal = plan.signal;
                scan.real_time =
                    [plan.signal].into_iter().chain(turn.config.dump_signal).any(Signal::is_real_time);
                scan.sockets = self.rehearsal.needs_sockets(turn);
                match stage {
                    Stage::Draining(drain, _) => drain.shape(turn, &mut scan),
                    Stage::Signalling(Signalling { is_last_scan: true, .. }) | Stage::Aiming(_) => {
                        scan.give_up_at = last_scan_ends
                    }
                    Stage::Signalling(stage) => {
                        scan.give_up_at = stage.deadline.at();
                        stage.delivery.shape(&mut scan, turn.config, plan, &self.roster);
                    }
                    Stage::Killing(kill) | Stage::Sweeping(kill) => kill.shape(&mut scan),
                    Stage::Inquiring(..) | Stage::PostStop(_) => return None,
                }
            }
            State::Judging | State::Ended => return None,
        }
        Some(scan)
    }

    pub fn scanned(&mut self, turn: &mut Turn, tree: Option<Tree>) {
        let State::Stopping(plan, stage) = &mut self.state else { return };
        let (roster, hooks, has_worked) = (&mut self.roster, &mut self.hooks, tree.is_some());
        self.rehearsal.scanned(turn, plan, tree.as_ref());
        if let Stage::Draining(drain, _) = stage {
            drain.scanned(turn, plan, tree.as_ref(), &mut self.jvms);
            tree.iter().for_each(|tree| self.lull.scanned(turn, plan, tree));
            hooks.let_run_until(turn, turn.timers.get(Timer::SignalBy));
            return turn.tick_again();
        }
        roster.scanned(turn, plan, tree);
        roster.departed().iter().for_each(|tracked| self.exit.process_ended(plan, tracked));
        match stage {
            Stage::Signalling(Signalling { deadline, is_last_scan: is_last_scan @ true, .. }) => {
                *is_last_scan = false;
                deadline.notice_leftovers(turn, plan, roster);
                if !deadline.meet(turn, plan, roster) {
                    if deadline.at().is_none() {
                        self.jvms.explain(turn, roster, Finding::Overdue);
                    }
                    return turn.timers.scan_soon();
                }
                let kill = Kill::start(turn, roster, limit_for_all(turn, deadline));
                hooks.kill_what_they_left(turn, roster);
                let killed = deadline.name_the_killed(turn, plan, roster);
                self.jvms.explain(turn, roster, Finding::Killed);
                if killed.is_none() {
                    carry_out::end_frozen(turn, roster);
                }
                self.exit.record_kill(killed);
                turn.timers.clear(&deadline::TIMERS);
                *stage = Stage::Killing(kill);
            }
            Stage::Signalling(Signalling { delivery, deadline, .. }) => {
                deadline.notice_leftovers(turn, plan, roster);
                let only_hooks_are_left = if has_worked {
                    delivery.scanned(turn, plan, roster, deadline.at());
                    self.exit.record_kill(deadline.dump_if_due(turn, plan, roster));
                    roster.all().all(|(_, tracked)| tracked.hook)
                } else if delivery.scan_failed(turn, plan, roster, !hooks.is_idle()) {
                    deadline.dump_blindly_if_due(turn, plan);
                    turn.command.running().is_none()
                } else {
                    false
                };
                self.jvms.tracked(turn, plan, roster, deadline.at());
                if only_hooks_are_left {
                    hooks.hurry(turn);
                }
                if only_hooks_are_left && has_worked && hooks.is_idle() {
                    hooks.kill_what_they_left(turn, roster);
                }
            }
            Stage::Aiming(limit) => {
                *stage = Stage::Sweeping(Kill::start(turn, roster, *limit));
                hooks.kill_what_they_left(turn, roster);
                if !has_worked {
                    hooks.note_unseen_leftovers(turn);
                }
            }
            Stage::Killing(kill) | Stage::Sweeping(kill) => {
                kill.again(turn, roster);
                hooks.kill_what_they_left(turn, roster);
            }
            Stage::Draining(..) | Stage::Inquiring(..) | Stage::PostStop(_) => {}
        }
        self.lull.round_is_over(turn, roster);
        self.rehearsal.round_is_over(roster, turn.now);
    }

    pub fn ports_checked(&mut self, turn: &mut Turn, traffic: Result<Vec<Traffic>, Errno>) {
        match &mut self.state {
            State::Serving(_) => self.rehearsal.ports_checked(turn, traffic),
            State::Stopping(plan, Stage::Draining(drain, _)) => {
                drain.ports_checked(turn, plan, traffic, &mut self.lull)
            }
            _ => {}
        }
    }

    pub fn jvm_answered(&mut self, turn: &mut Turn, id: Id, sight: Box<Sight>) {
        self.jvms.answered(turn, id, sight);
    }

    pub fn hook_started(&mut self, turn: &mut Turn, started: Result<Pid, Errno>) {
        self.hooks.started(turn, started);
    }

    pub fn hook_answered(&mut self, turn: &mut Turn, reply: Reply) {
        self.hooks.answered(turn, reply);
    }

    /// Something has happened in the tree that the rules may be waiting for.
    pub fn stirred(&self, turn: &mut Turn) {
        match &self.state {
            State::Stopping(_, Stage::Signalling(_)) => turn.timers.scan_soon(),
            State::Stopping(_, Stage::Draining(drain, _)) if drain.awaits_jobs() => turn.timers.scan_soon(),
            _ => {}
        }
    }

    /// Another process's child has exited.
    pub fn watched_exit(&mut self, turn: &mut Turn, pid: Pid, status: Option<Status>) {
        status.into_iter().for_each(|status| self.roster.ended(turn, pid, status));
        self.stirred(turn);
    }

    pub fn followed_exit(&mut self, turn: &Turn, pid: Pid, status: Option<Status>) {
        self.rehearsal.process_ended(pid, status, turn.now);
    }

    pub fn load_ended(&mut self, turn: &mut Turn, result: Result<Status, Errno>) {
        self.rehearsal.load_ended(turn, result, !self.has_begun());
    }

    /// Whether the stop under way was requested by this signal.
    pub fn was_requested_by(&self, signal: Signal) -> bool {
        matches!(&self.state, State::Stopping(plan, _) if plan.request == Some(signal))
    }

    /// `command` is given if the child was COMMAND, with what /proc last showed of it.
    pub fn reaped(
        &mut self,
        turn: &mut Turn,
        pid: Pid,
        status: Status,
        command: Option<(Who, Option<&Process>)>,
    ) {
        let is_hook = self.is_hook(pid) && command.is_none();
        let (plan, stage) = match &self.state {
            State::Stopping(plan, stage) => (Some(plan), Some(stage)),
            _ => (None, None),
        };
        self.rehearsal.process_ended(pid, Some(status), turn.now);
        let tracked = self.roster.reaped(turn, pid, status);
        plan.zip(tracked).into_iter().for_each(|(plan, tracked)| self.exit.process_ended(plan, tracked));
        if let Some((who, remains)) = command {
            if let (Some(plan), Some(Stage::Signalling(stage))) = (plan, stage) {
                self.exit.record_kill(stage.deadline.command_exited(turn, plan, status));
            }
            self.exit.command_exited(turn.config.scope, status, tracked, remains);
            if tracked.is_none() {
                turn.note(Note::Exited { who, status: Some(status), at: turn.now });
            }
        } else if is_hook {
            self.hooks.ended(turn, status);
        }
        self.stirred(turn);
    }

    /// `who` is the best name for a process that the roster does not have.
    pub fn refused(&mut self, turn: &mut Turn, who: Who, signal: Signal, errno: Errno) {
        match (&mut self.state, self.roster.find(who.pid)) {
            (State::Stopping(plan, _), Some(index)) => {
                return delivery::refused(turn, plan, &mut self.roster, index, signal, errno);
            }
            (State::Stopping(_, Stage::Signalling(stage)), None) => stage.deadline.note_refusal(),
            _ => {}
        }
        turn.note(Note::Refused(signal, who, errno));
    }

    fn finish_killing(&mut self, turn: &mut Turn) {
        match &self.state {
            State::Stopping(plan, Stage::Killing(kill)) => self.inquire(turn, *plan, kill.limit()),
            _ => self.end(turn),
        }
    }

    fn inquire(&mut self, turn: &mut Turn, plan: Plan, limit: Time) {
        turn.timers.clear(&[Timer::Deadline, Timer::Dump, Timer::Reap, Timer::Scan]);
        // No scan follows the last exits, and those that another process reaped have a say too.
        self.roster.all().for_each(|(_, tracked)| self.exit.process_ended(&plan, tracked));
        self.rehearsal.record_tasks(self.jvms.conclude(turn));
        let ending = self.exit.conclude(turn, &plan, &self.roster);
        turn.act(Action::Inquire((ending.cause == Cause::Exited).then_some(ending.status)));
        self.state = State::Stopping(plan, Stage::Inquiring(ending, limit));
    }

    pub fn inquired(&mut self, turn: &mut Turn, findings: Findings, last_forwarded: Option<Signal>) {
        let State::Stopping(plan, Stage::Inquiring(ending, limit)) = self.state else { return };
        let ending = self.exit.explain(ending, findings, last_forwarded);
        turn.recorder
            .close(turn.config, &ending, turn.now)
            .into_iter()
            .for_each(|warning| turn.note(warning));
        turn.act(Action::Report(ending));
        self.rehearsal.record_ending(plan, ending);
        if turn.config.post_stop.is_none() {
            return self.end(turn);
        }
        self.hooks.run(turn, HookKind::PostStop(ending.code, ending.cause), Some(limit));
        self.state = State::Stopping(plan, Stage::PostStop(limit));
    }

    fn end(&mut self, turn: &mut Turn) {
        turn.recorder.enter(None, turn.now);
        if turn.config.rehearse.is_some() && !matches!(self.state, State::Judging) {
            self.state = State::Judging;
            return self.rehearsal.await_the_rest(turn);
        }
        self.state = State::Ended;
        turn.act(Action::Exit);
    }
}

/// When everything must be over. Only `--post-stop` may pass the deadline.
fn limit_for_all(turn: &Turn, deadline: &Deadline) -> Time {
    deadline.at().unwrap_or(turn.now + turn.config.usual_deadline) + turn.config.post_stop_time
}
