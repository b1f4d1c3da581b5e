//! A host's addresses, from /etc/hosts or else from DNS. musl's resolver would add 27 kB to the binary.

use super::dns;
use crate::sys::clock;
use crate::sys::inet::Link;
use nix::sys::socket::SockType;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

/// How many times each name server is asked, and how long each answer may take.
const TRIES: usize = 3;
const PATIENCE_MS: i32 = 1000;

pub fn addresses(host: &str) -> Vec<IpAddr> {
    if let Ok(address) = host.parse() {
        return vec![address];
    }
    let (name, mut found) = (host.strip_suffix('.').unwrap_or(host), Vec::new());
    each_line("/etc/hosts", &mut |address, names| {
        if names.iter().any(|known| known.eq_ignore_ascii_case(name)) {
            _ = address.parse().map(|address| found.push(address));
        }
    });
    match found.is_empty() {
        false => {}
        true if name.eq_ignore_ascii_case("localhost") => {
            found = vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]
        }
        true => from_dns(host, &mut found),
    }
    found
}

/// Gives the first word of each line, and its other words up to a comment.
fn each_line(path: &str, take: &mut dyn FnMut(&str, &[&str])) {
    let text = std::fs::read(path).unwrap_or_default();
    for line in String::from_utf8_lossy(&text).split('\n') {
        let words: Vec<_> = line.split('#').next().unwrap_or_default().split_ascii_whitespace().collect();
        if let [first, others @ ..] = &words[..] {
            take(first, others);
        }
    }
}

/// As resolv.conf(5) has it: a name with fewer dots than `ndots` is tried in the search domains first.
fn from_dns(host: &str, found: &mut Vec<IpAddr>) {
    let (mut servers, mut names, mut ndots) = (Vec::new(), Vec::new(), 1u8);
    each_line("/etc/resolv.conf", &mut |key, values| {
        if key == "search" || key == "domain" {
            names.clear();
        }
        for value in values {
            match key {
                "nameserver" => _ = value.parse().map(|server| servers.push(server)),
                "search" | "domain" if !host.ends_with('.') => names.push([host, ".", value].concat()),
                "options" => {
                    ndots = value.strip_prefix("ndots:").and_then(|n| n.parse().ok()).unwrap_or(ndots)
                }
                _ => {}
            }
        }
    });
    let dots = host.bytes().filter(|&byte| byte == b'.').count();
    names.insert(if dots < ndots.into() { names.len() } else { 0 }, host.to_owned());
    for name in &names {
        for kind in [dns::IPV4, dns::IPV6] {
            let is_answered = |at| ask(servers[at % servers.len()], name, kind, found).is_some();
            // The next domain may have another host of that name, so silence is not taken for "no".
            if !(0..TRIES * servers.len()).any(is_answered) {
                return;
            }
        }
        if !found.is_empty() {
            return;
        }
    }
}

fn ask(server: IpAddr, name: &str, kind: u8, found: &mut Vec<IpAddr>) -> Option<()> {
    // The kernel picks the socket's port at random, and drops what comes from another address.
    let link = Link::connect(SocketAddr::new(server, 53), SockType::Datagram, PATIENCE_MS).ok()?;
    let (question, mut answer) = (dns::question(clock::now().subsec_nanos() as u16, name, kind), [0; 1500]);
    let length = link.send(&question).and_then(|()| link.receive(&mut answer)).ok()?;
    dns::read_answer(&question, &answer[..length], found)
}
