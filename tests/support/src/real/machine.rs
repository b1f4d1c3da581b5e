//! A private view of the machine, in which Debian's services run from their usual paths and change nothing.

use super::Row;
use crate::{Sandbox, output, private_network, project};
use nix::sched::{CloneFlags, unshare};
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;
use std::{env, fs, panic, thread};

/// The sandbox becomes /tmp, so that fixtures can name it. A link keeps its old path working.
const MOUNTS: &str = r#"
    mount --make-rprivate /
    mount -t tmpfs -o mode=755 run /run
    mount -t tmpfs shm /dev/shm
    for dir in etc var; do
        mkdir -p /run/lock /run/layers/$dir /run/layers/$dir.work
        mount -t overlay -o lowerdir=/$dir,upperdir=/run/layers/$dir,workdir=/run/layers/$dir.work $dir /$dir
    done
    cp -r "$FIXTURES"/. .
    cp -r etc /
    install client.py bin/client
    ln -s . "${PWD##*/}"
    mount --bind . /tmp"#;

/// Runs `job` in a thread with its own network, /etc, /var, /run and /tmp.
pub fn private<T: Send>(row: &Row, job: impl FnOnce(&Sandbox) -> T + Send) -> T {
    let sandbox = Sandbox::new();
    if let Some(package) = row.conda_package {
        std::os::unix::fs::symlink(conda(package), sandbox.path("conda")).unwrap();
    }
    let inside = || {
        private_network();
        unshare(CloneFlags::CLONE_NEWNS | CloneFlags::CLONE_NEWIPC).unwrap();
        output(shell(&sandbox, MOUNTS).env("FIXTURES", project().join("tests/fixtures/real")));
        job(&sandbox)
    };
    // A panic names its thread.
    let thread = thread::Builder::new().name(row.name.into());
    thread::scope(|scope| thread.spawn_scoped(scope, inside).unwrap().join())
        .unwrap_or_else(|panic| panic::resume_unwind(panic))
}

/// A script that runs in the sandbox, outside the PID namespace.
pub fn shell(sandbox: &Sandbox, script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(sandbox.dir());
    command.env_clear().env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin");
    command
}

/// Some builds of nodejs include npm and conflict with Debian's package of it, so it is not in packages.txt.
pub fn install_npm() {
    output(Command::new("sh").args(["-c", "command -v npm || scripts/need npm"]).current_dir(project()));
}

/// Where a package of conda-forge is, once it has been installed.
pub fn conda(package: &str) -> PathBuf {
    static INSTALLING: Mutex<()> = Mutex::new(());
    let _alone = INSTALLING.lock();
    let prefix = env::home_dir().unwrap().join(".cache/drainit").join(package.replace('=', "-"));
    let complete = prefix.join("complete");
    if !complete.exists() {
        output(
            Command::new("micromamba")
                .args(["create", "-qy", "-c", "conda-forge", package, "-p"])
                .arg(&prefix),
        );
        fs::write(complete, "").unwrap();
    }
    prefix
}
