//! The few variables that concern drainit, found in one pass: Kubernetes can set thousands.

use crate::sys::files::DEFAULT_PATH;
use std::ffi::CStr;

/// A variable that each platform sets, and its usual grace period in seconds.
const PLATFORMS: [(&[u8], u64); 8] = [
    (b"KUBERNETES_SERVICE_HOST", 30),
    (b"ECS_CONTAINER_METADATA_URI_V4", 30),
    (b"ECS_CONTAINER_METADATA_URI", 30),
    (b"ECS_AGENT_URI", 30),
    (b"DYNO", 30),
    (b"FLY_MACHINE_ID", 5),
    (b"FLY_ALLOC_ID", 5),
    (b"NOMAD_ALLOC_ID", 5),
];

#[derive(Default)]
pub struct Environment {
    path: Option<&'static [u8]>,
    pub listen_pid: Option<&'static [u8]>,
    pub no_colour: bool,
    pub is_heroku: bool,
    /// In seconds, if a platform was recognised.
    pub grace_period: Option<u64>,
}

impl Environment {
    /// Hands each other variable's name and value to `other`.
    pub fn read(
        entries: impl Iterator<Item = &'static CStr>,
        mut other: impl FnMut(&[u8], &[u8]),
    ) -> Environment {
        let mut environment = Environment::default();
        // All that drainit reads start with one of these.
        for entry in entries.map(CStr::to_bytes).filter(|entry| {
            matches!(entry, [b'C' | b'D' | b'd' | b'E' | b'F' | b'K' | b'L' | b'N' | b'P' | b'T', ..])
        }) {
            let mut parts = entry.splitn(2, |&byte| byte == b'=');
            match (parts.next().unwrap_or_default(), parts.next().unwrap_or_default()) {
                (b"PATH", path) => _ = environment.path.get_or_insert(path),
                (b"LISTEN_PID", pid) => environment.listen_pid = Some(pid),
                (b"NO_COLOR", value) => environment.no_colour = !value.is_empty(),
                (name, value) => {
                    match PLATFORMS.iter().find(|(sign, _)| *sign == name && !value.is_empty()) {
                        Some(&(sign, seconds)) => {
                            environment.is_heroku |= sign == b"DYNO";
                            environment.grace_period = environment.grace_period.max(Some(seconds))
                        }
                        None => other(name, value),
                    }
                }
            }
        }
        environment
    }

    pub fn search_path(&self) -> &'static [u8] {
        self.path.unwrap_or(DEFAULT_PATH)
    }
}
