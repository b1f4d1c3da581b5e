//! What a namespace said, and how it ended.

use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    /// What was written to `$EVENTS`, which no pipeline or redirection can lose.
    pub events: String,
    /// From the first signal, or else from the start, to the end.
    pub took: Duration,
}

impl Outcome {
    /// stderr under `--log-format json`: every line must be an object.
    #[track_caller]
    pub fn json(&self) -> Vec<serde_json::Value> {
        let parse =
            |line| serde_json::from_str::<serde_json::Value>(line).ok().filter(|value| value.is_object());
        self.stderr
            .lines()
            .map(|line| parse(line).unwrap_or_else(|| panic!("not an object: {line}")))
            .collect()
    }

    #[track_caller]
    pub fn assert_ends(&self, code: i32, stderr_has: &[&str]) {
        let said_it = stderr_has.iter().all(|text| self.stderr.contains(text));
        assert!(self.code == code && said_it, "wanted exit {code} and {stderr_has:?}: {self:#?}");
    }

    /// `app` got TERM once and drained, and drainit exited as it did, without a word.
    #[track_caller]
    pub fn assert_clean_stop(&self) {
        let drained =
            self.events.ends_with("app got TERM\napp done\n") && self.events.matches("got TERM").count() == 1;
        assert!(self.code == 7 && drained && !self.stderr.contains("drainit:"), "{self:#?}");
    }
}
