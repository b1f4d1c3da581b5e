//! What only looks like a hook or a wrong request is not taken for one.

use support::Sandbox;

#[test]
fn an_inherited_mark_does_not_make_the_app_a_hook() {
    Sandbox::new().serve("env DRAINIT_HOOK=1 drainit --pre-stop true app 0").stop().assert_clean_stop();
}

#[test]
fn a_hooks_mark_is_found_in_a_large_environment() {
    let hook = "setsid env -i BIG=$BIG DRAINIT_HOOK=$DRAINIT_HOOK $(which app) 60000 >out & until grep -qs ready out; do :; done";
    let line = format!("env BIG={} drainit --deadline 50 --pre-stop '{hook}' app 0", "x".repeat(50_000));
    Sandbox::new().serve(&line).stop().assert_ends(7, &["which a hook left running"]);
}

#[test]
fn a_hook_with_no_interpreter_line_runs_in_the_shell() {
    let sandbox = Sandbox::new();
    sandbox.script("hook", "echo bye $1\n");
    assert_eq!(sandbox.run(&["drainit", "--post-stop", "./hook now", "true"]).stdout, "bye now\n");
}

#[test]
fn a_readiness_request_may_follow_empty_lines() {
    let ask = r#"exec 3<>/dev/tcp/127.0.0.1/8081; printf "$0GET / HTTP/1.1\r\n\r\n" >&3; head -1 <&3"#;
    for before in [r"\r\n", r"\n", r"\r\n\r\n"] {
        let in_own_network = ["unshare", "--net", "sh", "-c", r#"ip link set lo up; exec "$@""#, "sh"];
        let argv = [&in_own_network[..], &["drainit", "--ready", "8081", "bash", "-c", ask, before]].concat();
        let sandbox = Sandbox::new();
        let outcome = support::Run::start(&mut sandbox.privileged_pid1(&argv)).finish();
        assert_eq!(outcome.stdout, "HTTP/1.1 200 OK\r\n", "{outcome:#?}");
    }
}
