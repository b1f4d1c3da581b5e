//! `--ready`, `--probe` and `--port`. The test itself holds the app's port, since
//! drainit judges the port and not who listens on it.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::time::Duration;
use support::{Run, Sandbox, eventually, private_network};

const GET: &[u8] = b"GET /secret-path HTTP/1.1\r\nHost: x\r\nUser-Agent: kube-probe/1.34\r\n\r\n";

fn ask_at(address: &str, request: &[u8]) -> String {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.write_all(request).unwrap();
    let mut reply = Vec::new();
    // A request over the limit is cut off with a reset.
    let _ = stream.read_to_end(&mut reply);
    String::from_utf8(reply).unwrap()
}

fn ask(request: &[u8]) -> String {
    ask_at("127.0.0.1:8081", request)
}

fn serve(options: &str) -> (Sandbox, Run) {
    private_network();
    let sandbox = Sandbox::new();
    let run = sandbox
        .serve(&format!("setpriv --reuid 65534 --regid 65534 --clear-groups drainit -v {options} app 0"));
    (sandbox, run)
}

#[test]
fn readiness_follows_the_app_and_the_probe_follows_readiness() {
    let (sandbox, mut run) = serve("--ready 8081 --port 8080 --delay 100 --deadline 200");
    let probe = || sandbox.run(&["env", "DRAINIT_READY=8081", "DRAINIT_PORT=8080", "drainit", "--probe"]);
    assert!(ask(GET).starts_with("HTTP/1.1 503 ") && ask(GET).ends_with("\r\n\r\nstarting\n"));
    probe().assert_ends(1, &["not ready: starting"]);

    let port = TcpListener::bind("[::1]:8080").unwrap();
    assert!(ask(GET).starts_with("HTTP/1.1 200 ") && ask_at("[::1]:8081", GET).ends_with("serving\n"));
    probe().assert_ends(0, &[]);

    drop(port);
    // Another test's fork may hold the listener for a moment.
    eventually("the listener to close", || TcpStream::connect("[::1]:8080").err());
    probe().assert_ends(1, &["not ready: failing"]);
    run.wait_for("not ready: nothing listens on port 8080");
    let _port = TcpListener::bind("[::1]:8080").unwrap();
    probe().assert_ends(0, &[]);

    run.signal(libc::SIGTERM);
    run.wait_for("no longer ready");
    assert!(ask(GET).starts_with("HTTP/1.1 503 "));
    probe().assert_ends(1, &["not ready: stopping"]);
    assert!(!run.so_far().stderr.contains("secret"));
    sandbox
        .run(&["drainit", "--probe", "--ready", "8082"])
        .assert_ends(1, &["no answer from port 8082: connection refused"]);
}

#[test]
fn the_endpoint_answers_get_head_and_options_and_nothing_else() {
    let (_sandbox, _run) = serve("--ready 8081");
    assert!(ask(b"OPTIONS / HTTP/1.0\r\n\r\n").starts_with("HTTP/1.1 200 "));
    assert!(ask(b"GET / HTTP/1.0\n\n").starts_with("HTTP/1.1 200 "));
    let head = ask(b"HEAD / HTTP/1.1\r\n\r\n");
    assert!(head.starts_with("HTTP/1.1 200 ") && head.ends_with("\r\n\r\n"));
    assert!(ask(b"POST / HTTP/1.1\r\n\r\n").starts_with("HTTP/1.1 405 "));
    assert!(ask(&[&b"GET /"[..], &[b'a'; 8187]].concat()).starts_with("HTTP/1.1 400 "));
    assert_eq!(
        support::output(std::process::Command::new("curl").args([
            "-fs",
            "--noproxy",
            "*",
            "127.0.0.1:8081/ready"
        ])),
        "serving\n"
    );
}

#[test]
fn slow_and_silent_clients_are_bounded_and_lock_out_nobody() {
    let (_sandbox, run) = serve("--ready 8081");
    let connect = |start: &[u8]| {
        let mut stream = TcpStream::connect("127.0.0.1:8081").unwrap();
        stream.write_all(start).unwrap();
        stream
    };
    let mut clients: Vec<_> = (0..400).map(|index| connect(&GET[..index % 2 * 9])).collect();
    assert!(ask(GET).starts_with("HTTP/1.1 200 "));
    assert!(std::fs::read_dir(format!("/proc/{}/fd", run.pid())).unwrap().count() <= 32 + 7);
    assert_eq!(
        clients.pop().unwrap().read(&mut [0]).unwrap(),
        0,
        "the newest is dropped when its time is up"
    );
    assert_eq!(run.stop().code, 7);
}

#[test]
fn the_app_does_not_inherit_the_listener_and_a_port_in_use_is_refused() {
    private_network();
    let sandbox = Sandbox::new();
    let descriptors = |init: &[&str]| sandbox.run(&[init, &["ls", "/proc/self/fd"]].concat()).stdout;
    assert_eq!(descriptors(&["drainit", "--ready", "8081"]), descriptors(&[]));
    let _taken = TcpListener::bind("127.0.0.1:8081").unwrap();
    let outcome = sandbox.run(&["drainit", "--ready", "8081", "echo", "started"]);
    outcome.assert_ends(125, &["can't listen on port 8081 for --ready: address already in use"]);
    assert_eq!(outcome.stdout, "");
}

#[test]
fn with_stderr_closed_no_line_goes_to_a_client() {
    private_network();
    let sandbox = Sandbox::new();
    let mut run = sandbox.serve("drainit -vv --ready 8081 app 0 <&- 2>&-");
    let mut client = TcpStream::connect("127.0.0.1:8081").unwrap();
    client.write_all(b"GET").unwrap();
    assert!(ask(GET).starts_with("HTTP/1.1 200 "));
    run.signal(libc::SIGHUP);
    assert_eq!(run.stop().code, 7);
    assert_eq!(client.read(&mut [0]).unwrap(), 0);
}

const PATIENT: &str = "--port 8080 --idle .3 --deadline 200";
const BY_TRAFFIC: &str = "--port 8080 --idle .3 --deadline 200 --wait-for idle";
const QUIET_BUT_OPEN: &str = "signalling the app while port 8080 is quiet, with ";

fn connection(listener: &TcpListener) -> (TcpStream, TcpStream) {
    (TcpStream::connect(listener.local_addr().unwrap()).unwrap(), listener.accept().unwrap().0)
}

fn pass(from: &mut TcpStream, to: &mut TcpStream) {
    from.write_all(b"x").unwrap();
    to.read_exact(&mut [0]).unwrap();
}

/// Requests the stop, and sees it held for well over `--idle`.
#[track_caller]
fn assert_held(run: &mut Run, by: &str) {
    run.signal(libc::SIGTERM);
    run.wait_for(by);
    std::thread::sleep(Duration::from_secs(1));
    assert_eq!(run.so_far().events, "app ready\n");
}

#[test]
fn a_slow_request_holds_the_stop_until_it_is_answered() {
    for address in ["127.0.0.1:8080", "[::1]:8080"] {
        for earlier_requests in [0, 3] {
            let (_sandbox, mut run) = serve(BY_TRAFFIC);
            let (mut client, mut server) = connection(&TcpListener::bind(address).unwrap());
            for _ in 0..earlier_requests {
                pass(&mut client, &mut server);
                pass(&mut server, &mut client);
            }
            pass(&mut client, &mut server);
            assert_held(&mut run, "1 connection with a request that looks unanswered");
            pass(&mut server, &mut client);
            run.finish().assert_ends(7, &[QUIET_BUT_OPEN]);
        }
    }
}

#[test]
fn a_request_whose_client_has_finished_sending_holds_the_stop() {
    let (_sandbox, mut run) = serve(BY_TRAFFIC);
    let (mut client, mut server) = connection(&TcpListener::bind("127.0.0.1:8080").unwrap());
    pass(&mut client, &mut server);
    client.shutdown(Shutdown::Write).unwrap();
    assert_held(&mut run, "unanswered");
    drop(server);
    run.finish().assert_ends(7, &["port 8080 is idle"]);
}

#[test]
fn a_connection_that_waits_to_be_accepted_holds_the_stop() {
    let (_sandbox, mut run) = serve(BY_TRAFFIC);
    let listener = TcpListener::bind("127.0.0.1:8080").unwrap();
    let _client = TcpStream::connect("127.0.0.1:8080").unwrap();
    assert_held(&mut run, "not yet accepted");
    let _server = listener.accept().unwrap();
    run.finish().assert_ends(7, &[QUIET_BUT_OPEN]);
}

#[test]
fn a_reply_that_the_client_has_not_taken_holds_the_stop() {
    let (_sandbox, mut run) = serve(BY_TRAFFIC);
    let (mut client, mut server) = connection(&TcpListener::bind("127.0.0.1:8080").unwrap());
    server.set_nonblocking(true).unwrap();
    while server.write(&[0; 65536]).is_ok() {}
    drop(server);
    assert_held(&mut run, "still being sent");
    std::io::copy(&mut client, &mut std::io::sink()).unwrap();
    run.finish().assert_ends(7, &["port 8080 is idle"]);
}

#[test]
fn quiet_keep_alive_connections_and_a_busy_neighbour_do_not_hold_the_stop() {
    let (_sandbox, mut run) = serve(BY_TRAFFIC);
    let (listener, neighbour) =
        (TcpListener::bind("127.0.0.1:8080").unwrap(), TcpListener::bind("127.0.0.1:9090").unwrap());
    let (_never_used, (mut client, mut server)) = (connection(&listener), connection(&listener));
    pass(&mut client, &mut server);
    pass(&mut server, &mut client);
    run.signal(libc::SIGTERM);
    eventually("the end", || {
        (0..50).for_each(|_| drop(connection(&neighbour)));
        (!run.is_running()).then_some(())
    });
    run.finish().assert_ends(7, &[QUIET_BUT_OPEN]);
}

#[test]
fn a_pooled_connection_whose_sparse_requests_were_answered_at_once_does_not_hold_the_stop() {
    let (_sandbox, mut run) = serve(&format!("{BY_TRAFFIC} --delay 1"));
    let listener = TcpListener::bind("127.0.0.1:8080").unwrap();
    let exchange = |(client, server): &mut (TcpStream, TcpStream), reply_after| {
        std::thread::sleep(Duration::from_millis(120));
        pass(client, server);
        std::thread::sleep(Duration::from_millis(reply_after));
        pass(server, client);
    };
    // One has had only fast replies. The other has had a slow one, and is used again during the delay.
    let (mut fast, mut mixed) = (connection(&listener), connection(&listener));
    (0..4).for_each(|_| exchange(&mut fast, 0));
    [0, 100, 0, 0].into_iter().for_each(|reply_after| exchange(&mut mixed, reply_after));
    run.signal(libc::SIGTERM);
    run.wait_for("still serving");
    (0..2).for_each(|_| exchange(&mut mixed, 0));
    run.finish().assert_ends(7, &[QUIET_BUT_OPEN]);
}

#[test]
fn a_stream_of_very_short_connections_holds_the_stop() {
    let (_sandbox, mut run) = serve("--port 8080 --idle 1.5 --deadline 200");
    let listener = TcpListener::bind("127.0.0.1:8080").unwrap();
    run.signal(libc::SIGTERM);
    for _ in 0..30 {
        drop(connection(&listener));
        std::thread::sleep(Duration::from_millis(100));
    }
    assert_eq!(run.so_far().events, "app ready\n");
    run.finish().assert_ends(7, &["port 8080 is idle"]);
}

#[test]
fn by_default_any_open_connection_holds_the_stop() {
    let (_sandbox, mut run) = serve(PATIENT);
    let quiet = connection(&TcpListener::bind("127.0.0.1:8080").unwrap());
    assert_held(&mut run, "1 connection still open");
    drop(quiet);
    run.finish().assert_ends(7, &["port 8080 is idle"]);
}

#[test]
fn a_port_that_stays_busy_is_given_up_at_signal_by() {
    let (_sandbox, run) = serve(&format!("{PATIENT} --signal-by 1"));
    let (mut client, mut server) = connection(&TcpListener::bind("127.0.0.1:8080").unwrap());
    pass(&mut client, &mut server);
    run.stop().assert_ends(7, &["signalling the app while port 8080 is busy: 1 connection"]);
}

/// When the signal stage began, by drainit's own clock, with a connection that never closes.
fn signalled_after(command: &str) -> (i32, u64) {
    private_network();
    let sandbox = Sandbox::new();
    let _open = connection(&TcpListener::bind("127.0.0.1:8080").unwrap());
    let outcome = sandbox.serve(&format!("drainit -v --log-format json --port 8080 {command}")).stop();
    let signal = outcome.json().into_iter().find(|line| line["event"] == "signal").unwrap();
    (outcome.code, signal["ms"].as_u64().unwrap())
}

#[test]
fn an_app_with_no_handler_serves_until_just_before_the_deadline() {
    for command in ["sh -c 'echo sh ready; exec sleep 60'", "sh -c 'echo sh ready; sleep 60; true'"] {
        let (code, ms) = signalled_after(command);
        assert!(code == 143 && ms >= 8000, "{command}: exit {code}, signalled after {ms} ms");
    }
}

#[test]
fn an_app_with_a_handler_keeps_a_third_of_the_time() {
    let (code, ms) = signalled_after("app 0");
    assert!(code == 7 && (6000..8000).contains(&ms), "exit {code}, signalled after {ms} ms");
}

#[test]
fn a_long_delay_leaves_time_for_the_port() {
    let (_sandbox, mut run) = serve("--delay 6 --port 8080");
    let (mut client, mut server) = connection(&TcpListener::bind("127.0.0.1:8080").unwrap());
    pass(&mut client, &mut server);
    run.signal(libc::SIGTERM);
    run.wait_for("waiting for port 8080");
    assert_eq!(run.so_far().events, "app ready\n");
    pass(&mut server, &mut client);
    drop((client, server));
    assert_eq!(run.finish().code, 7);
}

#[test]
fn each_of_two_ports_holds_the_stop() {
    for last in [0, 1] {
        let (_sandbox, mut run) = serve(&format!("{PATIENT} --port 8082"));
        let listeners = [8080, 8082].map(|port| TcpListener::bind(("127.0.0.1", port)).unwrap());
        let [closed_last, closed_first] = [last, 1 - last].map(|index| connection(&listeners[index]));
        assert_held(&mut run, "still open");
        drop(closed_first);
        assert_held(&mut run, "still open");
        drop(closed_last);
        assert_eq!(run.finish().code, 7);
    }
}

#[test]
fn readiness_needs_every_port_to_listen() {
    for options in ["--port 8080 --port 8082", "--port 8082 --port 8080"] {
        let (_sandbox, _run) = serve(&format!("--ready 8081 {options}"));
        let _first = TcpListener::bind("127.0.0.1:8080").unwrap();
        assert!(ask(GET).starts_with("HTTP/1.1 503 "), "{options}");
        let _second = TcpListener::bind("127.0.0.1:8082").unwrap();
        assert!(ask(GET).starts_with("HTTP/1.1 200 "), "{options}");
    }
}

#[test]
fn a_port_that_nothing_listens_on_is_pointed_out() {
    serve(PATIENT).1.stop().assert_ends(7, &["nothing listens on port 8080"]);
}

/// drainit under a tracer that fails each socket after its listener's, and the way to signal it.
fn without_sock_diag(sandbox: &Sandbox, first: &str, options: &str) -> (Run, impl Fn() + use<>) {
    let strace = "strace -o /dev/null -e inject=socket:error=EPROTONOSUPPORT:when=2+";
    let script = format!("exec {strace} sh -c '{first} exec drainit -v --ready 8081 {options} app 0'");
    let run = Run::start(&mut sandbox.privileged_pid1(&["sh", "-c", &script]));
    run.wait_until("the app", |said| said.events == "app ready\n");
    let drainit = support::stress::tiny::children(run.pid())[0];
    (run, move || assert!(support::sys::kill(drainit, libc::SIGTERM)))
}

#[test]
fn without_sock_diag_readiness_and_the_drain_go_by_proc_net() {
    for address in ["127.0.0.1:8080", "[::1]:8080"] {
        private_network();
        let sandbox = Sandbox::new();
        let (run, stop) = without_sock_diag(&sandbox, "", "--port 8080 --deadline 200 --wait-for idle");
        assert!(ask(GET).ends_with("starting\n"));
        let listener = TcpListener::bind(address).unwrap();
        assert!(ask(GET).ends_with("serving\n"));

        // A request that has been read looks like none there, so even `idle` waits for its connection.
        let (mut client, mut server) = connection(&listener);
        pass(&mut client, &mut server);
        stop();
        run.wait_for("1 connection still open");
        drop((server, client));
        for _ in 0..15 {
            let (client, server) = connection(&listener);
            drop((server, client));
            std::thread::sleep(Duration::from_millis(100));
        }
        assert_eq!(run.so_far().events, "app ready\n");
        run.finish().assert_ends(7, &["port 8080 is idle"]);
    }
}

#[test]
fn if_the_kernel_will_not_answer_at_all_the_stop_waits_until_signal_by() {
    private_network();
    let sandbox = Sandbox::new();
    let (run, stop) =
        without_sock_diag(&sandbox, "mount -t tmpfs none /proc/$$/net;", &format!("{PATIENT} --signal-by 1"));
    stop();
    let outcome = run.finish();
    outcome.assert_ends(7, &["the kernel won't tell about port 8080"]);
    assert!(outcome.took >= Duration::from_secs(1));
}

#[test]
fn a_rehearsal_waits_for_the_port() {
    let (_sandbox, run) = serve("--rehearse -e 7 --port 8080 --idle .1");
    std::thread::sleep(Duration::from_millis(2500));
    assert_eq!(run.so_far().events, "app ready\n");
    let _listener = TcpListener::bind("127.0.0.1:8080").unwrap();
    run.finish().assert_ends(0, &["port 8080 is idle", "PASS"]);
}
