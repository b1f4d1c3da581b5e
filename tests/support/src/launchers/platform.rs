//! The platform's side of a stop: the request, and the kill when the grace period is over.

use crate::{Outcome, Run, sys};
use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::unistd::Pid;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;
use std::{fs, thread};

/// Sleeps until the end, where `Run::stop_within` polls: hundreds of these are under way at once.
pub fn stop(mut run: Run, request: i32, grace: Duration) -> Outcome {
    let init = run.pid();
    let status = fs::read_to_string(format!("/proc/{init}/status")).unwrap();
    let unshare = status.lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok()).unwrap();
    run.signal(request);
    let (running, ended) = channel::<()>();
    thread::spawn(move || {
        if ended.recv_timeout(grace) == Err(RecvTimeoutError::Timeout) {
            sys::kill(init, libc::SIGKILL);
        }
    });
    waitid(Id::Pid(Pid::from_raw(unshare)), WaitPidFlag::WEXITED | WaitPidFlag::WNOWAIT).unwrap();
    drop(running);
    run.finish()
}
