//! Start scripts, and what a clean stop of each looks like.

pub mod case;
pub mod common;
pub mod others;
