//! tests/fixtures/jvm on any JDK, with a network and a /tmp of its own.

use crate::{Outcome, Run, Sandbox, output, private_network, private_tmp, project};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use tempfile::TempDir;

pub const JETTY: &str = "/usr/share/java/jetty9-server.jar:/usr/share/java/jetty9-util.jar:\
    /usr/share/java/jetty9-http.jar:/usr/share/java/jetty9-io.jar:/usr/share/java/servlet-api.jar";
/// Short-lived JVMs start faster so.
pub const JAVA: &str = "java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC";

/// Compiled for the oldest JDK.
pub fn classes() -> &'static Path {
    static CLASSES: LazyLock<TempDir> = LazyLock::new(|| {
        let classes = tempfile::tempdir_in(crate::scratch()).unwrap();
        let sources = fs::read_dir(project().join("tests/fixtures/jvm")).unwrap();
        let mut javac = Command::new("javac");
        javac
            .args(["--release=8", "-Xlint:all,-path,-options", "-Werror", "-cp", JETTY, "-d"])
            .arg(classes.path());
        output(javac.args(sources.map(|source| source.unwrap().path())));
        classes
    });
    CLASSES.path()
}

/// The command line of `Shop`.
pub fn shop(arguments: &str) -> String {
    format!("{JAVA} com.shop.Shop {arguments}")
}

/// A sandbox that has the classes, and the file that holds their tasks.
pub struct Shop {
    pub sandbox: Sandbox,
}

impl Shop {
    pub fn on_debians_jdk() -> Shop {
        private_network();
        private_tmp();
        let sandbox = Sandbox::new();
        output(Command::new("cp").arg("-r").arg(classes().join("com")).arg(sandbox.dir()));
        Shop { sandbox }
    }

    /// On conda-forge's OpenJDK of that version, mounted where any user can reach it.
    pub fn on_jdk(version: u8) -> Shop {
        let (installed, shop) = (install(version), Shop::on_debians_jdk());
        fs::create_dir("/tmp/jdk").unwrap();
        output(Command::new("mount").args(["-n", "--bind"]).arg(installed).arg("/tmp/jdk"));
        std::os::unix::fs::symlink("/tmp/jdk/bin/java", shop.sandbox.path("bin/java")).unwrap();
        shop
    }

    /// Starts a command line, with the tasks held.
    pub fn start(&self, line: &str) -> Run {
        self.sandbox.write("hold", "");
        self.sandbox.shell(&format!("exec {line}"))
    }

    pub fn serve(&self, line: &str) -> Run {
        let run = self.start(line);
        run.wait_for("ready\n");
        run
    }

    pub fn release(&self) {
        fs::remove_file(self.sandbox.path("hold")).unwrap();
    }

    /// Requests a stop, and lets the tasks end once drainit, under `-v`, says that it waits for them.
    #[track_caller]
    pub fn stop_and_release(&self, mut run: Run) -> Outcome {
        run.signal(libc::SIGTERM);
        run.wait_until("a wait", |said| {
            said.stderr.contains("waiting for java") || said.stderr.contains("exit ")
        });
        self.release();
        unharmed(run.finish())
    }
}

/// Checks that asking left no dump in the app's log, and no file.
#[track_caller]
pub fn unharmed(outcome: Outcome) -> Outcome {
    assert!(!outcome.stdout.contains("thread dump"), "{outcome:#?}");
    assert_eq!(attach_files(), [""; 0], "{outcome:#?}");
    outcome
}

pub fn attach_files() -> Vec<String> {
    let names = fs::read_dir("/tmp").unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.starts_with(".java_pid") || name.starts_with(".attach_pid")).collect()
}

#[track_caller]
pub fn assert_finished(outcome: &Outcome, tasks: usize) {
    let count = |word| outcome.stdout.matches(word).count();
    assert_eq!((count("began"), count("finished"), outcome.code), (tasks, tasks, 143), "{outcome:#?}");
}

fn install(version: u8) -> PathBuf {
    let prefix = std::env::home_dir().unwrap().join(format!(".cache/drainit/openjdk-{version}"));
    if !prefix.join("bin/java").exists() {
        let package = format!("openjdk={version}");
        output(
            Command::new("micromamba")
                .args(["create", "-qy", "-c", "conda-forge", &package, "-p"])
                .arg(&prefix),
        );
    }
    prefix
}
