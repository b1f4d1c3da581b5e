//! The record of a stop, as fields of the `exit` event.

use super::log::Line;
use super::notes;
use crate::config::Config;
use crate::facts::record::Record;

pub fn with_record(line: Line, record: &Record, config: &Config) -> Line {
    let mut line = record.deadline.into_iter().fold(line, |line, length| line.ms("deadline_ms", length));
    for &(stage, time) in &record.stages {
        line = line.ms(notes::stage_names(stage).0, time);
    }
    for (name, listed) in [("hooks", &record.hooks), ("cut", &record.cuts)] {
        line = line.list(name, &mut listed.iter().map(|note| notes::line(note, config)));
    }
    line.with("open", &record.open_connections)
}
