//! Start scripts that need no option and no deadline, by what each shows.
//!
//! Each statement has a line of its own, as people write them: bash acts otherwise when they share one.

use super::case::{Case, Started::*, case};
use libc::{SIGINT, SIGQUIT};

const SERVER: &[&str] = &["server"];
const APP_AND_HELPER: &[&str] = &["app", "helper"];
const HELPER_LAST: &[&str] = &["app done", "helper got TERM"];
/// How drainit's lines name the app.
const THE_APP: &str = "app (pid";

/// A script whose only work is a command that must be left alone.
const fn without_app(shell: &'static str, script: &'static str, command: &'static str) -> Case {
    case(shell, script).apps(&[]).once(Process(command))
}

/// tini loses nothing here, so there is only harm to be done.
pub const CORRECT_SCRIPTS: &[Case] = &[
    without_app("dash", "set -e\ntrap 'stop=1' TERM\nsleep 7\necho done", "sleep").prints("done").exits(0),
    case("bash", "trap 'stop=1' TERM\nuntil [ \"$stop\" ]; do\njob 6\ndone")
        .apps(&[])
        .once(Said("job ready"))
        .then(&["job done"])
        .never(&["job got"])
        .exits(0),
    without_app(
        "bash",
        "head -c 600k /dev/urandom >original\ntrap 'stop=1' TERM\n\
         until [ \"$stop\" ]; do\nrsync --bwlimit=100 original copy\ndone\ncmp original copy && say copied",
        "rsync",
    )
    .then(&["copied"])
    .exits(0),
    case("bash", "set -m\ntrap 'kill $p' TERM\napp 5500 &\np=$!\nwait $p\nwait $p").exits(7),
    case("dash", "exec /usr/bin/python3 launch.py acknowledge app").never(&["acknowledged"]),
    without_app("bash", "trap 'say cleanup; exit 0' INT\nsleep 30 &\nwait", "sleep")
        .sent(SIGINT)
        .then(&["cleanup"])
        .exits(0),
];

pub const NO_TIME_WASTED: &[Case] = &[
    case("dash", "trap 'say cleanup' TERM\nserver").apps(SERVER).at_once().then(&["server done", "cleanup"]),
    case("dash", "trap 'say cleanup' TERM\napp")
        .aged(10)
        .at_once()
        .then(&["app done", "cleanup"])
        .logs(THE_APP),
    case("dash", "trap '' TERM\nserver").apps(SERVER).at_once(),
    case("dash", "trap 'echo bye' TERM\nbash -c 'server; true'").apps(SERVER).at_once().prints("bye"),
    without_app("bash", "trap 'exit 0' TERM\nwhile :; do\nsleep 900\ndone", "sleep").at_once().exits(0),
    case("bash", "trap 'sleep .5; exit 143' TERM\napp --wake 100 &\nwait $!").within(2),
    case("bash", "trap 'say cleanup' EXIT\nserver").apps(SERVER).at_once().then(&["server done", "cleanup"]),
];

/// Each script passes the signal on by itself.
pub const ONE_SIGNAL: &[Case] = &[
    case("bash", "trap 'kill $p' TERM\napp &\np=$!\nwait $p"),
    case("bash", "trap 'kill $(jobs -p)' EXIT\napp &\nwait"),
    case("bash", "trap 'trap - TERM; kill 0' TERM\napp &\nwait"),
    case("dash", "exec timeout 100 sh -c 'app; true'"),
];

pub const ORDER: &[Case] = &[
    case("dash", "helper 255 &\napp").apps(APP_AND_HELPER).then(HELPER_LAST).exits(7),
    case("dash", "helper 0 &\nsleep .3\napp &\nwait").apps(APP_AND_HELPER).then(HELPER_LAST),
    case("dash", "server 1500 &\napp 1500")
        .apps(&["server", "app"])
        .then(&["server got TERM", "app done"])
        .meanwhile(&["app got TERM", "server done"]),
    case("bash", "su -s /bin/bash nobody <<E\nPATH=$PATH\nwhile :; do\napp\ndone\nE").exits(7),
    case("dash", "app --name first --ignore-term &\nexec app")
        .once(Said("first ready"))
        .logs("killed app (pid")
        .exits(7),
];

/// An app that can't write exits with 98.
pub const OUTPUT: &[Case] = &[
    case("bash", "x=$(app --print 200000)\nsay next").never(&["filler"]).exits(7),
    case("dash", "exec /usr/bin/python3 launch.py relay app").exits(7),
    case("dash", "exec /usr/bin/python3 launch.py catch-and-relay app").exits(7),
    case("dash", "exec node launch.js relay app").exits(7),
    case("dash", "exec go-relay app").exits(7),
    case("dash", "app --user 65534 | app 0 --name logger --stdin")
        .once(Said("logger ready"))
        .shows_last_line(),
];

/// The request is the QUIT of a base image such as php-fpm, and the app has no handler for it.
pub const INHERITED_STOP_SIGNAL: &[Case] = &[
    case("dash", "exec app --catch term").sent(SIGQUIT).then(&["app got TERM"]).exits(7),
    case("dash", "app --catch term\nsay next").sent(SIGQUIT).then(&["app got TERM"]).exits(7),
];

/// The app dies of this signal during its drain.
const fn dies_of(signal: &'static str, script: &'static str) -> Case {
    case("dash", script).apps(&[]).once(Said("server ready")).then(&["server got TERM"]).logs(signal)
}

/// The app is young and listens nowhere, so only the last call reaches it.
const fn last_call(script: &'static str) -> Case {
    case("dash", script).options(&["--deadline", "8"]).then(&["app done", "cleanup"]).logs(THE_APP)
}

/// The app alone, then behind a wrapper, two kinds of trap and two kinds of launcher.
macro_rules! deaths {
    ($signal:literal, $code:literal) => {
        deaths!($signal, $code:
            "exec " "",
            "" "\nsay next",
            "trap 'kill $p; wait $p; exit $?' TERM\n" " &\np=$!\nwait",
            "trap 'say cleanup' TERM\n" "",
            "exec /usr/bin/python3 launch.py die " "",
            "exec /usr/bin/python3 launch.py forward " ""
        )
    };
    ($signal:literal, $code:literal: $($before:literal $after:literal),*) => {
        &[$(dies_of($signal, concat!($before, "server --die-of ", $signal, $after)).exits($code)),*]
    };
}

pub const CRASHES: &[Case] = deaths!("SIGSEGV", 139);

pub const BROKEN_PIPES: &[Case] = deaths!("SIGPIPE", 141);

pub const LAST_CALLS: &[Case] = &[
    last_call("trap 'say cleanup' TERM\napp"),
    last_call("trap 'say cleanup' TERM\nsh -c 'app; say next'"),
    last_call("sh -c \"trap 'say cleanup' TERM\napp\"\nsay next"),
    last_call("exec /usr/bin/python3 launch.py die sh -c \"trap 'say cleanup' TERM\napp\""),
    last_call("trap 'say cleanup' TERM\n/usr/bin/python3 launch.py forward app").logs("python3 (pid"),
];
