//! The pure model on a simulated kernel: no root, no process and no clock.

mod deadline;
mod delivery;
mod endings;
mod exit_table;
mod forwarding;
mod idleness;
mod pace;
mod parsers;
mod properties;
mod random;
mod sim;
mod stages;
