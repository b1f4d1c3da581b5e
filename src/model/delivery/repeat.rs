//! A repeated request goes to those that had the first.

use super::broadcast::Reach;
use crate::config::Scope;
use crate::facts::action::Target;
use crate::facts::event::{Origin, Received};
use crate::facts::process::Who;
use crate::facts::signal::Signal;
use crate::model::plan::{Plan, signal_for_request};
use crate::model::roster::Roster;
use crate::model::turn::Turn;

/// Each with the signal that it is to get.
pub fn recipients(
    turn: &Turn,
    plan: &Plan,
    roster: &Roster,
    sent: Option<Reach>,
    received: Received,
) -> Vec<(Target, Who, Signal)> {
    let signal = signal_for_request(turn.config, received.signal).unwrap_or(plan.signal);
    let is_by_group =
        turn.config.scope == Scope::Group && matches!(sent, Some(Reach::CommandsGroup | Reach::Everyone));
    let group = turn.commands_group().zip(turn.command.who()).filter(|_| is_by_group);
    let mut recipients = Vec::from_iter(group.map(|(group, command)| (group, command, signal)));

    for (index, tracked) in roster.living() {
        let has_it = group.is_some_and(|(_, command)| tracked.group == command.pid)
            || matches!(received.origin, Origin::Terminal { .. })
                && Some(tracked.group) == turn.place.terminal_group;
        let by_rules = turn.config.scope == Scope::Auto;
        if let Some(first) =
            tracked.progress().signal().filter(|_| !has_it && (tracked.role().has_handler() || !by_rules))
        {
            let is_fitted = Some(first) == tracked.draining_signal() && plan.fits_servers
                || tracked.history().traps_request;
            let keeps_first = is_fitted
                || by_rules && first == Signal::TERM && (tracked.is_shell() || tracked.ignored.has(signal));
            recipients.push((roster.target(index), tracked.who, if keeps_first { first } else { signal }));
        }
    }
    // Without /proc, the roster does not know that COMMAND had the first.
    let had_first = turn
        .command
        .running()
        .filter(|_| recipients.is_empty() && sent.is_some_and(|sent| !sent.is_from_outside()));
    recipients.extend(had_first.map(|command| (Target::Child(command.pid), command, signal)));
    recipients
}
