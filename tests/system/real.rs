//! Launchers and servers that others wrote stop cleanly, with no option.
//! `ONLY=nginx,npm` picks rows by name, and `VERBOSE=1` shows each stop with `-v`.

use support::launchers::case::in_parallel;
use support::real::{Init, Row, rows};

/// What is wrong with the row's stop under drainit, and whether tini kept its work.
fn judge(row: &Row) -> (Option<String>, bool) {
    let tini = row.stop(Init::Tini);
    let ours = row.remedied().stop(Init::Drainit);
    if std::env::var_os("VERBOSE").is_some() {
        println!("{}: tini: {:?}\n{}\n  drainit:\n{}", row.name, tini.loss, tini.summary(), ours.summary());
    }
    let kept_by_tini = tini.loss.is_none();
    let worse = if !kept_by_tini {
        None
    } else if row.remedy.is_some() {
        Some("needs no remedy under tini".into())
    } else {
        (ours.outcome.code != tini.outcome.code).then(|| format!("tini exits {}", tini.outcome.code))
    };
    let fault = row.fault(&ours).or(worse);
    (fault.map(|fault| format!("{}: {fault}\n{}", row.name, ours.summary())), kept_by_tini)
}

/// tini is the control: where it loses nothing, it sets the exit code. Returns how often that was.
fn assert_all_stop_cleanly(rows: &[Row]) -> usize {
    let (faults, kept_by_tini): (Vec<_>, Vec<_>) = in_parallel(rows, judge).into_iter().unzip();
    let faults: Vec<_> = faults.into_iter().flatten().collect();
    assert!(faults.is_empty(), "{} of {} rows failed:\n{}", faults.len(), rows.len(), faults.join("\n"));
    kept_by_tini.into_iter().filter(|kept| *kept).count()
}

#[test]
fn launchers_from_debian_stop_cleanly_and_never_worse_than_under_tini() {
    let rows: Vec<_> = rows().into_iter().filter(|row| row.conda_package.is_none()).collect();
    let kept_by_tini = assert_all_stop_cleanly(&rows);
    let losses_are_noticed = kept_by_tini < rows.len() / 2;
    assert!(losses_are_noticed || std::env::var_os("ONLY").is_some(), "tini kept {kept_by_tini}");
}

#[test]
fn launchers_from_conda_forge_stop_cleanly_and_never_worse_than_under_tini() {
    let rows: Vec<_> = rows().into_iter().filter(|row| row.conda_package.is_some()).collect();
    assert_all_stop_cleanly(&rows);
}
