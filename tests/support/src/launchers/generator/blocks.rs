//! The building blocks, each with what is known of it by construction. Nothing here knows drainit's rules.
//!
//! In a block's text RUN is the command that it wraps, STOPS the signals that a trap names, CLEANUP a
//! command that records the cleanup, NEXT one that must not run after a stop,
//! and `{n}` a number that no other block of the script has.

use Reaction::*;

/// What a block does, left to itself, when its own process gets the stop signal.
#[derive(Clone, Copy, PartialEq)]
pub enum Reaction {
    /// It has become its command, by `exec`.
    IsItsCommand,
    /// It ends, and tells nobody.
    Ends,
    /// Nothing, until its command has ended.
    Defers,
    /// It tells its command, and waits for it.
    Forwards,
    /// It tells its command, and ends without waiting.
    ForwardsAndEnds,
    /// `su` tells its command, kills it two seconds later, and dies of the signal.
    ForwardsAndKills,
    /// `timeout` tells its command, and then the whole process group.
    Repeats,
}

/// The exit code that a block's author is after.
#[derive(Clone, Copy, PartialEq)]
pub enum Code {
    /// The block has no say: the user wants the app's.
    Inner,
    /// It exits with whatever its command did, which may be death by the signal.
    PassedOn,
    /// It ends with the signal's code by its own logic, which the app's may replace.
    SignalsOrInner,
    Own(i32),
}

/// What becomes of the command's output.
#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    Shown,
    /// It goes to a variable, and must stay out of the log.
    Captured,
    /// It goes through a program that is written to die of the signal, so nobody is left to show it.
    Dropped,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Anywhere,
    /// Directly over an app with a handler, since all below it inherit the ignored signal.
    OverApp,
    /// The only block, since `kill 0` reaches all the others.
    Alone,
    /// Outermost, in an image whose stop signal is INT.
    OutermostForInt,
}

#[derive(Clone, Copy)]
pub struct Block {
    pub name: &'static str,
    pub weight: u32,
    /// With none, the text is a command and not a script.
    pub shells: &'static [&'static str],
    pub text: &'static str,
    pub reaction: Reaction,
    pub code: Code,
    pub output: Output,
    pub place: Place,
    /// It means the same under `set -e`.
    pub allows_set_e: bool,
    /// What it adds to a stop, at most.
    pub delay_ms: u64,
    /// Part of its work goes on after its own process has ended, so under tini that work runs a race.
    pub outrun: bool,
    /// Why it can't stop cleanly if it does what its author wrote.
    pub fault: Option<&'static str>,
}

pub const SHELLS: &[&str] = &["dash", "bash", "busybox sh", "zsh"];
const BASH: &[&str] = &["bash"];
const BASH_AND_ZSH: &[&str] = &["bash", "zsh"];

const fn shell(name: &'static str, weight: u32, reaction: Reaction, text: &'static str) -> Block {
    Block {
        name,
        weight,
        shells: SHELLS,
        text,
        reaction,
        code: Code::Inner,
        output: Output::Shown,
        place: Place::Anywhere,
        allows_set_e: true,
        delay_ms: 0,
        outrun: matches!(reaction, ForwardsAndEnds),
        fault: None,
    }
}

const fn program(name: &'static str, weight: u32, reaction: Reaction, text: &'static str) -> Block {
    shell(name, weight, reaction, text).only(&[])
}

impl Block {
    const fn only(self, shells: &'static [&'static str]) -> Block {
        Block { shells, ..self }
    }

    const fn code(self, code: Code) -> Block {
        Block { code, ..self }
    }

    const fn output(self, output: Output) -> Block {
        Block { output, ..self }
    }

    const fn place(self, place: Place) -> Block {
        Block { place, ..self }
    }

    const fn no_set_e(self) -> Block {
        Block { allows_set_e: false, ..self }
    }

    const fn delay_ms(self, delay_ms: u64) -> Block {
        Block { delay_ms, ..self }
    }

    const fn outrun(self) -> Block {
        Block { outrun: true, ..self }
    }

    const fn at_fault(self, reason: &'static str) -> Block {
        Block { fault: Some(reason), ..self }
    }
}

#[rustfmt::skip]
pub const BLOCKS: &[Block] = &[
    // No trap
    shell("exec", 16, IsItsCommand, "exec RUN"),
    shell("next-line", 12, Ends, "RUN\nNEXT"),
    shell("restart-loop", 4, Ends, "while :; do\nRUN\ndone"),
    shell("background", 6, Ends, "RUN &\nwait"),
    shell("tail-log", 3, Ends, ": >log{n}\nRUN >>log{n} 2>&1 &\ntail -f log{n}"),
    shell("sleep-forever", 2, Ends, "RUN &\nexec sleep infinity"),
    shell("daemon", 2, Ends, "(setsid RUN &)\nexec tail -f /dev/null"),
    shell("tee", 6, Ends, "RUN 2>&1 | tee log{n}"),
    shell("while-read", 2, Ends, "RUN | while read -r line; do\necho \"$line\"\ndone"),
    shell("process-substitution", 3, IsItsCommand, "exec > >(tee log{n})\nexec RUN").only(BASH_AND_ZSH).outrun(),
    shell("command-substitution", 3, Ends, "x=$(RUN)\nNEXT").output(Output::Captured),
    shell("here-document", 3, Ends, "RUN <<END\nsecret\nEND\nNEXT"),
    shell("here-script", 3, Ends, "sh <<'END'\nRUN\nNEXT\nEND\nNEXT"),
    shell("helper", 3, Ends, "helper 255 --name helper{n} >/dev/null &\nRUN\nNEXT"),
    shell("helper-then-exec", 2, IsItsCommand, "helper 0 --name helper{n} >/dev/null &\nexec RUN"),
    shell("second-app", 3, Ends, "server 200 --exit 0 --name second{n} >/dev/null &\nRUN &\nwait"),

    // Traps that pass the signal on
    shell("textbook", 12, Forwards, "trap 'kill $p; c=0; wait $p || c=$?; CLEANUP; exit $c' STOPS\nRUN &\np=$!\nwait $p")
        .code(Code::PassedOn),
    shell("wait-twice", 6, Forwards, "trap 'kill $p' STOPS\nRUN &\np=$!\nwait $p\nwait $p").code(Code::PassedOn).no_set_e(),
    shell("deregister-first", 4, Forwards, "trap 'sleep .1; CLEANUP; kill $p; wait $p || :; exit 0' STOPS\nRUN &\np=$!\nwait")
        .code(Code::Own(0)).delay_ms(100),
    shell("wait-while-alive", 3, Forwards, "trap 'kill $p' STOPS\nRUN &\np=$!\nwhile kill -0 $p 2>/dev/null; do\nwait $p || :\ndone\nCLEANUP")
        .code(Code::Own(0)),
    shell("kill-jobs", 3, Forwards, "trap 'kill $(jobs -p); wait; exit 0' STOPS\nRUN &\nwait").only(BASH).code(Code::Own(0)),
    shell("sleep-loop", 3, Forwards, "trap 'kill $p; wait $p; exit $?' STOPS\nRUN &\np=$!\nwhile :; do\nsleep 1\ndone")
        .code(Code::PassedOn).delay_ms(1000),
    shell("kill-group", 3, Forwards, "trap 'trap \"\" STOPS; kill 0; wait; exit 0' STOPS\nRUN &\nwait")
        .code(Code::Own(0)).place(Place::Alone),
    shell("int-trap", 3, Forwards, "trap 'kill $p; wait $p || :; CLEANUP; exit 0' INT\nRUN &\np=$!\nwait")
        .code(Code::Own(0)).place(Place::OutermostForInt),
    shell("exit-trap-waits", 2, Forwards, "trap 'kill $p; wait $p || :; CLEANUP' EXIT\nRUN &\np=$!\nwait")
        .only(BASH).code(Code::SignalsOrInner),

    // Hasty traps
    shell("hasty", 5, ForwardsAndEnds, "trap 'kill $p' STOPS\nRUN &\np=$!\nwait $p").code(Code::SignalsOrInner),
    shell("hasty-exit", 2, ForwardsAndEnds, "trap 'kill $p; exit 0' STOPS\nRUN &\np=$!\nwait").code(Code::Own(0)),
    shell("hasty-exit-trap", 2, ForwardsAndEnds, "trap 'kill $(jobs -p)' EXIT\nRUN &\nwait").only(BASH).code(Code::SignalsOrInner),
    shell("hasty-kill-group", 2, ForwardsAndEnds, "trap 'trap - STOPS; kill 0' STOPS\nRUN &\nwait")
        .code(Code::SignalsOrInner).place(Place::Alone),

    // Traps that tell nobody, or can't run yet
    shell("trap-only-exits", 4, Ends, "trap 'CLEANUP; exit 0' STOPS\nRUN &\nwait").code(Code::Own(0)),
    shell("exit-trap", 4, Ends, "trap 'CLEANUP' EXIT\nRUN\nNEXT").only(BASH).code(Code::SignalsOrInner),
    shell("foreground", 5, Defers, "trap 'CLEANUP' STOPS\nRUN\nexit $?").code(Code::PassedOn),
    shell("foreground-loop", 2, Defers, "trap 'CLEANUP; exit 0' STOPS\nwhile :; do\nRUN\ndone").code(Code::Own(0)),
    shell("trap-behind-tail", 2, Defers, "trap 'kill $p; wait $p; exit $?' STOPS\nRUN &\np=$!\ntail -f /dev/null")
        .code(Code::PassedOn).no_set_e(),
    shell("ignoring", 3, Defers, "trap '' STOPS\nRUN\nexit $?").code(Code::PassedOn).place(Place::OverApp),

    // Wrong traps
    shell("wrong-process", 1, Defers, "trap 'kill $p; wait; exit 0' STOPS\nRUN | tee log{n} &\np=$!\nwait").code(Code::Own(0))
        .at_fault("the trap signals tee, and not the app"),
    shell("trap-carries-on", 1, Defers, "trap 'CLEANUP' STOPS\nwhile :; do\nRUN\ndone").no_set_e()
        .at_fault("the trap of a restart loop does not exit"),
    shell("signals-twice", 1, Repeats, "trap 'kill $p; sleep .05; kill $p; wait; exit 0' STOPS\nRUN &\np=$!\nwait").code(Code::Own(0))
        .no_set_e().at_fault("the trap signals twice"),
    shell("never-tells", 1, Defers, "trap 'wait $p; exit $?' STOPS\nRUN &\np=$!\nwait").code(Code::PassedOn)
        .at_fault("the trap waits for an app that it never tells"),
    shell("kills", 1, Ends, "trap 'kill -9 $p; exit 0' STOPS\nRUN &\np=$!\nwait").code(Code::Own(0))
        .at_fault("the trap sends KILL"),
    shell("dash-exit-trap", 1, Ends, "trap 'CLEANUP' EXIT\nRUN\nNEXT").only(&["dash", "busybox sh"])
        .at_fault("this shell runs no EXIT trap when a signal ends it"),

    // Programs
    shell("su", 6, ForwardsAndKills, "exec su -s /bin/sh nobody -c \"PATH=$PATH exec RUN\"").delay_ms(2000),
    program("timeout", 4, Repeats, "timeout 100 RUN"),
    program("timeout-foreground", 2, Forwards, "timeout --foreground 100 RUN").code(Code::PassedOn),
    program("python-forwards", 4, Forwards, "/usr/bin/python3 -IS launch.py forward RUN").code(Code::PassedOn),
    program("python-dies", 3, Ends, "/usr/bin/python3 -IS launch.py die RUN"),
    program("python-relays", 2, Ends, "/usr/bin/python3 -IS launch.py relay RUN").output(Output::Dropped),
    program("node-forwards", 1, Forwards, "node launch.js forward RUN").code(Code::PassedOn),
    program("node-dies", 1, Ends, "node launch.js die RUN"),
    program("node-relays", 1, Ends, "node launch.js relay RUN").output(Output::Dropped),
];

/// A worker that finishes the job in hand. RUN is the job.
pub const WORKER_LOOP: &str = "trap 'stop=1' STOPS\nuntil [ \"$stop\" ]; do\nRUN\ndone";
/// A step that must not be cut, such as a migration.
pub const GUARDED_STEP: &str = "trap 'stop=1' STOPS\nRUN";
