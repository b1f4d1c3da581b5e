//! The kernel's view of one TCP port, from `sock_diag`. It needs no privileges.
//! The layouts are those of linux/inet_diag.h and linux/tcp.h.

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
    dump(port, 1 << LISTEN).map(|traffic| traffic.listening)
}

/// Also sees the connections that open and close between two checks.
pub struct PortWatch {
    port: u16,
    closings: OwnedFd,
}

impl PortWatch {
    pub fn open(port: u16) -> nix::Result<PortWatch> {
        let closings = diag_socket()?;
        keep_only_port(&closings, port)?;
        socket::bind(closings.as_raw_fd(), &NetlinkAddr::new(0, DESTROY_GROUPS))?;
        Ok(PortWatch { port, closings })
    }

    pub fn check(&self) -> nix::Result<Traffic> {
        let mut traffic = dump(self.port, LIVE_STATES)?;
        // The queue holds a few hundred notices. An overflow is an error, and means the same as they do.
        for _ in 0..4096 {
            match socket::recv(self.closings.as_raw_fd(), &mut [0], MsgFlags::MSG_DONTWAIT) {
                Err(Errno::EAGAIN) => break,
                _ => traffic.closed_lately = true,
            }
        }
        Ok(traffic)
    }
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
    let (state, unread, unsent) = (*message.get(1)?, word(message, 56)?, word(message, 60)?);
    let open = matches!(state, ESTABLISHED | CLOSE_WAIT);
    match (state, tcp_info(message.get(72..)?)) {
        (LISTEN, _) => {
            (traffic.listening, traffic.unaccepted) = (true, traffic.unaccepted.saturating_add(unread))
        }
        (SYN_RECV, _) => traffic.unaccepted = traffic.unaccepted.saturating_add(1),
        // The app has closed it, and the kernel keeps only a stub.
        (_, None) if !open => {}
        (_, info) => traffic.connections.push(Connection {
            id: u64::from_ne_bytes(bytes(message, 44)?),
            open,
            // A FIN counts as a byte in either queue.
            unread: unread.saturating_sub((state == CLOSE_WAIT).into()),
            unsent: unsent.saturating_sub((!open).into()),
            since_sent: word(info?, 44)?,
            since_received: word(info?, 52)?,
            since_ack: word(info?, 56)?,
            // Linux before 4.6 does not have these, which makes the whole answer unusable.
            segments_in: word(info?, 152)?,
            segments_out: word(info?, 156)?,
            bare_acks_out: word(info?, 136)?.wrapping_sub(word(info?, 156)?),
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
