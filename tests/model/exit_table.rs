//! The documented table of exit codes, judged from what really happened in the simulated kernel.

use crate::properties::Finding;
use crate::sim::kernel::{Parent, Task};
use crate::sim::supervisor::{Delivery, Run};
use crate::sim::*;
use drainit::config::Scope;
use drainit::facts::Time;
use drainit::facts::ending::Cause;
use drainit::facts::note::Note;
use drainit::facts::process::{Kind, Stdin};
use drainit::facts::progress::{Hold, Progress};

/// It counts as excused where the table names no single code, though the code must still be an app's.
pub fn judge(run: &Run) -> Finding {
    let Some((_, ending)) = run.ending() else { return Finding::Excused };
    let requested = run.began().is_some_and(|(_, requested)| requested);
    // The app was killed at the deadline of a requested stop. `no_silent_kill` ties the note to the kill.
    let killed = run.notes().any(|(_, note)| matches!(note, Note::Killed(_)));
    if ending.cause == Cause::Deadline {
        return (killed && requested && run.deadline_kills() && ending.code == 137).into();
    }
    let or_success = |code| if run.config.success.contains(&code) { 0 } else { code };
    let is_among = |codes: Vec<u8>| codes.into_iter().map(or_success).any(|code| code == ending.code);
    match by_the_table(run) {
        Some(codes) => is_among(codes).into(),
        None if is_among(of_any_app(run)) => Finding::Excused,
        None => Finding::Broken,
    }
}

fn code(task: &Task) -> u8 {
    task.death.map_or(137, |(_, status)| status.code())
}

/// One code, or several where a race decides.
fn by_the_table(run: &Run) -> Option<Vec<u8>> {
    let Some(command) = run.command() else { return Some(Vec::from_iter(run.world.command.clone().err())) };
    let (own, signalling) = (code(command), run.signalling_began().unwrap_or(Time::MAX));
    let is_unasked = run.began().is_some_and(|(_, requested)| !requested);
    let by_itself = is_unasked || command.reaped.is_some_and(|at| at < signalling) && own != 130;
    let is_told = |it: &Delivery| it.handled && !it.passed_on && it.kind == Kind::Other && it.signal != USR2;
    // A script's own trap decides how it exits, unless it may only pass on the code of a wrapper that drainit ended.
    let is_frozen_child = |index: usize| run.kernel.tasks[index].creator == Some(0) && run.was_frozen(index);
    let by_its_trap = command.is_shell()
        && !([143, 137].contains(&own) && (0..run.kernel.tasks.len()).any(is_frozen_child))
        && command.in_handler
        && command.death.is_some_and(|(_, status)| status.signal().is_none());
    match () {
        _ if run.config.follow && own == 0 => None,
        _ if by_itself || by_its_trap || run.config.scope != Scope::Auto => Some(vec![own]),
        _ if left_heirs(run, 0) => None,
        _ if run.got(0).any(is_told) => Some(vec![own]),
        _ => looked_through(run),
    }
}

/// The stop signal ended a program that had children, and they decide in its place.
fn left_heirs(run: &Run, index: usize) -> bool {
    let task = &run.kernel.tasks[index];
    let is_child = |child: &Task| child.creator == Some(index) && child.session == task.session;
    !task.is_shell()
        && [Some(TERM.exit_code()), stop_signal_code(run)].contains(&Some(code(task)))
        && run.kernel.tasks.iter().any(is_child)
}

/// Never the code of a hook, a logger, a frozen wrapper, a killed leftover, or what ended before the stop.
fn of_any_app(run: &Run) -> Vec<u8> {
    let (tasks, signalling) = (&run.kernel.tasks, run.signalling_began().unwrap_or_default());
    let is_app = |&(index, task): &(usize, &Task)| {
        let is_helper = task.kind.is_idler() || ["sh2", "stranger"].contains(&task.name) || task.hook;
        let was_ended = run.was_frozen(index) && !task.caught.has(TERM) && task.kind != Kind::Host;
        let was_killed = run.killed().any(|kill| kill.task == index);
        let had_ended = task.reaped.is_some_and(|at| at < signalling);
        !(is_helper || was_ended || was_killed || had_ended) || run.config.follow && !task.hook
    };
    let apps = tasks.iter().enumerate().filter(is_app).map(|(_, task)| code(task));
    // COMMAND's own stands in where no app that drainit stopped has left a status.
    let has_claim = |(index, task): (usize, &Task)| {
        let was_stopped = run
            .got(index)
            .any(|it| it.handled && it.kind == Kind::Other && it.signal != USR2 && !it.passed_on);
        was_stopped
            && !left_heirs(run, index)
            && task.born + run.slack() < signalling
            && task.name == "app"
            && task.parent == Parent::Drainit
            && task.reaped.is_some()
            && code(task) != 137
    };
    let is_claimed = run.failed_scans == 0
        && tasks.iter().enumerate().any(has_claim)
        && tasks[0].reaped >= Some(signalling);
    let stand_ins = [code(&tasks[0])].into_iter().chain(stop_signal_code(run)).filter(|_| !is_claimed);
    apps.chain(stand_ins).collect()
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
    if !run.was_frozen(0) || run.failed_scans > 0 || !is_undisturbed || run.killed().next().is_some() {
        return None;
    }
    let is_helper =
        |note: &Note| matches!(note, Note::Decided { progress: Progress::Held(Hold::Helper), .. });
    if run.notes().any(|(_, note)| is_helper(note)) {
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
        if is_daemon
            || is_starting
            || told && left_heirs(run, index)
            || task.name == "app" && matches!(task.stdin, Stdin::Pipe(_))
        {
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
    let tie = first + run.slack() + ms(20).max(run.world.scan_cost * 100);
    Some(failures().filter(|&&(_, died, _)| died <= tie).map(|&(.., code)| code).collect())
}
