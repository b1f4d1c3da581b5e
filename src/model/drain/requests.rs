//! Following each connection from request to reply, to find a moment when none is in between.

use super::idle::History;
use crate::facts::connection::{Connection, Traffic};

#[derive(Default)]
pub struct Requests {
    /// As of the last check, in order of their ids. `None` before the first.
    known: Option<Vec<(Connection, Phase)>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Asked,
    Answered,
    /// The app has gone on sending, so a pause need not be the end.
    Streaming,
}

pub struct Flow {
    /// A request has come since the last check.
    pub has_news: bool,
    pub is_between_requests: bool,
}

impl Requests {
    pub fn follow(&mut self, traffic: &Traffic, history: &History) -> Flow {
        let is_first = self.known.is_none();
        let before = self.known.take().unwrap_or_default();
        let mut flow = Flow {
            has_news: traffic.closed_lately,
            is_between_requests: traffic.unaccepted == 0 && !traffic.is_coarse,
        };
        let known = self.known.insert(Vec::new());
        for connection in &traffic.connections {
            let last =
                before.binary_search_by_key(&connection.id, |(it, _)| it.id).ok().map(|at| &before[at]);
            let phase = phase(connection, last, history.awaits_an_answer(connection));
            flow.has_news |= last.map_or(!is_first, |(last, _)| last.segments_in != connection.segments_in);
            let is_about_to_ask = last.is_none() && connection.segments_in == 0;
            let is_owed =
                connection.open && (phase != Phase::Answered || connection.unread > 0 || is_about_to_ask);
            flow.is_between_requests &= !is_owed && connection.held_back == 0;
            known.push((*connection, phase));
        }
        known.sort_unstable_by_key(|(connection, _)| connection.id);
        flow
    }
}

/// `seems_asked` goes by the ages, which tie for a fast reply as they do for a request right after a reply.
fn phase(now: &Connection, last: Option<&(Connection, Phase)>, seems_asked: bool) -> Phase {
    let is_tie = now.segments_out > 0 && now.since_sent == now.since_received;
    // A request would have acknowledged all that was sent before it.
    let by_itself =
        if !seems_asked || is_tie && now.unsent > now.held_back { Phase::Answered } else { Phase::Asked };
    let Some(&(last, phase)) = last else { return by_itself };
    let came = now.segments_in.wrapping_sub(last.segments_in);
    let went = now.segments_out.wrapping_sub(last.segments_out);
    // A client that asks again at once has no need for a bare ACK, and nor has a server that answers at once.
    let client_paused = went == came
        && now.bare_acks_in.wrapping_sub(last.bare_acks_in) >= came
        && now.bare_acks_out == last.bare_acks_out;
    match (came, went, phase) {
        (0, 0, Phase::Asked) => by_itself,
        (0, 0, _) => phase,
        (0, _, Phase::Asked) => Phase::Answered,
        (0, _, _) => Phase::Streaming,
        (1, 1.., Phase::Answered) if is_tie => Phase::Answered,
        _ if is_tie && client_paused => Phase::Answered,
        _ => by_itself,
    }
}
