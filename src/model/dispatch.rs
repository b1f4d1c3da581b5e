//! Turns the verdicts of `delivery` into signals.

use super::Time;
use super::delivery::{self, Moment, Verdict};
use super::event::{Action, Target};
use super::foreground::{in_foreground, latest_commands};
use super::ledger::{CALM, Ledger};
use super::process::{Pid, Role, State};
use super::record::Record;
use super::signal::Signal;
use std::mem;

impl Ledger {
    /// Applies the delivery rule to the last snapshot.
    pub fn deliver(&mut self, mut moment: Moment, out: &mut Vec<Action>) {
        if self.calm_at.is_none() && !self.living().any(|(.., record)| record.is_stopping_app()) {
            self.calm_at = Some(moment.now + CALM);
        }
        moment.calm = self.calm_at.is_some_and(|at| moment.now >= at);
        moment.under_way = self.under_way;

        let verdicts = delivery::decide(&self.tree, &self.records, &moment);
        let is_latest = latest_commands(&self.tree);
        for step in 0..self.tree.top_down.len() {
            let index = self.tree.top_down[step];
            if let Some(parent) = self.tree.parents[index] {
                self.place_under_trap(index, parent, verdicts[parent], is_latest[index]);
            }
            self.carry_out(index, verdicts[index], moment.now, out);
            self.explain(index, verdicts[index], out);
        }
    }

    fn place_under_trap(&mut self, index: usize, parent: usize, parents_verdict: Verdict, is_latest: bool) {
        let (above, record) = (self.records[parent], &mut self.records[index]);
        record.background |= above.background;
        if above.role == Role::Trap && matches!(parents_verdict, Verdict::Tell(_)) {
            record.foreground =
                in_foreground(&self.tree.processes[parent], &self.tree.processes[index], is_latest);
            record.background = !record.foreground;
        }
    }

    fn carry_out(&mut self, index: usize, verdict: Verdict, now: Time, out: &mut Vec<Action>) {
        use Verdict::*;
        let (process, record, target) =
            (&self.tree.processes[index], &mut self.records[index], self.tree.target(index));
        let mut send = |signal| out.push(Action::Send(target, signal, None));
        let is_stopped = record.frozen || process.state == State::Stopped;
        record.frozen = matches!(verdict, Freeze | Frozen) || record.frozen && verdict == Unknown;
        record.waited_for_app |= !record.reached && self.ended_rank.is_some();
        record.reached |=
            !matches!(verdict, Outside | Unknown | Owned | Foreground | Job | Background | Orphan);
        record.reads |= matches!(verdict, Reader | Flushing);

        match verdict {
            Freeze => _ = record.frozen_since.get_or_insert(now),
            Flushing => _ = record.flushing_since.get_or_insert(now),
            CatchingUp => _ = record.catching_up_since.get_or_insert(now),
            _ => {}
        }
        match verdict {
            Freeze => send(Signal::STOP),
            // Frozen in the moment when it blocks signals around a fork, it would run on after CONT.
            End if process.survives(Signal::TERM) || process.blocked.has(Signal::TERM) => send(Signal::KILL),
            End => [Signal::TERM, Signal::CONT].into_iter().for_each(send),
            Tell(signal) if is_stopped => [signal, Signal::CONT].into_iter().for_each(send),
            Tell(signal) => send(signal),
            // These must run to finish. `su` suspends itself when its child is frozen, and would
            // continue that child, so it is left until it has none and is `Last`.
            Reader | Flushing | Last | CatchingUp | AlreadyStopping | ProbablyStopping if is_stopped => {
                send(Signal::CONT)
            }
            _ => {}
        }
        match verdict {
            Tell(signal) => self.mark_told(index, signal, now),
            End => self.mark_ended(index, now),
            _ => {}
        }
    }

    fn mark_ended(&mut self, index: usize, now: Time) {
        self.mark_told(index, Signal::TERM, now);
        self.records[index].ended = true;
    }

    /// Ends the wrappers that are frozen, for when the tree can no longer be read.
    pub fn end_frozen(&mut self, now: Time, out: &mut Vec<Action>) {
        for index in 0..self.records.len() {
            if mem::take(&mut self.records[index].frozen) && !self.records[index].reaped {
                let process = &self.tree.processes[index];
                out.push(Action::Send(
                    Target::Descendant(process.pid(), process.started),
                    Signal::KILL,
                    None,
                ));
                self.mark_ended(index, now);
            }
        }
    }

    /// Whether the next look should come at once.
    pub fn is_unsettled(&self) -> bool {
        self.tree.partial || self.living().any(|(.., record)| record.verdict == Verdict::Freeze)
    }

    /// Most waits end with an exit, which wakes drainit by itself. These don't.
    pub fn awaits_what_no_event_tells(&self) -> bool {
        use Verdict::*;
        self.living().any(|(index, _, record)| {
            let is_deep = self.tree.parents[index].is_some();
            matches!(record.verdict, Outside | Reader | Flushing | CatchingUp)
                || record.role == Role::Trap && record.told.is_some()
                || record.frozen && is_deep
        })
    }

    /// When a rule next acts by the clock.
    pub fn next_moment(&self, moment: &Moment) -> Option<Time> {
        use Verdict::*;
        let waits = |(.., record): (_, _, &Record)| {
            matches!(record.verdict, Foreground | ProbablyStopping | Job | Last | Frozen)
        };
        let next =
            [2, 3].into_iter().filter_map(|quarters| moment.quarter(quarters)).find(|&at| at > moment.now);
        next.filter(|_| self.living().any(waits))
    }

    /// The processes whose exit moves the stop on, and raises no SIGCHLD in drainit.
    pub fn awaited(&self) -> impl Iterator<Item = Pid> {
        let awaited = self.living().filter(|&(index, _, record)| {
            let is_due = record.reached && record.role != Role::Wrapper && record.verdict != Verdict::Last;
            is_due && self.tree.parents[index].is_some()
        });
        awaited.map(|(_, process, _)| process.pid())
    }
}
