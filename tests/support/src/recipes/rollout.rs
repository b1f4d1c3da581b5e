//! Two Java servers with no shutdown code behind a load balancer, restarted in turn under load.

use crate::recipes::host::{Host, wait_for_port};
use crate::recipes::load::{self, Kind, Load, Request};
use crate::{Outcome, Run, eventually};
use std::thread;
use std::time::{Duration, Instant};

const FRONT: u16 = 8000;
const SERVERS: [u16; 2] = [8081, 8082];

/// How long nginx goes on sending to a server after its stop request.
const LAG: Duration = Duration::from_secs(1);

/// What site.conf needs around it to run in a temporary folder.
const NGINX_CONF: &str = "daemon off; pid nginx.pid; error_log stderr notice; events {}
    http {
        access_log off;
        client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
        include site.conf;
    }";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Balancer {
    /// Learns of a stop only from its checks. Without drainit they go to the server's own port.
    Haproxy,
    /// Has the server removed from its upstream a second after the stop request.
    Nginx { keep_alive: bool },
}

/// The servers' PID 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Init {
    Tini,
    /// tini, over a script that sleeps this long before it passes the signal on.
    Sleep(Duration),
    /// The recipe's entrypoint.sh.
    Drainit,
}

/// The start of a command line that does so.
pub fn tini_with_sleep(time: Duration) -> String {
    format!(
        r#"tini -- sh -c 'trap "sleep {}; kill \$p" TERM; "$@" & p=$!; wait; wait $p' sh"#,
        time.as_secs_f64()
    )
}

#[derive(Debug)]
pub struct Stop {
    pub server: u16,
    pub requested: Instant,
    /// Its `took` is the time to stop.
    pub outcome: Outcome,
}

pub struct Rollout {
    pub requests: Vec<Request>,
    pub stops: Vec<Stop>,
}

impl Rollout {
    pub fn run(balancer: Balancer, init: Init) -> Rollout {
        let recipe = if balancer == Balancer::Haproxy { "haproxy" } else { "nginx" };
        let site = Site { host: Host::for_recipe(recipe), balancer, init };
        let servers = SERVERS.map(|port| site.start_server(port));
        let mut front = site.start_balancer();
        let load = Load::start(FRONT);

        let mut stops = Vec::new();
        let mut replacements = Vec::new();
        for (port, mut server) in SERVERS.into_iter().zip(servers) {
            let said = server.so_far().stdout.len();
            server.wait_until("a slow POST to begin", |outcome| outcome.stdout[said..].contains("working"));
            let requested = Instant::now();
            server.signal(libc::SIGTERM);
            let outcome = thread::scope(|scope| {
                let ending = scope.spawn(|| server.finish());
                thread::sleep(LAG);
                site.set_upstream(&mut front, Some(port));
                ending.join().unwrap()
            });
            stops.push(Stop { server: port, requested, outcome });

            replacements.push(site.start_server(port));
            site.set_upstream(&mut front, None);
            load.wait_for_answer_from(port);
        }
        Rollout { requests: load.finish(), stops }
    }

    pub fn lost(&self) -> Vec<&Request> {
        self.requests.iter().filter(|request| request.answer.is_err()).collect()
    }

    /// What that server answered between its stop request and its end.
    pub fn drained(&self, stop: &Stop) -> impl Iterator<Item = &Request> {
        let during = stop.requested..stop.requested + stop.outcome.took;
        let server = stop.server;
        self.requests
            .iter()
            .filter(move |request| request.answer == Ok(server) && during.contains(&request.ended))
    }

    /// Nothing was lost, although each server had slow POSTs to finish, and each stop ended
    /// within 3 s of its last request.
    #[track_caller]
    pub fn assert_clean(&self) {
        assert!(self.lost().is_empty(), "lost {:#?} in {:#?}", self.lost(), self.stops);
        for stop in &self.stops {
            assert_eq!(stop.outcome.code, 143, "{stop:#?}");
            assert!(self.drained(stop).any(|request| request.kind == Kind::Post), "{stop:#?}");
            let last = self.drained(stop).map(|request| request.ended).max().unwrap();
            let lingered = stop.requested + stop.outcome.took - last;
            assert!(lingered < Duration::from_secs(3), "{lingered:?} after its last request: {stop:#?}");
        }
    }

    #[track_caller]
    pub fn assert_lost_posts(&self) {
        assert!(self.lost().iter().any(|request| request.kind == Kind::Post), "{:#?}", self.lost());
    }
}

struct Site {
    host: Host,
    balancer: Balancer,
    init: Init,
}

impl Site {
    fn start_server(&self, port: u16) -> Run {
        let ready = port + 1000;
        let script;
        let init: &[&str] = match self.init {
            Init::Tini => &["tini", "--"],
            Init::Sleep(time) => {
                script = format!("exec {} \"$@\"", tini_with_sleep(time));
                &["sh", "-c", &script, "sh"]
            }
            Init::Drainit => &["entrypoint.sh"],
        };
        let (port, ready_port) = (format!("PORT={port}"), format!("READY_PORT={ready}"));
        let server = self
            .host
            .start_until("listening", &[&[&*port, &*ready_port], init, &["java", "Server"]].concat());
        if (self.balancer, self.init) == (Balancer::Haproxy, Init::Drainit) {
            eventually("readiness", || {
                load::send(ready, Kind::Get).ok().filter(|reply| reply.contains(" 200 "))
            });
        }
        server
    }

    fn start_balancer(&self) -> Run {
        let sandbox = &self.host.sandbox;
        let mut front = if self.balancer == Balancer::Haproxy {
            let checked = if self.init == Init::Drainit { "check port 9" } else { "check port 8" };
            sandbox.write("haproxy.cfg", sandbox.read("bin/haproxy.cfg").replace("check port 9", checked));
            self.host.start(&["haproxy", "-db", "-f", "haproxy.cfg"])
        } else {
            sandbox.write("nginx.conf", NGINX_CONF);
            self.write_site_conf(None);
            self.host.start_until(
                "start worker process ",
                &["nginx", "-e", "stderr", "-p", ".", "-c", "nginx.conf"],
            )
        };
        wait_for_port(&mut front, FRONT);
        front
    }

    /// Reloads nginx with every server but that one. HAProxy is told nothing.
    fn set_upstream(&self, front: &mut Run, without: Option<u16>) {
        if self.balancer != Balancer::Haproxy {
            let said = front.so_far().stderr.len();
            self.write_site_conf(without);
            front.signal(libc::SIGHUP);
            front.wait_until("a reload", |outcome| {
                outcome.stderr[said..].contains("gracefully shutting down")
            });
        }
    }

    fn write_site_conf(&self, without: Option<u16>) {
        let keep_alive = self.balancer == Balancer::Nginx { keep_alive: true };
        let recipe = self.host.sandbox.read("bin/site.conf");
        let lines = recipe
            .split_inclusive('\n')
            .filter(|line| without.is_none_or(|port| !line.contains(&format!(":{port} "))))
            .filter(|line| keep_alive || !line.contains("# keep-alive"));
        self.host.sandbox.write("site.conf", lines.collect::<String>());
    }
}
