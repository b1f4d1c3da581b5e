//! Start scripts under real gVisor and under qemu-user, where /proc does not show who handles a signal.
//!
//! CI runs a share. `SCRIPTS=n` generates that many, and `EVERY=1` runs every start script, not each twentieth.
//! `ONLY=text` picks the scripts that hold the text, and `VERBOSE=1` adds `-v` and shows each stop.

use std::time::Duration;
use support::clean_stops::{DRAINIT, all_scripts};
use support::launchers::case::{Case, GRACE, Started, case, on_threads};
use support::launchers::generator::{Tally, Trial};
use support::launchers::{describe, kinds};
use support::{Host, Sandbox, example, private_network, setting};

/// Docker's.
const PLATFORM_GRACE: Duration = Duration::from_secs(10);

fn drainit() -> &'static [&'static str] {
    if setting("VERBOSE") == Some(1) { &["drainit", "-v"] } else { &["drainit"] }
}

/// What is not clean, with its stop. It fails on one that is worse than tini's.
fn unclean(host: Host, cases: &[Case]) -> Vec<String> {
    private_network();
    let faults = on_threads(Host::AT_ONCE, cases, |case| {
        let ours = case.stop_on(host, &[drainit(), case.options, &["--"]].concat(), PLATFORM_GRACE);
        let stop = format!("{}: {}\n    {}", case.shell, case.script.replace('\n', " ⏎ "), describe(&ours));
        if setting("VERBOSE") == Some(1) {
            println!("{stop}");
        }
        let wrong_code = case.code.is_some_and(|code| code != ours.code) || ours.took >= PLATFORM_GRACE;
        let fault = case.loss(&ours).or(wrong_code.then(|| "wrong exit code".into()))?;
        let tinis = case.stop_on(host, &["tini-static", "--"], PLATFORM_GRACE);
        let is_as_tinis = case.loss(&ours).is_none() && ours.code == tinis.code;
        let is_worse = case.loss(&tinis).is_none() && tinis.took < PLATFORM_GRACE && !is_as_tinis;
        Some((is_worse || fault == "signalled twice", format!("{fault}: {stop}")))
    });
    let (worse, others): (Vec<_>, Vec<_>) = faults.into_iter().flatten().partition(|(is_worse, _)| *is_worse);
    others.iter().for_each(|(_, stop)| println!("{stop}"));
    worse.iter().for_each(|(_, stop)| println!("WORSE THAN TINI: {stop}"));
    println!("{host:?}: {} of {} are clean", cases.len() - others.len() - worse.len(), cases.len());
    assert!(worse.is_empty());
    others.into_iter().map(|(_, stop)| stop).collect()
}

fn none_is_worse_than_under_tini(host: Host) {
    use kinds::*;
    let by_kind =
        [CORRECT_SCRIPTS, NO_TIME_WASTED, ONE_SIGNAL, ORDER, OUTPUT, INHERITED_STOP_SIGNAL, LAST_CALLS];
    // `tini -s` refuses to start: neither of the two has subreapers.
    let only = std::env::var("ONLY").unwrap_or_default();
    let cases = [all_scripts(), by_kind.concat()]
        .concat()
        .into_iter()
        .filter(|case| case.script.contains(&only) && !case.script.contains("tini -s"));
    unclean(host, &Vec::from_iter(cases.step_by(setting("EVERY").unwrap_or(20))));
}

fn no_generated_script_is_worse_than_under_tini(host: Host) {
    let first = setting("SEED").unwrap_or(0);
    let trials = Trial::run_all(host, first..first + setting("SCRIPTS").unwrap_or(3), drainit());
    let tally = Tally::of(&trials);
    trials.iter().filter(|_| setting("VERBOSE") == Some(1)).for_each(|trial| println!("{trial}"));
    println!("{}\n{tally}", tally.failures());
    assert!(tally.clean_under_tini.failures.is_empty(), "some stops are worse than under tini");
    assert!(
        tally.lost_under_tini.failures.iter().all(|(kind, _)| *kind != "signalled twice"),
        "an app got a second signal"
    );
}

/// Each took a rule of its own, and tini loses work in the last three.
const MUST_BE_CLEAN: &[Case] = &[
    case("dash", "exec app 100 --worker 5000").exits(7).then(&["app worker finished"]),
    case("bash", "trap 'kill $p' TERM\napp &\np=$!\nwait $p"),
    case("dash", "app | tee log\nsay next").exits(7).shows_last_line(),
    case("dash", ". ./log\napp\nsay next").exits(7),
];

macro_rules! on_each_host {
    ($($module:ident: $host:expr),*) => {$(
        mod $module {
            use super::*;

            #[test]
            fn start_scripts() {
                none_is_worse_than_under_tini($host);
            }

            #[test]
            fn generated_scripts() {
                no_generated_script_is_worse_than_under_tini($host);
            }

            #[test]
            fn workers_traps_and_wrappers_stop_cleanly() {
                assert_eq!(unclean($host, MUST_BE_CLEAN), [""; 0]);
            }

            #[test]
            fn a_reload_passes_a_wrapper_and_the_stop_says_what_is_unseen() {
                reloads_and_says_so($host);
            }
        }
    )*};
}

on_each_host!(gvisor: Host::Gvisor, qemu: Host::Qemu);

fn reloads_and_says_so(host: Host) {
    let sandbox = Sandbox::on(host);
    let mut run = case("dash", "app\nsay next").start(&sandbox, &["drainit", "-v", "--"]);
    run.signal(libc::SIGHUP);
    run.wait_for("app got HUP");
    let cause = if host == Host::Gvisor { "this sandbox" } else { "the emulator" };
    run.stop().assert_ends(7, &[&format!("{cause} hides which signals a process handles")]);
}

/// It asks for readiness before and after it listens, and holds a connection to itself until USR1.
const SERVER: &str = r#"
import signal, socket, subprocess
signals = {signal.SIGTERM, signal.SIGUSR1}
signal.pthread_sigmask(signal.SIG_BLOCK, signals)
probe = lambda: print("probe", subprocess.call(["drainit", "--probe", "--ready", "8081"]), flush=True)
probe()
listener = socket.create_server(("", 8080))
probe()
with socket.create_connection(("127.0.0.1", 8080)), listener.accept()[0]:
    print("connected", flush=True)
    print(signal.sigwait(signals).name, flush=True)
print(signal.sigwait(signals).name, flush=True)
"#;

#[test]
fn under_gvisor_readiness_follows_the_port_and_a_connection_holds_the_stop() {
    let sandbox = Sandbox::on(Host::Gvisor);
    let options =
        "drainit -v --deadline 60 --ready 8081 --port 8080 --idle 10ms /usr/bin/python3 -c".split(' ');
    let mut run = sandbox.start(&Vec::from_iter(options.chain([SERVER])));
    run.wait_for("connected");
    run.signal(libc::SIGTERM);
    run.wait_for("waiting for port 8080");
    run.signal(libc::SIGUSR1);
    let outcome = run.finish();
    assert_eq!(outcome.stdout, "probe 1\nprobe 0\nconnected\nSIGUSR1\nSIGTERM\n", "{outcome:#?}");
    assert!(outcome.code == 0 && !outcome.stderr.contains("--signal-by"), "{outcome:#?}");
}

#[test]
fn a_multi_call_coreutils_is_known_for_the_tool_that_it_runs() {
    let coreutils = example("coreutils");
    let cases = [
        case("dash", "(setsid app >>log 2>&1 &)\nexec tail -f log").shows_last_line(),
        case("dash", "trap 'exit 0' TERM\nwhile :; do\nsleep 900\ndone")
            .apps(&[])
            .once(Started::Process("sleep"))
            .exits(0),
    ];
    for case in cases {
        let sandbox = Sandbox::new();
        sandbox.install(&coreutils, "coreutils");
        for tool in ["sleep", "tail"] {
            let line =
                format!("#!{} --coreutils-prog-shebang={tool}\n", sandbox.path("bin/coreutils").display());
            sandbox.script(&format!("bin/{tool}"), line);
        }
        let outcome = case.start(&sandbox, DRAINIT).stop_within(GRACE * 5);
        assert_eq!(case.fault(&outcome).or(case.fault_in_log(&outcome)), None, "{outcome:#?}");
    }
}
