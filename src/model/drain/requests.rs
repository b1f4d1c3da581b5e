//! Following each connection from request to reply, to find a moment when none is in between.

use crate::facts::connection::Connection;

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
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

pub fn is_in_flight(connection: &Connection, phase: Phase, is_new: bool) -> bool {
    let is_about_to_ask = is_new && connection.segments_in == 0;
    connection.held_back > 0
        || connection.open && (phase != Phase::Answered || connection.unread > 0 || is_about_to_ask)
}

/// `seems_asked` goes by the ages, which tie for a fast reply as they do for a request right after a reply.
pub fn phase(now: &Connection, last: Option<(&Connection, Phase)>, seems_asked: bool) -> Phase {
    let is_tie = now.segments_out > 0 && now.since_sent == now.since_received;
    // A request would have acknowledged all that was sent before it.
    let by_itself =
        if !seems_asked || is_tie && now.unsent > now.held_back { Phase::Answered } else { Phase::Asked };
    let Some((last, phase)) = last else { return by_itself };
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
