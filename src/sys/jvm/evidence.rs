//! What /proc and /tmp show of a JVM that has not been touched. For a helper only.

use crate::facts::jvm::Obstacle;
use crate::facts::process::Pid;
use crate::model::jvm::consent;
use crate::sys::files;
use crate::text::after;
use nix::fcntl::OFlag;
use nix::sys::stat;
use nix::unistd;
use std::os::fd::AsRawFd;

const MOST_THREADS: usize = 32_768;
/// A file is read up to this size. The usual limit on a command line is half of it.
const MOST_BYTES: usize = 4 << 20;

/// The first 15 bytes of each thread's name, on a line. The oldest comes first.
pub fn threads(pid: Pid) -> Vec<u8> {
    let mut names = Vec::new();
    for tid in files::numbered_entries(&format!("/proc/{pid}/task"), MOST_THREADS).unwrap_or_default() {
        let path = format!("/proc/{pid}/task/{tid}/comm");
        names.extend_from_slice(files::read(path.as_str(), &mut [0; 16]).unwrap_or_default());
    }
    names
}

pub fn shares_tmp(pid: Pid) -> bool {
    let identity = |path: &str| stat::stat(path).map(|file| (file.st_dev, file.st_ino));
    // Where neither has one, making the file there fails and says so.
    identity("/tmp") == identity(&format!("/proc/{pid}/root/tmp"))
}

pub fn check_options(pid: Pid) -> Result<(), Obstacle> {
    let read = |file: &str| read_whole(&format!("/proc/{pid}/{file}")).ok_or(Obstacle::Apart);
    let counters = read("maps").ok().and_then(|maps| counters(pid, &maps));
    consent::check_options(&read("cmdline")?, &read("environ")?, &counters.unwrap_or_default())
}

/// The file `/tmp/hsperfdata_USER/PID`, if the JVM has it mapped.
fn counters(pid: Pid, maps: &[u8]) -> Option<Vec<u8>> {
    let user = str::from_utf8(after(maps, b"/tmp/hsperfdata_")?.split(|&byte| byte == b'/').next()?).ok()?;
    let folder =
        files::open(format!("/tmp/hsperfdata_{user}").as_str(), OFlag::O_DIRECTORY | OFlag::O_NOFOLLOW)
            .ok()?;
    read_whole(&format!("/proc/self/fd/{}/{pid}", folder.as_raw_fd()))
}

fn read_whole(path: &str) -> Option<Vec<u8>> {
    let file = files::open(path, OFlag::O_NOFOLLOW).ok()?;
    let (mut text, mut buffer) = (Vec::new(), [0; 4096]);
    while text.len() < MOST_BYTES {
        match unistd::read(&file, &mut buffer).ok()? {
            0 => return Some(text),
            length => text.extend_from_slice(&buffer[..length]),
        }
    }
    None
}
