//! Where the strings, numbers and literals of a JSON text are, so that hiding some leaves it valid.

use std::ops::Range;

use regex::Regex;

use super::placeholders::Label;
use super::{Span, widened};
use crate::runtime::Lazy;

static TOKEN: Lazy<Regex> =
    Lazy::new(|| Regex::new(r#"(?s)"(?:[^"\\]|\\.)*"|[0-9A-Za-z.+-]+"#).expect("a constant pattern compiles"));

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The name of a member.
    Name,
    String,
    /// A number, `true`, `false` or `null`.
    Literal,
}

pub struct JsonValue {
    pub kind: Kind,
    /// Without the quotes.
    pub range: Range<usize>,
}

/// Whether `text` is a JSON object or array.
pub fn is_json(text: &str) -> bool {
    text.starts_with(['{', '[']) && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

/// In the order of the text. `None` unless `text` is JSON.
pub fn json_values(text: &str) -> Option<Vec<JsonValue>> {
    if !is_json(text) {
        return None;
    }
    let value = |token: regex::Match| {
        if !token.as_str().starts_with('"') {
            return JsonValue { kind: Kind::Literal, range: token.range() };
        }
        let is_name = text.get(token.end()..).is_some_and(|rest| rest.trim_start().starts_with(':'));
        JsonValue { kind: if is_name { Kind::Name } else { Kind::String }, range: token.start() + 1..token.end() - 1 }
    };
    Some(TOKEN.find_iter(text).map(value).collect())
}

/// What `spans` cover of each value, so that escapes stay whole and the punctuation stays.
pub fn split_by_value(text: &str, values: &[JsonValue], spans: Vec<Span>) -> Vec<Span> {
    let escapes: Vec<_> = values.iter().flat_map(|value| value.escapes(text)).collect();
    spans.into_iter().flat_map(|span| values_within(widened(span.range, &escapes), span.label, values)).collect()
}

fn values_within(range: Range<usize>, label: Label, values: &[JsonValue]) -> impl Iterator<Item = Span> {
    let first = values.partition_point(|value| value.range.end <= range.start);
    let covered = values.get(first..).unwrap_or_default().iter().take_while(move |value| value.range.start < range.end);
    covered.filter(|value| !value.range.is_empty()).map(move |value| match value.kind {
        Kind::Literal => Span { range: value.range.clone(), label, needs_quotes: true },
        _ => Span::new(value.range.start.max(range.start)..value.range.end.min(range.end), label),
    })
}

impl JsonValue {
    /// Where each escape in this value is.
    fn escapes(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let (bytes, mut position) = (text.as_bytes(), self.range.start);
        std::iter::from_fn(move || {
            let start = position + memchr::memchr(b'\\', bytes.get(position..self.range.end)?)?;
            position = start + if bytes.get(start + 1) == Some(&b'u') { 6 } else { 2 };
            Some(start..position)
        })
    }
}
