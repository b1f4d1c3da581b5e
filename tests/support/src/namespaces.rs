//! The namespaces that keep a test's signals and traffic from the machine.

use crate::output;
use std::process::Command;
use std::sync::LazyLock;

fn unshare() -> Command {
    let mut command = Command::new("unshare");
    if !nix::unistd::geteuid().is_root() {
        command.args(["--user", "--map-root-user"]);
    }
    command.args(["--pid", "--fork", "--mount-proc", "--kill-child"]);
    command
}

/// A command that runs its arguments as PID 1 of a fresh PID namespace, which ends with it.
pub fn private_pids() -> Command {
    static REFUSAL: LazyLock<Option<String>> = LazyLock::new(|| match unshare().arg("true").output() {
        Ok(tried) if tried.status.success() => None,
        Ok(tried) => Some(String::from_utf8_lossy(&tried.stderr).trim().to_owned()),
        Err(error) => Some(format!("unshare: {error}")),
    });
    if let Some(refusal) = &*REFUSAL {
        panic!(
            "this suite can't run here: it needs user namespaces, or root with CAP_SYS_ADMIN ({refusal}). \
             `cargo test --test model` needs neither."
        );
    }
    unshare()
}

/// Gives this thread, and what it starts from now on, an empty /tmp. A JVM's files there are named by its pid,
/// which namespaces repeat. Call it before making a sandbox. Needs root.
pub fn private_tmp() {
    nix::sched::unshare(nix::sched::CloneFlags::CLONE_NEWNS).expect("this test needs root");
    // The project itself may be below /tmp.
    let script =
        r#"mount --make-rprivate /; mount -nt tmpfs tmp /tmp; mkdir -p "$PWD"; mount -nc --rbind . "$PWD""#;
    output(Command::new("sh").args(["-ec", script]).current_dir(crate::project()));
}

/// Moves this thread, and what it starts from now on, to a network of its own
/// that has only loopback. Needs root.
pub fn private_network() {
    nix::sched::unshare(nix::sched::CloneFlags::CLONE_NEWNET).expect("this test needs root");
    output(Command::new("ip").args(["link", "set", "lo", "up"]));
}
