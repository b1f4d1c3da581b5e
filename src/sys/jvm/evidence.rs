//! What /proc and /tmp show of a JVM that has not been touched. For a helper only.

use crate::facts::jvm::{Obstacle, Sight, Text, Thread};
use crate::facts::process::{Name, Pid};
use crate::model::jvm::{consent, outside};
use crate::sys::files;
use crate::text::after;
use nix::fcntl::{self, OFlag};
use nix::sys::stat::{self, Mode};
use nix::unistd;
use std::os::fd::OwnedFd;

const MOST_THREADS: usize = 32_768;
/// A file is read up to this size. The usual limit on a command line is half of it.
const MOST_BYTES: usize = 4 << 20;

/// The first 15 bytes of each thread's name, the oldest first.
pub fn threads(pid: Pid) -> Vec<Name> {
    let tids = files::numbered_entries(&format!("/proc/{pid}/task"), MOST_THREADS).unwrap_or_default();
    let mut names = Vec::new();
    for tid in tids {
        if let Ok([name @ .., b'\n']) =
            files::read(format!("/proc/{pid}/task/{tid}/comm").as_str(), &mut [0; 16])
        {
            names.push(Name::new(name));
        }
    }
    names
}

/// The sight of a JVM that can't be asked.
pub fn from_outside(pid: Pid, obstacle: Obstacle) -> Box<Sight> {
    let (mut sight, threads) = (Sight::blocked_by(obstacle), threads(pid));
    let (telling, is_exiting) = outside::telling_threads(&threads);
    sight.is_exiting = is_exiting;
    for (slot, name) in sight.named.iter_mut().zip(telling) {
        *slot = Some(Thread { name: Text::new(name.as_bytes()), ..Thread::default() });
    }
    sight
}

pub fn shares_tmp(pid: Pid) -> bool {
    let identity = |path: &str| stat::stat(path).map(|file| (file.st_dev, file.st_ino));
    // Where neither has one, making the file there fails and says so.
    identity("/tmp") == identity(&format!("/proc/{pid}/root/tmp"))
}

pub fn check_options(pid: Pid) -> Result<(), Obstacle> {
    let read = |file: &str| {
        let file = files::open(format!("/proc/{pid}/{file}").as_str(), OFlag::O_RDONLY);
        file.ok().and_then(read_whole).ok_or(Obstacle::Apart)
    };
    let counters = read("maps").ok().and_then(|maps| counters(&maps));
    consent::check_options(&read("cmdline")?, &read("environ")?, &counters.unwrap_or_default())
}

/// The file `/tmp/hsperfdata_USER/PID`, if the JVM has it mapped.
fn counters(maps: &[u8]) -> Option<Vec<u8>> {
    const FOLDER: &[u8] = b"/tmp/hsperfdata_";
    let mut parts = after(maps, FOLDER)?.split(|&byte| matches!(byte, b'/' | b'\n'));
    let folder =
        files::open(&*[FOLDER, parts.next()?].concat(), OFlag::O_DIRECTORY | OFlag::O_NOFOLLOW).ok()?;
    read_whole(
        fcntl::openat(folder, parts.next()?, OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK, Mode::empty()).ok()?,
    )
}

fn read_whole(file: OwnedFd) -> Option<Vec<u8>> {
    let (mut text, mut buffer) = (Vec::new(), [0; 4096]);
    while text.len() < MOST_BYTES {
        match unistd::read(&file, &mut buffer).ok()? {
            0 => return Some(text),
            length => text.extend_from_slice(&buffer[..length]),
        }
    }
    None
}
