//! What a script's text shows of its traps.

use crate::facts::process::Script;
use crate::facts::signal::Signal;
use crate::text::contains;

/// When in doubt it does, since the shell then gets the signal as it would from any init.
pub fn sets_trap(text: &[u8], signal: Signal) -> bool {
    let (name, number) = (signal.name().map_or("", |name| &name[3..]).as_bytes(), signal.0.to_string());
    let is_signal = |word: &[u8]| {
        let word = word.to_ascii_uppercase();
        word.strip_prefix(b"SIG").unwrap_or(&word) == name || word == number.as_bytes()
    };
    let is_word_start = |at: usize| at == 0 || !text[at - 1].is_ascii_alphanumeric();
    let is_comment = |at: usize| {
        text[..at]
            .rsplit(|&byte| byte == b'\n')
            .next()
            .is_some_and(|line| line.trim_ascii_start().starts_with(b"#"))
    };
    let mut traps = (0..text.len())
        .filter(|&at| text[at..].starts_with(b"trap ") && is_word_start(at) && !is_comment(at));
    // zsh also takes a function of this name for a trap.
    contains(text, &[b"TRAP", name].concat())
        || traps.any(|at| match &arguments(&text[at + 5..])[..] {
            [action, signals @ ..] => {
                !matches!(&action[..], b"" | b"-") && signals.iter().any(|word| is_signal(word))
            }
            [] => false,
        })
}

/// Whether it has one of these words, or takes in other text that might.
pub fn may_have(text: &[u8], wanted: &[&[u8]]) -> bool {
    let mut words = text.split(|byte| byte.is_ascii_whitespace() || b";&|({'\"".contains(byte));
    wanted.iter().any(|word| contains(text, word)) || words.any(|word| matches!(word, b"." | b"source"))
}

/// Whether it is a script, or a command line that holds one after `-c`.
pub fn is_script(text: &[u8]) -> bool {
    !text.contains(&0)
        || text.split(|&byte| byte == 0).any(|word| word.starts_with(b"-") && word.ends_with(b"c"))
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| byte.is_ascii_whitespace() || b";&|(){'\"`\0".contains(byte))
}

/// Of a script or a command line.
pub fn summary(text: &[u8]) -> Script {
    let flag = |word: &[u8]| match word {
        b"." | b"source" | b"eval" => Script::INCLUDES,
        b"trap" | [b'T', b'R', b'A', b'P', ..] => Script::TRAPS,
        b"EXIT" => Script::TRAPS_EXIT,
        b"wait" => Script::WAITS,
        // As in `nginx -s quit` and `pg_ctl stop`.
        b"stop" | b"quit" => Script::SIGNALS,
        _ if contains(word, b"kill") || contains(word, b"shutdown") => Script::SIGNALS,
        _ => 0,
    };
    Script(
        words(text).fold(if is_script(text) { Script::IS_READ } else { 0 }, |flags, word| flags | flag(word)),
    )
}

/// The words up to the end of the command, without their quotes.
fn arguments(text: &[u8]) -> Vec<Vec<u8>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    let mut bytes = text.iter().copied().take(MOST_BYTES);
    while let Some(byte) = bytes.next() {
        match (quote, byte) {
            (Some(open), _) if byte == open => quote = None,
            (None | Some(b'"'), b'\\') => {
                word.get_or_insert_default().extend(bytes.next().filter(|&byte| byte != b'\n'))
            }
            (None, b'"' | b'\'') => (quote, _) = (Some(byte), word.get_or_insert_default()),
            (None, b' ' | b'\t') => words.extend(word.take()),
            (None, b'\n' | b';' | b'&' | b'|' | b')' | 0) => break,
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.extend(word);
    words
}

/// No trap's command is longer.
const MOST_BYTES: usize = 4096;
