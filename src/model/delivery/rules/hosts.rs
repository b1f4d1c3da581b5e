//! A host is looked through and left running. Once signalled, `su` would kill its child after two
//! seconds, and `tmux` would hang up on it.

use crate::facts::progress::{Progress, Role, Wait};
use crate::model::delivery::round::{Round, Rule};

pub struct Hosts;

impl Rule for Hosts {
    fn judge(&self, round: &Round, index: usize) -> Option<Progress> {
        let has_work = || round.roster.children(index).any(|(child, _)| !round.is_idle_and_deaf(child));
        (round.roster[index].role() == Role::Host && has_work())
            .then_some(Progress::Waiting(Wait::LookedThrough))
    }
}
