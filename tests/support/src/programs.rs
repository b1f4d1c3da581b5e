//! Where the programs under test are.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

pub fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// Cargo's folder for this profile. The running test or benchmark is in its `deps`.
fn profile() -> PathBuf {
    std::env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned()
}

/// A folder for what the tests build, kept from run to run.
pub fn scratch() -> PathBuf {
    let path = profile().with_file_name("tmp");
    std::fs::create_dir_all(&path).unwrap();
    path
}

/// The binary under test: `$TEST_BINARY`, which scripts/test points at the static
/// build, or else the one that cargo built.
pub fn drainit() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| {
        std::env::var_os("TEST_BINARY").map_or(profile().join("drainit"), |path| project().join(path))
    });
    &PATH
}

/// Builds one of the programs in tests/fixtures. Cargo does so by itself only for a whole `cargo test`.
pub fn example(name: &str) -> PathBuf {
    super::output(Command::new(env!("CARGO")).args(["build", "--example", name]).current_dir(project()));
    profile().with_file_name("debug/examples").join(name)
}

/// tests/fixtures/app.rs.
pub fn app() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| example("app"));
    &PATH
}
