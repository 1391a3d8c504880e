//! A search pattern: finding it in a message, and ruling out lines that cannot hold it.

use std::ops::Range;

use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Hir, HirKind};

use crate::Error;
use crate::json::Parser;
use crate::model::Clues;

/// Characters shown before and after a match, and of the match itself.
const BEFORE: usize = 60;
const AFTER: usize = 100;
const MATCHED: usize = 300;
/// A shorter word is on nearly every line.
const MIN_WORD_BYTES: usize = 3;
/// How many times JSON inside a JSON string is opened.
const MAX_EMBEDDING: usize = 3;

pub struct Matcher {
    regex: Regex,
    /// Every match holds one of these.
    words: Option<Vec<String>>,
    ignore_case: bool,
}

/// A match with some of the text around it, on one line.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Excerpt {
    pub text: String,
    /// The match, in characters.
    pub highlight: Range<usize>,
}

impl Excerpt {
    /// The start of a text, with nothing marked.
    pub fn opening(text: &str) -> Self {
        excerpt(text.trim_start(), 0..0)
    }
}

impl Matcher {
    /// Without `ignore_case`, case matters only if the pattern has a capital letter.
    pub fn new(pattern: &str, is_regex: bool, ignore_case: Option<bool>) -> Result<Self, Error> {
        if pattern.is_empty() {
            return Err(Error::InvalidArgument("the search pattern is empty".into()));
        }
        let source = if is_regex { pattern.to_owned() } else { regex::escape(pattern) };
        let ignore_case = ignore_case.unwrap_or_else(|| !has_capital(&source));
        let regex = RegexBuilder::new(&source).case_insensitive(ignore_case).multi_line(true).build();
        let regex = regex.map_err(|error| Error::InvalidArgument(format!("invalid pattern: {error}")))?;
        let words = regex_syntax::parse(&source).ok().and_then(|pattern| required_words(&pattern));
        Ok(Self { regex, words, ignore_case })
    }

    /// What a line of JSON must hold to have a match of any of them.
    pub fn prefilter_for(all: &[Self]) -> Option<Clues> {
        let source = |one: &Self| Some(prefilter(one.words.as_ref()?, one.ignore_case));
        let regex = regex::bytes::Regex::new(&all.iter().map(source).collect::<Option<Vec<_>>>()?.join("|")).ok()?;
        Some(Clues { words: all.iter().filter_map(|one| one.words.clone()).flatten().collect(), regex: regex.into() })
    }

    pub fn find(&self, text: &str) -> Option<Excerpt> {
        self.regex.find(text).map(|found| excerpt(text, found.range()))
    }

    /// For a tool's input or output. Where that is JSON, only its values are text.
    pub fn find_in_payload(&self, text: &str) -> Option<Excerpt> {
        self.find_embedded(text, MAX_EMBEDDING)
    }

    fn find_embedded(&self, text: &str, levels: usize) -> Option<Excerpt> {
        let mut parser = Parser::default();
        match (levels > 0 && text.starts_with(['{', '['])).then(|| parser.parse(text)) {
            Some(Ok(json)) => json.scalars().find_map(|value| self.find_embedded(&value, levels - 1)),
            _ => self.find(text),
        }
    }
}

/// The letter of an escape such as `\S`, and the name in `\p{Greek}`, are not text.
fn has_capital(source: &str) -> bool {
    let mut characters = source.chars();
    while let Some(character) = characters.next() {
        if character.is_uppercase() {
            return true;
        }
        if character == '\\'
            && matches!(characters.next(), Some('p' | 'P' | 'x' | 'u'))
            && characters.as_str().starts_with('{')
        {
            characters.find(|character| *character == '}');
        }
    }
    false
}

/// Words of which every match holds one. They have only characters that JSON writes as they are, or as `\u` escapes.
fn required_words(pattern: &Hir) -> Option<Vec<String>> {
    match pattern.kind() {
        HirKind::Literal(literal) => {
            let words = std::str::from_utf8(&literal.0)
                .ok()?
                .split(|character: char| !character.is_alphanumeric() && !"_-.".contains(character));
            words
                .max_by_key(|word| word.len())
                .filter(|word| word.len() >= MIN_WORD_BYTES)
                .map(|word| vec![word.to_owned()])
        }
        HirKind::Capture(group) => required_words(&group.sub),
        HirKind::Repetition(repeated) if repeated.min > 0 => required_words(&repeated.sub),
        HirKind::Concat(all) => {
            all.iter().filter_map(required_words).max_by_key(|words| words.iter().map(String::len).min())
        }
        HirKind::Alternation(any) => Some(any.iter().map(required_words).collect::<Option<Vec<_>>>()?.concat()),
        _ => None,
    }
}

fn prefilter(words: &[String], ignore_case: bool) -> String {
    // The long s and the Kelvin sign are the two other characters that an ASCII letter matches when case is ignored.
    let escapes = if words.iter().all(|word| word.is_ascii()) { r"\\u(?:00[2-7]|017[fF]|212[aA])" } else { r"\\u" };
    let words: Vec<_> = words.iter().map(|word| regex::escape(word)).collect();
    format!("(?{}:{})|{escapes}", if ignore_case { "i" } else { "" }, words.join("|"))
}

fn excerpt(text: &str, found: Range<usize>) -> Excerpt {
    let cut = |text: &str, characters: usize| text.char_indices().nth(characters).map_or(text.len(), |(at, _)| at);
    let start = text[..found.start].char_indices().rev().take(BEFORE).last().map_or(found.start, |(at, _)| at);
    let shown_end = found.start + cut(&text[found.clone()], MATCHED);
    let end = if shown_end < found.end { shown_end } else { found.end + cut(&text[found.end..], AFTER) };
    let mut line = String::with_capacity(end - start + 2 * "…".len());
    line.push_str(if start > 0 { "…" } else { "" });
    let mut append = |piece: &str| {
        for (number, word) in piece.split(char::is_whitespace).enumerate() {
            if number > 0 && !line.is_empty() && !line.ends_with(' ') {
                line.push(' ');
            }
            line.push_str(word);
        }
        line.chars().count()
    };
    let highlight = append(&text[start..found.start])..append(&text[found.start..shown_end]);
    append(text[shown_end..end].trim_end());
    Excerpt { text: line + if end < text.len() { "…" } else { "" }, highlight }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(pattern: &str, is_regex: bool, line: &str) -> bool {
        Matcher::prefilter_for(&[Matcher::new(pattern, is_regex, None).unwrap()])
            .is_none_or(|prefilter| prefilter.regex.is_match(line.as_bytes()))
    }

    #[test]
    fn the_prefilter_lets_every_spelling_of_a_match_through() {
        assert!(passes("café", false, r#""CAF\u00c9""#));
        assert!(passes("kiwi", false, r#""\u006biwi""#));
        assert!(passes("kiwi", false, "\"\u{212a}iwi\""));
        assert!(passes("say \"kiwi\"\na/b", false, r#""say \"kiwi\"\na\/b""#));
        assert!(passes("(kiwi|plum)+ tart|x", true, "x"));
        assert!(!passes("(kiwi|plum)s?", true, r#""pear\n""#));
    }

    #[test]
    fn case_matters_only_with_a_capital_that_is_text() {
        let finds = |pattern, is_regex| Matcher::new(pattern, is_regex, None).unwrap().find("a KIWI").is_some();
        assert_eq!(
            [finds("kiwi", false), finds("Kiwi", false), finds(r"\Siwi", true), finds(r"\p{Latin}iwi", true)],
            [true, false, true, true]
        );
    }

    #[test]
    fn an_excerpt_is_one_line_with_the_match_marked() {
        let excerpt =
            Matcher::new("kiwi", false, None).unwrap().find(&format!("{}\n\n kiwi\ttart", "é".repeat(99))).unwrap();
        assert_eq!(excerpt.text, format!("…{} kiwi tart", "é".repeat(57)));
        assert_eq!(excerpt.highlight, 59..63);
    }
}
