//! Collects what was given, as options or as variables, without judging any value.

use super::environment::Environment;
use super::options::{self, Takes};
use super::setting::{Opt, Row, Setting, Source, TABLE};
use super::{pasted, peers, values};
use crate::config::Peer;
use crate::report::words::quoted;
use crate::text::base_name;
use anyhow::{Result, anyhow, bail, ensure};
use clap_lex::RawArgs;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;

/// Takes the next word, if it is the value of an option of that kind.
type NextValue<'a> = &'a mut dyn FnMut(Takes) -> Option<&'static OsStr>;

#[derive(Default)]
pub struct Given {
    /// In rising order of precedence.
    settings: Vec<Setting>,
    /// The options whose variables another drainit acts on.
    pub left: Vec<Opt>,
    pub command: Vec<&'static CStr>,
    pub peer: Option<Peer>,
    pub environment: Environment,
    pub error: Option<anyhow::Error>,
    pub warnings: Vec<String>,
}

impl Given {
    pub fn gather(
        mut arguments: impl Iterator<Item = &'static CStr>,
        environment: impl Iterator<Item = &'static CStr>,
    ) -> Given {
        let peer = arguments.next().and_then(|name| peers::named(base_name(name.to_bytes())));
        let mut given = Given { peer, command: arguments.collect(), ..Given::default() };
        given.environment = Environment::read(environment, |name, value| given.add_variable(name, value));
        given.add_options();
        given
    }

    fn add_variable(&mut self, name: &[u8], value: &[u8]) {
        if let Some(setting) = peers::variable(name, value, self.peer) {
            return self.settings.insert(0, setting);
        }
        if !name.get(..8).is_some_and(|prefix| prefix.eq_ignore_ascii_case(b"DRAINIT_")) {
            return;
        }
        let (name, cleaned) = (String::from_utf8_lossy(name), values::clean(value));
        if cleaned.is_empty() || is_a_service_link(&name, &cleaned) {
            return;
        }
        match variables().find(|row| row.long.len() + 8 == name.len() && options::variable(row.long) == name)
        {
            Some(row) => {
                self.settings.push(Setting { opt: row.opt, source: Source::Variable, value: value.to_vec() })
            }
            None => self.warnings.extend(unknown_variable(&name)),
        }
    }

    /// Takes the options and the COMMAND of the drainit that is this one's COMMAND.
    pub fn take_over_inner(&mut self) {
        self.command.remove(0);
        self.add_options();
    }

    /// Moves the options from the front of `command` to `settings`.
    fn add_options(&mut self) {
        let mut words = std::mem::take(&mut self.command);
        let (mut at, mut after_a_word) = (0, false);
        while let Some(&word) = words.get(at) {
            let option = pasted::option(word.to_bytes());
            match option.as_deref() {
                Some(b"--") => {
                    at += 1;
                    break;
                }
                Some([b'-', b'-', b' ', command @ ..]) => {
                    words[at] = &word[word.count_bytes() - command.trim_ascii_start().len()..];
                    break;
                }
                Some(option) => at += self.add_word(option, &words[at + 1..]),
                // After an error only `--log-format` matters, and it may be yet to come.
                None if self.error.is_some() && !after_a_word => {}
                None => {
                    // tini's usage puts the `--` after PROGRAM.
                    if self.peer == Some(Peer::Tini) && words.get(at + 1) == Some(&c"--") {
                        words.remove(at + 1);
                    }
                    break;
                }
            }
            (at, after_a_word) = (at + 1, option.is_none());
        }
        words.drain(..at);
        self.command = words;
    }

    /// Returns how many of the words after it were its value.
    fn add_word(&mut self, option: &[u8], rest: &[&'static CStr]) -> usize {
        let raw = RawArgs::new([OsStr::from_bytes(option)]);
        let Some(argument) = raw.next(&mut raw.cursor()) else { return 0 };
        // A peer's `-g true -- ARGS` runs `true`.
        let is_own_spelling = argument.is_long() || self.peer.is_none();
        let mut taken = 0;
        let mut next_value = |takes| {
            let next = rest.first()?.to_bytes();
            let is_its_value = match takes {
                Takes::Value | Takes::List => !next.starts_with(b"--"),
                Takes::Switch => is_own_spelling && starts_with_a_switch_value(rest),
                Takes::Action => false,
            };
            taken = is_its_value.into();
            is_its_value.then_some(OsStr::from_bytes(next))
        };
        let added = match (argument.to_long(), argument.to_short()) {
            (Some(_), _) => self.add_long(&option[2..], &mut next_value),
            (_, Some(flags)) => self.add_shorts(flags, argument.to_value_os(), &mut next_value),
            _ => Ok(()),
        };
        self.error = self.error.take().or(added.err());
        taken
    }

    fn add_long(&mut self, option: &[u8], next: NextValue) -> Result<()> {
        // `["drainit", "--deadline 25", "--"]` is a common slip in a Dockerfile.
        let mut parts = option.splitn(2, |&byte| byte == b'=' || byte == b' ');
        let name = String::from_utf8_lossy(parts.next().unwrap_or_default());
        let row = TABLE
            .iter()
            .find(|row| row.long == name)
            .ok_or_else(|| unknown(&["--", &name].concat(), &name))?;
        let attached = parts.next().filter(|value| !value.is_empty() || option.ends_with(b"="));
        self.add_option(row, attached.map(OsStr::from_bytes).or_else(|| next(row.takes)))
    }

    fn add_shorts(&mut self, mut flags: clap_lex::ShortFlags, whole: &OsStr, next: NextValue) -> Result<()> {
        let whole = String::from_utf8_lossy(whole.as_bytes());
        // `-deadline`, as Java and Go spell their options.
        if TABLE.iter().any(|row| row.long == &whole[1..]) {
            return Err(unknown(&whole, &whole[1..]));
        }
        while let Some(flag) = flags.next_flag() {
            ensure!(
                flag != Ok(' '),
                "{} is several arguments in one. Give each by itself, as in [\"drainit\", \"-v\", \"--\"].",
                quoted([whole.split(' ').next().unwrap_or_default(), " ..."].concat().as_bytes())
            );
            // catatonit's spelling.
            let flag = flag.map(|flag| if flag == 'L' { 'l' } else { flag });
            let row = TABLE
                .iter()
                .find(|row| row.short != ' ' && Ok(row.short) == flag)
                .ok_or_else(|| unknown(&whole, &whole[1..]))?;
            let value = match row.takes {
                Takes::Action | Takes::Switch if !flags.is_empty() => None,
                _ => flags.next_value_os().or_else(|| next(row.takes)),
            };
            let value =
                value.map(|value| value.as_bytes().strip_prefix(b"=").map_or(value, OsStr::from_bytes));
            self.add_option(row, value)?;
        }
        Ok(())
    }

    fn add_option(&mut self, row: &Row, value: Option<&OsStr>) -> Result<()> {
        let value = value.or(matches!(row.takes, Takes::Action | Takes::Switch).then_some("1".as_ref()));
        let Some(value) = value else { bail!("--{} needs a value. See drainit --help.", row.long) };
        self.settings.push(Setting {
            opt: row.opt,
            source: Source::Option,
            value: value.as_bytes().to_vec(),
        });
        Ok(())
    }

    pub fn options(&self) -> impl Iterator<Item = Opt> {
        self.settings.iter().filter(|setting| setting.source == Source::Option).map(|setting| setting.opt)
    }

    pub fn variable(&self, opt: Opt) -> Option<&[u8]> {
        let is_it = |setting: &&Setting| setting.opt == opt && setting.source == Source::Variable;
        self.settings.iter().rfind(is_it).map(|setting| &*setting.value)
    }

    /// Forgets the variables of these options, which another drainit acts on.
    pub fn leave(&mut self, is_left: &dyn Fn(Opt) -> bool) {
        let left =
            self.settings.extract_if(.., |setting| setting.source != Source::Option && is_left(setting.opt));
        self.left.extend(left.map(|setting| setting.opt));
    }

    /// The settings for any of these options, from the one source that wins.
    pub fn all<'a>(&'a self, opts: &'a [Opt]) -> impl Iterator<Item = &'a Setting> {
        let of_these = move || self.settings.iter().filter(move |setting| opts.contains(&setting.opt));
        let winner = of_these().next_back().map(|setting| setting.source);
        of_these().filter(move |setting| Some(setting.source) == winner)
    }

    pub fn last(&self, opt: Opt) -> Option<&Setting> {
        self.settings.iter().rfind(|setting| setting.opt == opt)
    }

    pub fn has(&self, opt: Opt) -> bool {
        self.last(opt).is_some()
    }

    pub fn value<T>(&self, opt: Opt, parser: values::Parser<T>) -> Result<Option<T>> {
        self.last(opt).map(|setting| setting.parse(parser)).transpose()
    }

    pub fn switch(&self, opt: Opt) -> Result<bool> {
        Ok(self.value(opt, values::switch)? == Some(true))
    }

    pub fn list<T>(&self, opt: Opt, parser: values::Parser<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        for setting in self.all(&[opt]) {
            for item in values::items(&values::clean(&setting.value)) {
                items.push(parser(&item).map_err(|expected| setting.refuse(expected))?);
            }
        }
        Ok(items)
    }
}

/// `true` and `yes` are programs too, but nobody means one that has options before a `--`, or `true` with arguments.
fn starts_with_a_switch_value(words: &[&CStr]) -> bool {
    let [first, second, ..] = words else { return false };
    // Most words are COMMAND, and this keeps them cheap.
    if first.count_bytes() > 8 {
        return false;
    }
    let value = values::clean(first.to_bytes());
    let more_options = second.to_bytes().starts_with(b"-") && words.contains(&c"--");
    matches!(&*value, "true" | "false") || more_options && values::count(&value).is_ok()
}

/// Kubernetes sets DRAINIT_PORT=tcp://10.0.0.11:80 for a Service named drainit, whose address is never a local one.
fn is_a_service_link(name: &str, value: &str) -> bool {
    let is_local = || {
        values::address(value)
            .is_ok_and(|address| address.ip().is_unspecified() || address.ip().is_loopback())
    };
    ["tcp://", "udp://", "sctp://"].iter().any(|scheme| value.starts_with(scheme))
        && name.contains("_PORT")
        && !is_local()
}

fn variables() -> impl Iterator<Item = &'static Row> {
    TABLE.iter().filter(|row| row.takes != Takes::Action)
}

/// The warning for a `DRAINIT_` variable that is no setting, unless it is someone else's.
fn unknown_variable(name: &str) -> Option<String> {
    let of_a_service = ["_SERVICE_HOST", "_SERVICE_PORT", "_TCP_P", "_UDP_P", "_SCTP_P", "P_ADDR"]
        .iter()
        .any(|part| name.contains(part));
    // Dockerfiles keep what they download in the first few, and hooks get the last three.
    let of_others = "VERSION COMMIT ARCH URL SHA256 CHECKSUM EXIT_CODE EXIT_CAUSE HOOK"
        .split(' ')
        .any(|other| name[8..] == *other);
    let hint = nearest(&name[8..], variables()).map(options::variable);
    let hint = hint.map_or("See drainit --help.".to_owned(), |hint| format!("Did you mean {hint}?"));
    (!of_a_service && !of_others)
        .then(|| format!("{} is not a setting, and does nothing. {hint}", quoted(name.as_bytes())))
}

fn unknown(spelled: &str, name: &str) -> anyhow::Error {
    match nearest(name, TABLE.iter()) {
        Some(long) => anyhow!("unknown option {}. Did you mean --{long}?", quoted(spelled.as_bytes())),
        None => anyhow!("unknown option {}. See drainit --help.", quoted(spelled.as_bytes())),
    }
}

/// The option that a mistyped name most likely meant.
fn nearest<'a>(typed: &str, rows: impl Iterator<Item = &'a Row>) -> Option<&'static str> {
    let typed: String =
        typed.chars().take(40).map(|c| if c == '_' { '-' } else { c.to_ascii_lowercase() }).collect();
    if typed.contains("timeout") || typed.contains("grace") {
        return Some("deadline");
    }
    let scored = rows.map(|row| ((strsim::jaro(&typed, row.long) * 100.0) as u8, row.long));
    scored.filter(|&(score, _)| score >= 78).max_by_key(|&(score, _)| score).map(|(_, long)| long)
}
