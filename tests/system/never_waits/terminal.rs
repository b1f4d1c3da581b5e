//! A terminal that nobody reads.

use nix::fcntl::OFlag;
use nix::poll::{PollFd, PollFlags, poll};
use std::fs::File;
use std::io::Write;
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use support::{Run, Sandbox};

/// A terminal with this many bytes written to it, or as many as fit: its master, its slave and that number.
fn terminal_with(bytes: usize) -> (nix::pty::PtyMaster, File, usize) {
    let master = nix::pty::posix_openpt(OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC).unwrap();
    nix::pty::unlockpt(&master).unwrap();
    let path = nix::pty::ptsname_r(&master).unwrap();
    let open = |flags| File::options().write(true).custom_flags(libc::O_NOCTTY | flags).open(&path).unwrap();
    let mut filler = open(libc::O_NONBLOCK);
    let mut written = 0;
    // The kernel moves the first part on to the master's side in its own time.
    while written < bytes && poll(&mut [PollFd::new(filler.as_fd(), PollFlags::POLLOUT)], 500u16) == Ok(1) {
        written += filler.write(&[b'.'; 16]).unwrap_or(0);
    }
    (master, open(0), written)
}

#[test]
fn room_for_part_of_a_line_does_not_hold_the_stop() {
    let sandbox = Sandbox::new();
    let (.., capacity) = terminal_with(usize::MAX);
    for room in (0..=512).step_by(64) {
        let (_master, slave, _) = terminal_with(capacity - room);
        let argv = ["drainit", "-vv", "--deadline", "40", "sh", "-c", "app 0 | cat; true"];
        let run = Run::start(sandbox.pid1(&argv).stderr(slave));
        run.wait_for("app ready");
        run.settle();
        run.stop().assert_clean_stop();
    }
}
