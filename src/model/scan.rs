//! What a scan reads, and of whom. `sys` and the simulator each supply the readings.

use super::{classify, programs};
use crate::facts::action::Scan;
use crate::facts::process::{Asleep, Details, Idling, Kind, Pid, Process, State, Stdin};
use crate::facts::progress::Role;
use crate::facts::signal::Signal;
use crate::facts::tree::{self, Tree};

/// More than a scan and the decisions on it can need. The heap's reserve always has room for a few.
const BYTES_PER_PROCESS: usize = 2048;
const FEW: usize = 128;

/// The scan can't go on: /proc is of no use, memory is short, or its time is up.
pub struct Failed;

pub type Reading<T> = Result<T, Failed>;

/// /proc. An answer of `None` means that the process is gone, or is not drainit's to read.
pub trait Source {
    /// Every process but drainit's own, in pid order.
    fn pids(&mut self) -> Reading<Vec<Pid>>;
    /// Its sets of signals end at 31, unless `real_time` is asked for.
    fn process(&mut self, pid: Pid, real_time: bool) -> Reading<Option<Process>>;
    /// Its start. It is empty while the process executes a program or exits.
    fn command_line(&mut self, pid: Pid) -> Reading<Vec<u8>>;
    /// Where it sleeps and what its stdin is.
    fn details(&mut self, process: &Process) -> Reading<Option<Details>>;
    /// For a shell: its stack pointer in the system call where it sleeps.
    fn waiting_at(&mut self, pid: Pid) -> Reading<Option<u64>>;
    fn naps(&mut self, pid: Pid) -> Reading<Option<u64>>;
    fn written_pipes(&mut self, pid: Pid) -> Reading<Vec<u64>>;
    fn reads_a_pipe(&mut self, pid: Pid) -> Reading<bool>;
    /// How far the files that it reads have grown past its place in them.
    fn unread_in_files(&mut self, pid: Pid) -> Reading<u64>;
    fn has_hook_mark(&mut self, pid: Pid) -> bool;
}

pub fn read(source: &mut impl Source, own_pid: Pid, scan: &Scan) -> Reading<Tree> {
    let mut tree = read_shape(source, own_pid, scan)?;
    mark_hooks(source, &mut tree, scan);
    read_details(source, &mut tree, scan)?;

    let has = |tree: &Tree, role| {
        tree.living().any(|(_, process)| classify::role(process, scan.stop_signal) == role)
    };
    let counts_naps = scan.saw_trap || has(&tree, Role::Trap);
    let has_pipes =
        !tree.partial && tree.living().any(|(_, process)| matches!(process.stdin(), Stdin::Pipe(_)));
    for index in tree.indices() {
        let (pid, role) = (tree[index].pid(), classify::role(&tree[index], scan.stop_signal));
        let Some(details) = &mut tree[index].details else { continue };
        if counts_naps && role == Role::App {
            details.naps = source.naps(pid)?;
        }
        if has_pipes {
            details.writes = source.written_pipes(pid)?;
        }
    }
    Ok(tree)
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

/// Parents come first: they may be shells, and nothing below an app needs describing. Then come those
/// with a handler, then the rest, youngest first, since that one is a script's foreground command.
fn read_details(source: &mut impl Source, tree: &mut Tree, scan: &Scan) -> Reading<()> {
    let mut allowance = scan.details;
    let mut describe_within_limit = |tree: &mut Tree, index: usize| {
        tree.partial |= allowance == 0;
        let Some(left) = allowance.checked_sub(1) else { return Ok(()) };
        allowance = left;
        describe(source, &mut tree[index], scan)
    };
    let mut matters = vec![false; tree.indices().len()];
    let mut leaves = Vec::new();
    for index in tree.indices() {
        let is_app = |parent: &Process| {
            parent.details.is_some() && classify::role(parent, scan.stop_signal) == Role::App
        };
        matters[index] = tree[index].is_alive()
            && !tree[index].hook
            && tree.parent(index).is_none_or(|parent| matters[parent] && !is_app(&tree[parent]));
        match (matters[index], tree.has_children(index)) {
            (true, true) => describe_within_limit(tree, index)?,
            (true, false) => leaves.push((index, tree[index].handles(scan.stop_signal))),
            (false, _) => {}
        }
    }
    for with_handler in [true, false] {
        for &(index, _) in leaves.iter().rev().filter(|&&(_, has_handler)| has_handler == with_handler) {
            describe_within_limit(tree, index)?;
        }
    }
    Ok(())
}

fn describe(source: &mut impl Source, process: &mut Process, scan: &Scan) -> Reading<()> {
    let pid = process.pid();
    let command_line = source.command_line(pid)?;
    // A shell's fork has the shell's handlers until it executes the program, so they are read after its name.
    if let Some(again) = source.process(pid, scan.real_time)?.filter(|again| again.id() == process.id()) {
        (process.who, process.state) = (again.who, again.state);
        (process.blocked, process.ignored, process.caught) = (again.blocked, again.ignored, again.caught);
    }
    let kind =
        programs::kind_of(if command_line.is_empty() { process.who.name.as_bytes() } else { &command_line });
    let readable = source.details(process)?;
    let is_readable = readable.is_some();
    let mut details =
        Details { kind, ..readable.unwrap_or(Details { stdin: Stdin::Unreadable, ..Details::default() }) };

    let at_work = process.state != State::Sleeping || details.asleep == Asleep::OnFullPipe;
    match kind {
        Kind::Shell { .. } if is_readable && process.caught.has(Signal::TERM) => {
            details.waiting_at = source.waiting_at(pid)?
        }
        Kind::Shell { .. } => {}
        _ if process.caught.has(scan.stop_signal) => {}
        Kind::Idler(Idling::FollowsFiles) => {
            details.unread += source.unread_in_files(pid)?;
            details.behind = at_work || details.unread > 0;
        }
        _ => details.behind = at_work && (kind.is_idler() || source.reads_a_pipe(pid)?),
    }
    process.details = Some(details);
    Ok(())
}
