//! System calls, a file a subject. All `unsafe` lives here.
#![allow(unsafe_code)]

pub mod ancestors;
pub mod cgroup;
pub mod children;
pub mod clock;
pub mod descriptors;
pub mod entry;
pub mod errand;
pub mod fault;
pub mod files;
pub mod glance;
pub mod heap;
pub mod held_pipes;
pub mod helper;
pub mod inet;
#[cfg(feature = "fault-injection")]
pub mod injection;
pub mod jvm;
pub mod kill;
pub mod load;
pub mod mark;
pub mod messenger;
pub mod net_tables;
mod open_files;
mod owner;
mod pipes;
pub mod procfs;
pub mod scan;
mod scripts;
pub mod signals;
mod sleep;
pub mod sockets;
pub mod spawn;
pub mod stderr;
pub mod terminal;
pub mod variables;
pub mod watch;
pub mod witness;
