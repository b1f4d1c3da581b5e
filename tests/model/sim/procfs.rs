//! The simulated /proc. What is read of it, and of whom, is the product's own choice.

use super::kernel::{Kernel, Parent, Task};
use super::ms;
use super::program::{LOOPBACK, Step};
use drainit::facts::connection::{TcpSocket, UnixSocket};
use drainit::facts::process::{Asleep, Details, Family, Kind, Masks, Name, Pid, Process, State, Who};
use drainit::facts::process::{Channel, Script, Stdin};
use drainit::facts::signal::{Signal, Signals};
use drainit::model::scan::source::{ChannelEnd, Reading, Source};
use std::net::SocketAddr;

pub fn who(task: &Task) -> Who {
    Who { pid: task.pid, name: Name::new(task.name.as_bytes()) }
}

fn pipe(inode: u64) -> Channel {
    Channel { inode, is_socket: false }
}

impl Kernel {
    fn task(&self, pid: Pid) -> &Task {
        &self.tasks[self.find(pid).expect("nothing runs during a scan")]
    }

    pub fn caught(&self, task: &Task) -> Signals {
        let all_fatal = Signals::ALL.without(Signal::URG).0 & !task.ignored.0;
        if self.masks == Masks::Emulated { Signals(all_fatal | task.caught.0) } else { task.caught }
    }

    /// Nothing, under gVisor.
    fn unless_hidden<T: Default>(&self, reading: T) -> T {
        if self.masks == Masks::Hidden { T::default() } else { reading }
    }

    pub fn stat(&self, index: usize, real_time: bool) -> Process {
        let task = &self.tasks[index];
        let shown =
            |set: Signals| self.unless_hidden(if real_time { set } else { Signals(set.0 & 0x7fff_ffff) });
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
            age: self.now - task.born,
            cpu_time: if matches!(task.todo.front(), Some(Step::Compute)) {
                self.now - task.born
            } else {
                ms(0)
            },
            status: self.unless_hidden(task.death.map(|(_, status)| status)),
            state: match task {
                _ if !task.is_alive() => State::Zombie,
                _ if task.hangs_on_disk() => State::Blocked,
                Task { runnable: true, .. } => State::Running,
                Task { stopped: true, .. } => State::Stopped,
                _ if matches!(task.todo.front(), Some(Step::Compute)) => State::Running,
                _ => State::Sleeping,
            },
            caught: shown(self.caught(task)),
            ignored: shown(task.ignored),
            blocked: shown(task.blocked),
            faults: task.pages,
            childrens_faults: self.unless_hidden(reaped.map(|child| child.pages + 1).sum()),
            ..Process::default()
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

    fn hides_masks(&mut self) -> bool {
        self.masks == Masks::Hidden
    }

    fn command_line(&mut self, pid: Pid) -> Reading<Vec<u8>> {
        let emulator = if self.masks == Masks::Emulated { "/usr/bin/qemu-x86_64 " } else { "" };
        Ok([emulator, self.task(pid).command_line].concat().replace(' ', "\0").into())
    }

    fn details(&mut self, process: &Process) -> Reading<Option<Details>> {
        let task = self.task(process.pid());
        let asleep = match task.todo.front().filter(|_| !task.runnable && !task.stopped) {
            Some(Step::Wait) if task.kind == Kind::Shell(Family::Almquist) => Asleep::InSigsuspend,
            Some(Step::Wait | Step::Foreground) if task.name == "ksh" => Asleep::InSigsuspend,
            Some(Step::Wait | Step::Foreground) => Asleep::ForChild,
            Some(Step::ReadToEnd) => Asleep::OnEmptyPipe,
            _ => Asleep::Otherwise,
        };
        let unread = if task.name == "tail" { 0 } else { self.unread(task) };
        let stdin_has_writers = Some(
            self.listed().any(|(_, it)| it.is_alive() && it.stdout.map(Stdin::Pipe) == Some(task.stdin)),
        );
        Ok(Some(Details {
            asleep: self.unless_hidden(asleep),
            stdin: task.stdin,
            stdin_has_writers,
            unread,
            ..Details::default()
        }))
    }

    fn pending(&mut self, pid: Pid) -> Reading<Signals> {
        Ok(self.unless_hidden(self.task(pid).pending))
    }

    fn write_count(&mut self, pid: Pid) -> Reading<u64> {
        Ok(self.task(pid).write_count)
    }

    fn unread_in_files(&mut self, pid: Pid) -> Reading<u64> {
        Ok(self.unread(self.task(pid)))
    }

    fn has_hook_mark(&mut self, pid: Pid) -> bool {
        self.task(pid).hook
    }

    fn script_passes(&mut self, pid: Pid, test: &dyn Fn(&[u8]) -> bool) -> bool {
        let (signals, steps) = self.task(pid).handler.clone().unwrap_or_default();
        let trap = format!("trap '{steps:?}'").to_lowercase();
        test(signals.iter().fold(trap, |text, signal| format!("{text} {signal}")).as_bytes())
    }

    /// A word for each of its own steps, and its command line.
    fn script(&mut self, shell: &Process, summary: &dyn Fn(&[u8]) -> Script) -> Script {
        fn text(steps: &[Step]) -> String {
            let word = |step: &Step| match step {
                Step::On(_, steps) => format!("trap '{}' TERM\n", text(steps)),
                Step::Kill(_) | Step::KillGroup(_) => "kill\n".into(),
                Step::Wait => "wait\n".into(),
                _ => "command\n".into(),
            };
            steps.iter().map(word).collect()
        }
        let task = self.task(shell.pid());
        summary(format!("#!{}\n{}", task.command_line, text(&task.steps)).as_bytes())
    }

    fn channel_ends(&mut self, pid: Pid) -> Reading<Vec<ChannelEnd>> {
        let task = self.task(pid);
        let stdin = if let Stdin::Pipe(pipe) = task.stdin { Some(pipe) } else { None };
        let ends = [(0, stdin), (1, task.stdout), (3, task.captures)].into_iter();
        Ok(ends
            .filter_map(|(fd, inode)| Some(ChannelEnd { fd, channel: pipe(inode?), is_for_writing: fd == 1 }))
            .collect())
    }

    fn outputs(&mut self, pid: Pid) -> Reading<Option<Vec<Channel>>> {
        Ok(Some(Vec::from_iter(self.task(pid).stdout.map(pipe))))
    }

    fn reading_end(&mut self, channel: Channel) -> Option<Channel> {
        Some(channel)
    }

    fn unread_in_pipe(&mut self, _: Pid, _: i32) -> Option<u64> {
        Some(0)
    }

    /// A task's listener has its pid for an inode and a port, and a client's socket a thousand more.
    fn sockets(&mut self, pid: Pid) -> Reading<Option<Vec<u64>>> {
        let task = self.task(pid);
        let inodes = [task.listens_on.map(|_| pid), task.client_of.map(|_| pid + 1000)];
        Ok(Some(inodes.into_iter().flatten().map(|inode| inode as u64).collect()))
    }

    fn user(&mut self, _: Pid) -> Reading<Option<u32>> {
        Ok(None)
    }

    fn tcp_sockets(&mut self) -> Vec<TcpSocket> {
        let socket = |inode: Pid, state, address, port: Pid| {
            let address = SocketAddr::from((address, port as u16));
            TcpSocket {
                inode: inode as u64,
                user: 0,
                local: address,
                remote: address,
                state,
                unsent: 0,
                unread: 0,
            }
        };
        let listeners =
            self.listed().filter_map(|(_, task)| Some(socket(task.pid, 10, task.listens_on?, task.pid)));
        let clients = self.listed().filter_map(|(_, task)| {
            let (_, server) = self.listed().find(|(_, server)| Some(server.name) == task.client_of)?;
            Some(socket(task.pid + 1000, 1, LOOPBACK, server.pid))
        });
        listeners.chain(clients).collect()
    }

    fn unix_sockets(&mut self) -> Vec<UnixSocket> {
        Vec::new()
    }
}
