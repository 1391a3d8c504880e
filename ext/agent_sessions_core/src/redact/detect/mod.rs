//! Finds secrets in text, for both `export` and `secrets`.
//!
//! [`Decoded`] undoes escapes at any depth, so a raw JSON line and the text inside it give the
//! same findings. One pass then looks for the short anchors of every rule, and a rule runs
//! only where its anchor is.

mod anchors;
mod assignment;
mod cookie;
mod decoded;
mod dialogue;
mod encoded;
mod extent;
#[cfg(test)]
pub(crate) mod fake;
mod key_pair;
mod line;
mod link;
mod lookalike;
mod name;
mod pattern;
mod phrase;
mod phrases;
mod private_key;
mod provider;
mod providers;
mod request;
mod rule;
mod scan;
mod shape;
mod table;
pub(crate) mod terminal;
#[cfg(test)]
mod tests;
mod url;
mod value;
pub(super) mod wrapped;

use std::ops::Range;

pub use decoded::{Decoded, Depth};
pub use dialogue::Dialogue;
pub use private_key::may_continue;
pub use scan::{Scan, scan};

/// A secret this long is that secret wherever it appears. A shorter one could be innocent text.
pub const UNMISTAKABLE: usize = 8;
/// Agents cut titles and previews anywhere, so this much of a secret's start counts as the secret.
pub const TELLING_START: usize = 20;

const PRIVATE_KEY: &str = "private-key";
const AWS_SECRET: &str = "aws-secret-access-key";
const URL_PASSWORD: &str = "url-password";
const AUTHORIZATION: &str = "authorization-header";
const COOKIE: &str = "cookie";
const PASSWORD: &str = "password";
const GENERIC: &str = "generic-secret";

/// Kinds known by their surroundings rather than their own shape, the most telling first.
const CONTEXTUAL_KINDS: [&str; 6] = [AWS_SECRET, AUTHORIZATION, URL_PASSWORD, COOKIE, PASSWORD, GENERIC];

/// One occurrence of a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub kind: &'static str,
    /// Where it is in the decoded text.
    pub range: Range<usize>,
    /// What each line has of a secret that was wrapped. Empty for any other.
    pieces: Vec<Range<usize>>,
}

impl Finding {
    fn new(kind: &'static str, range: Range<usize>) -> Self {
        Self { kind, range, pieces: Vec::new() }
    }

    /// The bytes that identify the secret, whatever escapes or line prefixes it was stored with.
    pub fn secret(&self, text: &Decoded) -> Vec<u8> {
        self.lines(text).concat()
    }

    /// The forms in which the secret could turn up with nothing around it to give it away.
    pub fn spellings(&self, text: &Decoded) -> Vec<Vec<u8>> {
        let (lines, secret) = (self.lines(text), self.secret(text));
        let mut spellings: Vec<Vec<u8>> = lines.into_iter().map(<[u8]>::to_vec).collect();
        match self.kind {
            URL_PASSWORD | COOKIE => spellings.push(percent_encoding::percent_decode(&secret).collect()),
            // The second half of a `user:password` that is secret as a whole.
            PASSWORD => spellings.extend(memchr::memchr(b':', &secret).map(|at| after(&secret, at + 1).to_vec())),
            _ => {}
        }
        spellings.push(secret);
        spellings
    }

    fn lines<'a>(&self, text: &'a Decoded) -> Vec<&'a [u8]> {
        let found = text.slice(self.range.clone());
        match self.pieces.as_slice() {
            _ if self.kind == PRIVATE_KEY => private_key::material(found),
            [] => vec![found],
            pieces => pieces.iter().map(|piece| text.slice(piece.clone())).collect(),
        }
    }
}

/// Every kind that a finding can have.
pub fn kinds() -> Vec<&'static str> {
    let mut kinds: Vec<_> = providers::PROVIDERS.iter().map(|provider| provider.kind).collect();
    kinds.dedup();
    kinds.push(PRIVATE_KEY);
    kinds.extend(CONTEXTUAL_KINDS);
    kinds
}

/// Of two kinds for one secret, the one of lower rank says more about it.
pub fn rank(kind: &str) -> usize {
    CONTEXTUAL_KINDS.iter().position(|&contextual| contextual == kind).map_or(0, |index| index + 1)
}

/// Enough of a secret for its owner to recognise it, and never more than a third.
pub fn preview(kind: &str, secret: &[u8]) -> String {
    let characters: Vec<char> = String::from_utf8_lossy(secret).chars().collect();
    let allowed = characters.len() / 3;
    let (head, tail) = match kind {
        PRIVATE_KEY => (4, 0),
        PASSWORD | URL_PASSWORD => ((allowed / 2).min(2), 0),
        _ if rank(kind) > 0 || allowed < 12 => (allowed.min(4), 0),
        _ => (7, 4),
    };
    let hidden = characters.len().saturating_sub(tail);
    characters.iter().take(head).chain(&['*'; 8]).chain(characters.iter().skip(hidden)).collect()
}

/// `text[..at]`, or all of `text` if it is shorter. The rules slice with this and [`after`], so that none can panic.
fn before(text: &[u8], at: usize) -> &[u8] {
    text.get(..at).unwrap_or(text)
}

fn after(text: &[u8], at: usize) -> &[u8] {
    text.get(at..).unwrap_or_default()
}

/// The longest start of `text`, up to `limit` bytes, that `accept` allows.
fn leading(text: &[u8], limit: usize, accept: impl Fn(u8) -> bool) -> &[u8] {
    before(text, text.iter().take(limit).take_while(|&&byte| accept(byte)).count())
}

/// The longest end of `text`, up to `limit` bytes, that `accept` allows.
fn trailing(text: &[u8], limit: usize, accept: impl Fn(u8) -> bool) -> &[u8] {
    after(text, text.len() - text.iter().rev().take(limit).take_while(|&&byte| accept(byte)).count())
}

/// Whether `needle` is in `text`, in any case.
fn contains(text: &[u8], needle: &str) -> bool {
    let Some(first) = needle.bytes().next() else { return true };
    let mut starts = memchr::memchr2_iter(first.to_ascii_lowercase(), first.to_ascii_uppercase(), text);
    starts.any(|at| before(after(text, at), needle.len()).eq_ignore_ascii_case(needle.as_bytes()))
}

/// Whether `word` is in the space-separated `list` of small letters, in any case.
fn listed(list: &str, word: &[u8]) -> bool {
    let (list, Some(first)) = (list.as_bytes(), word.first()) else { return false };
    memchr::memchr_iter(first.to_ascii_lowercase(), list).any(|at| {
        let is_edge = |byte: Option<&u8>| byte.is_none_or(|&byte| byte == b' ');
        is_edge(before(list, at).last())
            && is_edge(list.get(at + word.len()))
            && list.get(at..at + word.len()).is_some_and(|entry| entry.eq_ignore_ascii_case(word))
    }) && !word.contains(&b' ')
}
