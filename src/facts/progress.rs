//! The part that a process plays in a stop, and how far the stop has come with it.

use super::signal::Signal;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Handles or ignores the stop signal.
    App,
    /// An app that the stop signal would end on the spot.
    Plain,
    /// A shell that traps or ignores TERM.
    Trap,
    /// A shell with no trap, or a program with no handler that only waits for its child.
    Wrapper,
    UserSwitch,
    Idler,
}

impl Role {
    /// Whether it has code of its own to run on the stop signal.
    pub fn has_handler(self) -> bool {
        matches!(self, Role::App | Role::Trap)
    }

    pub fn is_app(self) -> bool {
        matches!(self, Role::App | Role::Plain)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Undecided,
    /// Its turn has not come.
    Held(Hold),
    /// Its turn has come, and it is left running for now.
    Waiting(Wait),
    /// It was sent STOP, and has not been seen stopped.
    Freezing,
    Frozen,
    Signalled(Signal),
    /// It was frozen, and drainit has ended it.
    Ended,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    /// Its parent's business.
    Owned,
    /// It keeps its shell's trap from running, and is signalled at half time.
    Foreground,
    /// It keeps its shell's trap from running, and is left to finish.
    Job,
    /// The trap's business.
    Background,
    Orphan,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    LookedThrough,
    /// Its handler has vanished, so someone else has signalled it.
    AlreadyStopping,
    /// Its shell's trap seems to have signalled it, and did not wait. It is signalled at half time.
    ProbablyStopping,
    /// Its writers live.
    Reader,
    /// Its writers are gone, and it may have lines left.
    Flushing,
    Last,
    /// It follows a log, and is not at the end.
    CatchingUp,
}

impl Progress {
    /// Once its turn has come, losing its parent does not make it an orphan.
    pub fn has_its_turn(self) -> bool {
        !matches!(self, Progress::Undecided | Progress::Held(_))
    }

    pub fn is_frozen(self) -> bool {
        matches!(self, Progress::Freezing | Progress::Frozen)
    }

    pub fn is_reading(self) -> bool {
        matches!(self, Progress::Waiting(Wait::Reader | Wait::Flushing))
    }

    /// The signal that it was sent to stop it.
    pub fn signal(self) -> Option<Signal> {
        match self {
            Progress::Signalled(signal) => Some(signal),
            Progress::Ended => Some(Signal::TERM),
            _ => None,
        }
    }
}
