//! Host names, in a root that has nothing but drainit and the two files that an engine adds.

use super::server::Server;
use std::process::Command;
use support::{Run, Sandbox, drainit, output, private_network};

const DNSMASQ: &str = "exec dnsmasq --no-daemon --conf-file= --no-resolv --no-hosts --local=/#/ \
    --listen-address=127.0.0.53 --bind-interfaces --host-record=consul.svc.test,127.0.0.2 \
    --host-record=six.test,::1 --host-record=six.test.svc.test,127.0.0.9 --cname=alias.svc.test,consul.svc.test";

/// The only program there is drainit, so that is COMMAND too.
fn run_in_an_empty_root(sandbox: &Sandbox, hook: &str) -> Run {
    // ldd lists nothing for the static binary.
    let listing = String::from_utf8(Command::new("ldd").arg(drainit()).output().unwrap().stdout).unwrap();
    for library in listing.split_whitespace().filter(|word| word.starts_with('/')) {
        output(Command::new("install").arg("-D").arg(library).arg(sandbox.path(&library[1..])));
    }
    sandbox.start(&["chroot", ".", "/bin/drainit", "-v", "--post-stop", hook, "/bin/drainit", "--version"])
}

#[test]
fn a_name_comes_from_the_hosts_file_or_from_dns() {
    private_network();
    let sandbox = Sandbox::new();
    let dns = sandbox.shell(DNSMASQ);
    dns.wait_for("started");
    sandbox.write("etc/hosts", "127.0.0.9 other # db\n::1\tdb\n127.0.0.3 db.internal DB\n");
    // Nothing listens at the first name server.
    let settings = "nameserver 127.0.0.52\nnameserver 127.0.0.53\nsearch pod.test svc.test\n";
    for (host, options, address) in [
        ("db", "", "127.0.0.3"),
        ("localhost", "", "127.0.0.1"),
        ("consul", "", "127.0.0.2"),
        ("alias.svc.test.", "", "127.0.0.2"),
        ("six.test", "", "[::1]"),
        ("six.test", "options ndots:5", "127.0.0.9"),
    ] {
        sandbox.write("etc/resolv.conf", [settings, options].concat());
        let server = Server::on(&format!("{address}:80"));
        let run = run_in_an_empty_root(&sandbox, &format!("PUT http://{host}/bye"));
        assert!(server.next().reply(200).starts_with(&format!("PUT /bye HTTP/1.1\r\nHost: {host}\r\n")));
        run.finish().assert_ends(0, &["the post-stop hook got HTTP status 200"]);
    }
    let unknown = run_in_an_empty_root(&sandbox, "http://nobody").finish();
    unknown.assert_ends(0, &["the post-stop hook found no address for its host"]);
}

#[test]
fn a_silent_name_server_costs_only_the_hook() {
    private_network();
    let sandbox = Sandbox::new();
    let _silent = std::net::UdpSocket::bind("127.0.0.53:53").unwrap();
    sandbox.write("resolv.conf", "nameserver 127.0.0.53\n");
    let script = "mount --bind resolv.conf /etc/resolv.conf && \
        exec drainit --signal-by .5 --pre-stop http://registry.test app 0";
    let run = Run::start(&mut sandbox.privileged_pid1(&["sh", "-c", script]));
    run.wait_for("app ready");
    run.stop().assert_ends(7, &["the pre-stop hook was killed after"]);
}
