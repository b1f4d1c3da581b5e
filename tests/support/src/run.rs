//! A running namespace: its processes, its signals, and what it has said so far.

use crate::Outcome;
use crate::wait::{PATIENCE, eventually, within};
use nix::sys::stat::Mode;
use std::fs::{self, File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ChildStdin, Command};
use std::sync::{Arc, Condvar, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

type Heard = Arc<(Mutex<Outcome>, Condvar)>;

/// Dropping it kills the namespace.
pub struct Run {
    unshare: Child,
    heard: Heard,
    listeners: Vec<JoinHandle<()>>,
    events: (File, tempfile::TempDir),
    started: Instant,
    signalled: Option<Instant>,
    /// Gives every `stat` line, where the machine's /proc does not show the processes.
    pub(crate) stat_lines: Option<Box<dyn Fn() -> Vec<String> + Send + Sync>>,
}

/// Collects a stream until it ends, or until the NUL that closes `$EVENTS`.
fn listen(
    mut from: impl Read + Send + 'static,
    heard: &Heard,
    into: fn(&mut Outcome) -> &mut String,
    ends_at_nul: bool,
) -> JoinHandle<()> {
    let heard = heard.clone();
    thread::spawn(move || {
        let mut buffer = [0; 65536];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            let last = ends_at_nul && buffer[length - 1] == 0;
            let text = String::from_utf8_lossy(&buffer[..length - usize::from(last)]);
            into(&mut heard.0.lock().unwrap()).push_str(&text);
            heard.1.notify_all();
            if last {
                break;
            }
        }
    })
}

impl Run {
    /// Starts a command from `Sandbox::pid1`.
    pub fn start(command: &mut Command) -> Run {
        let dir = tempfile::tempdir().unwrap();
        let fifo = dir.path().join("events");
        nix::unistd::mkfifo(&fifo, Mode::empty()).unwrap();
        fs::set_permissions(dir.path(), Permissions::from_mode(0o755)).unwrap();
        fs::set_permissions(&fifo, Permissions::from_mode(0o666)).unwrap();
        let events = File::options().read(true).write(true).open(&fifo).unwrap();

        let started = Instant::now();
        let mut unshare = command.env("EVENTS", fifo).spawn().unwrap();
        let heard = Heard::default();
        let mut listeners = vec![listen(events.try_clone().unwrap(), &heard, |o| &mut o.events, true)];
        listeners.extend(unshare.stdout.take().map(|out| listen(out, &heard, |o| &mut o.stdout, false)));
        listeners.extend(unshare.stderr.take().map(|err| listen(err, &heard, |o| &mut o.stderr, false)));
        Run { unshare, heard, listeners, events: (events, dir), started, signalled: None, stat_lines: None }
    }

    /// The namespace's PID 1, as this test sees it.
    pub fn pid(&self) -> i32 {
        let children = format!("/proc/{0}/task/{0}/children", self.unshare.id());
        eventually("PID 1 to exist", || fs::read_to_string(&children).ok()?.trim().parse().ok())
    }

    /// The program and state letter of each process in the namespace, in pid order.
    pub fn processes(&self) -> Vec<(String, char)> {
        let lines = self.stat_lines.as_ref().map_or_else(|| self.stat_lines_in_proc(), |read| read());
        let parse = |stat: &String| {
            let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
            Some((name.to_owned(), rest.chars().next()?))
        };
        lines.iter().filter_map(parse).collect()
    }

    fn stat_lines_in_proc(&self) -> Vec<String> {
        let pid = self.pid();
        // Until the namespace has mounted its own /proc, that path shows the machine's.
        let namespace = |path: &str| fs::read_link(format!("/proc/{pid}/{path}ns/pid")).ok();
        eventually("its own /proc", || (namespace("root/proc/1/") == namespace("")).then_some(()));
        let entries = fs::read_dir(format!("/proc/{pid}/root/proc")).unwrap();
        let pids =
            entries.flatten().filter(|entry| entry.file_name().to_string_lossy().parse::<u32>().is_ok());
        let stats = pids.filter_map(|entry| fs::read(entry.path().join("stat")).ok());
        stats.map(|stat| String::from_utf8_lossy(&stat).into_owned()).collect()
    }

    /// Waits until a process of that name is asleep.
    #[track_caller]
    pub fn wait_for_process(&self, name: &str) {
        eventually(name, || self.processes().contains(&(name.to_owned(), 'S')).then_some(()));
    }

    /// Waits until two looks in a row find the same processes, none of them running.
    #[track_caller]
    pub fn settle(&self) {
        let mut before = Vec::new();
        eventually("all to be asleep", || {
            let now = self.processes();
            let settled = now == before && now.iter().all(|(_, state)| !"RD".contains(*state));
            before = now;
            settled.then_some(())
        });
    }

    pub fn stdin(&mut self) -> ChildStdin {
        self.unshare.stdin.take().unwrap()
    }

    pub fn so_far(&self) -> Outcome {
        self.heard.0.lock().unwrap().clone()
    }

    /// Waits until stdout, stderr or `$EVENTS` has the text.
    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        self.wait_until(text, |o| [&o.stdout, &o.stderr, &o.events].iter().any(|said| said.contains(text)));
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, done: impl Fn(&Outcome) -> bool) {
        let heard = self.heard.0.lock().unwrap();
        let timed_out = self.heard.1.wait_timeout_while(heard, PATIENCE, |o| !done(o)).unwrap().1.timed_out();
        assert!(!timed_out, "never saw {what:?} in {:#?}", self.so_far());
    }

    #[track_caller]
    pub fn signal(&mut self, signal: i32) {
        let pid = self.pid();
        self.signalled.get_or_insert_with(Instant::now);
        assert!(super::sys::kill(pid, signal), "PID 1 is gone: {:#?}", self.so_far());
    }

    pub fn is_running(&mut self) -> bool {
        self.unshare.try_wait().unwrap().is_none()
    }

    /// Sends SIGTERM, as `docker stop` does, and waits for the end.
    #[track_caller]
    pub fn stop(mut self) -> Outcome {
        self.signal(libc::SIGTERM);
        self.finish()
    }

    /// As `docker stop --time`: SIGTERM, and SIGKILL when the grace period is over.
    #[track_caller]
    pub fn stop_within(mut self, grace: Duration) -> Outcome {
        let pid = self.pid();
        self.signal(libc::SIGTERM);
        if within(grace, || (!self.is_running()).then_some(())).is_none() {
            super::sys::kill(pid, libc::SIGKILL);
        }
        self.finish()
    }

    #[track_caller]
    pub fn finish(mut self) -> Outcome {
        let Some(status) = within(PATIENCE, || self.unshare.try_wait().unwrap()) else {
            panic!("still running: {:?} {:#?}", self.processes(), self.so_far());
        };
        let took = self.signalled.unwrap_or(self.started).elapsed();
        self.events.0.write_all(&[0]).unwrap();
        self.listeners.drain(..).for_each(|listener| listener.join().unwrap());
        let code = status.code().unwrap_or_else(|| -status.signal().unwrap());
        Outcome { code, took, ..self.so_far() }
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        let _ = self.unshare.kill();
        let _ = self.unshare.wait();
        let _ = self.events.0.write_all(&[0]);
    }
}
