//! Reading another user's files in /proc.

use super::procfs::unless_hidden;
use super::signals;
use crate::facts::process::Pid;
use nix::errno::Errno;
use nix::sys::stat;
use nix::unistd::{Gid, Uid, geteuid, setfsgid, setfsuid};

/// Without CAP_SYS_PTRACE, which Docker drops, even root may not see another user's
/// descriptors. It may with that user's filesystem ids, which need only CAP_SETUID.
pub fn as_owner<T>(pid: Pid, reading: impl Fn() -> nix::Result<T>) -> nix::Result<Option<T>> {
    let mut result = reading();
    if matches!(result, Err(Errno::EACCES))
        && geteuid().is_root()
        && let Ok(owner) = stat::stat(format!("/proc/{pid}").as_str())
    {
        result = signals::across_credentials(|| {
            let (group, user) =
                (setfsgid(Gid::from_raw(owner.st_gid)), setfsuid(Uid::from_raw(owner.st_uid)));
            let result = reading();
            setfsuid(user);
            setfsgid(group);
            result
        });
    }
    unless_hidden(result)
}
