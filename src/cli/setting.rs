//! One setting as it was given, and the table that names them all.

use super::options::{self, Takes, with_options};
use super::values;
use crate::report::words::quoted;
use anyhow::{Result, anyhow};
use std::fmt;

macro_rules! table {
    ($($heading:literal { $($name:ident $long:literal $short:literal $takes:ident $value:literal $help:literal)* })*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Opt { $($($name,)*)* }
        pub static TABLE: &[Row] = &[$($(Row { opt: Opt::$name, long: $long, short: $short, takes: Takes::$takes },)*)*];
    };
}
with_options!(table);

pub struct Row {
    pub opt: Opt,
    pub long: &'static str,
    pub short: char,
    pub takes: Takes,
}

/// A later kind wins over an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Peer(&'static str),
    Variable,
    Option,
}

pub struct Setting {
    pub opt: Opt,
    pub source: Source,
    pub value: Vec<u8>,
}

/// As the user spelled it.
impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let long = TABLE[self.opt as usize].long;
        match self.source {
            Source::Peer(variable) => f.write_str(variable),
            Source::Variable => f.write_str(&options::variable(long)),
            Source::Option => write!(f, "--{long}"),
        }
    }
}

impl Setting {
    /// A parser's error is an example of what it takes.
    pub fn parse<T>(&self, parser: values::Parser<T>) -> Result<T> {
        parser(&values::clean(&self.value)).map_err(|expected| self.refuse(expected))
    }

    pub fn refuse(&self, expected: &str) -> anyhow::Error {
        anyhow!("{self} can't be {}: use {expected}", quoted(&self.value))
    }
}
