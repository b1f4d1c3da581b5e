//! Arguments, exit codes, and what the init prints.

use super::compare::{ALL, CATATONIT, DUMB_INIT, Differs, Init, PID_1, TINI, compare};

const MESSAGES: &str = "Messages";

/// The exit code of each line.
fn codes(lines: &[impl AsRef<str> + Sync]) -> impl Fn(&Init) -> String {
    move |init| {
        lines.iter().map(|line| init.run(line.as_ref()).code.to_string()).collect::<Vec<_>>().join(" ")
    }
}

fn stdout(line: &str) -> impl Fn(&Init) -> String {
    move |init| init.run(line).stdout
}

/// The exit code, and where something was printed.
fn speaks(line: &str) -> impl Fn(&Init) -> String {
    move |init| {
        let outcome = init.run(line);
        let streams = [(outcome.stdout, " stdout"), (outcome.stderr, " stderr")];
        let used = streams.into_iter().filter(|(text, _)| !text.is_empty());
        used.fold(outcome.code.to_string(), |text, (_, name)| text + name)
    }
}

#[test]
fn the_exit_code_is_the_apps() {
    let endings =
        ["exit 0", "exit 1", "exit 125", "exit 255", "kill -9 $$", "kill -11 $$", "kill $$", "kill -64 $$"];
    let lines = endings.map(|ending| format!("{{init}} -- sh -c '{ending}'"));
    compare(ALL, "0 1 125 255 137 139 143 192", &[], codes(&lines));
}

#[test]
fn tini_e_turns_codes_into_0() {
    let endings = ["exit 3", "exit 4", "exit 255", "kill $$", "kill -9 $$"];
    let lines = endings.map(|ending| format!("{{init}} -e 3 -e143 -e 255 -e 0 -- sh -c '{ending}'"));
    compare(TINI, "0 4 0 0 137", &[], codes(&lines));
}

#[test]
fn a_command_that_cannot_run() {
    let row = "COMMAND can't be run";
    let differences = [Differs(DUMB_INIT, "2 2 2", row), Differs(CATATONIT, "1 1 1", row)];
    compare(ALL, "127 126 126", &differences, codes(&["{init} nosuch", "{init} /etc/passwd", "{init} /etc"]));
}

#[test]
fn a_wrong_command_line() {
    let differences = [Differs(ALL, "1 1", "A wrong option")];
    compare(ALL, "125 125", &differences, codes(&["{init}", "{init} -x true"]));
    compare(TINI, "125 125", &differences, codes(&["{init} -e 256 true", "{init} -p SIGNONE true"]));
    compare(DUMB_INIT, "125 125", &differences, codes(&["{init} -r 15 true", "{init} -r 0:15 true"]));
    compare(
        DUMB_INIT,
        "125",
        &[Differs(ALL, "0", "A shortened long option")],
        codes(&["{init} --single true"]),
    );
}

#[test]
fn every_value_that_a_peer_takes_is_taken() {
    let names = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM CHLD CONT STOP TSTP TTIN \
        TTOU URG XCPU XFSZ VTALRM PROF WINCH SYS";
    let refused = |values: &str, option: &str| {
        format!("sh -c 'for n in {values}; do {{init}} {option} true || echo $n; done'")
    };
    compare(TINI & PID_1, "", &[], stdout(&refused(names, "-p SIG$n")));
    compare(DUMB_INIT & PID_1, "", &[], stdout(&refused("$(seq 31)", "-r $n:15")));
    compare(DUMB_INIT & PID_1, "", &[], stdout(&refused("$(seq 0 31)", "-r 15:$n")));
}

#[test]
fn arguments_arrive_as_they_are() {
    compare(ALL, "[][a b][-g][--][--help]", &[], stdout("{init} -- printf [%s] '' 'a b' -g -- --help"));
    compare(TINI, "-g\n", &[], stdout("{init} -s echo -- -g"));
}

#[test]
fn options_end_at_command() {
    let differences = [Differs(TINI | CATATONIT, "a b\n", "Options after COMMAND")];
    compare(ALL, "a -g b\n", &differences, stdout("{init} echo a -g b"));
    compare(ALL, "a -- b\n", &differences, stdout("{init} echo a -- b"));
}

#[test]
fn scripts_run_with_the_init_in_their_first_line_or_with_no_such_line() {
    for first_line in ["#!{init} /bin/sh", ""] {
        compare(ALL, "./script a\n", &[], |init| {
            init.sandbox.script("script", init.spell(first_line) + "\necho $0 $1");
            init.run(if first_line.is_empty() { "{init} ./script a" } else { "./script a" }).stdout
        });
    }
}

#[test]
fn help_version_and_licence() {
    for (inits, options) in [(TINI, &["-h", "-l", "--version"][..]), (CATATONIT, &["-L", "-V", "--version"])]
    {
        options
            .iter()
            .for_each(|option| compare(inits, "0 stdout", &[], speaks(&format!("{{init}} {option}"))));
    }
    for (inits, options) in [(DUMB_INIT, &["-h", "--help", "-V", "--version"][..]), (CATATONIT, &["-h"])] {
        let differences = [Differs(inits, "0 stderr", MESSAGES)];
        options.iter().for_each(|option| {
            compare(inits, "0 stdout", &differences, speaks(&format!("{{init}} {option}")))
        });
    }
}

#[test]
fn an_ordinary_exit_is_silent_and_a_crash_is_not() {
    let warns = Differs(TINI & !PID_1, "3 stderr", "Orphans, when it is not PID 1");
    compare(ALL, "3", &[warns], speaks("{init} -- sh -c 'exit 3'"));
    compare(PID_1, "139 stderr", &[Differs(ALL, "139", MESSAGES)], speaks("{init} -- sh -c 'kill -SEGV $$'"));
}

#[test]
fn verbosity() {
    for line in ["{init} -s -v true", "{init} -s -vvv true", "env TINI_VERBOSITY=2 {init} -s true"] {
        compare(TINI, "0 stderr", &[Differs(TINI, "0 stdout", MESSAGES)], speaks(line));
    }
    for line in [
        "env TINI_VERBOSITY=1 {init} -s true",
        "env TINI_VERBOSITY=0 {init} true",
        "env TINI_VERBOSITY= {init} true",
    ] {
        compare(TINI, "0", &[], speaks(line));
    }
    let line = "env TINI_VERBOSITY=0 {init} -v true";
    compare(TINI, "0 stderr", &[Differs(TINI, "0", "`-v` with `TINI_VERBOSITY`")], speaks(line));
    for line in ["{init} -v true", "{init} --verbose true", "env DUMB_INIT_DEBUG=1 {init} true"] {
        compare(DUMB_INIT, "0 stderr", &[], speaks(line));
    }
    compare(DUMB_INIT, "0", &[], speaks("env DUMB_INIT_DEBUG=0 {init} true"));
    compare(CATATONIT, "0 stderr", &[], speaks("env CATATONIT_DEBUG= {init} true"));
}

#[test]
fn tini_w_names_each_orphan_that_is_reaped() {
    let script = "pid=$(sleep 120 >&- & echo $!); echo $pid; kill $pid; timeout 60 tail -s .05 --pid $pid -f /dev/null";
    for (line, expected) in
        [("{init} -s", "0"), ("{init} -sw", "1"), ("env TINI_VERBOSITY=0 {init} -sw", "0")]
    {
        compare(TINI, expected, &[], |init| {
            let outcome = init.run(&format!("{line} -- sh -c '{script}'"));
            outcome.stderr.lines().filter(|line| line.contains(outcome.stdout.trim())).count().to_string()
        });
    }
}
