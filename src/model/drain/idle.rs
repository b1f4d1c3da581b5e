//! Whether a port is idle, judged from the kernel's view of its connections.

use crate::config::Ports;
use crate::facts::Time;
use crate::facts::connection::{Busy, Connection, Traffic};
use std::time::Duration;

/// The kernel acknowledges data within this time, with a reply if there is one and else by itself.
const LONGEST_ACK_DELAY: u32 = 250;

/// What earlier checks saw of the connections, in order of their ids.
#[derive(Default)]
pub struct History(Vec<Seen>);

#[derive(Clone, Copy)]
struct Seen {
    id: u64,
    segments_in: u32,
    bare_acks_out: u32,
    /// The count at the last check before the latest data came in.
    bare_acks_before: Option<u32>,
}

impl History {
    fn find(&self, id: u64) -> Option<Seen> {
        self.0.binary_search_by_key(&id, |seen| seen.id).ok().map(|index| self.0[index])
    }

    pub fn record(&mut self, traffic: &Traffic) {
        let seen =
            traffic.connections.iter().map(|&Connection { id, segments_in, bare_acks_out, .. }| {
                let bare_acks_before = self.find(id).and_then(|last| match last.segments_in == segments_in {
                    true => last.bare_acks_before,
                    false => Some(last.bare_acks_out),
                });
                Seen { id, segments_in, bare_acks_out, bare_acks_before }
            });
        self.0 = seen.collect();
        self.0.sort_unstable_by_key(|seen| seen.id);
    }

    /// Whether the latest data must have been acknowledged by a reply, since no bare ACK did it.
    fn reply_carried_the_ack(&self, connection: &Connection) -> bool {
        let none_since =
            self.find(connection.id).and_then(|seen| seen.bare_acks_before) == Some(connection.bare_acks_out);
        // A connection's first data is acknowledged at once.
        let none_but_the_first =
            connection.bare_acks_out <= 1 && connection.segments_out >= connection.segments_in;
        connection.since_received >= LONGEST_ACK_DELAY && (none_since || none_but_the_first)
    }

    pub(super) fn awaits_an_answer(&self, connection: &Connection) -> bool {
        let Connection { segments_in, segments_out, since_received, since_sent, since_ack, .. } = *connection;
        // The ages tie for a fast reply, and also for a request right after a reply.
        let breaks_the_tie =
            || segments_in == 1 || since_ack < since_received || self.reply_carried_the_ack(connection);
        let answered = segments_out > 0
            && (since_sent < since_received || since_sent == since_received && breaks_the_tie());
        connection.open && (connection.unread > 0 || segments_in > 0 && !answered)
    }
}

/// What holds the stop, or `None` if the port is idle. Moves `quiet_since` up to the last activity.
pub fn check(
    port: &Ports,
    traffic: &Traffic,
    history: &History,
    quiet_since: &mut Time,
    now: Time,
) -> Option<Busy> {
    let count = |test: &dyn Fn(&Connection) -> bool| traffic.connections.iter().filter(|c| test(c)).count();
    let reasons = [
        (Busy::Unaccepted as fn(usize) -> Busy, traffic.unaccepted as usize),
        (Busy::Unanswered, count(&|connection| history.awaits_an_answer(connection))),
        (Busy::Unsent, count(&|connection| connection.unsent > 0)),
        (Busy::Open, if port.until_closed || traffic.is_coarse { traffic.open() } else { 0 }),
    ];
    let busy = reasons.into_iter().find(|&(_, count)| count > 0).map(|(reason, count)| reason(count));

    let ages =
        traffic.connections.iter().map(|connection| connection.since_received.min(connection.since_sent));
    let age = if busy.is_some() || traffic.closed_lately { Some(0) } else { ages.min() };
    if let Some(age) = age {
        *quiet_since = (*quiet_since).max(now.saturating_sub(Duration::from_millis(age.into())));
    }
    busy.or((now < *quiet_since + port.idle).then_some(Busy::Lately))
}
