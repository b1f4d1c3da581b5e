//! Start scripts of other kinds, to show that the rule is general.

use super::case::{Case, Started::*, case};

const TWO: &[&str] = &["a", "b"];

pub const OTHERS: &[Case] = &[
    // Other shells
    case("busybox", "app; say next").exits(7),
    case("busybox", "app 2>&1 | tee log").exits(7).shows_last_line(),
    case("busybox", "app >>log & busybox tail -f log").exits(7).shows_last_line(),
    case("busybox", "trap 'kill $p; wait $p; exit $?' TERM; app 4000 & p=$!; wait").exits(7),
    case("zsh", "app; say next").exits(7),
    case("zsh", "app | while read l; do echo $l; done").shows_last_line(),
    case("zsh", "TRAPTERM() { kill $p }; app 4000 & p=$!; wait $p; wait $p; true"),
    case("ksh", "app; say next").exits(7),
    case("ksh", "app | tee log; say next").exits(7).shows_last_line(),
    case("mksh", "app; say next"),
    case("mksh", "app & wait").exits(7),
    case("fish", "app; say next"),
    case("dash", r#"exec bash -lc "$PWD/bin/app; true""#).exits(7),
    case("bash", "exec -a myservice bash -c 'app; say next'").exits(7),
    // Wrappers
    case("dash", "exec flock lock app").exits(7),
    case("dash", "exec /usr/bin/time -o /dev/null app").exits(7),
    case("dash", "timeout --foreground 100 app; say next").exits(7),
    case("dash", "exec setsid --fork --wait app").exits(7),
    case("dash", "nice -n 1 stdbuf -oL env A=1 app; say next").exits(7),
    case("dash", "echo 500 | xargs app").exits(7),
    case("dash", "exec perl -e 'system(\"app\") while 1'").exits(7),
    case("dash", "printf 'run:\\n\\t@app\\n' >Makefile; exec make run"),
    case("dash", "gosu nobody app; say next").exits(7),
    case("dash", "exec gosu nobody sh -c 'app | while read l; do echo \"$l\"; done'")
        .exits(7)
        .shows_last_line(),
    case("dash", r#"su -s /bin/sh nobody -c "$PWD/bin/app 2600; true"; say next"#).exits(7),
    case("dash", r#"su -s /bin/sh nobody -c "exec $PWD/bin/app" | tee log"#).exits(7).shows_last_line(),
    case("dash", r#"exec runuser -u nobody -- sh -c "$PWD/bin/app | $PWD/bin/app --name shipper --stdin""#)
        .once(Said("shipper ready"))
        .exits(7)
        .shows_last_line(),
    case("dash", r#"exec sudo -E -u nobody "$PWD/bin/app""#).exits(7),
    case("dash", r#"exec sudo -E -u nobody sh -c "$PWD/bin/app; true""#).exits(7),
    case("dash", "tini -s -- app; say next").exits(7),
    case("dash", r#"exec perl -e '$| = 1; open APP, "app |"; print while <APP>; sleep 9'"#).shows_last_line(),
    case("dash", "mkfifo pipe; app >pipe & exec awk 1 pipe"),
    // Log pipelines
    case("bash", "set -o pipefail; app 2>&1 | sed -u 's/^/> /' | tee -a log | cat")
        .exits(7)
        .shows_last_line(),
    case("dash", "app | ts").exits(7).shows_last_line(),
    case("dash", "app | sort").exits(7).shows_last_line(),
    case("dash", "app | app --name shipper --stdin").once(Said("shipper ready")).exits(7).shows_last_line(),
    case("bash", "exec > >(tee -a log) 2>&1; app; say next").exits(7).shows_last_line(),
    case("bash", "app > >(tee log) 2> >(tee errors >&2); say next").exits(7).shows_last_line(),
    case("bash", r#"while read -r l; do echo "$l"; done < <(app)"#).shows_last_line(),
    case("dash", "mkfifo pipe; cat pipe & app >pipe; say next").exits(7).shows_last_line(),
    case("dash", "mkfifo pipe; tee log <pipe & exec app >pipe").exits(7).shows_last_line(),
    case("dash", "tail -F log & exec app >>log").exits(7).shows_last_line(),
    case("dash", "app >>log & exec tail ---disable-inotify -f log").exits(7).shows_last_line(),
    case("dash", "app >>log & tail -f log | grep --line-buffered app").exits(7).shows_last_line(),
    case("dash", "{ app; say next; } | tee log").exits(7).shows_last_line(),
    // The app reads a pipe
    case("dash", "echo secret | app; say next").exits(7),
    case("dash", "tail -f /dev/null | app").exits(7),
    case("bash", "exec app < <(sleep 100)").exits(7),
    case("dash", "mkfifo ring; app <ring | cat >ring").exits(7),
    case("dash", "mkfifo console; app <>console; say next").exits(7),
    case("dash", "app 4500 <<END\nsecret\nEND\nsay next").exits(7),
    // More than one app
    case("dash", "app --name a --exit 0 & app 900 --name b --exit 5 & wait").apps(TWO).exits(5),
    case("dash", "app --name a --exit 143 & sleep .1; app --name b --exit 0 & wait").apps(TWO).exits(143),
    case("bash", "app --name a --exit 3 & app 1500 --name b --exit 4 & wait -n; say next").apps(TWO).exits(3),
    case("dash", "app --name b --exit 1 & exec app --name a --exit 0")
        .apps(TWO)
        .exits(0)
        .then(&["a done", "b got TERM"]),
    case("dash", "(app --name b --exit 1 &); app --name a; say next")
        .apps(TWO)
        .exits(7)
        .then(&["a done", "b got TERM"]),
    case("dash", "(while :; do app --name a; done) & (app --name b | tee log) & wait").apps(TWO).exits(7),
    case("bash", "trap 'kill $(jobs -p); wait' TERM; app 3500 --name a & app --name b & wait").apps(TWO),
    case("dash", "app & exec sleep infinity").exits(7),
    case("dash", "app & while sleep 1; do :; done; say next").exits(7),
    case("dash", "(trap exit TERM; while :; do perl -e 'sleep 99'; done) & exec app")
        .logs("last call")
        .once(Process("perl"))
        .exits(7),
    // Traps
    case(
        "bash",
        "trap 'kill $p' TERM; app 4000 | tee log & p=$(jobs -p); while kill -0 $p; do sleep .5; done",
    ),
    case("bash", "set -m; trap 'kill $p' TERM; app 4000 <&0 & p=$!; while kill -0 $p; do sleep .5; done"),
    case("bash", "trap 'kill $(jobs -p)' TERM; app --name a & app --name b & wait").apps(TWO),
    case("bash", "trap 'say cleanup' EXIT; app").exits(7).then(&["cleanup"]),
    case("bash", "trap 'kill $p; wait $p' EXIT; app 3500 & p=$!; wait"),
    case("dash", "trap 'trap \"\" TERM; kill 0; wait' TERM; app 3500 & wait"),
    case("bash", "set -m; trap 'kill $p' TERM; app 4000 <&0 & p=$!; wait $p; wait $p").exits(7),
    case("bash", "trap 'kill $p' TERM; app 4000 & p=$!; while kill -0 $p; do wait $p; done"),
    case("bash", "trap 'kill $p' TERM; app & p=$!; wait").exits(143),
    case("dash", "trap 'trap - TERM; kill 0' TERM; app & wait").exits(7),
    case("dash", "trap 'say bye' TERM; app 4000 & wait").exits(143),
    case("dash", "trap 'kill $p' TERM; app --once & p=$!; wait"),
    case("dash", "trap 'kill $(cat pid); sleep 1; exit 0' TERM; (app & echo $! >pid); sleep 100 & wait")
        .exits(0),
    case("dash", "trap 'kill $p; wait $p; exit $?' TERM; app & p=$!; tail -f /dev/null").exits(7),
    case("dash", "trap 'exit 0' TERM; app & while :; do sleep 1; done").exits(0),
    case("dash", "trap 'say cleanup' TERM; app | tee log")
        .logs("last call")
        .shows_last_line()
        .then(&["app done", "cleanup"]),
    case("bash", "trap 'say cleanup' TERM; sh -c 'app; say next'")
        .logs("last call")
        .then(&["app done", "cleanup"]),
    case("dash", "trap 'say cleanup' TERM; app </dev/null").logs("last call").then(&["app done", "cleanup"]),
    case("dash", "trap '' TERM; app; say after").logs("last call").then(&["app done", "after"]),
    case("dash", "trap '' TERM; app & wait").logs("last call"),
    case("dash", "sh -c 'trap \"kill \\$p; wait \\$p; exit \\$?\" TERM; app & p=$!; wait'; say next")
        .exits(7),
    case(
        "dash",
        r#"trap 'stop=1' TERM; while [ -z "$stop" ]; do sh -c 'sleep 4.8 && say job finished'; done"#,
    )
    .apps(&[])
    .once(Process("sleep"))
    .then(&["job finished"])
    .exits(0),
];
