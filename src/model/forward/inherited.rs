//! An image's inherited STOPSIGNAL requests a stop, where that is all that it can mean.

use super::recipients;
use crate::config::Scope;
use crate::facts::event::{Origin, Received};
use crate::facts::process::Kind;
use crate::facts::signal::Signal;
use crate::facts::tree::Tree;
use crate::model::turn::Turn;

/// Whether a signal that a COMMAND of this kind catches may be such a request all the same.
pub fn may_be_request(turn: &Turn, kind: Kind, signal: Signal) -> bool {
    turn.config.infers_requests && (signal == Signal::QUIT || kind == Kind::Server(signal))
}

pub fn is_request(turn: &Turn, tree: &Tree, received: Received) -> bool {
    let (config, signal) = (turn.config, received.signal);
    let is_from_outside = matches!(received.origin, Origin::Process(sender) if tree.find(sender).is_none());
    let is_rewritten = config.rewrites.iter().any(|&(_, to)| to == Some(signal));
    if !config.infers_requests || config.scope != Scope::Auto || !is_from_outside || is_rewritten {
        return false;
    }
    let described = || tree.living().map(|(_, process)| process).filter(|process| process.details.is_some());
    let would_kill = || {
        let takers = recipients::of(tree, turn.command.running_pid(), signal);
        let is_shrugged_off = |&index: &usize| {
            tree[index].handles(signal)
                || tree[index].survives(signal) && tree.parent(index).is_none() && !tree[index].is_shell()
        };
        !takers.iter().any(is_shrugged_off) && described().any(|process| !process.survives(signal))
    };
    described().any(|process| process.draining_signal() == Some(signal))
        || signal == Signal::QUIT && would_kill()
}
