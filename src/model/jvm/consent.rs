//! Whether SIGQUIT will make a JVM open its attach socket. If not, it would die, or print its threads in the log.

use crate::facts::jvm::Obstacle;
use crate::text::{after, contains};

/// HotSpot starts the last of these once it is ready to be attached to. `-Xrs` leaves out the second, and other
/// JVMs and native images lack the first.
const HOTSPOTS_THREADS: [&[u8]; 3] = [b"\nVM Thread\n", b"\nSignal Dispatch\n", b"\nService Thread\n"];
const OPTION_VARIABLES: [&str; 3] = ["JAVA_TOOL_OPTIONS=", "JDK_JAVA_OPTIONS=", "_JAVA_OPTIONS="];

/// `threads` has the first 15 bytes of each thread's name, on a line.
pub fn is_hotspot(threads: &[u8]) -> bool {
    HOTSPOTS_THREADS.iter().all(|name| contains(threads, name))
}

/// Whether it has opened its socket before, or is doing so.
pub fn is_listening(threads: &[u8]) -> bool {
    contains(threads, b"\nAttach Listener\n")
}

/// `counters` is the JVM's file in /tmp/hsperfdata_USER, which is empty if it keeps none.
pub fn check_options(command_line: &[u8], environment: &[u8], counters: &[u8]) -> Result<(), Obstacle> {
    let (mut is_disabled, mut reads_a_file) = (false, false);
    for (text, is_environment) in [(command_line, false), (environment, true)] {
        for word in text.split(|&byte| byte == 0) {
            if !is_environment || OPTION_VARIABLES.iter().any(|name| word.starts_with(name.as_bytes())) {
                is_disabled |= contains(word, b"+DisableAttachMechanism");
                reads_a_file |= word.starts_with(b"@")
                    || is_environment && word.contains(&b'@')
                    || contains(word, b"-XX:Flags=")
                    || contains(word, b"-XX:VMOptionsFile=");
            }
        }
    }
    // The value follows the name, after any padding. Its first digit is for attaching.
    let capabilities = after(counters, b"sun.rt.jvmCapabilities");
    match capabilities.and_then(|value| value.iter().find(|&&byte| byte != 0)) {
        says if is_disabled || says == Some(&b'0') => Err(Obstacle::Disabled),
        says if reads_a_file && says != Some(&b'1') => Err(Obstacle::HiddenOptions),
        _ => Ok(()),
    }
}
