//! The exit code and its cause, from what happened along the way.

mod claims;

use super::command::Command;
use super::deadline::Killed;
use super::plan::Plan;
use super::programs;
use super::roster::Roster;
use super::tracked::Tracked;
use super::turn::Turn;
use crate::config::Scope;
use crate::facts::ending::{Cause, Ending, Explanation};
use crate::facts::event::Findings;
use crate::facts::process::{Process, Status, Who};
use crate::facts::progress::Progress;
use crate::facts::signal::Signal;
use claims::Claims;

#[derive(Default)]
pub struct Exit {
    claims: Claims,
    command: Say,
    /// COMMAND's page faults, and those of the children that it reaped, after a bad ending.
    faults: Option<(u64, u64)>,
    killed: Option<Killed>,
    /// What the terminal or the platform sent the app itself.
    from_outside: Option<Signal>,
}

/// What COMMAND's own status counts for.
#[derive(Clone, Copy, Default, PartialEq)]
enum Say {
    /// It ended before the rules could look through it, or they were off.
    Decides,
    #[default]
    UnlessClaimed,
    /// drainit ended it, so it stands for an app that the stop signal ended.
    Nothing,
}

impl Exit {
    pub fn process_ended(&mut self, plan: &Plan, tracked: &Tracked) {
        self.claims.add(tracked, plan.signal);
    }

    /// `tracked` is COMMAND, if the signal stage has seen it.
    pub fn command_exited(
        &mut self,
        scope: Scope,
        status: Status,
        tracked: Option<&Tracked>,
        remains: Option<&Process>,
    ) {
        self.faults = remains.map(|process| (process.faults, process.childrens_faults));
        let was_ended = |tracked: &Tracked| {
            tracked.progress() == Progress::Ended
                || tracked.history().was_killed && self.killed != Some(Killed::App)
        };
        // Ctrl-C ends dash before drainit can look through it.
        let was_interrupted = self.from_outside.is_some() && status.signal() == self.from_outside;
        self.command = match tracked {
            _ if scope != Scope::Auto => Say::Decides,
            Some(tracked) if was_ended(tracked) => Say::Nothing,
            None if !was_interrupted => Say::Decides,
            _ => Say::UnlessClaimed,
        };
    }

    pub fn record_kill(&mut self, killed: Option<Killed>) {
        self.killed = self.killed.max(killed);
    }

    pub fn record_signal_from_outside(&mut self, signal: Signal) {
        self.from_outside = Some(signal);
    }

    /// The process that decides the code, and how it ended.
    fn decider(&self, command: &Command, plan: &Plan) -> (Who, Status) {
        let claimed = self.claims.best().map(|claim| (claim.who, claim.status));
        match (command, self.command) {
            (Command::None, _) => (Who::default(), Status::Exited(0)),
            (&Command::Unstartable(code), _) => (Who::default(), Status::Exited(code)),
            (&Command::Running { who, .. }, _) => claimed.unwrap_or((who, Status::killed_by(Signal::KILL))),
            (&Command::Ended(who, status), Say::Decides) => (who, status),
            (&Command::Ended(who, status), Say::UnlessClaimed) => claimed.unwrap_or((who, status)),
            (&Command::Ended(who, _), Say::Nothing) => {
                claimed.unwrap_or((who, Status::killed_by(plan.signal)))
            }
            (Command::Daemonized(who, daemons), _) => {
                daemons.first_failure().or(claimed).or(daemons.last()).unwrap_or((*who, Status::Exited(0)))
            }
        }
    }

    /// The ending as far as the processes themselves show it. `explain` completes it.
    pub fn conclude(&self, turn: &Turn, plan: &Plan, roster: &Roster) -> Ending {
        let (config, (who, status)) = (turn.config, self.decider(turn.command, plan));
        let was_requested = plan.request.is_some();
        let is_of_the_stop = |signal| {
            was_requested
                && [Some(plan.signal), Some(Signal::TERM), plan.request, self.from_outside]
                    .contains(&Some(signal))
        };
        let cause = match status.signal() {
            _ if matches!(turn.command, Command::Unstartable(_)) => Cause::ExecFailed,
            _ if self.killed == Some(Killed::App) => Cause::Deadline,
            Some(signal) if !is_of_the_stop(signal) => Cause::Signalled,
            _ if was_requested => Cause::Stopped,
            _ => Cause::Exited,
        };
        let code = match status.code() {
            _ if cause == Cause::Deadline => Signal::KILL.exit_code(),
            code if config.success.contains(&code) => 0,
            code => code,
        };
        let is_ctrl_c = status.signal() == Some(Signal::INT) && turn.place.terminal_group.is_some();
        Ending {
            code,
            cause,
            who,
            kind: programs::kind_of(who.name.as_bytes()),
            status,
            explanation: self
                .explanation(cause, status)
                .filter(|_| !is_ctrl_c && !roster.has_crashed(who.pid)),
            oom_kills: None,
            interrupted: is_ctrl_c
                && code == status.code()
                && turn.place.pid != 1
                && config.rehearse.is_none(),
            took: turn.now.saturating_sub(plan.began),
            deadline: plan.length,
        }
    }

    fn explanation(&self, cause: Cause, status: Status) -> Option<Explanation> {
        match (cause, status) {
            // As in a shell, a broken pipe needs none.
            (Cause::Signalled, Status::Killed { signal, core }) if signal != Signal::PIPE => {
                Some(match signal {
                    _ if signal.is_crash() || core => Explanation::Crashed { signal, core },
                    Signal::KILL => Explanation::Killed,
                    _ => Explanation::Stray(signal),
                })
            }
            (Cause::Exited, Status::Exited(code))
                if self.faults.is_some_and(|(_, childrens)| childrens > 0) =>
            {
                let signal = Signal(code.checked_sub(128)?);
                (signal == Signal::KILL || signal.is_crash()).then_some(Explanation::Relayed(signal))
            }
            _ => None,
        }
    }

    pub fn explain(&self, ending: Ending, findings: Findings, last_forwarded: Option<Signal>) -> Ending {
        let forwarded =
            ending.explanation.and(ending.status.signal()).filter(|&signal| last_forwarded == Some(signal));
        // A shell reports the OOM killer's victim as 137.
        let may_be_oom = findings.oom_kills.is_some_and(|kills| kills.lately)
            && ending.status.code() == Signal::KILL.exit_code()
            && ending.cause != Cause::Deadline;
        // The killer takes the largest process and leaves no name, so it took a child if only those touched that much.
        let half_of_peak = findings.oom_kills.map_or(0, |kills| kills.peak_pages / 2);
        let outlived_the_victim = ending.status.signal().is_some()
            && self.faults.is_some_and(|(own, childrens)| own < half_of_peak && childrens >= half_of_peak);
        let (cause, explanation) = match (may_be_oom, outlived_the_victim) {
            _ if findings.never_started => (Cause::ExecFailed, None),
            (true, true) => (ending.cause, Some(Explanation::KilledAfterOom)),
            (true, false) => (Cause::Oom, None),
            (false, _) => (ending.cause, forwarded.map(Explanation::Forwarded).or(ending.explanation)),
        };
        Ending { cause, explanation, oom_kills: findings.oom_kills, ..ending }
    }
}
