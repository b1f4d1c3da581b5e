//! The deadline's length, and whether the stages fit in it.

use super::given::Given;
use super::setting::{Opt, Setting};
use super::values;
use crate::config::{Config, Deadline};
use crate::report::termination;
use crate::report::words::Span;
use anyhow::{Result, bail, ensure};
use nix::unistd::{AccessFlags, access};
use std::time::Duration;

/// A second less than the grace period of Docker, Podman and Cloud Run.
const USUAL: Duration = Duration::from_secs(9);

pub fn read(given: &mut Given, config: &mut Config) -> Result<()> {
    if config.signal_by.is_some_and(|by| by < config.delay) {
        given.warnings.push("--signal-by is shorter than --delay, and will cut the delay short.".to_owned());
    }
    (config.deadline, config.usual_deadline) = match given.value(Opt::Deadline, values::deadline)? {
        Some(Some(length)) => {
            fit(given, config, length)?;
            (Deadline::Set, length)
        }
        Some(None) => {
            ensure!(
                config.dump_signal.is_none(),
                "--dump-signal comes shortly before the deadline, and there is none. Set --deadline."
            );
            (Deadline::Never, guess(given, config))
        }
        None => {
            let length = guess(given, config);
            (Deadline::Guessed, stretch(given, config, length)?)
        }
    };
    Ok(())
}

/// The platform's usual grace period, less a second.
pub fn guess(given: &Given, config: &mut Config) -> Duration {
    // A pod that has no API server has no variable to show it, but every pod has this file.
    let in_a_pod = || access(termination::PATH, AccessFlags::F_OK).is_ok().then_some(30);
    let grace_period = given.environment.grace_period.or_else(in_a_pod);
    config.on_platform = grace_period.is_some();
    grace_period.map_or(USUAL, |seconds| Duration::from_secs(seconds - 1))
}

/// Takes the time for `--post-stop` out of a guess. Settings that don't fit in the rest are refused,
/// unless they fit Docker's guess or drainit stands in for a peer: they then show the guess to be short.
fn stretch(given: &mut Given, config: &Config, guess: Duration) -> Result<Duration> {
    let for_the_hook = if config.post_stop.is_some() { config.post_stop_time } else { Duration::ZERO };
    let within = |whole: Duration| {
        let left = whole.saturating_sub(for_the_hook);
        ensure!(
            !left.is_zero(),
            "--post-stop-time {} leaves the app nothing of the default deadline, {}. Set --deadline too.",
            Span(for_the_hook),
            Span(whole)
        );
        fit(given, config, left).map(|()| left)
    };
    let Err(misfit) = within(guess) else { return Ok(guess - for_the_hook) };
    let stretched = match config.peer {
        Some(_) => guess + waits(given, config).map(|(_, takes)| takes).max().unwrap_or_default(),
        None => within(guess.max(USUAL))?,
    };
    given.warnings.push(format!("{misfit} Meanwhile the deadline is {}.", Span(stretched)));
    Ok(stretched)
}

fn fit(given: &Given, config: &Config, deadline: Duration) -> Result<()> {
    let Some((setting, takes)) = waits(given, config).find(|&(_, takes)| takes >= deadline) else {
        return Ok(());
    };
    bail!(
        "{setting} ({}) must be shorter than the deadline ({}), or the app has no time to stop. \
         Lower it, or raise --deadline and the platform's grace period.",
        Span(takes),
        Span(deadline)
    )
}

/// The waits before the signal that were set.
fn waits<'a>(given: &'a Given, config: &Config) -> impl Iterator<Item = (&'a Setting, Duration)> + use<'a> {
    let signal_by = config.signal_by.unwrap_or_default();
    let waits = [(Opt::Delay, config.delay), (Opt::SignalBy, signal_by), (Opt::Idle, config.ports.idle)];
    waits.into_iter().filter_map(|(opt, takes)| Some((given.last(opt)?, takes)))
}
