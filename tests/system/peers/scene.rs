//! A running init and what is below it, seen from outside the namespace.

use super::compare::Init;
use std::fs;
use support::{Run, eventually, sys};

/// A child and a second member of its process group, which both report every signal.
pub const WITNESSES: &str = "witness child witness member";

/// A process, by its pid outside the namespace.
#[derive(Clone, Copy, PartialEq)]
pub struct Process(pub i32);

impl Process {
    /// A line of `status`, if the process is still there. Of a list of pids, the innermost.
    pub fn field(self, name: &str) -> Option<String> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0)).ok()?;
        let line = status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
        Some(line.rsplit('\t').next()?.to_owned())
    }

    pub fn state(self) -> char {
        self.field("State").and_then(|state| state.chars().next()).unwrap_or('Z')
    }

    pub fn children(self) -> Vec<Process> {
        let children = fs::read_to_string(format!("/proc/{0}/task/{0}/children", self.0)).unwrap_or_default();
        children.split_whitespace().map(|pid| Process(pid.parse().unwrap())).collect()
    }

    /// Waits for the first process of that name, at or below this one.
    #[track_caller]
    pub fn find(self, name: &str) -> Process {
        eventually(name, || {
            self.tree().into_iter().find(|process| process.field("Name").is_some_and(|its| its == name))
        })
    }

    /// Whether it will go on unprompted: it runs, waits for its own thread, or waits with a timeout.
    fn waits_for_a_time(self) -> bool {
        let call = fs::read_to_string(format!("/proc/{}/syscall", self.0)).unwrap_or_default();
        match call.split_whitespace().collect::<Vec<_>>()[..] {
            ["running"] => true,
            [number, _, _, timeout, ..] if self.state() == 'S' => {
                number == libc::SYS_futex.to_string()
                    || number == libc::SYS_rt_sigtimedwait.to_string() && timeout != "0x0"
            }
            _ => false,
        }
    }

    fn threads(self) -> impl Iterator<Item = Process> {
        let entries = fs::read_dir(format!("/proc/{}/task", self.0)).into_iter().flatten().flatten();
        entries.map(|entry| Process(entry.file_name().to_str().unwrap().parse().unwrap()))
    }

    fn tree(self) -> Vec<Process> {
        [self].into_iter().chain(self.children().into_iter().flat_map(Process::tree)).collect()
    }

    /// Waits until nothing at or below it has run between two looks. A signal wakes its
    /// target before `kill` returns, so by then each one sent has been dealt with.
    #[track_caller]
    pub fn settle(self) {
        let look = || -> Vec<_> {
            let of = |process: Process| (process.state(), process.field("voluntary_ctxt_switches"));
            self.tree().into_iter().flat_map(Process::threads).map(of).collect()
        };
        eventually("all to be asleep", || {
            let first = look();
            (first.iter().all(|(state, _)| "STZ".contains(*state)) && look() == first).then_some(())
        });
    }
}

/// An init that runs `WITNESSES`.
pub struct Scene<'a> {
    owner: &'a Init,
    root: Process,
    pub init: Process,
    witnesses: [Process; 2],
    /// How much of their file has been reported.
    read: usize,
    stopping: bool,
}

impl Scene<'_> {
    /// `line` is all that comes before COMMAND.
    pub fn start<'a>(init: &'a Init, line: &str) -> (Run, Scene<'a>) {
        init.sandbox.write("witnessed", "");
        let run = init.start(&format!("{line} {WITNESSES}"));
        let scene = Scene::join(init, &run);
        (run, scene)
    }

    pub fn join<'a>(owner: &'a Init, run: &Run) -> Scene<'a> {
        let said = || owner.sandbox.read("witnessed");
        eventually("the witnesses", || (said().matches("ready").count() == 2).then_some(()));
        let root = Process(run.pid());
        root.settle();
        let child = root.find("witness");
        Scene {
            owner,
            root,
            init: root.find(owner.name),
            witnesses: [child, child.children()[0]],
            read: said().len(),
            stopping: false,
        }
    }

    /// Sends the init a signal, and says what came of it.
    pub fn send(&mut self, signal: i32) -> String {
        assert!(sys::kill(self.init.0, signal));
        self.stopping |= [libc::SIGTERM, libc::SIGINT].contains(&signal);
        // After a slow scan drainit sleeps before the next, with the signal in hand. Only a stop has other timers.
        if self.owner.is_drainit && !self.stopping {
            eventually("drainit's pause to end", || {
                self.root.settle();
                (!self.init.waits_for_a_time()).then_some(())
            });
        }
        self.news()
    }

    /// Who got what since the last call, and who is suspended: `child 15, member 15`, `init suspended`, `nothing`.
    pub fn news(&mut self) -> String {
        self.root.settle();
        let said = self.owner.sandbox.read("witnessed");
        let mut news: Vec<_> = said[self.read..].lines().map(|line| line.replace(" got", "")).collect();
        self.read = said.len();
        let [child, member] = self.witnesses;
        for (name, process) in [("child", child), ("member", member), ("init", self.init)] {
            news.extend((process.state() == 'T').then(|| format!("{name} suspended")));
        }
        news.sort();
        if news.is_empty() { "nothing".to_owned() } else { news.join(", ") }
    }
}
