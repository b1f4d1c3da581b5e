//! Several drainits above one app. They all see the same variables, since the environment is passed on whole.
//!
//! An option belongs to the drainit that it was given to. A variable that must act only once belongs to the
//! outermost drainit that has it. One that has nothing to do but start another drainit does not count.

use super::given::Given;
use super::peers;
use super::setting::Opt;
use crate::sys::ancestors;

const ONCE: [Opt; 7] =
    [Opt::Ready, Opt::PreStop, Opt::Delay, Opt::Port, Opt::PostStop, Opt::Rehearse, Opt::Rewrite];
/// These leave the stop as it is.
const BESIDE_THE_STOP: [Opt; 6] =
    [Opt::Verbose, Opt::Quiet, Opt::LogFormat, Opt::Subreaper, Opt::WarnReaped, Opt::ParentDeath];

/// Whether this drainit only forwards and reaps, as under `docker run --init` over the ENTRYPOINT.
pub fn stands_aside(given: &Given) -> bool {
    let is_drainit = |command: &&std::ffi::CStr| peers::is_drainit(command, given.environment.search_path());
    given.command.first().is_some_and(is_drainit) && given.options().all(|opt| BESIDE_THE_STOP.contains(&opt))
}

/// A rehearsal of another drainit would see none of its stages, so with no stop of its own it takes that one's place.
pub fn merge_for_a_rehearsal(given: &mut Given) {
    let is_neutral =
        |opt| BESIDE_THE_STOP.contains(&opt) || matches!(opt, Opt::Rehearse | Opt::After | Opt::Load);
    while matches!(given.switch(Opt::Rehearse), Ok(true))
        && given.peer.is_none()
        && given.options().all(is_neutral)
        && given.command.first().is_some_and(|command| peers::has_own_name(command))
    {
        given.take_over_inner();
    }
}

/// Drops the variables that a drainit further out acts on. One that was set or changed in between stays.
pub fn leave_to_outer_ones(given: &mut Given) {
    if ONCE.iter().any(|&opt| given.variable(opt).is_some()) {
        ancestors::pids().for_each(|pid| _ = leave_to(pid, given));
    }
}

fn leave_to(pid: i32, given: &mut Given) -> Option<()> {
    let arguments = ancestors::list(pid, "cmdline")?;
    peers::runs_drainit(pid, arguments.first()?).then_some(())?;
    let outer = Given::gather(arguments.into_iter(), ancestors::list(pid, "environ")?.into_iter());
    let is_its = |&opt: &Opt| outer.variable(opt).is_some() && outer.variable(opt) == given.variable(opt);
    let its: Vec<_> = ONCE.into_iter().filter(is_its).collect();
    (!stands_aside(&outer)).then(|| given.leave(&|opt| its.contains(&opt)))
}
