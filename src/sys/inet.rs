//! The sockets of the readiness endpoint and of a name's look-up. None is inherited by the app, and none blocks.

use nix::errno::Errno;
use nix::sys::socket::{self, AddressFamily, Backlog, SockFlag, SockType, SockaddrIn, SockaddrIn6, sockopt};
use std::net::{Ipv4Addr, SocketAddr};
use std::os::fd::{AsRawFd, OwnedFd};

const FLAGS: SockFlag = SockFlag::SOCK_CLOEXEC.union(SockFlag::SOCK_NONBLOCK);
/// How long the kernel itself holds a connection that has sent nothing.
const DEFER_SECONDS: libc::c_int = 2;

/// `[::]` stands for every address, also on a kernel without IPv6.
pub fn listen(address: SocketAddr) -> nix::Result<OwnedFd> {
    let listener = match socket::socket(family(address), SockType::Stream, FLAGS, None) {
        Err(Errno::EAFNOSUPPORT) if address.is_ipv6() && address.ip().is_unspecified() => {
            return listen((Ipv4Addr::UNSPECIFIED, address.port()).into());
        }
        listener => listener?,
    };
    socket::setsockopt(&listener, sockopt::ReuseAddr, &true)?;
    // SAFETY: the value is valid for the call. Without the option, silent clients only cost more.
    unsafe {
        let (value, size) =
            (std::ptr::from_ref(&DEFER_SECONDS).cast(), size_of::<libc::c_int>() as libc::socklen_t);
        libc::setsockopt(listener.as_raw_fd(), libc::IPPROTO_TCP, libc::TCP_DEFER_ACCEPT, value, size)
    };
    match address {
        SocketAddr::V4(address) => socket::bind(listener.as_raw_fd(), &SockaddrIn::from(address))?,
        SocketAddr::V6(address) => {
            socket::setsockopt(&listener, sockopt::Ipv6V6Only, &false)?;
            socket::bind(listener.as_raw_fd(), &SockaddrIn6::from(address))?;
        }
    }
    socket::listen(&listener, Backlog::MAXALLOWABLE)?;
    Ok(listener)
}

pub fn accept(listener: &OwnedFd) -> nix::Result<OwnedFd> {
    socket::accept4(listener, FLAGS)
}

pub fn datagrams_to(address: SocketAddr) -> nix::Result<OwnedFd> {
    let socket = socket::socket(family(address), SockType::Datagram, FLAGS, None)?;
    match address {
        SocketAddr::V4(address) => socket::connect(socket.as_raw_fd(), &SockaddrIn::from(address))?,
        SocketAddr::V6(address) => socket::connect(socket.as_raw_fd(), &SockaddrIn6::from(address))?,
    }
    Ok(socket)
}

fn family(address: SocketAddr) -> AddressFamily {
    if address.is_ipv6() { AddressFamily::Inet6 } else { AddressFamily::Inet }
}
