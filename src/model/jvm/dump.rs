//! Reads HotSpot's thread dump as it arrives, and keeps only what a `Sight` needs. The dump is the app's
//! text: a thread's name may hold anything, line breaks too.

use super::stack::{Code, Doing, Stack};
use crate::facts::jvm::{Holdup, Sight, Text, Thread, Wait};
use crate::text::{after, contains};

/// A longer dump is refused.
const MOST_BYTES: usize = 64 << 20;
/// The most locks, and threads outside pools, that are remembered.
const MOST_KEPT: usize = 16_384;
/// A longer line loses its middle.
const LINE: usize = 1024;

#[derive(Default)]
pub struct Dump {
    bytes: usize,
    line: Vec<u8>,
    is_whole: bool,
    current: Option<Entry>,
    /// In the order of the dump.
    entries: Vec<Entry>,
    /// The address of each lock that is held, with its holder's place in `entries`.
    locks: Vec<(u64, usize)>,
    sight: Sight,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    name: Text,
    /// Java counts threads as they are constructed.
    number: u64,
    tid: u64,
    stack: Stack,
    wait: Wait,
    /// The address of the object that it waits for.
    wants: u64,
}

impl Dump {
    /// Takes the next piece. Returns whether there is room for more.
    pub fn feed(&mut self, piece: &[u8]) -> bool {
        for part in piece.split_inclusive(|&byte| byte == b'\n') {
            let mut line = std::mem::take(&mut self.line);
            line.extend_from_slice(part);
            if line.len() > LINE {
                let tail = line.len() - LINE / 2;
                line.copy_within(tail.., LINE / 2);
                line.truncate(LINE);
            }
            // A thread's heading goes on until its name is over.
            if part.ends_with(b"\n") && (!line.starts_with(b"\"") || contains(&line, b" tid=0x")) {
                self.take_line(&line);
                line.clear();
            }
            self.line = line;
        }
        self.bytes += piece.len();
        self.bytes <= MOST_BYTES
    }

    fn take_line(&mut self, line: &[u8]) {
        // What follows repeats the stacks of deadlocked threads.
        if self.is_whole {
            return;
        }
        self.is_whole = line.starts_with(b"JNI global ref");
        if self.is_whole || line.starts_with(b"\"") {
            self.close_entry();
            self.current = heading(line);
        }
        let (Some(entry), line) = (&mut self.current, line.trim_ascii()) else { return };
        if let Some(frame) = line.strip_prefix(b"at ") {
            entry.stack.push(frame);
        } else if let Some(state) = line.strip_prefix(b"java.lang.Thread.State: ") {
            entry.wait = match state.first() {
                Some(b'T') => Wait::Timed,
                Some(b'W' | b'B') => Wait::Untimed,
                _ => Wait::None,
            };
        } else if let Some(address) = line.strip_prefix(b"- ").and_then(|lock| number_after(lock, b"<")) {
            if !line.starts_with(b"- locked") && !line.starts_with(b"- <") {
                entry.wants = address;
            // A thread in `Object.wait` is shown to hold the monitor that it has let go.
            } else if address != entry.wants && self.locks.len() < MOST_KEPT {
                self.locks.push((address, self.entries.len()));
            }
        }
    }

    fn close_entry(&mut self) {
        let Some(entry) = self.current.take() else { return };
        let (sight, thread) = (&mut self.sight, entry.thread());
        match entry.stack.doing {
            Doing::Task => {
                if let Some(slot) = sight.named.get_mut(sight.tasks) {
                    *slot = thread;
                }
                sight.several_pools |= pool(&sight.named[0]) != pool(&thread);
                sight.tasks += 1;
            }
            Doing::PollLoop if entry.stack.code == Code::App => sight.poll_loop = Some(thread),
            Doing::Stirring => sight.is_stirring = true,
            _ => {}
        }
        let holds_a_lock = self.locks.last().is_some_and(|&(_, holder)| holder == self.entries.len());
        if holds_a_lock
            || matches!(entry.stack.doing, Doing::Other | Doing::Exiting) && self.entries.len() < MOST_KEPT
        {
            self.entries.push(entry);
        }
    }

    /// `None` if the dump was cut short, or was none.
    pub fn finish(self) -> Option<Box<Sight>> {
        let exiting = self.entries.iter().position(|entry| entry.stack.doing == Doing::Exiting);
        let handler = || self.entries.iter().find(|entry| entry.is_signal_handler());
        let hook = exiting.and_then(|exiting| self.hook(exiting));
        let holdup = hook.or(exiting.map(|at| &self.entries[at])).or_else(handler).map(|entry| {
            let lock = self.locks.iter().find(|&&(address, _)| address == entry.wants);
            Holdup {
                thread: entry.thread(),
                tid: entry.tid as _,
                is_hook: hook.is_some(),
                is_apps: entry.stack.code == Code::App,
                wait: entry.wait,
                awaits_pool: entry.stack.awaits_pool,
                holder: lock.and_then(|&(_, holder)| self.entries.get(holder)).map(|holder| holder.name),
                wakes_at: None,
            }
        });
        self.is_whole.then(|| Box::new(Sight { is_exiting: exiting.is_some(), holdup, ..self.sight }))
    }

    /// A hook is started after the thread that runs the hooks. If that thread was made for the exit, the hook was
    /// also constructed before it, unlike the threads that hooks start.
    fn hook(&self, exiting: usize) -> Option<&Entry> {
        let (entries, runner) = (&self.entries, &self.entries[exiting]);
        // Threads are listed as they were started, but OpenJDK 8 begins with the newest.
        let is_reversed = entries[0].number > entries[entries.len() - 1].number;
        let is_new = runner.is_signal_handler() || runner.name.as_bytes() == b"DestroyJavaVM";
        let mut best: Option<&Entry> = None;
        for step in 1..if is_reversed { exiting + 1 } else { entries.len() - exiting } {
            let entry = &entries[if is_reversed { exiting - step } else { exiting + step }];
            let may_be_hook =
                if is_new { entry.number < runner.number } else { entry.stack.code > Code::Jdk };
            let weight = |entry: &Entry| (entry.stack.code, entry.wait != Wait::None);
            if may_be_hook
                && entry.stack.doing == Doing::Other
                && best.is_none_or(|best| weight(entry) >= weight(best))
            {
                best = Some(entry);
            }
        }
        best
    }
}

impl Entry {
    fn thread(&self) -> Thread {
        Thread { name: self.name, at: self.stack.at }
    }

    fn is_signal_handler(&self) -> bool {
        self.name.as_bytes().starts_with(b"SIG") && self.name.as_bytes().ends_with(b" handler")
    }
}

/// From `"NAME" #12 daemon prio=9 tid=0x7f1a nid=0x64`. The JVM's own threads have no number.
fn heading(line: &[u8]) -> Option<Entry> {
    let (name, rest) = line.split_at(line.iter().rposition(|&byte| byte == b'"')?);
    let (number, tid) = (number_after(rest, b"\" #")?, number_after(rest, b" nid=").unwrap_or(0));
    Some(Entry { name: Text::new(name.get(1..)?), number, tid, ..Entry::default() })
}

fn number_after(text: &[u8], mark: &[u8]) -> Option<u64> {
    let text = after(text, mark)?;
    let (digits, radix) = text.strip_prefix(b"0x").map_or((text, 10), |digits| (digits, 16));
    u64::from_str_radix(str::from_utf8(digits.split(|byte| !byte.is_ascii_hexdigit()).next()?).ok()?, radix)
        .ok()
}

/// A pool's threads differ only in the number that ends their names.
fn pool(thread: &Thread) -> &[u8] {
    let name = thread.name.as_bytes();
    &name[..name.iter().rposition(|byte| !byte.is_ascii_digit()).unwrap_or(0)]
}
