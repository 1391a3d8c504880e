//! The random values in a list of cookies. Any of them may be what keeps somebody signed in.

use std::ops::Range;

use regex::bytes::Regex;

use super::{COOKIE, Finding, after, before, leading, lookalike, pattern, shape, value};
use crate::runtime::Lazy;

/// The last is curl's flag for them.
pub const ANCHORS: [&str; 4] = ["cookie", "Cookie", "COOKIE", " -b "];
const LONGEST_LINK: usize = 512;

/// From the name of the header to its first cookie.
static LINK: Lazy<Regex> = Lazy::new(|| {
    pattern::compile(
        r#"^(?:[sS]?["']?\]?(?:,(?: *|⏎)"value":|[ \t]*(?:=>|[:=,])|[ \t])(?:⏎(?:- +)?|[ \t\[]*))?\$?["']?"#,
    )
});

pub fn find(text: &[u8], anchor: Range<usize>, horizon: usize) -> Vec<Finding> {
    let text = before(text, horizon);
    let link = LINK.find(before(after(text, anchor.end), LONGEST_LINK)).map_or(0, |link| link.len());
    let (mut position, mut found) = (anchor.end + link, Vec::new());
    if link == 0 && !before(text, anchor.end).ends_with(b" ") {
        return found;
    }
    while let Some((value, end)) = pair(text, position) {
        if text.get(value.clone()).is_some_and(is_secret) {
            found.push(Finding::new(COOKIE, value));
        }
        if !matches!(text.get(end), Some(b';' | b',')) {
            break;
        }
        position = end + 1 + leading(after(text, end + 1), 4, |byte| byte == b' ').len();
    }
    found
}

/// The value of the cookie or attribute at `start`, which is empty for a flag, and where it ends.
fn pair(text: &[u8], start: usize) -> Option<(Range<usize>, usize)> {
    let name = leading(after(text, start), 128, |byte| byte.is_ascii_alphanumeric() || b"_-.[]%$|:".contains(&byte));
    let name_end = start + name.len();
    let value = |start| {
        start..start + leading(after(text, start), usize::MAX, |byte| byte > b' ' && !b";,\"'`\\".contains(&byte)).len()
    };
    match after(text, name_end) {
        _ if name.is_empty() => None,
        [b'=', b'"', ..] => Some((value(name_end + 2), value(name_end + 2).end + 1)),
        // A date has a comma and spaces of its own, as in `Wed, 21 Oct 2026 07:28:00 GMT`.
        [b'=', date @ ..] if name.eq_ignore_ascii_case(b"expires") => {
            Some((name_end..name_end, name_end + 1 + memchr::memmem::find(before(date, 40), b"GMT")? + "GMT".len()))
        }
        [b'=', ..] => Some((value(name_end + 1), value(name_end + 1).end)),
        _ => Some((name_end..name_end, name_end)),
    }
}

pub fn is_secret(cookie: &[u8]) -> bool {
    let sample = before(cookie, value::LONGEST_SAMPLE);
    cookie.len() >= 16
        && sample.iter().any(u8::is_ascii_alphabetic)
        && (shape::is_generated(sample) || (shape::is_mixed_case(sample) && shape::wordiness(sample) < 75))
        && !lookalike::is_stand_in(sample)
}
