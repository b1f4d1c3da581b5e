//! An app is signalled once, and owns what is below it.

use crate::facts::progress::{Hold, Progress, Role};
use crate::model::delivery::round::{Gate, Round, Rule};

pub struct Apps;

impl Rule for Apps {
    fn gate(&self, round: &Round, index: usize) -> Option<Gate> {
        let (parent, next) = round.parent(index)?;
        (parent.role().has_handler() || next.is_stopping() && parent.role() != Role::Idler)
            .then_some(Gate::Shut(Hold::Owned))
    }

    fn judge(&self, round: &Round, index: usize) -> Option<Progress> {
        let tracked = &round.roster[index];
        tracked.role().has_handler().then(|| Progress::Signalled(round.moment.signal_for(tracked)))
    }
}
