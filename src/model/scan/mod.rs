//! What a scan reads, and of whom. `sys` and the simulator each supply the readings.

mod presume;
pub mod script;
mod sockets;
pub mod source;
mod taps;

use super::{classify, programs};
use crate::facts::action::Scan;
use crate::facts::process::{Asleep, Details, Family, Idling, Kind, Masks, Pid, Process, State, Stdin};
use crate::facts::progress::Role;
use crate::facts::signal::Signal;
use crate::facts::tree::{self, Tree};
use source::{ChannelEnd, Failed, Reading, Source};

/// More than a scan and the decisions on it can need. The heap's reserve always has room for a few.
const BYTES_PER_PROCESS: usize = 2048;
const FEW: usize = 128;

/// How many shells' scripts are searched for a trap.
const FEW_SCRIPTS: usize = 8;

pub fn read(source: &mut impl Source, own_pid: Pid, scan: &Scan) -> Reading<Tree> {
    let mut tree = read_shape(source, own_pid, scan)?;
    // Most trees show a handler somewhere, which saves the question.
    let shows_none = |process: &Process| (process.caught.0 | process.ignored.0 | process.blocked.0) == 0;
    if tree.living().next().is_some() && tree.all().all(|(_, it)| shows_none(it)) && source.hides_masks() {
        tree.indices().for_each(|index| tree[index].masks = Masks::Hidden);
    }
    mark_hooks(source, &mut tree, scan);
    for index in tree.indices() {
        // A fork has its parent's name, and may well ignore INT for reasons of its own.
        let parent = &tree[index];
        let is_own =
            |child: &Process| !child.was_put_in_background(parent) || child.who.name == parent.who.name;
        let has_own_child = tree.children(index).any(|(_, child)| is_own(child));
        tree[index].has_own_child = has_own_child;
    }
    read_details(source, &mut tree, scan)?;
    find_inherited_children(&mut tree);
    if let Some(signal) = scan.trapped {
        read_traps(source, &mut tree, signal);
    }
    if scan.bare_shells {
        find_bare_shells(source, &mut tree);
    }
    if let Some(index) = scan.script.and_then(|shell| tree.find(shell)) {
        let may_kill = may_have(source, tree[index].pid(), &[b"kill"]);
        tree[index].details.iter_mut().for_each(|details| details.may_kill = Some(may_kill));
    }
    if scan.taps {
        taps::read(source, &mut tree)?;
    }
    if scan.sockets {
        sockets::read(source, &mut tree)?;
    }
    read_pipes(source, &mut tree, scan)?;
    Ok(tree)
}

/// Below a script that is in the background itself, only the null stdin shows what was started with `&`.
fn find_inherited_children(tree: &mut Tree) {
    for index in tree.indices() {
        let is_inherited =
            |child: &Process| child.stdin() == Stdin::OwnNull && child.ignored.has(Signal::INT);
        let is_plain = tree[index].kind() == Kind::Other && !tree[index].caught.has(Signal::TERM);
        if is_plain && tree.children(index).all(|(_, child)| is_inherited(child)) {
            tree[index].has_own_child = false;
        }
    }
}

/// Shells catch INT for their own use, so only the script tells whether there is a trap on it.
fn read_traps(source: &mut impl Source, tree: &mut Tree, signal: Signal) {
    let shells = tree.living().filter(|(_, process)| process.is_shell() && process.caught.has(signal));
    for (index, pid) in Vec::from_iter(shells.take(FEW_SCRIPTS).map(|(index, shell)| (index, shell.pid()))) {
        let traps_request = source.script_passes(pid, &|text| script::sets_trap(text, signal));
        tree[index].details.iter_mut().for_each(|details| details.traps_request = traps_request);
    }
}

fn find_bare_shells(source: &mut impl Source, tree: &mut Tree) {
    let shells = tree.living().filter(|&(index, shell)| {
        shell.kind() == Kind::Shell(Family::Other)
            && shell.caught.has(Signal::TERM)
            && tree.has_children(index)
    });
    for index in Vec::from_iter(shells.take(FEW_SCRIPTS).map(|(index, _)| index)) {
        // zsh also has functions named TRAP..., and fish has them run on a signal.
        let is_bare = !may_have(source, tree[index].pid(), &[b"trap", b"TRAP", b"function"]);
        tree[index].details.iter_mut().for_each(|details| details.is_bare = is_bare);
    }
}

/// Whether a shell's script has one of these words, or can't be read in full.
fn may_have(source: &mut impl Source, shell: Pid, words: &[&[u8]]) -> bool {
    source.script_passes(shell, &|text| script::may_have(text, words))
        || !source.script_passes(shell, &script::is_script)
}

/// Who holds which pipe matters only if some process may be waiting for another through one.
fn read_pipes(source: &mut impl Source, tree: &mut Tree, scan: &Scan) -> Reading<()> {
    let may_wait = |process: &Process| {
        matches!(process.stdin(), Stdin::Pipe(_))
            || process.details.is_some()
                && (!process.taps.is_empty() || process.ignored.has(scan.stop_signal) && !process.is_shell())
    };
    if tree.partial || !tree.living().any(|(_, process)| may_wait(process)) {
        return Ok(());
    }
    for index in tree.indices() {
        let pid = tree[index].pid();
        let Some(details) = &mut tree[index].details else { continue };
        for end in source.channel_ends(pid)?.into_iter().filter(|end| !end.channel.is_socket) {
            if end.is_for_writing { &mut details.writes } else { &mut details.reads }.push(end.channel.inode);
        }
    }
    Ok(())
}

fn read_shape(source: &mut impl Source, own_pid: Pid, scan: &Scan) -> Reading<Tree> {
    let mut pids = source.pids()?;
    let sample = scan.sample.zip(scan.command).filter(|&(ends, _)| pids.len() > 2 * ends);
    if let Some((ends, command)) = sample {
        // Pids wrap around, so age is counted from COMMAND's.
        let (oldest, count, mut places) = (pids.partition_point(|&pid| pid < command), pids.len(), 0..);
        pids.retain(|_| {
            places.next().is_some_and(|at| !(ends..count - ends).contains(&((at + count - oldest) % count)))
        });
    }
    // Running out of memory later would be fatal, and giving up here is not.
    if pids.len() > FEW {
        let mut room = Vec::<u8>::new();
        room.try_reserve_exact(pids.len() * BYTES_PER_PROCESS).or(Err(Failed))?;
        std::hint::black_box(room);
    }
    let mut processes = Vec::with_capacity(pids.len());
    for pid in pids {
        processes.extend(source.process(pid, false)?);
    }
    // A parent that exited during the pass has left its children to another by now.
    for at in (0..processes.len()).filter(|_| sample.is_none()) {
        let (pid, parent) = (processes[at].pid(), processes[at].parent);
        let parent_lives = tree::position(&processes, parent).is_some_and(|at| processes[at].is_alive());
        if ![0, own_pid].contains(&parent)
            && !parent_lives
            && let Some(again) = source.process(pid, false)?
        {
            processes[at] = again;
        }
    }
    let mut tree = Tree::new(own_pid, processes);
    tree.partial = sample.is_some();
    Ok(tree)
}

/// A hook's descendant has its session or its parent, or else the mark in its environment.
fn mark_hooks(source: &mut impl Source, tree: &mut Tree, scan: &Scan) {
    let Some(session) = scan.hook_session else { return };
    let is_reused = !scan.hook_runs && tree.find(session).is_some_and(|leader| tree[leader].is_alive());
    for index in tree.indices() {
        let process = &tree[index];
        tree[index].hook = match tree.parent(index) {
            _ if process.session == session && !is_reused => true,
            Some(parent) => tree[parent].hook,
            None => Some(process.pid()) != scan.command && source.has_hook_mark(process.pid()),
        };
    }
}

/// Parents come first: they may be shells, and little below an app needs describing. Then come those
/// with a handler, then the rest, youngest first, since that one is a script's foreground command.
fn read_details(source: &mut impl Source, tree: &mut Tree, scan: &Scan) -> Reading<()> {
    let mut allowance = scan.details;
    let mut describe_within_limit = |source: &mut _, tree: &mut Tree, index: usize| {
        tree.partial |= allowance == 0;
        let Some(left) = allowance.checked_sub(1) else { return Ok(()) };
        allowance = left;
        describe(source, tree, index, scan)
    };
    let mut matters = vec![false; tree.indices().len()];
    let mut leaves = Vec::new();
    for index in tree.indices() {
        let is_app = |parent: &Process| {
            parent.details.is_some() && classify::role(parent, scan.stop_signal) == Role::App
        };
        let parent = tree.parent(index);
        matters[index] =
            tree[index].is_alive() && !tree[index].hook && parent.is_none_or(|parent| matters[parent]);
        // An app may be a launcher that passes the signal on to a script's trap.
        if let Some(app) = parent.filter(|&parent| matters[index] && is_app(&tree[parent])) {
            let may_be_script = tree[index].caught.has(Signal::TERM)
                && tree.has_children(index)
                && tree.children(app).nth(1).is_none();
            matters[index] = scan.taps
                && may_be_script
                && programs::kind_of(&source.command_line(tree[index].pid())?).is_shell();
        }
        match (matters[index], tree.has_children(index)) {
            (true, true) => describe_within_limit(source, tree, index)?,
            (true, false) => leaves.push((index, tree[index].handles(scan.stop_signal))),
            (false, _) => {}
        }
    }
    for with_handler in [true, false] {
        for &(index, _) in leaves.iter().rev().filter(|&&(_, has_handler)| has_handler == with_handler) {
            describe_within_limit(source, tree, index)?;
        }
    }
    Ok(())
}

fn describe(source: &mut impl Source, tree: &mut Tree, index: usize, scan: &Scan) -> Reading<()> {
    let (pid, process) = (tree[index].pid(), &mut tree[index]);
    let mut command_line = source.command_line(pid)?;
    if let Some(programs_own) = programs::emulated(&command_line) {
        (command_line, process.masks) = (programs_own, process.masks.max(Masks::Emulated));
    }
    // A shell's fork has the shell's handlers until it executes the program, so they are read after its name.
    if let Some(again) = source.process(pid, scan.real_time)?.filter(|again| again.id() == process.id()) {
        (process.who, process.state, process.status) = (again.who, again.state, again.status);
        (process.blocked, process.ignored, process.caught) = (again.blocked, again.ignored, again.caught);
    }
    let kind =
        programs::kind_of(if command_line.is_empty() { process.who.name.as_bytes() } else { &command_line });
    let unreadable = Details { stdin: Stdin::Unreadable, ..Details::default() };
    process.details = Some(Box::new(Details {
        kind,
        waits_for: programs::waits_for(kind, &command_line),
        ..source.details(process)?.unwrap_or(unreadable)
    }));
    if process.masks != Masks::Shown {
        presume::masks(source, tree, index, scan.command);
    }
    read_activity(source, &mut tree[index], scan)
}

/// The details that depend on its kind and its handlers.
fn read_activity(source: &mut impl Source, process: &mut Process, scan: &Scan) -> Reading<()> {
    let (pid, kind) = (process.pid(), process.kind());
    let Some(details) = &mut process.details else { return Ok(()) };
    if process.state == State::Stopped {
        details.pending = source.pending(pid)?;
    }
    let at_work = process.state != State::Sleeping || details.asleep == Asleep::OnFullPipe;
    match kind {
        Kind::Shell(_) if process.caught.has(Signal::TERM) || process.caught.has(scan.stop_signal) => {
            details.write_count = source.write_count(pid)?;
        }
        _ if kind.is_shell() || process.caught.has(scan.stop_signal) => {}
        Kind::Idler(Idling::FollowsFiles) => {
            details.unread += source.unread_in_files(pid)?;
            details.behind = at_work || details.unread > 0;
        }
        _ if at_work => {
            let reads_a_pipe = |end: &ChannelEnd| !end.channel.is_socket && !end.is_for_writing;
            details.behind = kind.is_idler() || source.channel_ends(pid)?.iter().any(reads_a_pipe);
        }
        _ => {}
    }
    Ok(())
}
