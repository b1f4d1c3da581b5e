//! What to say of a JVM when its threads' names are all that can be seen.

use crate::facts::jvm::{Obstacle, Sight, Text};
use crate::text::after;

/// The starts of the names that the JVM's own threads have, of those that it may start late.
const JVMS_OWN: &str = "C1 C,C2 C,GC T,G1 ,Attach L,VM ";
const MOST_NAMED: usize = 8;

/// `threads` has a name on each line, the oldest first. Those that were started since the signal include the
/// hooks. Without any, the newest are likeliest to be the app's.
pub fn sight(threads: &[u8], obstacle: Obstacle) -> Box<Sight> {
    let since_signal = after(threads, b"\nSIG").and_then(|rest| after(rest, b" handler\n"));
    let (mut lines, mut names) = (since_signal.unwrap_or(threads).split(|&byte| byte == b'\n'), Vec::new());
    let mut count = 0;
    while let Some(name) = if since_signal.is_some() { lines.next() } else { lines.next_back() } {
        if count < MOST_NAMED
            && !name.is_empty()
            && !JVMS_OWN.split(',').any(|own| name.starts_with(own.as_bytes()))
        {
            names.extend_from_slice(if count == 0 { b"'" } else { b", '" });
            names.extend_from_slice(name);
            names.push(b'\'');
            count += 1;
        }
    }
    let mut sight = Sight::blocked_by(obstacle);
    (sight.names, sight.is_exiting) = (Text::new(&names), since_signal.is_some());
    sight
}
