//! Checks JSON text and records where its values lie, in a flat list and without recursion.

use super::string;
use super::value::{Json, Kind, Node};
use crate::limits::MAX_NESTING;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// Not JSON from this byte on. At the end of the text, it means the value was cut short.
    InvalidAt(usize),
    TooDeep,
}

/// Reusable, so that reading a record allocates nothing.
#[derive(Debug)]
pub struct Parser {
    pub(super) nodes: Vec<Node>,
    open: Vec<u32>,
    max_nesting: usize,
}

impl Default for Parser {
    fn default() -> Self {
        Self::with_max_nesting(MAX_NESTING)
    }
}

impl Parser {
    pub fn with_max_nesting(max_nesting: usize) -> Self {
        Self { nodes: Vec::new(), open: Vec::new(), max_nesting }
    }

    /// Parses text that holds one value and nothing else.
    pub fn parse<'a>(&'a mut self, text: &'a str) -> Result<Json<'a>, Fault> {
        let (value, end) = self.parse_first(text)?;
        if end == text.len() { Ok(value) } else { Err(Fault::InvalidAt(end)) }
    }

    /// Parses the first value, and tells where whatever follows it begins.
    pub fn parse_first<'a>(&'a mut self, text: &'a str) -> Result<(Json<'a>, usize), Fault> {
        self.nodes.clear();
        self.open.clear();
        if u32::try_from(text.len()).is_err() {
            return Err(Fault::InvalidAt(0));
        }
        let end = self.run(text.as_bytes())?;
        Ok((Json::new(text, &self.nodes), end))
    }

    fn run(&mut self, text: &[u8]) -> Result<usize, Fault> {
        let mut at = 0;
        let mut in_object = false;
        loop {
            if in_object {
                at = self.key(text, at)?;
            }
            let (start, byte) = token(text, at);
            at = match byte {
                b'"' => self.string(text, start)?,
                b'{' | b'[' => {
                    self.begin(start, byte == b'{')?;
                    in_object = byte == b'{';
                    // In ASCII, each closing bracket is two after its opening one.
                    if token(text, start + 1).1 != byte + 2 {
                        at = start + 1;
                        continue;
                    }
                    start + 1
                }
                b't' => self.word(text, start, b"true", Kind::True)?,
                b'f' => self.word(text, start, b"false", Kind::False)?,
                b'n' => self.word(text, start, b"null", Kind::Null)?,
                _ => self.number(text, start)?,
            };
            loop {
                let (next, byte) = token(text, at);
                if self.open.is_empty() {
                    return Ok(next);
                }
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
    fn key(&mut self, text: &[u8], at: usize) -> Result<usize, Fault> {
        let (start, b'"') = token(text, at) else { return Err(Fault::InvalidAt(token(text, at).0)) };
        match token(text, self.string(text, start)?) {
            (colon, b':') => Ok(colon + 1),
            (other, _) => Err(Fault::InvalidAt(other)),
        }
    }

    #[inline(always)]
    fn push(&mut self, kind: Kind, start: usize, end: usize, escaped: bool) -> usize {
        self.nodes.push(Node { start: start as u32, end: end as u32, size: 1, kind, escaped });
        end
    }

    #[inline(always)]
    fn string(&mut self, text: &[u8], start: usize) -> Result<usize, Fault> {
        let end = string::scan(text, start + 1).map_err(Fault::InvalidAt)?;
        Ok(self.push(Kind::String, start, end.quote + 1, end.escaped))
    }

    #[inline(always)]
    fn word(&mut self, text: &[u8], start: usize, word: &[u8], kind: Kind) -> Result<usize, Fault> {
        let end = start + word.len();
        if text.get(start..end) == Some(word) {
            Ok(self.push(kind, start, end, false))
        } else {
            Err(Fault::InvalidAt(start))
        }
    }

    #[inline(always)]
    fn number(&mut self, text: &[u8], start: usize) -> Result<usize, Fault> {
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
        Ok(self.push(if end == whole { Kind::Integer } else { Kind::Float }, start, end, false))
    }

    #[inline(always)]
    fn begin(&mut self, start: usize, object: bool) -> Result<(), Fault> {
        if self.open.len() >= self.max_nesting {
            return Err(Fault::TooDeep);
        }
        self.open.push(self.nodes.len() as u32);
        self.push(if object { Kind::Object } else { Kind::Array }, start, 0, false);
        Ok(())
    }

    /// Closes the innermost container, and tells whether the one around it is an object.
    #[inline(always)]
    fn finish(&mut self, end: usize) -> bool {
        let count = self.nodes.len() as u32;
        if let Some(index) = self.open.pop() {
            let node = &mut self.nodes[index as usize];
            (node.end, node.size) = (end as u32, count - index);
        }
        self.open.last().is_some_and(|index| self.nodes[*index as usize].kind == Kind::Object)
    }

    /// After a fault in an object: its complete members, with the complete items of a list that was cut, as valid JSON.
    pub fn salvage(&self, text: &str) -> Option<String> {
        let root = *self.open.first()? as usize;
        let list = self.open.get(1).map(|index| *index as usize).filter(|index| self.nodes[*index].kind == Kind::Array);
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
