//! `--health`, behind `--ready` and behind `--probe`.

use super::server::Server;
use std::io::Write;
use std::net::TcpStream;
use support::{Run, Sandbox, private_network};

const HEALTH: &str = "DRAINIT_HEALTH=http://localhost:8080/healthz";

fn serve(options: &str) -> (Sandbox, Server, Run) {
    private_network();
    let sandbox = Sandbox::new();
    let run = sandbox.serve(&format!("env {HEALTH} drainit --ready 8081 {options} app 0"));
    (sandbox, Server::on("127.0.0.1:8080"), run)
}

fn probe() -> TcpStream {
    let mut stream = TcpStream::connect("127.0.0.1:8081").unwrap();
    stream.write_all(b"GET / HTTP/1.0\r\n\r\n").unwrap();
    stream
}

/// Its status and its body.
fn answer(probe: TcpStream) -> String {
    let reply = std::io::read_to_string(probe).unwrap();
    format!("{} {}", &reply[9..12], reply.lines().last().unwrap())
}

#[test]
fn readiness_is_200_only_while_the_apps_own_check_is() {
    let (_sandbox, server, run) = serve("");
    let (serving, failing) = ("200 serving", "503 failing");
    for (status, expected) in
        [(503, "503 starting"), (200, serving), (500, failing), (500, failing), (204, serving)]
    {
        let probe = probe();
        assert!(server.next().reply(status).starts_with("GET /healthz HTTP/1.1\r\n"));
        assert_eq!(answer(probe), expected);
    }
    drop(server);
    // Another test's fork may hold the listener for a moment.
    support::eventually("the listener to close", || TcpStream::connect("127.0.0.1:8080").err());
    assert_eq!(answer(probe()), failing);
    assert_eq!(run.processes().len(), 2, "no check outlives its probe");
    assert_eq!(
        run.stop().stderr,
        "drainit: not ready: the health check got HTTP status 500\n\
         drainit: not ready: the health check failed: connection refused\n"
    );
}

#[test]
fn a_check_that_hangs_is_shared_and_given_up() {
    let (_sandbox, server, mut run) = serve("");
    let probes = [probe(), probe(), probe()];
    let _hung = server.next();
    run.signal(libc::SIGHUP);
    run.wait_for("got HUP");
    assert_eq!(probes.map(answer), ["503 starting"; 3]);
    assert!(server.has_no_caller());

    let next = probe();
    server.next().ramble("HTTP/1.1 200 OK\r\n\r\n", "x".repeat(1 << 16), 1);
    assert_eq!(answer(next), "200 serving");
    run.stop().assert_clean_stop();
}

#[test]
fn a_stop_ends_the_check_and_makes_no_other() {
    let (_sandbox, server, mut run) = serve("--delay 100 --deadline 200");
    let waiting = probe();
    let _hung = server.next();
    run.signal(libc::SIGTERM);
    assert_eq!([answer(waiting), answer(probe())], ["503 stopping"; 2]);
    assert!(server.has_no_caller() && run.processes().len() == 2);
}

#[test]
fn with_no_endpoint_the_probe_asks_the_app() {
    private_network();
    let (sandbox, server) = (Sandbox::new(), Server::on("127.0.0.1:8080"));
    sandbox.run(&["env", HEALTH, "drainit", "true"]).assert_ends(0, &[]);
    let ask = || sandbox.start(&["env", HEALTH, "drainit", "--probe"]);
    for (status, code, said) in [(200, 0, ""), (500, 1, "not ready: the health check got HTTP status 500")] {
        let probe = ask();
        server.next().reply(status);
        probe.finish().assert_ends(code, &[said]);
    }
    ask().finish().assert_ends(1, &["the health check failed: connection timed out"]);
    let pointless = sandbox.run(&["drainit", "--health", "http://localhost", "true"]);
    pointless.assert_ends(125, &["--health does nothing without --ready"]);
}
