//! The kernel's record of the signals and exits among this thread's descendants. Unlike ptrace, it changes
//! nothing that they can see.

use nix::sched::{CloneFlags, unshare};
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use support::output;

pub struct Event {
    /// In milliseconds.
    pub at: f64,
    /// The sender, or the thread that ended.
    pub by: Task,
    /// A signal and its target. An exit has none.
    pub sent: Option<(i32, Task)>,
}

pub struct Task {
    pub name: String,
    pub pid: i32,
}

/// A buffer of its own, so that nobody else's tracing is disturbed.
pub struct Trace(PathBuf);

impl Trace {
    pub fn start() -> Trace {
        unshare(CloneFlags::CLONE_NEWNS).unwrap();
        let mount = "mount --make-rprivate / && { mountpoint -q $0 || mount -t tracefs tracefs $0; }";
        output(Command::new("sh").args(["-c", mount, "/sys/kernel/tracing"]));
        let thread = nix::unistd::gettid().to_string();
        let trace = Trace(format!("/sys/kernel/tracing/instances/drainit-{thread}").into());
        fs::create_dir(&trace.0).unwrap();
        for (file, value) in [
            ("trace_clock", "mono"),
            ("options/irq-info", "0"),
            ("options/event-fork", "1"),
            ("set_event_pid", &thread),
            ("set_event", "signal:signal_generate sched:sched_process_exit"),
        ] {
            fs::write(trace.0.join(file), value).unwrap();
        }
        trace
    }

    /// What has happened since the last call.
    pub fn take(&self) -> Vec<Event> {
        let text = fs::read_to_string(self.0.join("trace")).unwrap();
        fs::write(self.0.join("trace"), "").unwrap();
        text.lines().filter_map(parse).collect()
    }
}

impl Drop for Trace {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}

/// `bash-71 [001] 12.345678: signal_generate: sig=15 errno=0 code=0 comm=app pid=72 grp=1 res=0`
fn parse(line: &str) -> Option<Event> {
    let (head, fields) =
        line.split_once(": signal_generate: ").or(line.split_once(": sched_process_exit: "))?;
    let (name, pid) = head.rsplit_once(" [")?.0.trim().rsplit_once('-')?;
    let at = head.rsplit(' ').next()?.parse::<f64>().ok()? * 1000.0;
    let number = |key| fields.split_once(key)?.1.split(' ').next()?.parse().ok();
    let named =
        Task { name: fields.split_once("comm=")?.1.split_once(" pid=")?.0.into(), pid: number(" pid=")? };
    Some(match number("sig=") {
        Some(signal) => {
            Event { at, by: Task { name: name.into(), pid: pid.parse().ok()? }, sent: Some((signal, named)) }
        }
        None => Event { at, by: named, sent: None },
    })
}
