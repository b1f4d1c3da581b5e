//! `--probe`: a HEALTHCHECK for images that have no curl.

use super::health::{self, Check};
use crate::facts::Time;
use crate::facts::http::{Reply, Request};
use crate::report::words::reason;
use anyhow::{Result, anyhow, bail, ensure};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::time::Duration;

/// The endpoint may be waiting for `--health`.
const PATIENCE: Duration = health::PATIENCE.saturating_add(Duration::from_secs(1));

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
    let mut reply = Vec::new();
    let exchange = |reply: &mut Vec<u8>| -> io::Result<usize> {
        let mut stream = TcpStream::connect_timeout(&address, PATIENCE)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.write_all(b"GET / HTTP/1.0\r\n\r\n")?;
        stream.take(256).read_to_end(reply)
    };
    exchange(&mut reply).map_err(|error| {
        let errno = error.raw_os_error().map(Errno::from_raw).filter(|&errno| errno != Errno::EAGAIN);
        anyhow!("no answer from port {port}: {}", reason(errno.unwrap_or(Errno::ETIMEDOUT)))
    })?;
    match &reply[..] {
        [b'H', b'T', b'T', b'P', _, _, _, _, b' ', b'2', b'0', b'0', ..] => Ok(()),
        reply if reply.ends_with(b"starting\n") => bail!("not ready: starting"),
        reply if reply.ends_with(b"failing\n") => bail!("not ready: failing"),
        reply if reply.ends_with(b"stopping\n") => bail!("not ready: stopping"),
        _ => bail!("not ready: what answers on port {port} is not drainit"),
    }
}
