//! A FUSE server that stops answering when it is told to. The layouts are those of linux/fuse.h.
//! Every name in its one directory is the same file of a page of zeros.

use nix::poll::{PollFd, PollFlags, poll};
use nix::sched::{CloneFlags, unshare};
use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::process::Command;
use std::sync::{Arc, Mutex};
use support::{Sandbox, eventually, output};

pub const LOOKUP: u32 = 1;
pub const GETATTR: u32 = 3;
pub const WRITE: u32 = 16;
pub const FLUSH: u32 = 25;
pub const POLL: u32 = 40;
const FORGET: u32 = 2;
const OPEN: u32 = 14;
const READ: u32 = 15;
const RELEASE: u32 = 18;
const INIT: u32 = 26;
const INTERRUPT: u32 = 36;
const BATCH_FORGET: u32 = 42;

#[derive(Default)]
struct Stall {
    operations: Vec<u32>,
    held: usize,
}

/// Dropping it ends the server, which fails whatever still waits.
pub struct Mount {
    stall: Arc<Mutex<Stall>>,
}

impl Mount {
    /// Mounts the sandbox's `mnt`, in a mount namespace that only this thread and its children have.
    pub fn new(sandbox: &Sandbox) -> Mount {
        unshare(CloneFlags::CLONE_NEWNS).expect("this test needs root");
        output(Command::new("mount").args(["--make-rprivate", "/"]));
        std::fs::create_dir(sandbox.path("mnt")).unwrap();
        let device = File::options().read(true).write(true).open("/dev/fuse").unwrap();
        let options = "fd=0,rootmode=40000,user_id=0,group_id=0,allow_other";
        let mut mount = Command::new("mount");
        mount.args(["-n", "-i", "-t", "fuse", "-o", options, "mock"]).arg(sandbox.path("mnt"));
        output(mount.stdin(device.try_clone().unwrap()));

        let stall = Arc::<Mutex<Stall>>::default();
        let (weak, path) = (Arc::downgrade(&stall), sandbox.path("mnt"));
        std::thread::spawn(move || {
            while let Some(stall) = weak.upgrade() {
                if poll(&mut [PollFd::new(device.as_fd(), PollFlags::POLLIN)], 20u8) == Ok(1) {
                    serve(&device, &stall);
                }
            }
            drop(device);
            let _ = Command::new("umount").args(["-n", "-c", "-l"]).arg(path).output();
        });
        Mount { stall }
    }

    /// From now on these get no answer, unless the process that asked is killed.
    pub fn stall(&self, operations: &[u32]) {
        self.stall.lock().unwrap().operations = operations.to_vec();
    }

    pub fn wait_for_a_victim(&self) {
        eventually("a request to be held", || (self.stall.lock().unwrap().held > 0).then_some(()));
    }
}

fn serve(mut device: &File, stall: &Mutex<Stall>) {
    let mut request = vec![0; 1 << 17];
    if device.read(&mut request).is_err() {
        return;
    }
    let word = |at: usize| u32::from_ne_bytes(request[at..at + 4].try_into().unwrap());
    let (operation, mut id) = (word(4), &request[8..16]);
    let mut stall = stall.lock().unwrap();
    if stall.operations.contains(&operation) {
        return stall.held += 1;
    }
    let attributes = |node: u32| {
        let mode = if node == 1 { libc::S_IFDIR } else { libc::S_IFREG } | 0o777;
        [&[node, 0, 4096][..], &[0; 12], &[mode, 1], &[0; 5]].concat()
    };
    // Nothing is valid for any time, so the kernel asks again whenever it may.
    let (error, body) = match operation {
        FORGET | BATCH_FORGET => return,
        INIT => (0, [&[7, 31, 0, 0, 0, 4096][..], &[0; 10]].concat()),
        LOOKUP => (0, [vec![2], vec![0; 9], attributes(2)].concat()),
        GETATTR => (0, [vec![0; 4], attributes(word(16))].concat()),
        OPEN => (0, vec![0; 4]),
        READ => (0, vec![0; word(56).min(4096) as usize / 4]),
        WRITE => (0, vec![word(56), 0]),
        FLUSH | RELEASE => (0, vec![]),
        INTERRUPT => {
            id = &request[40..48];
            (libc::EINTR, vec![])
        }
        _ => (libc::ENOSYS, vec![]),
    };
    let body: Vec<u8> = body.into_iter().flat_map(u32::to_ne_bytes).collect();
    let length = 16 + body.len() as u32;
    let _ = device.write(&[&length.to_ne_bytes()[..], &(-error).to_ne_bytes(), id, &body].concat());
}
