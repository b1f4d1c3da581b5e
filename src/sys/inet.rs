//! drainit's own TCP and UDP sockets. None is inherited by the app, and none blocks.

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::socket::{
    self, AddressFamily, Backlog, MsgFlags, SockFlag, SockType, SockaddrIn, SockaddrIn6, sockopt,
};
use std::net::{Ipv4Addr, SocketAddr};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};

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

/// A client's socket. Its calls wait, so it is not for PID 1. The standard library's would add 2 kB.
pub struct Link {
    socket: OwnedFd,
    /// How long each call may wait.
    pub patience_ms: i32,
}

impl Link {
    pub fn connect(address: SocketAddr, kind: SockType, patience_ms: i32) -> nix::Result<Link> {
        let link = Link { socket: socket::socket(family(address), kind, FLAGS, None)?, patience_ms };
        let connect = || match address {
            SocketAddr::V4(address) => socket::connect(link.socket.as_raw_fd(), &SockaddrIn::from(address)),
            SocketAddr::V6(address) => socket::connect(link.socket.as_raw_fd(), &SockaddrIn6::from(address)),
        };
        match connect() {
            // A second call gives the result of the first.
            Err(Errno::EINPROGRESS) => link.wait(PollFlags::POLLOUT).and_then(|()| connect())?,
            result => result?,
        }
        Ok(link)
    }

    pub fn send(&self, mut bytes: &[u8]) -> nix::Result<()> {
        while !bytes.is_empty() {
            self.wait(PollFlags::POLLOUT)?;
            bytes = &bytes[socket::send(self.socket.as_raw_fd(), bytes, MsgFlags::MSG_NOSIGNAL)?..];
        }
        Ok(())
    }

    pub fn receive(&self, buffer: &mut [u8]) -> nix::Result<usize> {
        self.wait(PollFlags::POLLIN)?;
        nix::unistd::read(&self.socket, buffer)
    }

    fn wait(&self, event: PollFlags) -> nix::Result<()> {
        let patience = PollTimeout::try_from(self.patience_ms).unwrap_or(PollTimeout::NONE);
        let ready = poll(&mut [PollFd::new(self.socket.as_fd(), event)], patience)?;
        if ready == 0 { Err(Errno::ETIMEDOUT) } else { Ok(()) }
    }
}

fn family(address: SocketAddr) -> AddressFamily {
    if address.is_ipv6() { AddressFamily::Inet6 } else { AddressFamily::Inet }
}
