//! System calls, a file a subject. All `unsafe` lives here.
#![allow(unsafe_code)]

pub mod backlog;
pub mod cgroup;
pub mod children;
pub mod clock;
pub mod descriptors;
pub mod details;
pub mod entry;
pub mod files;
pub mod glance;
pub mod heap;
pub mod kill;
pub mod procfs;
pub mod signals;
pub mod sockets;
pub mod spawn;
pub mod stderr;
pub mod tcp;
pub mod terminal;
