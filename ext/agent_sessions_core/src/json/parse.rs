//! Checks JSON text and records where its values lie, in a flat list and without recursion.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};

use super::string;
use super::value::{Json, Kind, Node};

/// The deepest JSON that is read.
pub const MAX_NESTING: usize = 512;

/// The most keys and values in one text. Noting where they lie then takes as much memory as the largest record.
pub const MAX_VALUES: usize = 4_000_000;

const NO_PARENT: u32 = u32::MAX;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// Not JSON from this byte on. At the end of the text, it means the value was cut short.
    InvalidAt(usize),
    TooDeep,
    TooManyValues,
}

/// Reusable, so that reading a record allocates nothing.
#[derive(Debug)]
pub struct Parser {
    pub(super) nodes: Vec<Node>,
    max_nesting: usize,
    max_values: usize,
}

impl Default for Parser {
    fn default() -> Self {
        Self { max_values: MAX_VALUES, ..Self::with_max_nesting(MAX_NESTING) }
    }
}

impl Parser {
    /// For text from a record that has been accepted, so any number of values is.
    pub fn with_max_nesting(max_nesting: usize) -> Self {
        Self { nodes: Vec::new(), max_nesting, max_values: usize::MAX }
    }

    /// Parses text that holds one value and nothing else.
    pub fn parse<'a>(&'a mut self, text: &'a str) -> Result<Json<'a>, Fault> {
        let (value, end) = self.parse_first(text)?;
        if end == text.len() { Ok(value) } else { Err(Fault::InvalidAt(end)) }
    }

    /// Parses the first value, and tells where whatever follows it begins.
    pub fn parse_first<'a>(&'a mut self, text: &'a str) -> Result<(Json<'a>, usize), Fault> {
        self.nodes.clear();
        if u32::try_from(text.len()).is_err() {
            return Err(Fault::InvalidAt(0));
        }
        let end = dispatch!(Level::new(), simd => self.run(simd, text.as_bytes()))?;
        Ok((Json::new(text, &self.nodes), end))
    }

    #[inline(always)]
    fn run<S: Simd>(&mut self, simd: S, text: &[u8]) -> Result<usize, Fault> {
        let nodes = std::mem::take(&mut self.nodes);
        let mut run = Run { simd, text, nodes, open: NO_PARENT, levels_left: self.max_nesting };
        let end = run.value(self.max_values);
        self.nodes = run.nodes;
        end
    }

    /// After a fault in an object: its complete members, with the complete items of a list that was cut, as valid JSON.
    pub fn salvage(&self, text: &str) -> Option<String> {
        let mut open = self.nodes.iter().enumerate().filter(|(_, node)| node.end == 0).map(|(index, _)| index);
        let (root, list) = (open.next()?, open.next().filter(|index| self.nodes[*index].kind == Kind::Array));
        let last_whole_child = |parent: usize, stride: usize| {
            let mut children =
                std::iter::successors(Some(parent + 1), |index| Some(index + self.nodes.get(*index)?.size as usize))
                    .map_while(|index| self.nodes.get(index).filter(|node| node.end != 0));
            std::iter::from_fn(|| children.nth(stride - 1)).last().map(|node| node.end as usize)
        };
        let (end, closers) = match list.and_then(|list| last_whole_child(list, 1)) {
            Some(end) => (end, "]}"),
            None => (last_whole_child(root, 2)?, "}"),
        };
        (self.nodes[root].kind == Kind::Object).then_some([text.get(..end)?, closers].concat())
    }
}

/// One parse. It owns the parser's lists meanwhile, so that their lengths can stay in registers.
struct Run<'a, S: Simd> {
    simd: S,
    text: &'a [u8],
    nodes: Vec<Node>,
    /// The innermost container that is still open, or [`NO_PARENT`].
    open: u32,
    levels_left: usize,
}

impl<S: Simd> Run<'_, S> {
    #[inline(always)]
    fn value(&mut self, max_values: usize) -> Result<usize, Fault> {
        let text = self.text;
        let (mut at, mut in_object) = (0, false);
        loop {
            if in_object {
                at = self.key(at)?;
            }
            if self.nodes.len() >= max_values {
                return Err(Fault::TooManyValues);
            }
            at = match text.get(at) {
                Some(b'"') => self.string(at)?,
                _ => match token(text, at) {
                    (start, b'"') => self.string(start)?,
                    (start, b'0'..=b'9' | b'-') => self.number(start)?,
                    (start, byte @ (b'{' | b'[')) => {
                        in_object = byte == b'{';
                        self.begin(start, in_object)?;
                        at = start + 1;
                        // In ASCII, each closing bracket is two after its opening one.
                        if token(text, at).1 != byte + 2 {
                            continue;
                        }
                        at
                    }
                    (start, b't') => self.word(start, b"true", Kind::True)?,
                    (start, b'f') => self.word(start, b"false", Kind::False)?,
                    (start, _) => self.word(start, b"null", Kind::Null)?,
                },
            };
            loop {
                if self.open == NO_PARENT {
                    return Ok(token(text, at).0);
                }
                if text.get(at) == Some(&b',') {
                    at += 1;
                    break;
                }
                let (next, byte) = token(text, at);
                at = next + 1;
                match (byte, in_object) {
                    (b',', _) => break,
                    (b'}', true) | (b']', false) => in_object = self.finish(at),
                    _ => return Err(Fault::InvalidAt(next)),
                }
            }
        }
    }

    #[inline(always)]
    fn key(&mut self, at: usize) -> Result<usize, Fault> {
        let end = self.string(expect(self.text, at, b'"')?)?;
        Ok(expect(self.text, end, b':')? + 1)
    }

    #[inline(always)]
    fn push(&mut self, kind: Kind, start: usize, end: usize, escaped: bool) -> usize {
        self.nodes.push(Node { start: start as u32, end: end as u32, size: 1, kind, escaped });
        end
    }

    #[inline(always)]
    fn string(&mut self, start: usize) -> Result<usize, Fault> {
        let end = string::scan(self.simd, self.text, start + 1).map_err(Fault::InvalidAt)?;
        Ok(self.push(Kind::String, start, end.quote + 1, end.escaped))
    }

    #[inline(always)]
    fn word(&mut self, start: usize, word: &[u8], kind: Kind) -> Result<usize, Fault> {
        let end = start + word.len();
        if self.text.get(start..end) == Some(word) {
            Ok(self.push(kind, start, end, false))
        } else {
            Err(Fault::InvalidAt(start))
        }
    }

    #[inline(always)]
    fn number(&mut self, start: usize) -> Result<usize, Fault> {
        let text = self.text;
        // A count is measured in one step, since a loop would guess its length wrong.
        if let Some(head) = text.get(start..start + 17) {
            let others = (u8x16::from_slice(self.simd, &head[..16]) - b'0').simd_gt(9);
            let length = (others.to_bitmask() as u16).trailing_zeros() as usize;
            if matches!(head[length], b',' | b'}') && (length == 1 || head[0] != b'0') {
                return Ok(self.push(Kind::Integer, start, start + length, false));
            }
        }
        let (kind, end) = any_number(text, start)?;
        Ok(self.push(kind, start, end, false))
    }

    /// While a container is open, its `size` holds the index of the one around it.
    #[inline(always)]
    fn begin(&mut self, start: usize, object: bool) -> Result<(), Fault> {
        self.levels_left = self.levels_left.checked_sub(1).ok_or(Fault::TooDeep)?;
        let parent = std::mem::replace(&mut self.open, self.nodes.len() as u32);
        let kind = if object { Kind::Object } else { Kind::Array };
        self.nodes.push(Node { start: start as u32, end: 0, size: parent, kind, escaped: false });
        Ok(())
    }

    /// Closes the innermost container, and tells whether the one around it is an object.
    #[inline(always)]
    fn finish(&mut self, end: usize) -> bool {
        let size = self.nodes.len() as u32 - self.open;
        let node = &mut self.nodes[self.open as usize];
        (self.open, node.end, node.size) = (node.size, end as u32, size);
        self.levels_left += 1;
        self.nodes.get(self.open as usize).is_some_and(|parent| parent.kind == Kind::Object)
    }
}

fn any_number(text: &[u8], start: usize) -> Result<(Kind, usize), Fault> {
    let digits = |from: usize| match text.iter().skip(from).take_while(|byte| byte.is_ascii_digit()).count() {
        0 => Err(Fault::InvalidAt(from)),
        count => Ok(from + count),
    };
    let first = start + usize::from(text.get(start) == Some(&b'-'));
    let whole = if text.get(first) == Some(&b'0') { first + 1 } else { digits(first)? };
    let mut end = if text.get(whole) == Some(&b'.') { digits(whole + 1)? } else { whole };
    if matches!(text.get(end), Some(b'e' | b'E')) {
        end = digits(end + 1 + usize::from(matches!(text.get(end + 1), Some(b'+' | b'-'))))?;
    }
    Ok((if end == whole { Kind::Integer } else { Kind::Float }, end))
}

/// The position of the next token, which must be `wanted`.
#[inline(always)]
fn expect(text: &[u8], at: usize, wanted: u8) -> Result<usize, Fault> {
    if text.get(at) == Some(&wanted) {
        return Ok(at);
    }
    match token_after_space(text, at) {
        (found, byte) if byte == wanted => Ok(found),
        (other, _) => Err(Fault::InvalidAt(other)),
    }
}

/// The next byte that is not white space or a comment, and its position. NUL stands for the end.
#[inline(always)]
fn token(text: &[u8], at: usize) -> (usize, u8) {
    match text.get(at) {
        Some(&byte) if byte > b' ' && byte != b'/' => (at, byte),
        _ => token_after_space(text, at),
    }
}

fn token_after_space(text: &[u8], mut at: usize) -> (usize, u8) {
    loop {
        at += match text.get(at..).unwrap_or_default() {
            [b' ' | b'\t' | b'\r' | b'\n', ..] => 1,
            [b'/', b'/', rest @ ..] => 2 + memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
            [b'/', b'*', rest @ ..] => match memchr::memmem::find(rest, b"*/") {
                Some(length) => length + 4,
                None => return (at, b'/'),
            },
            rest => return (at, rest.first().copied().unwrap_or(0)),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepts_and_refuses_what_ruby_does() {
        let mut parser = Parser::default();
        for text in ["{}", "[[],{}]", r#" { "a" : [ 1 , -0.5e+3, null ] } "#, "/* a */ [1] // b", "\"\"", "0"] {
            assert!(parser.parse(text).is_ok(), "{text}");
        }
        for text in
            ["", "{", "[1,]", r#"{"a":1,}"#, "[01]", "[1.]", "NaN", "[}", r#"{"a"}"#, "[1 2]", "{} {}", "\"\t\"", "[]]"]
        {
            assert!(parser.parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn nesting_stops_at_the_limit() {
        let nested = |levels: usize| "[".repeat(levels) + &"]".repeat(levels);
        assert!(Parser::default().parse(&nested(MAX_NESTING)).is_ok());
        assert_eq!(Parser::default().parse(&nested(MAX_NESTING + 1)).err(), Some(Fault::TooDeep));
    }

    #[test]
    fn salvages_the_whole_items_of_a_cut_document() {
        let salvaged = |text: &str| {
            let mut parser = Parser::default();
            parser.parse(text).err().and_then(|_| parser.salvage(text))
        };
        assert_eq!(salvaged(r#"{"v":1,"list":[{"a":1},{"b":[2"#).as_deref(), Some(r#"{"v":1,"list":[{"a":1}]}"#));
        assert_eq!(salvaged(r#"{"list":[1],"env":{"a":"#).as_deref(), Some(r#"{"list":[1]}"#));
        assert_eq!(salvaged(r#"{"list":["#), None);
    }
}
