//! Sandboxes that hold each program's files, with a network and a /tmp of their own, and the ways to start one.

use std::process::Command;
use support::{Run, Sandbox, output, private_network, private_tmp, project};

pub const JAVA: &str = "java Service";
pub const GUNICORN: &str = "gunicorn --bind 127.0.0.1:8080 echo";

/// The two forms of a Dockerfile's CMD.
#[derive(Clone, Copy, Debug)]
pub enum Form {
    Exec,
    Shell,
}

impl Form {
    pub const BOTH: [Form; 2] = [Form::Exec, Form::Shell];

    /// Starts `INIT -- COMMAND` as PID 1. Both are plain words, and a command may end in one 'quoted' word.
    pub fn start(self, sandbox: &Sandbox, init: &str, command: &str) -> Run {
        println!("{init} -- {command} ({self:?} form)");
        let (words, quoted) = command.split_once(" '").unzip();
        let command = match self {
            Form::Exec => {
                words.unwrap_or(command).split(' ').chain(quoted.map(|q| q.trim_end_matches('\''))).collect()
            }
            Form::Shell => vec!["sh", "-c", command],
        };
        sandbox.start(&init.split(' ').chain(["--"]).chain(command).collect::<Vec<_>>())
    }
}

fn prepared(script: &str) -> Sandbox {
    private_network();
    private_tmp();
    let sandbox = Sandbox::new();
    let fixtures = project().join("tests/system/programs/fixtures");
    output(Command::new("sh").args(["-euc", script]).env("FIXTURES", fixtures).current_dir(sandbox.dir()));
    sandbox
}

pub fn jvm() -> Sandbox {
    prepared(r#"javac -Xlint:all -Werror -d . "$FIXTURES/Service.java""#)
}

/// The sandbox is CATALINA_BASE, and the PATH has Tomcat's own scripts.
pub fn tomcat() -> Sandbox {
    prepared(
        r#"home=/usr/share/tomcat10
        cp -r "$FIXTURES/tomcat/conf" .
        cp $home/etc/catalina.properties conf
        mkdir logs temp
        ln -s $home/lib .
        ln -s $home/bin/*.jar bin
        cp $home/bin/*.sh bin
        javac -Xlint:all -Werror -cp lib/servlet-api.jar -d webapps/ROOT/WEB-INF/classes "$FIXTURES/tomcat/Echo.java""#,
    )
}

pub fn node() -> Sandbox {
    // Some builds of nodejs include npm, and conflict with Debian's package of it.
    output(Command::new("sh").args(["-c", "command -v npm || scripts/need npm"]).current_dir(project()));
    prepared(r#"cp -rT "$FIXTURES/npm" ."#)
}

pub fn python() -> Sandbox {
    prepared(r#"cp "$FIXTURES"/*.py ."#)
}

pub fn nginx() -> Sandbox {
    prepared(r#"cp "$FIXTURES/nginx.conf" ."#)
}

/// A cluster in `data`, and its programs in `pg`.
pub fn postgres() -> Sandbox {
    // A server that is killed leaves its shared memory behind.
    nix::sched::unshare(nix::sched::CloneFlags::CLONE_NEWIPC).unwrap();
    prepared(
        r#"ln -s "$(printf '%s\n' /usr/lib/postgresql/*/bin | tail -n 1)" pg
        gosu postgres pg/initdb --no-sync --no-locale --auth trust data
        printf '%s\n' "unix_socket_directories = ''" "listen_addresses = '127.0.0.1'" \
            'dynamic_shared_memory_type = mmap' 'fsync = off' >>data/postgresql.conf"#,
    )
}
