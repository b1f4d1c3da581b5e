//! Options and variables: read as people type them, or refused before anything starts.

use drainit::cli::{self, Task};
use drainit::config::{Config, Deadline, Scope};
use drainit::facts::signal::Signal;
use std::ffi::{CStr, CString};
use std::time::Duration;
use support::Sandbox;

fn read(arguments: &[&str], variables: &[&str]) -> (Config, Vec<String>) {
    let leak = |texts: &[&str]| -> Vec<&'static CStr> {
        texts.iter().map(|text| &*Box::leak(CString::new(*text).unwrap().into())).collect()
    };
    let invocation =
        cli::read(leak(&[&["drainit"], arguments].concat()).into_iter(), leak(variables).into_iter());
    match invocation.task.unwrap_or_else(|error| panic!("{arguments:?} {variables:?}: {error}")) {
        Task::Supervise(config) => (*config, invocation.warnings),
        _ => panic!("{arguments:?} runs nothing"),
    }
}

/// The same setting as an option, in both spellings, and as a variable.
fn each_way(long: &str, value: &str) -> [Config; 3] {
    let variable = format!("DRAINIT_{}={value}", long.to_uppercase().replace('-', "_"));
    let option = format!("--{long}");
    [
        read(&[&option, value, "app"], &[]),
        read(&[&format!("{option}={value}"), "app"], &[]),
        read(&["app"], &[&variable]),
    ]
    .map(|(config, _)| config)
}

fn after(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

#[test]
fn durations_are_read_as_people_type_them() {
    let typed = [
        ("25", 25_000),
        ("1.5", 1500),
        (".5", 500),
        ("25s", 25_000),
        ("25S", 25_000),
        ("2.5s", 2500),
        ("500ms", 500),
        ("500MS", 500),
        ("2m", 120_000),
        ("1m30s", 90_000),
        ("1m 30s", 90_000),
        ("1h", 3_600_000),
        ("30 seconds", 30_000),
        ("2min", 120_000),
        ("PT30S", 30_000),
        (" 25\r", 25_000),
        ("\"25s\"", 25_000),
        ("' 25 '\r", 25_000),
        ("25\u{a0}", 25_000),
    ];
    for (text, millis) in typed {
        assert_eq!(
            each_way("deadline", text).map(|config| config.usual_deadline),
            [after(millis); 3],
            "{text:?}"
        );
    }
    assert_eq!(each_way("deadline", "\"Never\"").map(|config| config.deadline), [Deadline::Never; 3]);
}

#[test]
fn signals_are_read_as_people_type_them() {
    let typed = [
        ("TERM", 15),
        ("SIGTERM", 15),
        ("term", 15),
        ("15", 15),
        ("'SigQuit'\r", 3),
        ("RTMIN+3", 37),
        ("SIGRTMIN", 34),
        ("rtmax-1", 63),
        ("PWR", 30),
    ];
    for (text, number) in typed {
        assert_eq!(
            each_way("stop-signal", text).map(|config| config.stop_signal),
            [Some(Signal(number)); 3],
            "{text:?}"
        );
    }
    for config in each_way("stop-on", "\"hup, SIGUSR1 12,\"") {
        assert_eq!(config.stop_on.0, 1 | 1 << 9 | 1 << 11);
    }
    for config in each_way("rewrite", "TERM : quit, 1:0") {
        assert_eq!(
            [15, 1, 2].map(|signal| config.rewrite(Signal(signal))),
            [Some(Signal::QUIT), None, Some(Signal::INT)]
        );
    }
}

#[test]
fn switches_ports_and_addresses_are_read_as_people_type_them() {
    for (texts, on) in [(["1", "true", "YES", "\"On\"\r"], true), (["0", "False", "no", " off "], false)] {
        for text in texts {
            assert_eq!(read(&["app"], &[&format!("DRAINIT_FOLLOW={text}")]).0.follow, on, "{text:?}");
        }
    }
    for text in ["8080", "8080/tcp", ":8080", "'8080'\r", "tcp://0.0.0.0:8080"] {
        assert_eq!(each_way("port", text).map(|config| config.ports.numbers), [[8080]; 3]);
    }
    assert_eq!(each_way("port", "80, 81 80/tcp").map(|config| config.ports.numbers), [[80, 81]; 3]);
    assert_eq!(read(&["--port", "80", "--port", "81", "app"], &[]).0.ports.numbers, [80, 81]);
    let addresses = [
        ("81", "[::]:81"),
        (":81", "[::]:81"),
        ("0.0.0.0:81", "0.0.0.0:81"),
        ("LocalHost:81", "127.0.0.1:81"),
        ("[::1]:81", "[::1]:81"),
        ("tcp://0.0.0.0:81", "0.0.0.0:81"),
        ("http://localhost:81/", "127.0.0.1:81"),
    ];
    for (text, address) in addresses {
        assert_eq!(each_way("ready", text).map(|config| config.ready), [address.parse().ok(); 3]);
    }
}

#[test]
fn an_option_wins_over_its_variable_and_an_empty_variable_is_unset() {
    assert_eq!(
        read(&["--deadline", "3", "app"], &["DRAINIT_DEADLINE=nonsense"]).0.usual_deadline,
        after(3000)
    );
    assert_eq!(read(&["--deadline 3", "--", "app"], &[]).0.usual_deadline, after(3000));
    assert_eq!(
        read(&["app"], &["DRAINIT_DEADLINE=", "DRAINIT_PORT=\"\"", "DRAINIT_PRE_STOP=\r"]).0.usual_deadline,
        after(9000)
    );
    assert_eq!(read(&["-c", "app"], &["DRAINIT_SCOPE=group"]).0.scope, Scope::Child);
    assert_eq!(read(&["app"], &["DRAINIT_SCOPE=auto", "TINI_KILL_PROCESS_GROUP="]).0.scope, Scope::Auto);
    assert_eq!(read(&["-e1", "-se", "2", "app"], &["DRAINIT_SUCCESS=3"]).0.success, [1, 2]);
}

#[test]
fn parsing_ends_at_command() {
    assert_eq!(read(&["-v", "app", "--help", "--", "-v"], &[]).0.command, [c"app", c"--help", c"--", c"-v"]);
    assert_eq!(read(&["--", "--help", "--"], &[]).0.command, [c"--help", c"--"]);
}

#[test]
fn the_default_deadline_follows_the_platform_and_makes_room_for_post_stop() {
    for sign in ["KUBERNETES_SERVICE_HOST=10.0.0.1", "ECS_CONTAINER_METADATA_URI_V4=x", "DYNO=web.1"] {
        assert_eq!(read(&["app"], &[sign]).0.usual_deadline, after(29_000));
    }
    for sign in ["FLY_MACHINE_ID=1", "NOMAD_ALLOC_ID=x"] {
        assert_eq!(read(&["app"], &[sign]).0.usual_deadline, after(4000));
        let (config, warnings) = read(&["--delay", "5", "app"], &[sign]);
        assert_eq!((config.usual_deadline, warnings.len()), (after(9000), 1));
        assert_eq!(
            read(&["--post-stop", "true", "--post-stop-time", "5", "app"], &[sign]).0.usual_deadline,
            after(4000)
        );
    }
    assert_eq!(read(&["--post-stop", "true", "app"], &[]).0.usual_deadline, after(8000));
    assert_eq!(
        read(&["--post-stop", "true", "--post-stop-time", "5", "app"], &["DYNO=1"]).0.usual_deadline,
        after(24_000)
    );
    assert_eq!(read(&["--post-stop", "true", "--deadline", "9", "app"], &[]).0.usual_deadline, after(9000));
}

#[test]
fn a_mistyped_variable_gets_a_warning_and_other_peoples_get_none() {
    let warning = |variable| read(&["app"], &[variable]).1.concat();
    assert!(warning("DRAINIT_DEADLNE=5").contains("Did you mean DRAINIT_DEADLINE?"));
    assert!(warning("DRAINIT_PRESTOP=x").contains("Did you mean DRAINIT_PRE_STOP?"));
    assert!(warning("drainit_delay=5").contains("Did you mean DRAINIT_DELAY?"));
    assert!(warning("DRAINIT_TIMEOUT=5").contains("Did you mean DRAINIT_DEADLINE?"));
    assert!(warning("DRAINIT_XYZ=5").contains("does nothing"));

    let others = [
        "DRAINIT_PORT=tcp://10.0.0.11:80",
        "DRAINIT_PORT_80_TCP=tcp://10.0.0.11:80",
        "DRAINIT_PORT_80_TCP_PROTO=tcp",
        "DRAINIT_PORT_80_TCP_PORT=80",
        "DRAINIT_PORT_53_UDP_ADDR=10.0.0.11",
        "DRAINIT_SERVICE_HOST=10.0.0.11",
        "DRAINIT_SERVICE_PORT_HTTP=80",
        "DRAINIT_DEMO_SERVICE_PORT=80",
        "DRAINIT_READY_PORT=tcp://10.0.0.12:80",
        "DRAINIT_VERSION=0.1.0",
    ];
    let (config, warnings) = read(&["app"], &others);
    assert!(config.ports.numbers.is_empty() && warnings.is_empty(), "{warnings:?}");
}

#[test]
fn a_hook_that_an_env_file_has_spoiled_gets_a_warning() {
    let warning = |hook| read(&["app"], &[&format!("DRAINIT_PRE_STOP={hook}")]).1.concat();
    assert!(warning("\"echo bye now\"").contains("DRAINIT_PRE_STOP is in quotes as a whole"));
    assert!(warning("echo >file\r").contains("carriage return"));
    assert_eq!(["\"echo\" \"bye now\"", "echo bye\r", "[ -e x ] && echo"].map(warning), ["", "", ""]);
}

#[test]
fn bad_settings_get_one_line_and_125_before_anything_starts() {
    let sandbox = Sandbox::new();
    let refused = [
        ("drainit --deadline soon", "--deadline can't be 'soon': use a duration"),
        ("env DRAINIT_DEADLINE=1,5 drainit", "DRAINIT_DEADLINE can't be '1,5'"),
        ("drainit --deadline 0", "never"),
        ("drainit --deadline=-1", "'-1'"),
        ("drainit --deadline 99999999999999999999", "30 days"),
        ("drainit --delay 31d", "30 days at most"),
        ("drainit --deadline", "--deadline needs a value"),
        ("drainit --pre-stop --delay 5", "--pre-stop needs a value"),
        ("drainit --pre-stop ' '", "--pre-stop can't be ' '"),
        ("drainit --deadlin 5", "Did you mean --deadline?"),
        ("drainit -deadline 5", "Did you mean --deadline?"),
        ("drainit --pre_stop x", "Did you mean --pre-stop?"),
        ("drainit '-v --'", "'-v ...' is several arguments in one"),
        ("drainit —deadlin 5", "Did you mean --deadline?"),
        ("drainit --follow 2", "--follow can't be '2'"),
        (r#"drainit --pre-stop '["echo", "bye"'"#, "a JSON array with double quotes"),
        (r#"drainit --pre-stop "[ 'echo', 'bye' ]""#, "a JSON array with double quotes"),
        ("drainit --pre-stop '[echo, bye]'", "a JSON array with double quotes"),
        ("drainit --post-stop '[]'", "a JSON array with double quotes"),
        (r#"drainit --post-stop '["sleep", 1]'"#, "a JSON array with double quotes"),
        ("env DRAINIT_READY=udp://0.0.0.0:81 drainit", "DRAINIT_READY can't be"),
        ("drainit -x", "unknown option '-x'"),
        ("drainit --stop-on KILL", "can be caught"),
        ("drainit --stop-on ''", "--stop-on can't be ''"),
        ("drainit --stop-signal 65", "RTMIN+3"),
        ("drainit --stop-signal STOP", "freeze"),
        ("drainit -r 15", "TERM:QUIT"),
        ("drainit -e 256", "0 to 255"),
        ("drainit --port 0", "1 to 65535"),
        ("drainit --ready example.test:80", "127.0.0.1:8081"),
        ("drainit --scope all", "auto, child or group"),
        ("drainit --log-format xml", "text or json"),
        ("env DRAINIT_FOLLOW=maybe drainit", "DRAINIT_FOLLOW can't be 'maybe'"),
        ("drainit -g -c", "different scopes"),
        ("drainit -v -q", "can't both"),
        ("drainit --delay 9", "--delay (9s) must be shorter than the deadline (9s)"),
        ("drainit --signal-by 5 --deadline 4", "--signal-by (5s) must be shorter"),
        ("drainit --port 80 --idle 10", "--idle (10s) must be shorter"),
        ("drainit --idle 2", "--idle does nothing without --port"),
        ("drainit --wait-for closed", "without --port"),
        ("drainit --after 2", "without --rehearse"),
        ("drainit --load true", "without --rehearse"),
        ("drainit --rehearse --load http://localhost/", "no URL"),
        ("drainit --post-stop-time 2", "without --post-stop"),
        ("drainit --post-stop true --post-stop-time 9", "Set --deadline too"),
        ("drainit --ready 80 --port 80", "another port"),
        ("drainit --deadline never --dump-signal QUIT", "there is none"),
        ("drainit --rehearse -r TERM:0 -r INT:0", "requests a stop"),
        ("drainit -P", "no COMMAND"),
        ("drainit --probe --ready 80", "no COMMAND"),
    ];
    for (line, reason) in refused {
        let outcome = sandbox.shell(&format!("exec {line} -- touch started")).finish();
        outcome.assert_ends(125, &[reason]);
        assert!(outcome.stderr.lines().count() == 1 && !sandbox.path("started").exists(), "{line}");
    }
    sandbox.run(&["drainit", "--"]).assert_ends(125, &["no COMMAND to run"]);
    sandbox.run(&["drainit", "--probe"]).assert_ends(125, &["DRAINIT_READY"]);
}

#[test]
fn help_version_and_licence() {
    let sandbox = Sandbox::new();
    let help = sandbox.run(&["env", "DRAINIT_DEADLINE=bad", "drainit", "--help"]);
    assert!(
        help.code == 0 && help.stdout.lines().count() <= 64 && help.stdout.contains("Examples:"),
        "{help:#?}"
    );
    let reference = std::fs::read_to_string(support::project().join("docs/reference.md")).unwrap();
    let options = help.stdout.lines().filter(|line| line.trim_start().starts_with('-'));
    for long in options.map(|line| line.split("--").nth(1).unwrap().split([' ', '.']).next().unwrap()) {
        let variable = format!("DRAINIT_{}", long.to_uppercase().replace('-', "_"));
        assert!(help.stdout.contains(&variable) != ["help", "version", "license"].contains(&long), "{long}");
        assert!(reference.contains(&format!("--{long}")), "docs/reference.md lacks --{long}");
    }
    let version = sandbox.run(&["drainit", "--version"]).stdout;
    assert!(version.starts_with(concat!("drainit ", env!("CARGO_PKG_VERSION"), " - git.")), "{version}");
    assert!(sandbox.run(&["drainit", "-L"]).stdout.starts_with("MIT License"));
}
