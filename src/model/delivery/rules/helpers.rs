//! A helper outlives the apps that were started after it, until three quarters at the latest.

use crate::facts::action::Scan;
use crate::facts::process::{Serves, Stdin};
use crate::facts::progress::{Hold, Progress, Role};
use crate::model::delivery::round::{Gate, Round, Rule};
use crate::model::tracked::Tracked;
use crate::model::turn::Turn;

#[derive(Default)]
pub struct Helpers {
    /// The apps that a helper may have to wait for.
    apps: Vec<usize>,
    needs_sockets: bool,
}

/// Beyond this many apps side by side, they are workers of one kind.
const MOST_APPS: usize = 64;

impl Helpers {
    fn has_later_app(&self, round: &Round, index: usize) -> bool {
        let tracked = &round.roster[index];
        let may_help = tracked.role().has_handler() || tracked.role() == Role::Wrapper && !tracked.is_shell();
        let roster = round.roster;
        // A helper's own script may start it late, so what counts is when the two lines of descent parted.
        let branch = |of: usize, other: usize| {
            let line = [of].into_iter().chain(roster.above(of));
            line.take_while(|&at| at != other && !roster.is_below(other, at)).last().map(|at| roster[at].id())
        };
        let is_later =
            |&app: &usize| branch(index, app).zip(branch(app, index)).is_some_and(|(own, apps)| own < apps);
        // Any other init would signal COMMAND at once.
        may_help
            && !round.moment.is_command(tracked)
            && !round.moment.is_past_quarter(3)
            && self.apps.iter().any(is_later)
    }
}

impl Rule for Helpers {
    fn needs(&self, scan: &mut Scan) {
        scan.sockets |= self.needs_sockets;
    }

    fn observe(&mut self, round: &Round) {
        let is_app = |tracked: &Tracked| {
            let is_fed = matches!(tracked.stdin(), Stdin::Pipe(_))
                && tracked.details.as_ref().is_some_and(|details| details.stdin_has_writers != Some(false));
            let is_logger = is_fed && tracked.role() == Role::Plain;
            tracked.details.is_some()
                && (tracked.role().is_app() || tracked.role() == Role::Trap)
                && !is_logger
                && !tracked.ignored.has(round.moment.signal_for(tracked))
        };
        self.apps =
            round.roster.living().filter(|(_, tracked)| is_app(tracked)).map(|(index, _)| index).collect();
        if round.roster.partial || self.apps.len() > MOST_APPS {
            self.apps.clear();
        }
    }

    fn gate(&self, round: &Round, index: usize) -> Option<Gate> {
        match self.has_later_app(round, index).then(|| round.roster[index].history().serves)? {
            None => Some(Gate::Unknown),
            Some(_) => {
                let serves =
                    round.roster.family(index).filter_map(|(_, tracked)| tracked.history().serves).max();
                matches!(serves, Some(Serves::Locals | Serves::TheTree)).then_some(Gate::Shut(Hold::Helper))
            }
        }
    }

    fn conclude(&mut self, round: &Round, turn: &mut Turn) {
        self.needs_sockets = round.rulings().any(|(index, tracked, next)| {
            next == Progress::Undecided
                && tracked.history().serves.is_none()
                && self.has_later_app(round, index)
        });
        if self.needs_sockets {
            turn.scan_now();
        }
        if round.any(|next| next == Progress::Held(Hold::Helper)) {
            round.moment.scan_at_quarter(turn, 3);
        }
    }
}
