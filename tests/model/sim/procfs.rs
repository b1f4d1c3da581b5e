//! The simulated /proc. What is read of it, and of whom, is the product's own choice.

use super::kernel::{Kernel, Parent, Task};
use super::program::Step;
use drainit::facts::process::{Asleep, Details, Kind, Name, Pid, Process, State, Who};
use drainit::facts::signal::Signals;
use drainit::model::scan::{Reading, Source};

pub fn who(task: &Task) -> Who {
    Who { pid: task.pid, name: Name::new(task.name.as_bytes()) }
}

impl Kernel {
    fn task(&self, pid: Pid) -> &Task {
        &self.tasks[self.find(pid).expect("nothing runs during a scan")]
    }

    pub fn stat(&self, index: usize, real_time: bool) -> Process {
        let task = &self.tasks[index];
        let shown = |set: Signals| if real_time { set } else { Signals(set.0 & 0x7fff_ffff) };
        let reaped = self
            .tasks
            .iter()
            .filter(|child| child.parent == Parent::Process(index) && child.reaped.is_some());
        Process {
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
            faults: task.pages,
            childrens_faults: reaped.map(|child| child.pages + 1).sum(),
            hook: false,
            details: None,
        }
    }

    fn unread(&self, task: &Task) -> u64 {
        let left = task.behind_until.saturating_sub(self.now).as_millis() as u64;
        if task.makes_headway { left } else { left.min(1) }
    }
}

impl Source for Kernel {
    fn pids(&mut self) -> Reading<Vec<Pid>> {
        let mut pids: Vec<_> = self.listed().map(|(_, task)| task.pid).collect();
        pids.sort();
        Ok(pids)
    }

    fn process(&mut self, pid: Pid, real_time: bool) -> Reading<Option<Process>> {
        Ok(self.find(pid).map(|index| self.stat(index, real_time)))
    }

    fn command_line(&mut self, pid: Pid) -> Reading<Vec<u8>> {
        Ok(self.task(pid).name.into())
    }

    fn details(&mut self, process: &Process) -> Reading<Option<Details>> {
        let task = self.task(process.pid());
        let asleep = match task.todo.front().filter(|_| !task.runnable && !task.stopped) {
            Some(Step::Wait) if task.kind == (Kind::Shell { almquist: true }) => Asleep::InSigsuspend,
            Some(Step::Wait | Step::Foreground) if task.name == "ksh" => Asleep::InSigsuspend,
            Some(Step::Wait | Step::Foreground) => Asleep::ForChild,
            _ => Asleep::Otherwise,
        };
        let unread = if task.name == "tail" { 0 } else { self.unread(task) };
        Ok(Some(Details { asleep, stdin: task.stdin, unread, ..Details::default() }))
    }

    fn waiting_at(&mut self, pid: Pid) -> Reading<Option<u64>> {
        let task = self.task(pid);
        Ok((!task.runnable && !task.stopped).then_some(task.in_handler.into()))
    }

    fn naps(&mut self, pid: Pid) -> Reading<Option<u64>> {
        Ok(Some(self.task(pid).naps))
    }

    fn written_pipes(&mut self, pid: Pid) -> Reading<Vec<u64>> {
        Ok(Vec::from_iter(self.task(pid).stdout))
    }

    fn reads_a_pipe(&mut self, _: Pid) -> Reading<bool> {
        Ok(false)
    }

    fn unread_in_files(&mut self, pid: Pid) -> Reading<u64> {
        Ok(self.unread(self.task(pid)))
    }

    fn has_hook_mark(&mut self, pid: Pid) -> bool {
        self.task(pid).hook
    }
}
