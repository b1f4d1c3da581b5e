//! The same cases under Debian's tini, dumb-init and catatonit, and under drainit by each of
//! those names. Where the two differ, a case asserts both sides and names the row of
//! docs/switching.md that tells users.

mod command_line;
mod compare;
mod inheritance;
mod nesting;
mod scene;
mod signals;
mod stopping;
mod terminal;
