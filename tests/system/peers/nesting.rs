//! Several drainits above one app, as under `docker run --init`: each stage runs once.

use std::process::Command;
use support::{Outcome, Run, Sandbox, drainit, output};

/// Stops the app under these inits, with the hooks set by variables, as an image would.
fn stop(sandbox: &Sandbox, inits: &[&str], variables: &[(&str, &str)], app: &[&str]) -> Outcome {
    let mut command = sandbox.pid1(&[inits, app].concat());
    command.envs([
        ("DRAINIT_DEADLINE", "60"),
        ("DRAINIT_PRE_STOP", "echo pre-stop >>$EVENTS"),
        ("DRAINIT_POST_STOP", "echo post-stop $DRAINIT_EXIT_CODE >>$EVENTS"),
        ("DRAINIT_POST_STOP_TIME", "60"),
    ]);
    let run = Run::start(command.envs(variables.iter().copied()));
    run.wait_until("the app", |said| said.events.contains("app ready"));
    run.stop()
}

/// It has a copy of drainit under each of these names. Debian's own tini stays at /usr/bin/tini.
fn with_copies() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["tini", "dumb-init", "docker-init"] {
        output(Command::new("cp").arg(drainit()).arg(sandbox.path("bin").join(name)));
    }
    sandbox
}

#[test]
fn hooks_run_once_and_the_app_gets_one_signal() {
    let sandbox = with_copies();
    for inits in [
        &["drainit", "--", "drainit", "--"][..],
        &["drainit", "bin/drainit", "drainit"],
        &["docker-init", "--", "drainit", "--"],
        &["drainit", "--", "tini", "--"],
        &["docker-init", "--", "bin/tini", "-g", "--"],
        &["dumb-init", "dumb-init"],
        &["/usr/bin/tini", "--", "drainit", "--"],
        &["drainit", "--", "/usr/bin/tini", "-s", "--"],
    ] {
        let outcome = stop(&sandbox, inits, &[], &["app", "100"]);
        let seen = (outcome.code, outcome.events.as_str(), outcome.stderr.as_str());
        assert_eq!(seen, (7, "app ready\npre-stop\napp got TERM\napp done\npost-stop 7\n", ""), "{inits:?}");
    }
}

#[test]
fn the_inner_one_keeps_the_deadline_and_reports_once() {
    let sandbox = with_copies();
    for inits in [["docker-init", "drainit"], ["drainit", "tini"]] {
        let outcome = stop(&sandbox, &inits, &[("DRAINIT_DEADLINE", "3")], &["app", "100000"]);
        assert_eq!((outcome.code, outcome.stderr.lines().count()), (137, 1), "{outcome:#?}");
        assert!(
            outcome.stderr.contains("killed app") && outcome.events.ends_with("post-stop 137\n"),
            "{outcome:#?}"
        );
    }
}

#[test]
fn a_rewrite_and_a_success_code_apply_once() {
    let variables = [("DRAINIT_REWRITE", "TERM:QUIT,QUIT:INT"), ("DRAINIT_SUCCESS", "7")];
    let outcome = stop(&with_copies(), &["docker-init", "tini"], &variables, &["app", "100"]);
    assert!(outcome.code == 0 && outcome.events.contains("pre-stop\napp got QUIT\napp done"), "{outcome:#?}");
}

const ONCE: &str = "app ready\npre-stop\napp got TERM\napp done\npost-stop 7\n";

#[test]
fn with_a_script_in_between_each_stage_runs_once() {
    support::private_network();
    let sandbox = with_copies();
    let variables = [("DRAINIT_READY", "8081"), ("DRAINIT_DELAY", "100ms"), ("DRAINIT_VERBOSE", "1")];
    for outer in ["drainit", "docker-init"] {
        for script in [
            r#"exec drainit -- "$@""#,
            r#"drainit "$@"; exit $?"#,
            r#"drainit --probe && env tini drainit "$@""#,
        ] {
            let outcome =
                stop(&sandbox, &[outer, "--", "sh", "-c", script, "sh"], &variables, &["app", "100"]);
            let delays = outcome.stderr.matches("still serving for").count();
            assert_eq!(
                (outcome.code, outcome.events.as_str(), delays),
                (7, ONCE, 1),
                "{script}: {outcome:#?}"
            );
        }
    }
}

#[test]
fn what_the_script_sets_belongs_to_the_inner_one() {
    let script =
        r#"DRAINIT_PRE_STOP='echo inner >>$EVENTS' exec drainit --post-stop 'echo last >>$EVENTS' "$@""#;
    let outcome = stop(&with_copies(), &["drainit", "sh", "-c", script, "sh"], &[], &["app", "100"]);
    assert_eq!(outcome.events, "app ready\npre-stop\ninner\napp got TERM\napp done\nlast\npost-stop 7\n");
}

#[test]
fn an_option_belongs_to_the_drainit_that_it_was_given_to() {
    let sandbox = with_copies();
    let outcome = stop(&sandbox, &["drainit", "-e", "7", "--", "drainit", "--"], &[], &["app", "100"]);
    assert_eq!((outcome.code, outcome.events), (0, ONCE.replace("stop 7", "stop 0")));

    let line = "exec timeout -s KILL 50 drainit --rehearse --after 3 -e 7 -- drainit -- app 0";
    let outcome = sandbox.shell(line).finish();
    assert_eq!((outcome.code, outcome.events.as_str()), (0, "app ready\napp got TERM\napp done\n"));
}

#[test]
fn the_app_gets_the_environment_as_it_was() {
    let sandbox = with_copies();
    let seen = |inits: &[&str]| {
        sandbox
            .run(
                &[&["env", "-u", "EVENTS", "DRAINIT_PRE_STOP=true", "DRAINIT_DELAY=1"], inits, &["env"]]
                    .concat(),
            )
            .stdout
    };
    assert_eq!(seen(&["drainit", "env", "drainit"]), seen(&[]));
}
