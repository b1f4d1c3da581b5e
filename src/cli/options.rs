//! Every option, defined once. The parser reads this table, and the build
//! script renders `--help`, the man page and the shell completions from it.

/// What an option takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    /// No value, and no variable: it does something in place of running COMMAND.
    Action,
    /// No value as an option; a switch or a count as a variable.
    Switch,
    Value,
    /// A value, as often as wanted. The variable holds a comma-separated list.
    List,
}

/// Hands the table to `$reader!`, so that each reader keeps only the columns it
/// needs. A row is: name, long, short, what it takes, value's name, help.
macro_rules! with_options {
    ($reader:ident) => {
        $reader! {
            "The stop" {
                Deadline "deadline" ' ' Value "DUR|never" "From stop request to SIGKILL (unset: a container only reports at 9s)"
                StopOn "stop-on" ' ' List "SIG,..." "Signals that request a stop (TERM,INT)"
                StopSignal "stop-signal" ' ' Value "SIG" "What apps get in a stop (the signal received)"
                Scope "scope" ' ' Value "auto|child|group" "Who gets signals (auto: the apps, even behind shells)"
                Follow "follow" ' ' Switch "" "COMMAND daemonizes: run on while what it started lives"
                Rewrite "rewrite" 'r' List "FROM:TO" "Send signal TO in place of FROM; 0 drops it"
                Success "success" 'e' List "CODE" "Exit 0 in place of CODE"
            }
            "Stages of the stop, in order" {
                Ready "ready" ' ' Value "[ADDR:]PORT" "Serve readiness over HTTP: 200 while serving, else 503"
                Health "health" ' ' Value "URL" "Be ready only while the app's own check answers 2xx"
                PreStop "pre-stop" ' ' Value "CMD|URL" "Run or request first, while the app still serves"
                Delay "delay" ' ' Value "DUR" "Then keep serving this long (0)"
                Port "port" ' ' List "PORT" "A TCP port of the app: ready once it listens, signalled once drained"
                Idle "idle" ' ' Value "DUR" "How long that port must be quiet (1s)"
                WaitFor "wait-for" ' ' Value "closed|idle" "idle: don't wait for quiet connections to close (closed)"
                FinishJobs "finish-jobs" ' ' Switch "" "Then wait for a JVM's tasks, and for commands with no handler"
                SignalBy "signal-by" ' ' Value "DUR" "Signal the app by then, come what may (2/3 of the deadline or later)"
                DumpSignal "dump-signal" ' ' Value "SIG" "Send shortly before the kill; QUIT dumps a JVM's threads"
                PostStop "post-stop" ' ' Value "CMD|URL" "The same after any ending, with DRAINIT_EXIT_CODE and _CAUSE set"
                PostStopTime "post-stop-time" ' ' Value "DUR" "How far past the deadline that hook may run (1s)"
            }
            "Checking and logging" {
                Rehearse "rehearse" ' ' Switch "" "Start the app, stop it and judge the stop: exit 0 or 1"
                After "after" ' ' Value "DUR" "When a rehearsal takes the app to be up (2s, or once --port listens)"
                Load "load" ' ' Value "CMD" "Work for a rehearsal to run across the stop; it must exit 0"
                Probe "probe" ' ' Switch "" "Ask --ready, or else --health: exit 0 if serving, else 1"
                LogFormat "log-format" ' ' Value "text|json" "The form of drainit's own lines on stderr (text)"
                Verbose "verbose" 'v' Switch "" "Log each stage and decision; twice, each signal and exit too"
                Quiet "quiet" 'q' Switch "" "Log errors only"
            }
            "As in tini, dumb-init and catatonit" {
                Group "group" 'g' Switch "" "Same as --scope group"
                SingleChild "single-child" 'c' Switch "" "Same as --scope child"
                Subreaper "subreaper" 's' Switch "" "Adopt orphans when not PID 1 (always on)"
                WarnReaped "warn-reaped" 'w' Switch "" "Log each orphan that is reaped"
                ParentDeath "parent-death" 'p' Value "SIG" "Receive SIG when drainit's parent dies"
                Pause "pause" 'P' Switch "" "Run no COMMAND: reap orphans, exit 0 on a stop"
            }
            "About" {
                Help "help" 'h' Action "" "Print this help"
                Version "version" 'V' Action "" "Print the version"
                License "license" 'l' Action "" "Print the licence (also -L)"
            }
        }
    };
}

pub(crate) use with_options;

/// The variable that stands for an option: `pre-stop` has `DRAINIT_PRE_STOP`.
pub fn variable(long: &str) -> String {
    let shout = |c: char| if c == '-' { '_' } else { c.to_ascii_uppercase() };
    "DRAINIT_".chars().chain(long.chars().map(shout)).collect()
}
