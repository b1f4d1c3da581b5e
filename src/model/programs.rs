//! The programs that drainit knows by name. A new one is a row here, and a test.

use crate::facts::process::Family;
use crate::facts::process::Idling::{Copies, FollowsFiles, Sleeps};
use crate::facts::process::Kind::{self, *};
use crate::facts::signal::Signal;
use crate::text::base_name;
use std::time::Duration;

const ALMQUIST: Kind = Shell(Family::Almquist);
const SHELL: Kind = Shell(Family::Other);

/// A script that Node runs has `node` before its name.
const PROGRAMS: &[(&str, Kind)] = &[
    ("sh", ALMQUIST),
    ("dash", ALMQUIST),
    ("ash", ALMQUIST),
    ("bash", Shell(Family::Bash)),
    ("rbash", Shell(Family::Bash)),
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
    ("su", Host),
    ("runuser", Host),
    ("sudo", Host),
    ("doas", Host),
    ("tmux", Host),
    ("screen", Host),
    ("SCREEN", Host),
    ("script", Host),
    ("timeout", Launcher),
    ("npm", Launcher),
    ("task", Launcher),
    ("runsvdir", Launcher),
    ("node npm", Launcher),
    ("node npm-cli", Launcher),
    ("node yarn", Launcher),
    ("node yarnpkg", Launcher),
    ("node pnpm", Launcher),
    ("sleep", Idler(Sleeps)),
    ("tail", Idler(FollowsFiles)),
    ("cat", Idler(Copies)),
    ("tee", Idler(Copies)),
    ("yes", Idler(Copies)),
    ("nginx", Server(Signal::QUIT)),
    ("openresty", Server(Signal::QUIT)),
    ("php-fpm", Server(Signal::QUIT)),
    ("unicorn", Server(Signal::QUIT)),
    ("unicorn_rails", Server(Signal::QUIT)),
    ("apache", Server(Signal::WINCH)),
    ("httpd", Server(Signal::WINCH)),
    ("haproxy", Server(Signal::USR1)),
    ("postgres", Database),
    ("uwsgi", Uwsgi),
    ("uwsgi-core", Uwsgi),
    ("uwsgi_python", Uwsgi),
    ("java", Jvm),
    ("cron", Scheduler),
    ("crond", Scheduler),
];

/// Programs whose first argument that is no option names what they act as.
const TOOLBOXES: [&[u8]; 3] = [b"busybox", b"toybox", b"coreutils"];

/// From the start of a command line. `comm` is second best: for a script it is the script's name.
pub fn kind_of(command_line: &[u8]) -> Kind {
    let mut words = words(command_line);
    let name = match words.next().map(plain_name).unwrap_or_default() {
        b"node" | b"nodejs" => {
            [b"node ", words.find(|word| !is_option(word)).map(plain_name).unwrap_or_default()].concat()
        }
        name => name.to_vec(),
    };
    PROGRAMS.iter().find(|(known, _)| known.as_bytes() == name).map_or(Other, |&(_, kind)| kind)
}

/// The program's own command line, if this one is that of an emulator which runs it.
pub fn emulated(command_line: &[u8]) -> Option<Vec<u8>> {
    let mut words = command_line.split(|&byte| byte == 0).peekable();
    let name = base_name(words.next()?);
    let is_qemu =
        name.starts_with(b"qemu-") && !name.starts_with(b"qemu-system") || name.ends_with(b"-binfmt-P");
    let is_emulator = is_qemu || matches!(name, b"rosetta" | b"[rosetta]");
    let path = words.next().filter(|path| is_emulator && !is_option(path))?;
    // The kernel may pass the program's own first word after its path.
    words.next_if(|word| plain_name(word) == plain_name(path));
    Some(words.fold(path.to_vec(), |line, word| [&line, &b"\0"[..], word].concat()))
}

/// How long a command that only waits will do so, if its arguments tell.
pub fn waits_for(kind: Kind, command_line: &[u8]) -> Option<Duration> {
    let mut arguments = words(command_line).skip(1).filter(|word| !word.is_empty());
    let is_endless = match kind {
        Idler(Sleeps) => {
            return arguments.try_fold(Duration::ZERO, |sum, word| Some(sum.saturating_add(length(word)?)));
        }
        Idler(FollowsFiles) => {
            let follows = |word: &[u8]| match word {
                [b'-', b'-', name @ ..] => name.starts_with(b"follow"),
                _ => is_option(word) && word.iter().any(|byte| b"fF".contains(byte)),
            };
            arguments.clone().any(follows) && !arguments.any(|word| word.starts_with(b"--pid"))
        }
        Idler(Copies) => arguments.next().is_none(),
        _ => false,
    };
    is_endless.then_some(Duration::MAX)
}

/// An argument of `sleep`, in whole seconds.
fn length(word: &[u8]) -> Option<Duration> {
    let unit = match word.last()? {
        _ if word.starts_with(b"inf") => return Some(Duration::MAX),
        b'm' => 60,
        b'h' => 3600,
        b'd' => 86400,
        _ => 1,
    };
    let digits = word.iter().take_while(|byte| byte.is_ascii_digit());
    let count =
        digits.fold(0u64, |count, digit| count.saturating_mul(10).saturating_add((digit - b'0').into()));
    (!word.contains(&b'e')).then(|| Duration::from_secs(count.saturating_mul(unit)))
}

fn is_option(word: &[u8]) -> bool {
    word.starts_with(b"-")
}

/// The program and its arguments.
fn words(command_line: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    let words = command_line.split(|&byte| byte == 0);
    let is_toolbox = TOOLBOXES.contains(&words.clone().next().map(plain_name).unwrap_or_default());
    words.skip(is_toolbox.into()).skip_while(move |word| is_toolbox && is_option(word))
}

/// `-bash` is a login shell; `bash5`, `zsh-5.9` and `bash-static` are builds; `npm start` and
/// `nginx: master process` are titles.
fn plain_name(word: &[u8]) -> &[u8] {
    let is_path = word.starts_with(b"/") || word.starts_with(b".");
    let mut name = base_name(word.split(|&byte| byte == b' ' && !is_path).next().unwrap_or_default());
    name = name.strip_prefix(b"-").unwrap_or(name);
    for suffix in [":", "-static", ".js", ".cjs", ".mjs"] {
        name = name.strip_suffix(suffix.as_bytes()).unwrap_or(name);
    }
    let version = name.iter().rev().take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-'));
    &name[..name.len() - version.count()]
}
