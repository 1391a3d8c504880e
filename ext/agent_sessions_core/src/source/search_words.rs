//! The words of a search, found in any case several times faster than a regex finds them.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::line_scan::{Hint, Mark, Sought, Window};

/// With more words, a regex is as fast.
const MOST_WORDS: usize = 3;
/// Set in a small ASCII letter, and clear in its capital.
const CASE_BIT: u8 = 0x20;
/// The two other characters that an ASCII letter matches when case is ignored.
const LONG_S: &[u8] = "\u{17f}".as_bytes();
const KELVIN_SIGN: &[u8] = "\u{212a}".as_bytes();

/// Finds each word in any case, and any character or escape that could spell a letter of one.
#[derive(Debug, Clone)]
pub(super) struct SearchWords {
    words: Vec<String>,
    /// The last is repeated if there are fewer words.
    marks: [AnyCase; MOST_WORDS],
    has_s_or_k: bool,
}

#[derive(Debug, Clone, Copy)]
struct AnyCase(Mark);

#[derive(Clone, Copy)]
struct OtherSAndK;

impl SearchWords {
    /// `None` unless they are a few ASCII words.
    pub fn new(words: &[String]) -> Option<Self> {
        let are_fit = words.len() <= MOST_WORDS && words.iter().all(|word| word.is_ascii() && word.len() >= 2);
        let last = words.last().filter(|_| are_fit)?;
        Some(Self {
            words: words.to_vec(),
            marks: std::array::from_fn(|index| AnyCase(Mark::of(words.get(index).unwrap_or(last).as_bytes()))),
            has_s_or_k: words.iter().any(|word| word.contains(['s', 'S', 'k', 'K'])),
        })
    }

    #[inline]
    pub fn first_line(&self, text: &[u8]) -> (usize, bool) {
        self.first_line_on(Level::new(), text)
    }

    #[inline(always)]
    fn first_line_on(&self, level: Level, text: &[u8]) -> (usize, bool) {
        let [first, second, third] = self.marks;
        match (self.words.len(), self.has_s_or_k) {
            (1, false) => dispatch!(level, simd => self.scan_line(simd, first, text)),
            (1, true) => dispatch!(level, simd => self.scan_line(simd, (first, OtherSAndK), text)),
            _ => dispatch!(level, simd => self.scan_line(simd, ((first, second), (third, OtherSAndK)), text)),
        }
    }
}

impl Hint for AnyCase {
    #[inline(always)]
    fn places<S: Simd>(self, window: Window<S>) -> u8x64<S> {
        self.0.places(window) & !CASE_BIT
    }
}

impl Hint for OtherSAndK {
    #[inline(always)]
    fn places<S: Simd>(self, Window { here, next, .. }: Window<S>) -> u8x64<S> {
        let long_s = (here ^ LONG_S[0]) | (next ^ LONG_S[1]);
        long_s.min((here ^ KELVIN_SIGN[0]) | (next ^ KELVIN_SIGN[1]))
    }
}

impl Sought for SearchWords {
    #[inline(always)]
    fn is_at(&self, text: &[u8], at: usize) -> bool {
        let rest = text.get(at..).unwrap_or_default();
        let opens_with = |word: &[u8]| rest.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
        matches!(rest, [b'\\', b'u', b'0', b'0', b'2'..=b'7', ..])
            || (self.has_s_or_k && [LONG_S, KELVIN_SIGN, br"\u017f", br"\u212a"].into_iter().any(opens_with))
            || self.words.iter().any(|word| opens_with(word.as_bytes()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::block::levels;

    #[test]
    fn it_agrees_with_a_regex_wherever_a_block_ends() {
        let long = "k1".repeat(40);
        let regex = format!(r"(?i:kiwi|a_s|{long})|\u{{17f}}|\u{{212a}}|\\u(?:00[2-7]|017[fF]|212[aA])");
        let regex = regex::bytes::Regex::new(&regex).unwrap();
        let words = SearchWords::new(&["kiwi".into(), "A_s".into(), long.clone()]).unwrap();
        let near = ["x", "0123456789abcdef", "kiXi", "kiw", "a\x7fs", r"\u", r"\u00e9", "é", "\u{2122}", &long[..70]];
        let rare = ["\n", "", "", "KiWi", "a_S", &long, "\u{212a}iwi", "a_\u{17f}", r"\u212A", r"\u017f", r"\u006b"];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..20_000 {
            let mut text = String::new();
            for _ in 0..random.usize(..4) {
                text.extend((0..random.usize(..15)).map(|_| near[random.usize(..near.len())]));
                text.push_str(rare[random.usize(..rare.len())]);
            }
            let line = text.split_inclusive('\n').next().unwrap_or_default();
            for level in levels() {
                let found = words.first_line_on(level, text.as_bytes());
                assert_eq!(found, (line.len(), regex.is_match(line.as_bytes())), "{text}");
            }
        }
    }
}
