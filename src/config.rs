//! The validated settings: what `cli` produces and everything else reads.

use crate::facts::http::Request;
use crate::facts::signal::{Signal, Signals};
use std::ffi::{CStr, CString};
use std::net::SocketAddr;
use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub struct Config {
    /// Empty with `--pause`.
    pub command: Vec<&'static CStr>,
    pub search_path: &'static [u8],
    /// Whom the inherited sockets were meant for.
    pub listen_pid: Option<u64>,
    pub deadline: Deadline,
    /// The deadline's length. Under `never` it is the default, which still bounds what COMMAND leaves.
    pub usual_deadline: Duration,
    /// A platform has been recognised, and will kill the container in the end.
    pub on_platform: bool,
    pub stop_on: Signals,
    /// The user has not listed them, so an image's STOPSIGNAL may request a stop too.
    pub infers_requests: bool,
    pub stop_signal: Option<Signal>,
    pub scope: Scope,
    pub follow: bool,
    /// `None` drops the signal. The last entry for a signal counts.
    pub rewrites: Vec<(Signal, Option<Signal>)>,
    pub success: Vec<u8>,

    pub ready: Option<SocketAddr>,
    pub health: Option<Request>,
    pub pre_stop: Option<Hook>,
    pub delay: Duration,
    pub ports: Ports,
    pub finish_jobs: bool,
    pub signal_by: Option<Duration>,
    pub dump_signal: Option<Signal>,
    pub post_stop: Option<Hook>,
    pub post_stop_time: Duration,

    /// Rehearse, stopping the app no sooner than this.
    pub rehearse: Option<Duration>,
    /// The arguments of the command that a rehearsal runs across the stop.
    pub load: Option<Vec<CString>>,
    pub no_colour: bool,
    pub warn_reaped: bool,
    pub parent_death: Option<Signal>,
    pub peer: Option<Peer>,
    /// COMMAND is another drainit, which does all but forwarding and reaping.
    pub outer: bool,
    /// The platform sends its TERM to every process, as Heroku does.
    pub platform_signals_all: bool,
}

impl Config {
    pub fn rewrite(&self, signal: Signal) -> Option<Signal> {
        self.rewrites.iter().rfind(|(from, _)| *from == signal).map_or(Some(signal), |(_, to)| *to)
    }

    /// The latest that an app which needs time is signalled, under a deadline of this length.
    pub fn signal_by_within(&self, deadline: Duration) -> Duration {
        // After a long delay, the later stages and the app share what is left.
        let waits_on = self.finish_jobs || !self.ports.numbers.is_empty();
        let after_delay = if waits_on { (self.delay + deadline) / 2 } else { self.delay };
        self.signal_by.unwrap_or((deadline / 3 * 2).max(after_delay))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Deadline {
    Set,
    /// A process can't read its grace period, so the default is a guess.
    Guessed,
    #[default]
    Never,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scope {
    #[default]
    Auto,
    Child,
    Group,
}

#[derive(Clone, Debug, Default)]
pub struct Ports {
    /// Empty without `--port`.
    pub numbers: Vec<u16>,
    pub idle: Duration,
    /// `--wait-for closed`: any open connection is busy.
    pub until_closed: bool,
}

/// What `--post-stop` is told: the exit code, and its cause.
pub const EXIT_VARIABLES: [&str; 2] = ["DRAINIT_EXIT_CODE", "DRAINIT_EXIT_CAUSE"];

#[derive(Clone, Debug)]
pub enum Hook {
    /// Its arguments, ready to execute.
    Program(Vec<CString>),
    /// The words of a request, with their variables yet to be filled in.
    Http(Vec<String>),
}

/// The init whose name drainit runs under.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peer {
    Tini,
    DumbInit,
    Catatonit,
}
