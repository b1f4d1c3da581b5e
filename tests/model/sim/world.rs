//! All that decides a run: the command line, the programs, and what befalls them. Times are in milliseconds.

use super::TERM;
use super::program::Program;
use drainit::cli::{self, Task};
use drainit::config::Config;
use drainit::facts::event::Place;
use drainit::facts::jvm::Sight;
use drainit::facts::process::Masks;
use drainit::facts::signal::Signal;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{CStr, CString};
use std::ops::Range;
use std::time::Duration;

pub const PID_1: Place = Place { pid: 1, parent: 0, terminal_group: None, is_job: false };
pub const SUBREAPER: Place = Place { pid: 50, parent: 40, ..PID_1 };
/// `docker run -it`, the same with `--init`, and a user's own shell.
pub const PID_1_ON_TERMINAL: Place = Place { terminal_group: Some(1), ..PID_1 };
pub const UNDER_INIT_ON_TERMINAL: Place = Place { parent: 1, is_job: false, ..LOCAL_TERMINAL };
pub const LOCAL_TERMINAL: Place = Place { terminal_group: Some(50), is_job: true, ..SUBREAPER };

pub const FOR_EVER: u64 = u32::MAX as u64;

#[derive(Clone, Copy, Debug)]
pub enum Outside {
    /// To drainit.
    Send(Signal),
    Queue(Signal, usize),
    /// From the terminal, to its group.
    Key(Signal),
    /// To the processes of that name.
    SendTo(&'static str, Signal),
    /// The processes of that name get no CPU until then.
    Starve(&'static str, u64),
}

#[derive(Clone, Debug)]
pub struct World {
    /// drainit's name and options. `--pre-stop` and `--post-stop` are added for the hooks.
    pub line: String,
    /// In place of the default of 9 s.
    pub usual_deadline: Duration,
    pub place: Place,
    /// COMMAND, or the code for having none.
    pub command: Result<Program, u8>,
    /// `Err` can't be started.
    pub pre_stop: Option<Result<Program, ()>>,
    pub post_stop: Option<Result<Program, ()>>,
    /// How long `--load` takes, and its exit code.
    pub load: (u64, u8),
    pub events: Vec<(u64, Outside)>,

    pub listening: Range<u64>,
    /// A request is waiting for its answer.
    pub busy: Range<u64>,
    /// That repeats, on the same connection.
    pub asks_every: u64,
    pub port_unknown: Range<u64>,
    /// When /proc can't be read, and when it hides the tree.
    pub blind: Range<u64>,
    pub hidden: Range<u64>,
    /// How many looks in a hundred fail.
    pub failing_scans: u8,
    pub scan_cost: Duration,
    /// What a look's limit on details comes to, as if the tree were huge.
    pub details: usize,
    /// What a JVM answers at each time, if anything.
    pub jvm: fn(u64) -> Option<Sight>,
    pub had_oom_kill: bool,
    pub masks: Masks,
    pub has_pidfd: bool,
    pub tells_status: bool,
    pub lag: u64,
    pub reuses_pids: bool,
    pub seed: u64,
    /// The run is cut off here if drainit has not exited.
    pub horizon: u64,
}

/// drainit as PID 1 with a deadline of 6 s, on a fast machine where nothing fails or happens.
pub fn run(command: Program) -> World {
    World {
        line: "drainit --deadline 6".into(),
        usual_deadline: Duration::from_secs(9),
        place: PID_1,
        command: Ok(command),
        pre_stop: None,
        post_stop: None,
        load: (0, 0),
        events: Vec::new(),
        listening: 0..FOR_EVER,
        busy: 0..0,
        asks_every: FOR_EVER,
        port_unknown: 0..0,
        blind: 0..0,
        hidden: 0..0,
        failing_scans: 0,
        scan_cost: Duration::from_nanos(100),
        details: usize::MAX,
        jvm: |_| None,
        had_oom_kill: false,
        masks: Masks::Shown,
        has_pidfd: true,
        tells_status: false,
        lag: 0,
        reuses_pids: false,
        seed: 0,
        horizon: 20_000,
    }
}

/// The same, with a TERM after one second.
pub fn stop(command: Program) -> World {
    run(command).at(1000, Outside::Send(TERM))
}

impl World {
    pub fn with(self, options: &str) -> World {
        World { line: format!("{} {options}", self.line), ..self }
    }

    /// Under another name, and with no options.
    pub fn named(self, name: &str) -> World {
        World { line: name.into(), ..self }
    }

    pub fn at(mut self, time: u64, event: Outside) -> World {
        self.events.push((time, event));
        self.events.sort_by_key(|&(time, _)| time);
        self
    }

    pub fn place(self, place: Place) -> World {
        World { place, ..self }
    }

    pub fn pre_stop(self, hook: Program) -> World {
        World { pre_stop: Some(Ok(hook)), ..self }
    }

    pub fn post_stop(self, hook: Program) -> World {
        World { post_stop: Some(Ok(hook)), ..self }
    }

    /// From the real parser, so that the model gets no settings that drainit would refuse.
    pub fn config(&self) -> Option<Config> {
        let more = [
            self.pre_stop.as_ref().map(|_| "--pre-stop=/hook"),
            self.post_stop.as_ref().map(|_| "--post-stop=/hook"),
            Some(if matches!(self.command, Err(0)) { "--pause" } else { "/command" }),
        ];
        let words = self.line.split_whitespace().chain(more.into_iter().flatten());
        let Ok(Task::Supervise(config)) = cli::read(words.map(for_good), std::iter::empty()).task else {
            return None;
        };
        let is_usual = config.usual_deadline == Duration::from_secs(9);
        Some(Config {
            usual_deadline: if is_usual { self.usual_deadline } else { config.usual_deadline },
            ..*config
        })
    }
}

/// Leaks each word only once, however many runs there are.
fn for_good(word: &str) -> &'static CStr {
    thread_local!(static WORDS: RefCell<HashMap<String, &'static CStr>> = RefCell::default());
    let leak = || &*Box::leak(CString::new(word).unwrap().into_boxed_c_str());
    WORDS.with_borrow_mut(|words| *words.entry(word.into()).or_insert_with(leak))
}
