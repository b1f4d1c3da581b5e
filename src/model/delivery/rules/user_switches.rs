//! `su` and its like are looked through, since `su` would kill its child two seconds after a signal.

use crate::facts::progress::{Progress, Role, Wait};
use crate::model::delivery::round::{Round, Rule};

pub struct UserSwitches;

impl Rule for UserSwitches {
    fn judge(&self, round: &Round, index: usize) -> Option<Progress> {
        let has_work = round.roster[index].role() == Role::UserSwitch && round.roster.has_children(index);
        has_work.then_some(Progress::Waiting(Wait::LookedThrough))
    }
}
