//! A launcher, the work that it has in flight, and what a clean stop of it looks like.

use crate::launchers::case::{Case, case};

#[derive(Clone, Copy)]
pub struct Row {
    pub name: &'static str,
    pub case: Case,
    /// What the platform sends to PID 1.
    pub request: i32,
    pub options: &'static [&'static str],
    /// Shell commands that stand for the image's build.
    pub prepare: &'static str,
    pub work: Work,
    /// A shell command that must succeed after the stop.
    pub check: &'static str,
    /// The name, in /proc/PID/comm, of the process that does the work or of its master.
    pub app: &'static str,
    /// The name of a process that rightly ends before the app is signalled.
    pub after: Option<&'static str>,
    /// For a launcher that can't keep its work by any signal.
    pub remedy: Option<Remedy>,
    /// What it needs that Debian lacks.
    pub conda_package: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub enum Work {
    /// The drain of `app`.
    Drain,
    /// This client's request to port 8080, which waits at the gate.
    Request(&'static str),
    /// A task that waits at the gate. Its worker says this as it begins to stop.
    Task(&'static str),
    /// What this client has stored, and a database has yet to write out. It is run until it succeeds.
    Data(&'static str),
}

#[derive(Clone, Copy)]
pub enum Remedy {
    /// Other options for drainit.
    Options(&'static [&'static str]),
    /// Another start script.
    Script(&'static str),
}

/// A dash script that runs `app`. One that begins with `exec` makes the launcher COMMAND itself.
pub const fn row(name: &'static str, script: &'static str) -> Row {
    Row {
        name,
        case: case("dash", script),
        request: libc::SIGTERM,
        options: &[],
        prepare: "",
        work: Work::Drain,
        check: "",
        app: "app",
        after: None,
        remedy: None,
        conda_package: None,
    }
}

impl Row {
    pub const fn bash(self) -> Row {
        Row { case: Case { shell: "bash", ..self.case }, ..self }
    }

    pub const fn exits(self, code: i32) -> Row {
        Row { case: self.case.exits(code), ..self }
    }

    /// Events that must come, in this order.
    pub const fn then(self, events: &'static [&'static str]) -> Row {
        Row { case: self.case.then(events), ..self }
    }

    pub const fn sent(self, request: i32) -> Row {
        Row { request, ..self }
    }

    pub const fn options(self, options: &'static [&'static str]) -> Row {
        Row { options, ..self }
    }

    pub const fn prepare(self, prepare: &'static str) -> Row {
        Row { prepare, ..self }
    }

    /// A real program does the work, in the place of `app`.
    pub const fn works(self, app: &'static str, work: Work) -> Row {
        Row { app, work, case: self.case.apps(&[]), ..self }
    }

    pub const fn serves(self, app: &'static str) -> Row {
        self.works(app, Work::Request("curl -sS 127.0.0.1:8080"))
    }

    /// client.py stands in for `app`.
    pub const fn client(self) -> Row {
        Row { app: "client", ..self }
    }

    pub const fn check(self, check: &'static str) -> Row {
        Row { check, ..self }
    }

    pub const fn after(self, process: &'static str) -> Row {
        Row { after: Some(process), ..self }
    }

    pub const fn remedy(self, remedy: Remedy) -> Row {
        Row { remedy: Some(remedy), ..self }
    }

    pub const fn conda(self, package: &'static str) -> Row {
        Row { conda_package: Some(package), ..self }
    }

    /// The row with its remedy applied, if it needs one.
    pub fn remedied(self) -> Row {
        match self.remedy {
            None => self,
            Some(Remedy::Options(options)) => self.options(options),
            Some(Remedy::Script(script)) => Row { case: Case { script, ..self.case }, ..self },
        }
    }
}
