//! Small files, read to a limit, and programs on the PATH.

use nix::NixPath;
use nix::errno::Errno;
use nix::fcntl::{self, OFlag};
use nix::sys::stat::{self, FileStat, Mode};
use nix::unistd::{self, AccessFlags};
use std::ffi::{CStr, CString};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};

/// Opens without blocking, should the path turn out to be a FIFO or a terminal.
pub fn open(path: &(impl NixPath + ?Sized), flags: OFlag) -> nix::Result<OwnedFd> {
    fcntl::openat(
        fcntl::AT_FDCWD,
        path,
        flags | OFlag::O_CLOEXEC | OFlag::O_NONBLOCK | OFlag::O_NOCTTY,
        Mode::empty(),
    )
}

/// As much of the start of a file as fits.
pub fn read<'a>(path: &(impl NixPath + ?Sized), buffer: &'a mut [u8]) -> nix::Result<&'a [u8]> {
    let length = unistd::read(open(path, OFlag::O_RDONLY)?, buffer)?;
    Ok(&buffer[..length])
}

/// Up to about `limit` of a directory's entries that are numbers. libc's `opendir` would ask the kernel for memory.
pub fn numbered_entries(directory: &str, limit: usize) -> nix::Result<Vec<i32>> {
    let directory = open(directory, OFlag::O_DIRECTORY)?;
    let (mut numbers, mut buffer) = (Vec::new(), [0u8; 2048]);
    while numbers.len() < limit {
        // SAFETY: the call writes within the buffer.
        let length = unsafe {
            libc::syscall(libc::SYS_getdents64, directory.as_raw_fd(), buffer.as_mut_ptr(), buffer.len())
        };
        let mut entries = buffer.get(..Errno::result(length)? as usize).unwrap_or_default();
        if entries.is_empty() {
            break;
        }
        // An entry has its length at 16 and its name at 19.
        while let Some([low, high, _, name @ ..]) = entries.get(16..) {
            numbers.try_reserve(1).map_err(|_| Errno::ENOMEM)?;
            numbers.extend(
                name.split(|&byte| byte == 0)
                    .next()
                    .and_then(|name| number(name, 10))
                    .map(|number| number as i32),
            );
            entries =
                entries.get(usize::from(u16::from_ne_bytes([*low, *high])).max(1)..).unwrap_or_default();
        }
    }
    Ok(numbers)
}

/// The rest of the line that starts with `key`, as /proc and cgroup files have them.
pub fn line_after<'a>(text: &'a [u8], key: &str) -> Option<&'a [u8]> {
    text.split(|&byte| byte == b'\n')
        .find_map(|line| line.strip_prefix(key.as_bytes()))
        .map(<[u8]>::trim_ascii)
}

/// The first number in that line.
pub fn field(text: &[u8], key: &str, radix: u32) -> Option<u64> {
    number(line_after(text, key)?.split(|&byte| byte == b'\t').next()?, radix)
}

pub fn number(digits: &[u8], radix: u32) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()
}

pub fn is_a(stat: &FileStat, kind: libc::mode_t) -> bool {
    stat.st_mode & libc::S_IFMT == kind
}

/// What the kernel already knows of a file.
#[derive(Clone, Copy)]
pub struct Cached {
    pub kind: libc::mode_t,
    pub file_system: libc::dev_t,
    pub inode: u64,
    pub size: u64,
    /// The one that a device file stands for.
    pub device: libc::dev_t,
}

/// As `stat`, but FUSE, NFS, SMB and Ceph answer without asking their server.
pub fn cached(path: &str) -> nix::Result<Cached> {
    path.with_nix_path(|path| cached_at(libc::AT_FDCWD, path))?
}

/// An empty path stands for the descriptor itself.
pub(super) fn cached_at(fd: RawFd, path: &CStr) -> nix::Result<Cached> {
    const AT_STATX_DONT_SYNC: i32 = 0x4000;
    const TYPE_INODE_AND_SIZE: u32 = 0x301;
    // The kernel's `struct statx`, which the libc crate lacks for musl.
    #[derive(Default)]
    #[repr(C)]
    struct Statx {
        head: [u32; 7],
        mode: u16,
        inode: u64,
        size: u64,
        times: [u64; 10],
        devices: [u32; 4],
        rest: [u64; 14],
    }
    let mut file = Statx::default();
    let flags = AT_STATX_DONT_SYNC | libc::AT_EMPTY_PATH;
    // SAFETY: the call writes one `struct statx`.
    let done =
        unsafe { libc::syscall(libc::SYS_statx, fd, path.as_ptr(), flags, TYPE_INODE_AND_SIZE, &mut file) };
    let [major, minor, its_major, its_minor] = file.devices;
    match Errno::result(done) {
        Ok(_) => Ok(Cached {
            kind: libc::mode_t::from(file.mode) & libc::S_IFMT,
            file_system: libc::makedev(its_major, its_minor),
            inode: file.inode,
            size: file.size,
            device: libc::makedev(major, minor),
        }),
        // Linux before 4.11, or a seccomp filter of its time.
        Err(Errno::ENOSYS | Errno::EPERM) if !path.is_empty() => stat::stat(path).map(|file| Cached {
            kind: file.st_mode & libc::S_IFMT,
            file_system: file.st_dev,
            inode: file.st_ino,
            size: file.st_size as u64,
            device: file.st_rdev,
        }),
        Err(errno) => Err(errno),
    }
}

pub fn has_byte_order_mark(head: &[u8]) -> bool {
    matches!(head, [0xef, 0xbb, 0xbf, ..] | [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
}

pub const DEFAULT_PATH: &[u8] = b"/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// The file that a program's name stands for: the first on the PATH that may be
/// executed, or else the first that exists, so that its fault can be named.
pub fn find_program(name: &[u8], search_path: &[u8]) -> nix::Result<CString> {
    let path_of = |parts: &[&[u8]]| CString::new(parts.concat()).map_err(|_| Errno::EINVAL);
    if name.contains(&b'/') {
        return path_of(&[name]);
    }
    let mut first = Err(Errno::ENOENT);
    for directory in search_path.split(|&byte| byte == b':').filter(|_| !name.is_empty()) {
        let path = path_of(&[if directory.is_empty() { b"." } else { directory }, b"/", name])?;
        match stat::stat(&*path) {
            Ok(file) if is_a(&file, libc::S_IFREG) && unistd::access(&*path, AccessFlags::X_OK).is_ok() => {
                return Ok(path);
            }
            Ok(_) if first.is_err() => first = Ok(path),
            _ => {}
        }
    }
    first
}
