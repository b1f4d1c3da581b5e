//! A rehearsal's verdict agrees with what the app and its clients say. The benchmarks have the whole set.
//! An end that a trap or a launcher hides is seen for certain only from Linux 6.15.

use support::agreement::{self, AS_WRITTEN, FLAWS, SILENT, Trial};
use support::launchers::common::COMMON;
use support::real::{Row, rows};

#[track_caller]
fn assert_agree<'a>(trials: impl IntoIterator<Item = &'a Trial>) {
    let trials: Vec<_> = trials.into_iter().collect();
    let wrong = trials.iter().filter(|trial| trial.is_false_pass() || trial.is_false_fail());
    let wrong: Vec<_> = wrong.map(ToString::to_string).collect();
    assert!(
        wrong.is_empty(),
        "{} of {} verdicts are wrong:\n{}",
        wrong.len(),
        trials.len(),
        wrong.join("\n")
    );
    assert!(trials.iter().any(|trial| trial.passed()) && trials.iter().any(|trial| !trial.passed()));
}

fn visible_flaws() -> Vec<agreement::Flaw> {
    FLAWS.iter().copied().filter(|flaw| *flaw != SILENT).collect()
}

fn named(names: &[&str]) -> Vec<Row> {
    rows().into_iter().filter(|row| names.contains(&row.name)).collect()
}

#[test]
fn on_the_common_scripts() {
    let with_an_app: Vec<_> = COMMON.iter().copied().filter(|case| !case.apps.is_empty()).collect();
    let trials = agreement::scripts(&with_an_app, &visible_flaws());
    // drainit can't tell whether a last call found an app or cut a job short, so that always fails.
    assert_agree(trials.iter().filter(|trial| trial.passed() || !trial.outcome.stderr.contains("last-call")));
}

#[test]
fn on_launchers_that_hide_how_their_app_ended() {
    assert_agree(&agreement::launchers(
        &named(&["npm", "make", "runsv", "supervisord over a shell"]),
        &visible_flaws(),
    ));
}

#[test]
fn on_servers_once_their_client_is_the_load() {
    let [alone, loaded] = agreement::servers(&named(&["nginx", "gunicorn into tee", "uwsgi --die-on-term"]));
    assert_agree(&loaded);
    assert!(alone.iter().any(Trial::is_false_pass), "the load has shown nothing that drainit did not see");
    assert!(alone.iter().filter(|trial| trial.form == AS_WRITTEN.name).all(Trial::passed));
}
