//! Runs start scripts under drainit, with no option but a deadline, and says which suite runs each.

use crate::launchers::case::{Case, in_parallel};
use crate::launchers::common::COMMON;
use crate::launchers::others::OTHERS;

pub const DRAINIT: &[&str] = &["drainit", "--deadline", "6", "--"];

/// Programs that switch users, which takes root, and those that a minimal Debian lacks.
const NOT_EVERYWHERE: &[&str] =
    &["su", "runuser", "sudo", "gosu", "busybox", "zsh", "ksh", "mksh", "fish", "time", "make", "tini", "ts"];

pub fn all_scripts() -> Vec<Case> {
    [COMMON, OTHERS].concat()
}

/// The process suite runs these, and the system suite all others.
pub fn runs_anywhere(case: &Case) -> bool {
    let mut words = case.script.split(|c: char| !c.is_alphanumeric()).chain([case.shell]);
    !words.any(|word| NOT_EVERYWHERE.contains(&word))
}

#[track_caller]
pub fn assert_all_stop_cleanly(cases: &[Case]) {
    assert!(!cases.is_empty());
    let faults = in_parallel(cases, |case| {
        let outcome = case.stop(DRAINIT);
        let wrong_code = case.code.is_some_and(|code| code != outcome.code).then(|| "wrong code".to_owned());
        let fault = case.loss(&outcome).or(wrong_code).or(case.fault_in_log(&outcome))?;
        Some(format!("{fault}: {} `{}`: {outcome:#?}", case.shell, case.script))
    });
    let faults: Vec<_> = faults.into_iter().flatten().collect();
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}
