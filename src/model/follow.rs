//! `--follow`: which of the daemons that COMMAND left decides the exit code.

use super::ending::Status;
use super::process::{Kind, Pid, Who};
use super::tree::Tree;

#[derive(Default)]
pub struct Followed {
    /// drainit's children when COMMAND or a daemon last exited, in pid order. What they orphan later is no app.
    daemons: Vec<Who>,
    /// False from the exit of COMMAND or a daemon until a look has found its heirs.
    knows_daemons: bool,
    first_failure: Option<(Who, Status)>,
    last: Option<(Who, Status)>,
}

impl Followed {
    pub fn observe(&mut self, tree: &Tree) {
        if std::mem::replace(&mut self.knows_daemons, true) {
            return;
        }
        let children = tree.processes.iter().zip(&tree.parents).filter(|(_, parent)| parent.is_none());
        self.daemons =
            children.filter(|(child, _)| child.kind() != Kind::Idler).map(|(child, _)| child.who).collect();
    }

    /// Returns whether it was a daemon, whose children may now take its place.
    pub fn reaped(&mut self, pid: Pid, status: Status) -> bool {
        let daemon =
            self.daemons.binary_search_by_key(&pid, |who| who.pid).ok().map(|index| self.daemons[index]);
        self.last = Some((daemon.unwrap_or(Who { pid, ..Who::default() }), status));
        if daemon.is_some() && status.code() != 0 && self.first_failure.is_none() {
            self.first_failure = self.last;
        }
        self.knows_daemons &= daemon.is_none();
        daemon.is_some()
    }

    /// How they ended, once all have. The last to go counts even if no look ever saw it.
    pub fn result(&self) -> Option<(Who, Status)> {
        self.first_failure.or(self.last)
    }

    pub fn first_failure(&self) -> Option<(Who, Status)> {
        self.first_failure
    }
}
