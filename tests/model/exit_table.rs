//! The documented table of exit codes, judged from what really happened in the simulated kernel.

use crate::sim::supervisor::Run;
use crate::sim::*;
use drainit::config::Scope;
use drainit::model::Time;
use drainit::model::ending::Cause;
use drainit::model::note::Note;
use drainit::model::process::{Kind, Stdin};

pub fn is_followed(run: &Run) -> bool {
    let Some((_, ending)) = run.ending() else { return true };
    let requested = run.began().is_some_and(|(_, requested)| requested);
    // The app was killed at the deadline of a requested stop. `no_silent_kill` ties the note to the kill.
    let killed = run.notes().any(|(_, note)| matches!(note, Note::Killed(_)));
    if ending.cause == Cause::Deadline {
        return killed && requested && run.deadline_kills() && ending.code == 137;
    }
    let or_success = |code| if run.config.success.contains(&code) { 0 } else { code };
    codes(run).into_iter().map(or_success).any(|code| code == ending.code)
}

/// One code where the table is exact, and several where a race decides.
fn codes(run: &Run) -> Vec<u8> {
    let Some(command) = run.command() else { return Vec::from_iter(run.world.command.clone().err()) };
    let own = command.death.map_or(137, |(_, status)| status.code());
    let signalling = run.signalling_began().unwrap_or(Time::MAX);
    let by_itself = command.reaped.is_some_and(|at| at < signalling) && own != 130;
    let told =
        run.got(0).any(|it| it.handled && !it.passed_on && it.kind == Kind::Other && it.signal != USR2);

    if run.config.follow && own == 0 {
        any_code(run)
    } else if by_itself || told || run.config.scope != Scope::Auto {
        vec![own]
    } else {
        looked_through(run).unwrap_or_else(|| any_code(run))
    }
}

/// Where the table is silent the code is still some process's, and never a hook's.
fn any_code(run: &Run) -> Vec<u8> {
    let of_the_tree = run.kernel.tasks.iter().filter(|task| !task.hook);
    let codes = of_the_tree.map(|task| task.death.map_or(137, |(_, status)| status.code()));
    codes.chain(stop_signal_code(run)).collect()
}

fn stop_signal_code(run: &Run) -> Option<u8> {
    run.notes().find_map(|(_, note)| match note {
        Note::Signalling(signal) => Some(signal.exit_code()),
        _ => None,
    })
}

/// COMMAND was a wrapper, and below it were only wrappers, loggers, and apps that drainit stopped.
fn looked_through(run: &Run) -> Option<Vec<u8>> {
    let (tasks, signalling) = (&run.kernel.tasks, run.signalling_began()?);
    // A rehearsal makes its own request, so any event is one that interferes.
    let is_undisturbed = run.world.events.len() + usize::from(run.config.rehearse.is_some()) <= 1;
    if !run.was_frozen(0) || run.failed_looks > 0 || !is_undisturbed || run.killed().next().is_some() {
        return None;
    }
    let mut apps: Vec<(usize, Time, u8)> = Vec::new();
    for (index, task) in tasks.iter().enumerate().filter(|(_, task)| !task.hook && task.name != "stranger") {
        let (died, status) = task.death?;
        let told = run.got(index).any(|it| it.handled && it.kind == Kind::Other && it.signal != USR2);
        let is_worker = task.name == "worker"
            && task.creator.is_some_and(|master| apps.iter().any(|&(app, ..)| app == master));
        let is_wrapper = run.was_frozen(index)
            && (task.is_shell() || task.name == "time" && !task.ignored.has(INT))
            && !task.caught.has(TERM);
        let is_extra = matches!(task.name, "tee" | "tail" | "sh2" | "su") || is_worker;
        // The table does not rank daemons, or say when the end of a pipeline is more than a logger.
        let is_daemon = task.session != tasks[0].session
            || task
                .creator
                .is_some_and(|it| tasks[it].death.is_some_and(|(at, _)| at < signalling && at < died));
        // One that was only starting may be taken for a short job that happened to end.
        let is_starting = told && task.born + run.slack() > signalling;
        if is_daemon || is_starting || task.name == "app" && matches!(task.stdin, Stdin::Pipe(_)) {
            return None;
        } else if told && task.name == "app" && task.creator.is_some_and(|it| tasks[it].name != "app") {
            apps.push((index, died, status.code()));
        } else if !(is_extra || task.reaped? < signalling || is_wrapper) {
            return None;
        }
    }
    // The first code that is neither 0 nor that of the stop signal, else the oldest app's.
    let usual = [Some(0), Some(TERM.exit_code()), stop_signal_code(run)];
    let failures = || apps.iter().filter(|&&(.., code)| !usual.contains(&Some(code)));
    let Some(first) = failures().map(|&(_, died, _)| died).min() else {
        // An app behind `su` may count as old as its `su`.
        let oldest = if tasks.iter().any(|task| task.name == "su") { apps.len() } else { 1 };
        return (!apps.is_empty()).then(|| apps.iter().take(oldest).map(|&(.., code)| code).collect());
    };
    // Exits between two looks can't be put in order.
    let tie = first + run.slack() + ms(20).max(run.world.look_cost * 100);
    Some(failures().filter(|&&(_, died, _)| died <= tie).map(|&(.., code)| code).collect())
}
