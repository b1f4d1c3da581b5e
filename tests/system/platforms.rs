//! The core cases of tests/platforms/cases.sh, on a kernel of each CPU and under Podman.

use std::process::Command;
use support::{output, project};

/// The script's report, which it ends with success only if every case passed.
fn report(script: &str, cpu: &str) -> String {
    let mut command = Command::new("nice");
    command.arg(project().join(script)).arg(cpu);
    let report = output(command.env("TEST_BINARY", format!("dist/drainit-{cpu}")));
    assert!(report.contains("ok      explains_an_oom_kill"), "{report}");
    report
}

macro_rules! virtual_machines {
    ($($cpu:ident)*) => {$(
        #[test]
        fn $cpu() {
            report("scripts/test-vm", stringify!($cpu));
        }
    )*};
}

virtual_machines!(x86_64 aarch64 armv7 ppc64le s390x);

#[test]
fn podman_as_entrypoint_and_as_init() {
    let report = report("scripts/test-podman", std::env::consts::ARCH);
    assert_eq!(report.matches("core cases: 0 failed").count(), 2, "{report}");
}

/// drainit could not outlive a panic that took this form.
#[test]
fn the_s390x_binary_has_no_compare_and_trap() {
    let binary = project().join("dist/drainit-s390x");
    let listing = output(Command::new("s390x-linux-gnu-objdump").arg("--disassemble").arg(binary));
    let instructions: Vec<_> = listing.lines().filter_map(|line| line.split('\t').nth(2)).collect();
    let traps = ["crt", "cgrt", "cit", "cgit", "clrt", "clgrt", "clfit", "clgit"];
    assert!(instructions.contains(&"svc"));
    assert_eq!(instructions.iter().find(|name| traps.iter().any(|trap| name.starts_with(trap))), None);
}
