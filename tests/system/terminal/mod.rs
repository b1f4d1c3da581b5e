//! drainit on a real terminal: typed at a shell, and as a container's PID 1.

mod container;
mod ctrl_c;
mod rehearsal;
mod transparency;

use support::pty::Console;

/// What the app fixture says when it gets that one signal and drains.
fn drained_on(signal: &str) -> String {
    format!("app ready\napp got {signal}\napp done\n")
}

/// Types a command, and waits until it has said the text and everything is asleep.
#[track_caller]
fn start(console: &mut Console, command: &str, ready: &str) {
    console.enter(command);
    console.pty.expect(ready);
    console.run.settle();
}

/// Ends the namespace, and returns all that was written to `$EVENTS`.
fn events(mut console: Console) -> String {
    console.run.signal(libc::SIGKILL);
    console.run.finish().events
}
