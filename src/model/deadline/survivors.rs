//! Who still runs at the deadline, and why.

use crate::facts::Time;
use crate::facts::note::{MOST_NAMED, Note, Survivor, Why};
use crate::facts::process::{Asleep, Kind};
use crate::facts::progress::{Hold, Progress, Role, Wait};
use crate::facts::signal::Signal;
use crate::model::plan::Plan;
use crate::model::programs;
use crate::model::roster::Roster;
use crate::model::turn::Turn;

/// All that can be said without /proc.
#[derive(Clone, Copy)]
pub struct Unseen {
    pub signalled_at: Time,
    pub was_refused: bool,
}

impl Unseen {
    pub fn survivor(self, turn: &Turn, plan: &Plan) -> Survivor {
        let why = match turn.command.running() {
            Some(_) if self.was_refused => Why::Refused,
            Some(_) => Why::Working,
            None => Why::Unseen,
        };
        let (who, had) = (turn.command.who().unwrap_or_default(), turn.now.saturating_sub(self.signalled_at));
        Survivor {
            who,
            kind: programs::kind_of(who.name.as_bytes()),
            state: None,
            had,
            signal: plan.signal,
            why,
        }
    }
}

/// Those that explain the most come first. A large tree can't be read in the time allowed, and then the
/// last scan serves.
pub fn all(turn: &Turn, plan: &Plan, roster: &Roster, unseen: Unseen) -> Vec<Survivor> {
    let only_wrappers = roster
        .living()
        .all(|(_, tracked)| tracked.progress().is_frozen() || tracked.progress() == Progress::Ended);
    if roster.is_blind() || only_wrappers && roster.failures() > 0 {
        return vec![unseen.survivor(turn, plan)];
    }
    // If the apps made it, their wrappers were about to be ended anyway.
    let survivors =
        roster.living().filter(|_| !only_wrappers).map(|(index, _)| one(turn, plan, roster, index));
    let is_bystander =
        |survivor: &Survivor| matches!(survivor.why, Why::WaitedForOthers | Why::Reader | Why::Orphan);
    let (bystanders, mut culprits): (Vec<_>, Vec<_>) = survivors.partition(is_bystander);
    culprits.extend(bystanders);
    culprits
}

pub fn one(turn: &Turn, plan: &Plan, roster: &Roster, index: usize) -> Survivor {
    let tracked = &roster[index];
    let (signal, since) =
        tracked.progress().signal().map_or((plan.signal, plan.began), |signal| (signal, tracked.since()));
    let (had, why) = (turn.now.saturating_sub(since), why(roster, index, signal));
    Survivor { who: tracked.who, kind: tracked.kind(), state: Some(tracked.state), had, signal, why }
}

fn why(roster: &Roster, index: usize, signal: Signal) -> Why {
    let tracked = &roster[index];
    let once_handled = tracked.history().first_caught.has(signal);
    let parent = roster.parent(index).map(|parent| roster[parent].who);
    // Its shell's script was read because no pause could show whom the trap signals.
    let has_only_the_script_to_show =
        roster.parent(index).is_some_and(|shell| roster[shell].history().may_kill.is_some());
    match (tracked.progress(), parent) {
        _ if tracked.history().was_refused => Why::Refused,
        (Progress::Signalled(_), _) if tracked.role() == Role::Trap => match () {
            _ if tracked.ignored.has(signal) => Why::ShellIgnores,
            _ if roster.children(index).any(|(_, child)| child.history().is_newcomer) => Why::TrapCarriesOn,
            _ => Why::Trap,
        },
        (Progress::Signalled(_), _) if tracked.ignored.has(signal) && !once_handled => Why::Ignores,
        _ if tracked.asleep() == Asleep::OnFullPipe => Why::OutputBlocked,
        (Progress::Signalled(_), _) if !signal.is_fatal() && !tracked.handles(signal) && !once_handled => {
            Why::Unmoved
        }
        (Progress::Signalled(Signal::TERM), _) if tracked.kind() == Kind::Database => Why::WaitsForClients,
        (Progress::Signalled(_) | Progress::Ended, _) => Why::Working,
        _ if tracked.is_perhaps_told() => Why::PerhapsTold,
        (Progress::Waiting(Wait::AlreadyStopping), Some(shell)) if has_only_the_script_to_show => {
            Why::Background(shell)
        }
        (Progress::Waiting(Wait::AlreadyStopping), _) => Why::AlreadyStopping,
        (Progress::Waiting(Wait::Reader | Wait::Flushing), _) => Why::Reader,
        (Progress::Waiting(_) | Progress::Freezing | Progress::Frozen, _) => Why::WaitedForOthers,
        (Progress::Held(Hold::Helper), _) => Why::WaitedForOthers,
        (Progress::Held(Hold::Background), Some(shell)) => Why::Background(shell),
        (Progress::Held(Hold::Job), Some(shell)) => Why::Job(shell),
        (Progress::Held(_) | Progress::Undecided, Some(parent)) => Why::Owned(parent),
        (Progress::Held(_) | Progress::Undecided, None) => Why::Orphan,
    }
}

/// Notes the first few, and the number of the rest.
pub fn name(turn: &mut Turn, survivors: Vec<Survivor>, one: fn(Survivor) -> Note, more: fn(usize) -> Note) {
    let unnamed = survivors.len().saturating_sub(MOST_NAMED);
    let notes = survivors.into_iter().take(MOST_NAMED).map(one).chain((unnamed > 0).then(|| more(unnamed)));
    notes.for_each(|note| turn.note(note));
}
