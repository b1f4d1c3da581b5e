//! A command that won't start names the real cause.

use support::{Run, Sandbox};

#[track_caller]
fn assert_file_fails(content: &[u8], code: i32, cause: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.script("start", content);
    let outcome = sandbox.run(&["drainit", "./start"]);
    outcome.assert_ends(code, &[&["drainit: can't run './start': "], cause].concat());
    let outcome = sandbox.run(&["drainit", "--log-format", "json", "./start"]);
    outcome.assert_ends(code, &[r#""cause":"exec-failed""#]);
}

fn a_program_with(change: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut program = std::fs::read("/bin/true").unwrap();
    change(&mut program);
    program
}

#[test]
fn windows_line_ends() {
    assert_file_fails(b"#!/bin/sh\r\necho hello\r\n", 127, &["CRLF"]);
    assert_file_fails(b"#!/usr/bin/env bash\r\necho hello\r\n", 127, &["CRLF"]);
}

#[test]
fn a_byte_order_mark() {
    assert_file_fails(b"\xef\xbb\xbf#!/bin/sh\necho hello\n", 126, &["byte-order mark"]);
    assert_file_fails(b"\xff\xfe#\0!\0/\0", 126, &["byte-order mark"]);
}

#[test]
fn a_missing_interpreter() {
    assert_file_fails(b"#!/opt/none/bash -e\n", 127, &["interpreter '/opt/none/bash' is missing"]);
    assert_file_fails(b"#! /usr/bin/env -S A=1 python9 -u\n", 127, &["interpreter 'python9' is missing"]);
}

#[test]
fn a_missing_loader_also_behind_a_script() {
    let program = a_program_with(|program| {
        let name = program.windows(8).position(|word| word == b"ld-linux").unwrap();
        program[name..name + 8].copy_from_slice(b"ld-other");
    });
    assert_file_fails(&program, 127, &["its loader '/lib", "ld-other", "glibc"]);

    let sandbox = Sandbox::new();
    sandbox.script("runtime", program);
    sandbox.script("start", "#!./runtime\n");
    sandbox
        .run(&["drainit", "./start"])
        .assert_ends(127, &["its interpreter is './runtime', and its loader"]);
}

#[test]
fn another_architecture() {
    // No emulator is registered for a little-endian s390x.
    assert_file_fails(&a_program_with(|program| program[18] = 22), 126, &["built for s390x, and this is "]);
}

#[test]
fn a_file_that_is_no_program() {
    assert_file_fails(b"PK\x03\x04\0\0", 126, &["neither a script nor"]);
    assert_file_fails(b"\x7fELF\x02", 126, &["neither a script nor"]);
}

#[test]
fn no_execute_bit_a_directory_and_a_fifo() {
    let sandbox = Sandbox::new();
    sandbox.write("bin/plain", "#!/bin/sh\n");
    sandbox.run(&["drainit", "plain"]).assert_ends(126, &["no execute bit", "chmod +x"]);
    sandbox.run(&["drainit", "./bin"]).assert_ends(126, &["is a directory"]);
    sandbox
        .shell("mkfifo -m 777 fifo; exec drainit ./fifo")
        .finish()
        .assert_ends(126, &["can't run './fifo'"]);
}

#[test]
fn a_noexec_mount() {
    let sandbox = Sandbox::new();
    let script = "mkdir m; mount -t tmpfs -o noexec none m; cp /bin/true m; exec drainit m/true";
    Run::start(&mut sandbox.privileged_pid1(&["sh", "-c", script]))
        .finish()
        .assert_ends(126, &["mounted noexec"]);
}

#[test]
fn a_whole_command_line_as_one_argument_whose_rest_is_not_shown() {
    for line in ["java -Dpassword=hunter2 -jar app.jar", "/usr/bin/env hunter2", "sh -c /opt/hunter2"] {
        let outcome = Sandbox::new().run(&["drainit", "--", line]);
        outcome.assert_ends(127, &["passed as one argument"]);
        assert!(!outcome.stderr.contains("hunter2"), "{outcome:#?}");
    }
}

#[test]
fn a_command_that_is_not_there() {
    let sandbox = Sandbox::new();
    sandbox.script("here", "#!/bin/sh\n");
    sandbox.run(&["drainit", "nowhere"]).assert_ends(127, &["'nowhere': not found on the PATH"]);
    sandbox.run(&["drainit", "here"]).assert_ends(127, &["put ./ before its name"]);
    sandbox.run(&["drainit", "/opt/none"]).assert_ends(127, &["no such file"]);
    sandbox.run(&["drainit", ""]).assert_ends(127, &["not found"]);
}

#[test]
fn the_path_is_searched_past_what_cannot_be_executed() {
    let sandbox = Sandbox::new();
    sandbox.write("bin/true", "");
    assert_eq!(sandbox.run(&["drainit", "true"]).code, 0);
    assert_eq!(sandbox.run(&["env", "-u", "PATH", "bin/drainit", "true"]).code, 0);
}

#[test]
fn a_script_that_starts_and_exits_127_gets_no_diagnosis() {
    let sandbox = Sandbox::new();
    sandbox.script("start", "#!/usr/bin/env sh\nexit 127\n");
    let outcome = sandbox.run(&["drainit", "./start"]);
    assert_eq!((outcome.code, outcome.stderr.as_str()), (127, ""));
}
