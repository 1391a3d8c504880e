//! The user's own patterns.

use std::ops::Range;

use foldhash::HashSet;
use regex::bytes::{Regex, RegexBuilder};

use super::json_values::{JsonValue, Kind, json_values, split_by_value};
use super::placeholders::Placeholders;
use super::{Span, widened};
use crate::Error;
use crate::redact::detect::{Decoded, Depth};
use crate::runtime::Lazy;

const CUSTOM: &str = "custom";

static PLACEHOLDER: Lazy<Regex> =
    Lazy::new(|| Regex::new(r"\[REDACTED:[a-z0-9-]+:[0-9]+\]|\[USER\]").expect("a constant pattern compiles"));

/// What a text is, if it turns out to be JSON.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    /// Text like any other.
    Text,
    /// A document that is shown as it is written.
    Json,
    /// Arguments, which are shown one by one.
    Arguments,
}

#[derive(Clone, Debug, Default)]
pub struct Patterns(Vec<Regex>);

impl Patterns {
    pub fn new(patterns: &[String]) -> Result<Self, Error> {
        let compile = |pattern: &String| RegexBuilder::new(pattern).multi_line(true).crlf(true).build();
        let patterns = patterns.iter().map(compile).collect::<Result<_, _>>();
        patterns.map(Self).map_err(|error| Error::InvalidArgument(format!("invalid pattern to redact: {error}")))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn find(&self, text: &str, layout: Layout, placeholders: &mut Placeholders, spans: &mut Vec<Span>) {
        let values = if self.is_empty() || layout == Layout::Text { None } else { json_values(text) };
        for pattern in &self.0 {
            let mut search = Search { pattern, text, decoded: Decoded::default(), placeholders };
            match &values {
                Some(values) => search.in_json(values, layout, spans),
                None => spans.extend(search.within(0..text.len(), Depth::None)),
            }
        }
    }

    /// A match takes in any placeholder that it touches, and one within a placeholder does not count.
    pub(super) fn find_among_placeholders(&self, text: &str, placeholders: &mut Placeholders) -> Vec<Span> {
        let written: Vec<_> = PLACEHOLDER.find_iter(text.as_bytes()).map(|found| found.range()).collect();
        let hits = self.0.iter().flat_map(|pattern| pattern.find_iter(text.as_bytes())).filter(|hit| !hit.is_empty());
        hits.filter_map(|hit| {
            let range = widened(hit.range(), &written);
            let is_placeholder = written.binary_search_by_key(&(range.start, range.end), |at| (at.start, at.end));
            is_placeholder.is_err().then(|| Span::new(range, placeholders.label(CUSTOM, hit.as_bytes().to_vec())))
        })
        .collect()
    }
}

/// One pattern at work on one text.
struct Search<'a> {
    pattern: &'a Regex,
    text: &'a str,
    decoded: Decoded,
    placeholders: &'a mut Placeholders,
}

impl Search<'_> {
    /// The matches in `field`, which has `depth` layers of escapes for certain and may have more.
    fn within(&mut self, field: Range<usize>, depth: Depth) -> Vec<Span> {
        let source = self.text.as_bytes().get(field.clone()).unwrap_or_default();
        let mut spans = Vec::new();
        // Full decoding takes the `\t` of a Windows path for a tab, so both readings count.
        for depth in [Depth::Any, depth] {
            self.decoded.read_to(depth, source);
            for hit in self.pattern.find_iter(self.decoded.bytes()).filter(|hit| !hit.is_empty()) {
                let range = self.decoded.source_range(hit.range());
                let label = self.placeholders.label(CUSTOM, hit.as_bytes().to_vec());
                spans.push(Span::new(field.start + range.start..field.start + range.end, label));
            }
        }
        // Decoding drops joiners and marks of direction, which a pattern may spell out.
        if !source.is_ascii() && matches!(depth, Depth::None) {
            spans.extend(self.pattern.find_iter(source).filter(|hit| !hit.is_empty()).map(|hit| {
                let label = self.placeholders.label(CUSTOM, hit.as_bytes().to_vec());
                Span::new(field.start + hit.start()..field.start + hit.end(), label)
            }));
        }
        spans
    }

    /// Searches each string by itself, and then the document as it is written.
    fn in_json(&mut self, values: &[JsonValue], layout: Layout, spans: &mut Vec<Span>) {
        let mut starts_in_arguments = HashSet::default();
        for value in values.iter().filter(|value| value.kind != Kind::Literal) {
            let found = self.within(value.range.clone(), Depth::One);
            if layout == Layout::Arguments && value.kind == Kind::String {
                starts_in_arguments.extend(found.iter().map(|span| span.range.start));
            }
            spans.extend(found);
        }
        let mut as_written = self.within(0..self.text.len(), Depth::None);
        as_written.retain(|span| !starts_in_arguments.contains(&span.range.start));
        spans.extend(split_by_value(self.text, values, as_written));
    }
}
