//! The programs that drainit knows by name. A new one is a row here, and a test.

use crate::facts::process::Idling::{Copies, FollowsFiles, Sleeps};
use crate::facts::process::Kind::{self, *};
use crate::facts::signal::Signal;
use crate::text::base_name;

const ALMQUIST: Kind = Shell { almquist: true };
const SHELL: Kind = Shell { almquist: false };

const PROGRAMS: &[(&str, Kind)] = &[
    ("sh", ALMQUIST),
    ("dash", ALMQUIST),
    ("ash", ALMQUIST),
    ("bash", SHELL),
    ("rbash", SHELL),
    ("zsh", SHELL),
    ("ksh", SHELL),
    ("mksh", SHELL),
    ("lksh", SHELL),
    ("oksh", SHELL),
    ("pdksh", SHELL),
    ("yash", SHELL),
    ("posh", SHELL),
    ("hush", SHELL),
    ("csh", SHELL),
    ("tcsh", SHELL),
    ("fish", SHELL),
    ("su", UserSwitch),
    ("runuser", UserSwitch),
    ("sudo", UserSwitch),
    ("doas", UserSwitch),
    ("sleep", Idler(Sleeps)),
    ("tail", Idler(FollowsFiles)),
    ("cat", Idler(Copies)),
    ("tee", Idler(Copies)),
    ("yes", Idler(Copies)),
    ("nginx", Server(Signal::QUIT)),
    ("postgres", Database),
    ("java", Jvm),
];

/// Programs whose first argument names what they act as.
const TOOLBOXES: [&[u8]; 2] = [b"busybox", b"toybox"];

/// From the start of a command line. `comm` is second best: for a script it is the script's name.
pub fn kind_of(command_line: &[u8]) -> Kind {
    let mut names = command_line.split(|&byte| byte == 0).map(plain_name);
    let name = names.find(|name| !TOOLBOXES.contains(name)).unwrap_or_default();
    PROGRAMS.iter().find(|(known, _)| known.as_bytes() == name).map_or(Other, |&(_, kind)| kind)
}

/// `-bash` is a login shell; `bash5`, `zsh-5.9` and `bash-static` are builds.
fn plain_name(word: &[u8]) -> &[u8] {
    let name = base_name(word);
    let name = name.strip_prefix(b"-").unwrap_or(name);
    let name = name.strip_suffix(b"-static").unwrap_or(name);
    let version = name.iter().rev().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-'));
    &name[..name.len() - version.count()]
}
