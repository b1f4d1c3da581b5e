//! Arguments and variables → one validated `Config`.

mod deadline;
mod environment;
mod given;
mod hook;
mod nesting;
mod options;
mod pasted;
mod peers;
mod setting;
mod settings;
mod values;

use crate::report::log::Style;
use given::Given;
use setting::Opt;
pub use settings::Task;
use std::ffi::CStr;

const HELP: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/help.txt"));
const LICENSE: &[u8] = include_bytes!("../../LICENSE");

pub struct Invocation {
    /// Known even when the rest is wrong, so that the error has the right form.
    pub style: Style,
    pub task: anyhow::Result<Task>,
    pub warnings: Vec<String>,
}

pub fn read(
    arguments: impl Iterator<Item = &'static CStr>,
    environment: impl Iterator<Item = &'static CStr>,
) -> Invocation {
    let mut given = Given::gather(arguments, environment);
    nesting::merge_for_a_rehearsal(&mut given);
    let (style, style_error) = settings::style(&given);
    let task = match given.error.take().or(style_error) {
        Some(error) => Err(error),
        None if given.has(Opt::Help) => Ok(Task::Print(HELP)),
        // Docker reads the commit from this form.
        None if given.has(Opt::Version) => Ok(Task::Print(
            concat!("drainit ", env!("CARGO_PKG_VERSION"), " - git.", env!("COMMIT"), "\n").as_bytes(),
        )),
        None if given.has(Opt::License) => Ok(Task::Print(LICENSE)),
        None => settings::task(&mut given),
    };
    Invocation { style, task, warnings: given.warnings }
}
