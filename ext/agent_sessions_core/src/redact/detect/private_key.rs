//! PEM and OpenSSH private keys, also when numbered, quoted line by line or cut short at either end.

use std::ops::Range;

use memchr::memmem;
use regex::bytes::Regex;

use super::line::LONGEST_MARGIN;
use super::{Finding, PRIVATE_KEY, after, before, encoded, leading, pattern, shape, trailing};
use crate::runtime::Lazy;

pub const ANCHOR: &str = "PRIVATE KEY";
const PUTTY: &str = "Private-Lines: ";
pub const UNMARKED_ANCHORS: [&str; 7] =
    ["MII", "MIG", "MHcCAQEE", "MHQCAQEE", "MC4CAQAw", "b3BlbnNzaC1rZXktdjE", PUTTY];

/// The longest are PGP keys with several subkeys, behind a long prefix on each line.
const LONGEST_BLOCK: usize = 256 * 1024;
const LONGEST_KEY: usize = 16 * 1024;
/// A shorter run of base64 characters could be a word, a line number or a header value.
const SHORTEST_RUN: usize = 20;
/// The least that a whole line of a key has.
const FULL_LINE: usize = 60;
/// Room for the headers of an encrypted key, and for the quotes and spaces between later lines.
const HEADERS: usize = 160;
const HEADER_LINES: usize = 5;
const SHORT_GAP: usize = 24;

/// How RSA, PKCS #8, elliptic-curve and OpenSSH keys begin. Certificates and public keys begin otherwise.
static UNMARKED: Lazy<Regex> = Lazy::new(|| {
    pattern::compile("^(?:MII...IBAAK|MII...IBADANBgkqhkiG|MIG.AgEAMB|MIG.AgEBBD|MH[cQ]CAQEEI|MC4CAQAwBQYDK2V|b3Blbn)")
});

pub fn find(text: &[u8], anchor: Range<usize>) -> Option<Finding> {
    let label = trailing(before(text, anchor.start), 40, is_label);
    let label_start = anchor.start - label.len();
    let marker_end = anchor.end + marker_tail(after(text, anchor.end));
    let Some(begin) = memmem::rfind(label, b"BEGIN ") else {
        let start = start_before_end_marker(before(text, label_start + memmem::rfind(label, b"END ")?))?;
        return Some(Finding::new(PRIVATE_KEY, start..marker_end));
    };
    let start = label_start + begin - trailing(before(text, label_start + begin), 5, is_rule).len();
    let body = before(after(text, marker_end), LONGEST_BLOCK);
    // Stopping at the next marker keeps the work linear.
    let marker = memmem::find(body, ANCHOR.as_bytes());
    let length = marker.and_then(|marker| complete_length(body, marker));
    let length = length.or_else(|| truncated_length(before(body, marker.unwrap_or(body.len()))))?;
    Some(Finding::new(PRIVATE_KEY, start..marker_end + length))
}

/// A key without its `BEGIN` and `END` lines, or one in PuTTY's format.
pub fn find_unmarked(text: &[u8], anchor: Range<usize>, horizon: usize) -> Option<Finding> {
    let rest = text.get(anchor.start..horizon)?;
    let range = if rest.starts_with(PUTTY.as_bytes()) {
        let body = before(rest, LONGEST_KEY);
        let body = before(body, memmem::find(body, b"Private-MAC").unwrap_or(body.len()));
        runs(body).next()?.start..truncated_length(body)?
    } else {
        let run = UNMARKED.is_match(before(rest, 32)).then(|| encoded::run(rest, 0))?;
        runs(rest.get(run.clone())?).next().filter(|_| run.len() >= FULL_LINE).map(|_| run)?
    };
    Some(Finding::new(PRIVATE_KEY, anchor.start + range.start..anchor.start + range.end))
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

fn complete_length(body: &[u8], marker: usize) -> Option<usize> {
    let inside = before(body, marker);
    memmem::find(trailing(inside, 40, is_label), b"END ")?;
    // Source code that names both markers has little else that looks like base64 between them.
    let (lines, encoded) = runs(inside).fold((0, 0), |(lines, bytes), run| (lines + 1, bytes + run.len()));
    let fills_lines = encoded >= FULL_LINE && lines + HEADER_LINES >= line_breaks(inside) && encoded * 8 > marker;
    let end = marker + ANCHOR.len();
    ((encoded * 3 > marker || fills_lines) && !crosses_field(inside)).then(|| end + marker_tail(after(body, end)))
}

fn truncated_length(body: &[u8]) -> Option<usize> {
    let mut end = None;
    for run in runs(body) {
        let gap = body.get(end.unwrap_or(0)..run.start)?;
        let (short, lines) = if end.is_some() { (SHORT_GAP, 1) } else { (HEADERS, HEADER_LINES) };
        // Only a long run is sure enough to be worth a long gap.
        if !is_gap_in_key(gap, short, if run.len() >= 2 * SHORTEST_RUN { lines } else { 0 }) {
            break;
        }
        end = Some(run.end);
    }
    end
}

/// Where the lines of a key begin that run up to the end of `text`, as in the output of `tail`.
fn start_before_end_marker(text: &[u8]) -> Option<usize> {
    let reach = text.len().saturating_sub(LONGEST_KEY);
    let offset = reach + memmem::rfind(after(text, reach), ANCHOR.as_bytes()).unwrap_or(0);
    let body = after(text, offset);
    let (mut start, mut has_full_line) = (body.len(), false);
    for run in runs(body).collect::<Vec<_>>().into_iter().rev() {
        // The last line of a key may be too short to be a run.
        let (short, lines) = if start == body.len() { (2 * SHORT_GAP, 2) } else { (SHORT_GAP, 1) };
        if !is_gap_in_key(body.get(run.end..start)?, short, lines) {
            break;
        }
        (start, has_full_line) = (run.start, has_full_line || run.len() >= FULL_LINE);
    }
    has_full_line.then_some(offset + start)
}

/// Whether `gap` is short, or no more than the margins of a few lines.
fn is_gap_in_key(gap: &[u8], short: usize, most_lines: usize) -> bool {
    let is_margins = || {
        let lines = line_breaks(gap);
        (1..=most_lines).contains(&lines) && gap.len() <= lines * LONGEST_MARGIN
    };
    (gap.len() <= short || is_margins()) && !crosses_field(gap)
}

fn line_breaks(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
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
