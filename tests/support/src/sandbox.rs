//! A folder to run programs in, each as PID 1 of a fresh PID namespace, so that a bug stays inside it.

use crate::namespaces::private_pids;
use crate::{Host, Outcome, Run, app, drainit, output};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Docker's default capabilities. CAP_SYS_PTRACE is not among them.
pub(crate) const DOCKER_CAPABILITIES: &str = "-all,+chown,+dac_override,+fowner,+fsetid,+kill,+setgid,+setuid,+setpcap,\
    +net_bind_service,+net_raw,+sys_chroot,+mknod,+audit_write,+setfcap";

/// A working directory that any user may write, with `drainit` and `app` in its `bin`.
pub struct Sandbox {
    dir: tempfile::TempDir,
    host: Host,
}

impl Default for Sandbox {
    fn default() -> Sandbox {
        Sandbox::new()
    }
}

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox::on(Host::Linux)
    }

    /// What `start` starts runs there.
    pub fn on(host: Host) -> Sandbox {
        crate::sys::pass_on_only_stdio();
        let sandbox = Sandbox { dir: tempfile::Builder::new().prefix("drainit-").tempdir().unwrap(), host };
        fs::set_permissions(sandbox.dir(), Permissions::from_mode(0o777)).unwrap();
        fs::create_dir(sandbox.path("bin")).unwrap();
        sandbox.install(drainit(), "drainit");
        sandbox.install(app(), "app");
        sandbox
    }

    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir().join(name)
    }

    /// Puts a program on the sandbox's PATH.
    pub fn install(&self, program: &Path, name: &str) {
        let target = self.path("bin").join(name);
        if fs::hard_link(program, &target).is_err() {
            output(Command::new("cp").arg(program).arg(target));
        }
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// Writes an executable file. Another process copies it into place, since a
    /// descriptor that a sibling test's fork inherits would make exec fail with ETXTBSY.
    pub fn script(&self, name: &str, content: impl AsRef<[u8]>) {
        self.write(".script", content);
        output(Command::new("install").arg("-Dm755").arg(self.path(".script")).arg(self.path(name)));
    }

    /// Makes a named pipe, at which a program can wait for the test to `write`.
    pub fn fifo(&self, name: &str) {
        nix::unistd::mkfifo(&self.path(name), nix::sys::stat::Mode::S_IRWXU).unwrap();
    }

    /// A file's text, or nothing if it is missing.
    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap_or_default()).into_owned()
    }

    /// A command that runs `argv` as PID 1 the way a container engine would: in its
    /// own session, with default signal dispositions and Docker's capabilities.
    pub fn pid1(&self, argv: &[&str]) -> Command {
        let mut command = self.privileged_pid1(&["setpriv", "--bounding-set", DOCKER_CAPABILITIES]);
        command.args(argv);
        command
    }

    /// As `pid1`, with every capability, for a test that mounts something first.
    pub fn privileged_pid1(&self, argv: &[&str]) -> Command {
        let mut command = private_pids();
        let path =
            format!("{}:{}:/usr/sbin:/sbin", self.path("bin").display(), std::env::var("PATH").unwrap());
        command
            .args(["setsid", "env", "--default-signal"])
            .args(argv)
            .current_dir(self.dir())
            .env_clear()
            .env("PATH", path)
            .env("HOME", self.dir())
            .stdin(fs::File::options().read(true).write(true).open("/dev/null").unwrap())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn start(&self, argv: &[&str]) -> Run {
        self.host.start(self, argv)
    }

    /// Starts a command line, split as a shell would, and waits for `app` to be ready.
    pub fn serve(&self, line: &str) -> Run {
        let run = self.shell(&format!("exec {line}"));
        run.wait_for(" ready\n");
        // `app` writes its event last, and the rest of a pipeline may still be starting.
        run.wait_until("the event", |said| {
            !said.stdout.contains("app ready") || said.events.contains("app ready")
        });
        run.settle();
        run
    }

    /// Starts a script in a bash that is PID 1.
    pub fn shell(&self, script: &str) -> Run {
        self.start(&["bash", "-c", script])
    }

    /// Runs `argv` as PID 1 to its end.
    pub fn run(&self, argv: &[&str]) -> Outcome {
        self.start(argv).finish()
    }
}
