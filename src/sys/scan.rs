//! Reading the process tree from /proc.
//!
//! One pass over `/proc/*/stat` gives the shape. `children` files would be per
//! thread, are missing from some kernels, and skip processes while others exit.

use super::files::numbered_entries;
use super::procfs::{is_this_namespaces, process};
use super::{details, errand, helper};
use crate::model::event::Look;
use crate::model::process::Pid;
use crate::model::tree::{self, Tree};

/// More than a look and the decisions on it can need. The heap's reserve always has room for a few.
const BYTES_PER_PROCESS: usize = 2048;
const FEW: usize = 128;

const SAMPLE: usize = 128;
/// Each try leaves out what the last one got stuck on.
const TRIES: usize = 4;

/// `None` if /proc is of no use, memory is short, or `out_of_time` said so.
#[inline(never)]
pub fn look(own_pid: Pid, look: &Look, out_of_time: &dyn Fn() -> bool) -> Option<Tree> {
    (0..TRIES).find_map(|_| errand::run(|| read_tree(own_pid, look, out_of_time)))?
}

fn read_tree(own_pid: Pid, look: &Look, out_of_time: &dyn Fn() -> bool) -> Option<Tree> {
    if !is_this_namespaces(own_pid) {
        return None;
    }
    let mut pids = numbered_entries("/proc", usize::MAX).ok()?;
    pids.sort_unstable();
    let is_sample = look.sample && look.command.is_some() && pids.len() > 2 * SAMPLE;
    if is_sample {
        // Pids wrap around, so age is counted from COMMAND's.
        let command = pids.partition_point(|&pid| Some(pid) < look.command);
        let (count, mut place) = (pids.len(), 0..);
        pids.retain(|_| {
            place
                .next()
                .is_some_and(|place| !(SAMPLE..count - SAMPLE).contains(&((place + count - command) % count)))
        });
    }
    // Running out of memory later would be fatal, and giving up here is not.
    if pids.len() > FEW {
        let mut room = Vec::<u8>::new();
        room.try_reserve_exact(pids.len() * BYTES_PER_PROCESS).ok()?;
        std::hint::black_box(room);
    }
    let mut processes = Vec::new();
    processes.try_reserve_exact(pids.len()).ok()?;
    for pid in pids.into_iter().filter(|&pid| pid != own_pid && !helper::is_helper(pid)) {
        processes.extend(process(pid).ok()?);
        if out_of_time() {
            return None;
        }
    }
    // A parent that exited during the pass has left its children to another by now.
    for index in 0..processes.len() {
        let (pid, parent) = (processes[index].pid(), processes[index].parent);
        let parent_lives =
            tree::position(&processes, parent).is_some_and(|parent| processes[parent].is_alive());
        if !is_sample
            && parent != 0
            && parent != own_pid
            && !parent_lives
            && let Some(again) = process(pid).ok()?
        {
            processes[index] = again;
        }
    }
    let mut tree = Tree::new(own_pid, processes);
    tree.partial = is_sample;
    details::add(&mut tree, look, out_of_time)?;
    Some(tree)
}
