//! Command lines as they really come out of Dockerfiles, web pages and other tools' habits.

use support::{Run, Sandbox};

#[track_caller]
fn assert_prints(arguments: &[&str], stdout: &str) {
    let outcome = Sandbox::new().run(&[&["drainit"], arguments].concat());
    assert_eq!((outcome.code, outcome.stdout.as_str()), (0, stdout), "{arguments:?}: {}", outcome.stderr);
}

#[test]
fn a_switch_takes_its_value_as_a_word() {
    for switch in [
        &["--follow", "true"][..],
        &["--quiet", "no"],
        &["-g", "1"],
        &["--verbose", "2"],
        &["--follow", "On", "-q"],
    ] {
        assert_prints(&[switch, &["--", "echo", "ran"]].concat(), "ran\n");
    }
    assert_prints(&["--rehearse", "false", "echo", "ran"], "ran\n");
    assert_eq!(Sandbox::new().run(&["drainit", "--follow", "false"]).code, 1);
    assert_eq!(Sandbox::new().run(&["drainit", "--follow", "--", "false", "--"]).code, 1);
}

#[test]
fn pasted_dashes_work_and_values_keep_theirs() {
    for dash in ["—", "–", "−", "‐‐", "––", "-–", "—-"] {
        let option = format!("{dash}post‑stop");
        assert_prints(&[&option, "echo a—b", &format!("{dash}q"), dash, "echo", "—c"], "—c\na—b\n");
    }
}

#[test]
fn two_words_in_one_element_of_an_array_work() {
    assert_prints(&["--post-stop echo a=b", "--", "true"], "a=b\n");
    assert_prints(&[" --deadline ", "5", "-e 1", "-- sh", "-c", "echo ran; exit 1"], "ran\n");
    Sandbox::new().run(&["drainit", "-- echo ran"]).assert_ends(127, &["passed as one argument"]);
}

#[test]
fn a_hook_as_a_json_array_runs_with_no_shell() {
    let sandbox = Sandbox::new();
    let array = r#"[ "printf", "%s|", "a b", "$HOME;\u00e9" ]"#;
    for hook in [array.to_owned(), format!("'{array}'\r")] {
        let script = "mount --bind /dev/null /bin/sh && exec drainit true";
        let mut command = sandbox.privileged_pid1(&["bash", "-c", script]);
        let outcome = Run::start(command.env("DRAINIT_POST_STOP", hook)).finish();
        assert_eq!((outcome.stdout.as_str(), outcome.stderr.as_str()), ("a b|$HOME;é|", ""));
    }
    assert_prints(&["--post-stop", r#"[ "$HOME" != a,b ] && echo test"#, "true"], "test\n");
}
