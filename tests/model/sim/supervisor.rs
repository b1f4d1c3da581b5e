//! The loop of src/supervisor/, on the simulated kernel. It records all that the model asks for.

use super::kernel::{Kernel, Parent, Task};
use super::ms;
use super::procfs::who;
use super::world::{Outside, World};
use drainit::config::Config;
use drainit::facts::Time;
use drainit::facts::action::{Action, Scan, Target};
use drainit::facts::connection::{Connection, Traffic};
use drainit::facts::ending::OomKills;
use drainit::facts::event::{Event, Findings, Origin, Received};
use drainit::facts::note::HookKind;
use drainit::facts::process::{Id, Kind, Masks, Status};
use drainit::facts::signal::{Signal, Signals};
use drainit::facts::tree::Tree;
use drainit::facts::verdict::Judgement;
use drainit::model::{Model, scan};
use nix::errno::Errno;
use std::ops::Range;
use std::time::Duration;

/// This many turns in a row, with no sleep and no news, are a spin.
const SPIN: u32 = 100;

/// A signal from drainit as it reached one process.
#[derive(Clone, Copy, Debug)]
pub struct Delivery {
    pub at: Time,
    pub task: usize,
    pub signal: Signal,
    /// What the process was just then.
    pub kind: Kind,
    pub handled: bool,
    /// It was the model's answer to a signal that drainit received.
    pub passed_on: bool,
}

pub enum Record {
    Outside(Outside),
    Action(Action),
    /// With the name of whoever it was for.
    Sent(Target, Signal, Option<usize>, &'static str),
}

/// A finished run.
pub struct Run {
    pub world: World,
    pub config: Config,
    pub kernel: Kernel,
    pub records: Vec<(Time, Record)>,
    pub deliveries: Vec<Delivery>,
    pub exited: bool,
    /// Sends that would be wrong even if they happened to reach nobody.
    pub unsafe_sends: Vec<Target>,
    pub spun: bool,
    /// The most timer wake-ups in a row before a stop.
    pub idle_wakes: u32,
    pub scans: Vec<(Time, Scan)>,
    pub failed_scans: u32,
    pub most_watched: usize,
    pub judgement: Option<Judgement>,
    pub record: drainit::facts::record::Record,
}

struct Supervisor<'a> {
    model: Model<'a>,
    run: Run,
    next_event: usize,
    watched: Vec<usize>,
    followed: Vec<usize>,
    load_ends: Option<Time>,
    may_have_zombies: bool,
    owed: Signals,
    turns_awake: u32,
    timer_wakes: u32,
}

impl World {
    pub fn play(self) -> Run {
        let config = self.config().expect("drainit refuses these settings");
        let mut kernel = Kernel::new(self.place, self.seed, self.lag, self.reuses_pids);
        kernel.masks = self.masks;
        let command = self.command.as_ref().map(|program| kernel.spawn(program, false));
        let command = command.map(|index| who(&kernel.tasks[index])).map_err(|&code| code);
        let model = Model::new(&config, self.place, command);
        let run = Run {
            world: self,
            config: config.clone(),
            kernel,
            records: Vec::new(),
            deliveries: Vec::new(),
            exited: false,
            unsafe_sends: Vec::new(),
            spun: false,
            idle_wakes: 0,
            scans: Vec::new(),
            most_watched: 0,
            judgement: None,
            record: Default::default(),
            failed_scans: 0,
        };
        let (watched, owed) = Default::default();
        Supervisor {
            model,
            run,
            next_event: 0,
            watched,
            followed: Vec::new(),
            load_ends: None,
            owed,
            may_have_zombies: true,
            turns_awake: 0,
            timer_wakes: 0,
        }
        .supervise()
    }
}

impl Supervisor<'_> {
    fn supervise(mut self) -> Run {
        loop {
            self.reap();
            self.tell(Event::Tick);
            self.run.spun = self.turns_awake > SPIN;
            if self.run.exited || self.run.spun || self.now() >= ms(self.run.world.horizon) {
                return self.run;
            }
            self.wait();
            let tasks = &self.run.kernel.tasks;
            let exited = |list: &mut Vec<usize>| {
                Vec::from_iter(list.extract_if(.., |index| !tasks[*index].is_alive()))
                    .into_iter()
                    .map(|index| &tasks[index])
            };
            // Only a recent kernel tells the status of a process that another has reaped.
            let status = |task: &Task| {
                task.death
                    .filter(|_| task.reaped.is_none() || self.run.world.tells_status)
                    .map(|(_, status)| status)
            };
            let followed = exited(&mut self.followed).map(|task| Event::FollowedExit(task.pid, status(task)));
            let watched = exited(&mut self.watched).map(|task| Event::WatchedExit(task.pid, status(task)));
            let load = self.load_ends.take_if(|at| *at <= self.run.kernel.now);
            let load = load.map(|_| Event::LoadEnded(Ok(Status::Exited(self.run.world.load.1))));
            for event in Vec::from_iter(followed.chain(watched).chain(load)) {
                self.tell(event);
            }
            // One signal a turn. SIGCHLD's number is above those that matter here.
            match self.run.kernel.queue.pop_front() {
                Some(received) => self.tell(Event::Received(received)),
                None => self.may_have_zombies |= std::mem::take(&mut self.run.kernel.sigchld),
            }
        }
    }

    fn now(&self) -> Time {
        self.run.kernel.now
    }

    fn is_stirred(&self) -> bool {
        self.watched.iter().chain(&self.followed).any(|&index| !self.run.kernel.tasks[index].is_alive())
    }

    fn has_news(&self) -> bool {
        self.run.kernel.sigchld || !self.run.kernel.queue.is_empty() || self.is_stirred()
    }

    fn next_event(&self) -> Option<(Time, Outside)> {
        self.run.world.events.get(self.next_event).map(|&(at, event)| (ms(at), event))
    }

    fn wait(&mut self) {
        let (began, horizon) = (self.now(), ms(self.run.world.horizon));
        let until = self.model.wake_at().into_iter().chain(self.load_ends).fold(horizon, Time::min);
        while !self.has_news() && self.now() < until {
            let next = [self.run.kernel.next_due().map(|due| due.0), self.next_event().map(|event| event.0)];
            self.pass_until(next.into_iter().flatten().fold(until, Time::min));
        }
        let (news, slept) = (self.has_news(), self.now() > began);
        self.turns_awake = if news || slept { 0 } else { self.turns_awake + 1 };
        self.timer_wakes = if news { 0 } else { self.timer_wakes + u32::from(slept && until < horizon) };
        if !self.model.is_stopping() {
            self.run.idle_wakes = self.run.idle_wakes.max(self.timer_wakes);
        }
        self.be_preempted();
    }

    fn be_preempted(&mut self) {
        let lag = self.run.kernel.rng.u64(..=self.run.world.lag / 4);
        self.pass_until(self.now() + Duration::from_micros(lag));
    }

    fn pass_until(&mut self, time: Time) {
        while let Some((at, event)) = self.next_event().filter(|&(at, _)| at <= time) {
            self.next_event += 1;
            let kernel = &mut self.run.kernel;
            kernel.run_until(at);
            self.run.records.push((kernel.now, Record::Outside(event)));
            let origin = Origin::Process(0);
            match event {
                Outside::Send(signal) => kernel.queue.push_back(Received { signal, value: None, origin }),
                Outside::Queue(signal, value) => {
                    kernel.queue.push_back(Received { signal, value: Some(value), origin })
                }
                Outside::Key(signal) => {
                    let group = kernel.place.terminal_group.expect("there is no terminal");
                    let command_got_it = kernel.listed.contains(&0) && !kernel.tasks[0].hook;
                    kernel.signal_group(group, signal, Origin::Terminal { command_got_it });
                }
                Outside::Starve(name, until) => {
                    let named = kernel.tasks.iter_mut().filter(|task| task.name == name);
                    named.for_each(|task| task.starved_until = ms(until));
                }
                Outside::SendTo(name, signal) => {
                    kernel
                        .those(|task| task.name == name)
                        .into_iter()
                        .for_each(|task| kernel.signal(task, signal));
                }
            }
        }
        self.run.kernel.run_until(time);
    }

    fn reap(&mut self) {
        self.may_have_zombies |= self.model.is_stopping();
        while self.may_have_zombies {
            let news = self.run.kernel.news();
            self.may_have_zombies = !matches!(news, None | Some(Event::Childless));
            news.into_iter().for_each(|event| self.tell(event));
        }
    }

    fn tell(&mut self, event: Event) {
        // A repeated request is passed on at once, and any other signal by the next look.
        let passing_on = match event {
            Event::Received(Received { signal, origin, .. }) => {
                let for_another = origin == Origin::Terminal { command_got_it: false };
                if !self.run.config.stop_on.has(signal) || for_another {
                    self.owed = self.run.config.rewrite(signal).map_or(self.owed, |to| self.owed.with(to));
                }
                Signals::ALL
            }
            Event::Glanced(_) => self.owed,
            Event::Scanned(_) => std::mem::take(&mut self.owed),
            _ => Signals::default(),
        };
        let is_glance = matches!(event, Event::Glanced(_));
        let actions = self.model.step(self.now(), event);
        if is_glance && actions.iter().any(|action| matches!(action, Action::Send(..))) {
            self.owed = Signals::default();
        }
        let answers: Vec<_> =
            actions.into_iter().filter_map(|action| self.perform(action, passing_on)).collect();
        answers.into_iter().for_each(|answer| self.tell(answer));
    }

    fn perform(&mut self, action: Action, passing_on: Signals) -> Option<Event> {
        match action {
            Action::Send(target, signal, value) => {
                return self.send(target, signal, value, passing_on.has(signal));
            }
            Action::Scan(scan) => return Some(Event::Scanned(self.scan(&scan))),
            Action::CheckPorts => {
                return Some(Event::PortsChecked(
                    self.run.config.ports.numbers.iter().map(|&port| self.traffic(port)).collect(),
                ));
            }
            Action::Glance(pid) => {
                let is_blind =
                    self.is_within(&self.run.world.blind) || self.is_within(&self.run.world.hidden);
                let task = self
                    .run
                    .kernel
                    .find(pid)
                    .filter(|_| !is_blind)
                    .map(|index| &self.run.kernel.tasks[index]);
                return Some(Event::Glanced(
                    task.filter(|_| self.run.world.masks != Masks::Hidden)
                        .map(|task| (who(task).name, self.run.kernel.caught(task))),
                ));
            }
            Action::Watch(pids) => {
                self.run.most_watched = self.run.most_watched.max(pids.len());
                let watchable = pids.iter().filter(|_| self.run.world.has_pidfd);
                self.watched = watchable.filter_map(|&pid| self.run.kernel.find(pid)).collect();
                let gone = pids
                    .iter()
                    .find(|&&pid| self.run.kernel.find(pid).is_none())
                    .map(|&pid| Event::WatchedExit(pid, None));
                return gone.or((self.watched.len() < pids.len()).then_some(Event::Unwatched));
            }
            Action::AskJvm(id, _) => {
                self.run.records.push((self.now(), Record::Action(action)));
                let sight = (self.run.world.jvm)(self.now().as_millis() as u64)?;
                return Some(Event::JvmAnswered(id, Box::new(sight)));
            }
            Action::Follow(pid) => {
                self.followed.extend(self.run.kernel.find(pid).filter(|_| self.run.world.has_pidfd));
                return None;
            }
            Action::RunLoad => {
                self.load_ends = Some(self.now() + ms(self.run.world.load.0));
                return None;
            }
            Action::Judge(judgement) => {
                self.run.judgement = Some(judgement);
                return None;
            }
            Action::RunHook(kind) => {
                let World { pre_stop, post_stop, .. } = &self.run.world;
                let hook = if kind == HookKind::PreStop { pre_stop } else { post_stop };
                let started = hook.as_ref().expect("there is no such hook").as_ref().or(Err(Errno::ENOENT));
                let started = started.map(|program| self.run.kernel.spawn(program, true));
                return Some(Event::HookStarted(started.map(|index| self.run.kernel.tasks[index].pid)));
            }
            Action::Inquire(_) => {
                let peak_pages = self.run.kernel.tasks.iter().map(|task| task.pages).max().unwrap_or(0);
                let kills = OomKills { since_start: 1, lately: true, limit: None, peak_pages };
                let oom_kills = self.run.world.had_oom_kill.then_some(kills);
                return Some(Event::Inquired(Findings { oom_kills, never_started: false }));
            }
            Action::HoldPipes(ref pipes) => {
                let is_news = std::mem::replace(&mut self.run.kernel.held_pipes, pipes.clone()) != *pipes;
                is_news.then_some(())?;
            }
            Action::Exit => (self.run.exited, self.run.record) = (true, self.model.record().clone()),
            _ => {}
        }
        self.run.records.push((self.now(), Record::Action(action)));
        None
    }

    fn send(
        &mut self,
        target: Target,
        signal: Signal,
        value: Option<usize>,
        passed_on: bool,
    ) -> Option<Event> {
        self.be_preempted();
        let Run { kernel, records, deliveries, unsafe_sends, .. } = &mut self.run;
        let mut tasks = kernel.those(|task| match target {
            Target::Child(pid) | Target::Descendant(Id { pid, .. }) => task.pid == pid,
            Target::Group(group) => task.group == group,
            Target::Everyone => true,
        });
        let is_child = |&index: &usize| kernel.tasks[index].parent == Parent::Drainit;
        match target {
            Target::Descendant(Id { started, .. }) => tasks.retain(|&index| index as u64 == started),
            // `sys::kill` asks the kernel whether one of drainit's children still holds the number.
            Target::Group(_) if !tasks.iter().any(is_child) => tasks.clear(),
            Target::Child(_) if !tasks.iter().any(is_child) => unsafe_sends.push(target),
            Target::Group(group) if Some(group) == kernel.place.terminal_group => unsafe_sends.push(target),
            Target::Everyone if kernel.place.pid != 1 => unsafe_sends.push(target),
            _ => {}
        }
        let name = tasks.first().map_or("nobody", |&index| kernel.tasks[index].name);
        records.push((kernel.now, Record::Sent(target, signal, value, name)));

        let refused = !tasks.is_empty() && tasks.iter().all(|&index| kernel.tasks[index].root);
        for index in tasks {
            let task @ &Task { kind, caught, blocked, root, .. } = &kernel.tasks[index];
            if task.is_alive() && !root {
                let handled = caught.has(signal) || blocked.has(signal);
                deliveries.push(Delivery { at: kernel.now, task: index, signal, kind, handled, passed_on });
                kernel.signal(index, signal);
            }
        }
        refused.then_some(Event::Refused(target, signal, Errno::EPERM))
    }

    fn is_within(&self, span: &Range<u64>) -> bool {
        (ms(span.start)..ms(span.end)).contains(&self.now())
    }

    /// The tree lives on while it is read, so the answer is out of date when it comes.
    fn scan(&mut self, scan: &Scan) -> Option<Tree> {
        self.watched.clear();
        self.pass_until(self.now());
        let world = &self.run.world;
        let done = self.now() + world.scan_cost;
        let gives_up = scan.give_up_at.filter(|&at| at < done);
        let unlucky = self.run.kernel.rng.u8(..100) < world.failing_scans;
        let details = if scan.details == usize::MAX { usize::MAX } else { scan.details.min(world.details) };
        let sample = scan.sample.map(|ends| ends.min(details.saturating_add(1)));
        let (as_if_huge, place, cost) = (Scan { details, sample, ..*scan }, world.place, world.scan_cost);
        let tree = match () {
            _ if unlucky || gives_up.is_some() || self.is_within(&world.blind) => None,
            _ if self.is_within(&world.hidden) => Some(Tree::default()),
            _ => scan::read(&mut self.run.kernel, place.pid, &as_if_huge).ok().map(|mut tree| {
                tree.cost = cost;
                tree
            }),
        };
        self.run.failed_scans += u32::from(tree.is_none() || self.is_within(&world.hidden));
        self.run.scans.push((self.now(), *scan));
        self.pass_until(gives_up.unwrap_or(done));
        tree
    }

    /// Port 80 has one keep-alive connection, if it was ever busy. Others have none.
    fn traffic(&self, port: u16) -> Result<Traffic, Errno> {
        let world = &self.run.world;
        let age = |time| self.now().saturating_sub(ms(time)).as_millis() as u32;
        let earlier = u64::from(age(world.busy.start)) / world.asks_every;
        let busy = world.busy.start + earlier * world.asks_every..world.busy.end + earlier * world.asks_every;
        let is_busy = self.is_within(&busy);
        let connection = Connection {
            open: true,
            segments_in: earlier as u32 + 1,
            segments_out: earlier as u32 + u32::from(!is_busy),
            since_received: age(busy.start),
            since_sent: age(if is_busy && earlier > 0 { busy.end - world.asks_every } else { busy.end }),
            bare_acks_out: earlier as u32 + 1,
            since_ack: age(busy.start),
            ..Connection::default()
        };
        let has_connected = port == 80 && !world.busy.is_empty() && self.now() >= ms(world.busy.start);
        let connections = Vec::from_iter(has_connected.then_some(connection));
        let traffic =
            Traffic { listening: self.is_within(&world.listening), connections, ..Traffic::default() };
        if self.is_within(&world.port_unknown) { Err(Errno::EPROTONOSUPPORT) } else { Ok(traffic) }
    }
}
