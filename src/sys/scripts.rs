//! The text of the script that a shell runs.

use super::owner::as_owner;
use super::{files, helper};
use crate::facts::process::Pid;

const MOST_BYTES: usize = 256 * 1024;
/// Where dash, BusyBox, zsh and bash keep their script open, and the text after `-c`.
const FILES: [&str; 4] = ["fd/10", "fd/11", "fd/255", "cmdline"];

/// Whether its script or its command line passes the test. The script may be on any mount, so a helper reads it.
pub fn pass(pid: Pid, test: &dyn Fn(&[u8]) -> bool) -> bool {
    let passes = |file| {
        let path = format!("/proc/{pid}/{file}");
        as_owner(pid, || {
            let is_regular = files::cached(&path)?.kind == libc::S_IFREG;
            Ok(is_regular && test(files::read(path.as_str(), &mut vec![0; MOST_BYTES])?))
        })
    };
    let answer = helper::ask(|| {
        if FILES.into_iter().any(|file| passes(file) == Ok(Some(true))) {
            "yes".into()
        } else {
            String::new()
        }
    });
    answer.is_some_and(|answer| !answer.is_empty())
}
