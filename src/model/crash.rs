//! Which ends during a stop are bad ones, and get a line.

use super::tracked::Tracked;
use crate::facts::ending::Explanation;
use crate::facts::process::Status;
use crate::facts::progress::Role;
use crate::facts::signal::Signal;

/// A script or a launcher shows its command's death only by its code, which is news if `is_first`.
pub fn explain(tracked: &Tracked, status: Status, is_first: bool) -> Option<Explanation> {
    let history = tracked.history();
    if tracked.hook || history.was_killed || !history.was_described {
        return None;
    }
    match status {
        Status::Killed { signal, core } if signal.is_crash() => Some(Explanation::Crashed { signal, core }),
        // That is how the first command of a pipeline usually ends, but not an app.
        Status::Killed { signal: Signal::PIPE, .. } if tracked.role() == Role::App => {
            Some(Explanation::BrokenPipe)
        }
        Status::Exited(code) if is_first && history.had_children && tracked.progress().has_its_turn() => {
            let signal = Signal(code.checked_sub(128)?);
            (signal.is_crash() || signal == Signal::PIPE).then_some(Explanation::Relayed(signal))
        }
        _ => None,
    }
}
