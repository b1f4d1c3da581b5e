//! Servers that want another signal than TERM, and images that name that signal as their STOPSIGNAL.

use crate::sim::program::{Step::*, *};
use crate::sim::timeline::{check, check_with};
use crate::sim::world::{Outside::*, *};
use crate::sim::*;

fn nginx() -> Program {
    known_server("nginx", 500)
}

#[test]
fn a_known_server_gets_the_signal_that_drains_it() {
    check([
        (stop(nginx()), "1000: QUIT nginx; 1500: exit 0"),
        (stop(known_server("php-fpm8.2", 500)), "1000: QUIT php-fpm8.2; 1500: exit 0"),
        (stop(known_server("unicorn", 500)), "1000: QUIT unicorn; 1500: exit 0"),
        (stop(known_server("apache2", 500)), "1000: WINCH apache2; 1500: exit 0"),
        (stop(known_server("haproxy", 500)), "1000: USR1 haproxy; 1500: exit 0"),
        (run(nginx()).at(1000, Send(INT)), "1000: QUIT nginx; 1500: exit 0"),
        (stop(nginx()).at(1200, Send(TERM)), "1000: QUIT nginx; 1200: QUIT nginx; 1500: exit 0"),
        (
            stop(sh([Fork(nginx()), Run(app())])),
            "1000: STOP sh, QUIT nginx, TERM app; 1500: TERM sh, CONT sh, exit 7",
        ),
        // Without a handler for that signal, it only has the name.
        (stop(program("nginx", [trap([Exit(3)]), Serve])), "1000: TERM nginx, exit 3"),
    ]);
}

#[test]
fn term_follows_when_a_servers_time_runs_short() {
    let slow = || stop(known_server("nginx", 12_000));
    check([
        (slow(), "1000: QUIT nginx; 5500: TERM nginx, cut nginx, exit 1"),
        (
            slow().named("drainit"),
            "1000: QUIT nginx; 10000: overdue nginx Working 9000, TERM nginx, cut nginx, exit 1",
        ),
        (slow().with("--deadline never"), "1000: QUIT nginx; 13000: exit 0"),
        (
            stop(program("nginx", [catch(&[TERM, QUIT]), Serve])),
            "1000: QUIT nginx; 5500: TERM nginx, cut nginx; 7000: KILL everyone, killed nginx Working 6000, exit 137",
        ),
    ]);
}

#[test]
fn a_chosen_signal_or_a_peers_name_leaves_servers_as_they_are() {
    let slow = || stop(known_server("nginx", 5000));
    check([
        (slow().with("--stop-signal TERM"), "1000: TERM nginx, exit 1"),
        (slow().named("tini"), "1000: TERM nginx, exit 1"),
        (slow().named("dumb-init"), "1000: TERM nginx's group, exit 1"),
        // No TERM follows a QUIT that the user has asked for.
        (slow().with("--stop-signal QUIT"), "1000: QUIT nginx; 6000: exit 0"),
        (slow().with("--rewrite TERM:QUIT"), "1000: QUIT nginx; 6000: exit 0"),
    ]);
}

#[test]
fn an_inherited_stopsignal_requests_a_stop_where_that_is_all_it_can_mean() {
    let send = |signal, command| run(command).at(1000, Send(signal));
    let only_term = || program("app", [trap([Sleep(500), Exit(7)]), Serve]);
    let jvm = || program("java", [trap([Exit(143)]), catch(&[QUIT]), Serve]);
    check_with(
        "stopping",
        [
            (send(QUIT, nginx()), "1000: stopping QUIT 6000, QUIT nginx; 1500: exit 0"),
            (send(WINCH, known_server("httpd", 500)), "1000: stopping WINCH 6000, WINCH httpd; 1500: exit 0"),
            (
                send(USR1, sh([Fork(known_server("haproxy", 100)), Run(app())])),
                "1000: stopping USR1 6000, STOP sh, USR1 haproxy, TERM app; 1500: TERM sh, CONT sh, exit 7",
            ),
            (send(QUIT, only_term()), "1000: stopping QUIT 6000, TERM app; 1500: exit 7"),
            (
                send(QUIT, behind_sh(only_term())),
                "1000: stopping QUIT 6000, STOP sh, TERM app; 1500: TERM sh, CONT sh, exit 7",
            ),
            // These mean something else: a thread dump, the reopening of logs, a resized window.
            (send(QUIT, jvm()), "1000: QUIT java"),
            (send(QUIT, behind_sh(jvm())), "1000: QUIT java"),
            (send(USR1, program("nginx", [catch(&[USR1, QUIT, TERM]), Serve])), "1000: USR1 nginx"),
            (send(WINCH, app()), "1000: WINCH app"),
            // The terminal has sent it this one itself.
            (
                run(known_server("httpd", 500)).place(PID_1_ON_TERMINAL).at(1000, Key(WINCH)),
                "1500: stopping unasked 6000, exit 0",
            ),
            (send(QUIT, only_term()).named("tini"), "1000: QUIT app, stopping unasked 9000, exit 131"),
        ],
    );
}
