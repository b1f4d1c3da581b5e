//! Stops where /proc does not show handlers. The request comes at 1000 ms and the deadline at 7000.

use crate::sim::program::{Step::*, *};
use crate::sim::timeline::check;
use crate::sim::world::{Outside::*, *};
use crate::sim::*;
use drainit::facts::process::{Kind, Masks};
use drainit::model::programs::{emulated, kind_of, waits_for};

fn gvisor(world: World) -> World {
    World { masks: Masks::Hidden, has_pidfd: false, ..world }
}

fn qemu(world: World) -> World {
    World { masks: Masks::Emulated, ..world }
}

#[test]
fn a_program_is_taken_to_handle_the_signal() {
    let master = || program("master", [on_stop([Wait, Exit(7)]), Fork(job("worker", 1300, 0)), Serve]);
    for host in [gvisor, qemu] {
        check([
            (host(stop(master())), "1000: unseen, TERM master; 1300: exit 7"),
            // Its death shows that it did not, and its app takes its turn.
            (
                host(stop(program("time", [Run(app())]))),
                "1000: unseen, TERM time; 1020: TERM app; 1520: exit 7",
            ),
            (host(stop(known_server("nginx", 500))), "1000: unseen, QUIT nginx; 1500: exit 0"),
        ]);
    }
}

#[test]
fn a_shell_whose_script_has_no_trap_is_looked_through() {
    let reloaded = || stop(behind_sh(app())).at(500, Send(HUP));
    check([
        (qemu(reloaded()), "500: HUP app; 1000: unseen, STOP sh, TERM app; 1500: KILL sh, exit 7"),
        // gVisor may hang up on a group that has a stopped member.
        (gvisor(reloaded()), "500: HUP app; 1000: unseen, KILL sh, TERM app; 1500: exit 7"),
        (
            gvisor(stop(sh([Start(listener("helper", LOOPBACK, 0, 255)), Run(app())]))),
            "1000: unseen, KILL sh, TERM app; 1520: TERM helper, exit 7",
        ),
        (gvisor(stop(behind_sh(plain("sleep")))), "1000: unseen, KILL sh, TERM sleep, exit 143"),
    ]);
}

#[test]
fn a_shell_whose_script_can_not_all_be_read_gets_the_signal_and_shows_what_it_is() {
    let sourcing = |first| program("sh -c . lib", [first, Start(app()), Wait, Exit(143)]);
    check([
        (
            qemu(stop(sourcing(Sleep(0)))),
            "1000: unseen trap, STOP app, TERM sh, CONT app; 1020: TERM app; 1520: exit 7",
        ),
        (gvisor(stop(sourcing(Sleep(0)))), "1000: unseen trap, TERM sh; 1020: TERM app; 1520: exit 7"),
        (gvisor(stop(sourcing(trap([Kill(TERM)])))), "1000: unseen trap, TERM sh; 1500: exit 143"),
    ]);
}

#[test]
fn a_traps_command_is_the_app_only_if_it_listens() {
    let server = || stop(sh([trap([]), Run(listener("app", ANYWHERE, 500, 7))]));
    let with_job = || stop(sh([trap([]), Run(job("job", 6000, 0))]));
    check([
        (gvisor(server()), "1000: unseen trap, TERM sh, TERM app; 1500: exit 7"),
        (gvisor(with_job()), "1000: unseen trap, TERM sh; 6000: exit 0"),
        (qemu(server()), "1000: unseen trap, STOP app, TERM sh, CONT app, TERM app; 1500: exit 7"),
        (qemu(with_job()), "1000: unseen trap, STOP job, TERM sh, CONT job; 6000: exit 0"),
    ]);
}

#[test]
fn what_a_trap_may_have_signalled_unseen_gets_no_signal() {
    let leaves = |steps: &[Step]| stop(sh([trap(steps), Start(app()), Wait, Exit(0)]));
    let forgets_helper =
        sh([Daemon(server("helper", 0, 0)), Exec(sh([trap([Kill(HUP), Exit(0)]), Wait, Serve]))]);
    check([
        (gvisor(leaves(&[Kill(TERM), Exit(0)])), "1000: unseen trap, TERM sh; 1500: exit 0"),
        (gvisor(leaves(&[Exit(0)])), "1000: unseen trap, TERM sh; 1020: TERM app; 1520: exit 0"),
        (
            gvisor(stop(forgets_helper)),
            "1000: unseen, TERM sh; 7000: KILL everyone, killed helper PerhapsTold 6000, exit 0",
        ),
        // An emulator leaves pending signals to be seen.
        (
            qemu(leaves(&[Kill(TERM), Exit(0)])),
            "1000: unseen trap, STOP app, TERM sh, CONT app; 1500: exit 0",
        ),
        (
            qemu(leaves(&[Kill(HUP), Exit(0)])),
            "1000: unseen trap, STOP app, TERM sh, CONT app; 1020: TERM app; 1520: exit 0",
        ),
    ]);
}

#[test]
fn an_emulators_command_line_names_the_program() {
    let line = |text: &str| emulated(text.replace(' ', "\0").as_bytes());
    for text in [
        "/usr/bin/qemu-x86_64 /usr/bin/sleep sleep 900",
        "/usr/bin/qemu-aarch64-static /usr/bin/sleep 900",
        "/usr/libexec/qemu-binfmt/x86_64-binfmt-P /usr/bin/sleep /usr/bin/sleep 900",
        "/run/rosetta/rosetta /usr/bin/sleep sleep 900",
        "[rosetta] /usr/bin/sleep 900",
        "/rosetta/rosetta /usr/bin/coreutils /usr/bin/coreutils --coreutils-prog-shebang=sleep /usr/bin/sleep 900",
    ] {
        let own = line(text).expect(text);
        assert!(matches!(kind_of(&own), Kind::Idler(_)), "{text}");
        assert_eq!(waits_for(kind_of(&own), &own), Some(ms(900_000)), "{text}");
    }
    for text in ["qemu-system-x86_64 disk.img", "qemu-ga -m isa-serial", "sleep 900", "rosetta"] {
        assert_eq!(line(text), None);
    }
}
