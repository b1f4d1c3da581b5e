//! The parsers of what others write: exact on samples, and safe on any bytes.
//! `TEST_RUNS` and `TEST_SEED` work as for the model.

use drainit::cli::{self, Task};
use drainit::facts::connection::Traffic;
use drainit::facts::process::{Family, Idling, Kind, State};
use drainit::facts::readiness::Readiness;
use drainit::facts::signal::Signal;
use drainit::model::programs::kind_of;
use drainit::ready::probe::Whom;
use drainit::ready::request::Request;
use drainit::report::exec::{Head, parse_head};
use drainit::report::log::printable;
use drainit::sys::{cgroup, files, procfs, sockets};
use fastrand::Rng;
use nix::errno::Errno;
use std::ffi::{CStr, CString};
use support::seeded::{for_seeds, one_in, pick};

pub const RUNS: u64 = 3000;

/// Up to so many bytes, half of them ones that parsers look for.
pub fn noise(rng: &mut Rng, limit: usize) -> Vec<u8> {
    let byte = |rng: &mut Rng| if rng.bool() { rng.u8(..) } else { pick(rng, b" ()\n\r\0\t:,=/-.019\xff") };
    (0..rng.usize(..=limit)).map(|_| byte(rng)).collect()
}

/// Noise, or the sample with a few parts changed, cut out or repeated.
pub fn damaged(rng: &mut Rng, sample: &[u8]) -> Vec<u8> {
    if one_in(rng, 8) {
        return noise(rng, 200);
    }
    let mut bytes = sample.to_vec();
    for _ in 0..rng.u8(1..4) {
        let from = rng.usize(..=bytes.len());
        let to = if one_in(rng, 5) { bytes.len() } else { bytes.len().min(from + rng.usize(..5)) };
        let replacement = match rng.u8(..4) {
            0 => noise(rng, 4),
            1 => bytes[from..to].repeat(rng.usize(..12)),
            2 => vec![pick(rng, &[0, 0xff]); to - from],
            _ => (from..to).map(|_| rng.u8(..)).collect(),
        };
        bytes.splice(from..to, replacement);
    }
    bytes
}

pub fn without(mut bytes: Vec<u8>, unwanted: &[u8]) -> Vec<u8> {
    bytes.retain(|byte| !unwanted.contains(byte));
    bytes
}

/// Recorded from `bash -c 'trap : TERM; cat /proc/$$/stat; true'`.
const STAT: &str = "18217 (bash) S 18024 17860 8384 0 -1 4194304 156 0 0 0 0 0 0 0 20 0 1 0 325224 \
    4464640 768 18446744073709551615 94653237932032 94653238721437 140730976611776 0 0 0 \
    65536 4 81922 1 0 0 17 0 0 0 0 0 0 94653238954736 94653239002980 94653255389184 \
    140730976614513 140730976614558 140730976614558 140730976616426 0\n";

#[test]
fn stat_gives_the_fields_that_the_rules_use() {
    let bash = procfs::parse_stat(STAT.as_bytes()).unwrap();
    assert_eq!(
        (bash.pid(), bash.parent, bash.group, bash.session, bash.started),
        (18217, 18024, 17860, 8384, 325224)
    );
    assert_eq!((bash.who.name.as_bytes(), bash.state), (&b"bash"[..], State::Sleeping));
    assert_eq!((bash.blocked.0, bash.ignored.0, bash.caught.0), (0x10000, 0x4, 0x14002));
    assert!(bash.caught.has(Signal::TERM) && bash.blocked.has(Signal::CHLD));

    for (state, threads, expected) in [
        ("R", "1", State::Running),
        ("D", "1", State::Blocked),
        ("T", "1", State::Stopped),
        ("Z", "1", State::Zombie),
        ("X", "1", State::Zombie),
        ("Z", "2", State::Sleeping),
    ] {
        let mut fields: Vec<_> = STAT.split(' ').collect();
        (fields[2], fields[19]) = (state, threads);
        assert_eq!(procfs::parse_stat(fields.join(" ").as_bytes()).unwrap().state, expected);
    }
}

#[test]
fn no_name_can_forge_a_field_of_stat() {
    let (before, after) = STAT.split_once("bash").unwrap();
    let honest = procfs::parse_stat(STAT.as_bytes()).unwrap();
    for_seeds(RUNS, |rng| {
        let forged = pick(rng, &[&b") Z 1 1 1 ("[..], b"a b", b"((", b"))", b"\n", b""]);
        let name = if rng.bool() { without(noise(rng, 15), b"\0") } else { forged.to_vec() };
        let mut process = procfs::parse_stat(&[before.as_bytes(), &name, after.as_bytes()].concat()).unwrap();
        assert_eq!(process.who.name.as_bytes(), name);
        process.who.name = honest.who.name;
        assert_eq!(format!("{process:?}"), format!("{honest:?}"));
    });
}

#[test]
fn a_damaged_stat_is_refused_or_read_from_its_own_bytes() {
    for_seeds(RUNS, |rng| {
        let bytes = damaged(rng, STAT.as_bytes());
        if let Some(process) = procfs::parse_stat(&bytes) {
            assert!(contains(&bytes, &[b"(", process.who.name.as_bytes()].concat()));
            assert!(contains(&bytes, process.started.to_string().as_bytes()));
        }
    });
}

pub fn contains(text: &[u8], part: &[u8]) -> bool {
    part.is_empty() || text.windows(part.len()).any(|window| window == part)
}

const MEMORY_EVENTS: &[u8] = b"low 0\nhigh 0\nmax 35\noom 2\noom_kill 1\noom_group_kill 0\n";
const OOM_CONTROL: &[u8] = b"oom_kill_disable 0\nunder_oom 0\noom_kill 3\n";

#[test]
fn a_field_is_the_number_after_its_key() {
    for (text, key, radix, expected) in [
        (MEMORY_EVENTS, "oom_kill ", 10, Some(1)),
        (OOM_CONTROL, "oom_kill ", 10, Some(3)),
        // Before Linux 4.13.
        (b"oom_kill_disable 0\nunder_oom 0\n", "oom_kill ", 10, None),
        (b"67108864\n", "", 10, Some(64 << 20)),
        (b"max\n", "", 10, None),
        (b"9223372036854771712\n", "", 10, Some((1 << 63) - 4096)),
        (b"Name:\tSigCgt: 1\nSigCgt:\t0000001000004002\n", "SigCgt:", 16, Some(1 << 36 | 0x4002)),
        (b"NSpid:\t7\n", "NSpid:", 10, Some(7)),
        (b"Uid:\t1000\t0\t0\t0\n", "Uid:", 10, Some(1000)),
        (b"pos:\t18446744073709551616\n", "pos:", 10, None),
    ] {
        assert_eq!(files::field(text, key, radix), expected, "{}", text.escape_ascii());
    }
}

#[test]
fn a_field_is_found_among_any_other_lines() {
    for_seeds(RUNS, |rng| {
        let (value, others) = (rng.u64(..), damaged(rng, MEMORY_EVENTS));
        let text = [&others, format!("\nSigBlk:\t{value:016x}\n").as_bytes(), &noise(rng, 40)].concat();
        assert_eq!(files::field(&text, "SigBlk:", 16), Some(value));
        assert!(files::field(&others, "oom_kill ", 10).is_none() || contains(&others, b"oom_kill "));
    });
}

const HYBRID: &str =
    "12:cpu,cpuacct:/docker/4f1c\n5:memory:/docker/4f1c\n1:name=systemd:/docker/4f1c\n0::/init.scope\n";

#[test]
fn the_cgroup_is_located_in_either_version() {
    let v1 = |path| Some(["/sys/fs/cgroup/memory", path, "/memory.oom_control", "/memory.limit_in_bytes"]);
    let v2 = |path| Some(["/sys/fs/cgroup", path, "/memory.events", "/memory.max"]);
    for (membership, expected) in [
        ("0::/\n", v2("/")),
        (
            "0::/system.slice/pod.slice:cri-containerd:4f1c\n",
            v2("/system.slice/pod.slice:cri-containerd:4f1c"),
        ),
        ("1:name=systemd:/memory\n0::/a\n", v2("/a")),
        (HYBRID, v1("/docker/4f1c")),
        ("3:cpu,memory,pids:/a\n", v1("/a")),
        ("3:cpu:/a\n", None),
        ("", None),
    ] {
        assert_eq!(cgroup::locate(membership.as_bytes()), expected.map(|parts| parts.map(str::as_bytes)));
    }
}

#[test]
fn a_cgroup_path_is_the_end_of_one_line() {
    for_seeds(RUNS, |rng| {
        let bytes = damaged(rng, HYBRID.as_bytes());
        if let Some([_, path, ..]) = cgroup::locate(&bytes) {
            assert!(bytes.split(|&byte| byte == b'\n').any(|line| line.ends_with(&[b":", path].concat())));
        }
    });
}

const ESTABLISHED: u8 = 1;
const SYN_RECV: u8 = 3;
const FIN_WAIT1: u8 = 4;
const CLOSE_WAIT: u8 = 8;
const LISTEN: u8 = 10;

fn netlink(kind: u16, body: &[u8]) -> Vec<u8> {
    [&(16 + body.len() as u32).to_ne_bytes()[..], &kind.to_ne_bytes(), &[0; 10], body].concat()
}

fn done(error: i32) -> Vec<u8> {
    netlink(libc::NLMSG_DONE as u16, &error.to_ne_bytes())
}

/// An `inet_diag_msg`, with a one-byte attribute and a `tcp_info` in which each word is its own offset.
fn socket(state: u8, port: u16, unread: u32, unsent: u32, info_size: u16) -> Vec<u8> {
    let queues = [unread, unsent, 0, 0].map(u32::to_ne_bytes).concat();
    let mut body = [&[2, state, 0, 0][..], &port.to_be_bytes(), &[0; 50], &queues].concat();
    body.extend([5, 8, 0, 0].map(u16::to_ne_bytes).concat());
    if info_size > 0 {
        body.extend([4 + info_size, 2].map(u16::to_ne_bytes).concat());
        body.extend((0..info_size.into()).step_by(4).flat_map(u32::to_ne_bytes));
    }
    netlink(20, &body)
}

fn traffic(part: &[u8]) -> nix::Result<(bool, Traffic)> {
    let mut traffic = Traffic::default();
    sockets::parse(part, 80, &mut traffic).map(|last| (last, traffic))
}

fn a_dump() -> Vec<u8> {
    [
        socket(LISTEN, 80, 2, 128, 232),
        socket(SYN_RECV, 80, 0, 0, 0),
        socket(ESTABLISHED, 80, 5, 6, 232),
        socket(ESTABLISHED, 81, 9, 9, 232),
        socket(CLOSE_WAIT, 80, 1, 0, 232),
        socket(FIN_WAIT1, 80, 0, 1, 232),
        socket(FIN_WAIT1, 80, 0, 0, 0),
    ]
    .concat()
}

#[test]
fn a_socket_dump_becomes_the_ports_traffic() {
    let (last, seen) = traffic(&a_dump()).unwrap();
    assert_eq!((last, seen.listening, seen.unaccepted), (false, true, 3));
    let queues: Vec<_> = seen.connections.iter().map(|it| (it.open, it.unread, it.unsent)).collect();
    assert_eq!(queues, [(true, 5, 6), (true, 0, 0), (false, 0, 0)]);

    let it = seen.connections[0];
    let offsets = [it.since_sent, it.since_received, it.since_ack, it.segments_in, it.segments_out];
    assert_eq!(offsets, [44, 52, 56, 152, 156]);

    let outcome = |part: &[u8]| traffic(part).map(|(last, _)| last);
    assert_eq!(outcome(&[a_dump(), done(0)].concat()), Ok(true));
    assert_eq!(outcome(&done(-libc::ENOENT)), Err(Errno::ENOENT));
    // An old kernel's `tcp_info` is too short to judge by.
    assert_eq!(outcome(&socket(ESTABLISHED, 80, 0, 0, 104)), Err(Errno::EBADMSG));
    assert_eq!(outcome(&a_dump()[..100]), Err(Errno::EBADMSG));
}

#[test]
fn a_damaged_socket_dump_invents_no_connections() {
    for_seeds(RUNS, |rng| {
        let bytes = damaged(rng, &[a_dump(), done(0)].concat());
        if let Ok((_, seen)) = traffic(&bytes) {
            assert!(seen.connections.len() <= bytes.len() / (16 + 72 + 164));
        }
    });
}

/// An ELF header and two program headers, of which the second names a loader of 28 bytes at 792.
fn elf(wide: bool, big_endian: bool) -> Vec<u8> {
    let mut head = [&b"\x7fELF"[..], &[1 + u8::from(wide), 1 + u8::from(big_endian)], &[0; 250]].concat();
    let fields: [(usize, usize, u64); 8] = match wide {
        true => [
            (18, 2, 62),
            (32, 8, 64),
            (54, 2, 56),
            (56, 2, 2),
            (64, 4, 6),
            (120, 4, 3),
            (128, 8, 792),
            (152, 8, 28),
        ],
        false => [
            (18, 2, 62),
            (28, 4, 52),
            (42, 2, 32),
            (44, 2, 2),
            (52, 4, 6),
            (84, 4, 3),
            (88, 4, 792),
            (100, 4, 28),
        ],
    };
    for (at, size, value) in fields {
        head[at..at + size].copy_from_slice(&value.to_le_bytes()[..size]);
        if big_endian {
            head[at..at + size].reverse();
        }
    }
    head
}

#[test]
fn the_head_of_a_file_says_how_it_would_run() {
    let script = |interpreter: &'static str, argument: &'static str, crlf| Head::Script {
        interpreter: interpreter.as_bytes(),
        argument: argument.as_bytes(),
        crlf,
    };
    for (head, expected) in [
        (&b"#!/bin/sh\necho\r\n"[..], script("/bin/sh", "", false)),
        (b"#! /bin/sh -e\r\n", script("/bin/sh", "", true)),
        (b"#!/usr/bin/env -S LC_ALL=C python3 -u\r\n", script("/usr/bin/env", "python3", true)),
        (b"#!", script("", "", false)),
        (b"\xef\xbb\xbf#!/bin/sh\n", Head::ByteOrderMark),
        (b"\xff\xfe#\0!\0", Head::ByteOrderMark),
        (b"\x7fELF\x02\x01", Head::Other),
        (b"echo\n", Head::Other),
        (b"", Head::Other),
        (&elf(true, false)[..100], Head::Elf { machine: 62, loader: None }),
    ] {
        assert_eq!(parse_head(head), expected, "{}", head.escape_ascii());
    }
    for (wide, big_endian) in [(true, true), (true, false), (false, true), (false, false)] {
        assert_eq!(parse_head(&elf(wide, big_endian)), Head::Elf { machine: 62, loader: Some((792, 28)) });
    }
}

#[test]
fn a_damaged_head_is_judged_by_its_first_bytes() {
    for_seeds(RUNS, |rng| {
        let sample = if one_in(rng, 3) {
            b"#!/usr/bin/env -S bash\r\nx\n".into()
        } else {
            elf(rng.bool(), rng.bool())
        };
        let bytes = damaged(rng, &sample);
        match parse_head(&bytes) {
            Head::Script { interpreter, argument, .. } => {
                assert!(bytes.starts_with(b"#!") && ![interpreter, argument].concat().contains(&b'\n'));
            }
            Head::Elf { .. } => assert!(bytes.starts_with(b"\x7fELF")),
            Head::ByteOrderMark | Head::Other => assert!(!bytes.starts_with(b"#!")),
        }
    });
}

#[test]
fn a_program_is_known_by_its_first_argument() {
    for (lines, expected) in [
        ("sh,/bin/dash -c app,-ash,busybox sh,/bin/toybox sh", Kind::Shell(Family::Almquist)),
        ("-bash,/bin/bash ./start.sh,bash5,bash-static", Kind::Shell(Family::Bash)),
        ("zsh-5.9,ksh93,mksh", Kind::Shell(Family::Other)),
        ("su -c app,/sbin/runuser,sudo", Kind::Host),
        ("sleep 1", Kind::Idler(Idling::Sleeps)),
        ("/usr/bin/tail -f log", Kind::Idler(Idling::FollowsFiles)),
        ("busybox tee", Kind::Idler(Idling::Copies)),
        ("java sh,/sh/java", Kind::Jvm),
        (",busybox,ssh,shell,start.sh,gosu app sh,123", Kind::Other),
    ] {
        for line in lines.split(',') {
            assert_eq!(kind_of(line.replace(' ', "\0").as_bytes()), expected, "{line}");
        }
    }
}

#[test]
fn neither_its_folder_nor_its_arguments_change_a_programs_kind() {
    for_seeds(RUNS, |rng| {
        let name = pick(rng, &[&b"bash"[..], b"sh", b"su", b"tail", b"java"]);
        let name = if rng.bool() { name.to_vec() } else { without(damaged(rng, name), b"\0/ ") };
        let folder = [pick(rng, &[&b"/"[..], b"./"]), &without(noise(rng, 20), b"\0")].concat();
        let line = [&folder, &b"/"[..], &name, b"\0", &noise(rng, 20)].concat();
        assert_eq!(kind_of(&line), kind_of(&name));
    });
}

const PROBE: &[u8] = b"GET /ready HTTP/1.1\r\nHost: 10.0.0.7:8081\r\nUser-Agent: kube-probe/1.34\r\n\r\n";

/// The reply, if one is due after these parts.
fn reply<'a>(parts: impl IntoIterator<Item = &'a [u8]>, readiness: Readiness) -> Option<String> {
    let mut request = Request::default();
    parts.into_iter().any(|part| request.feed(part)).then(|| request.reply(Some(readiness)).unwrap())
}

/// A request for each reply that there is while serving.
fn requests() -> [Vec<u8>; 5] {
    let endless = |method: &[u8]| [method, &[b'a'; 9000]].concat();
    [
        PROBE.into(),
        b"HEAD / HTTP/1.0\n\n".into(),
        b"POST /\r\n\r\n".into(),
        endless(b"GET /"),
        endless(b"HEAD /"),
    ]
}

#[test]
fn a_request_is_answered_at_the_end_of_its_headers() {
    let [get, head, post, endless, _] = requests();
    for (request, readiness, status, body) in [
        (&get[..], Readiness::Serving, "200 OK", "serving\n"),
        (&get, Readiness::Starting, "503 Service Unavailable", "starting\n"),
        (b"OPTIONS / HTTP/1.0\r\n\r\n", Readiness::Stopping, "503 Service Unavailable", "stopping\n"),
        (&head, Readiness::Serving, "200 OK", ""),
        (&post, Readiness::Serving, "405 Method Not Allowed", ""),
        (&endless, Readiness::Serving, "400 Bad Request", ""),
    ] {
        let reply = reply([request], readiness).unwrap();
        assert!(reply.starts_with(&format!("HTTP/1.1 {status}\r\n")), "{reply}");
        assert_eq!(reply.split_once("\r\n\r\n").unwrap().1, body);
    }
    assert_eq!(reply([&PROBE[..PROBE.len() - 1]], Readiness::Serving), None);
}

#[test]
fn any_split_of_a_request_gets_the_same_fixed_reply() {
    let fixed = requests().map(|request| reply([&request[..]], Readiness::Serving));
    for_seeds(RUNS / 3, |rng| {
        let sample = pick(rng, &requests());
        let bytes = damaged(rng, &sample);
        let whole = reply([&bytes[..]], Readiness::Serving);
        assert!(whole.is_none() || fixed.contains(&whole), "{whole:?}");
        assert_eq!(reply(bytes.chunks(rng.usize(1..100)), Readiness::Serving), whole);
    });
}

#[test]
fn printable_text_is_kept_and_the_rest_is_escaped() {
    assert_eq!(printable("it's \"größe\" 日本 C:\\app"), "it's \"größe\" 日本 C:\\app");
    assert_eq!(printable("a\r\n\x1b[2J\u{9b}\u{202e}\u{2028}"), r"a\r\n\u{1b}[2J\u{9b}\u{202e}\u{2028}");
    for_seeds(RUNS, |rng| {
        let mut text = String::from_utf8_lossy(&noise(rng, 30)).into_owned();
        text.extend([rng.char(..), rng.char('\u{2000}'..'\u{2070}')]);
        let safe = printable(&text);
        let steers =
            |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        assert!(!safe.contains(steers), "{safe:?}");
        assert_eq!(printable(&safe), safe);
    });
}

const SETTINGS: &str = "deadline=1m30s deadline=never stop-on=TERM,RTMIN+3 stop-signal=quit scope=group follow=1 \
    rewrite=15:3,HUP:0 success=143 ready=[::1]:8081 pre-stop=./a;b delay=1.5 port=8080/tcp idle=500ms \
    wait-for=closed signal-by=PT2S dump-signal=RTMAX-1 post-stop=true post-stop-time=2 rehearse=on after=.5 load=true probe=1 \
    log-format=json verbose=2 quiet=yes parent-death=9 pause=1 delay=18446744073709551615.999999999s1ns";
const WORDS: &str = "-- - -vv -g -cs -r -r15:0 -e -e=1 -p -L -h --version --deadline --delay 5 app é";

fn leaked(bytes: Vec<u8>) -> &'static CStr {
    Box::leak(CString::new(without(bytes, b"\0")).unwrap().into_boxed_c_str())
}

fn perhaps_damaged(rng: &mut Rng, word: &str) -> &'static CStr {
    leaked(if one_in(rng, 3) { damaged(rng, word.as_bytes()) } else { word.into() })
}

#[test]
fn any_command_line_is_refused_or_gives_settings_that_work() {
    let (settings, words): (Vec<_>, Vec<_>) = (SETTINGS.split(' ').collect(), WORDS.split(' ').collect());
    for_seeds(RUNS, |rng| {
        let mut arguments =
            vec![leaked(pick(rng, &["drainit", "/sbin/tini", "dumb-init", "catatonit", ""]).into())];
        let mut variables = Vec::new();
        for _ in 0..rng.u8(..4) {
            let ((name, value), word) = (pick(rng, &settings).split_once('=').unwrap(), pick(rng, &words));
            let shouted = name.to_uppercase().replace('-', "_");
            match rng.u8(..3) {
                0 => arguments.push(perhaps_damaged(rng, word)),
                1 => arguments.push(perhaps_damaged(rng, &format!("--{name}={value}"))),
                _ => variables.push(perhaps_damaged(rng, &format!("DRAINIT_{shouted}={value}"))),
            }
        }
        arguments.extend([c"app", c"--delay"].into_iter().take(rng.usize(..4)));

        match cli::read(arguments.iter().copied(), variables.iter().copied()).task {
            Ok(Task::Supervise(config)) => {
                let is_given = |word: &&CStr| arguments[1..].contains(word);
                assert!(config.command.iter().all(is_given));
                assert!(
                    Some(config.usual_deadline)
                        .filter(|_| config.deadline != drainit::config::Deadline::Never)
                        .is_none_or(|deadline| config.delay < deadline)
                );
                assert!(!config.stop_on.has(Signal::KILL) && !config.usual_deadline.is_zero());
            }
            Ok(Task::Probe(Whom::App(_))) => {}
            Ok(Task::Probe(Whom::Endpoint(address))) => assert_ne!(address.port(), 0),
            Ok(Task::Print(text)) => assert!(text.ends_with(b"\n")),
            Err(error) => assert!((1..1000).contains(&error.to_string().len()), "{error}"),
        }
    });
}
