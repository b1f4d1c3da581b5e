//! Whom each process listens for.

use super::source::{Reading, Source};
use crate::facts::connection::{TcpSocket, UnixSocket};
use crate::facts::process::Serves;
use crate::facts::tree::Tree;
use crate::text::contains;

/// Those past this many are workers, and count as listening for nobody.
const MOST_PROCESSES: usize = 256;

pub fn read(source: &mut impl Source, tree: &mut Tree) -> Reading<()> {
    let mut held = Vec::new();
    for (index, process) in tree.living().take(MOST_PROCESSES) {
        held.push((index, source.sockets(process.pid())?));
    }
    tree.indices().for_each(|index| tree[index].serves = Some(Serves::Nobody));
    if held.iter().all(|(_, inodes)| inodes.as_ref().is_some_and(Vec::is_empty)) {
        return Ok(());
    }
    let (tcp, unix) = (source.tcp_sockets(), source.unix_sockets());
    let mut in_tree: Vec<u64> = held.iter().flat_map(|(_, inodes)| inodes).flatten().copied().collect();
    in_tree.sort_unstable();
    let is_in_tree = |socket: &&TcpSocket| in_tree.binary_search(&socket.inode).is_ok();
    let is_to_here = |socket: &&TcpSocket| {
        socket.remote.ip().to_canonical().is_loopback() || socket.remote.ip() == socket.local.ip()
    };
    let clients: Vec<_> =
        tcp.iter().filter(|socket| !socket.is_listener()).filter(is_to_here).filter(is_in_tree).collect();
    let listeners: Vec<_> = tcp.iter().filter(|socket| socket.is_listener()).collect();

    for (index, inodes) in held {
        // A server that has changed its user hides its descriptors, but its sockets show that user.
        let user = if inodes.is_none() { source.user(tree[index].pid())? } else { None };
        let holds = |inode| inodes.iter().flatten().any(|&held| held == inode);
        let is_its =
            |socket: &&&TcpSocket| holds(socket.inode) || Some(socket.user) == user && !is_in_tree(socket);
        let by_tcp = listeners.iter().filter(is_its).map(|listener| match () {
            _ if clients
                .iter()
                .any(|client| client.remote.port() == listener.local.port() && !holds(client.inode)) =>
            {
                Serves::TheTree
            }
            _ if listener.local.ip().to_canonical().is_loopback() => Serves::Locals,
            _ => Serves::Anyone,
        });
        // A JVM's attach socket serves only tools, and drainit may have asked for it.
        let is_service = |socket: &&UnixSocket| {
            socket.is_listener && holds(socket.inode) && !contains(&socket.path, b".java_pid")
        };
        let by_unix = unix.iter().filter(is_service).map(|listener| {
            let has_client = unix.iter().any(|socket| !socket.is_listener && socket.path == listener.path);
            if has_client { Serves::TheTree } else { Serves::Locals }
        });
        tree[index].serves = by_tcp.chain(by_unix).max().or(Some(Serves::Nobody));
    }
    Ok(())
}
