//! The readings that a scan is made of. `sys` takes them from /proc, and the simulator makes them up.

use crate::facts::connection::{TcpSocket, UnixSocket};
use crate::facts::process::{Channel, Details, Pid, Process, Script};
use crate::facts::signal::Signals;

/// The scan can't go on: /proc is of no use, memory is short, or its time is up.
pub struct Failed;

pub type Reading<T> = Result<T, Failed>;

#[derive(Clone, Copy, Debug)]
pub struct ChannelEnd {
    pub fd: i32,
    pub channel: Channel,
    pub is_for_writing: bool,
}

/// An answer that is `None` or empty may mean that the process is gone, or is not drainit's to read.
pub trait Source {
    /// Every process but drainit's own, in pid order.
    fn pids(&mut self) -> Reading<Vec<Pid>>;
    /// Its sets of signals end at 31, unless `real_time` is asked for.
    fn process(&mut self, pid: Pid, real_time: bool) -> Reading<Option<Process>>;
    /// Whether drainit's own mask, which blocks nearly every signal, reads as empty.
    fn hides_masks(&mut self) -> bool;
    /// Its start. It is empty while the process executes a program or exits.
    fn command_line(&mut self, pid: Pid) -> Reading<Vec<u8>>;
    /// Where it sleeps, and what its stdin is.
    fn details(&mut self, process: &Process) -> Reading<Option<Details>>;
    fn pending(&mut self, pid: Pid) -> Reading<Signals>;
    fn write_count(&mut self, pid: Pid) -> Reading<u64>;
    /// How far the files that it reads have grown past its place in them.
    fn unread_in_files(&mut self, pid: Pid) -> Reading<u64>;
    fn has_hook_mark(&mut self, pid: Pid) -> bool;
    /// Whether a shell's command line or script passes the test.
    fn script_passes(&mut self, pid: Pid, test: &dyn Fn(&[u8]) -> bool) -> bool;
    /// The flags that `summary` finds in its command line and its script. It may be remembered.
    fn script(&mut self, shell: &Process, summary: &dyn Fn(&[u8]) -> Script) -> Script;

    /// The pipes and sockets among its first descriptors.
    fn channel_ends(&mut self, pid: Pid) -> Reading<Vec<ChannelEnd>>;
    /// Its stdout and stderr, where they are a nameless pipe or a socket that is not drainit's own. `None` if hidden.
    fn outputs(&mut self, pid: Pid) -> Reading<Option<Vec<Channel>>>;
    /// The end that a reader holds: the same pipe, or the other socket of a pair.
    fn reading_end(&mut self, channel: Channel) -> Option<Channel>;
    fn unread_in_pipe(&mut self, pid: Pid, fd: i32) -> Option<u64>;

    /// The inodes of all its sockets.
    fn sockets(&mut self, pid: Pid) -> Reading<Option<Vec<u64>>>;
    fn user(&mut self, pid: Pid) -> Reading<Option<u32>>;
    fn tcp_sockets(&mut self) -> Vec<TcpSocket>;
    fn unix_sockets(&mut self) -> Vec<UnixSocket>;
}
