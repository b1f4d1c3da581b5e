//! The tables of sockets in /proc/net.

use super::files::{self, number};
use crate::facts::connection::{TcpSocket, UnixSocket};
use nix::fcntl::OFlag;
use std::net::{IpAddr, SocketAddr};

/// Listeners come first, so on a very busy machine it is connections that are missed.
const MOST_BYTES: usize = 4 << 20;

/// Of both families. `None` if not even IPv4's can be read.
pub fn tcp() -> Option<Vec<TcpSocket>> {
    let mut sockets = rows("/proc/net/tcp", parse_tcp)?;
    sockets.extend(rows("/proc/net/tcp6", parse_tcp).unwrap_or_default());
    Some(sockets)
}

pub fn unix() -> Option<Vec<UnixSocket>> {
    rows("/proc/net/unix", parse_unix)
}

fn rows<T>(path: &str, parse: fn(&[u8]) -> Option<T>) -> Option<Vec<T>> {
    let mut rows = Vec::new();
    for_each_line(path, &mut |line| {
        let row = rows.try_reserve(1).ok().and_then(|()| parse(line));
        rows.extend(row)
    })?;
    Some(rows)
}

/// The kernel gives whole lines, a page's worth at a time.
fn for_each_line(path: &str, take: &mut dyn FnMut(&[u8])) -> Option<()> {
    let (file, mut page) = (files::open(path, OFlag::O_RDONLY).ok()?, vec![0; 65536]);
    let mut total = 0;
    while let Ok(length @ 1..) = nix::unistd::read(&file, &mut page)
        && total < MOST_BYTES
    {
        total += length;
        page[..length].split(|&byte| byte == b'\n').for_each(&mut *take);
    }
    Some(())
}

fn columns<'a>(line: &'a [u8], separators: &[u8]) -> Vec<&'a [u8]> {
    line.split(|byte| separators.contains(byte)).filter(|word| !word.is_empty()).collect()
}

pub fn parse_tcp(line: &[u8]) -> Option<TcpSocket> {
    let columns = columns(line, b" :");
    let column = |at: usize, radix| number(columns.get(at)?, radix);
    let address = |at: usize| Some(SocketAddr::new(ip(columns.get(at)?)?, column(at + 1, 16)? as u16));
    Some(TcpSocket {
        local: address(1)?,
        remote: address(3)?,
        state: column(5, 16)? as u8,
        unsent: column(6, 16)? as u32,
        unread: column(7, 16)? as u32,
        user: column(11, 10)? as u32,
        inode: column(13, 10)?,
    })
}

/// Each four bytes are printed as a number in the CPU's order.
fn ip(digits: &[u8]) -> Option<IpAddr> {
    let mut bytes = [0; 16];
    for (to, word) in bytes.chunks_mut(4).zip(digits.chunks(8)) {
        to.copy_from_slice(&(number(word, 16)? as u32).to_ne_bytes());
    }
    Some(if digits.len() == 8 { [bytes[0], bytes[1], bytes[2], bytes[3]].into() } else { bytes.into() })
}

pub fn parse_unix(line: &[u8]) -> Option<UnixSocket> {
    const ACCEPTS: u64 = 1 << 16;
    let columns = columns(line, b" ");
    let (flags, inode) = (number(columns.get(3)?, 16)?, number(columns.get(6)?, 10)?);
    Some(UnixSocket { inode, is_listener: flags & ACCEPTS != 0, path: columns.get(7)?.to_vec() })
}
