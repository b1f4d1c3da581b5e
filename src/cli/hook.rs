//! A hook's text → a program's arguments, or a request. Neither plain words nor a request need a shell.
//! The text may hold a secret, so no error quotes it.

use super::setting::{Opt, Setting};
use crate::config::{EXIT_VARIABLES, Hook};
use crate::facts::http::Request;
use crate::http::template::{self, USAGE};
use crate::sys::spawn::SHELL;
use crate::sys::variables;
use crate::text::unquote;
use anyhow::{Result, anyhow, bail};
use hifijson::SliceLexer;
use hifijson::str::LexAlloc;
use hifijson::token::{Expect, Lex};
use nix::unistd::{AccessFlags, access};
use std::ffi::CString;

const SHELL_SYNTAX: &[u8] = b"|&;<>()$`\\\"'*?[]#~{}!\n";
const SHELL_WORDS: &str = ". : cd command eval exec exit export kill set source trap ulimit umask wait";

/// An env file keeps the quotes and the CR that the user did not mean, and the shell would choke on them at the stop.
pub fn slip(setting: &Setting) -> Option<String> {
    let slip = match &setting.value[..] {
        text if json_array(text).is_some() || is_request(text) => return None,
        [quote @ (b'"' | b'\''), inner @ .., last]
            if last == quote
                && !inner.contains(quote)
                && inner.contains(&b' ')
                && access(inner, AccessFlags::X_OK).is_err() =>
        {
            "is in quotes as a whole, which makes it one program's name. Remove them"
        }
        [text @ .., b'\r'] if text.iter().any(|byte| SHELL_SYNTAX.contains(byte)) => {
            "ends with a carriage return. Save its file with LF line ends"
        }
        _ => return None,
    };
    Some(format!("{setting} {slip}."))
}

/// The words, if the text is meant as a JSON array and not as the shell's `[ -e file ]`. `Some(None)` if it is malformed.
fn json_array(text: &[u8]) -> Option<Option<Vec<String>>> {
    let text = unquote(str::from_utf8(text).ok()?);
    let inside = text.strip_prefix('[')?;
    let Ok(words) = strings(text) else {
        let first = inside.split_whitespace().next().unwrap_or_default();
        let has_comma = first.ends_with(',') || first.contains("\",") || first.contains("',");
        return (has_comma || !inside.starts_with([' ', '\t', '['])).then_some(None);
    };
    let has_program = words.first().is_some_and(|program| !program.is_empty());
    Some((has_program && !words.iter().any(|word| word.contains('\0'))).then_some(words))
}

/// serde_json would bring its parser of numbers, for the sake of an error message.
fn strings(array: &str) -> Result<Vec<String>, hifijson::Error> {
    let mut words = Vec::new();
    SliceLexer::new(array.as_bytes()).exactly_one(Lex::ws_peek, |_, lexer| {
        lexer.discarded().seq(b']', Lex::ws_peek, |_, lexer| {
            lexer.expect(Lex::ws_peek, b'"').ok_or(Expect::String)?;
            words.push(lexer.str_string()?.into_owned());
            Ok::<_, hifijson::Error>(())
        })
    })?;
    Ok(words)
}

fn is_request(text: &[u8]) -> bool {
    let mut words = str::from_utf8(text).unwrap_or_default().split_ascii_whitespace();
    let mut next = || words.next().unwrap_or_default().trim_start_matches(['"', '\'']);
    template::is_request(next(), next())
}

/// The words of a JSON array, or else as a shell would part them.
fn words(setting: &Setting) -> Result<Vec<String>> {
    if let Some(words) = json_array(&setting.value) {
        let example = r#"use a JSON array with double quotes and commas, such as ["echo", "bye"]"#;
        return words.ok_or_else(|| anyhow!("{setting} is malformed: {example}"));
    }
    let text = String::from_utf8_lossy(&setting.value);
    // An env file keeps the quotes around the whole, which would make it one word.
    let words =
        shlex::split(text.trim()).filter(|words| words.len() > 1).or_else(|| shlex::split(unquote(&text)));
    words.ok_or_else(|| anyhow!("{setting} has a quote that is not closed: {USAGE}"))
}

fn request(setting: &Setting, words: &[String]) -> Result<Request> {
    // These two get their values at the end.
    let comes_later = |name: &str| setting.opt == Opt::PostStop && EXIT_VARIABLES.contains(&name);
    let variable = |name: &str| if comes_later(name) { Some("1") } else { variables::value(name) };
    template::fill(words, &variable).map_err(|error| anyhow!("{setting}: {error}"))
}

pub fn health(setting: &Setting) -> Result<Request> {
    request(setting, &words(setting)?)
}

/// An HTTP hook reads only the head of its reply, so it would not notice that the rest was cut.
pub fn load(setting: &Setting) -> Result<Vec<CString>> {
    match (!is_request(&setting.value)).then(|| read(setting)).transpose()? {
        Some(Hook::Program(arguments)) => Ok(arguments),
        _ => bail!("{setting} takes a command, and no URL: put curl -f before it"),
    }
}

pub fn read(setting: &Setting) -> Result<Hook> {
    let text = &setting.value[..];
    if is_request(text) || json_array(text).is_some() {
        let words = words(setting)?;
        let word = |index| words.get(index).map_or("", String::as_str);
        if is_request(text) || template::is_request(word(0), word(1)) {
            return request(setting, &words).map(|_| Hook::Http(words));
        }
        return Ok(Hook::Program(words.into_iter().flat_map(CString::new).collect()));
    }
    let mut words: Vec<_> = text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).collect();
    let Some(&program) = words.first() else {
        return Err(setting.refuse("a command such as ./deregister.sh"));
    };

    let has_syntax =
        program.contains(&b'=') || text.trim_ascii().iter().any(|byte| SHELL_SYNTAX.contains(byte));
    let is_built_in = SHELL_WORDS.split(' ').any(|word| word.as_bytes() == program);
    if (has_syntax || is_built_in) && access(SHELL, AccessFlags::X_OK).is_ok() {
        words = vec![SHELL.to_bytes(), b"-c", text];
    } else if has_syntax {
        bail!(
            "{setting} has shell syntax, and there is no /bin/sh to run it. Use plain words: a program and its arguments."
        );
    }
    Ok(Hook::Program(words.into_iter().flat_map(CString::new).collect()))
}
