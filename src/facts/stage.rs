//! The stages of a stop, as the record and the log name them.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    PreStop,
    Delay,
    Ports,
    Jobs,
    /// From the first signal until all is gone.
    Signal,
    PostStop,
}
