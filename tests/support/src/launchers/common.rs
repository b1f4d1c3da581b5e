//! The twenty commonest kinds of start script.

use super::case::{Case, Started::*, case};

const JOB: &[&str] = &["job finished"];

pub const COMMON: &[Case] = &[
    case("dash", "app; say next").exits(7),
    case("bash", "app; say next").exits(7),
    case("bash", "dash -c 'app; true'; true").exits(7),
    case("dash", "while :; do app; done").exits(7),
    case("dash", "app & wait").exits(7),
    case("dash", "app | tee log").exits(7).shows_last_line(),
    case("dash", r#"app | while read l; do echo "$l"; done"#).shows_last_line(),
    case("bash", "exec > >(sleep .1; tee log); exec app").exits(7).shows_last_line(),
    case("dash", "nohup app >>log 2>&1 & tail -f log").shows_last_line(),
    case("dash", "(setsid app >>log 2>&1 &); exec tail -f log").shows_last_line(),
    case("bash", "trap 'kill $p' TERM; app & p=$!; wait $p; wait $p").exits(7),
    case("bash", "trap 'kill $p' TERM; app 4000 & p=$!; wait $p; wait $p").exits(7),
    case("bash", "trap 'sleep .3; say deregistered; kill $p; wait $p; exit $?' TERM; app & p=$!; wait")
        .exits(7)
        .then(&["deregistered", "app got TERM"]),
    case("bash", "trap 'exit 0' TERM; app & wait").exits(0),
    case("dash", "trap 'say cleanup' TERM; app").then(&["app done", "cleanup"]).logs("last call"),
    case(
        "dash",
        r#"trap 'stop=1' TERM; while [ -z "$stop" ]; do sh -c 'sleep 1.5 && say job finished'; done"#,
    )
    .apps(&[])
    .once(Process("sleep"))
    .then(JOB)
    .exits(0),
    case("dash", "app 100 --worker 1500; true").exits(7).then(&["app worker finished"]),
    case("dash", r#"exec su -s /bin/sh nobody -c "exec $PWD/bin/app 2600""#).exits(7),
    case("dash", r#"exec runuser -s /bin/sh nobody -c "exec $PWD/bin/app 2600""#).exits(7),
    case("dash", "sleep 20; exec app").apps(&[]).once(Process("sleep")).exits(143),
];
