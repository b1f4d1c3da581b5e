//! Whether the app has ended, so that all that still runs is left over.

use crate::facts::progress::{Progress, Role};
use crate::facts::signal::Signal;
use crate::model::command::Command;
use crate::model::roster::Roster;
use crate::model::tracked::Tracked;

pub fn are_all_that_is_left(command: &Command, roster: &Roster) -> bool {
    if roster.is_blind() {
        // A shell that died of the signal has left the app behind.
        return matches!(command, Command::Ended(_, status) if status.signal().is_none());
    }
    let is_stopping_command = |tracked: &Tracked| {
        command.running_pid() == Some(tracked.pid()) && matches!(tracked.progress(), Progress::Signalled(_))
    };
    // Nobody may have signalled it, and any other init would have killed it by now.
    let may_never_stop = |index| roster[roster.above(index).last().unwrap_or(index)].is_perhaps_told();
    let something_has_ended = command.running().is_none() || roster.ended_rank().is_some();
    something_has_ended
        && !roster.partial
        && !roster.living().any(|(index, tracked)| {
            is_stopping_command(tracked) || is_the_app(roster, tracked) && !may_never_stop(index)
        })
}

/// What waited for an app, ranks below it or only logs its output is not the app.
fn is_the_app(roster: &Roster, tracked: &Tracked) -> bool {
    let history = tracked.history();
    let does_work = match tracked.role() {
        Role::App => true,
        Role::Plain => !history.was_reader,
        Role::Trap => !history.was_reader && !tracked.ignored.has(Signal::TERM),
        Role::Wrapper | Role::Host | Role::Idler => false,
    };
    let is_its_equal =
        |rank| tracked.rank() <= rank && tracked.progress().has_its_turn() && !history.waited_for_app;
    does_work
        && !(history.was_helper && roster.ended_rank().is_some())
        && roster.ended_rank().is_none_or(is_its_equal)
}
