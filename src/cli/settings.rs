//! Gives each setting its value or its default, and refuses those that can't work together.

use super::given::Given;
use super::setting::{Opt, Source, TABLE};
use super::{deadline, hook, nesting, values};
use crate::config::{Config, Peer, Ports, Scope};
use crate::facts::signal::{Signal, Signals};
use crate::ready::probe::Whom;
use crate::report::log::{Level, Style};
use crate::sys::files::number;
use anyhow::{Result, bail, ensure};
use std::time::Duration;

const SECOND: Duration = Duration::from_secs(1);
/// Each costs a walk of the kernel's sockets at every check.
const MOST_PORTS: usize = 16;

pub enum Task {
    Supervise(Box<Config>),
    Probe(Whom),
    Print(&'static [u8]),
}

/// As much of the style as could be read, and what was wrong with the rest.
pub fn style(given: &Given) -> (Style, Option<anyhow::Error>) {
    let (json, level) = (given.value(Opt::LogFormat, values::is_json), level(given));
    let style =
        Style { json: matches!(json, Ok(Some(true))), level: *level.as_ref().unwrap_or(&Level::Warning) };
    (style, json.err().or(level.err()))
}

fn level(given: &Given) -> Result<Level> {
    let (mut verbosity, mut quiet) = (0u8, false);
    for setting in given.all(&[Opt::Verbose, Opt::Quiet]) {
        match setting.opt {
            Opt::Quiet => quiet = setting.parse(values::switch)?,
            _ => verbosity = verbosity.saturating_add(setting.parse(values::count)?),
        }
    }
    Ok(match (verbosity, quiet) {
        (0, true) => Level::Error,
        (0, false) => Level::Warning,
        (_, true) => bail!("--verbose and --quiet can't both be set"),
        (1, false) => Level::Info,
        (_, false) => Level::Debug,
    })
}

pub fn task(given: &mut Given) -> Result<Task> {
    if given.switch(Opt::Probe)? {
        ensure!(
            given.command.is_empty(),
            "--probe runs no COMMAND: it asks a drainit that is already running"
        );
        return Ok(Task::Probe(match (given.value(Opt::Ready, values::address)?, given.last(Opt::Health)) {
            (Some(ready), _) => Whom::Endpoint(ready),
            (None, Some(health)) => Whom::App(hook::health(health)?),
            (None, None) => {
                bail!("--probe needs the port to ask: add --ready PORT or --health URL, or set DRAINIT_READY")
            }
        }));
    }
    match (given.switch(Opt::Pause)?, given.command.is_empty()) {
        (false, true) => bail!("no COMMAND to run. Usage: drainit [OPTIONS] [--] COMMAND [ARGS...]"),
        (true, false) if given.peer == Some(Peer::Catatonit) => given.command.clear(),
        (true, false) => bail!("--pause runs no COMMAND: remove one or the other"),
        _ => {}
    }
    given.switch(Opt::Subreaper)?;
    let outer = nesting::stands_aside(given);

    let mut config = Config {
        command: std::mem::take(&mut given.command),
        peer: given.peer,
        search_path: given.environment.search_path(),
        listen_pid: given.environment.listen_pid.and_then(|pid| number(pid, 10)),
        no_colour: given.environment.no_colour,
        parent_death: given.value(Opt::ParentDeath, values::signal)?,
        warn_reaped: given.switch(Opt::WarnReaped)?,
        outer,
        platform_signals_all: given.environment.is_heroku,
        ..Config::default()
    };
    if outer {
        // The inner one reads the same variables, and says what is wrong with them.
        given.warnings.clear();
        (config.scope, config.usual_deadline) = (Scope::Child, deadline::guess(given, &mut config));
        return Ok(Task::Supervise(Box::new(config)));
    }
    nesting::leave_to_outer_ones(given);
    config.ready = given.value(Opt::Ready, values::address)?;
    read_signals(given, &mut config)?;
    read_stages(given, &mut config)?;
    deadline::read(given, &mut config)?;
    let slips = [Opt::PreStop, Opt::PostStop, Opt::Load].map(|opt| given.last(opt).and_then(hook::slip));
    given.warnings.extend(slips.into_iter().flatten());
    Ok(Task::Supervise(Box::new(config)))
}

fn read_signals(given: &Given, config: &mut Config) -> Result<()> {
    let mut scope: Option<(Scope, &dyn std::fmt::Display)> = None;
    for setting in given.all(&[Opt::Scope, Opt::Group, Opt::SingleChild]) {
        let chosen = match setting.opt {
            Opt::Scope => setting.parse(values::scope)?,
            _ if !setting.parse(values::switch)? => continue,
            Opt::Group => Scope::Group,
            _ => Scope::Child,
        };
        if let Some((earlier, name)) = scope.replace((chosen, setting)) {
            ensure!(earlier == chosen, "{name} and {setting} choose different scopes: keep one");
        }
    }
    let dumb_init = config.peer == Some(Peer::DumbInit);
    config.scope = scope.map_or(if dumb_init { Scope::Group } else { Scope::Auto }, |(scope, _)| scope);
    if dumb_init && config.scope == Scope::Group {
        config
            .rewrites
            .extend([Signal::TSTP, Signal::TTIN, Signal::TTOU].map(|signal| (signal, Some(Signal::STOP))));
    }
    config.rewrites.extend(given.list(Opt::Rewrite, values::rewrite)?);

    let listed = given.list(Opt::StopOn, values::request)?;
    let requests = if listed.is_empty() { &[Signal::TERM, Signal::INT][..] } else { &listed };
    let requests = requests.iter().copied().filter(|&signal| config.rewrite(signal).is_some());
    config.stop_on = requests.fold(Signals::default(), Signals::with);
    config.infers_requests = listed.is_empty() && config.peer.is_none();
    config.stop_signal = given.value(Opt::StopSignal, values::sendable)?;
    config.dump_signal = given.value(Opt::DumpSignal, values::sendable)?;
    config.follow = given.switch(Opt::Follow)?;
    config.success = given.list(Opt::Success, values::exit_code)?;
    Ok(())
}

fn read_stages(given: &Given, config: &mut Config) -> Result<()> {
    config.health = given.last(Opt::Health).map(hook::health).transpose()?;
    config.pre_stop = given.last(Opt::PreStop).map(hook::read).transpose()?;
    config.post_stop = given.last(Opt::PostStop).map(hook::read).transpose()?;

    let duration = |opt| given.value(opt, values::duration);
    config.delay = duration(Opt::Delay)?.unwrap_or_default();
    config.finish_jobs = given.switch(Opt::FinishJobs)?;
    config.signal_by = duration(Opt::SignalBy)?;
    config.post_stop_time = duration(Opt::PostStopTime)?.unwrap_or(SECOND);
    let idle = duration(Opt::Idle)?.unwrap_or(SECOND);
    let until_closed = given.value(Opt::WaitFor, values::until_closed)? != Some(false);
    let mut numbers = Vec::new();
    for port in given.list(Opt::Port, values::port)? {
        if !numbers.contains(&port) {
            ensure!(numbers.len() < MOST_PORTS, "--port takes {MOST_PORTS} ports at most");
            numbers.push(port);
        }
    }
    let has_port = !numbers.is_empty();
    config.ports = Ports { numbers, idle, until_closed };
    let after = duration(Opt::After)?.unwrap_or(if has_port { Duration::ZERO } else { 2 * SECOND });
    config.rehearse = given.switch(Opt::Rehearse)?.then_some(after);
    config.load = given.last(Opt::Load).filter(|_| config.rehearse.is_some()).map(hook::load).transpose()?;

    // An image may carry DRAINIT_AFTER and DRAINIT_LOAD for its rehearsals or DRAINIT_HEALTH for `--probe`, and must still start.
    let is_for_later = |opt| given.last(opt).is_some_and(|setting| setting.source == Source::Variable);
    let needs = [
        (Opt::Idle, has_port, Opt::Port),
        (Opt::WaitFor, has_port, Opt::Port),
        (Opt::PostStopTime, config.post_stop.is_some(), Opt::PostStop),
        (Opt::After, config.rehearse.is_some() || is_for_later(Opt::After), Opt::Rehearse),
        (Opt::Load, config.rehearse.is_some() || is_for_later(Opt::Load), Opt::Rehearse),
        (Opt::Health, config.ready.is_some() || is_for_later(Opt::Health), Opt::Ready),
    ];
    for (opt, met, needed) in needs {
        if let Some(setting) = given.last(opt).filter(|_| !met && !given.left.contains(&needed)) {
            bail!("{setting} does nothing without --{}", TABLE[needed as usize].long);
        }
    }
    if let Some(port) =
        config.ready.map(|ready| ready.port()).filter(|port| config.ports.numbers.contains(port))
    {
        bail!(
            "--ready and --port are both {port}: drainit listens on --ready itself, so give it another port"
        );
    }
    let can_stop = config.stop_on != Signals::default() && !config.command.is_empty();
    ensure!(
        config.rehearse.is_none() || can_stop,
        "--rehearse needs a COMMAND, and a signal that requests a stop"
    );
    Ok(())
}
