//! What holds for every tree, setting and order of events.
//!
//!     TEST_RUNS=1000000 cargo test --release --test model properties

use crate::choices::{Choices, for_all};
use crate::exit_table;
use crate::random;
use crate::sim::kernel::{Parent, Task};
use crate::sim::program::Step;
use crate::sim::supervisor::{Delivery, Record, Run};
use crate::sim::world::{LOCAL_TERMINAL, Outside, World};
use crate::sim::*;
use Finding::*;
use drainit::config::{Deadline, Scope};
use drainit::facts::Time;
use drainit::facts::note::Note;
use drainit::facts::process::{Kind, Status, Stdin};
use drainit::facts::progress::Progress;
use std::cell::Cell;
use std::time::Duration;
use support::seeded::runs;

/// What a run shows of a promise.
#[derive(Clone, Copy, PartialEq)]
pub enum Finding {
    Kept,
    Broken,
    /// The promise's escape clause applies, so this run proves nothing, or less than it might.
    Excused,
}

impl From<bool> for Finding {
    fn from(is_kept: bool) -> Finding {
        if is_kept { Kept } else { Broken }
    }
}

/// A promise, the most runs in a hundred that may be excused from it, and its test.
type Property = (&'static str, u64, fn(&Run) -> Finding);

const ALWAYS: &[Property] = &[
    ("the stop ends or is reported by the deadline", 25, ends_in_time),
    ("the early stages end by --signal-by", 25, signals_in_time),
    ("no app gets a second stop signal of drainit's own accord", 0, |run| no_second_signal(run).into()),
    ("what the terminal sent is not sent again", 10, no_echo_of_the_terminal),
    ("nothing outside the tree is signalled", 0, |run| only_the_tree_is_signalled(run).into()),
    ("nothing stays stopped at the end", 0, |run| nothing_stays_stopped(run).into()),
    ("nothing stays stopped once scans fail", 0, |run| nothing_is_stopped_blindly(run).into()),
    ("a paused app is soon continued", 0, |run| pauses_are_short(run).into()),
    ("nothing is left running", 5, nothing_is_left),
    ("the exit code follows the table", 55, exit_table::judge),
    ("nothing is killed without a note, or before the deadline", 0, |run| no_silent_kill(run).into()),
    ("each hook runs once", 0, |run| hooks_run_once(run).into()),
    ("nothing wakes drainit while it is idle", 10, is_idle),
    ("drainit never spins", 0, |run| (!run.spun).into()),
];

const WHEN_TAME: &[Property] = &[
    ("drainit exits, and kills nothing", 0, |run| (run.exited && run.killed().next().is_none()).into()),
    ("every app drains, and nothing new starts", 1, |run| match one_signal_at_most(run) {
        // A second signal ends an app that has given up its handler.
        Excused if !every_app_drains(run) => Excused,
        _ => every_app_drains(run).into(),
    }),
    ("no app is signalled by both drainit and a trap", 5, one_signal_at_most),
    ("a logger reaches the end of its input, or outlives its apps by a second", 0, |run| {
        loggers_finish(run).into()
    }),
];

/// Also prints how often each was excused, which `--nocapture` shows.
fn hold(usual_runs: u64, world: fn(&mut Choices) -> World, properties: &[Property]) {
    let excused = vec![Cell::new(0); properties.len()];
    for_all(usual_runs, |choices| {
        let run = world(choices).play();
        for ((promise, _, judge), excused) in properties.iter().zip(&excused) {
            match judge(&run) {
                Kept => {}
                Excused => excused.set(excused.get() + 1),
                Broken => return Err(format!("\nbroken: {promise}\n{}", run.trace())),
            }
        }
        Ok(())
    });
    let shares = properties
        .iter()
        .zip(excused)
        .map(|(property, count)| (property, (count.get() * 100u64).div_ceil(runs(usual_runs))));
    let shares: Vec<_> =
        shares.inspect(|((promise, ..), share)| println!("{share:3}% excused: {promise}")).collect();
    for ((promise, most, _), share) in shares {
        assert!(share <= *most, "{share}% of the runs say nothing of whether {promise}");
    }
}

#[test]
fn any_stop_keeps_the_promises() {
    hold(2000, random::world, ALWAYS);
}

#[test]
fn apps_that_stop_when_told_lose_nothing() {
    hold(500, random::tame_world, &[ALWAYS, WHEN_TAME].concat());
}

impl Run {
    /// When the stop began, and whether at a request.
    pub fn began(&self) -> Option<(Time, bool)> {
        self.notes().find_map(|(at, note)| match note {
            Note::Stopping { request, .. } => Some((at, request.is_some())),
            _ => None,
        })
    }

    pub fn signalling_began(&self) -> Option<Time> {
        self.notes().find(|(_, note)| matches!(note, Note::Signalling(_))).map(|(at, _)| at)
    }

    pub fn command(&self) -> Option<&Task> {
        self.world.command.is_ok().then(|| &self.kernel.tasks[0])
    }

    /// From the settings alone.
    pub fn deadline(&self) -> Option<Time> {
        let (began, requested) = self.began()?;
        (self.config.deadline != Deadline::Never || !requested).then_some(began + self.config.usual_deadline)
    }

    /// The manual's table: whether the deadline ends an app that still runs.
    pub fn deadline_kills(&self) -> bool {
        let in_container = self.world.place.pid == 1 || self.world.place.parent == 1;
        let is_guess =
            self.config.deadline == Deadline::Guessed && self.began().is_some_and(|(_, asked)| asked);
        !(is_guess && in_container && self.config.rehearse.is_none() && self.config.post_stop.is_none())
    }

    /// What a slow machine may add to any moment: a few scans, and a wait for the CPU at each signal.
    pub fn slack(&self) -> Duration {
        self.world.scan_cost * 3 + Duration::from_micros(self.world.lag * 30) + ms(1)
    }

    pub fn got(&self, task: usize) -> impl Iterator<Item = &Delivery> {
        self.deliveries.iter().filter(move |delivery| delivery.task == task)
    }

    /// By drainit, to freeze it or to pause it.
    fn was_stopped(&self, task: usize) -> bool {
        let began = self.signalling_began();
        self.got(task)
            .any(|it| it.signal == STOP && !it.passed_on && began.is_some_and(|began| it.at >= began))
    }

    /// Each such STOP, with when drainit undid it or the process died, or else the end of the run.
    fn stops(&self) -> impl Iterator<Item = (&Delivery, Time)> {
        let stops = self.deliveries.iter().enumerate().filter(|(_, it)| it.signal == STOP && !it.passed_on);
        stops.filter(|(_, stop)| self.was_stopped(stop.task)).map(|(at, stop)| {
            let undoes = |it: &&Delivery| it.task == stop.task && [CONT, KILL].contains(&it.signal);
            let undone = self.deliveries[at..].iter().find(undoes).map(|it| it.at);
            let died = self.kernel.tasks[stop.task].death.map(|(at, _)| at);
            (stop, undone.or(died).unwrap_or(self.kernel.now))
        })
    }

    /// As a wrapper, and for good.
    pub fn was_frozen(&self, index: usize) -> bool {
        let task = &self.kernel.tasks[index];
        // A scan's decision comes a little after what it saw.
        let killed = self.got(index).find(|it| it.signal == KILL).map_or(Time::MAX, |it| it.at);
        let life = task.born..=task.reaped.map_or(Time::MAX, |at| at + self.slack());
        let decisions = self.notes().filter_map(|(at, note)| match note {
            Note::Decided { who, progress, .. }
                if who.pid == task.pid && life.contains(&at) && at < killed =>
            {
                Some(*progress)
            }
            _ => None,
        });
        self.was_stopped(index)
            && decisions.last().is_some_and(|last| last.is_frozen() || last == Progress::Ended)
    }

    /// The kills that did end a process, other than a hook's or a wrapper that was frozen to be ended.
    pub fn killed(&self) -> impl Iterator<Item = &Delivery> {
        self.deliveries.iter().filter(|kill| {
            let task = &self.kernel.tasks[kill.task];
            let of_the_kill = task.death.is_none_or(|(_, status)| status == Status::killed_by(KILL));
            kill.signal == KILL && of_the_kill && !task.hook && !self.was_frozen(kill.task)
        })
    }

    /// Those that run on after drainit, though it could have killed them.
    fn left_running(&self) -> impl Iterator<Item = (usize, &Task)> {
        self.kernel.listed().filter(|(_, task)| {
            self.exited
                && task.is_alive()
                && !task.pending.has(KILL)
                && !task.root
                && task.parent != Parent::Other
        })
    }
}

fn ends_in_time(run: &Run) -> Finding {
    let Some(deadline) = run.deadline().filter(|&at| at + ms(1500) < ms(run.world.horizon)) else {
        return Excused;
    };
    if !run.deadline_kills() {
        let said = |(at, note): (Time, &Note)| {
            matches!(note, Note::Overdue(_)) && at <= deadline + ms(100) + run.slack()
        };
        return (run.notes().any(said) || run.exited && run.kernel.now <= deadline + ms(1000) + run.slack())
            .into();
    }
    let reported = run.ending().is_some_and(|(at, _)| at <= deadline + ms(100) + run.slack());
    (reported && run.exited && run.kernel.now <= deadline + run.config.post_stop_time + run.slack()).into()
}

fn signals_in_time(run: &Run) -> Finding {
    let by_default = (run.config.deadline != Deadline::Never).then(|| {
        let length = run.config.usual_deadline;
        let has_handler = run.config.stop_signal.is_none()
            && run.config.rewrites.is_empty()
            && run
                .world
                .events
                .iter()
                .all(|(_, event)| !matches!(event, Outside::Send(INT) | Outside::Key(_)))
            && run
                .world
                .command
                .as_ref()
                .is_ok_and(|command| command.name == "app" && matches!(command.steps[0], Step::On(..)))
            && run.began().is_some_and(|(at, _)| at > run.slack());
        if has_handler { (length * 2 / 3).max((length + run.config.delay) / 2) } else { length }
    });
    let (Some((began, _)), Some(limit)) = (run.began(), run.config.signal_by.or(by_default)) else {
        return Excused;
    };
    let over = run.signalling_began().or(run.ending().map(|(at, _)| at));
    (over.unwrap_or(run.kernel.now) <= began + limit + run.slack()).into()
}

fn no_second_signal(run: &Run) -> bool {
    // A local Ctrl-C is the first for the terminal's group, if it comes before drainit's own.
    let is_ctrl_c = |record: &Record| matches!(record, Record::Outside(Outside::Key(INT)));
    let ctrl_c = run.records.iter().find(|(_, record)| is_ctrl_c(record)).map(|&(at, _)| at).filter(|&at| {
        let requests = run.world.place.pid == LOCAL_TERMINAL.pid && run.config.peer.is_none();
        let is_the_request = run
            .notes()
            .any(|(began, note)| at <= began && matches!(note, Note::Stopping { request: Some(INT), .. }))
            && run.world.lag == 0;
        let is_first = run
            .signalling_began()
            .is_some_and(|began| at + run.slack() < began || at <= began && is_the_request);
        requests && run.config.stop_on.has(INT) && is_first && run.began().is_some_and(|(_, asked)| asked)
    });
    run.kernel.tasks.iter().enumerate().all(|(index, task)| {
        let in_group = Some(task.group) == run.world.place.terminal_group && !task.ignored.has(INT);
        let by_terminal = in_group && ctrl_c.is_some_and(|at| task.born + ms(50) < at) && task.name == "app";
        let own = run.got(index).filter(|delivery| {
            let is_stop = [TERM, INT, QUIT].contains(&delivery.signal);
            is_stop && !delivery.passed_on && delivery.kind == Kind::Other && delivery.handled
        });
        own.count() + usize::from(by_terminal) <= 1
    })
}

fn no_echo_of_the_terminal(run: &Run) -> Finding {
    let is_sent = |(_, event): &(u64, Outside)| matches!(event, Outside::Send(WINCH | TSTP));
    let in_group = |task: usize| Some(run.kernel.tasks[task].group) == run.world.place.terminal_group;
    let is_echo = |it: &Delivery| {
        it.passed_on
            && [WINCH, TSTP].contains(&it.signal)
            && in_group(it.task)
            && it.kind != Kind::Server(WINCH)
    };
    if run.world.events.iter().any(is_sent) { Excused } else { (!run.deliveries.iter().any(is_echo)).into() }
}

fn only_the_tree_is_signalled(run: &Run) -> bool {
    run.unsafe_sends.is_empty()
        && run.deliveries.iter().all(|delivery| run.kernel.tasks[delivery.task].parent != Parent::Other)
}

/// Neither after drainit has gone, nor while it waits with nothing left that could move.
fn nothing_stays_stopped(run: &Run) -> bool {
    let is_held = |(index, task): (usize, &Task)| {
        (task.stopped || task.pending.has(STOP))
            && !task.pending.has(KILL)
            && run.stops().any(|(stop, until)| stop.task == index && until == run.kernel.now)
    };
    let mut living = run.kernel.listed().filter(|(_, task)| task.is_alive() && task.parent != Parent::Other);
    match run.exited {
        true => run.world.place.pid == 1 || !living.any(is_held),
        false => living.map(is_held).min() != Some(true),
    }
}

fn nothing_is_stopped_blindly(run: &Run) -> bool {
    let mut went_blind = run.notes().filter(|(_, note)| matches!(note, Note::Blind));
    went_blind.all(|(at, _)| run.stops().all(|(stop, until)| stop.at > at || until <= at + run.slack()))
}

fn pauses_are_short(run: &Run) -> bool {
    let is_pause = |stop: &Delivery| !stop.kind.is_shell() && !run.was_frozen(stop.task);
    // Each shell in a nest may take a few scans.
    let longest = ms(50) + run.slack() * 10 + ms(500) * u32::from(run.failed_scans > 0);
    run.stops().filter(|(stop, _)| is_pause(stop)).all(|(stop, until)| until <= stop.at + longest)
}

/// PID 1 takes the rest with it, and without /proc another can't find them.
fn nothing_is_left(run: &Run) -> Finding {
    // Nor can a kill outrun a fork when it has no time.
    let had_time =
        run.kernel.now < run.deadline().unwrap_or(Time::MAX).saturating_add(run.config.post_stop_time);
    let respawns = run.kernel.tasks.iter().any(|task| task.root);
    match run.left_running().next() {
        Some(_) if run.world.place.pid != 1 && (run.failed_scans > 0 || !had_time || respawns) => Excused,
        left => (left.is_none() || run.world.place.pid == 1).into(),
    }
}

fn is_idle(run: &Run) -> Finding {
    if run.config.rehearse.is_some() { Excused } else { (run.idle_wakes <= 1).into() }
}

fn no_silent_kill(run: &Run) -> bool {
    let noted = |test: fn(&Note) -> bool| run.notes().any(|(_, note)| test(note));
    let is_due = |kill: &Delivery| run.deadline().is_some_and(|deadline| kill.at >= deadline);
    let hook_killed = run.deliveries.iter().any(|it| it.signal == KILL && run.kernel.tasks[it.task].hook);
    run.killed().all(|kill| is_due(kill) && noted(|note| matches!(note, Note::Killed(_))))
        && (!hook_killed
            || noted(|note| matches!(note, Note::HookOverran { .. } | Note::HookLeft(_) | Note::Killed(_))))
}

fn hooks_run_once(run: &Run) -> bool {
    let runs =
        run.notes().filter(|(_, note)| matches!(note, Note::HookStarted(..) | Note::HookUnstartable(..)));
    let before = run.config.pre_stop.is_some() && run.began().is_some_and(|(_, requested)| requested);
    let after = run.config.post_stop.is_some() && run.ending().is_some();
    runs.count() == usize::from(before) + usize::from(after)
}

fn every_app_drains(run: &Run) -> bool {
    let signalled = run.signalling_began().unwrap_or_default();
    let drained = |task: &Task| task.in_handler && matches!(task.death, Some((_, Status::Exited(_))));
    run.config.scope == Scope::Auto
        && run.kernel.tasks.iter().all(|task| match task.name {
            "app" if task.creator.is_none_or(|it| run.kernel.tasks[it].name != "app") => {
                drained(task) && task.born < signalled
            }
            name => name != "next",
        })
}

/// In a huge tree nothing is paused, so drainit can't see whom a trap signals.
fn one_signal_at_most(run: &Run) -> Finding {
    match run.kernel.tasks.iter().all(|task| task.name != "app" || task.stop_signals <= 1) {
        false if run.world.details != usize::MAX => Excused,
        is_kept => is_kept.into(),
    }
}

fn loggers_finish(run: &Run) -> bool {
    let tasks = &run.kernel.tasks;
    let writes_to =
        |logger: &Task, app: &Task| app.name == "app" && app.stdout.map(Stdin::Pipe) == Some(logger.stdin);
    tasks.iter().filter(|task| ["tee", "sh2"].contains(&task.name)).all(|logger| match logger.death {
        Some((_, Status::Exited(0))) => true,
        Some((ended, _)) => {
            let mut writers = tasks.iter().filter(|app| writes_to(logger, app));
            writers.all(|app| app.death.is_some_and(|(at, _)| at + ms(1000) <= ended))
        }
        None => false,
    })
}
