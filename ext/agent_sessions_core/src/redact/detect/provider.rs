//! Applies one row of the provider table where its anchor was seen.

use std::ops::Range;

use regex::bytes::Regex;

use super::providers::{PROVIDERS, Place, Provider};
use super::{Finding, after, before, leading, line, pattern, shape, trailing, value, wrapped};
use crate::runtime::MadeOnce;

/// An anchor this short begins encoded data by chance, so an unbroken match has to be key-sized.
const SHORT_ANCHOR: usize = 4;
const LONGEST_KEY: usize = 300;

pub fn could_match(text: &[u8], row: usize, anchor: &Range<usize>) -> bool {
    let Some(provider) = PROVIDERS.get(row) else { return false };
    provider.place == Place::Inside || starts_word(text, anchor, provider.place)
}

pub fn find(text: &[u8], row: usize, anchor: Range<usize>, horizon: usize) -> Option<Finding> {
    let provider = PROVIDERS.get(row)?;
    let is_inside = provider.place == Place::Inside;
    let lead =
        if is_inside { trailing(before(text, anchor.start), 64, |byte| byte.is_ascii_alphanumeric()) } else { &[] };
    let start = anchor.start - lead.len();
    let prefix = if is_inside { 0 } else { anchor.len() };
    let is_short_anchor = anchor.len() <= SHORT_ANCHOR;
    let search = |text: &[u8]| secret_at_start(text, prefix, is_short_anchor, compiled(row, provider)?, provider.place);

    let secret = search(text.get(start..horizon)?).or_else(|| {
        // What a line break leaves on the first line may be too little to match.
        let is_part = |byte| shape::is_base64(byte) || byte == b'.';
        let end = anchor.end
            + leading(after(text, anchor.end), LONGEST_KEY.min(horizon.checked_sub(anchor.end)?), is_part).len();
        let secret = search(&wrapped::joined(text, start..end, horizon)?)?;
        Some(secret.start..secret.end.min(end - start))
    })?;
    let range = start + secret.start..start + secret.end;
    (!shape::is_inside_blob(text, &(start..range.end))).then(|| Finding::new(provider.kind, range))
}

/// Where the secret is in `text`, whose first `prefix` bytes come before what `pattern` describes.
fn secret_at_start(
    text: &[u8],
    prefix: usize,
    is_short_anchor: bool,
    pattern: &Regex,
    place: Place,
) -> Option<Range<usize>> {
    let body = after(text, prefix);
    let matched = pattern.find(body)?;
    let group = if pattern.captures_len() > 1 { pattern.captures(body)?.get(1) } else { None };
    let (range, random) = match group {
        Some(group) => (prefix + group.start()..prefix + group.end(), group.as_bytes()),
        None => (0..prefix + matched.end(), matched.as_bytes()),
    };
    let is_overlong = is_short_anchor && random.len() > LONGEST_KEY && !random.contains(&b'.');
    let sample = before(random, value::LONGEST_SAMPLE);
    (!is_overlong && is_random(sample, place) && !shape::is_placeholder(sample)).then_some(range)
}

fn starts_word(text: &[u8], anchor: &Range<usize>, place: Place) -> bool {
    let prefix = text.get(anchor.clone()).unwrap_or_default();
    match before(text, anchor.start) {
        _ if !prefix.first().is_some_and(u8::is_ascii_alphanumeric) => true,
        [.., b'%', high, low] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => true,
        // `task-ant-…` is a word, but nothing else ends in a long prefix such as `github_pat_`.
        [.., letter] if letter.is_ascii_alphanumeric() => prefix.len() >= 8 && !prefix.starts_with(b"sk"),
        // grep puts a dash after the number of a line that it shows for context.
        [.., b'0'..=b'9', b'-'] if place == Place::CommonPrefix => line::starts_at(text, anchor.start),
        // A lone dash is the mark of a removed line in a diff.
        [.., word, b'-' | b'_' | b'.'] if word.is_ascii_alphanumeric() => place != Place::CommonPrefix,
        _ => true,
    }
}

fn is_random(body: &[u8], place: Place) -> bool {
    match place {
        Place::CommonPrefix => shape::is_generated(body),
        Place::Prefix | Place::Inside => shape::wordiness(body) < 80,
    }
}

/// Compiles a pattern when its anchor is first seen, which for most of them is never.
fn compiled(row: usize, provider: &Provider) -> Option<&'static Regex> {
    static PATTERNS: [MadeOnce<Regex>; PROVIDERS.len()] = [const { MadeOnce::empty() }; PROVIDERS.len()];
    let compile =
        || pattern::compile(&format!("^{}", provider.pattern.replace('@', "[0-9A-Za-z]").replace('%', r"[\w-]")));
    Some(PATTERNS.get(row)?.get_or_init(compile))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles() {
        for (row, provider) in PROVIDERS.iter().enumerate() {
            assert!(compiled(row, provider).is_some(), "{}", provider.kind);
        }
    }
}
