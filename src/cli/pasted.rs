//! Options as they come out of a web page or a word processor.

use std::borrow::Cow;

fn is_dash(c: char) -> bool {
    matches!(c, '-' | '\u{2010}'..='\u{2015}' | '\u{2212}' | '\u{fe58}' | '\u{fe63}' | '\u{ff0d}')
}

/// The word with plain dashes in its name, if it is an option or `--`. Its value stays as it is.
pub fn option(word: &[u8]) -> Option<Cow<'_, [u8]>> {
    let word = word.trim_ascii_start();
    let (name, value) =
        word.split_at(word.iter().position(|byte| b"= ".contains(byte)).unwrap_or(word.len()));
    if name.is_ascii() {
        return matches!(name, [b'-', _, ..]).then_some(word.into());
    }
    let name = str::from_utf8(name).ok().filter(|name| name.starts_with(is_dash))?;
    let name: String =
        name.trim_start_matches(is_dash).chars().map(|c| if is_dash(c) { '-' } else { c }).collect();
    // One long dash stands for `-` as well as for `--`. No long option has fewer than four letters.
    let dashes = if (1..4).contains(&name.len()) { "-" } else { "--" };
    Some([dashes.as_bytes(), name.as_bytes(), value].concat().into())
}
