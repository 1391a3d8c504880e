//! Reading values out of parsed JSON.

use std::borrow::Cow;
use std::sync::Arc;

use super::parse::{Fault, MAX_NESTING, Parser};
use super::unescape::{unescape, unescape_into};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Absent,
    Null,
    True,
    False,
    Integer,
    Float,
    String,
    Array,
    Object,
}

/// One value. A container is followed by its contents; in an object, keys and values alternate.
#[derive(Debug, Clone, Copy)]
pub(super) struct Node {
    pub start: u32,
    pub end: u32,
    /// The nodes that this value spans, itself included.
    pub size: u32,
    pub kind: Kind,
    pub escaped: bool,
}

/// A view of one value, or of none.
#[derive(Debug, Clone, Copy, Default)]
pub struct Json<'a> {
    text: &'a str,
    /// This value's node and those inside it.
    nodes: &'a [Node],
}

/// Parsed JSON that owns its text.
#[derive(Debug, Default)]
pub struct Document {
    text: String,
    nodes: Vec<Node>,
}

impl Document {
    pub fn parse(text: String) -> Result<Self, Fault> {
        let mut parser = Parser::with_max_nesting(MAX_NESTING);
        parser.parse(&text)?;
        Ok(Self { text, nodes: parser.nodes })
    }

    /// Parses `text`, or else what `repair` makes of it.
    pub fn parse_or(text: String, repair: impl FnOnce(&str) -> Option<String>) -> (Self, Option<Fault>) {
        let mut parser = Parser::default();
        parser.nodes.reserve((text.len() / 8).min(128));
        match parser.parse(&text).err() {
            None => (Self { text, nodes: parser.nodes }, None),
            fault => (repair(&text).and_then(|whole| Self::parse(whole).ok()).unwrap_or_default(), fault),
        }
    }

    pub fn root(&self) -> Json<'_> {
        Json::new(&self.text, &self.nodes)
    }
}

impl<'a> Json<'a> {
    pub(super) fn new(text: &'a str, nodes: &'a [Node]) -> Self {
        Self { text, nodes }
    }

    #[inline]
    pub fn kind(self) -> Kind {
        self.nodes.first().map_or(Kind::Absent, |node| node.kind)
    }

    /// Whether there is a value, even `null`.
    pub fn exists(self) -> bool {
        !self.nodes.is_empty()
    }

    pub fn is_nil(self) -> bool {
        matches!(self.kind(), Kind::Absent | Kind::Null)
    }

    pub fn is_object(self) -> bool {
        self.kind() == Kind::Object
    }

    pub fn is_array(self) -> bool {
        self.kind() == Kind::Array
    }

    pub fn is_true(self) -> bool {
        self.kind() == Kind::True
    }

    pub fn is_false(self) -> bool {
        self.kind() == Kind::False
    }

    /// Ruby's `||`.
    pub fn or(self, other: Self) -> Self {
        if self.is_nil() || self.is_false() { other } else { self }
    }

    /// The value as the log wrote it.
    #[inline]
    pub fn source(self) -> &'a str {
        self.nodes.first().and_then(|node| self.text.get(node.start as usize..node.end as usize)).unwrap_or_default()
    }

    #[inline]
    fn children(self, of: Kind) -> impl Iterator<Item = Self> {
        let mut rest = if self.kind() == of { &self.nodes[1..] } else { &[] };
        std::iter::from_fn(move || {
            let (nodes, after) = rest.split_at_checked(rest.first()?.size as usize)?;
            rest = after;
            Some(Self { text: self.text, nodes })
        })
    }

    /// The items of an array.
    #[inline]
    pub fn items(self) -> impl Iterator<Item = Self> {
        self.children(Kind::Array)
    }

    /// The items of an array, or a lone value as the only item.
    pub fn listed(self) -> impl Iterator<Item = Self> {
        self.items().chain((!self.is_nil() && !self.is_array()).then_some(self))
    }

    /// The objects among [`Self::listed`].
    pub fn objects(self) -> impl Iterator<Item = Self> {
        self.listed().filter(|item| item.is_object())
    }

    /// The keys and values of an object.
    #[inline]
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let mut children = self.children(Kind::Object);
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    /// Several members in one walk. Where a key is repeated the last wins, as in Ruby.
    #[inline(always)]
    pub fn pick<const N: usize>(self, keys: [&str; N]) -> [Self; N] {
        let mut found = [Self::default(); N];
        // The keys are constants, so this is one too. Most members are ruled out by the length of their key.
        let lengths = keys.iter().fold(0u64, |bits, key| bits | 1 << (key.len() % 64));
        let mut rest = if self.is_object() { &self.nodes[1..] } else { &[] };
        while let [key, value, ..] = rest
            && let Some((member, after)) = rest.split_at_checked(1 + value.size as usize)
        {
            rest = after;
            let name = key.start as usize + 1..key.end as usize - 1;
            let position = if key.escaped {
                Self { nodes: &member[..1], ..self }.position_among(&keys)
            } else if lengths >> (name.len() % 64) & 1 == 1 {
                let name = self.text.as_bytes().get(name).unwrap_or_default();
                keys.iter().position(|wanted| wanted.as_bytes() == name)
            } else {
                continue;
            };
            if let Some(index) = position {
                found[index] = Self { nodes: &member[1..], ..self };
            }
        }
        found
    }

    #[cold]
    fn position_among(self, keys: &[&str]) -> Option<usize> {
        let name = self.as_str()?;
        keys.iter().position(|wanted| *wanted == name)
    }

    #[inline]
    pub fn get(self, key: &str) -> Self {
        self.pick([key])[0]
    }

    pub fn dig(self, keys: &[&str]) -> Self {
        keys.iter().fold(self, |value, key| value.get(key))
    }

    /// A string; `None` for any other value.
    #[inline]
    pub fn as_str(self) -> Option<Cow<'a, str>> {
        let node = self.nodes.first().filter(|node| node.kind == Kind::String)?;
        let inside = self.text.get(node.start as usize + 1..node.end as usize - 1)?;
        Some(if node.escaped { unescape(inside).into() } else { inside.into() })
    }

    /// A string's UTF-8, decoded in `buffer` if it has escapes; empty for any other value.
    #[inline]
    pub fn bytes_in<'b>(self, buffer: &'b mut Vec<u8>) -> &'b [u8]
    where
        'a: 'b,
    {
        let source = if self.kind() == Kind::String { self.source() } else { "" };
        let inside = source.get(1..source.len().saturating_sub(1)).unwrap_or_default();
        if self.is_plain() { inside.as_bytes() } else { unescape_into(inside, buffer) }
    }

    /// A string to match on; empty for any other value.
    #[inline]
    pub fn str_or_empty(self) -> Cow<'a, str> {
        self.as_str().unwrap_or_default()
    }

    /// Whether the value is this string.
    #[inline]
    pub fn equals(self, text: &str) -> bool {
        self.as_str().is_some_and(|value| value == text)
    }

    /// [`Self::as_str`], owned.
    pub fn as_string(self) -> Option<String> {
        self.as_str().map(Cow::into_owned)
    }

    /// A string that is not blank.
    pub fn non_blank_string(self) -> Option<String> {
        self.as_str().filter(|text| !text.trim().is_empty()).map(Cow::into_owned)
    }

    /// [`Self::as_str`], cheap to clone.
    pub fn as_shared_str(self) -> Option<Arc<str>> {
        self.as_str().map(Arc::from)
    }

    /// Any value as text: a string as it is, the rest as JSON. `None` for `null`.
    pub fn as_text(self) -> Option<String> {
        (!self.is_nil()).then(|| self.as_string().unwrap_or_else(|| self.generate()))
    }

    /// [`Self::as_text`], empty for `null`.
    pub fn text_or_empty(self) -> String {
        self.as_text().unwrap_or_default()
    }

    /// The JSON inside a string, for logs that store it so; any other value as it is.
    pub fn embedded(self) -> Document {
        Document::parse(self.as_string().unwrap_or_else(|| self.source().to_owned())).unwrap_or_default()
    }

    pub fn number(self) -> Option<f64> {
        matches!(self.kind(), Kind::Integer | Kind::Float).then(|| self.source().parse().ok())?
    }

    /// A whole number, also when written as `5.0`.
    #[inline]
    pub fn integer(self) -> Option<i64> {
        match self.kind() {
            Kind::Integer => self.source().parse().ok(),
            _ => self.number().filter(|value| value.fract() == 0.0 && value.abs() < 9e15).map(|value| value as i64),
        }
    }

    /// Whether the value is a whole number other than 0, as the exit code of a failed command is.
    pub fn is_nonzero(self) -> bool {
        self.integer().is_some_and(|number| number != 0)
    }

    /// A number of up to eight digits, which is what nearly every count is, read without a loop.
    #[inline(always)]
    pub fn short_integer(self) -> Option<i64> {
        let node = self.nodes.first().filter(|node| node.kind == Kind::Integer)?;
        let (start, length) = (node.start as usize, (node.end - node.start) as usize);
        match self.text.as_bytes().get(start..)?.first_chunk::<8>()? {
            head @ [b'0'..=b'9', ..] if length <= 8 => Some(leading_digits(*head, length)),
            _ => None,
        }
    }

    /// Every string and number at any depth, as text, without the keys.
    pub fn scalars(self) -> impl Iterator<Item = Cow<'a, str>> {
        let is_key = move |node: &Node| {
            self.text.as_bytes().iter().skip(node.end as usize).find(|byte| !byte.is_ascii_whitespace()) == Some(&b':')
        };
        self.nodes.chunks(1).filter_map(move |nodes| {
            let value = Self { text: self.text, nodes };
            match value.kind() {
                Kind::String if !is_key(&nodes[0]) => value.as_str(),
                Kind::Integer | Kind::Float => Some(value.source().into()),
                _ => None,
            }
        })
    }

    /// Whether a string has no escape, so that its source is also how Ruby would write it.
    pub(super) fn is_plain(self) -> bool {
        self.nodes.first().is_some_and(|node| !node.escaped)
    }
}

/// The number that the first `length` bytes spell, summed in pairs, since a loop would guess its length wrong.
#[inline(always)]
fn leading_digits(bytes: [u8; 8], length: usize) -> i64 {
    let ones = (u64::from_le_bytes(bytes) & 0x0f0f_0f0f_0f0f_0f0f) << (64 - 8 * length);
    let hundreds = (ones * 10 + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let myriads = (hundreds * 100 + (hundreds >> 16)) & 0x0000_ffff_0000_ffff;
    ((myriads & 0xffff) * 10_000 + (myriads >> 32)) as i64
}
