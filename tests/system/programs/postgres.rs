//! INT is PostgreSQL's fast shutdown: it rolls back open transactions and writes a checkpoint.
//! TERM would wait for every client to leave.

use super::setup::{self, Form};
use std::process::{Command, Stdio};
use support::{Outcome, Run, Sandbox, eventually, output};

const INIT: &str = "drainit --stop-signal INT";
const GOSU: &str = "gosu postgres pg/postgres -D data";
const SU: &str = "su postgres -c 'pg/postgres -D data'";
const RECOVERY: &str = "automatic recovery in progress";

fn psql(sandbox: &Sandbox, sql: &str) -> Command {
    let mut command = Command::new(sandbox.path("pg/psql"));
    command.env_clear().args(["-XAt", "-h", "127.0.0.1", "-U", "postgres", "-c", sql]);
    command
}

fn start(sandbox: &Sandbox, init: &str, form: Form, command: &str) -> Run {
    let run = form.start(sandbox, init, command);
    run.wait_for("database system is ready to accept connections");
    run
}

/// Stops a server that has one row committed and one in an open transaction, and starts it again.
/// Returns how each run ended, and what the client with the open transaction was told.
fn stop_and_restart(sandbox: &Sandbox, init: &str, form: Form, command: &str) -> (Outcome, Outcome, String) {
    let query = |sql| output(&mut psql(sandbox, sql));
    let run = start(sandbox, init, form, command);
    query("drop table if exists work; create table work as select 'committed' as state");
    let mut client = psql(sandbox, "insert into work values ('open'); select pg_sleep(100)");
    let client = client.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let sleepers = "select count(*) from pg_stat_activity where wait_event = 'PgSleep'";
    eventually("the transaction", || (query(sleepers) == "1\n").then_some(()));
    let first = run.stop();
    let told = String::from_utf8(client.wait_with_output().unwrap().stderr).unwrap();

    let run = start(sandbox, INIT, Form::Exec, GOSU);
    assert_eq!(query("select state from work"), "committed\n");
    (first, run.stop(), told)
}

fn shuts_down_cleanly(command: &str) {
    let sandbox = setup::postgres();
    for form in Form::BOTH {
        let (first, next, told) = stop_and_restart(&sandbox, INIT, form, command);
        assert_eq!(first.code, 0, "{first:#?}");
        assert!(first.stderr.ends_with("database system is shut down\n"), "{first:#?}");
        assert!(told.contains("terminating connection due to administrator command"), "{told}");
        assert!(!next.stderr.contains(RECOVERY), "{next:#?}");
    }
}

#[test]
fn through_gosu() {
    shuts_down_cleanly(GOSU);
}

#[test]
fn through_su() {
    shuts_down_cleanly(SU);
}

#[test]
fn shell_form_under_tini_needs_crash_recovery() {
    let (first, next, _) = stop_and_restart(&setup::postgres(), "tini-static", Form::Shell, GOSU);
    assert_eq!(first.code, 143);
    assert!(next.stderr.contains(RECOVERY), "{next:#?}");
}
