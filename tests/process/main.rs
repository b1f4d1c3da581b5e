//! The real binary as PID 1 over real processes. It needs user namespaces, and no root.

mod advice;
mod as_typed;
mod controls;
mod deadline;
mod endings;
mod exec;
mod hooks;
mod launchers;
mod lookalikes;
mod others_got_it;
mod output;
mod processes;
mod record;
mod rehearsal;
mod settings;
mod signals;
