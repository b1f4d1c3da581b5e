//! The OOM killer's count in drainit's cgroup, of version 1 or 2.

use super::files;
use crate::facts::ending::OomKills;
use nix::fcntl::OFlag;
use nix::sys::uio::pread;
use std::os::fd::OwnedFd;

pub struct OomCounter {
    file: OwnedFd,
    limit_path: Vec<u8>,
    at_start: u64,
    /// Kills up to this count were over before whatever ends the app.
    old: u64,
}

/// The mount point, drainit's path below it, and the names of the counter's and the limit's files.
pub fn locate(membership: &[u8]) -> Option<[&[u8]; 4]> {
    let path_for = |controller: &[u8]| {
        membership.split(|&byte| byte == b'\n').find_map(|line| {
            let mut fields = line.splitn(3, |&byte| byte == b':').skip(1);
            let mut controllers = fields.next()?.split(|&byte| byte == b',');
            controllers.any(|name| name == controller).then(|| fields.next())?
        })
    };
    match path_for(b"memory") {
        Some(path) => {
            Some([b"/sys/fs/cgroup/memory", path, b"/memory.oom_control", b"/memory.limit_in_bytes"])
        }
        None => Some([b"/sys/fs/cgroup", path_for(b"")?, b"/memory.events", b"/memory.max"]),
    }
}

impl OomCounter {
    pub fn open() -> Option<OomCounter> {
        let mut buffer = [0; 2048];
        let [mount, path, counter, limit] = locate(files::read(c"/proc/self/cgroup", &mut buffer).ok()?)?;
        // A container with no cgroup namespace sees its path on the host, and has itself mounted at the top.
        [path, b""].into_iter().find_map(|path| {
            let file = files::open(&*[mount, path, counter].concat(), OFlag::O_RDONLY).ok()?;
            let at_start = count(&file)?;
            Some(OomCounter { file, limit_path: [mount, path, limit].concat(), at_start, old: at_start })
        })
    }

    pub fn forget(&mut self, at_most: u64) {
        self.old = count(&self.file).map_or(self.old, |count| count.min(self.old.saturating_add(at_most)));
    }

    pub fn kills(&self) -> Option<OomKills> {
        let count = count(&self.file).filter(|&count| count > self.at_start)?;
        let limit =
            files::read(&*self.limit_path, &mut [0; 32]).ok().and_then(|text| files::field(text, "", 10));
        // No limit is `max` in version 2, and nearly 2^63 in version 1.
        let limit = limit.filter(|&bytes| bytes < 1 << 62);
        Some(OomKills {
            since_start: count - self.at_start,
            lately: count > self.old,
            limit,
            peak_pages: peak_pages(),
        })
    }
}

/// The kernel keeps the largest size of any descendant that has been reaped.
fn peak_pages() -> u64 {
    // SAFETY: all zeros is a valid `rusage`, and the call writes one. `getauxval` takes no pointers.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage.ru_maxrss as u64 * 1024 / (libc::getauxval(libc::AT_PAGESZ) as u64).max(1)
    }
}

fn count(file: &OwnedFd) -> Option<u64> {
    let mut buffer = [0; 256];
    let length = pread(file, &mut buffer, 0).ok()?;
    files::field(&buffer[..length], "oom_kill ", 10)
}
