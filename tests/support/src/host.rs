//! Where a test's processes run: on this kernel, in gVisor, or under an emulator.

use crate::sandbox::DOCKER_CAPABILITIES;
use crate::{Run, Sandbox, eventually};
use std::env::consts::ARCH;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::{fs, io};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Host {
    Linux,
    Gvisor,
    Qemu,
}

/// Those of the machine's programs that run under qemu. Node and Go programs are left native, and so is zsh,
/// whose signal handlers crash under qemu 7.2.
const EMULATED: &str =
    "dash bash busybox mksh sleep tail cat tee timeout flock time su python3 rsync tini tini-static";

/// Puts a stand-in over each program, in the namespace's own mounts.
const EMULATE: &str = r#"mount --bind /usr/bin real/usr || exit
for name in $(ls stand-ins); do mount --bind "stand-ins/$name" "/usr/bin/$name" || exit; done
exec "$@""#;

impl Host {
    /// How many may run at once: these two cost far more CPU than a namespace does.
    pub const AT_ONCE: usize = 6;

    pub(crate) fn start(self, sandbox: &Sandbox, argv: &[&str]) -> Run {
        match self {
            Host::Linux => Run::start(&mut sandbox.pid1(argv)),
            Host::Gvisor => in_gvisor(sandbox, argv),
            Host::Qemu => under_qemu(sandbox, argv).expect("the sandbox can be written"),
        }
    }
}

/// `runsc do` shows the machine's files, passes signals to its PID 1, and exits as that did.
fn in_gvisor(sandbox: &Sandbox, argv: &[&str]) -> Run {
    let runsc = ["runsc", "--network=none", "--ignore-cgroups", "--host-fifo=open"];
    // It waits for the observer, which would otherwise miss a short command.
    sandbox.fifo("observed");
    let gate = ["do", "--force-overlay=false", "sh", "-c", ": >booted; read _ <observed; exec \"$@\"", "sh"];
    let mut command = sandbox.privileged_pid1(&[&runsc[..], &gate, argv].concat());
    let mut run = Run::start(command.env("TMPDIR", sandbox.dir()));
    eventually("gVisor to boot", || sandbox.path("booted").exists().then_some(()));

    let observer = Mutex::new(eventually("an observer in gVisor", || {
        // `runsc do` keeps its state in a temporary folder.
        let named = |folder: &Path, start: &str| {
            let files = fs::read_dir(folder).ok()?.flatten();
            files
                .map(|file| file.path())
                .find(|path| path.file_name().unwrap().to_string_lossy().starts_with(start))
        };
        let state = named(sandbox.dir(), "runsc-do")?;
        let file = named(&state, "runsc-")?;
        let id = file.file_name()?.to_str()?.split(['.', '_']).next()?;
        let root = format!("--root={}", state.display());
        let mut exec = Command::new("nsenter");
        exec.args(["--target", &run.pid().to_string(), "--pid", "--mount", "--net"]);
        exec.args(["runsc", &root, "exec", id, "/bin/sh", "-c", OBSERVE]);
        let child = exec.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut observer = Observer(child);
        (!observer.stat_lines().is_empty()).then_some(observer)
    }));
    run.stat_lines = Some(Box::new(move || observer.lock().unwrap().stat_lines()));
    sandbox.write("observed", "\n");
    run
}

/// A shell that `runsc exec` has started beside the tree.
struct Observer(Child);

const OBSERVE: &str = r#"while read _; do
    for file in /proc/[0-9]*/stat; do [ $file != /proc/$$/stat ] && read -r line <$file && echo "$line"; done
    echo
done"#;

impl Observer {
    fn stat_lines(&mut self) -> Vec<String> {
        let _ = self.0.stdin.as_mut().unwrap().write_all(b"\n");
        let lines = BufReader::new(self.0.stdout.as_mut().unwrap()).lines();
        lines.map_while(Result::ok).take_while(|line| !line.is_empty()).collect()
    }
}

impl Drop for Observer {
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}

/// A `#!` line has the kernel start the emulator as binfmt_misc would, and registers nothing on the machine.
fn under_qemu(sandbox: &Sandbox, argv: &[&str]) -> io::Result<Run> {
    let qemu = sandbox.path(&format!("{ARCH}-binfmt-P"));
    symlink(format!("/usr/bin/qemu-{ARCH}-static"), &qemu)?;
    let stand_in = |name: &str, real: &str| {
        sandbox.script(name, format!("#!{} {}\n", qemu.display(), sandbox.path(real).display()));
    };
    fs::create_dir_all(sandbox.path("real/usr"))?;
    for name in ["drainit", "app"] {
        fs::rename(sandbox.path("bin").join(name), sandbox.path("real").join(name))?;
        stand_in(&format!("bin/{name}"), &format!("real/{name}"));
    }
    for path in EMULATED.split(' ').map(|name| Path::new("/usr/bin").join(name)) {
        let name = fs::canonicalize(path)?.file_name().unwrap().to_string_lossy().into_owned();
        stand_in(&format!("stand-ins/{name}"), &format!("real/usr/{name}"));
    }
    let engine = ["sh", "-c", EMULATE, "sh", "setpriv", "--bounding-set", DOCKER_CAPABILITIES];
    Ok(Run::start(&mut sandbox.privileged_pid1(&[&engine, argv].concat())))
}
