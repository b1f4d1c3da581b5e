//! Process managers, daemons' tools and terminals.

use super::row::{Remedy, Row, row};

const fn service(name: &'static str, script: &'static str) -> Row {
    row(name, script).prepare(
        r"mkdir -p service/app
        printf '#!/bin/sh\nexec app\n' >service/app/run
        chmod +x service/app/run",
    )
}

pub const MANAGERS: &[Row] = &[
    row("supervisord", "PROGRAM=app STOPSIGNAL=TERM exec supervisord -n -c supervisord.conf").exits(0),
    row(
        "supervisord over a shell",
        r#"PROGRAM="sh -c 'app; true'" STOPSIGNAL=TERM exec supervisord -n -c supervisord.conf"#,
    )
    .after("supervisord"),
    row(
        "supervisord as a daemon",
        "PROGRAM=app STOPSIGNAL=TERM supervisord -c supervisord.conf\ntail -f /dev/null",
    ),
    // supervisord stops each program with its `stopsignal`, whatever it was sent itself.
    row(
        "supervisord over nginx",
        r#"PROGRAM="nginx -g 'daemon off;'" STOPSIGNAL=TERM exec supervisord -n -c supervisord.conf"#,
    )
    .serves("nginx")
    .remedy(Remedy::Script(
        r#"PROGRAM="nginx -g 'daemon off;'" STOPSIGNAL=QUIT exec supervisord -n -c supervisord.conf"#,
    ))
    .exits(0),
    service("runsvdir", "exec runsvdir -P service").after("runsvdir").exits(0),
    service("runsv", "exec runsv service/app").exits(0),
    service("s6-svscan", "exec s6-svscan service").exits(0),
    row("foreman", "exec foreman start").prepare("echo 'web: app' >Procfile"),
    row("cron beside an app", "cron\nexec app").exits(7),
    row("cron -f beside an app", "cron -f &\napp").exits(7),
    row("service cron", "service cron start && app").exits(7),
    row(
        "cron over a job",
        "echo \"@reboot root EVENTS=$EVENTS /tmp/bin/app\" >/etc/cron.d/job\nexec cron -f",
    ),
    row("start-stop-daemon", "start-stop-daemon --start --background --exec /tmp/bin/app\nsleep infinity"),
    row("xvfb-run", "exec xvfb-run -s '-screen 0 64x64x8 -extension GLX' client /tmp/.X11-unix/X99")
        .client()
        .exits(7),
    row("tmux", "tmux new -d app\ntail -f /dev/null").then(&["app got TERM"]),
    row("screen", "screen -dmS name app\ntail -f /dev/null")
        .then(&["app got TERM"])
        .prepare("mkdir -m 777 /run/screen"),
    row("screen -D", "exec screen -DmS name app").then(&["app got TERM"]).prepare("mkdir -m 777 /run/screen"),
    row("script", "exec script -qec 'app 2600' /dev/null").then(&["app got TERM"]),
    row("tini", "exec tini -s -- sh -c 'app; true'").exits(7),
    // dumb-init signals its group a second time when the shell dies, and exits.
    row("dumb-init", "exec dumb-init sh -c 'app; true'")
        .remedy(Remedy::Script("exec sh -c 'app; true'"))
        .exits(7),
];
