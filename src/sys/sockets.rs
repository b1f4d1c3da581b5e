//! The kernel's view of one TCP port, from `sock_diag`. It needs no privileges.
//! gVisor has no `sock_diag`, and SELinux may refuse it. /proc/net then tells part of the same.
//! The layouts are those of linux/inet_diag.h and linux/tcp.h.

use super::net_tables;
use crate::facts::connection::{Connection, Traffic};
use nix::errno::Errno;
use nix::sys::socket::{self, AddressFamily, MsgFlags, NetlinkAddr, SockFlag, SockProtocol, SockType};
use std::os::fd::{AsRawFd, OwnedFd};

const ESTABLISHED: u8 = 1;
const SYN_RECV: u8 = 3;
const TIME_WAIT: u8 = 6;
const CLOSE: u8 = 7;
const CLOSE_WAIT: u8 = 8;
const LISTEN: u8 = 10;
/// All that a connection passes through while it can still carry data.
const LIVE_STATES: u32 = 0xffe & !(1 << TIME_WAIT | 1 << CLOSE);

const HEADER: usize = 16;
const SOCK_DIAG_BY_FAMILY: u16 = 20;
const INET_DIAG_INFO: u16 = 2;
/// The groups that report each IPv4 and IPv6 TCP socket as it is destroyed.
const DESTROY_GROUPS: u32 = 1 << 0 | 1 << 2;

pub fn is_listening(port: u16) -> nix::Result<bool> {
    let traffic = dump(port, 1 << LISTEN).or_else(|errno| from_tables(port, &mut Vec::new()).ok_or(errno));
    traffic.map(|traffic| traffic.listening)
}

/// Also sees the connections that open and close between two checks.
pub struct PortWatch {
    port: u16,
    closings: Option<OwnedFd>,
    /// The clients' ports in TIME_WAIT, at the last look at /proc/net.
    closed: Vec<u64>,
}

impl PortWatch {
    pub fn new(port: u16) -> PortWatch {
        PortWatch { port, closings: None, closed: Vec::new() }
    }

    pub fn check(&mut self) -> nix::Result<Traffic> {
        self.ask().or_else(|errno| from_tables(self.port, &mut self.closed).ok_or(errno))
    }

    fn ask(&mut self) -> nix::Result<Traffic> {
        let closings = match &self.closings {
            Some(closings) => closings,
            None => self.closings.insert(closings(self.port)?),
        };
        let mut traffic = dump(self.port, LIVE_STATES)?;
        // The queue holds a few hundred notices. An overflow is an error, and means the same as they do.
        for _ in 0..4096 {
            match socket::recv(closings.as_raw_fd(), &mut [0], MsgFlags::MSG_DONTWAIT) {
                Err(Errno::EAGAIN) => break,
                _ => traffic.closed_lately = true,
            }
        }
        Ok(traffic)
    }
}

/// A connection that came and went between two looks shows only if the app closed it first, by its TIME_WAIT.
/// `closed` has a bit for each client's port that was in that state.
fn from_tables(port: u16, closed: &mut Vec<u64>) -> Option<Traffic> {
    let sockets = net_tables::tcp()?;
    let before = std::mem::replace(closed, vec![0; (1 << 16) / 64]);
    let mut traffic = Traffic { is_coarse: true, ..Traffic::default() };
    for socket in sockets.iter().filter(|socket| socket.local.port() == port) {
        let (word, bit) = (usize::from(socket.remote.port() / 64), 1 << (socket.remote.port() % 64));
        if socket.state == TIME_WAIT {
            closed[word] |= bit;
            traffic.closed_lately |= before.get(word).is_some_and(|known| known & bit == 0);
        } else if let Some(queues) = queues(socket.state, socket.unread, socket.unsent, &mut traffic) {
            let ageless = Connection { since_received: u32::MAX, since_sent: u32::MAX, ..queues };
            traffic.connections.push(Connection { id: socket.inode, ..ageless });
        }
    }
    Some(traffic)
}

/// What a socket's state and queues tell: of a connection, or else of the port.
fn queues(state: u8, unread: u32, unsent: u32, traffic: &mut Traffic) -> Option<Connection> {
    if state == LISTEN || state == SYN_RECV {
        traffic.listening |= state == LISTEN;
        traffic.unaccepted = traffic.unaccepted.saturating_add(if state == LISTEN { unread } else { 1 });
        return None;
    }
    let open = matches!(state, ESTABLISHED | CLOSE_WAIT);
    Some(Connection {
        open,
        // A FIN counts as a byte in either queue.
        unread: unread.saturating_sub((state == CLOSE_WAIT).into()),
        unsent: unsent.saturating_sub((!open).into()),
        ..Connection::default()
    })
}

fn closings(port: u16) -> nix::Result<OwnedFd> {
    let closings = diag_socket()?;
    keep_only_port(&closings, port)?;
    socket::bind(closings.as_raw_fd(), &NetlinkAddr::new(0, DESTROY_GROUPS))?;
    Ok(closings)
}

fn diag_socket() -> nix::Result<OwnedFd> {
    socket::socket(
        AddressFamily::Netlink,
        SockType::Datagram,
        SockFlag::SOCK_CLOEXEC,
        SockProtocol::NetlinkSockDiag,
    )
}

/// Has the kernel drop the notices of other ports, so that a busy neighbour can't hold the stop.
fn keep_only_port(socket: &OwnedFd, port: u16) -> nix::Result<()> {
    use libc::{BPF_ABS, BPF_H, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET};
    let step = |code: u32, jf, k| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = [
        step(BPF_LD | BPF_H | BPF_ABS, 0, HEADER as u32 + 4),
        step(BPF_JMP | BPF_JEQ, 1, port.into()),
        step(BPF_RET, 0, HEADER as u32),
        step(BPF_RET, 0, 0),
    ];
    let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // SAFETY: the program is valid for the call, which copies it.
    let attached = unsafe {
        let (value, size) = ((&raw const filter).cast(), size_of_val(&filter) as libc::socklen_t);
        libc::setsockopt(socket.as_raw_fd(), libc::SOL_SOCKET, libc::SO_ATTACH_FILTER, value, size)
    };
    Errno::result(attached).map(drop)
}

fn dump(port: u16, states: u32) -> nix::Result<Traffic> {
    let socket = diag_socket()?;
    let mut traffic = Traffic::default();
    let mut buffer = vec![0; 8192];
    for family in [libc::AF_INET, libc::AF_INET6] {
        let mut request = [0; 72];
        let mut put = |at: usize, bytes: &[u8]| request[at..at + bytes.len()].copy_from_slice(bytes);
        put(0, &72u32.to_ne_bytes());
        put(4, &SOCK_DIAG_BY_FAMILY.to_ne_bytes());
        put(6, &((libc::NLM_F_REQUEST | libc::NLM_F_DUMP) as u16).to_ne_bytes());
        put(HEADER, &[family as u8, libc::IPPROTO_TCP as u8, 1 << (INET_DIAG_INFO - 1)]);
        put(HEADER + 4, &states.to_ne_bytes());
        put(HEADER + 8, &port.to_be_bytes());
        socket::send(socket.as_raw_fd(), &request, MsgFlags::empty())?;
        // The kernel writes each part of the answer as the last is read, so none needs waiting for.
        while {
            let length = socket::recv(socket.as_raw_fd(), &mut buffer, MsgFlags::MSG_DONTWAIT)?;
            !parse(&buffer[..length], port, &mut traffic)?
        } {}
    }
    Ok(traffic)
}

fn bytes<const N: usize>(from: &[u8], at: usize) -> Option<[u8; N]> {
    from.get(at..)?.first_chunk().copied()
}

fn word(from: &[u8], at: usize) -> Option<u32> {
    bytes(from, at).map(u32::from_ne_bytes)
}

/// Adds one part of an answer to `traffic`. Returns whether it was the last.
pub fn parse(mut part: &[u8], port: u16, traffic: &mut Traffic) -> nix::Result<bool> {
    while !part.is_empty() {
        let length = word(part, 0).ok_or(Errno::EBADMSG)? as usize;
        let body = part.get(HEADER..length).ok_or(Errno::EBADMSG)?;
        match bytes(part, 4).map_or(0, u16::from_ne_bytes).into() {
            libc::NLMSG_DONE | libc::NLMSG_ERROR => {
                let error = word(body, 0).unwrap_or(0) as i32;
                return if error < 0 { Err(Errno::from_raw(error.wrapping_neg())) } else { Ok(true) };
            }
            _ if bytes(body, 4) != Some(port.to_be_bytes()) => {}
            _ => {
                traffic.connections.try_reserve(1).map_err(|_| Errno::ENOMEM)?;
                add_socket(body, traffic).ok_or(Errno::EBADMSG)?;
            }
        }
        part = part.get(length.next_multiple_of(4)..).unwrap_or_default();
    }
    Ok(false)
}

fn add_socket(message: &[u8], traffic: &mut Traffic) -> Option<()> {
    let Some(queues) = queues(*message.get(1)?, word(message, 56)?, word(message, 60)?, traffic) else {
        return Some(());
    };
    match tcp_info(message.get(72..)?) {
        // The app has closed it, and the kernel keeps only a stub.
        None if !queues.open => {}
        info => traffic.connections.push(Connection {
            id: u64::from_ne_bytes(bytes(message, 44)?),
            held_back: word(info?, 144)?.min(queues.unsent),
            since_sent: word(info?, 44)?,
            since_received: word(info?, 52)?,
            since_ack: word(info?, 56)?,
            // Linux before 4.6 does not have these, which makes the whole answer unusable.
            segments_in: word(info?, 152)?,
            segments_out: word(info?, 156)?,
            bare_acks_in: word(info?, 140)?.wrapping_sub(word(info?, 152)?),
            bare_acks_out: word(info?, 136)?.wrapping_sub(word(info?, 156)?),
            ..queues
        }),
    }
    Some(())
}

fn tcp_info(mut attributes: &[u8]) -> Option<&[u8]> {
    loop {
        let length = usize::from(u16::from_ne_bytes(bytes(attributes, 0)?));
        let value = attributes.get(4..length)?;
        if bytes(attributes, 2) == Some(INET_DIAG_INFO.to_ne_bytes()) {
            return Some(value);
        }
        attributes = attributes.get(length.next_multiple_of(4)..)?;
    }
}
