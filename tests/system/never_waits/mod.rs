//! Nothing that the app or its surroundings do can hold drainit up. docs/never-waits.md has the reasons.

mod fuse;

mod calls;
mod dead_mount;
mod terminal;
