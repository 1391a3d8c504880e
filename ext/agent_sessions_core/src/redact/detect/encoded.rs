//! Secrets in base64, as Kubernetes and CI settings keep them.
//!
//! Only data that begins like a key, an address or a credentials file is decoded, so that images
//! and signatures cost nothing.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::rule::Rule;
use super::scan::scan_with;
use super::{Decoded, Finding, after, before, leading, rank, wrapped};

#[rustfmt::skip]
const BEGINNINGS: [&str; 22] = [
    "-----BEGIN", "Bag Attributes", "apiVersion", "[default]", "{\"auths\"", "{\"type\":", "{\n ", "{\n\t", "{\r\n",
    "postgres", "mysql", "redis", "mongodb", "amqp", "smtp", "https://",
    "sk_live", "sk-", "ghp_", "github_pat", "xox", "AKIA",
];
/// A secret shows within this much of the data.
const LONGEST_SAMPLE: usize = 8 * 1024;

pub fn anchors() -> impl Iterator<Item = String> {
    BEGINNINGS.into_iter().map(|beginning| {
        let mut anchor = STANDARD_NO_PAD.encode(beginning);
        // A last character that is not full depends on what follows.
        anchor.truncate(beginning.len() * 4 / 3);
        anchor
    })
}

pub fn starts_run(text: &[u8], at: usize) -> bool {
    !before(text, at).last().is_some_and(u8::is_ascii_alphanumeric)
}

/// The base64 that begins at `start`, as far as it is on one line.
pub fn run(text: &[u8], start: usize) -> Range<usize> {
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/');
    let end = start + leading(after(text, start), usize::MAX, is_digit).len();
    start..end + leading(after(text, end), 2, |byte| byte == b'=').len()
}

pub fn find(text: &[u8], anchor: Range<usize>, horizon: usize) -> Option<Finding> {
    let range = run(before(text, horizon), anchor.start);
    let joined = wrapped::joined(text, range.clone(), horizon);
    let sample = before(joined.as_deref().or(text.get(range.clone()))?, LONGEST_SAMPLE);
    let digits = leading(sample, usize::MAX, |byte| !b"=-_".contains(&byte));
    // Data that was cut short can end in the middle of a byte.
    let plain =
        STANDARD_NO_PAD.decode(digits).or_else(|_| STANDARD_NO_PAD.decode(before(digits, digits.len() / 4 * 4)));

    let mut decoded = Decoded::default();
    decoded.read(&plain.ok()?);
    let inside = scan_with(&decoded, |rule| rule != Rule::Encoded, Vec::new()).findings;
    let kind = inside.iter().map(|finding| finding.kind).min_by_key(|kind| rank(kind))?;
    Some(Finding::new(kind, range))
}
