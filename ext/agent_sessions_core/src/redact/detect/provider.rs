//! Applies one row of the provider table where its anchor was seen.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::Regex;

use super::providers::{PROVIDERS, Place, Provider};
use super::{Finding, before, shape, trailing};

/// Bounds the work at one anchor. The longest real secrets are JWTs of a few kilobytes.
const LONGEST_SECRET: usize = 16 * 1024;
/// An anchor this short begins encoded data by chance, so an unbroken match has to be key-sized.
const SHORT_ANCHOR: usize = 4;
const LONGEST_KEY: usize = 300;

pub fn find(text: &[u8], row: usize, anchor: Range<usize>) -> Option<Finding> {
    let provider = PROVIDERS.get(row)?;
    let left = before(text, anchor.start);
    let (start, body) = if provider.place == Place::Inside {
        let lead = trailing(left, 64, |byte| byte.is_ascii_alphanumeric()).len();
        (anchor.start - lead, anchor.start - lead)
    } else if starts_word(left, text.get(anchor.clone())?, provider.place) {
        (anchor.start, anchor.end)
    } else {
        return None;
    };

    let window = text.get(body..text.len().min(body + LONGEST_SECRET))?;
    let pattern = compiled(row, provider)?;
    let matched = pattern.find(window)?;
    let (range, random) = match pattern.captures(window)?.get(1) {
        Some(group) => (body + group.start()..body + group.end(), group.as_bytes()),
        None => (start..body + matched.end(), matched.as_bytes()),
    };

    let overlong = anchor.len() <= SHORT_ANCHOR && random.len() > LONGEST_KEY && !random.contains(&b'.');
    let by_chance = overlong || shape::is_inside_blob(text, &(start..range.end));
    let genuine = is_random(random, provider.place) && !shape::is_placeholder(random);
    (genuine && !by_chance).then_some(Finding { kind: provider.kind, range })
}

fn starts_word(left: &[u8], anchor: &[u8], place: Place) -> bool {
    match left {
        _ if !anchor.first().is_some_and(u8::is_ascii_alphanumeric) => true,
        [.., b'%', high, low] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => true,
        // `task-ant-…` is a word, but nothing else ends in a long prefix such as `github_pat_`.
        [.., letter] if letter.is_ascii_alphanumeric() => anchor.len() >= 8 && !anchor.starts_with(b"sk"),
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
    static PATTERNS: [OnceLock<Option<Regex>>; PROVIDERS.len()] = [const { OnceLock::new() }; PROVIDERS.len()];
    let compile = || {
        let pattern = provider.pattern.replace('@', "[0-9A-Za-z]").replace('%', r"[\w-]");
        Regex::new(&format!("(?-u)^{pattern}")).ok()
    };
    PATTERNS.get(row)?.get_or_init(compile).as_ref()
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
