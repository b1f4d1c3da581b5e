//! Which threads to name when their names are all that can be seen.

use crate::facts::process::Name;

/// The starts of the names that the JVM's own late threads have.
const JVMS_OWN: [&str; 8] =
    ["C1 Compiler", "C2 Compiler", "GC Thread", "G1 ", "Attach Listener", "SIGTERM", "VM ", "java"];

/// Of threads that are oldest first: those started since the signal, which include the hooks, or else the newest.
/// Also whether there are any of the first kind.
pub fn telling_threads(threads: &[Name]) -> (Vec<Name>, bool) {
    let handler = threads
        .iter()
        .position(|name| name.as_bytes().ends_with(b" handler") && name.as_bytes().starts_with(b"SIG"));
    let mut telling = threads[handler.map_or(0, |at| at + 1)..].to_vec();
    telling.retain(|name| !JVMS_OWN.iter().any(|start| name.as_bytes().starts_with(start.as_bytes())));
    if handler.is_none() {
        telling.reverse();
    }
    (telling, handler.is_some())
}
