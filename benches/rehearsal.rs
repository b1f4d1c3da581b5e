//! How often a rehearsal's verdict agrees with the truth. `VERBOSE=1` lists the surprises.

use crate::{Effort, table};
use support::agreement::{self, AS_WRITTEN, FLAWS, NO_TIME, SILENT, Trial, WRONG_SIGNAL};
use support::launchers::{common, kinds, others};
use support::real::rows;

const COLUMNS: &[&str] = &["Subject", "Form", "Stops", "Lost work", "False PASS", "False FAIL"];

/// A row for each form that has trials.
fn report(subject: &str, trials: &[Trial]) {
    for form in FLAWS.iter().map(|flaw| flaw.name).chain([WRONG_SIGNAL, NO_TIME]) {
        let tests: [fn(&Trial) -> bool; 4] =
            [|_| true, |trial| trial.loss.is_some(), Trial::is_false_pass, Trial::is_false_fail];
        let counts =
            tests.map(|test| trials.iter().filter(|trial| trial.form == form && test(trial)).count());
        if counts[0] > 0 {
            table::row(subject, [form.to_owned()].into_iter().chain(counts.map(|count| count.to_string())));
        }
    }
    if std::env::var_os("VERBOSE").is_some() {
        let is_news = |trial: &&Trial| {
            trial.is_false_fail()
                || trial.is_false_pass() && trial.form != SILENT.name
                || trial.form == AS_WRITTEN.name && trial.loss.is_some()
        };
        trials.iter().filter(is_news).for_each(|trial| eprintln!("{trial}"));
    }
}

pub fn scripts(effort: Effort) {
    table::head("A rehearsal's verdict on start scripts", COLUMNS);
    let scripts = [
        common::COMMON,
        others::OTHERS,
        kinds::CORRECT_SCRIPTS,
        kinds::NO_TIME_WASTED,
        kinds::ONE_SIGNAL,
        kinds::ORDER,
        kinds::OUTPUT,
        kinds::INHERITED_STOP_SIGNAL,
        kinds::CRASHES,
        kinds::BROKEN_PIPES,
        kinds::LAST_CALLS,
    ];
    let scripts = if effort.quick { common::COMMON } else { &scripts.concat() };
    report("Start scripts", &agreement::scripts(scripts, FLAWS));
    report("Generated scripts", &agreement::generated(0..effort.pick(30, 200) as u64));
}

pub fn real(effort: Effort) {
    table::head("A rehearsal's verdict on real launchers and servers", COLUMNS);
    let rows = rows();
    let [alone, loaded] = agreement::servers(&rows);
    report("Servers", &alone);
    report("Servers, with `--load`", &loaded);
    report("Launchers", &agreement::launchers(&rows, &FLAWS[..effort.pick(2, FLAWS.len())]));
}
