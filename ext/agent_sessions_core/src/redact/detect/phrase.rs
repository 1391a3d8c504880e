//! Applies one row of the phrase table where its anchor was seen.

use std::ops::Range;

use memchr::memmem;
use regex::bytes::Regex;

use super::name::Hint;
use super::phrases::{Holds, PHRASES, Phrase, Place};
use super::value::{self, Form};
use super::{COOKIE, Finding, GENERIC, PASSWORD, after, before, cookie, leading, pattern, shape, trailing, url};
use crate::runtime::MadeOnce;

const LONGEST_COMMAND: usize = 4096;
/// How far before its anchor a phrase may begin.
const REACH_BACK: usize = 256;

const SIGNS: [(char, &str); 4] = [
    ('§', r#"(?:'([^'\n]+)'|"([^"\n]+)"|([^\s'"`]*[^\s'"`;,)\\]))"#),
    // A command ends at a pipe or a line break. Decoding may have dropped the backslash that continues one.
    ('…', r#"(?:[^\n|;&]|"[^"\n]*"|'[^'\n]*'|[\\ ]\r?\n⇥)*?(?:[ \t"']|[\\ ]\r?\n⇥)"#),
    ('␣', r#"(?:[ =]+|", ?)"#),
    ('¶', r#"(?:[ \t\r]*(?:\n|$)|["'`]| +#)"#),
];

pub fn could_match(text: &[u8], row: usize, anchor: &Range<usize>) -> bool {
    let is_word = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
    let is_inside_word = is_word(text.get(anchor.start)) && is_word(before(text, anchor.start).last());
    PHRASES
        .get(row)
        .is_some_and(|phrase| phrase.place != Place::After || phrase.holds == Holds::Cookie || !is_inside_word)
}

pub fn find(text: &[u8], row: usize, anchor: Range<usize>, horizon: usize) -> Option<Finding> {
    let phrase = PHRASES.get(row)?;
    let end = horizon.min(anchor.end + LONGEST_COMMAND);
    let window = match phrase.place {
        // The space that ends an anchor may be the one before a flag.
        Place::After if phrase.pattern.starts_with('…') => anchor.end - 1..end,
        Place::After => anchor.end..end,
        Place::Word => {
            let word = trailing(left_of(text, &anchor), REACH_BACK, |byte| {
                byte.is_ascii_graphic() && !b"\"'`;".contains(&byte)
            });
            // A word with two anchors is read at the first.
            if before(text, anchor.start - word.len()).ends_with(text.get(anchor.clone())?) {
                return None;
            }
            anchor.start - word.len()..end
        }
        Place::Before => anchor.start - left_of(text, &anchor).len()..anchor.start,
    };
    let (pattern, command) = (compiled(row, phrase)?, text.get(window.clone())?);
    let matched = pattern.find(command)?;
    let group = pattern.captures_at(before(command, matched.end()), matched.start())?;
    let group = group.iter().skip(1).flatten().next()?;
    if leaves_its_string(command.get(matched.start()..group.end())?) {
        return None;
    }
    let (kind, secret) = secret_in(group.as_bytes(), phrase.holds)?;
    let start = window.start + group.start();
    Some(Finding::new(kind, start + secret.start..start + secret.end))
}

/// The text before `anchor`, back to the last one like it, which has had its turn.
fn left_of<'a>(text: &'a [u8], anchor: &Range<usize>) -> &'a [u8] {
    let left = after(before(text, anchor.start), anchor.start.saturating_sub(REACH_BACK));
    let last = memmem::rfind(left, text.get(anchor.clone()).unwrap_or_default());
    after(left, last.map_or(0, |start| start + anchor.len()))
}

/// In stored JSON, the member after a command is not part of it.
fn leaves_its_string(text: &[u8]) -> bool {
    memmem::find_iter(text, b"\",\"").any(|at| {
        let name = leading(after(text, at + 3), 40, shape::is_identifier);
        after(text, at + 3 + name.len()).starts_with(b"\":") && !before(text, at).contains(&b'{')
    })
}

fn secret_in(value: &[u8], holds: Holds) -> Option<(&'static str, Range<usize>)> {
    let whole = 0..value.len();
    let is_key = |value| value::is_secret(value, Hint::Secret, Form::Loose);
    let user = leading(value, usize::MAX, |byte| byte != b':');
    let password = after(value, user.len() + 1);
    match holds {
        Holds::Password => {
            // `-p` also publishes a port, and a flag may be followed by the next.
            let is_ports = value.contains(&b':') && value.iter().all(|byte| matches!(byte, b'0'..=b':' | b'.'));
            let is_flag = value.starts_with(b"-") && shape::wordiness(value) >= 60;
            let is_password = !is_ports && !is_flag && value::is_secret(value, Hint::Password, Form::Environment);
            is_password.then_some((PASSWORD, whole))
        }
        Holds::Login if url::is_password(password) => Some((PASSWORD, user.len() + 1..value.len())),
        Holds::Login => (user.len() < value.len() && is_key(user)).then_some((GENERIC, 0..user.len())),
        Holds::Licence => {
            (is_key(user) || (url::is_password(password) && !value.contains(&b' '))).then_some((PASSWORD, whole))
        }
        Holds::Key => is_key(value).then_some((GENERIC, whole)),
        Holds::Cookie => (cookie::is_secret(value) && !shape::is_uuid(value)).then_some((COOKIE, whole)),
    }
}

/// Compiles a pattern when its anchor is first seen.
fn compiled(row: usize, phrase: &Phrase) -> Option<&'static Regex> {
    static PATTERNS: [MadeOnce<Regex>; PHRASES.len()] = [const { MadeOnce::empty() }; PHRASES.len()];
    let compile = || {
        let body = SIGNS.iter().fold(phrase.pattern.to_owned(), |body, (sign, meaning)| body.replace(*sign, meaning));
        pattern::compile(&if phrase.place == Place::Before { format!("(?:{body})$") } else { format!("^(?:{body})") })
    };
    Some(PATTERNS.get(row)?.get_or_init(compile))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles_and_has_a_group() {
        for (row, phrase) in PHRASES.iter().enumerate() {
            assert!(compiled(row, phrase).is_some_and(|pattern| pattern.captures_len() > 1), "{}", phrase.pattern);
        }
    }
}
