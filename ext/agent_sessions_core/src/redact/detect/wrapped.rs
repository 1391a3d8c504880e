//! A secret that goes on over several lines, because a terminal, a mailer or a formatter wrapped it.

use std::ops::Range;

use regex::bytes::Regex;

use super::{after, before, leading, line, pattern, shape};
use crate::runtime::Lazy;

/// A line with less of the secret than this is its last.
const FULL_LINE: usize = 16;
/// Too short to tell from a word by its letters alone.
const SHORT_TAIL: usize = 8;
/// Enough of a secret to judge it by. The longest that need all of their parts are JWTs.
const LONGEST_JOIN: usize = 8 * 1024;

/// A line break, perhaps inside a box or between two strings that are added together.
static BREAK: Lazy<Regex> = Lazy::new(|| pattern::compile(r#"^["']?[ \t]*(?:[+.\\]|<<|\xE2\x94\x82)?[ \t]*\r?\n"#));

/// The later pieces of the secret that begins with `head`, one for each line.
pub fn tails(text: &[u8], head: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let sample = text.get(head.clone()).unwrap_or_default();
    let mut end = sample.last().filter(|&&last| shape::is_base64(last) || last == b'.').map(|_| head.end);
    std::iter::from_fn(move || {
        let starts = next_line(text, end?)?;
        let tail = starts.into_iter().find_map(|start| tail_at(text, start, sample))?;
        end = (tail.len() >= FULL_LINE && text.get(tail.end - 1) != Some(&b'=')).then_some(tail.end);
        Some(tail)
    })
}

/// `head` with its later pieces, if it has any before `horizon`.
pub fn joined(text: &[u8], head: Range<usize>, horizon: usize) -> Option<Vec<u8>> {
    let horizon = horizon.min(head.start + LONGEST_JOIN);
    let mut tails = tails(text, head.clone()).take_while(|tail| tail.start < horizon).peekable();
    tails.peek()?;
    Some(std::iter::once(head).chain(tails).filter_map(|piece| text.get(piece)).flatten().copied().collect())
}

/// If the line ends at `end`, the two places where its text may go on, the likelier first. A secret
/// can itself begin like a margin.
pub fn next_line(text: &[u8], end: usize) -> Option<[usize; 2]> {
    let rest = before(after(text, end), line::LONGEST_MARGIN);
    if !matches!(rest, [b'\n' | b'\r' | b' ' | b'\\' | b'"' | b'\'' | 0xe2, ..]) {
        return None;
    }
    let start = end + BREAK.find(rest)?.len();
    let indented = start + leading(after(text, start), line::LONGEST_MARGIN, |byte| byte == b' ').len();
    let content = line::content(text, start);
    let margin = text.get(start..content)?;
    // `name.ext-` is grep's prefix with no line number, and also what a JWT can have.
    let is_doubtful = matches!(margin, [.., b'a'..=b'z', b'-']);
    let starts = if is_doubtful { [indented, content] } else { [content, indented] };
    if !matches!(rest, [b'"' | b'\'', ..]) {
        return Some(starts);
    }
    let in_string = |start| match after(text, start) {
        [b'"' | b'\'', ..] => Some(start + 1),
        [b'+' | b'.', b' ', b'"' | b'\'', ..] => Some(start + 3),
        _ => None,
    };
    starts.into_iter().find_map(in_string).map(|start| [start; 2])
}

fn tail_at(text: &[u8], start: usize, head: &[u8]) -> Option<Range<usize>> {
    let has_dots = head.starts_with(b"ey") || b"eyJ".starts_with(head) || before(head, 8).contains(&b'.');
    let is_part = |byte| shape::is_base64(byte) || (has_dots && byte == b'.');
    let run = leading(after(text, start), LONGEST_JOIN, is_part);
    let run = run.strip_suffix(b".").filter(|_| text.get(start + run.len()) != Some(&b'\n')).unwrap_or(run);
    let end = start + run.len() + leading(after(text, start + run.len()), 2, |byte| byte == b'=').len();
    let is_whole = match after(text, end) {
        // A name that is given a value, a file or an address.
        [b' ', b'=' | b':', ..] | [b'"' | b'\'', b':', ..] => false,
        [b'"' | b'\'', next, ..] if end > start + run.len() && next.is_ascii_alphanumeric() => false,
        [b'.', next, ..] => !next.is_ascii_alphanumeric(),
        [next, ..] => next.is_ascii_whitespace() || b"\"'`,;.)]}<\\&@".contains(next) || *next == 0xe2,
        [] => true,
    };
    let is_alone = || line::ends_at(text, end) || matches!(text.get(end), Some(b'"' | b'\''));
    let is_long = run.len() >= SHORT_TAIL || (head.len() >= FULL_LINE && is_alone());
    let is_padded_end = text.get(start + run.len()) == Some(&b'=') && run.len() < SHORT_TAIL;
    let completes_head =
        is_padded_end && head.len() >= 2 * FULL_LINE && (end - start).is_multiple_of(4) && !run.contains(&b'_');
    (is_whole && is_long && (completes_head || is_like(run, head))).then_some(start..end)
}

/// Whether `tail` could have come from the generator that made `head`.
fn is_like(tail: &[u8], head: &[u8]) -> bool {
    let is_hex = |text: &[u8]| text.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b'-'));
    let (has_digit, has_letter) = (tail.iter().any(u8::is_ascii_digit), tail.iter().any(u8::is_ascii_alphabetic));
    let sample = after(head, head.len().saturating_sub(FULL_LINE));
    if sample.len() == FULL_LINE && is_hex(sample) {
        let is_number = !has_letter && (tail.len() < 4 || tail.contains(&b'-'));
        return is_hex(tail) && !is_number && (has_digit || tail.len() >= 6);
    }
    let needs_both_cases = tail.len() < SHORT_TAIL || (tail.len() >= FULL_LINE && shape::is_mixed_case(sample));
    has_letter && (shape::is_mixed_case(tail) || !needs_both_cases) && shape::wordiness(tail) < 66
}
