//! Where a value ends.

use std::ops::Range;

use super::{Decoded, after, before, leading, shape, trailing};

/// What a value without quotes stands in, which decides what else can end it but a space.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Surroundings {
    Query,
    /// Code or data with no spaces in it.
    Minified,
    /// `NAME=value`, in capitals.
    Environment,
    Other,
}

/// The inside of the string that opens at `open`.
pub fn quoted(decoded: &Decoded, open: usize, horizon: usize) -> Option<Range<usize>> {
    let text = before(decoded.bytes(), horizon);
    let quote = *text.get(open)?;
    let depth = decoded.source_width(open);
    let inside = after(text, open + 1);
    // The quote was the end of a string such as "Password: ", not the start of a value.
    let is_closing = match inside {
        [b',' | b')' | b']' | b'}' | b';', rest @ ..] => {
            let word = leading(rest, 64, |byte| byte > b' ' && byte != b'"' && byte != b'\'');
            !(rest.get(word.len()) == Some(&quote) && word.len() >= 12 && shape::is_scrambled(word))
        }
        [b' ' | b'\n', ..] => true,
        _ => false,
    };
    let ends = |(index, &byte): (usize, &u8)| {
        (byte == quote || byte < b' ') && decoded.source_width(open + 1 + index) <= depth
    };
    if is_closing {
        return None;
    }
    let length = inside.iter().enumerate().position(ends).unwrap_or(inside.len());
    let spans_lines = before(inside, length).iter().filter(|&&byte| byte < b' ').count() > 1;
    (!spans_lines).then(|| open + 1..open + 1 + length)
}

/// The text of the XML element whose content begins at `start`.
pub fn element(text: &[u8], start: usize) -> Option<Range<usize>> {
    let content = leading(after(text, start), usize::MAX, |byte| byte != b'<' && byte >= b' ');
    let rest = after(text, start + content.len());
    match content.strip_suffix(b"]]>") {
        Some(data) => Some(start..start + data.len()),
        None => {
            (rest.starts_with(b"</") || before(text, start).last() != Some(&b'>')).then(|| start..start + content.len())
        }
    }
}

/// The value without quotes that begins at `start`.
pub fn bare(text: &[u8], start: usize, surroundings: Surroundings) -> Range<usize> {
    let rest = after(text, start);
    if let Some(length) = app_password(rest) {
        return start..start + length;
    }
    let ends = |index: &usize| match after(rest, *index) {
        [..=b' ' | b'"', ..] | [b'<', b'/', ..] | [0xe2, 0x80, ..] => true,
        [b'\'' | b'`', next @ ..] => surroundings == Surroundings::Minified || *index < 3 || !starts_word(next),
        [b'&' | b'#', ..] if surroundings == Surroundings::Query => true,
        // In a connection string, the next parameter follows without a space.
        [b'&' | b';' | b',', next @ ..] => starts_parameter(next, surroundings) || next.starts_with(b"& "),
        [b'}', b'}' | b')' | b',', ..] => surroundings == Surroundings::Minified,
        _ => false,
    };
    let value = before(rest, (0..rest.len()).find(ends).unwrap_or(rest.len()));
    start..start + value.len() - trailing(value, usize::MAX, |byte| b",;.)]}\\".contains(&byte)).len()
}

/// Google shows the passwords that it makes for mail programs as four groups of four letters.
pub fn app_password(text: &[u8]) -> Option<usize> {
    let groups = text.get(..19)?;
    let fits = |(index, byte): (usize, &u8)| if index % 5 == 4 { *byte == b' ' } else { byte.is_ascii_lowercase() };
    let is_whole = groups.iter().enumerate().all(fits) && !starts_word(after(text, groups.len()));
    (is_whole && shape::wordiness(groups) < 90).then_some(groups.len())
}

fn starts_word(text: &[u8]) -> bool {
    text.first().is_some_and(u8::is_ascii_alphanumeric)
}

fn starts_parameter(text: &[u8], surroundings: Surroundings) -> bool {
    let name = leading(text, 32, |byte| byte.is_ascii_alphabetic() || byte == b'_');
    let is_name = || match surroundings {
        Surroundings::Environment => name.first().is_some_and(u8::is_ascii_uppercase) && shape::wordiness(name) >= 50,
        _ => shape::wordiness(name) >= 60 || !shape::is_mixed_case(name),
    };
    name.len() >= 3 && text.get(name.len()) == Some(&b'=') && is_name()
}
