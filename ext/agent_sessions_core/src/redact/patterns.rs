//! The user's own patterns.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

use super::Span;
use super::placeholders::Placeholders;
use crate::Error;
use crate::redact::detect::{Decoded, Depth};

const CUSTOM: &str = "custom";

static JSON_STRING: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r#"(?s)"(?:[^"\\]|\\.)*""#).ok());

#[derive(Clone, Debug, Default)]
pub struct Patterns(Vec<Regex>);

impl Patterns {
    pub fn new(patterns: &[String]) -> Result<Self, Error> {
        let compile = |pattern: &String| RegexBuilder::new(pattern).multi_line(true).build();
        let patterns = patterns.iter().map(compile).collect::<Result<_, _>>();
        patterns.map(Self).map_err(|error| Error::InvalidArgument(format!("invalid pattern to redact: {error}")))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn find(&self, text: &str, is_json: bool, placeholders: &mut Placeholders, spans: &mut Vec<Span>) {
        if self.is_empty() {
            return;
        }
        let mut decoded = Decoded::default();
        let mut search = |offset: usize, decoded: &Decoded| {
            let plain = String::from_utf8_lossy(decoded.bytes());
            for hit in self.0.iter().flat_map(|pattern| pattern.find_iter(&plain)).filter(|hit| !hit.is_empty()) {
                let range = decoded.source_range(hit.range());
                let label = placeholders.label(CUSTOM, hit.as_str().into());
                spans.push(Span { range: offset + range.start..offset + range.end, label });
            }
        };
        for field in fields(text, is_json) {
            let source = text.as_bytes().get(field.clone()).unwrap_or_default();
            // Full decoding takes the `\t` of a Windows path for a tab, so both readings count.
            for depth in [Depth::Any, if is_json { Depth::One } else { Depth::None }] {
                decoded.read_to(depth, source);
                search(field.start, &decoded);
            }
        }
    }
}

/// The stretches that a pattern may match within. In JSON, it must not reach past a string.
fn fields(text: &str, is_json: bool) -> Vec<Range<usize>> {
    match JSON_STRING.as_ref().filter(|_| is_json) {
        Some(string) => string.find_iter(text).map(|found| found.start() + 1..found.end() - 1).collect(),
        None => std::iter::once(0..text.len()).collect(),
    }
}
