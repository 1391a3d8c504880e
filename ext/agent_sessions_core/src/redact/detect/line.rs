//! Lines as tools show them: behind line numbers, grep's prefixes or the marks of a diff.

use regex::bytes::Regex;

use super::{after, before, leading, pattern, trailing};
use crate::runtime::Lazy;

pub const LONGEST_MARGIN: usize = 300;

static MARGIN: Lazy<Regex> = Lazy::new(|| pattern::compile("^⇥"));

/// Where the content of the line that starts at `start` begins, past its margin and indentation.
pub fn content(text: &[u8], start: usize) -> usize {
    start + MARGIN.find(before(after(text, start), LONGEST_MARGIN)).map_or(0, |margin| margin.len())
}

/// Where the line that holds `at` starts, if that is near. In stored JSON, a text starts after a quote.
pub fn start(text: &[u8], at: usize) -> Option<usize> {
    let left = trailing(before(text, at), LONGEST_MARGIN, |byte| byte != b'\n' && byte != b'"');
    (left.len() < LONGEST_MARGIN).then(|| at - left.len())
}

/// Whether only a margin stands before `at` on its line.
pub fn starts_at(text: &[u8], at: usize) -> bool {
    start(text, at).is_some_and(|start| content(text, start) >= at)
}

/// Whether only blanks or a comment follow `at` on its line. In stored JSON, a text ends at a quote.
pub fn ends_at(text: &[u8], at: usize) -> bool {
    let blanks = leading(after(text, at), 80, |byte| byte == b' ' || byte == b'\t').len();
    match after(text, at + blanks) {
        [] | [b'\r' | b'\n', ..] | [b'"'] | [b'"', b',' | b'}' | b']', ..] => true,
        [b'#', ..] => blanks > 0,
        _ => false,
    }
}
