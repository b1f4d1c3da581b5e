//! `--follow`: the daemons that COMMAND left, and how they ended.

use crate::facts::process::{Pid, Status, Who};
use crate::facts::tree::Tree;

#[derive(Default)]
pub struct Daemons {
    /// drainit's children when COMMAND or a daemon last exited, in pid order. What they orphan is no app.
    daemons: Vec<Who>,
    /// False from such an exit until a scan has found the heirs.
    is_current: bool,
    first_failure: Option<(Who, Status)>,
    last: Option<(Who, Status)>,
}

impl Daemons {
    pub fn scanned(&mut self, tree: &Tree) {
        if !std::mem::replace(&mut self.is_current, true) {
            let children =
                tree.all().filter(|&(index, child)| tree.parent(index).is_none() && !child.kind().is_idler());
            self.daemons = children.map(|(_, child)| child.who).collect();
        }
    }

    /// Returns whether it was a daemon, whose children may now take its place.
    pub fn reaped(&mut self, pid: Pid, status: Status) -> bool {
        let daemon = self.daemons.binary_search_by_key(&pid, |who| who.pid).ok().map(|at| self.daemons[at]);
        self.last = Some((daemon.unwrap_or(Who::unnamed(pid)), status));
        if daemon.is_some() && status.code() != 0 {
            self.first_failure = self.first_failure.or(self.last);
        }
        self.is_current &= daemon.is_none();
        daemon.is_some()
    }

    pub fn first_failure(&self) -> Option<(Who, Status)> {
        self.first_failure
    }

    /// The last to go counts even if no scan ever saw it.
    pub fn last(&self) -> Option<(Who, Status)> {
        self.last
    }
}
