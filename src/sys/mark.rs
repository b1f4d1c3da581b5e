//! The variable that marks a hook's descendants, even those that leave its session.

use super::{clock, procfs};
use crate::facts::process::Pid;
use std::sync::OnceLock;

/// How much of an environment is read: first a usual one's worth, then the most.
const SIZES: [usize; 2] = [8 * 1024, 256 * 1024];

/// It has the time of drainit's first hook, so no process can have inherited it from elsewhere.
pub fn of_hooks() -> &'static str {
    static MARK: OnceLock<String> = OnceLock::new();
    MARK.get_or_init(|| format!("DRAINIT_HOOK={}", clock::now().as_nanos() as u64))
}

pub fn is_on(pid: Pid) -> bool {
    for size in SIZES {
        let mut buffer = vec![0; size];
        let environment = procfs::read(pid, "environ", &mut buffer).ok().flatten().unwrap_or_default();
        let is_marked = environment.split(|&byte| byte == 0).any(|entry| entry == of_hooks().as_bytes());
        if is_marked || environment.len() < size {
            return is_marked;
        }
    }
    false
}
