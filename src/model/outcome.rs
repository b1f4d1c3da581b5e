//! Whose status becomes drainit's: the table of exit codes.

use super::Model;
use super::ending::{Cause, Ending, Status};
use super::follow::Followed;
use super::job::Job;
use super::ledger::CALM;
use super::note::Note;
use super::process::Name;
use super::rehearsal;
use super::signal::Signal;
use crate::config::Scope;

impl Model<'_> {
    /// `seen` is COMMAND's place in the ledger, if the stop has looked at it.
    pub(super) fn command_exited(&mut self, status: Status, name: Option<Name>, seen: Option<usize>) {
        let seen_name = seen.map(|index| self.ledger.tree.processes[index].who.name);
        self.command.name = name.or(seen_name).unwrap_or(self.command.name);
        // However a wrapper was ended, it stands for an app that the stop signal ended.
        let ended = seen
            .map(|index| self.ledger.records[index])
            .is_some_and(|record| record.ended || record.killed && !self.stop.killed_app);
        // Without /proc, only its death shows that the dump was the kill.
        if self.stop.dumped && !self.stop.killed && status.signal() == self.config.dump_signal {
            (self.stop.killed, self.stop.killed_app) = (true, true);
            self.note(Note::Killed(self.unseen_survivor()));
        }
        self.command_status = Some(if ended { Status::killed_by(self.stop.signal) } else { status });

        self.job = Job::default();
        if seen.is_none() {
            self.note(Note::Exited { who: self.command, status: Some(status), at: self.now });
        }
        if self.config.follow && status == Status::Exited(0) && seen.is_none() {
            self.followed = Some(Followed::default());
            return self.look_soon();
        }
        // Ctrl-C ends dash before drainit can look through it.
        let interrupted = self.stop.by_terminal.is_some() && status.signal() == self.stop.by_terminal;
        self.stop.command_decides = self.stop.scope != Scope::Auto || seen.is_none() && !interrupted;
        // In a container it ends dash too, and what dash ran has had it.
        if !self.is_stopping()
            && status.signal() == Some(Signal::INT)
            && self.interrupted_at.is_some_and(|at| self.now < at + CALM)
        {
            self.stop.by_terminal = Some(Signal::INT);
        }
    }

    pub(super) fn conclude(&self) -> Ending {
        let (stop, config) = (&self.stop, self.config);
        let own = (self.command, self.command_status.unwrap_or(Status::killed_by(Signal::KILL)));
        let claimed = self.ledger.claims.best.map(|claim| (claim.who, claim.status));
        let (who, status) = match &self.followed {
            _ if stop.command_decides || self.command.pid == 0 => None,
            Some(followed) => followed.first_failure().or(claimed).or(followed.result()),
            None => claimed,
        }
        .unwrap_or(own);

        let requested = stop.request.is_some();
        let of_the_stop = |signal| {
            requested
                && [Some(stop.signal), Some(Signal::TERM), stop.request, stop.by_terminal]
                    .contains(&Some(signal))
        };
        let cause = match status.signal() {
            _ if self.command.pid == 0 && !config.command.is_empty() => Cause::ExecFailed,
            _ if stop.killed_app => Cause::Deadline,
            Some(signal) if !of_the_stop(signal) => Cause::Signalled,
            _ if requested => Cause::Stopped,
            _ => Cause::Exited,
        };
        let code = match status.code() {
            _ if cause == Cause::Deadline => Signal::KILL.exit_code(),
            code if config.success.contains(&code) => 0,
            code => code,
        };
        // As in a shell, a broken pipe and Ctrl-C need no explanation.
        let interrupted = status.signal() == Some(Signal::INT) && self.place.terminal_group.is_some();
        let ending = Ending {
            code,
            cause,
            who,
            status,
            needs_no_words: interrupted || status.signal() == Some(Signal::PIPE),
            interrupted: interrupted
                && code == status.code()
                && self.place.pid != 1
                && config.rehearse.is_none(),
            forwarded: self.forwarded,
            took: self.now.saturating_sub(stop.began),
            deadline: stop.length,
            rehearsal: None,
        };
        Ending {
            rehearsal: config.rehearse.map(|_| rehearsal::judge(&ending, stop, &self.ledger.claims)),
            ..ending
        }
    }
}
