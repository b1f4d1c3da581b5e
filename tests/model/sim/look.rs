//! The simulated /proc. It leaves out the same details as `sys::details`.

use super::TERM;
use super::kernel::{Kernel, Parent, Task};
use super::program::Step;
use drainit::model::event::Look;
use drainit::model::process::{Asleep, Details, Kind, Name, Process, Role, State, Who};
use drainit::model::signal::Signals;
use drainit::model::tree::Tree;

pub fn who(task: &Task) -> Who {
    Who { pid: task.pid, name: Name::new(task.name.as_bytes()) }
}

impl Kernel {
    /// Describes at most `allowance` processes. A sample has one more than that from each end.
    pub fn look(&self, look: &Look, allowance: usize) -> Tree {
        let mut processes: Vec<_> = self.listed().map(|(index, task)| self.stat(index, task, look)).collect();
        let kept = allowance.saturating_add(1);
        let is_sample = look.sample && look.command.is_some() && processes.len() > kept.saturating_mul(2);
        if is_sample {
            processes.drain(kept..processes.len() - kept);
        }
        processes.sort_by_key(Process::pid);
        let mut tree = Tree { partial: is_sample, ..Tree::new(self.place.pid, processes) };

        let has_children = tree.has_children();
        let mut wanted: Vec<usize> = Vec::new();
        for index in tree.living().map(|(index, _)| index).collect::<Vec<_>>() {
            let open = |parent| {
                wanted.contains(&parent) && tree.processes[parent].role(look.stop_signal) != Role::App
            };
            if tree.parents[index].is_none_or(open) {
                wanted.push(index);
                let process = &mut tree.processes[index];
                process.details = Some(self.details(&self.tasks[process.started as usize]));
            }
        }
        tree.partial |= wanted.len() > allowance;
        if tree.partial {
            wanted.sort_by_key(|&index| {
                (!has_children[index], !tree.processes[index].handles(look.stop_signal))
            });
            wanted.iter().skip(allowance).for_each(|&index| tree.processes[index].details = None);
            tree.processes
                .iter_mut()
                .flat_map(|process| &mut process.details)
                .for_each(|it| it.writes.clear());
        }
        let is = |role| move |process: &Process| process.role(look.stop_signal) == role;
        let has_trap = look.saw_trap || tree.processes.iter().any(is(Role::Trap));
        let others = tree.processes.iter_mut().filter(|process| !(has_trap && is(Role::App)(process)));
        others.flat_map(|process| &mut process.details).for_each(|details| details.naps = None);
        tree
    }

    fn stat(&self, index: usize, task: &Task, look: &Look) -> Process {
        let shown = |set: Signals| if look.real_time { set } else { Signals(set.0 & 0x7fff_ffff) };
        Process {
            has_reaped: false,
            children_were_larger: false,
            who: who(task),
            parent: match task.parent {
                Parent::Drainit => self.place.pid,
                Parent::Process(parent) => self.tasks[parent].pid,
                Parent::Other => 0,
            },
            group: task.group,
            session: task.session,
            started: index as u64,
            state: match task {
                _ if !task.is_alive() => State::Zombie,
                _ if task.hangs_on_disk() => State::Blocked,
                Task { runnable: true, .. } => State::Running,
                Task { stopped: true, .. } => State::Stopped,
                _ if matches!(task.todo.front(), Some(Step::Compute)) => State::Running,
                _ => State::Sleeping,
            },
            caught: shown(task.caught),
            ignored: shown(task.ignored),
            blocked: shown(task.blocked),
            hook: task.hook && look.hook_session.is_some(),
            details: None,
        }
    }

    fn details(&self, task: &Task) -> Details {
        let sleeps = !task.runnable && !task.stopped;
        let asleep = match task.todo.front().filter(|_| sleeps) {
            Some(Step::Wait) if task.kind == (Kind::Shell { almquist: true }) => Asleep::InSigsuspend,
            Some(Step::Wait | Step::Foreground) if task.name == "ksh" => Asleep::InSigsuspend,
            Some(Step::Wait | Step::Foreground) => Asleep::ForChild,
            _ => Asleep::Otherwise,
        };
        let has_trap = task.is_shell() && task.caught.has(TERM);
        Details {
            kind: task.kind,
            asleep,
            stdin: task.stdin,
            writes: Vec::from_iter(task.stdout),
            naps: Some(task.naps),
            behind: self.now < task.behind_until,
            unread: if task.makes_headway {
                task.behind_until.saturating_sub(self.now).as_millis() as u64
            } else {
                0
            },
            waiting_at: (has_trap && sleeps).then_some(task.in_handler.into()),
        }
    }
}
