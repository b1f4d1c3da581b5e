//! Languages' runners, build tools, and programs that run one command.

use super::row::{Row, row};
use libc::SIGINT;

const fn npm(name: &'static str, script: &'static str) -> Row {
    row(name, script).prepare("echo update-notifier=false >.npmrc").exits(7)
}

pub const RUNNERS: &[Row] = &[
    npm("npm", "exec npm start"),
    npm("npm sent INT", "exec npm start").sent(SIGINT),
    npm("npm over exec", "exec npm run direct"),
    npm("npm over npm", "npm run serve"),
    // Only Debian's own node looks for modules there.
    npm("yarn", "NODE_PATH=/usr/share/nodejs exec yarnpkg --offline start"),
    npm("pnpm", "PATH=/tmp/conda/bin:$PATH exec pnpm start").conda("pnpm=10"),
    row("go run", "exec go run main.go").after("go").exits(7).prepare(
        r#"echo 'package main; import "syscall"
        func main() { syscall.Exec("bin/app", []string{"app"}, syscall.Environ()) }' >main.go"#,
    ),
    row("go-task", "exec conda/bin/task")
        .prepare("echo '{version: 3, tasks: {default: {cmds: [app, say next]}}}' >Taskfile.yml")
        .conda("go-task=3")
        .exits(7),
    row(
        "maven",
        "MAVEN_OPTS=-XX:TieredStopAtLevel=1 exec mvn -B -o -q -Dmaven.repo.local=/usr/share/maven-repo \
        org.codehaus.mojo:exec-maven-plugin:$(cat version):exec -Dexec.executable=app",
    )
    .prepare("ls /usr/share/maven-repo/org/codehaus/mojo/exec-maven-plugin | sort -V | tail -n 1 >version")
    .after("java")
    .exits(143),
    row("make", "exec make").prepare(r"printf 'run:\n\tapp\n\tsay next\n' >Makefile"),
    row("make over a shell", "exec make").prepare(r"printf 'run:\n\tcd . && app; say next\n' >Makefile"),
    row("rake", "exec rake")
        .prepare(r#"echo 'task(:default) { sh "app"; sh "say next" }' >Rakefile"#)
        .after("rake"),
    row("timeout", "exec timeout 100 app").exits(7),
    row("timeout over a shell", "exec timeout 100 sh -c 'app; true'").exits(7),
    row("flock", "exec flock lock app").exits(7),
    row("xargs", "echo 500 500 | xargs -n1 app").exits(7),
    row("sudo", "exec sudo -E -u nobody bin/app").exits(7),
    row("su", "exec su -s /bin/sh nobody -c 'bin/app 2600; true'").exits(7),
];
