//! A machine for one recipe: a private network, a folder, and a PID namespace for each program.

use crate::{Run, Sandbox, eventually, output, private_network, project};
use std::fs;
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;
use tempfile::TempDir;

const JARS: &str = "/usr/share/java/zookeeper.jar:/usr/share/java/amqp-client.jar:\
    /usr/share/java/slf4j-api.jar:/usr/share/java/slf4j-nop.jar:/usr/share/java/tomcat10-servlet-api.jar";

/// Short-lived JVMs start faster so. Their perf data is filed under /tmp by pid, which namespaces repeat.
const JVM_OPTIONS: &str = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData";

pub struct Host {
    pub sandbox: Sandbox,
    variables: Vec<(&'static str, String)>,
}

impl Default for Host {
    fn default() -> Host {
        Host::new()
    }
}

impl Host {
    /// Moves this thread to a new network, so fixed ports are free.
    pub fn new() -> Host {
        private_network();
        Host { sandbox: Sandbox::new(), variables: Vec::new() }
            .with("CLASSPATH", format!("{}:{JARS}", classes().display()))
            .with("JAVA_TOOL_OPTIONS", JVM_OPTIONS)
    }

    /// A host with the recipe's files in `bin`, which is on the PATH.
    pub fn for_recipe(name: &str) -> Host {
        let host = Host::new();
        let files = project().join("docs/recipes").join(name).join(".");
        output(Command::new("cp").arg("-r").arg(files).arg(host.sandbox.path("bin")));
        host
    }

    /// Sets a variable for every program.
    pub fn with(mut self, name: &'static str, value: impl ToString) -> Host {
        self.variables.push((name, value.to_string()));
        self
    }

    /// Starts `argv` as a PID 1. Leading `NAME=value` words are variables.
    pub fn start(&self, argv: &[&str]) -> Run {
        Run::start(self.sandbox.pid1(&[&["env"], argv].concat()).envs(self.variables.clone()))
    }

    /// Starts `argv` and waits for it to say `text`.
    #[track_caller]
    pub fn start_until(&self, text: &str, argv: &[&str]) -> Run {
        let run = self.start(argv);
        run.wait_for(text);
        run
    }

    /// The stdout of a program that must succeed.
    #[track_caller]
    pub fn output(&self, argv: &[&str]) -> String {
        let outcome = self.start(argv).finish();
        assert_eq!(outcome.code, 0, "{outcome:#?}");
        outcome.stdout
    }
}

#[track_caller]
pub fn wait_for_port(server: &mut Run, port: u16) {
    eventually("a server to listen", || {
        assert!(server.is_running(), "{:#?}", server.so_far());
        TcpStream::connect(("127.0.0.1", port)).ok()
    });
}

/// tests/fixtures/recipes, compiled.
pub fn classes() -> &'static Path {
    static CLASSES: LazyLock<TempDir> = LazyLock::new(|| {
        let classes = tempfile::tempdir_in(crate::scratch()).unwrap();
        let sources = fs::read_dir(project().join("tests/fixtures/recipes")).unwrap();
        // Debian's jars name optional jars that it lacks, and ZooKeeper's classes their annotations.
        let mut javac = Command::new("javac");
        javac.args(["-Xlint:all,-path,-classfile", "-Werror", "-cp", JARS, "-d"]).arg(classes.path());
        output(javac.args(sources.map(|source| source.unwrap().path())));
        classes
    });
    CLASSES.path()
}
