//! The words of a search, found in any case several times faster than a regex finds them.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::line_scan::{Sought, Window};
use crate::json::block::BLOCK;

/// With more words, a regex is as fast.
const MOST_WORDS: usize = 3;
/// Set in a small ASCII letter, and clear in its capital.
const CASE_BIT: u8 = 0x20;
/// The two other characters that an ASCII letter matches when case is ignored.
const LONG_S: &[u8] = "\u{17f}".as_bytes();
const KELVIN_SIGN: &[u8] = "\u{212a}".as_bytes();

/// Finds each word in any case, and any character or escape that could spell a letter of one.
#[derive(Debug, Clone)]
pub(super) struct SearchWords(Vec<Word>);

#[derive(Debug, Clone)]
struct Word {
    text: Vec<u8>,
    /// Its first two bytes and the one at `far`.
    marks: [u8; 3],
    far: usize,
}

impl SearchWords {
    /// `None` unless they are a few ASCII words.
    pub fn new(words: &[String]) -> Option<Self> {
        let word = |text: &String| {
            let text = Some(text.as_bytes().to_vec()).filter(|text| text.is_ascii() && text.len() >= 2)?;
            let far = text.len().min(BLOCK) - 1;
            Some(Word { marks: [0, 1, far].map(|at| text[at]), far, text })
        };
        words.iter().map(word).collect::<Option<_>>().filter(|_| words.len() <= MOST_WORDS).map(Self)
    }

    #[inline]
    pub fn first_line(&self, text: &[u8]) -> (usize, bool) {
        dispatch!(Level::new(), simd => self.scan_line(simd, text))
    }
}

impl Sought for SearchWords {
    #[inline(always)]
    fn candidates<S: Simd>(&self, window: Window<S>) -> u8x64<S> {
        let Window { here, next, .. } = window;
        let long_s = (here ^ LONG_S[0]) | (next ^ LONG_S[1]);
        let mut places = long_s.min((here ^ KELVIN_SIGN[0]) | (next ^ KELVIN_SIGN[1]));
        for Word { marks, far, .. } in &self.0 {
            let difference = (here ^ marks[0]) | (next ^ marks[1]) | (window.ahead(*far) ^ marks[2]);
            places = places.min(difference & !CASE_BIT);
        }
        places
    }

    #[inline(always)]
    fn is_at(&self, text: &[u8], at: usize) -> bool {
        let rest = text.get(at..).unwrap_or_default();
        let opens_with = |word: &[u8]| rest.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
        matches!(rest, [b'\\', b'u', b'0', b'0', b'2'..=b'7', ..])
            || [LONG_S, KELVIN_SIGN, br"\u017f", br"\u212a"].into_iter().any(opens_with)
            || self.0.iter().any(|word| opens_with(&word.text))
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
                let found = dispatch!(level, simd => words.scan_line(simd, text.as_bytes()));
                assert_eq!(found, (line.len(), regex.is_match(line.as_bytes())), "{text}");
            }
        }
    }
}
