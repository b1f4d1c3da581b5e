//! `--probe`: a HEALTHCHECK for images that have no curl.

use crate::report::words::reason;
use anyhow::{Result, anyhow, bail};
use nix::errno::Errno;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(2);

pub fn ask(mut address: SocketAddr) -> Result<()> {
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
        reply if reply.ends_with(b"stopping\n") => bail!("not ready: stopping"),
        _ => bail!("not ready: what answers on port {port} is not drainit"),
    }
}
