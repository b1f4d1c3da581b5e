//! Who was still there at the deadline, and why.

use super::Time;
use super::delivery::Verdict;
use super::ledger::Ledger;
use super::process::{Asleep, Role, State, Who};
use super::signal::Signal;
use super::stop::Stop;
use std::time::Duration;

/// A report names this many processes and counts the rest.
pub const NAMED: usize = 10;

#[derive(Clone, Copy, Debug)]
pub struct Survivor {
    pub who: Who,
    /// Unknown without /proc.
    pub state: Option<State>,
    /// Since it was told, or else since the stop began.
    pub had: Duration,
    /// What it was sent, or would have been.
    pub signal: Signal,
    pub why: Why,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Why {
    Working,
    Ignores,
    /// It has no handler for a signal that does nothing by default.
    Unmoved,
    /// It waits for room in a pipe.
    OutputBlocked,
    Refused,
    /// A shell's trap was run or is waiting to, and the shell is still there.
    Trap,
    /// The same, and the shell has started something since.
    TrapCarriesOn,
    ShellIgnores,
    AlreadyStopping,
    /// The rest never got the signal.
    Owned(Who),
    Background(Who),
    Job(Who),
    Orphan,
    Reader,
    WaitedForOthers,
    Unseen,
}

/// The survivors, those that explain the most first.
pub(super) fn survivors(ledger: &Ledger, stop: &Stop, now: Time) -> Vec<Survivor> {
    let tree = &ledger.tree;
    let mut started_more = vec![false; tree.processes.len()];
    for (index, _) in tree.living().filter(|&(index, _)| ledger.records[index].newcomer) {
        tree.parents[index].into_iter().for_each(|parent| started_more[parent] = true);
    }
    let survivors = tree.living().map(|(index, _)| survivor(ledger, index, started_more[index], stop, now));
    let bystander =
        |survivor: &Survivor| matches!(survivor.why, Why::WaitedForOthers | Why::Reader | Why::Orphan);
    let (bystanders, mut culprits): (Vec<_>, Vec<_>) = survivors.partition(bystander);
    culprits.extend(bystanders);
    culprits
}

pub(super) fn survivor(
    ledger: &Ledger,
    index: usize,
    started_more: bool,
    stop: &Stop,
    now: Time,
) -> Survivor {
    let (tree, process) = (&ledger.tree, &ledger.tree.processes[index]);
    let record = &ledger.records[index];
    let told = record.told;
    let (signal, since) = told.unwrap_or((stop.signal, stop.began));
    let parent = tree.parents[index].map(|parent| tree.processes[parent].who);
    let why = match (told, record.role, record.verdict, parent) {
        _ if record.refused => Why::Refused,
        (Some(_), Role::Trap, ..) if process.ignored.has(signal) => Why::ShellIgnores,
        (Some(_), Role::Trap, ..) if started_more => Why::TrapCarriesOn,
        (Some(_), Role::Trap, ..) => Why::Trap,
        (Some(_), ..) if process.ignored.has(signal) && !process.caught.has(signal) => {
            let handled_once = record.caught_before.has(signal);
            if handled_once { Why::Working } else { Why::Ignores }
        }
        _ if process.asleep() == Asleep::OnFullPipe => Why::OutputBlocked,
        (Some(_), ..)
            if !signal.is_fatal() && !process.handles(signal) && !record.caught_before.has(signal) =>
        {
            Why::Unmoved
        }
        (Some(_), ..) => Why::Working,
        (.., Verdict::AlreadyStopping | Verdict::ProbablyStopping, _) => Why::AlreadyStopping,
        (.., Verdict::Reader | Verdict::Flushing, _) => Why::Reader,
        _ if record.reached => Why::WaitedForOthers,
        (.., Verdict::Background, Some(shell)) => Why::Background(shell),
        (.., Verdict::Job, Some(shell)) => Why::Job(shell),
        (.., Some(parent)) => Why::Owned(parent),
        (.., None) => Why::Orphan,
    };
    Survivor { who: process.who, state: Some(process.state), had: now.saturating_sub(since), signal, why }
}

/// Who gets `--dump-signal`: the apps that handle it, or if none does, those that were told to stop.
pub(super) fn to_dump(ledger: &Ledger, signal: Signal) -> Vec<usize> {
    let apps = || {
        ledger
            .tree
            .living()
            .filter(|&(index, _)| matches!(ledger.records[index].role, Role::App | Role::Plain))
    };
    let any_handles = apps().any(|(_, process)| process.caught.has(signal));
    let chosen = apps().filter(|&(index, process)| match any_handles {
        true => process.caught.has(signal),
        false => ledger.records[index].told.is_some() || ledger.records[index].verdict == Verdict::Background,
    });
    chosen.map(|(index, _)| index).collect()
}
