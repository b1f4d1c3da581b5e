//! Sends each note and the ending where it belongs: the log, the rehearsal's
//! timeline, Kubernetes' termination message.

use super::ending::{crash_line, exit_line, oom_line};
use super::fault::FaultLog;
use super::log::{Level, Line, Log};
use super::record::with_record;
use super::rehearsal::{self, Timeline};
use super::{notes, termination, verdict};
use crate::config::Config;
use crate::facts::Time;
use crate::facts::ending::{Cause, Ending};
use crate::facts::jvm::Finding;
use crate::facts::note::Note;
use crate::facts::record::Record;
use crate::facts::verdict::Judgement;
use std::time::Duration;

pub struct Reporter<'a> {
    log: Log,
    config: &'a Config,
    /// When the stop began.
    began: Option<Time>,
    requested: bool,
    timeline: Option<Timeline>,
    shows_progress: bool,
    termination: termination::Message,
    ending: Option<Ending>,
    judgement: Option<Judgement>,
}

impl<'a> Reporter<'a> {
    pub fn new(mut log: Log, config: &'a Config) -> Reporter<'a> {
        let shows_progress = config.rehearse.is_some() && !log.style.json && log.stderr.is_terminal();
        let timeline = config.rehearse.map(|after| {
            log.offer(rehearsal::opening(config, after), None);
            Timeline::new(shows_progress && !config.no_colour)
        });
        if timeline.is_some() && log.style.json {
            log.style.level = log.style.level.max(Level::Info);
        }
        Reporter {
            log,
            config,
            began: None,
            requested: false,
            timeline,
            shows_progress,
            termination: termination::Message::default(),
            ending: None,
            judgement: None,
        }
    }

    pub fn fault_log(&self) -> FaultLog {
        FaultLog::beside(&self.log)
    }

    pub fn note(&mut self, note: &Note, now: Time) {
        if let Note::Stopping { request, .. } = note {
            (self.began, self.requested) = (Some(now), request.is_some());
        }
        let level = notes::level(note, self.config);
        if let Some((timeline, began)) =
            self.timeline.as_mut().zip(self.began).filter(|_| level < Level::Debug)
        {
            timeline.record(note, level, || notes::line(note, self.config).message, now, began);
        }
        // The timeline is about to say it.
        let waits = self.timeline.is_some() && self.requested && self.log.style.level < Level::Info;
        let is_overdue =
            matches!(note, Note::Overdue(_) | Note::OverdueMore(_) | Note::Jvm(_, Finding::Overdue, _));
        if is_overdue
            || matches!(note, Note::Killed(_) | Note::KilledMore(_) | Note::Jvm(_, Finding::Killed, _))
        {
            self.termination.add(&notes::line(note, self.config));
        }
        // The platform's kill may come at any moment now.
        if is_overdue {
            self.termination.publish();
        }
        if level <= self.log.style.level && !waits {
            self.say(notes::line(note, self.config), now);
        }
    }

    pub fn say(&mut self, line: Line, now: Time) {
        self.log.offer(line, self.began.map(|began| now.saturating_sub(began)));
    }

    pub fn ended(&mut self, ending: Ending, now: Time) {
        if let Some(kills) = ending.oom_kills {
            let line = oom_line(&ending, kills);
            self.termination.add(&line);
            self.say(line, now);
        }
        // An inner drainit has explained the code that it exits with.
        let is_repeat = self.config.outer && ending.cause == Cause::Exited;
        if let Some(explanation) = ending.explanation.filter(|_| !is_repeat) {
            self.say(crash_line(ending.who, ending.status, explanation), now);
        }
        match ending.cause {
            Cause::Deadline | Cause::Oom => self.termination.publish(),
            Cause::Stopped => self.termination.withdraw(),
            _ => {}
        }
        self.ending = Some(ending);
    }

    pub fn judged(&mut self, judgement: Judgement) {
        self.judgement = Some(judgement);
    }

    /// Returns when to call it again, if there is a terminal to show progress on.
    pub fn progress(&mut self, now: Time) -> Option<Time> {
        let timeline = self.timeline.as_ref().filter(|_| self.shows_progress)?;
        let elapsed = now.saturating_sub(self.began.unwrap_or_default());
        if self.log.stderr.is_in_foreground() {
            self.log.stderr.write(timeline.progress(elapsed, self.began.is_some()).as_bytes(), false);
        }
        Some(now + Duration::from_millis(100))
    }

    /// Writes the last lines, and returns drainit's exit code.
    pub fn finish(&mut self, now: Time, record: &Record) -> u8 {
        let Some(ending) = self.ending else { return 0 };
        let at = self.began.map(|began| now.saturating_sub(began));
        let code = self.judgement.as_ref().map_or(ending.code, |it| u8::from(!it.verdict.passed()));
        if let Some((timeline, judgement)) = self.timeline.as_ref().zip(self.judgement.as_ref()) {
            // No platform is waiting for a rehearsal, so its result can wait for a slow reader.
            self.log.stderr.patience = Duration::from_secs(5);
            let verdict = verdict::line(judgement, &ending, record, &timeline.of_jvms, self.config);
            if self.log.style.json {
                self.log.write(verdict, at);
            } else {
                let clear = if self.shows_progress { "\x1b[K" } else { "" };
                for line in timeline.render(&ending, &judgement.verdict, &verdict.message) {
                    self.log.stderr.write([clear, &line, "\n"].concat().as_bytes(), true);
                }
            }
        }
        // An inner drainit has written its own.
        let is_repeat = self.config.outer && ending.cause == Cause::Exited;
        if !is_repeat && (self.log.style.json || self.log.style.level >= Level::Info) {
            self.log.write_last(with_record(exit_line(code, ending.cause), record, self.config), at);
        }
        code
    }
}
