//! Passing over lines that cannot matter, without parsing them.

use std::sync::{Arc, OnceLock};

use memchr::memmem::Finder;
use regex::bytes::Regex;

/// JSON may spell any ASCII letter as an escape, so a line with one may hold any word.
static ASCII_ESCAPES: Needles = Needles::new(r"\u002|\u003|\u004|\u005|\u006|\u007");

/// Words of which every record that matters holds at least one.
pub struct Needles {
    words: &'static str,
    compiled: OnceLock<Option<Pattern>>,
}

impl Needles {
    /// `words` are separated by `|`. They are found fastest if they all have two bytes or more in common.
    pub const fn new(words: &'static str) -> Self {
        Self { words, compiled: OnceLock::new() }
    }

    fn pattern(&self) -> Option<Pattern> {
        self.compiled.get_or_init(|| Pattern::of_words(&Vec::from_iter(self.words.split('|')))).clone()
    }
}

#[derive(Debug, Clone)]
enum Pattern {
    Regex(Arc<Regex>),
    Words(Arc<Words>),
}

/// Words that are found by the part that they share, since looking for one string is several times faster than for many.
#[derive(Debug)]
struct Words {
    shared: Finder<'static>,
    /// Each word, and where the shared part is in it.
    words: Vec<(&'static str, usize)>,
}

impl Pattern {
    fn of_words(words: &[&'static str]) -> Option<Self> {
        let first = words.first()?;
        let parts = (2..=first.len())
            .rev()
            .flat_map(|length| (0..=first.len() - length).filter_map(move |start| first.get(start..start + length)));
        for part in parts {
            if let Some(words) = words.iter().map(|word| Some((*word, word.find(part)?))).collect() {
                return Some(Self::Words(Arc::new(Words { shared: Finder::new(part), words })));
            }
        }
        let any = Vec::from_iter(words.iter().map(|word| regex::escape(word))).join("|");
        Regex::new(&any).ok().map(|regex| Self::Regex(Arc::new(regex)))
    }

    /// A place within the next match, or `usize::MAX`.
    fn next_hit(&self, piece: &[u8], from: usize) -> usize {
        match self {
            Self::Regex(regex) => regex.find_at(piece, from).map(|hit| hit.start()),
            Self::Words(words) => words.next_hit(piece, from),
        }
        .unwrap_or(usize::MAX)
    }
}

impl Words {
    fn next_hit(&self, piece: &[u8], mut from: usize) -> Option<usize> {
        loop {
            let hit = from + self.shared.find(piece.get(from..)?)?;
            let is_here = |(word, offset): &(&str, usize)| {
                hit.checked_sub(*offset).is_some_and(|start| piece[start..].starts_with(word.as_bytes()))
            };
            if self.words.iter().any(is_here) {
                return Some(hit);
            }
            from = hit + 1;
        }
    }
}

/// Lets through the lines that match any of its patterns, or every line.
#[derive(Debug, Clone, Default)]
pub struct Sieve {
    patterns: Option<Vec<Pattern>>,
    has_needles: bool,
}

impl Sieve {
    pub const ALL: Self = Self { patterns: None, has_needles: false };

    pub fn nothing() -> Self {
        Self { patterns: Some(Vec::new()), has_needles: false }
    }

    pub fn of(needles: &Needles) -> Self {
        Self::nothing().and(true, needles)
    }

    /// Also lets `needles` through, if `wanted`.
    pub fn and(self, wanted: bool, needles: &Needles) -> Self {
        if !wanted || self.patterns.is_none() {
            return self;
        }
        let sieve = if self.has_needles { self } else { self.with(ASCII_ESCAPES.pattern()) };
        Self { has_needles: true, ..sieve.with(needles.pattern()) }
    }

    /// Also lets `regex` through; `None` stands for every line.
    pub fn and_matching(self, regex: Option<Arc<Regex>>) -> Self {
        self.with(regex.map(Pattern::Regex))
    }

    fn with(self, pattern: Option<Pattern>) -> Self {
        let patterns = self.patterns.zip(pattern).map(|(mut patterns, pattern)| {
            patterns.push(pattern);
            patterns
        });
        Self { patterns, ..self }
    }

    pub(super) fn over<'a>(&'a self, piece: &'a [u8]) -> Sifting<'a> {
        let first_hit = |pattern: &'a Pattern| (pattern, pattern.next_hit(piece, 0));
        Sifting { piece, hits: self.patterns.as_ref().map(|patterns| patterns.iter().map(first_hit).collect()) }
    }
}

/// A sieve at work on one piece. Each pattern runs across many lines at a time.
pub(super) struct Sifting<'a> {
    piece: &'a [u8],
    hits: Option<Vec<(&'a Pattern, usize)>>,
}

impl Sifting<'_> {
    /// Whether the line that ends at `end` may be skipped. Ask for each line in turn.
    pub fn passes_over(&mut self, line: &[u8], end: usize) -> bool {
        let Some(hits) = &mut self.hits else { return false };
        let mut matched = false;
        for (pattern, hit) in hits.iter_mut().filter(|(_, hit)| *hit < end) {
            *hit = pattern.next_hit(self.piece, end);
            matched = true;
        }
        // Any line that is not framed like a record takes the full parse, so that its damage is reported.
        !matched && line.starts_with(b"{\"") && (line.ends_with(b"}\n") || line.ends_with(b"}\r\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(words: &'static str, texts: &[&str]) -> Vec<bool> {
        let piece: String = texts.iter().map(|text| format!("{{\"a\":\"{text}\"}}\n")).collect();
        let sieve = Sieve::of(&Needles::new(words));
        let (mut sifting, mut end) = (sieve.over(piece.as_bytes()), 0);
        let keeps = |line: &str| {
            end += line.len();
            !sifting.passes_over(line.as_bytes(), end)
        };
        piece.split_inclusive('\n').map(keeps).collect()
    }

    #[test]
    fn only_whole_words_and_escaped_letters_let_a_line_through() {
        let texts =
            ["function_call", "n_n_turn_context", "token_coun", r"\u0074oken_count", r"caf\u00e9", "token_count"];
        for words in ["token_count|turn_context", "token_count|turn_context|x.y"] {
            assert_eq!(kept(words, &texts), [false, true, false, true, false, true]);
        }
    }
}
