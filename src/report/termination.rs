//! Kubernetes' termination message: the lines that explain a bad ending, in the pod's status.

use super::log::{Line, printable};
use crate::sys::{files, helper};
use nix::fcntl::OFlag;
use nix::sys::uio::{pread, pwrite};
use nix::unistd::ftruncate;
use std::ffi::CStr;

pub const PATH: &CStr = c"/dev/termination-log";
/// Kubernetes shows this much.
const BYTES: usize = 4096;

#[derive(Default)]
pub struct Message {
    text: String,
    /// How much of it is in the file.
    written: usize,
}

impl Message {
    pub fn add(&mut self, line: &Line) {
        self.text += &["drainit: ", &printable(&line.message), "\n"].concat();
    }

    pub fn publish(&mut self) {
        self.keep(self.text.len().min(BYTES));
    }

    /// The stop ended well after all.
    pub fn withdraw(&mut self) {
        self.keep(0);
    }

    /// Leaves that much of the text in the file, unless the app has written a message of its own.
    fn keep(&mut self, length: usize) {
        if length != self.written {
            // The file is on a disk of the node's, which may have stopped answering.
            let written = helper::ask(|| self.rewrite(length).unwrap_or(self.written).to_string());
            self.written = written.and_then(|written| written.parse().ok()).unwrap_or(self.written);
        }
    }

    /// Returns how much of the text is in the file now.
    fn rewrite(&self, length: usize) -> Option<usize> {
        let file = files::open(PATH, OFlag::O_RDWR).ok()?;
        let mut found = vec![0; 2 * BYTES];
        let found_length = pread(&file, &mut found, 0).ok()?;
        let ours = self.text.as_bytes();
        let appended = found[..found_length].strip_prefix(&ours[..self.written])?;
        let content = if appended.is_empty() { &ours[..length] } else { appended };
        let _ = pwrite(&file, content, 0).and_then(|length| ftruncate(&file, length as _));
        Some(if appended.is_empty() { length } else { 0 })
    }
}
