//! The pure model on a simulated kernel: no root, no process and no clock.

mod choices;
mod crashes;
mod deadline;
mod delivery;
mod endings;
mod evidence;
mod exit_table;
mod forwarding;
mod helpers;
mod http;
mod idleness;
mod jobs;
mod jvm_dumps;
mod layers;
mod lull;
mod pace;
mod parents;
mod parsers;
mod properties;
mod random;
mod readiness;
mod record;
mod servers;
mod sim;
mod stages;
mod traps;
