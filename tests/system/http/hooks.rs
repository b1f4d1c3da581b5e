//! `--pre-stop` and `--post-stop` as requests.

use super::server::{Call, Server};
use serde_json::json;
use std::io::Write;
use support::{Outcome, Sandbox, private_network};

const SECRETS: &str = "http://127.0.0.1:9000/s3cret?key=$KEY -H 'Authorization: s3cret $KEY'";

/// Stops an app whose pre-stop hook has secrets, and checks that the app drained and that none was logged.
#[track_caller]
fn stop_with(options: &[&str], act: impl FnOnce(Call)) -> Outcome {
    private_network();
    let (sandbox, server) = (Sandbox::new(), Server::on("127.0.0.1:9000"));
    let init = ["env", "KEY=s3cret", "drainit", "-vv", "--deadline", "100", "--pre-stop", SECRETS];
    let mut run = sandbox.start(&[&init, options, &["app", "0"]].concat());
    run.wait_until("the app", |said| said.events == "app ready\n");
    run.signal(libc::SIGTERM);
    act(server.next());
    let outcome = run.finish();
    assert!(outcome.events.ends_with("app done\n") && !outcome.stderr.contains("s3cret"), "{outcome:#?}");
    outcome
}

#[test]
fn the_app_serves_until_the_reply_and_a_clean_stop_is_silent() {
    private_network();
    let (sandbox, server) = (Sandbox::new(), Server::on("127.0.0.1:9000"));
    let mut run = sandbox.serve("drainit --deadline 100 --pre-stop 'DELETE http://localhost:9000/me' app 0");
    run.signal(libc::SIGTERM);
    let call = server.next();
    run.settle();
    assert_eq!(run.so_far().events, "app ready\n");
    assert!(call.reply(204).starts_with("DELETE /me HTTP/1.1\r\nHost: localhost:9000\r\n"));
    run.finish().assert_clean_stop();
}

#[test]
fn a_status_other_than_2xx_is_a_failure() {
    for (status, state) in [(200, "done"), (299, "done"), (302, "failed"), (404, "failed"), (503, "failed")] {
        let lines = stop_with(&["--log-format", "json"], |call| _ = call.reply(status)).json();
        let result = json!([{ "event": "hook", "hook": "pre-stop", "state": state, "status": status }]);
        assert_eq!(lines.last().unwrap()["hooks"], result);
        assert_eq!(lines.iter().any(|line| line["level"] == "warning"), state == "failed");
    }
}

#[test]
fn an_interim_reply_is_passed_over_and_what_is_not_http_fails() {
    for (reply, said) in [
        ("HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.0 500\r\n\r\n", "hook got HTTP status 500"),
        ("-ERR unknown command s3cret\r\n", "hook got no HTTP reply"),
        ("", "hook got no HTTP reply"),
    ] {
        stop_with(&[], |mut call| call.stream.write_all(reply.as_bytes()).unwrap()).assert_ends(7, &[said]);
    }
}

#[test]
fn a_slow_huge_or_endless_reply_costs_only_the_hook() {
    let (soon, huge) = (&["--signal-by", "2"][..], "x".repeat(1 << 16));
    for (options, start, part, pause_ms, said) in [
        (soon, "", "", 100, "hook was killed after"),
        (soon, "HTTP/1.1 100 Continue\r\nX: ", "x", 100, "hook was killed after"),
        (&[], "HTTP/1.1 100 Continue\r\nX: ", &huge, 1, "hook got no HTTP reply"),
        (&[], "HTTP/1.1 200 OK\r\n\r\n", &huge, 1, "hook got HTTP status 200"),
        (&[], "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n", "", 100, "hook got HTTP status 200"),
    ] {
        stop_with(options, |call| call.ramble(start, part.into(), pause_ms)).assert_ends(7, &[said]);
    }
}

#[test]
fn quotes_work_as_people_type_them() {
    private_network();
    let (sandbox, server) = (Sandbox::new(), Server::on("127.0.0.1:80"));
    for hook in [
        "'http://localhost/a?b' -H 'X: y z'",
        "\"GET http://localhost/a?b -H 'X: y z'\"\r",
        " get  \"http://localhost/a?b\"\n  --header \"X:y z\"\n",
    ] {
        let run = sandbox.start(&["env", &format!("DRAINIT_POST_STOP={hook}"), "drainit", "true"]);
        let request = server.next().reply(200);
        assert!(request.starts_with("GET /a?b ") && request.ends_with("\nX: y z\r\n\r\n"), "{request}");
        assert_eq!(run.finish().stderr, "");
    }
}

#[test]
fn a_server_that_is_down_is_a_failure() {
    private_network();
    let outcome = Sandbox::new().serve("drainit --pre-stop http://127.0.0.1:9000 app 0").stop();
    outcome.assert_ends(7, &["the pre-stop hook failed: connection refused"]);
}

#[test]
fn post_stop_can_send_the_exit_code_and_its_cause() {
    private_network();
    let (sandbox, server) = (Sandbox::new(), Server::on("[::1]:9000"));
    let hook = r#"["http://$NODE:9000/$DRAINIT_EXIT_CODE", "-d", "{\"cause\":\"$DRAINIT_EXIT_CAUSE\"}"]"#;
    let run = sandbox.start(&["env", "NODE=::1", "drainit", "--post-stop", hook, "sh", "-c", "exit 3"]);
    let request = server.next().reply(200);
    assert!(
        request.starts_with("POST /3 ") && request.ends_with("\r\n\r\n{\"cause\":\"exited\"}"),
        "{request}"
    );
    let outcome = run.finish();
    assert_eq!((outcome.code, &*outcome.stderr), (3, ""));
}

#[test]
fn a_request_that_can_not_work_is_refused_at_the_start_and_is_not_quoted() {
    private_network();
    let sandbox = Sandbox::new();
    for (text, said) in [
        ("https://localhost/s3cret", "no TLS. Use the server's http:// port, or a hook that runs curl"),
        ("PUT http://localhost/s3cret/$UNSET", "$UNSET is empty or not set"),
        ("http://localhost -H 'Token: pa$s3cret'", "is empty or not set"),
        ("http://localhost -H 'Token: $LINES'", "the header Token has a line break"),
        ("http://me:s3cret@localhost", "Authorization: Basic"),
        ("http://localhost -H 'Token: s3cret", "a quote that is not closed"),
        (r#"http://localhost -d {"key":"s3cret"}"#, "put a JSON body in single quotes"),
        ("PUT localhost/s3cret", "use [METHOD] http://"),
        (r#"["PUT", "http://localhost/s3cret""#, "a JSON array"),
    ] {
        for option in ["--pre-stop", "--post-stop", "--health"] {
            let init = ["env", "LINES=s3cret\r\nAdmin: 1", "drainit", "--ready", "8081", option, text];
            let outcome = sandbox.run(&[&init[..], &["echo", "started"]].concat());
            outcome.assert_ends(125, &[option, said]);
            assert!(outcome.stdout.is_empty() && !outcome.stderr.contains("s3cret"), "{outcome:#?}");
        }
    }
}
