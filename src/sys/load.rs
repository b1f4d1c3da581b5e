//! A rehearsal's `--load`. It stands for the app's clients, so no scan may find it and no stop wait for it.
//!
//! Executing a program would make a helper an ordinary child. So a helper stays as the load's keeper: it adopts
//! what the load leaves, and kills all of it when the load ends, or drainit does.

use super::messenger::{Messenger, Standing};
use super::{children, files, helper, kill, procfs, signals};
use crate::facts::action::Target;
use crate::facts::event::Event;
use crate::facts::process::{Pid, Status};
use crate::facts::signal::{Signal, Signals};
use nix::errno::Errno;
use nix::sys::prctl;
use nix::unistd;
use std::os::fd::BorrowedFd;
use std::time::Duration;

/// Each round of kills takes one generation.
const GENERATIONS: usize = 100;

pub struct Keeper(Messenger);

impl Keeper {
    /// `spawn` starts the load as the leader of a group.
    pub fn start(spawn: &dyn Fn() -> nix::Result<Pid>) -> nix::Result<Keeper> {
        Messenger::start(Standing::Helper, &|| keep(spawn).unwrap_or_else(|errno| -(errno as i32)))
            .map(Keeper)
    }

    /// Readable once the load has ended.
    pub fn descriptor(&self) -> BorrowedFd<'_> {
        self.0.descriptor()
    }

    /// `None` while the load runs.
    pub fn result(&self) -> Option<nix::Result<Status>> {
        match self.0.answer() {
            Err(Errno::EAGAIN) => None,
            Ok(errno @ ..0) => Some(Err(Errno::from_raw(-errno))),
            answer => Some(answer.map(children::status)),
        }
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let _ = kill::send(Target::Child(self.0.pid()), Signal::TERM, None);
        helper::wait_for_answer(self.0.pid(), self.descriptor());
    }
}

/// Returns the load's status in the form that `wait` gives.
fn keep(spawn: &dyn Fn() -> nix::Result<Pid>) -> nix::Result<i32> {
    signals::on_parent_death(Signal::TERM);
    let _ = (unistd::setsid(), prctl::set_name(c"load-keeper"), prctl::set_child_subreaper(true));
    let (load, news) = (spawn()?, Signals::default().with(Signal::CHLD));
    let status = loop {
        match children::news() {
            Ok(Some(Event::Reaped(pid, Status::Exited(code), _))) if pid == load => {
                break Ok(i32::from(code) << 8);
            }
            Ok(Some(Event::Reaped(pid, Status::Killed { signal, .. }, _))) if pid == load => {
                break Ok(signal.0.into());
            }
            Ok(Some(_)) => {}
            _ if signals::take(news.with(Signal::TERM), None)
                .is_some_and(|info| info.signal() == Signal::TERM) =>
            {
                break Err(Errno::ECANCELED);
            }
            _ => {}
        }
    };
    let own_pid = unistd::getpid().as_raw();
    for _ in 0..GENERATIONS {
        if std::iter::from_fn(|| children::news().ok()?).any(|event| matches!(event, Event::Childless)) {
            break;
        }
        let _ = kill::send(Target::Group(load), Signal::KILL, None);
        for pid in files::numbered_entries("/proc", usize::MAX).unwrap_or_default() {
            if procfs::remains(pid).is_some_and(|process| process.parent == own_pid) {
                let _ = kill::send(Target::Child(pid), Signal::KILL, None);
            }
        }
        signals::take(news, Some(Duration::from_millis(10)));
    }
    status
}
