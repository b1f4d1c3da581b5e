//! A host's addresses, from /etc/hosts or else from DNS. musl's resolver would add 27 kB to the binary.

use super::dns;
use crate::sys::{clock, files, inet};
use nix::fcntl::OFlag;
use nix::poll::{PollFd, PollFlags, poll};
use nix::unistd;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::AsFd;

/// How many times each name server is asked, and how long each answer may take.
const TRIES: usize = 3;
const PATIENCE_MS: u16 = 1000;

pub fn addresses(host: &str) -> Vec<IpAddr> {
    if let Ok(address) = host.parse() {
        return vec![address];
    }
    let (name, mut found) = (host.strip_suffix('.').unwrap_or(host), Vec::new());
    each_line("/etc/hosts", &mut |address, names| {
        if names.iter().any(|known| known.eq_ignore_ascii_case(name)) {
            found.extend(address.parse::<IpAddr>());
        }
    });
    match found.is_empty() {
        false => found,
        true if name.eq_ignore_ascii_case("localhost") => {
            vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]
        }
        true => from_dns(host),
    }
}

/// Gives the first word of each line, and its other words up to a comment.
fn each_line(path: &str, take: &mut dyn FnMut(&str, &[&str])) {
    let Ok(file) = files::open(path, OFlag::O_RDONLY) else { return };
    let (mut text, mut buffer) = (Vec::new(), [0; 4096]);
    while let Ok(length @ 1..) = unistd::read(&file, &mut buffer) {
        text.extend_from_slice(&buffer[..length]);
    }
    for line in String::from_utf8_lossy(&text).split('\n') {
        let words: Vec<_> = line.split('#').next().unwrap_or_default().split_ascii_whitespace().collect();
        if let [first, others @ ..] = &words[..] {
            take(first, others);
        }
    }
}

/// As resolv.conf(5) has it: a name with fewer dots than `ndots` is tried in the search domains first.
fn from_dns(host: &str) -> Vec<IpAddr> {
    let (mut servers, mut names, mut ndots) = (Vec::new(), Vec::new(), 1u8);
    each_line("/etc/resolv.conf", &mut |key, values| {
        if key == "search" || key == "domain" {
            names.clear();
        }
        for value in values {
            match key {
                "nameserver" => servers.extend(value.parse::<IpAddr>()),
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
        let mut found = Vec::new();
        for kind in [dns::IPV4, dns::IPV6] {
            let mut tries = servers.iter().cycle().take(TRIES * servers.len());
            match tries.find_map(|&server| ask(server, name, kind)) {
                Some(addresses) => found.extend(addresses),
                // The next domain may have another host of that name, so silence is not taken for "no".
                None => return found,
            }
        }
        if !found.is_empty() {
            return found;
        }
    }
    Vec::new()
}

fn ask(server: IpAddr, name: &str, kind: u8) -> Option<Vec<IpAddr>> {
    // The kernel picks the socket's port at random, and drops what comes from another address.
    let socket = inet::datagrams_to(SocketAddr::new(server, 53)).ok()?;
    let question = dns::question(clock::now().subsec_nanos() as u16, name, kind);
    unistd::write(&socket, &question).ok()?;
    poll(&mut [PollFd::new(socket.as_fd(), PollFlags::POLLIN)], PATIENCE_MS).ok()?;
    let mut answer = [0; 1500];
    let length = unistd::read(&socket, &mut answer).ok()?;
    dns::addresses(&question, &answer[..length])
}
