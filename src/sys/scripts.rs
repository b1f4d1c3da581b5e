//! The text of the script that a shell runs.

use super::owner::as_owner;
use super::{files, helper};
use crate::facts::process::{Id, Name, Pid, Process, Script};
use std::sync::Mutex;

const MOST_BYTES: usize = 256 * 1024;
/// Where dash, BusyBox, zsh and bash keep their script open, and the text after `-c`.
const FILES: [&str; 4] = ["fd/10", "fd/11", "fd/255", "cmdline"];
/// A helper is slow to start where these are asked for, so no more are read.
const MOST_REMEMBERED: usize = 32;

/// Each shell that was summed up, with its name then, which changes with its script.
static REMEMBERED: Mutex<Vec<(Id, Name, Script)>> = Mutex::new(Vec::new());

/// Whether its script or its command line passes the test.
pub fn pass(pid: Pid, test: &dyn Fn(&[u8]) -> bool) -> bool {
    flags(pid, &|text| test(text).into()) != 0
}

/// Each shell's script is read once.
pub fn sum_up(shell: &Process, summary: &dyn Fn(&[u8]) -> Script) -> Script {
    let is_it = |(id, name, _): &&(Id, Name, Script)| (*id, *name) == (shell.id(), shell.who.name);
    let known = REMEMBERED.try_lock().ok().and_then(|all| match all.iter().find(is_it) {
        Some(&(.., script)) => Some(script),
        None => (all.len() >= MOST_REMEMBERED).then(Script::default),
    });
    known.unwrap_or_else(|| {
        let script = Script(flags(shell.pid(), &|text| summary(text).0));
        REMEMBERED.try_lock().into_iter().for_each(|mut all| all.push((shell.id(), shell.who.name, script)));
        script
    })
}

/// All that `of` finds in its script and its command line. The script may be on any mount, so a helper reads it.
fn flags(pid: Pid, of: &dyn Fn(&[u8]) -> u8) -> u8 {
    let of_file = |file| {
        let path = format!("/proc/{pid}/{file}");
        as_owner(pid, || {
            let is_regular = files::cached(&path)?.kind == libc::S_IFREG;
            Ok(if is_regular { of(files::read(path.as_str(), &mut vec![0; MOST_BYTES])?) } else { 0 })
        })
    };
    let all = || FILES.into_iter().flat_map(of_file).flatten().fold(0, |all, flags| all | flags);
    helper::ask(|| all().to_string()).and_then(|answer| answer.parse().ok()).unwrap_or(0)
}
