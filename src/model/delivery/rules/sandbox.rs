//! Where the kernel hides pending signals, nothing shows whom a trap has signalled. So what it leaves behind is
//! taken to be stopping, unless its script or its death shows that it has signalled nobody.

use crate::facts::action::Scan;
use crate::facts::note::Note;
use crate::facts::process::{Id, Masks};
use crate::facts::progress::{Progress, Role};
use crate::model::delivery::round::{Round, Rule};
use crate::model::tracked::Tracked;
use crate::model::turn::Turn;

#[derive(Default)]
pub struct Sandbox {
    /// Those that such a trap could have signalled. Sorted.
    exposed: Vec<Id>,
    has_said_so: bool,
    needs_sockets: bool,
}

fn is_unfreezable(tracked: &Tracked) -> bool {
    tracked.masks == Masks::Hidden && tracked.role() == Role::Wrapper
}

impl Rule for Sandbox {
    fn needs(&self, scan: &mut Scan) {
        scan.sockets |= self.needs_sockets;
    }

    fn has_seen_stopping(&self, round: &Round, index: usize) -> bool {
        let tracked = &round.roster[index];
        round.parent(index).is_none()
            && !tracked.history().outlived_its_shell
            && !matches!(tracked.role(), Role::Idler | Role::Plain)
            && (tracked.role() != Role::Wrapper || !tracked.is_shell())
            && self.exposed.binary_search(&tracked.id()).is_ok()
    }

    /// gVisor may hang up on a whole process group when one member exits while another is stopped. So a
    /// wrapper is not frozen, but ended at once.
    fn judge(&self, round: &Round, index: usize) -> Option<Progress> {
        let tracked = &round.roster[index];
        // Its helpers must be known before its end makes orphans of them.
        let next = if tracked.history().serves.is_some() { Progress::Ended } else { Progress::Undecided };
        is_unfreezable(tracked).then_some(next)
    }

    fn conclude(&mut self, round: &Round, turn: &mut Turn) {
        let roster = round.roster;
        let presumed = || round.rulings().filter(|(_, tracked, _)| tracked.masks != Masks::Shown);
        if let Some((_, first, _)) = presumed().next().filter(|_| !self.has_said_so) {
            self.has_said_so = true;
            let has_trap = presumed().any(|(at, it, _)| it.role() == Role::Trap && roster.has_children(at));
            turn.note(Note::HandlersUnseen { masks: first.masks, has_trap });
        }
        self.needs_sockets = presumed().any(|(_, it, next)| {
            is_unfreezable(it) && next == Progress::Undecided && it.history().serves.is_none()
        });
        if self.needs_sockets {
            turn.scan_now();
        }
        let may_signal = |shell: &Tracked| {
            shell.masks == Masks::Hidden && shell.role() == Role::Trap && shell.script().may_signal()
        };
        for (shell, ..) in presumed().filter(|&(_, it, next)| may_signal(it) && next.is_stopping()) {
            // It may reach an orphan through a pid file.
            let has_kill = roster[shell].script().is_seen_to_signal();
            for (index, tracked, next) in round.rulings() {
                let is_in_reach = roster.is_below(index, shell)
                    || has_kill && !round.next[roster.above(index).last().unwrap_or(index)].has_its_turn();
                if let Err(at) = self.exposed.binary_search(&tracked.id())
                    && is_in_reach
                    && !next.has_its_turn()
                {
                    self.exposed.insert(at, tracked.id());
                }
            }
        }
    }
}
