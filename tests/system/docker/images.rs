//! The images that the tests run. Docker's cache keeps them from run to run.

use super::container::docker;
use std::fs;
use std::process::Command;
use std::sync::LazyLock;
use support::{drainit, output, project};

/// A stand-in for a public base image: `busybox`, `glibc`, `jre`, `jdk` or `rust`.
pub fn base(name: &str) -> String {
    output(Command::new(project().join("tests/system/docker/base-image.sh")).arg(name)).trim().to_owned()
}

fn build(args: &[&str]) -> String {
    docker(&[&["build", "--quiet", "--force-rm", "--network=none"], args].concat())
}

pub fn from_dockerfile(text: &str) -> String {
    let context = tempfile::tempdir().unwrap();
    fs::write(context.path().join("Dockerfile"), text).unwrap();
    build(&[context.path().to_str().unwrap()])
}

/// docs/image/Dockerfile, holding the binary under test.
pub static BINARY_ONLY: LazyLock<String> = LazyLock::new(|| {
    // A copy, since Docker's cache does not see a change to the second of two hard links.
    let context = tempfile::tempdir().unwrap();
    fs::copy(drainit(), context.path().join("drainit-x86_64")).unwrap();
    build(&["--file=docs/image/Dockerfile", context.path().to_str().unwrap()])
});

/// The lines that docs/install.md adds to an image.
pub fn with_drainit(dockerfile: &str) -> String {
    let binary_only = &*BINARY_ONLY;
    from_dockerfile(&format!(
        "{dockerfile}\nCOPY --from={binary_only} /drainit /drainit\nENTRYPOINT [\"/drainit\", \"--\"]"
    ))
}

/// drainit over bash, dash and Python.
pub static GLIBC: LazyLock<String> = LazyLock::new(|| with_drainit(&format!("FROM {}", base("glibc"))));

/// drainit over a static BusyBox.
pub static BUSYBOX: LazyLock<String> = LazyLock::new(|| with_drainit(&format!("FROM {}", base("busybox"))));

/// Dockerfile.example, on a Java runtime with no shell.
pub static EXAMPLE: LazyLock<String> = LazyLock::new(|| example_on("jre"));

pub static EXAMPLE_WITH_SHELL: LazyLock<String> = LazyLock::new(|| {
    // One build after the other, so that drainit is compiled once.
    LazyLock::force(&EXAMPLE);
    example_on("jdk")
});

fn example_on(runtime: &str) -> String {
    let [rust, jdk, jre] = [("RUST", "rust"), ("JDK", "jdk"), ("JRE", runtime)]
        .map(|(arg, name)| format!("--build-arg={arg}_IMAGE={}", base(name)));
    build(&["--file=Dockerfile.example", &rust, &jdk, &jre, "."])
}
