//! Where /proc does not show a process's handlers, what is presumed of them. Unless its name or its script
//! says otherwise, it is taken to handle everything, and so is signalled as tini would signal it.

use super::script;
use super::source::Source;
use crate::facts::process::{Kind, Masks, Pid, Script, Stdin};
use crate::facts::signal::{Signal, Signals};
use crate::facts::tree::Tree;

/// For a process that has just been described, after its parent.
pub fn masks(source: &mut impl Source, tree: &mut Tree, index: usize, command: Option<Pid>) {
    let (process, parent) = (&tree[index], tree.parent(index).map(|parent| &tree[parent]));
    let mut script =
        if process.is_shell() { source.script(process, &script::summary) } else { Script::default() };
    // A subshell closes the script, and has its parent's name.
    if let Some(parent) =
        parent.filter(|parent| !script.has(Script::IS_READ) && parent.who.name == process.who.name)
    {
        script = parent.script();
    }
    let caught = match process.kind() {
        Kind::Idler(_) => Signals::default(),
        Kind::Shell(_) if script.is_whole() && !script.has(Script::TRAPS) => Signals::default(),
        // A shell catches this one only to run an EXIT trap.
        Kind::Shell(_) if !script.has(Script::TRAPS_EXIT) => Signals::ALL.without(Signal::VTALRM),
        _ => Signals::ALL,
    };
    // `&` gives a command a null stdin, and has it and all that it starts ignore INT and QUIT.
    let is_in_background = match parent {
        Some(parent) => {
            parent.ignored.has(Signal::INT)
                || parent.is_shell() && parent.stdin() != Stdin::OwnNull && process.stdin() == Stdin::OwnNull
        }
        None => Some(process.pid()) != command && process.stdin() == Stdin::OwnNull,
    };
    let process = &mut tree[index];
    if process.masks == Masks::Hidden && is_in_background {
        process.ignored = Signals::default().with(Signal::INT).with(Signal::QUIT);
    }
    process.caught = caught;
    if let Some(details) = &mut process.details {
        details.script = script;
    }
}
