//! PEM and OpenSSH private keys, also when numbered, quoted line by line or cut short.

use std::ops::Range;

use memchr::memmem;

use super::{Finding, PRIVATE_KEY, after, before, leading, shape, trailing};

pub const ANCHOR: &str = "PRIVATE KEY";

const LONGEST_KEY: usize = 16 * 1024;
/// A shorter run of base64 characters could be a word, a line number or a header value.
const SHORTEST_RUN: usize = 20;
/// Room for the headers of an encrypted key, and for the prefix of each later line.
const HEADERS: usize = 160;
const LINE_PREFIX: usize = 24;

pub fn find(text: &[u8], anchor: Range<usize>) -> Option<Finding> {
    let label = trailing(before(text, anchor.start), 40, is_label);
    let label_start = anchor.start - label.len() + memmem::rfind(label, b"BEGIN ")?;
    let start = label_start - trailing(before(text, label_start), 5, is_rule).len();
    let body_start = anchor.end + marker_tail(after(text, anchor.end));
    let body = text.get(body_start..text.len().min(body_start + LONGEST_KEY))?;
    let length = complete_length(body).or_else(|| truncated_length(body))?;
    Some(Finding { kind: PRIVATE_KEY, range: start..body_start + length })
}

/// Whether a key that begins in `text` may go on in the text that follows it.
pub fn may_continue(text: &[u8]) -> bool {
    let end = after(text, text.len().saturating_sub(LONGEST_KEY));
    memmem::rfind(end, ANCHOR.as_bytes())
        .is_some_and(|at| memmem::find(trailing(before(end, at), 40, is_label), b"BEGIN ").is_some())
}

/// The lines of base64 in `block`, without whatever surrounds each.
pub fn material(block: &[u8]) -> Vec<&[u8]> {
    runs(block).filter_map(|run| block.get(run)).collect()
}

fn is_label(byte: u8) -> bool {
    byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' '
}

fn is_rule(byte: u8) -> bool {
    byte == b'-'
}

fn marker_tail(text: &[u8]) -> usize {
    let label = if text.starts_with(b" BLOCK") { " BLOCK".len() } else { 0 };
    label + leading(after(text, label), 5, is_rule).len()
}

fn complete_length(body: &[u8]) -> Option<usize> {
    let marker = memmem::find(body, ANCHOR.as_bytes())?;
    memmem::find(trailing(before(body, marker), 40, is_label), b"END ")?;
    // Source code that names both markers has little else that looks like base64 between them.
    let encoded: usize = runs(before(body, marker)).map(|run| run.len()).sum();
    let end = marker + ANCHOR.len();
    (encoded * 3 > marker && !crosses_field(before(body, marker))).then(|| end + marker_tail(after(body, end)))
}

fn truncated_length(body: &[u8]) -> Option<usize> {
    let mut end = None;
    for run in runs(body) {
        let gap = body.get(end.unwrap_or(0)..run.start)?;
        if gap.len() > end.map_or(HEADERS, |_| LINE_PREFIX) || crosses_field(gap) {
            break;
        }
        end = Some(run.end);
    }
    end
}

/// Whether `text` runs out of its JSON string into the next field.
fn crosses_field(text: &[u8]) -> bool {
    memmem::find(text, b"\":").is_some()
}

fn runs(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let is_encoded = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=');
    let mut position = 0;
    text.split(move |byte| !is_encoded(byte)).filter_map(move |run| {
        let end = position + run.len();
        position = end + 1;
        // A diff puts a plus before each line, which must not make it another key.
        let run = after(run, leading(run, usize::MAX, |byte| byte == b'+').len());
        let encoded = run.len() >= SHORTEST_RUN && shape::is_mixed_case(run) && shape::wordiness(run) < 70;
        encoded.then(|| end - run.len()..end)
    })
}
