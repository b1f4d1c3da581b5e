//! What goes wrong without drainit, so that the other tests are known to be able to fail.

use support::{Sandbox, eventually};

#[test]
fn an_app_with_no_handler_ignores_term_as_pid_1() {
    let sandbox = Sandbox::new();
    let mut run = sandbox.start(&["sleep", "1"]);
    run.wait_for_process("sleep");
    run.signal(libc::SIGTERM);
    assert_eq!(run.finish().code, 0);
}

#[test]
fn zombies_pile_up_under_an_app_as_pid_1() {
    let sandbox = Sandbox::new();
    let run = sandbox.start(&["sh", "-c", "(sleep .1; for i in 1 2 3; do (true &); done) & exec app"]);
    eventually("zombies", || {
        (run.processes().iter().filter(|(_, state)| *state == 'Z').count() == 4).then_some(())
    });
    let outcome = run.stop();
    assert_eq!((outcome.code, outcome.events.as_str()), (7, "app ready\napp got TERM\napp done\n"));
}
