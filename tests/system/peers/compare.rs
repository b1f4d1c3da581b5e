//! Runs one case under each init, and judges what it saw.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::thread;
use support::{self, Outcome, Run, Sandbox, project};

/// A set of peers and places: a bit for each name as PID 1, and one for it as a plain command.
pub type Inits = u8;
const NAMES: [&str; 4] = ["tini", "tini-static", "dumb-init", "catatonit"];
pub const TINI: Inits = 0b0011_0011;
pub const DUMB_INIT: Inits = 0b0100_0100;
pub const CATATONIT: Inits = 0b1000_1000;
pub const PID_1: Inits = 0b0000_1111;
pub const PLAIN: Inits = 0b1111_0000;
pub const ALL: Inits = PID_1 | PLAIN;

/// Which peers differ, what is seen under them, and the row of docs/switching.md that says so.
pub struct Differs<'a>(pub Inits, pub &'a str, pub &'a str);

/// One peer or its stand-in, in one place.
pub struct Init {
    pub sandbox: Sandbox,
    pub name: &'static str,
    pub is_pid_1: bool,
    pub is_drainit: bool,
}

static WITNESS: LazyLock<PathBuf> = LazyLock::new(|| support::example("witness"));

impl Init {
    fn new(bit: usize, is_drainit: bool) -> Init {
        let (sandbox, name) = (Sandbox::new(), NAMES[bit % NAMES.len()]);
        let program =
            if is_drainit { support::drainit().into() } else { PathBuf::from("/usr/bin").join(name) };
        std::os::unix::fs::symlink(program, sandbox.path("bin").join(name)).unwrap();
        sandbox.install(&WITNESS, "witness");
        Init { sandbox, name, is_drainit, is_pid_1: PID_1 >> bit & 1 == 1 }
    }

    /// A shell command with the init's path in place of `{init}`.
    pub fn spell(&self, line: &str) -> String {
        line.replace("{init}", self.sandbox.path("bin").join(self.name).to_str().unwrap())
    }

    /// A script for PID 1 that runs the line as PID 1, or as PID 2.
    pub fn script(&self, line: &str) -> String {
        let line = self.spell(line);
        if self.is_pid_1 { format!("exec {line}") } else { format!("(exec {line}); exit") }
    }

    pub fn start(&self, line: &str) -> Run {
        self.sandbox.start(&["sh", "-c", &self.script(line)])
    }

    pub fn run(&self, line: &str) -> Outcome {
        self.start(line).finish()
    }
}

/// `expected` is what `observe` must see under drainit, and under each peer that is not in `differences`.
#[track_caller]
pub fn compare(
    inits: Inits,
    expected: &str,
    differences: &[Differs],
    observe: impl Fn(&Init) -> String + Sync,
) {
    let page = std::fs::read_to_string(project().join("docs/switching.md")).unwrap();
    let mut faults = Vec::new();
    for Differs(peers, theirs, row) in differences {
        assert!(peers & inits != 0 && *theirs != expected, "{row:?} is no difference");
        if !page.contains(&format!("\n| {row} |")) {
            faults.push(format!("docs/switching.md has no row {row:?}"));
        }
    }
    thread::scope(|scope| {
        let bits = (0..Inits::BITS as usize).filter(|bit| inits >> bit & 1 == 1);
        let sides = bits.flat_map(|bit| [(bit, false), (bit, true)]).map(|(bit, is_drainit)| {
            let (init, observe) = (Init::new(bit, is_drainit), &observe);
            let who = if is_drainit { "drainit as" } else { "the real" };
            let label = format!("{who} {}, {}", init.name, if init.is_pid_1 { "PID 1" } else { "plain" });
            let difference =
                differences.iter().find(|Differs(peers, ..)| !is_drainit && peers >> bit & 1 == 1);
            let seen = thread::Builder::new().name(label.clone()).spawn_scoped(scope, move || observe(&init));
            (label, difference.map_or(expected, |difference| difference.1), seen.unwrap())
        });
        for (label, expected, seen) in sides.collect::<Vec<_>>() {
            let seen = seen.join().unwrap_or("a panic".to_owned());
            faults.extend((seen != expected).then(|| format!("{label}: saw {seen:?}, not {expected:?}")));
        }
    });
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
