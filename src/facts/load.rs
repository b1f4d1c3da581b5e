//! A rehearsal's `--load`.

use super::process::Status;
use nix::errno::Errno;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Load {
    #[default]
    Unstarted,
    Running,
    Ended {
        result: Result<Status, Errno>,
        before_the_stop: bool,
    },
}

impl Load {
    /// At the end of a rehearsal, one that still runs has failed.
    pub fn has_failed(self) -> bool {
        !matches!(self, Load::Unstarted | Load::Ended { result: Ok(Status::Exited(0)), .. })
    }
}
