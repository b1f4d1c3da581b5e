//! The kernel's view of ports and sockets.

use std::net::SocketAddr;

#[derive(Clone, Debug, Default)]
pub struct Traffic {
    pub listening: bool,
    /// Connections that the app has yet to accept.
    pub unaccepted: u32,
    /// A connection has closed since the last check.
    pub closed_lately: bool,
    /// The kernel told only each connection's state and queues.
    pub is_coarse: bool,
    pub connections: Vec<Connection>,
}

impl Traffic {
    /// How many connections the app has not closed.
    pub fn open(&self) -> usize {
        self.connections.iter().filter(|connection| connection.open).count()
    }
}

/// Ages are in milliseconds, and come in ticks of up to 10.
#[derive(Clone, Copy, Debug, Default)]
pub struct Connection {
    pub id: u64,
    /// The app has not closed its end.
    pub open: bool,
    pub unread: u32,
    /// Bytes that the client has not acknowledged, and those of them that have not left yet.
    pub unsent: u32,
    pub held_back: u32,
    /// Segments with data.
    pub segments_in: u32,
    pub segments_out: u32,
    /// Segments without.
    pub bare_acks_in: u32,
    pub bare_acks_out: u32,
    pub since_received: u32,
    pub since_sent: u32,
    pub since_ack: u32,
}

/// What holds the stop, with the number of connections.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Busy {
    Unaccepted(usize),
    Unanswered(usize),
    Unsent(usize),
    Open(usize),
    /// Nothing now, but not for long enough.
    Lately,
}

impl Busy {
    pub fn is_like(self, other: Busy) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }
}

/// A row of the kernel's table of TCP sockets.
#[derive(Clone, Copy, Debug)]
pub struct TcpSocket {
    pub inode: u64,
    pub user: u32,
    pub local: SocketAddr,
    pub remote: SocketAddr,
    /// As the kernel numbers them.
    pub state: u8,
    pub unsent: u32,
    /// For a listener: the connections that wait to be accepted.
    pub unread: u32,
}

impl TcpSocket {
    pub fn is_listener(&self) -> bool {
        self.state == 10
    }
}

/// A Unix socket with a name: a listener, or a connection that one has accepted.
#[derive(Clone, Debug)]
pub struct UnixSocket {
    pub inode: u64,
    pub is_listener: bool,
    pub path: Vec<u8>,
}
