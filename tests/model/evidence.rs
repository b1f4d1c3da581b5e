//! The parsers behind the delivery's evidence: scripts, command lines and the kernel's tables of sockets.

use crate::parsers::{RUNS, contains, damaged, noise, without};
use crate::sim::{INT, QUIT, USR1, WINCH};
use drainit::facts::process::Kind;
use drainit::model::programs::{kind_of, waits_for};
use drainit::model::scan::script::{is_script, may_have, sets_trap};
use drainit::sys::net_tables::{parse_tcp, parse_unix};
use std::time::Duration;
use support::seeded::{for_seeds, pick};

const TRAPS_ON_INT: [&str; 16] = [
    "trap cleanup INT",
    "trap cleanup EXIT TERM INT HUP\napp",
    "trap 'kill $pid; wait' SIGINT SIGTERM",
    "trap \"echo \\\"bye; now\\\"\" sigint",
    "trap 'echo it'\\''s over' int",
    "trap cleanup 1 2 15",
    "trap cleanup 'INT'",
    "trap -- cleanup INT",
    "trap '\n  kill $pid\n  wait\n' INT",
    "trap cleanup \\\n\tINT",
    "setup() { trap cleanup INT; }",
    "(trap cleanup INT)",
    "[ $# = 0 ] && trap cleanup INT && app",
    "# The trap comes next.\ntrap '' INT\ntrap cleanup INT",
    "sh\0-c\0trap cleanup INT\0name\0",
    "TRAPINT() { kill $pid }",
];

#[test]
fn a_trap_on_int_is_found_however_it_is_written() {
    for script in TRAPS_ON_INT {
        assert!(sets_trap(script.as_bytes(), INT), "{script:?}");
        assert!(!sets_trap(script.as_bytes(), QUIT), "{script:?}");
    }
}

#[test]
fn a_mention_of_int_is_no_trap_on_it() {
    for script in [
        "",
        "trap ",
        "trap INT",
        "trap '' INT",
        "trap - INT TERM",
        "trap cleanup TERM 12 20",
        "trap 'kill -s INT $pid' TERM",
        "trap \"kill -2 $pid; exit 2\" TERM",
        "trap cleanup TERM\nkill -s INT $pid",
        "trap cleanup TERM; sleep 2",
        "trap cleanup TERM && sleep 2",
        "sh\0-c\0trap cleanup TERM\0name INT\0",
        "app\n  # trap cleanup INT",
        "bootstrap --workers 2",
    ] {
        assert!(!sets_trap(script.as_bytes(), INT), "{script:?}");
    }
}

#[test]
fn a_trap_is_found_among_any_other_lines() {
    for_seeds(RUNS, |rng| {
        let script = pick(rng, &TRAPS_ON_INT).as_bytes();
        let others = damaged(rng, script);
        assert!(sets_trap(&[&others, &b"\n"[..], script, b"\n", &noise(rng, 40)].concat(), INT));
        assert!(!sets_trap(&others, INT) || contains(&others.to_ascii_lowercase(), b"trap"));
    });
}

#[test]
fn a_trap_is_known_to_signal_nobody_only_if_the_whole_script_is_there_to_read() {
    for (script, expected) in [
        ("trap 'exit 0' TERM\n./app ./source.txt &\nwait", true),
        ("sh\0-ec\0trap exit TERM; app & wait\0", true),
        ("trap 'kill $pid' TERM", false),
        ("stop() { pkill app; }\ntrap stop TERM", false),
        (". ./lib.sh\ntrap stop TERM", false),
        ("true&&source lib.sh;trap stop TERM", false),
        ("bash\0start.sh\0", false),
    ] {
        assert_eq!(
            is_script(script.as_bytes()) && !may_have(script.as_bytes(), &[b"kill"]),
            expected,
            "{script:?}"
        );
    }
}

fn wait_of(line: &[u8]) -> Option<Duration> {
    waits_for(kind_of(line), line)
}

#[test]
fn a_commands_arguments_tell_how_long_it_waits() {
    let seconds = |count| Some(Duration::from_secs(count));
    for (lines, expected) in [
        ("sleep 900,/bin/sleep 900s,sleep 15m,sleep 14m 60,sleep -- 900,busybox sleep 900", seconds(900)),
        ("coreutils --coreutils-prog-shebang=sleep /usr/bin/sleep 900", seconds(900)),
        ("sleep 1d,sleep 24h", seconds(86_400)),
        ("sleep 0,sleep 0.5,sleep .1", seconds(0)),
        ("sleep 99999999999999999999999d", seconds(u64::MAX)),
        ("sleep infinity,sleep inf,sleep 1 inf", Some(Duration::MAX)),
        ("tail -f /dev/null,tail -n0 -F log,tail -qf a b,tail --follow=name log,cat", Some(Duration::MAX)),
        ("sleep 1e-3,tail log,tail -n 5 file,tail --lines=5 file,tail -f --pid=7 log,cat file,app 900", None),
    ] {
        for line in lines.split(',') {
            assert_eq!(wait_of(format!("{line} ").replace(' ', "\0").as_bytes()), expected, "{line}");
        }
    }
}

#[test]
fn a_wait_is_never_taken_for_longer_than_it_is() {
    for_seeds(RUNS, |rng| {
        let (unit, factor) = pick(rng, &[("", 1), ("s", 1), ("m", 60), ("h", 3600), ("d", 86_400)]);
        let (whole, hundredths) = (rng.u64(..1000), rng.u64(..100));
        let line = format!("sleep\0{whole}.{hundredths:02}{unit}\0");
        let truth = Duration::from_millis((whole * 1000 + hundredths * 10) * factor);
        assert!((Duration::from_secs(whole * factor)..=truth).contains(&wait_of(line.as_bytes()).unwrap()));
        let line = damaged(rng, line.as_bytes());
        assert!(wait_of(&line).is_none() || kind_of(&line).is_idler());
    });
}

/// A title is one word with spaces in it, so here a bar parts the words.
#[test]
fn a_server_or_a_launcher_is_known_by_its_title_too() {
    for (lines, expected) in [
        (
            "nginx: master process /usr/sbin/nginx -g daemon off;,/usr/sbin/nginx|-g|daemon off;,openresty,\
             php-fpm: master process (/etc/php/8.2/fpm/php-fpm.conf),/usr/sbin/php-fpm8.2|-F,php-fpm83,\
             unicorn master -c config/unicorn.rb,unicorn_rails master -E production",
            Kind::Server(QUIT),
        ),
        ("/usr/sbin/apache2|-DFOREGROUND,httpd|-DFOREGROUND", Kind::Server(WINCH)),
        ("haproxy|-W|-db|-f|haproxy.cfg,/opt/load balancer/haproxy", Kind::Server(USR1)),
        (
            "npm start,npm run serve:prod,timeout|60|app,node|/usr/bin/npm|start,\
             node|--no-warnings|/opt/yarn-v1.22/bin/yarn.js,nodejs|/usr/lib/pnpm.cjs",
            Kind::Launcher,
        ),
        ("tmux: server,tmux|new|-d,SCREEN|-dmS|app", Kind::Host),
        (
            "gunicorn: master [app],nginx-prometheus-exporter,/etc/nginx/reload,python3|nginx,\
             worker: /usr/sbin/nginx,node,node|server.js|npm",
            Kind::Other,
        ),
    ] {
        for line in lines.split(',') {
            assert_eq!(kind_of(line.replace('|', "\0").as_bytes()), expected, "{line}");
        }
    }
}

/// As the kernel prints it: each four bytes of the address as a number in the CPU's order.
fn hex(address: &str) -> String {
    let address: std::net::SocketAddr = address.parse().unwrap();
    let bytes = match address.ip() {
        std::net::IpAddr::V4(ip) => ip.octets().to_vec(),
        std::net::IpAddr::V6(ip) => ip.octets().to_vec(),
    };
    let words = bytes.chunks(4).map(|word| format!("{:08X}", u32::from_ne_bytes(word.try_into().unwrap())));
    format!("{}:{:04X}", words.collect::<String>(), address.port())
}

fn tcp_row(local: &str, remote: &str, state: u8) -> String {
    let (local, remote) = (hex(local), hex(remote));
    format!(
        "  12: {local} {remote} {state:02X} 00000010:00000020 00:00000000 00000000  1000        0 \
         1357 1 00000000023b5e68 100 0 0 10 0"
    )
}

#[test]
fn a_row_of_the_tcp_table_gives_the_socket() {
    for (local, remote, state) in [
        ("0.0.0.0:80", "0.0.0.0:0", 10),
        ("127.0.0.1:5432", "10.1.2.3:65535", 1),
        ("[::1]:8080", "[::]:0", 10),
        ("[::ffff:127.0.0.1]:8080", "[2001:db8::7]:443", 8),
    ] {
        let socket = parse_tcp(tcp_row(local, remote, state).as_bytes()).unwrap();
        assert_eq!((socket.local, socket.remote), (local.parse().unwrap(), remote.parse().unwrap()));
        assert_eq!((socket.state, socket.is_listener()), (state, state == 10));
        assert_eq!((socket.unsent, socket.unread, socket.user, socket.inode), (16, 32, 1000, 1357));
    }
    let heading =
        "  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode";
    assert!(parse_tcp(heading.as_bytes()).is_none() && parse_tcp(b"").is_none());
}

const UNIX_ROW: &str = "000000005e3e3612: 00000002 00000000 00010000 0001 01  4022 /run/db.sock";

#[test]
fn a_row_of_the_unix_table_gives_a_socket_that_has_a_name() {
    for (row, expected) in [
        (UNIX_ROW, Some((4022, true, "/run/db.sock"))),
        (
            "0000000000000000: 00000003 00000000 00000000 0001 03 140385 /run/db.sock",
            Some((140_385, false, "/run/db.sock")),
        ),
        (
            "0000000000000000: 00000002 00000000 00010000 0001 01    77 @/tmp/.X11-unix/X99",
            Some((77, true, "@/tmp/.X11-unix/X99")),
        ),
        ("0000000000000000: 00000003 00000000 00000000 0001 03  4039", None),
        ("Num       RefCount Protocol Flags    Type St Inode Path", None),
    ] {
        let socket = parse_unix(row.as_bytes()).map(|socket| (socket.inode, socket.is_listener, socket.path));
        assert_eq!(socket, expected.map(|(inode, listens, path)| (inode, listens, path.into())), "{row}");
    }
}

#[test]
fn a_damaged_row_is_refused_or_read_from_its_own_bytes() {
    let tcp_row = tcp_row("[::1]:8080", "[::]:0", 10);
    for_seeds(RUNS, |rng| {
        let row = damaged(rng, tcp_row.as_bytes());
        assert!(parse_tcp(&row).is_none_or(|socket| contains(&row, socket.inode.to_string().as_bytes())));
        let row = damaged(rng, UNIX_ROW.as_bytes());
        assert!(parse_unix(&row).is_none_or(|socket| contains(&row, &socket.path)));
        // A path is the app's own text.
        let socket = parse_unix(&[UNIX_ROW.as_bytes(), &without(noise(rng, 40), b"\n")].concat()).unwrap();
        assert_eq!((socket.inode, socket.is_listener), (4022, true));
    });
}
