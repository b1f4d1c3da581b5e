//! A process that is already stopping is left alone.

use crate::facts::process::Masks;
use crate::facts::progress::{Progress, Wait};
use crate::model::delivery::round::{Round, Rule};

const STOPPING: Progress = Progress::Waiting(Wait::AlreadyStopping);

pub struct AlreadyStopping;

impl Rule for AlreadyStopping {
    /// Many apps give up their handler at the first signal, so that a second one ends them.
    fn judge(&self, round: &Round, index: usize) -> Option<Progress> {
        let tracked = &round.roster[index];
        let has_lost_handler = !tracked.is_shell()
            && tracked.masks == Masks::Shown
            && tracked.history().first_caught.0 & !tracked.caught.0 != 0;
        (has_lost_handler || tracked.progress() == STOPPING).then_some(STOPPING)
    }
}
