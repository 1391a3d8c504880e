//! Passing over lines that cannot matter, without parsing them.

use std::sync::Arc;

use memchr::memchr;
use regex::bytes::Regex;

pub use super::keywords::Keywords;
use super::keywords::Probe;
use super::search_words::SearchWords;
use crate::model::Want;

/// Lets through the lines that match its probe or any of its regexes, or every line.
#[derive(Debug, Clone, Default)]
pub struct LineFilter {
    probe: Option<AnyProbe>,
    /// `None` stands for every line.
    regexes: Option<Vec<Arc<Regex>>>,
}

/// What is looked for in the same pass as the end of a line.
#[derive(Debug, Clone)]
enum AnyProbe {
    Keywords(&'static Probe),
    Search(SearchWords),
}

impl LineFilter {
    pub const ALL: Self = Self { probe: None, regexes: None };

    pub fn nothing() -> Self {
        Self { probe: None, regexes: Some(Vec::new()) }
    }

    pub fn of(keywords: &'static Keywords) -> Self {
        Self::nothing().and(true, keywords)
    }

    /// Also lets `keywords` through, if `wanted`.
    pub fn and(self, wanted: bool, keywords: &'static Keywords) -> Self {
        if !wanted || self.regexes.is_none() {
            return self;
        }
        match keywords.probe().filter(|_| self.probe.is_none()) {
            None => self.and_matching(keywords.regex()),
            probe => Self { probe: probe.map(AnyProbe::Keywords), ..self },
        }
    }

    /// The lines that can hold the messages that are wanted, for a log with a whole message on each line.
    pub fn for_messages(want: &Want) -> Self {
        match &want.containing {
            _ if !want.messages => Self::nothing(),
            None => Self::ALL,
            Some(clues) => match SearchWords::new(&clues.words) {
                Some(words) => Self { probe: Some(AnyProbe::Search(words)), ..Self::nothing() },
                None => Self::nothing().and_matching(clues.regex.clone()),
            },
        }
    }

    fn and_matching(mut self, regex: Arc<Regex>) -> Self {
        self.regexes.iter_mut().for_each(|regexes| regexes.push(regex.clone()));
        self
    }

    /// Each line of `piece` with its line end, and whether it has to be parsed.
    #[inline]
    pub(super) fn lines<'a>(&'a self, piece: &'a [u8]) -> impl Iterator<Item = (&'a [u8], bool)> {
        // Each regex runs across many lines at a time.
        let next_hit = |regex: &Regex, from| regex.find_at(piece, from).map_or(usize::MAX, |hit| hit.start());
        let mut hits = Vec::from_iter(self.regexes.iter().flatten().map(|regex| (regex, next_hit(regex, 0))));
        let mut end = 0;
        std::iter::from_fn(move || {
            let rest = piece.get(end..).filter(|rest| !rest.is_empty())?;
            let (length, mut matched) = match &self.probe {
                Some(AnyProbe::Keywords(probe)) => probe.first_line(rest),
                Some(AnyProbe::Search(words)) => words.first_line(rest),
                None => (memchr(b'\n', rest).map_or(rest.len(), |newline| newline + 1), self.regexes.is_none()),
            };
            end += length;
            for (regex, hit) in hits.iter_mut().filter(|(_, hit)| *hit < end) {
                (*hit, matched) = (next_hit(regex, end), true);
            }
            let line = &rest[..length];
            Some((line, matched || !is_framed(line)))
        })
    }
}

/// Any line that is not framed like a record takes the full parse, so that its damage is reported.
fn is_framed(line: &[u8]) -> bool {
    line.starts_with(b"{\"") && (line.ends_with(b"}\n") || line.ends_with(b"}\r\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    static ALIKE: Keywords = Keywords::new("token_count|turn_context");
    static UNALIKE: Keywords = Keywords::new("token_count|turn_context|x.y");
    static OTHER: Keywords = Keywords::new("compacted");

    #[test]
    fn only_whole_words_and_escaped_letters_let_a_line_through() {
        let texts =
            ["function_call", "n_n_turn_context", "token_coun", r"\u0074oken_count", r"caf\u00e9", "token_count"];
        let piece: String = texts.iter().map(|text| format!("{{\"a\":\"{text}\"}}\n")).collect();
        for filter in [LineFilter::of(&ALIKE), LineFilter::of(&UNALIKE), LineFilter::of(&OTHER).and(true, &ALIKE)] {
            let kept = Vec::from_iter(filter.lines(piece.as_bytes()).map(|(_, is_wanted)| is_wanted));
            assert_eq!(kept, [false, true, false, true, false, true]);
        }
    }
}
