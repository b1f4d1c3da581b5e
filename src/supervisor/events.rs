//! Waiting for the kernel, and turning what it reports into events.

use super::Supervisor;
use crate::facts::event::{Event, Origin, Received};
use crate::facts::process::Pid;
use crate::facts::signal::{Signal, Signals};
use crate::ready::endpoint::Endpoint;
use crate::sys::load::Keeper;
use crate::sys::signals::{self, Info};
use crate::sys::watch::Watched;
use crate::sys::witness::Reach;
use crate::sys::{children, procfs};
use nix::poll::{PollFd, PollFlags, ppoll};
use nix::sys::time::TimeSpec;
use nix::unistd::{self, getpgid, getsid};
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;

/// So that no storm of orphans starves a stop.
const REAPS_PER_TURN: usize = 128;
/// How often to look at the sockets when they can't be waited on together with signals.
const FALLBACK_POLL: Duration = Duration::from_millis(10);

/// What a descriptor is waited on for.
#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Exit(Pid),
    Reap(Pid),
    HeldPipe,
    /// From a JVM or the load. Each turn looks for one.
    Answer,
    Probe,
}

/// Returns it if there is more to hear: the status of another user's process can be read only after its reap.
fn hear_of_followed(mut watched: Watched, ready: &[Subject], events: &mut Vec<Event>) -> Option<Watched> {
    let is_reaped = ready.contains(&Subject::Reap(watched.pid));
    if !is_reaped && (watched.has_exited || !ready.contains(&Subject::Exit(watched.pid))) {
        return Some(watched);
    }
    let status = watched.status();
    events.push(Event::FollowedExit(watched.pid, status));
    watched.has_exited = true;
    (status.is_none() && !is_reaped).then_some(watched)
}

impl Supervisor<'_> {
    /// Waits here if there is more than signals to wait for. Returns how long is left to wait for those.
    pub(super) fn wait_on_descriptors(&mut self) -> Option<Duration> {
        let wake_at = [
            self.may_have_zombies.then_some(self.now),
            self.model.wake_at(),
            self.endpoint.as_ref().and_then(|endpoint| endpoint.wake_at(self.model.is_stopping())),
            self.reporter.progress(self.now),
        ];
        let timeout = wake_at.into_iter().flatten().min().map(|at| at.saturating_sub(self.read_clock()));
        if self.descriptors().next().is_none() && self.endpoint.is_none() {
            return timeout;
        }
        self.signal_fd = self.signal_fd.take().or_else(|| signals::descriptor().ok());
        let polled = self.signal_fd.as_ref().and_then(|signal_fd| {
            // A hang-up is reported unasked.
            let asks =
                |subject| if let Subject::Reap(_) = subject { PollFlags::empty() } else { PollFlags::POLLIN };
            let descriptors = self.descriptors().map(|(subject, fd)| PollFd::new(fd, asks(subject)));
            let mut fds =
                Vec::from_iter(descriptors.chain([PollFd::new(signal_fd.as_fd(), PollFlags::POLLIN)]));
            ppoll(&mut fds, timeout.map(TimeSpec::from_duration), None).ok()?;
            let ready = self.descriptors().zip(&fds).filter(|(_, fd)| fd.any() != Some(false));
            Some(Vec::from_iter(ready.map(|((subject, _), _)| subject)))
        });
        let Some(ready) = polled else {
            self.held_pipes.empty();
            self.answer_probes();
            if !self.watched.is_empty() {
                self.tell(Event::Unwatched);
            }
            return Some(timeout.map_or(FALLBACK_POLL, |timeout| timeout.min(FALLBACK_POLL)));
        };
        if ready.contains(&Subject::HeldPipe) {
            self.held_pipes.empty();
        }
        if ready.contains(&Subject::Probe)
            || self.endpoint.as_ref().is_some_and(|endpoint| endpoint.wake_at(false).is_some())
        {
            self.answer_probes();
        }
        let mut events = Vec::new();
        for watched in std::mem::take(&mut self.followed) {
            self.followed.extend(hear_of_followed(watched, &ready, &mut events));
        }
        let exited = self.watched.extract_if(.., |watched| ready.contains(&Subject::Exit(watched.pid)));
        events.extend(exited.map(|watched| Event::WatchedExit(watched.pid, watched.status())));
        for event in events {
            self.read_clock();
            self.tell(event);
        }
        Some(Duration::ZERO)
    }

    /// All that drainit waits to read, but for signals.
    fn descriptors(&self) -> impl Iterator<Item = (Subject, BorrowedFd<'_>)> {
        let answers = self.jvms.sockets().chain(self.load.iter().map(Keeper::descriptor));
        let exits = self.watched.iter().chain(&self.followed).map(|watched| {
            let subject = if watched.has_exited { Subject::Reap } else { Subject::Exit };
            (subject(watched.pid), watched.as_fd())
        });
        let pipes = self.held_pipes.to_empty().map(|fd| (Subject::HeldPipe, fd));
        exits
            .chain(pipes)
            .chain(answers.map(|fd| (Subject::Answer, fd)))
            .chain(self.endpoint.iter().flat_map(Endpoint::sockets).map(|fd| (Subject::Probe, fd)))
    }

    pub(super) fn take_signal(&mut self, among: Signals, timeout: Option<Duration>) -> Option<()> {
        let info = signals::take(among, timeout);
        self.read_clock();
        let info = info?;
        let (signal, sender) = (info.signal(), info.sender.pid);
        if signal == Signal::CHLD {
            self.may_have_zombies = true;
            // What explains a bad ending goes with the reap: a script may have become `java` since it started.
            let is_bad = info.code != libc::CLD_EXITED || info.sender.value as u8 > 128;
            if is_bad && self.command == Some(sender) && !self.model.is_stopping() {
                self.remains = procfs::remains(sender).map(Box::new);
            }
        // A write to stderr raises these two in drainit's own name.
        } else if sender != self.place.pid || !matches!(signal.0.into(), libc::SIGPIPE | libc::SIGXFSZ) {
            let value = (info.code == libc::SI_QUEUE).then_some(info.sender.value);
            self.tell(Event::Received(Received { signal, value, origin: self.origin(&info) }));
        }
        Some(())
    }

    fn origin(&self, info: &Info) -> Origin {
        let is_member = |pid| {
            getpgid(Some(unistd::Pid::from_raw(pid))).ok().map(unistd::Pid::as_raw)
                == self.place.terminal_group
        };
        match self.witnesses.reach(info.signal(), info.sender.pid) {
            Reach::Everyone => return Origin::Everyone,
            Reach::Group if self.command.is_some_and(is_member) => {
                return Origin::Terminal { command_got_it: true };
            }
            _ if self.place.terminal_group.is_some() && info.code == libc::SI_KERNEL => {}
            _ => return Origin::Process(info.sender.pid),
        }
        // A hang-up goes to the session's leader alone.
        let leads = || getsid(None).is_ok_and(|session| session.as_raw() == self.place.pid);
        let to_group = match info.signal() {
            Signal::HUP | Signal::CONT => !leads(),
            signal => {
                signal.suspends() || matches!(signal.0.into(), libc::SIGINT | libc::SIGQUIT | libc::SIGWINCH)
            }
        };
        if to_group {
            Origin::Terminal { command_got_it: self.command.is_some_and(is_member) }
        } else {
            Origin::Process(0)
        }
    }

    pub(super) fn reap(&mut self) {
        // In a stop, always: the deadline must not be judged on old news.
        self.may_have_zombies |= self.model.is_stopping();
        for _ in 0..REAPS_PER_TURN {
            match self.may_have_zombies.then(children::news) {
                Some(Ok(Some(Event::Reaped(pid, status, _)))) if self.command == Some(pid) => {
                    self.command = None;
                    let remains = self.remains.take();
                    self.tell(Event::Reaped(pid, status, remains));
                }
                Some(Ok(Some(event))) => {
                    self.may_have_zombies = !matches!(event, Event::Childless);
                    if let Event::Reaped(pid, ..) = event
                        && let Some(reply) = self.launcher.reply_to(pid)
                    {
                        self.tell(Event::HookAnswered(reply));
                    }
                    self.tell(event);
                }
                Some(Ok(None)) => self.may_have_zombies = false,
                Some(Err(_)) | None => return,
            }
        }
    }
}
