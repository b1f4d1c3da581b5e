//! One line, in text or as one JSON object, on stderr.

use super::words::{Stamp, millis};
use crate::facts::process::Who;
use crate::facts::signal::Signal;
use crate::sys::stderr::Stderr;
use std::fmt::{Display, Write};
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Error,
    Warning,
    Info,
    Debug,
}

#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub json: bool,
    pub level: Level,
}

pub struct Line {
    pub level: Level,
    pub message: String,
    /// The start of the JSON object.
    fields: String,
}

impl Line {
    pub fn new(level: Level, event: &str, message: String) -> Line {
        Line { level, message, fields: format!("{{\"event\":\"{event}\"") }
    }

    /// A number or a boolean.
    pub fn with(mut self, name: &str, value: &dyn Display) -> Line {
        let _ = write!(self.fields, ",\"{name}\":{value}");
        self
    }

    pub fn text(self, name: &str, value: &dyn Display) -> Line {
        self.with(name, &serde_json::to_string(value.to_string().as_str()).unwrap_or_default())
    }

    pub fn ms(self, name: &str, duration: Duration) -> Line {
        self.with(name, &millis(duration))
    }

    pub fn who(self, who: Who) -> Line {
        self.with("pid", &who.pid).text("program", &who.name)
    }

    /// An array of the lines' own fields.
    pub fn list(self, name: &str, lines: &mut dyn Iterator<Item = Line>) -> Line {
        let mut objects = String::new();
        lines.for_each(|line| _ = write!(objects, ",{}}}", line.fields));
        self.with(name, &format_args!("[{}]", objects.get(1..).unwrap_or_default()))
    }

    pub fn signal(self, signal: Signal) -> Line {
        self.text("signal", &signal)
    }
}

/// Text that can't break a line or steer a terminal, whatever a process has called itself.
pub fn printable(text: &str) -> String {
    let mut safe = String::new();
    for c in text.chars() {
        match c {
            '\'' | '"' | '\\' => safe.push(c),
            _ => safe.extend(c.escape_debug()),
        }
    }
    safe
}

pub struct Log {
    pub style: Style,
    pub stderr: Stderr,
}

impl Log {
    /// `at` is the time since the stop began, if it has.
    pub fn write(&mut self, line: Line, at: Option<Duration>) {
        let important = line.level <= Level::Warning;
        self.stderr.write(self.format(line, at).as_bytes(), important);
    }

    /// The exit line is what a program reads, so it too may wait for room.
    pub fn write_last(&mut self, line: Line, at: Option<Duration>) {
        self.stderr.write(self.format(line, at).as_bytes(), true);
    }

    fn format(&self, line: Line, at: Option<Duration>) -> String {
        let level = line.level;
        if self.style.json {
            let name = ["error", "warning", "info", "debug"][level as usize];
            let message = line.message.clone();
            let line = line.text("level", &name);
            let line = if let Some(at) = at { line.ms("ms", at) } else { line };
            line.text("message", &message).fields + "}\n"
        } else {
            match at.filter(|_| self.style.level >= Level::Info) {
                Some(at) => format!("drainit: +{} {}\n", Stamp(at), printable(&line.message)),
                None => format!("drainit: {}\n", printable(&line.message)),
            }
        }
    }

    /// Writes the line if the level asks for it.
    pub fn offer(&mut self, line: Line, at: Option<Duration>) {
        if line.level <= self.style.level {
            self.write(line, at);
        }
    }
}
