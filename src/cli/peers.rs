//! The names and variables of tini, dumb-init and catatonit, as other spellings of drainit's settings.

use super::setting::{Opt, Setting, Source};
use super::values;
use crate::config::Peer;
use crate::facts::process::Pid;
use crate::sys::files;
use crate::text::base_name;
use nix::sys::stat::stat;
use std::ffi::CStr;

pub fn named(name: &[u8]) -> Option<Peer> {
    match name {
        b"tini" | b"tini-static" | b"docker-init" => Some(Peer::Tini),
        b"dumb-init" => Some(Peer::DumbInit),
        b"catatonit" | b"podman-init" => Some(Peer::Catatonit),
        _ => None,
    }
}

/// `TINI_SUBREAPER` needs no entry: drainit always is one.
/// Under a peer's name only its own count, since an image may set them for another init.
pub fn variable(name: &[u8], value: &[u8], peer: Option<Peer>) -> Option<Setting> {
    let prefix = match peer {
        None => "",
        Some(Peer::Tini) => "TINI_",
        Some(Peer::DumbInit) => "DUMB_INIT_",
        Some(Peer::Catatonit) => "CATATONIT_",
    };
    let (variable, opt, value) = match name {
        // It counts when set, even if empty.
        b"TINI_KILL_PROCESS_GROUP" => ("TINI_KILL_PROCESS_GROUP", Opt::Group, 1),
        // tini reads what is not a number as 0, and 1 is its default.
        b"TINI_VERBOSITY" => match values::count(&values::clean(value)).unwrap_or(0) {
            0 => ("TINI_VERBOSITY", Opt::Quiet, 1),
            level => ("TINI_VERBOSITY", Opt::Verbose, level.min(10) - 1),
        },
        b"DUMB_INIT_SETSID" if values::clean(value) == "0" => ("DUMB_INIT_SETSID", Opt::SingleChild, 1),
        b"DUMB_INIT_DEBUG" if values::clean(value) == "1" => ("DUMB_INIT_DEBUG", Opt::Verbose, 2),
        b"CATATONIT_DEBUG" => ("CATATONIT_DEBUG", Opt::Verbose, 2),
        _ => return None,
    };
    variable.starts_with(prefix).then(|| Setting {
        opt,
        source: Source::Peer(variable),
        value: vec![b'0' + value],
    })
}

/// Whether COMMAND is drainit too.
pub fn is_drainit(command: &CStr, search_path: &[u8]) -> bool {
    is_own(command, &|| Some(files::find_program(command.to_bytes(), search_path).ok()?.into_bytes()))
}

/// Whether the process with this first argument is a drainit.
pub fn runs_drainit(pid: Pid, name: &CStr) -> bool {
    is_own(name, &|| Some(format!("/proc/{pid}/exe").into_bytes()))
}

/// Under a peer's name it must be a copy of this one.
fn is_own(name: &CStr, path: &dyn Fn() -> Option<Vec<u8>>) -> bool {
    let size = |path: &[u8]| stat(path).ok().map(|file| file.st_size);
    let is_a_copy =
        || path().and_then(|path| size(&path)).is_some_and(|its| Some(its) == size(b"/proc/self/exe"));
    has_own_name(name) || named(base_name(name.to_bytes())).is_some() && is_a_copy()
}

pub fn has_own_name(program: &CStr) -> bool {
    matches!(base_name(program.to_bytes()), b"drainit" | b"drainit-x86_64" | b"drainit-aarch64")
}
