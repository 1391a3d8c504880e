//! Where the strings, numbers and literals of a JSON text are, so that hiding some leaves it valid.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?s)"(?:[^"\\]|\\.)*"|[0-9A-Za-z.+-]+"#).expect("a constant pattern compiles"));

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

/// In the order of the text. `None` unless `text` is a JSON object or array.
pub fn json_values(text: &str) -> Option<Vec<JsonValue>> {
    if !text.starts_with(['{', '[']) || serde_json::from_str::<serde::de::IgnoredAny>(text).is_err() {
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

impl JsonValue {
    /// Where each escape in this value is.
    pub fn escapes(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let (bytes, mut position) = (text.as_bytes(), self.range.start);
        std::iter::from_fn(move || {
            let start = position + memchr::memchr(b'\\', bytes.get(position..self.range.end)?)?;
            position = start + if bytes.get(start + 1) == Some(&b'u') { 6 } else { 2 };
            Some(start..position)
        })
    }
}
