//! Passing over lines that cannot matter, without parsing them.

use std::sync::{Arc, OnceLock};

use regex::bytes::Regex;

/// JSON may spell any ASCII letter as an escape, so a line with one may hold any word.
const ASCII_ESCAPE: &str = r"\\u00[2-7]";

/// Words of which every record that matters holds at least one.
pub struct Needles {
    words: &'static str,
    compiled: OnceLock<Option<Arc<Regex>>>,
}

impl Needles {
    /// `words` are separated by `|`.
    pub const fn new(words: &'static str) -> Self {
        Self { words, compiled: OnceLock::new() }
    }

    fn regex(&self) -> Option<Arc<Regex>> {
        self.compiled.get_or_init(|| Regex::new(&format!("{}|{ASCII_ESCAPE}", self.words)).ok().map(Arc::new)).clone()
    }
}

/// Lets through the lines that match any of its patterns, or every line.
#[derive(Debug, Clone, Default)]
pub struct Sieve(Option<Vec<Arc<Regex>>>);

impl Sieve {
    pub const ALL: Self = Self(None);

    pub fn nothing() -> Self {
        Self(Some(Vec::new()))
    }

    pub fn of(needles: &Needles) -> Self {
        Self::nothing().and(true, needles)
    }

    /// Also lets `needles` through, if `wanted`.
    pub fn and(self, wanted: bool, needles: &Needles) -> Self {
        if wanted && self.0.is_some() { self.and_matching(needles.regex()) } else { self }
    }

    /// Also lets `pattern` through; `None` stands for every line.
    pub fn and_matching(self, pattern: Option<Arc<Regex>>) -> Self {
        Self(self.0.zip(pattern).map(|(mut patterns, pattern)| {
            patterns.push(pattern);
            patterns
        }))
    }

    pub(super) fn over<'a>(&'a self, piece: &'a [u8]) -> Sifting<'a> {
        let first_hit = |pattern: &'a Arc<Regex>| (&**pattern, next_hit(pattern, piece, 0));
        Sifting { piece, hits: self.0.as_ref().map(|patterns| patterns.iter().map(first_hit).collect()) }
    }
}

/// A sieve at work on one piece. Each pattern runs across many lines at a time.
pub(super) struct Sifting<'a> {
    piece: &'a [u8],
    hits: Option<Vec<(&'a Regex, usize)>>,
}

impl Sifting<'_> {
    /// Whether the line that ends at `end` may be skipped. Ask for each line in turn.
    pub fn passes_over(&mut self, line: &[u8], end: usize) -> bool {
        let Some(hits) = &mut self.hits else { return false };
        let mut matched = false;
        for (pattern, hit) in hits.iter_mut().filter(|(_, hit)| *hit < end) {
            *hit = next_hit(pattern, self.piece, end);
            matched = true;
        }
        // Any line that is not framed like a record takes the full parse, so that its damage is reported.
        !matched && line.starts_with(b"{\"") && (line.ends_with(b"}\n") || line.ends_with(b"}\r\n"))
    }
}

fn next_hit(pattern: &Regex, piece: &[u8], from: usize) -> usize {
    pattern.find_at(piece, from).map_or(usize::MAX, |hit| hit.start())
}
