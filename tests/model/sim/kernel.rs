//! Processes, their signals and their deaths. A process is known by its index, which is never reused.

use super::program::{Program, Step};
use super::{CONT, INT, KILL, QUIT, STOP, TERM, WINCH, ms};
use drainit::facts::Time;
use drainit::facts::action::{HeldPipe, Purpose};
use drainit::facts::event::{Event, Origin, Place, Received};
use drainit::facts::process::{Kind, Masks, Pid, Status, Stdin};
use drainit::facts::signal::{Signal, Signals};
use fastrand::Rng;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

/// A fork fails beyond this many processes, as under `--pids-limit`.
const PIDS_LIMIT: usize = 40;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Parent {
    #[default]
    Drainit,
    Process(usize),
    /// The process is a stranger, outside the tree.
    Other,
}

#[derive(Clone, Default)]
pub struct Task {
    pub pid: Pid,
    pub parent: Parent,
    /// Who forked it.
    pub creator: Option<usize>,
    pub group: Pid,
    pub session: Pid,
    pub name: &'static str,
    pub command_line: &'static str,
    pub kind: Kind,
    pub hook: bool,
    pub root: bool,
    pub born: Time,
    pub death: Option<(Time, Status)>,
    pub reaped: Option<Time>,

    pub caught: Signals,
    pub ignored: Signals,
    pub blocked: Signals,
    pub pending: Signals,
    pub stopped: bool,
    /// How many times anyone has sent it TERM, INT or QUIT.
    pub stop_signals: u32,
    /// A change that its parent has yet to learn from `waitpid`.
    job_news: Option<Option<Signal>>,
    pub stdin: Stdin,
    pub stdout: Option<u64>,
    /// A pipe that it reads by another descriptor than stdin.
    pub captures: Option<u64>,
    pub write_count: u64,
    pub listens_on: Option<[u8; 4]>,
    pub client_of: Option<&'static str>,
    pub behind_until: Time,
    pub makes_headway: bool,
    pub pages: u64,

    pub steps: Rc<[Step]>,
    pub todo: VecDeque<Step>,
    pub handler: Option<(&'static [Signal], Rc<[Step]>)>,
    pub in_handler: bool,
    exits_on: Option<(Signal, u8)>,
    in_foreground: bool,
    last_code: u8,
    /// When it next runs, and whether it only waits for a CPU until then.
    due: Option<Time>,
    pub runnable: bool,
    pub starved_until: Time,
}

impl Task {
    pub fn is_shell(&self) -> bool {
        matches!(self.kind, Kind::Shell(_))
    }

    pub fn is_alive(&self) -> bool {
        self.death.is_none()
    }

    pub fn hangs_on_disk(&self) -> bool {
        matches!(self.todo.front(), Some(Step::HangOnDisk))
    }
}

pub struct Kernel {
    pub now: Time,
    pub place: Place,
    pub tasks: Vec<Task>,
    /// Those that have a pid: all but the reaped.
    pub listed: Vec<usize>,
    /// drainit's pending signals.
    pub queue: VecDeque<Received>,
    pub sigchld: bool,
    pub held_pipes: Vec<HeldPipe>,
    pub rng: Rng,
    /// A process waits up to this many microseconds for a CPU.
    pub lag: u64,
    /// A pid is used again as soon as it is free, by the tree or by a stranger.
    pub reuses_pids: bool,
    /// What /proc shows.
    pub masks: Masks,
}

impl Kernel {
    pub fn new(place: Place, seed: u64, lag: u64, reuses_pids: bool) -> Kernel {
        let (tasks, listed, queue, rng) = (Vec::new(), Vec::new(), VecDeque::new(), Rng::with_seed(seed));
        Kernel {
            now: Time::ZERO,
            masks: Masks::Shown,
            place,
            tasks,
            listed,
            queue,
            sigchld: false,
            held_pipes: Vec::new(),
            rng,
            lag,
            reuses_pids,
        }
    }

    pub fn listed(&self) -> impl Iterator<Item = (usize, &Task)> {
        self.listed.iter().map(|&index| (index, &self.tasks[index]))
    }

    pub fn those(&self, test: impl Fn(&Task) -> bool) -> Vec<usize> {
        self.listed().filter(|(_, task)| test(task)).map(|(index, _)| index).collect()
    }

    pub fn find(&self, pid: Pid) -> Option<usize> {
        self.listed().find(|(_, task)| task.pid == pid).map(|(index, _)| index)
    }

    fn is_free(&self, pid: Pid) -> bool {
        self.listed().all(|(_, task)| ![task.pid, task.group, task.session].contains(&pid))
    }

    fn add(&mut self, task: Task) -> usize {
        let first = 100 + if self.reuses_pids { 0 } else { self.tasks.len() as Pid };
        let pid = (first..).find(|&pid| self.is_free(pid)).unwrap();
        // A group or session of 0 stands for a new one.
        let or_own = |id| if id == 0 { pid } else { id };
        let (group, session) = (or_own(task.group), or_own(task.session));
        self.listed.push(self.tasks.len());
        self.tasks.push(Task { pid, group, session, born: self.now, ..task });
        self.wake(self.tasks.len() - 1);
        self.tasks.len() - 1
    }

    /// As drainit starts COMMAND or a hook: it returns after the exec.
    pub fn spawn(&mut self, program: &Program, hook: bool) -> usize {
        let (group, session) = if hook { (0, 0) } else { (self.place.terminal_group.unwrap_or(0), 1) };
        let index = self.add(Task { group, session, hook, ..Task::default() });
        self.exec(index, program);
        index
    }

    /// The child is a copy of its parent until it has run and executed the program.
    fn fork(&mut self, parent: usize, program: Program, change: impl FnOnce(&mut Task)) {
        let Task { group, session, name, kind, hook, root, ignored, stdin, stdout, .. } = self.tasks[parent];
        let mut child =
            Task { group, session, name, kind, hook, root, ignored, stdin, stdout, ..Task::default() };
        child.command_line = name;
        (child.parent, child.creator) = (Parent::Process(parent), Some(parent));
        // An inherited `/dev/null` is not its own.
        if stdin == Stdin::OwnNull {
            child.stdin = Stdin::Other;
        }
        child.todo.push_back(Step::Exec(program));
        change(&mut child);
        if self.listed.len() < PIDS_LIMIT {
            self.add(child);
        }
    }

    fn exec(&mut self, index: usize, program: &Program) {
        let task = &mut self.tasks[index];
        (task.name, task.kind, task.steps) = (program.name, program.kind, program.steps.clone());
        (task.caught, task.blocked, task.handler, task.in_handler, task.exits_on) = Default::default();
        (task.command_line, task.todo) = (program.command_line, task.steps.iter().cloned().collect());
    }

    fn wake(&mut self, index: usize) {
        let task = &mut self.tasks[index];
        if task.is_alive() && !task.runnable && task.parent != Parent::Other {
            (task.due, task.runnable) = (
                Some(self.now.max(task.starved_until) + Duration::from_micros(self.rng.u64(..=self.lag))),
                true,
            );
        }
    }

    fn tell_parent(&mut self, index: usize) {
        match self.tasks[index].parent {
            Parent::Process(parent) if self.tasks[parent].stopped => {}
            Parent::Process(parent) => self.wake(parent),
            _ => self.sigchld = true,
        }
    }

    pub fn signal(&mut self, index: usize, signal: Signal) {
        let task = &mut self.tasks[index];
        if signal == CONT {
            task.pending = task.pending.without(STOP).without(Signal::TSTP);
            if std::mem::take(&mut task.stopped) && task.is_alive() {
                task.job_news = Some(None);
                self.tell_parent(index);
            }
            self.wake(index);
        } else if !task.ignored.has(signal) {
            task.pending = task.pending.with(signal);
            task.stop_signals += u32::from(task.is_alive() && [TERM, INT, QUIT].contains(&signal));
            if !task.stopped || signal == KILL {
                self.wake(index);
            }
        }
    }

    fn die(&mut self, index: usize, status: Status) {
        let task = &mut self.tasks[index];
        (task.death, task.stopped, task.job_news) = (Some((self.now, status)), false, None);
        let output = task.stdout.map(Stdin::Pipe);
        for child in self.those(|task| task.parent == Parent::Process(index)) {
            self.tasks[child].parent = Parent::Drainit;
            self.sigchld |= !self.tasks[child].is_alive();
        }
        for reader in self.those(|task| Some(task.stdin) == output && !task.stopped) {
            self.wake(reader);
        }
        self.tell_parent(index);
    }

    fn reap(&mut self, index: usize) -> Option<Status> {
        let (_, status) = self.tasks[index].death?;
        self.tasks[index].reaped = Some(self.now);
        self.listed.retain(|&other| other != index);
        if self.reuses_pids && self.place.pid != 1 && self.listed.len() < PIDS_LIMIT / 2 && self.rng.bool() {
            self.add(Task { parent: Parent::Other, name: "stranger", ..Task::default() });
        }
        Some(status)
    }

    /// drainit's `waitpid`.
    pub fn news(&mut self) -> Option<Event> {
        let children = self.those(|task| task.parent == Parent::Drainit);
        for &child in &children {
            let pid = self.tasks[child].pid;
            let remains = (child == 0).then(|| Box::new(self.stat(child, false)));
            if let Some(status) = self.reap(child) {
                return Some(Event::Reaped(pid, status, remains));
            } else if let Some(by) = self.tasks[child].job_news.take() {
                return Some(Event::Suspended(pid, by));
            }
        }
        children.is_empty().then_some(Event::Childless)
    }

    pub fn next_due(&self) -> Option<(Time, usize)> {
        self.listed().filter_map(|(index, task)| Some((task.due?, index))).min()
    }

    pub fn run_until(&mut self, time: Time) {
        while let Some((due, index)) = self.next_due().filter(|&(due, _)| due <= time) {
            self.now = self.now.max(due);
            (self.tasks[index].due, self.tasks[index].runnable) = (None, false);
            // `wait` hands over a dead child before the kernel looks at signals.
            let task = &self.tasks[index];
            if task.pending.has(STOP)
                && !task.stopped
                && task.is_shell()
                && matches!(task.todo.front(), Some(Step::Foreground))
            {
                self.wait_for(index, true);
            }
            if self.take_signal(index) || !self.tasks[index].stopped && self.step(index) {
                self.wake(index);
            }
        }
        self.now = self.now.max(time);
    }

    /// Returns whether it acted on one.
    fn take_signal(&mut self, index: usize) -> bool {
        let task = &mut self.tasks[index];
        if task.pending == Signals::default()
            || task.hangs_on_disk()
            || task.stopped && !task.pending.has(KILL)
        {
            return false;
        }
        // A shell runs a trap only between commands.
        let busy = task.is_shell() && matches!(task.todo.front(), Some(Step::Foreground));
        let handles = |signal| task.caught.has(signal) || task.blocked.has(signal);
        let mut signals = [KILL].into_iter().chain((1..=64).map(Signal));
        let Some(signal) = signals.find(|&signal| task.pending.has(signal) && !(busy && handles(signal)))
        else {
            return false;
        };
        let handled = handles(signal);
        task.pending = task.pending.without(signal);
        if let Some((_, code)) = task.exits_on.filter(|&(on, _)| on == signal) {
            self.die(index, Status::Exited(code));
            return true;
        }
        match task.handler.clone() {
            Some((signals, steps)) if handled && signals.contains(&signal) && !task.in_handler => {
                if task.is_shell() && matches!(task.todo.front(), Some(Step::Wait)) {
                    (task.todo[0], task.last_code) = (Step::Sleep(0), signal.exit_code());
                }
                task.in_handler = true;
                task.todo = steps.iter().cloned().chain([Step::Return]).chain(task.todo.drain(..)).collect();
            }
            _ if handled || signal == WINCH || task.ignored.has(signal) => {}
            _ if signal == STOP || signal.suspends() => {
                (task.stopped, task.job_news) = (true, Some(Some(signal)));
                self.tell_parent(index);
                return false;
            }
            _ => self.die(index, Status::killed_by(signal)),
        }
        true
    }

    /// Reaps those that are dead. Returns whether all were.
    fn wait_for(&mut self, index: usize, only_foreground: bool) -> bool {
        let awaited = |task: &Task| {
            task.parent == Parent::Process(index)
                && (task.in_foreground || !only_foreground && task.name != "tee")
        };
        let mut all_dead = true;
        for child in self.those(awaited) {
            if let Some(status) = self.reap(child) {
                self.tasks[index].last_code = status.code();
                continue;
            }
            all_dead = false;
            // `su` suspends itself with its child, and continues the child when it runs again.
            if self.tasks[index].kind == Kind::Host && self.tasks[child].stopped {
                let is_news = self.tasks[child].job_news.take().is_some();
                self.signal(if is_news { index } else { child }, if is_news { STOP } else { CONT });
            }
        }
        all_dead
    }

    /// Returns whether the step is done, so that the process runs on.
    fn step(&mut self, index: usize) -> bool {
        let step = self.tasks[index].todo.front().cloned().unwrap_or(Step::ExitAsChild);
        let is_done = match step {
            Step::Serve | Step::Compute | Step::HangOnDisk => false,
            Step::Wait => self.wait_for(index, false),
            Step::Foreground => self.wait_for(index, true),
            Step::ReadToEnd => {
                let stdin = Some(self.tasks[index].captures.map_or(self.tasks[index].stdin, Stdin::Pipe));
                let withholds = |held: &HeldPipe| {
                    held.purpose == Purpose::WithholdEnd && Some(Stdin::Pipe(held.tap.channel.inode)) == stdin
                };
                !self.listed().any(|(_, task)| task.is_alive() && task.stdout.map(Stdin::Pipe) == stdin)
                    && !self.held_pipes.iter().any(withholds)
            }
            Step::Until(time) if time > self.now => {
                self.tasks[index].due = Some(time);
                false
            }
            _ => true,
        };
        if is_done {
            self.tasks[index].todo.pop_front();
            self.perform(index, step);
        }
        is_done
    }

    fn perform(&mut self, index: usize, step: Step) {
        let pipe = self.tasks.len() as u64;
        let task = &mut self.tasks[index];
        let shield = |child: &mut Task| {
            (child.ignored, child.stdin) = (child.ignored.with(INT).with(QUIT), Stdin::OwnNull);
        };
        match step {
            Step::Run(program) => {
                task.todo.push_front(Step::Foreground);
                self.fork(index, program, |child| child.in_foreground = true);
            }
            Step::Start(program) => self.fork(index, program, shield),
            Step::StartJob(program) => self.fork(index, program, |child| child.group = 0),
            Step::Capture(writer) => {
                task.captures = Some(pipe);
                task.todo.push_front(Step::Foreground);
                self.fork(index, writer, |child| (child.in_foreground, child.stdout) = (true, Some(pipe)));
            }
            Step::Listen(address) => task.listens_on = Some(address),
            Step::Connect(name) => task.client_of = Some(name),
            Step::Print => {
                task.write_count += 1;
                if self.tasks[index].stdout.is_some_and(|pipe| !self.has_reader(pipe)) {
                    self.die(index, Status::killed_by(Signal::PIPE));
                }
            }
            Step::Fork(program) => self.fork(index, program, |_| ()),
            Step::Pipe(writer, reader) => {
                task.todo.push_front(Step::Foreground);
                self.fork(index, writer, |child| (child.in_foreground, child.stdout) = (true, Some(pipe)));
                self.fork(index, reader, |child| {
                    (child.in_foreground, child.stdin) = (true, Stdin::Pipe(pipe))
                });
            }
            Step::LogTo(reader) => {
                self.fork(index, reader, |child| child.stdin = Stdin::Pipe(pipe));
                self.tasks[index].stdout = Some(pipe);
            }
            Step::ReadFrom(writer) => {
                self.fork(index, writer, |child| child.stdout = Some(pipe));
                self.tasks[index].stdin = Stdin::Pipe(pipe);
            }
            Step::Daemon(program) => self.fork(index, program, |child| {
                shield(child);
                (child.parent, child.group, child.session, child.stdout) = (Parent::Drainit, 0, 0, None);
            }),
            Step::Exec(program) => self.exec(index, &program),
            Step::Sleep(length) => task.todo.push_front(Step::Until(self.now + ms(length))),
            Step::Again => task.todo = task.steps.iter().cloned().collect(),
            Step::Exit(code) => self.die(index, Status::Exited(code)),
            Step::ExitAsChild => self.die(index, Status::Exited(self.tasks[index].last_code)),
            Step::DieOf(signal) => self.die(index, Status::killed_by(signal)),
            Step::Kill(signal) => {
                for child in self.those(|task| task.creator == Some(index) && task.name != "tee") {
                    self.signal(child, signal);
                }
            }
            Step::KillGroup(signal) => {
                let (group, origin) = (task.group, Origin::Process(task.pid));
                self.signal_group(group, signal, origin);
            }
            Step::On(signals, ref steps) | Step::Sigwait(signals, ref steps) => {
                let set = if matches!(step, Step::On(..)) { &mut task.caught } else { &mut task.blocked };
                // Shells and most runtimes leave alone a signal that they inherit ignored.
                let wanted = signals.iter().copied().filter(|&signal| !task.ignored.has(signal));
                *set = wanted.fold(*set, Signals::with);
                if !steps.is_empty() {
                    task.handler = Some((signals, steps.clone()));
                }
            }
            Step::Ignore(signal) => {
                (task.ignored, task.caught) = (task.ignored.with(signal), task.caught.without(signal));
            }
            Step::ExitOn(signal, code) => {
                (task.caught, task.exits_on) = (task.caught.with(signal), Some((signal, code)))
            }
            Step::Unignore(signal) => task.ignored = task.ignored.without(signal),
            Step::DropHandlers => task.caught = Signals::default(),
            Step::BecomeRoot => task.root = true,
            Step::BehindUntil(time) => task.behind_until = ms(time),
            Step::MakeHeadway => task.makes_headway = true,
            Step::Touch(pages) => task.pages += pages,
            Step::Return => task.in_handler = false,
            Step::Serve
            | Step::Compute
            | Step::HangOnDisk
            | Step::Wait
            | Step::Foreground
            | Step::ReadToEnd
            | Step::Until(_) => {}
        }
    }

    fn has_reader(&self, pipe: u64) -> bool {
        self.listed().any(|(_, task)| {
            task.is_alive() && (task.stdin == Stdin::Pipe(pipe) || task.captures == Some(pipe))
        }) || self
            .held_pipes
            .iter()
            .any(|held| held.purpose != Purpose::WithholdEnd && held.tap.channel.inode == pipe)
    }

    /// With a terminal, drainit is a member of the app's group.
    pub fn signal_group(&mut self, group: Pid, signal: Signal, origin: Origin) {
        for member in self.those(|task| task.group == group) {
            self.signal(member, signal);
        }
        if self.place.terminal_group == Some(group) {
            self.queue.push_back(Received { signal, value: None, origin });
        }
    }
}
