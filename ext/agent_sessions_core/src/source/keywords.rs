//! Words that a line must hold to matter.

use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use regex::bytes::Regex;

use super::line_scan::{Mark, Sought};
use crate::json::block::BLOCK;
use crate::runtime::MadeOnce;

/// JSON may spell any ASCII letter as an escape, so a line with one may hold any word.
const ASCII_ESCAPE: &str = r"\\u00[2-7]";

/// Words of which every record that matters holds at least one.
pub struct Keywords {
    words: &'static str,
    probe: MadeOnce<Option<Probe>>,
    regex: MadeOnce<Arc<Regex>>,
}

impl Keywords {
    /// `words` are separated by `|`. They are found fastest if they all have two bytes or more in common, or if `||`
    /// splits them into two groups that do.
    pub const fn new(words: &'static str) -> Self {
        Self { words, probe: MadeOnce::empty(), regex: MadeOnce::empty() }
    }

    /// `None` if the words have too little in common.
    pub(super) fn probe(&self) -> Option<&Probe> {
        self.probe.get_or_init(|| Probe::new(self.words)).as_ref()
    }

    /// Matches any of the words, or an escaped letter.
    pub(super) fn regex(&self) -> Arc<Regex> {
        let any = || Vec::from_iter(self.words.split('|').filter(|word| !word.is_empty()).map(regex::escape)).join("|");
        self.regex
            .get_or_init(|| Regex::new(&format!("{}|{ASCII_ESCAPE}", any())).expect("escaped words").into())
            .clone()
    }
}

/// Finds words by three bytes of the part that they share, which is several times faster than looking for each.
#[derive(Debug)]
pub(super) struct Probe {
    first: Group,
    second: Option<Group>,
}

impl Probe {
    fn new(words: &'static str) -> Option<Self> {
        Some(match words.split_once("||") {
            Some((first, second)) => Self { first: Group::new(first)?, second: Some(Group::new(second)?) },
            None => Self { first: Group::new(words)?, second: None },
        })
    }

    /// The length of the first line of `text` with its line end, and whether it holds a word or an escaped letter.
    #[inline]
    pub fn first_line(&self, text: &[u8]) -> (usize, bool) {
        self.first_line_on(Level::new(), text)
    }

    #[inline(always)]
    fn first_line_on(&self, level: Level, text: &[u8]) -> (usize, bool) {
        match &self.second {
            None => dispatch!(level, simd => self.scan_line(simd, self.first.mark, text)),
            Some(second) => dispatch!(level, simd => self.scan_line(simd, (self.first.mark, second.mark), text)),
        }
    }
}

impl Sought for Probe {
    #[inline(always)]
    fn is_at(&self, text: &[u8], at: usize) -> bool {
        self.first.is_at(text, at)
            || self.second.as_ref().is_some_and(|second| second.is_at(text, at))
            || matches!(text[at..], [b'\\', b'u', b'0', b'0', b'2'..=b'7', ..])
    }
}

/// Words that share a part.
#[derive(Debug)]
struct Group {
    mark: Mark,
    /// Each word, and where the shared part is in it.
    words: Vec<(&'static [u8], usize)>,
}

impl Group {
    fn new(words: &'static str) -> Option<Self> {
        let words = Vec::from_iter(words.split('|').map(str::as_bytes));
        let first = words.first()?;
        (2..=first.len().min(BLOCK)).rev().flat_map(|length| first.windows(length)).find_map(|shared| {
            let place = |word: &&'static [u8]| Some((*word, memchr::memmem::find(word, shared)?));
            Some(Self { mark: Mark::of(shared), words: words.iter().map(place).collect::<Option<_>>()? })
        })
    }

    /// Whether a word has its shared part at `at`.
    #[inline(always)]
    fn is_at(&self, text: &[u8], at: usize) -> bool {
        self.words.iter().any(|(word, offset)| {
            let from = text.get(at.wrapping_sub(*offset)..).unwrap_or_default();
            from.first() == word.first() && from.starts_with(word)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::block::levels;

    #[test]
    fn the_probe_agrees_with_the_regex_wherever_a_block_ends() {
        let mut random = fastrand::Rng::with_seed(3);
        let near = ["x", "0123456789abcdef", "n_", "function_call", "token_coun", "\"usage", r"\u", r"\u00e9", "é"];
        let rare = ["\n", "token_count", "turn_context", "\"usage\"", "\"usury\"", r"\u007", r"\u001", ""];
        for keywords in ["token_count|turn_context", "\"usage\"", "token_count||\"usage\"|\"usury\""].map(Keywords::new)
        {
            let (probe, regex) = (keywords.probe().unwrap(), keywords.regex());
            for _ in 0..20_000 {
                let mut text = String::new();
                for _ in 0..random.usize(..4) {
                    text.extend((0..random.usize(..25)).map(|_| near[random.usize(..near.len())]));
                    text.push_str(rare[random.usize(..rare.len())]);
                }
                let line = text.split_inclusive('\n').next().unwrap_or_default();
                for level in levels() {
                    let found = probe.first_line_on(level, text.as_bytes());
                    assert_eq!(found, (line.len(), regex.is_match(line.as_bytes())), "{text}");
                }
            }
        }
    }
}
