//! `--probe`: a HEALTHCHECK for images that have no curl.

use super::health::{self, Check};
use crate::facts::Time;
use crate::facts::http::{Reply, Request};
use crate::report::words::reason;
use crate::sys::inet::Link;
use anyhow::{Result, anyhow, bail, ensure};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::socket::SockType;
use std::net::{Ipv4Addr, SocketAddr};

/// The endpoint may be waiting for `--health`.
const PATIENCE_MS: i32 = health::PATIENCE.as_millis() as i32 + 1000;

pub enum Whom {
    Endpoint(SocketAddr),
    App(Request),
}

pub fn ask(whom: Whom) -> Result<()> {
    let reply = match whom {
        Whom::Endpoint(address) => return ask_endpoint(address),
        Whom::App(request) => Check::start(&request, Time::ZERO).map_or_else(|failure| failure, wait_for),
    };
    ensure!(reply.is_success(), "not ready: the health check {reply}");
    Ok(())
}

fn wait_for(check: Check) -> Reply {
    let patience = PollTimeout::try_from(health::PATIENCE).unwrap_or(PollTimeout::ZERO);
    let _ = poll(&mut [PollFd::new(check.descriptor(), PollFlags::POLLIN)], patience);
    check.reply(check.until).unwrap_or(Reply::NotHttp)
}

fn ask_endpoint(mut address: SocketAddr) -> Result<()> {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let port = address.port();
    let mut buffer = [0; 256];
    // The endpoint sends its reply in one piece.
    let length = Link::connect(address, SockType::Stream, PATIENCE_MS)
        .and_then(|link| link.send(b"GET / HTTP/1.0\r\n\r\n").and_then(|()| link.receive(&mut buffer)))
        .map_err(|errno| anyhow!("no answer from port {port}: {}", reason(errno)))?;
    let reply = &buffer[..length];
    if let [b'H', b'T', b'T', b'P', _, _, _, _, b' ', b'2', b'0', b'0', ..] = reply {
        return Ok(());
    }
    let is_its_body = |state: &&str| reply.trim_ascii_end().ends_with(state.as_bytes());
    match ["starting", "failing", "stopping"].into_iter().find(is_its_body) {
        Some(state) => bail!("not ready: {state}"),
        None => bail!("not ready: what answers on port {port} is not drainit"),
    }
}
