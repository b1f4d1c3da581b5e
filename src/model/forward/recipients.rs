//! Who gets a signal that requests no stop, such as HUP for a reload, under `--scope auto`.

use crate::facts::process::{Pid, Process, State};
use crate::facts::progress::Role;
use crate::facts::signal::Signal;
use crate::facts::tree::Tree;
use crate::model::classify;

type Test<'a> = &'a dyn Fn(&Process) -> bool;

/// One that is just waking from `sigwait` shows no sign that it takes signals.
fn may_be_waking(process: &Process) -> bool {
    process.kind().may_be_app() && process.state == State::Running
}

/// Whether a signal goes past this process to those below it.
fn passes_through(process: &Process, signal: Signal) -> bool {
    match classify::role(process, Signal::TERM) {
        Role::Host => true,
        _ if may_be_waking(process) => false,
        Role::Wrapper | Role::Trap | Role::Idler => !process.handles(signal),
        Role::App | Role::Plain => false,
    }
}

/// If nothing takes the signal, COMMAND gets it.
pub fn of(tree: &Tree, command: Option<Pid>, signal: Signal) -> Vec<usize> {
    let command = command.and_then(|pid| tree.find(pid));
    if command.is_some_and(|index| !passes_through(&tree[index], signal)) {
        return Vec::from_iter(command);
    }
    // An app under `nohup` takes HUP by ignoring it, as it would without the shell.
    let takes = |process: &Process| {
        process.handles(signal) || process.survives(signal) && process.kind().may_be_app()
    };
    // The app may have left COMMAND's tree, as it does behind `startup.sh; tail -f log`.
    let searches: [(bool, Test); 3] = [(true, &takes), (false, &takes), (true, &may_be_waking)];
    let mut found = searches.into_iter().map(|(below_command, test)| {
        takers(tree, signal, &|root| (Some(root) == command) == below_command, test)
    });
    found.find(|found| !found.is_empty()).unwrap_or_else(|| {
        let roots = tree.living().map(|(index, _)| index).filter(|&index| tree.parent(index).is_none());
        roots.filter(|&root| command.is_none_or(|command| command == root)).collect()
    })
}

fn takers(tree: &Tree, signal: Signal, from_root: &dyn Fn(usize) -> bool, takes: Test) -> Vec<usize> {
    let mut open = vec![false; tree.indices().len()];
    let mut found = Vec::new();
    for (index, process) in tree.living() {
        if !tree.parent(index).map_or_else(|| from_root(index), |parent| open[parent]) {
            continue;
        }
        open[index] = passes_through(process, signal);
        let resumes = signal == Signal::CONT && process.state == State::Stopped;
        if resumes || takes(process) && !open[index] {
            found.push(index);
        }
    }
    found
}
