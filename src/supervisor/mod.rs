//! The one loop: wait, tell the model what happened, do what it says.
//! Nothing here is fatal, since everything dies with PID 1.

mod events;
mod fallback;

use crate::config::Config;
use crate::facts::Time;
use crate::facts::action::Action;
use crate::facts::connection::Traffic;
use crate::facts::event::{Event, Findings, Place};
use crate::facts::note::Note;
use crate::facts::process::{Pid, Process, Status};
use crate::facts::signal::{Signal, Signals};
use crate::launch::Launcher;
use crate::model::Model;
use crate::model::fallback::Fallback;
use crate::ready::endpoint::Endpoint;
use crate::report::reporter::Reporter;
use crate::sys::cgroup::OomCounter;
use crate::sys::fault::Guard;
use crate::sys::glance::Glance;
use crate::sys::held_pipes::HeldPipes;
use crate::sys::jvm::Readers;
use crate::sys::load::Keeper;
use crate::sys::sockets::PortWatch;
use crate::sys::watch::Watched;
use crate::sys::witness::Witnesses;
use crate::sys::{clock, descriptors, kill, scan, signals};
use fallback::Spare;
use nix::errno::Errno;
use nix::unistd;
use std::os::fd::{AsRawFd, OwnedFd};
use std::time::Duration;

/// The kernel gives the lowest signal first, so a flood of HUP would hide a TERM. Every so many turns it can't.
const URGENT_EVERY: u8 = 16;

pub struct Supervisor<'a> {
    config: &'a Config,
    place: Place,
    start: Duration,
    /// Read once a turn, and after anything that takes time.
    now: Time,
    model: Model<'a>,
    launcher: Launcher<'a>,
    reporter: Reporter<'a>,
    /// Until it is reaped.
    command: Option<Pid>,
    /// COMMAND as it was just before the reap.
    remains: Option<Box<Process>>,
    glance: Glance,
    witnesses: Witnesses,
    may_have_zombies: bool,
    interrupted: bool,
    over: bool,

    signal_fd: Option<OwnedFd>,
    watched: Vec<Watched>,
    followed: Vec<Watched>,
    load: Option<Keeper>,
    held_pipes: HeldPipes,
    endpoint: Option<Endpoint>,
    port_watches: Vec<PortWatch>,
    jvms: Readers,
    oom_counter: Option<OomCounter>,
    /// It is last, so that it covers the dropping of the others.
    spare: Guard<Spare<'a>>,
}

impl<'a> Supervisor<'a> {
    /// Starts COMMAND.
    pub fn start(
        config: &'a Config,
        place: Place,
        mut launcher: Launcher<'a>,
        mut reporter: Reporter<'a>,
        endpoint: Option<Endpoint>,
    ) -> Self {
        let command = launcher.command().map_err(|(code, line)| {
            line.into_iter().for_each(|line| reporter.say(line, Time::ZERO));
            code
        });
        let shares_group = place.terminal_group.is_some() && place.pid != 1;
        let witnesses = Witnesses::start(shares_group, config.platform_signals_all);
        let (start, fallback) = (clock::now(), Fallback::new(config, place, command.map(|who| who.pid)));
        let spare = Guard::new(Spare { fallback, log: reporter.fault_log(), place, start });
        // On one CPU the app goes first. Nothing below is urgent.
        let _ = nix::sched::sched_yield();
        command.iter().for_each(|&who| reporter.note(&Note::Started(who), Time::ZERO));
        launcher.check_hooks().for_each(|warning| reporter.say(warning, Time::ZERO));

        // drainit must not keep busy what the app lets go of: a descriptor, a mount.
        let listener = endpoint.as_ref().map(|endpoint| endpoint.listener().as_raw_fd());
        descriptors::close_inherited(&Vec::from_iter(witnesses.sockets().chain(listener)));
        if config.pre_stop.is_none() && config.post_stop.is_none() && config.load.is_none() {
            let _ = unistd::chdir(c"/");
        }
        Supervisor {
            config,
            place,
            start,
            now: Time::ZERO,
            model: Model::new(config, place, command),
            launcher,
            reporter,
            command: command.ok().map(|who| who.pid),
            remains: None,
            glance: Glance::default(),
            witnesses,
            // Children can be inherited across exec, dead ones too.
            may_have_zombies: true,
            interrupted: false,
            over: false,
            signal_fd: None,
            watched: Vec::new(),
            followed: Vec::new(),
            load: None,
            held_pipes: HeldPipes::default(),
            endpoint,
            port_watches: Vec::new(),
            jvms: Readers::default(),
            oom_counter: None,
            spare,
        }
    }

    /// Returns drainit's exit code.
    pub fn run(mut self) -> u8 {
        // A request that is queued already may be what ended COMMAND, so it goes before the reap.
        let urgent = self.config.stop_on.with(Signal::CHLD);
        self.take_signal(urgent, Some(Duration::ZERO));
        self.act();
        if self.command.is_some() && !self.config.outer {
            self.oom_counter = OomCounter::open();
        }
        let mut turn = 0;
        while !self.over {
            let timeout = self.wait_on_descriptors();
            turn = (turn + 1) % URGENT_EVERY;
            if turn != 0 || self.take_signal(urgent, Some(Duration::ZERO)).is_none() {
                self.take_signal(Signals::ALL, timeout);
            }
            self.act();
        }
        self.load = None;
        let code = self.reporter.finish(self.now, self.model.record());
        self.jvms.clean_up();
        drop(self.witnesses);
        if self.interrupted {
            signals::die_of_interrupt();
        }
        code
    }

    fn act(&mut self) {
        if let Some(answer) = self.jvms.answer(self.start) {
            self.tell(answer);
        }
        if let Some(result) = self.load.as_ref().and_then(Keeper::result) {
            self.load = None;
            self.tell(Event::LoadEnded(result));
        }
        self.reap();
        if self.model.is_stopping() {
            self.read_clock();
        }
        self.tell(Event::Tick);
    }

    fn read_clock(&mut self) -> Time {
        self.now = clock::now().saturating_sub(self.start);
        self.now
    }

    fn answer_probes(&mut self) {
        let now = self.read_clock();
        let Some(endpoint) = &mut self.endpoint else { return };
        for note in endpoint.serve(now, self.config, self.model.is_stopping()) {
            self.reporter.note(&note, now);
        }
    }

    /// Answers go to the model only after the whole batch, so that actions happen in its order.
    fn tell(&mut self, event: Event) {
        let now = self.now;
        self.spare.update(|spare| spare.fallback.see_event(now, &event));
        #[cfg(feature = "fault-injection")]
        crate::sys::injection::at(&event);
        let actions = self.model.step(now, event);
        let answers: Vec<_> = actions.into_iter().filter_map(|action| self.perform(action, now)).collect();
        for answer in answers {
            self.read_clock();
            self.tell(answer);
        }
    }

    fn perform(&mut self, action: Action, now: Time) -> Option<Event> {
        #[cfg(feature = "fault-injection")]
        crate::sys::injection::at(&action);
        self.spare.update(|spare| spare.fallback.see_action(now, &action));
        match action {
            Action::Send(target, signal, value) => {
                let refusal = kill::send(target, signal, value).err();
                self.spare.update(|spare| spare.fallback.see_sent(target, signal));
                return refusal.map(|errno| Event::Refused(target, signal, errno));
            }
            Action::Scan(scan) => {
                self.watched.clear();
                let is_late = || scan.give_up_at.is_some_and(|at| clock::now() > self.start + at);
                return Some(Event::Scanned(scan::read(self.place.pid, &scan, &is_late)));
            }
            Action::Glance(pid) => {
                return Some(Event::Glanced(self.glance.take(self.place.pid, pid)));
            }
            Action::Watch(pids) => return self.watch(pids),
            Action::Follow(pid) => self.followed.extend(Watched::new(pid)),
            Action::HoldPipes(pipes) => self.held_pipes.hold(pipes),
            Action::CheckPorts => return Some(Event::PortsChecked(self.check_ports())),
            Action::AskJvm(id, question) => return self.jvms.ask(id, question),
            Action::RunHook(kind) => return Some(Event::HookStarted(self.launcher.hook(kind))),
            Action::RunLoad => match self.launcher.load() {
                Ok(keeper) => self.load = Some(keeper),
                Err(errno) => return Some(Event::LoadEnded(Err(errno))),
            },
            Action::Suspend(signal) => signals::suspend(signal),
            Action::ForgetOomKills(at_most) => self.oom_counter.as_mut()?.forget(at_most),
            Action::Note(note) => self.reporter.note(&note, now),
            Action::Inquire(status) => return Some(Event::Inquired(self.inquire(status, now))),
            Action::Report(ending) => {
                self.interrupted = ending.interrupted;
                self.reporter.ended(ending, now);
            }
            Action::Judge(judgement) => self.reporter.judged(judgement),
            Action::Exit => self.over = true,
        }
        None
    }

    fn watch(&mut self, pids: Vec<Pid>) -> Option<Event> {
        let mut failure = None;
        self.watched.clear();
        for pid in pids {
            match Watched::new(pid) {
                Ok(watched) => self.watched.push(watched),
                Err(Errno::ESRCH) => failure = Some(Event::WatchedExit(pid, None)),
                Err(_) => failure = failure.or(Some(Event::Unwatched)),
            }
        }
        failure
    }

    fn check_ports(&mut self) -> nix::Result<Vec<Traffic>> {
        for &port in &self.config.ports.numbers[self.port_watches.len()..] {
            self.port_watches.push(PortWatch::new(port));
        }
        self.port_watches.iter_mut().map(PortWatch::check).collect()
    }

    fn inquire(&mut self, exit: Option<Status>, now: Time) -> Findings {
        let explanation = exit.and_then(|status| self.launcher.explain_exit(status));
        let never_started = explanation.map(|line| self.reporter.say(line, now)).is_some();
        Findings { never_started, oom_kills: self.oom_counter.as_ref().and_then(OomCounter::kills) }
    }
}
