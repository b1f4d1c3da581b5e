//! Each server answers a request that was in flight when the stop came. In shell form under tini, none does.

use super::setup::{self, Form, GUNICORN, JAVA};
use super::upload::{BODY, Upload};
use std::thread;
use std::time::Duration;
use support::{Outcome, Sandbox};

/// Long enough for a wrong signal to land while the request is still in flight.
const REST_OF_THE_REQUEST: Duration = Duration::from_millis(500);

struct Server<'a> {
    sandbox: &'a Sandbox,
    init: &'a str,
    command: &'a str,
    /// What it prints once it serves, once it has been told to stop, and last of all.
    says: [&'a str; 3],
    reply_has: &'a str,
    code: i32,
}

impl Server<'_> {
    fn drains(&self, form: Form) -> Outcome {
        let [started, stopping, last] = self.says;
        let mut run = form.start(self.sandbox, self.init, self.command);
        run.wait_for(started);
        let upload = Upload::begin();
        run.signal(libc::SIGTERM);
        run.wait_for(stopping);
        thread::sleep(REST_OF_THE_REQUEST);
        let reply = upload.finish();

        let outcome = run.finish();
        assert!(reply.starts_with("HTTP/1.1 20") && reply.contains(self.reply_has), "{reply:?} {outcome:#?}");
        assert!(outcome.stdout.contains(last) || outcome.stderr.contains(last), "{outcome:#?}");
        assert!(!outcome.stderr.contains("drainit:"), "{outcome:#?}");
        assert_eq!(outcome.code, self.code, "{outcome:#?}");
        outcome
    }

    fn loses_its_request_under_tini(&self) {
        let run = Form::Shell.start(self.sandbox, "tini-static", self.command);
        run.wait_for(self.says[0]);
        let upload = Upload::begin();
        assert_eq!(run.stop().code, 143);
        assert_eq!(upload.finish(), "");
    }

    fn check(&self) -> [Outcome; 2] {
        self.loses_its_request_under_tini();
        Form::BOTH.map(|form| self.drains(form))
    }
}

fn echo<'a>(sandbox: &'a Sandbox, command: &'a str, says: [&'a str; 3], code: i32) -> Server<'a> {
    Server { sandbox, init: "drainit", command, says, reply_has: BODY, code }
}

const OWN_LINES: [&str; 3] = ["listening", "draining", "drained"];
const TOMCAT_LINES: [&str; 3] = ["Server startup in", "Stopping service", "Destroying ProtocolHandler"];

#[test]
fn a_jvm_runs_its_shutdown_hook() {
    echo(&setup::jvm(), &format!("{JAVA} drain"), OWN_LINES, 143).check();
}

#[test]
fn tomcat_in_the_foreground() {
    echo(&setup::tomcat(), "catalina.sh run", TOMCAT_LINES, 143).check();
}

/// Its last line can reach stdout only if `tail` outlives it.
#[test]
fn tomcat_in_the_background_with_tail() {
    let sandbox = setup::tomcat();
    let script = "rm -f logs/*; startup.sh && tail -n +1 -f logs/catalina.out";
    sandbox.script("start", format!("#!/bin/sh\n{}", script.replace("tail", "exec tail")));
    echo(&sandbox, "./start", TOMCAT_LINES, 143).drains(Form::Exec);
    let server = echo(&sandbox, script, TOMCAT_LINES, 143);
    server.drains(Form::Shell);
    server.loses_its_request_under_tini();
}

/// npm passes the signal to the shell that it runs the script in, which leaves node an orphan.
#[test]
fn npm_start() {
    echo(&setup::node(), "npm start", OWN_LINES, 0).check();
}

#[test]
fn gunicorn_stops_its_own_workers() {
    let says = ["Booting worker", "Handling signal: term", "Shutting down: Master"];
    for outcome in echo(&setup::python(), GUNICORN, says, 0).check() {
        assert_eq!(outcome.stderr.matches("Handling signal").count(), 1, "{outcome:#?}");
    }
}

#[test]
fn nginx_gets_quit() {
    let sandbox = setup::nginx();
    let server = Server {
        sandbox: &sandbox,
        init: "drainit --stop-signal QUIT",
        command: "nginx -p . -e stderr -c nginx.conf",
        says: ["start worker process ", "gracefully shutting down", "exited with code 0"],
        reply_has: "Server: nginx",
        code: 0,
    };
    for outcome in server.check() {
        // The master logs each signal that it gets, and so does a worker.
        assert_eq!(outcome.stderr.matches("SIGQUIT").count(), 1, "{outcome:#?}");
        assert!(!outcome.stderr.contains("SIGTERM"), "{outcome:#?}");
    }
    assert_eq!(sandbox.read("work"), BODY);
}
