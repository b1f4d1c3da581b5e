//! A hook's text → its arguments. Plain words need no shell, so they work in an image that has none.

use super::setting::Setting;
use crate::config::Hook;
use crate::sys::spawn::SHELL;
use crate::text::unquote;
use anyhow::{Result, bail};
use nix::unistd::{AccessFlags, access};
use std::ffi::CString;

const SHELL_SYNTAX: &[u8] = b"|&;<>()$`\\\"'*?[]#~{}!\n";
const SHELL_WORDS: &str = ". : cd command eval exec exit export kill set source trap ulimit umask wait";

/// An env file keeps the quotes and the CR that the user did not mean, and the shell would choke on them at the stop.
pub fn slip(setting: &Setting) -> Option<String> {
    let slip = match &setting.value[..] {
        text if json_array(text).is_some() => return None,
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
fn json_array(text: &[u8]) -> Option<Option<Hook>> {
    let text = unquote(str::from_utf8(text).ok()?);
    let inside = text.strip_prefix('[')?;
    let Ok(words) = serde_json::from_str::<Vec<String>>(text) else {
        let first = inside.split_whitespace().next().unwrap_or_default();
        let has_comma = first.ends_with(',') || first.contains("\",") || first.contains("',");
        return (has_comma || !inside.starts_with([' ', '\t', '['])).then_some(None);
    };
    let has_program = words.first().is_some_and(|program| !program.is_empty());
    Some(
        words
            .into_iter()
            .map(|word| CString::new(word).ok())
            .collect::<Option<Hook>>()
            .filter(|_| has_program),
    )
}

pub fn read(setting: &Setting) -> Result<Hook> {
    let text = &setting.value[..];
    if let Some(words) = json_array(text) {
        return words.ok_or_else(|| {
            setting.refuse(r#"a JSON array with double quotes and commas, such as ["echo", "bye"]"#)
        });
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
    Ok(words.into_iter().flat_map(CString::new).collect())
}
