//! What drainit says after a fault of its own, when it has no heap.

use super::log::Log;
use crate::facts::signal::Signal;
use crate::sys::stderr::Stderr;

pub struct FaultLog {
    stderr: Stderr,
    json: bool,
}

impl FaultLog {
    pub fn beside(log: &Log) -> FaultLog {
        FaultLog { stderr: log.stderr.without_heap(), json: log.style.json }
    }

    pub fn fault(&mut self, signal: Signal) {
        let advice = "): drainit has a bug, or no memory left. Please report it. From now on it only forwards \
            signals to COMMAND, reaps, and keeps a deadline that was set.";
        self.write("fault", ["internal error (", signal.name().unwrap_or_default(), advice]);
    }

    pub fn kill(&mut self) {
        self.write("fault-kill", ["killed what was still running at the deadline.", "", ""]);
    }

    /// The message needs no escaping.
    fn write(&mut self, event: &str, [first, second, third]: [&str; 3]) {
        let parts: &[&str] = match self.json {
            true => &[
                "{\"event\":\"",
                event,
                "\",\"level\":\"error\",\"message\":\"",
                first,
                second,
                third,
                "\"}\n",
            ],
            false => &["drainit: ", first, second, third, "\n"],
        };
        let mut line = [0; 512];
        let bytes = parts.iter().flat_map(|part| part.bytes());
        let length = line.iter_mut().zip(bytes).map(|(to, byte)| *to = byte).count();
        self.stderr.write(&line[..length], true);
    }
}
