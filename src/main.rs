//! Block signals, read the settings, run, exit.
#![no_main]

use drainit::cli::{self, Task};
use drainit::config::Config;
use drainit::facts::ending::{BAD_SETTINGS, Cause};
use drainit::facts::signal::Signals;
use drainit::launch::Launcher;
use drainit::ready::{endpoint::Endpoint, probe};
use drainit::report::ending::exit_line;
use drainit::report::log::{Level, Line, Log};
use drainit::report::reporter::Reporter;
use drainit::supervisor::Supervisor;
use drainit::sys::entry::List;
use drainit::sys::stderr::Stderr;
use drainit::sys::{signals, terminal};

drainit::entry!(run);

fn run(arguments: List, environment: List) -> u8 {
    // First of all: the kernel drops a signal to PID 1 that is neither handled nor blocked.
    signals::set_mask(Signals::ALL);
    let stderr = Stderr::claim();

    let invocation = cli::read(arguments, environment);
    let mut log = Log { style: invocation.style, stderr };
    match invocation.task {
        Ok(Task::Supervise(config)) => {
            for warning in invocation.warnings {
                log.offer(Line::new(Level::Warning, "settings", warning), None);
            }
            supervise(&config, environment, log)
        }
        Ok(Task::Probe(whom)) => {
            let complain =
                |error: anyhow::Error| log.write(Line::new(Level::Error, "probe", error.to_string()), None);
            probe::ask(whom).map_err(complain).is_err().into()
        }
        Ok(Task::Print(text)) => terminal::print(text).is_err().into(),
        Err(error) => refuse(log, &error),
    }
}

fn supervise(config: &Config, environment: List, log: Log) -> u8 {
    let endpoint = match config.ready.map(Endpoint::bind).transpose() {
        Ok(endpoint) => endpoint,
        Err(error) => return refuse(log, &error),
    };
    let place = terminal::place();
    if place.pid != 1 {
        let _ = nix::sys::prctl::set_child_subreaper(true);
    }
    config.parent_death.into_iter().for_each(signals::on_parent_death);
    signals::keep_exit_statuses();

    let reporter = Reporter::new(log, config);
    Supervisor::start(config, place, Launcher::new(config, environment, place), reporter, endpoint).run()
}

fn refuse(mut log: Log, error: &anyhow::Error) -> u8 {
    log.write(Line::new(Level::Error, "settings", error.to_string()), None);
    if log.style.json {
        log.write_last(exit_line(BAD_SETTINGS, Cause::ExecFailed), None);
    }
    BAD_SETTINGS
}
