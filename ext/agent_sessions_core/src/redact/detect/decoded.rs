//! Text with its escapes undone, and the way back to the original.

use std::ops::Range;

use super::terminal::{self, ESCAPE};
use super::{after, leading};

/// Text without JSON escapes or terminal colours. Reuse one to keep its buffers.
///
/// A run of backslashes counts as one, which decodes JSON inside JSON at any depth in one pass
/// and needs no well-formed document.
#[derive(Debug, Default)]
pub struct Decoded {
    bytes: Vec<u8>,
    escapes: Vec<Escape>,
}

/// How many layers of JSON escapes to undo.
#[derive(Clone, Copy, Debug)]
pub enum Depth {
    None,
    One,
    Any,
}

/// Where one escape ends, in the decoded text and in the source.
#[derive(Clone, Copy, Debug, Default)]
struct Escape {
    decoded: usize,
    source: usize,
}

impl Decoded {
    /// Replaces the contents with the decoding of `source`.
    pub fn read(&mut self, source: &[u8]) {
        self.read_to(Depth::Any, source);
    }

    pub fn read_to(&mut self, depth: Depth, source: &[u8]) {
        self.bytes.clear();
        self.escapes.clear();
        let mut position = 0;
        while let Some(plain) = memchr::memchr2(b'\\', ESCAPE, after(source, position)) {
            self.bytes.extend(source.get(position..position + plain).unwrap_or_default());
            position += plain;
            let (character, length) = match (depth, after(source, position)) {
                (Depth::None, [b'\\', ..]) => ('\\', 1),
                (Depth::One, [b'\\', b'\\', ..]) => ('\\', 2),
                (_, escape) => unescape(escape),
            };
            let start = Escape { decoded: self.bytes.len(), source: position };
            position += length;
            match character {
                '\x1b' => match terminal::code_length(after(source, position)) {
                    Some(code) => {
                        // Both ends are kept, so that a range can stop before the code or start after it.
                        self.escapes.push(start);
                        position += code;
                    }
                    None => self.bytes.push(ESCAPE),
                },
                ascii if ascii.is_ascii() => self.bytes.push(ascii as u8),
                other => self.bytes.extend(other.encode_utf8(&mut [0; 4]).as_bytes()),
            }
            self.escapes.push(Escape { decoded: self.bytes.len(), source: position });
        }
        self.bytes.extend(after(source, position));
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn slice(&self, range: Range<usize>) -> &[u8] {
        self.bytes.get(range).unwrap_or_default()
    }

    /// The part of the source that `range` was decoded from. It never splits an escape.
    pub fn source_range(&self, range: Range<usize>) -> Range<usize> {
        let start = self.escapes.partition_point(|escape| escape.decoded <= range.start);
        let mut end = self.escapes.partition_point(|escape| escape.decoded < range.end);
        if self.escapes.get(end).is_some_and(|escape| escape.decoded == range.end) {
            end += 1;
        }
        self.source_offset(start, range.start)..self.source_offset(end, range.end)
    }

    /// How many source bytes stand for the byte at `at`. A quote in a nested string takes more.
    pub fn source_width(&self, at: usize) -> usize {
        self.source_range(at..at + 1).len()
    }

    fn source_offset(&self, escapes_passed: usize, at: usize) -> usize {
        let last = escapes_passed.checked_sub(1).and_then(|index| self.escapes.get(index));
        let last = last.copied().unwrap_or_default();
        last.source + (at - last.decoded)
    }
}

/// The character that the start of `text` stands for, and how many bytes spell it.
fn unescape(text: &[u8]) -> (char, usize) {
    let run = leading(text, usize::MAX, |byte| byte == b'\\').len();
    match after(text, run) {
        _ if run == 0 => ('\x1b', 1),
        [b'n', ..] => ('\n', run + 1),
        [b't', ..] => ('\t', run + 1),
        [b'r', ..] => ('\r', run + 1),
        [b'"', ..] => {
            // A nested quote has 1, 3, 7… backslashes. Any more belong to a literal one before it.
            let own = (1 << run.trailing_ones()) - 1;
            if own == run { ('"', run + 1) } else { ('\\', run - own) }
        }
        [plain @ (b'/' | b'\'' | b'_'), ..] => (char::from(*plain), run + 1),
        [b'u', digits @ ..] => match code_point(digits) {
            Some((character, length)) => (character, run + 1 + length),
            None => ('\\', run),
        },
        _ => ('\\', run),
    }
}

fn code_point(text: &[u8]) -> Option<(char, usize)> {
    let first = code_unit(text)?;
    if let Some(character) = char::from_u32(first.into()) {
        return Some((character, 4));
    }
    let run = leading(after(text, 4), 16, |byte| byte == b'\\').len();
    let second = after(text, 4 + run).strip_prefix(b"u").filter(|_| run > 0).and_then(code_unit);
    match second.and_then(|second| char::decode_utf16([first, second]).next()?.ok()) {
        Some(character) => Some((character, run + 9)),
        None => Some((char::REPLACEMENT_CHARACTER, 4)),
    }
}

fn code_unit(text: &[u8]) -> Option<u16> {
    let digits = text.get(..4)?;
    digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(source: &str) -> Decoded {
        let mut decoded = Decoded::default();
        decoded.read(source.as_bytes());
        decoded
    }

    #[test]
    fn undoes_escapes_at_any_depth() {
        for (source, expected) in [
            (r"a\nb\\nc\\\\td", "a\nb\nc\td"),
            (r#"\"a\\\"b\\""#, "\"a\"b\\\""),
            (r"\u0073\/\u00e9\ud83d\ude00\ud83d!", "s/é😀\u{fffd}!"),
            (r"C:\\Users\u12\", r"C:\Users\u12\"),
            ("a\x1b[01;31mb\\u001b[Kc\x1b", "abc\x1b"),
        ] {
            assert_eq!(decode(source).bytes(), expected.as_bytes(), "{source}");
        }
    }

    #[test]
    fn maps_ranges_to_whole_escapes() {
        let source = r"x\n\u001b[1m\u0061b\/c\ny";
        assert_eq!(&source[decode(source).source_range(2..6)], r"\u0061b\/c");
    }
}
