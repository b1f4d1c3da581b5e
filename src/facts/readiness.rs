//! What a probe is told.

use super::http::Reply;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readiness {
    Starting,
    Serving,
    /// It has served, and does not now.
    Failing,
    Stopping,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unready {
    NotListening(u16),
    Unhealthy(Reply),
}
