//! What has become of COMMAND.

use super::daemons::Daemons;
use crate::facts::process::{Name, Pid, Status, Who};
use crate::facts::signal::Signal;
use crate::facts::tree::Tree;

pub enum Command {
    /// `--pause`.
    None,
    /// With the exit code for that.
    Unstartable(u8),
    Running {
        who: Who,
        suspended_by: Option<Signal>,
    },
    Ended(Who, Status),
    /// It exited 0 under `--follow`.
    Daemonized(Who, Daemons),
}

impl Command {
    /// `None` if it never ran.
    pub fn who(&self) -> Option<Who> {
        match *self {
            Command::None | Command::Unstartable(_) => None,
            Command::Running { who, .. } | Command::Ended(who, _) | Command::Daemonized(who, _) => Some(who),
        }
    }

    pub fn running(&self) -> Option<Who> {
        self.who().filter(|_| matches!(self, Command::Running { .. }))
    }

    pub fn running_pid(&self) -> Option<Pid> {
        self.running().map(|who| who.pid)
    }

    pub fn suspended_by(&self) -> Option<Signal> {
        if let Command::Running { suspended_by, .. } = *self { suspended_by } else { None }
    }

    /// Whether there is nothing left to serve.
    pub fn is_over(&self, childless: bool) -> bool {
        match self {
            Command::None | Command::Running { .. } => false,
            Command::Unstartable(_) | Command::Ended(..) => true,
            Command::Daemonized(..) => childless,
        }
    }

    pub fn died_of(&self, signal: Signal) -> bool {
        matches!(self, Command::Ended(_, status) if status.signal() == Some(signal))
    }

    pub fn suspend(&mut self, pid: Pid, by: Option<Signal>) {
        if let Command::Running { who, suspended_by } = self
            && who.pid == pid
        {
            *suspended_by = by;
        }
    }

    pub fn end(&mut self, status: Status, may_daemonize: bool) {
        if let Some(who) = self.running() {
            let has_daemonized = may_daemonize && status == Status::Exited(0);
            *self = if has_daemonized {
                Command::Daemonized(who, Daemons::default())
            } else {
                Command::Ended(who, status)
            };
        }
    }

    pub fn scanned(&mut self, tree: &Tree, has_signalled: bool) {
        match self {
            Command::Running { who, .. } => *who = tree.find(who.pid).map_or(*who, |index| tree[index].who),
            Command::Daemonized(_, daemons) if !has_signalled => daemons.scanned(tree),
            _ => {}
        }
    }

    /// A script may have become `java` since it started.
    pub fn rename(&mut self, name: Name) {
        if let Command::Running { who, .. } = self {
            who.name = name;
        }
    }
}
