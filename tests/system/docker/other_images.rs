//! The one binary works in any image, and in one that can't be rebuilt.

use super::container::{Container, docker};
use super::images::{BINARY_ONLY, BUSYBOX, GLIBC, base, with_drainit};
use support::drainit;

/// An app with no handler, which as PID 1 would ignore the stop.
pub const SLEEPER: [&str; 3] = ["/bin/sh", "-c", "echo up; exec sleep 120"];

#[track_caller]
fn stop_sleeper(run: &[&str], grace: &str) -> (i32, String) {
    let mut container = Container::run(&[run, &SLEEPER].concat());
    container.wait_until_up("up");
    let outcome = container.stop(&[grace]);
    (outcome.code, outcome.stderr)
}

#[track_caller]
fn assert_stops(run: &[&str]) {
    assert_eq!(stop_sleeper(run, "-t60"), (143, String::new()));
}

#[test]
fn control_without_drainit_an_app_with_no_handler_ignores_the_stop() {
    assert_eq!(stop_sleeper(&[&base("glibc")], "-t2"), (137, String::new()));
}

#[test]
fn the_binary_only_image_holds_nothing_else() {
    let size = docker(&["image", "inspect", "--format={{.Size}}", &BINARY_ONLY]);
    assert_eq!(size, drainit().metadata().unwrap().len().to_string());
    let outcome = Container::run(&[&BINARY_ONLY, "--version"]).finish();
    assert!(outcome.stdout.starts_with("drainit "), "{outcome:#?}");
}

#[test]
fn copied_into_a_glibc_image() {
    assert_stops(&[&GLIBC]);
}

#[test]
fn copied_into_a_busybox_image() {
    assert_stops(&[&BUSYBOX]);
}

#[test]
fn copied_into_an_empty_image_read_only_with_no_capability_and_not_as_root() {
    let image = with_drainit(&format!("FROM scratch\nCOPY --from={} /bin/busybox /sleep", base("busybox")));
    let locks = ["--read-only", "--cap-drop=ALL", "--user=65532"];
    let mut container =
        Container::run(&[&locks[..], &["-eDRAINIT_VERBOSE=1", &image, "/sleep", "120"]].concat());
    container.wait_until_up("sleep");
    assert_eq!(container.stop(&["-t60"]).code, 143);
}

#[test]
fn mounted_into_an_image_that_lacks_it() {
    let mount = format!("{}:/drainit:ro", drainit().display());
    assert_stops(&["-v", &mount, "--entrypoint", "/drainit", &base("glibc"), "--"]);
}

#[test]
fn a_glibc_program_without_its_loader_is_explained() {
    let image =
        with_drainit(&format!("FROM {}\nCOPY --from={} /bin/bash /app", base("busybox"), base("glibc")));
    let outcome = Container::run(&[&image, "/app"]).finish();
    assert!(outcome.code == 127 && outcome.stderr.contains("/lib64/ld-linux-x86-64.so.2"), "{outcome:#?}");
}
