//! strace, attached to a drainit from outside its namespace, so that it is no part of the tree.

use std::fs;
use std::process::{Child, Command};
use support::eventually;
use support::stress::subject::Subject;
use tempfile::NamedTempFile;

/// One system call: its name, and which of that name it was since strace attached.
#[derive(Clone, Debug)]
pub struct Call {
    pub name: String,
    pub nth: usize,
}

impl Call {
    pub fn first(name: &str) -> Call {
        Call { name: name.into(), nth: 1 }
    }

    pub fn sends_a_signal(&self) -> bool {
        ["kill", "pidfd_send_signal"].contains(&&*self.name)
    }
}

/// Dropping it lets drainit run on untraced.
pub struct Strace {
    strace: Child,
    log: NamedTempFile,
}

impl Strace {
    /// Each of `injections` is what follows strace's `--inject=`.
    pub fn attach(subject: &Subject, injections: &[String]) -> Strace {
        subject.run.settle();
        let log = NamedTempFile::new().unwrap();
        let mut strace = Command::new("strace");
        strace
            .args(["-q", "-s200", "--signal=ILL,SEGV,BUS,ABRT,TRAP", "-p", &subject.pid.to_string(), "-o"])
            .arg(log.path());
        // Without futexes drainit does its errands on its first thread, which is the one that is traced.
        strace.arg("--inject=futex:error=ENOSYS");
        strace.args(injections.iter().map(|injection| format!("--inject={injection}")));
        let strace = Strace { strace: strace.spawn().unwrap(), log };
        // The call that it sleeps in is restarted, and so is the first in the log.
        eventually("strace to attach", || strace.calls().first().map(drop));
        strace
    }

    /// Keeps drainit from making that call until this is dropped.
    pub fn hold_at(subject: &Subject, call: &Call) -> Strace {
        Strace::attach(subject, &[format!("{}:delay_enter=100s:when={}", call.name, call.nth)])
    }

    pub fn wait_for(&self, call: &Call) {
        let is_it = |made: &Call| made.name == call.name && made.nth == call.nth;
        eventually(&format!("{call:?}"), || self.calls().iter().any(is_it).then_some(()));
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log.path()).unwrap()).into_owned()
    }

    /// The log, once drainit has exited or crashed.
    pub fn last_words(&self) -> Option<String> {
        Some(self.log()).filter(|log| log.contains("\n+++ ") || log.contains("\n--- SIG"))
    }

    pub fn calls(&self) -> Vec<Call> {
        calls_in(&self.log())
    }
}

/// The calls that have begun.
pub fn calls_in(log: &str) -> Vec<Call> {
    let mut calls: Vec<Call> = Vec::new();
    for line in log.lines().filter(|line| line.starts_with(|c: char| c.is_ascii_lowercase())) {
        let name = line.split('(').next().unwrap();
        let nth = calls.iter().rfind(|call| call.name == name).map_or(1, |last| last.nth + 1);
        calls.push(Call { name: name.into(), nth });
    }
    calls
}

impl Drop for Strace {
    fn drop(&mut self) {
        let _ = self.strace.kill();
        let _ = self.strace.wait();
    }
}
