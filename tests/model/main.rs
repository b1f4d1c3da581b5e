//! The pure model on a simulated kernel: no root, no process and no clock.

mod choices;
mod deadline;
mod delivery;
mod endings;
mod exit_table;
mod forwarding;
mod idleness;
mod layers;
mod pace;
mod parsers;
mod properties;
mod random;
mod sim;
mod stages;
