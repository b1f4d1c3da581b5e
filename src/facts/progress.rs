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
    /// A shell with no trap, a parent with no handler, or a known launcher.
    Wrapper,
    /// `su`, `tmux` and their like.
    Host,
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
    /// It keeps its shell's trap from running, and is left to finish.
    Job,
    /// The trap's business.
    Background,
    Orphan,
    /// A later app may need it.
    Helper,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    LookedThrough,
    /// A trap, until the apps are paused.
    ForPause,
    /// Someone else has signalled it.
    AlreadyStopping,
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

    /// Whether it has had its signal, from drainit or from another.
    pub fn is_stopping(self) -> bool {
        matches!(self, Progress::Signalled(_) | Progress::Waiting(Wait::AlreadyStopping))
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
