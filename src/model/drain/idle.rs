//! Whether a port is idle, judged from the kernel's view of its connections.

use super::requests::{self, Flow, Phase};
use crate::config::Ports;
use crate::facts::Time;
use crate::facts::connection::{Busy, Connection, Traffic};
use std::time::Duration;

/// The kernel acknowledges data within this time, with a reply if there is one and else by itself.
const LONGEST_ACK_DELAY: u32 = 250;

/// What earlier checks saw of the connections, in order of their ids.
#[derive(Default)]
pub struct History {
    seen: Vec<Seen>,
    has_begun: bool,
}

struct Seen {
    connection: Connection,
    phase: Phase,
    /// The count at the last check before the latest data came in.
    bare_acks_before: Option<u32>,
}

impl History {
    fn find(&self, id: u64) -> Option<&Seen> {
        self.seen.binary_search_by_key(&id, |seen| seen.connection.id).ok().map(|index| &self.seen[index])
    }

    pub fn record(&mut self, traffic: &Traffic) -> Flow {
        let is_between_requests = traffic.unaccepted == 0 && !traffic.is_coarse;
        let mut flow = Flow { has_news: traffic.closed_lately, is_between_requests };
        let mut seen = Vec::new();
        for &connection in &traffic.connections {
            let last = self.find(connection.id);
            let has_news =
                last.map_or(self.has_begun, |last| last.connection.segments_in != connection.segments_in);
            let bare_acks_before = last.and_then(|last| match has_news {
                true => Some(last.connection.bare_acks_out),
                false => last.bare_acks_before,
            });
            let seems_asked = awaits_an_answer(&connection, bare_acks_before);
            let phase =
                requests::phase(&connection, last.map(|last| (&last.connection, last.phase)), seems_asked);
            flow.has_news |= has_news;
            flow.is_between_requests &= !requests::is_in_flight(&connection, phase, last.is_none());
            seen.push(Seen { connection, phase, bare_acks_before });
        }
        seen.sort_unstable_by_key(|seen| seen.connection.id);
        *self = History { seen, has_begun: true };
        flow
    }

    fn awaits_an_answer(&self, connection: &Connection) -> bool {
        awaits_an_answer(connection, self.find(connection.id).and_then(|seen| seen.bare_acks_before))
    }
}

/// Whether the latest data must have been acknowledged by a reply, since no bare ACK did it.
fn reply_carried_the_ack(connection: &Connection, bare_acks_before: Option<u32>) -> bool {
    let none_since = bare_acks_before == Some(connection.bare_acks_out);
    // A connection's first data is acknowledged at once.
    let none_but_the_first =
        connection.bare_acks_out <= 1 && connection.segments_out >= connection.segments_in;
    connection.since_received >= LONGEST_ACK_DELAY && (none_since || none_but_the_first)
}

fn awaits_an_answer(connection: &Connection, bare_acks_before: Option<u32>) -> bool {
    let Connection { segments_in, segments_out, since_received, since_sent, since_ack, .. } = *connection;
    // The ages tie for a fast reply, and also for a request right after a reply.
    let breaks_the_tie = || {
        segments_in == 1 || since_ack < since_received || reply_carried_the_ack(connection, bare_acks_before)
    };
    let answered =
        segments_out > 0 && (since_sent < since_received || since_sent == since_received && breaks_the_tie());
    connection.open && (connection.unread > 0 || segments_in > 0 && !answered)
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
