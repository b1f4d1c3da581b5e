//! The processes above drainit, read before the spawn.

use super::procfs;
use crate::facts::process::Pid;
use nix::unistd::{getpid, getppid};
use std::ffi::CStr;

const GENERATIONS: usize = 64;

/// From the parent up. PID 1 has none, and reads nothing.
pub fn pids() -> impl Iterator<Item = Pid> {
    let parent = Some(getppid().as_raw())
        .filter(|&parent| parent != 0 && procfs::is_this_namespaces(getpid().as_raw()));
    let parent_of = |&pid: &Pid| Some(procfs::process(pid).ok()??.parent).filter(|&parent| parent != 0);
    std::iter::successors(parent, parent_of).take(GENERATIONS)
}

/// The strings of its `cmdline` or `environ`. They are never freed.
pub fn list(pid: Pid, file: &str) -> Option<Vec<&'static CStr>> {
    let text: &[u8] = std::fs::read(format!("/proc/{pid}/{file}")).ok()?.leak();
    Some(text.split_inclusive(|&byte| byte == 0).flat_map(CStr::from_bytes_with_nul).collect())
}
