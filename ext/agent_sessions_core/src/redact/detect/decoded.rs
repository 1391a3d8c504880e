//! Text with its escapes undone, and the way back to the original.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::terminal::{self, ESCAPE};
use super::{after, before, leading};
use crate::json::block::{BLOCK, positions};

/// The first byte of every invisible character that is dropped.
const PUNCTUATION: u8 = 0xe2;

/// Text without JSON escapes, terminal codes or invisible characters. Reuse one to keep its buffers.
///
/// A run of backslashes counts as one, which decodes JSON inside JSON at any depth in one pass
/// and needs no well-formed document. What the codes carried follows the text, a line for each:
/// the address of a hyperlink can hold a secret too.
#[derive(Debug, Default)]
pub struct Decoded {
    bytes: Vec<u8>,
    escapes: Vec<Escape>,
    /// Where in the source the codes carry text.
    payloads: Vec<Range<usize>>,
    /// Where the text ends and those payloads begin.
    shown: usize,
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
        self.payloads.clear();
        self.append(depth, source, 0);
        self.shown = self.bytes.len();
        let mut done = 0;
        while let Some(payload) = self.payloads.get(done).cloned() {
            self.bytes.push(b'\n');
            self.mark(payload.start);
            self.append(depth, before(source, payload.end), payload.start);
            done += 1;
        }
    }

    fn append(&mut self, depth: Depth, source: &[u8], mut position: usize) {
        // Arrows and dashes begin with the same byte, and stopping at each would be slow.
        let third = if has_invisible(after(source, position)) { PUNCTUATION } else { ESCAPE };
        loop {
            if matches!(depth, Depth::Any) {
                position = dispatch!(Level::new(), simd => self.append_usual(simd, source, position, third));
            }
            let Some(plain) = memchr::memchr3(b'\\', ESCAPE, third, after(source, position)) else { break };
            self.bytes.extend(source.get(position..position + plain).unwrap_or_default());
            let start = position + plain;
            let (character, length) = match (depth, after(source, start)) {
                (_, rest @ [PUNCTUATION, ..]) => match punctuation(rest).filter(|&mark| is_invisible(mark)) {
                    Some(invisible) => (invisible, invisible.len_utf8()),
                    None => {
                        self.bytes.push(PUNCTUATION);
                        position = start + 1;
                        continue;
                    }
                },
                (Depth::None, [b'\\', ..]) => ('\\', 1),
                (Depth::One, [b'\\', b'\\', ..]) => ('\\', 2),
                (_, escape) => unescape(escape),
            };
            position = start + length;
            match character {
                '\x1b' => position = self.skip_code(source, start..position),
                ascii if ascii.is_ascii() => self.bytes.push(ascii as u8),
                invisible if is_invisible(invisible) => self.mark(start),
                other => self.bytes.extend(other.encode_utf8(&mut [0; 4]).as_bytes()),
            }
            self.mark(position);
        }
        self.bytes.extend(after(source, position));
    }

    /// Nearly every escape in a log is `\n`, `\"` or `\t`, and they are too close together to be searched for one by one.
    /// This decodes up to anything else that may need it, or to near the end, and tells where it stopped.
    #[inline(always)]
    fn append_usual<S: Simd>(&mut self, simd: S, source: &[u8], mut position: usize, third: u8) -> usize {
        while let Some(window) = after(source, position).first_chunk::<{ 2 * BLOCK + 1 }>() {
            let lanes = u8x64::from_slice(simd, &window[..BLOCK]);
            let mut copied = 0;
            for stop in positions((lanes.simd_eq(b'\\') | lanes.simd_eq(ESCAPE) | lanes.simd_eq(third)).to_bitmask()) {
                self.append_start(&window[copied..copied + BLOCK], stop - copied);
                self.bytes.push(match [window[stop], window[stop + 1]] {
                    [b'\\', b'n'] => b'\n',
                    [b'\\', b't'] => b'\t',
                    [b'\\', b'"'] => b'"',
                    _ => return position + stop,
                });
                copied = stop + 2;
                self.mark(position + copied);
            }
            self.append_start(&window[copied..copied + BLOCK], BLOCK.saturating_sub(copied));
            position += copied.max(BLOCK);
        }
        position
    }

    /// Copying a whole block and cutting it back is faster than copying an odd length.
    #[inline(always)]
    fn append_start(&mut self, block: &[u8], length: usize) {
        let end = self.bytes.len() + length;
        self.bytes.extend_from_slice(block);
        self.bytes.truncate(end);
    }

    /// Drops the code that the escape character at `escape` begins, and gives the position after it.
    fn skip_code(&mut self, source: &[u8], escape: Range<usize>) -> usize {
        // Each layer of JSON doubles the backslashes. Any more are literal ones before the escape.
        let run = escape.len().saturating_sub("u001b".len());
        let backslashes = if run == 0 { 0 } else { 1 << run.trailing_zeros() };
        let Some(code) = terminal::code(after(source, escape.end), backslashes) else {
            self.bytes.push(ESCAPE);
            return escape.end;
        };
        // Both ends are marked, so that a range can stop before the code or start after it.
        self.mark(escape.start);
        if !code.payload.is_empty() {
            self.payloads.push(escape.end + code.payload.start..escape.end + code.payload.end);
        }
        escape.end + code.length
    }

    /// Notes that what is decoded next comes from this position in the source.
    fn mark(&mut self, source: usize) {
        self.escapes.push(Escape { decoded: self.bytes.len(), source });
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn slice(&self, range: Range<usize>) -> &[u8] {
        self.bytes.get(range).unwrap_or_default()
    }

    /// The part of the source that `range` was decoded from. It never splits an escape.
    pub fn source_range(&self, range: Range<usize>) -> Range<usize> {
        let range = range.start..range.end.min(self.section_end(range.start));
        let start = self.escapes.partition_point(|escape| escape.decoded <= range.start);
        let mut end = self.escapes.partition_point(|escape| escape.decoded < range.end);
        if self.escapes.get(end).is_some_and(|escape| escape.decoded == range.end) {
            end += 1;
        }
        let start = self.source_offset(start, range.start);
        start..self.source_offset(end, range.end).max(start)
    }

    /// The end of the text, or of the payloads if `at` is among those. No secret runs from one into the other.
    pub fn section_end(&self, at: usize) -> usize {
        if at <= self.shown { self.shown } else { self.bytes.len() }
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

fn has_invisible(text: &[u8]) -> bool {
    let mut second_bytes = memchr::memchr2_iter(0x80, 0x81, text);
    second_bytes.any(|at| punctuation(after(text, at.saturating_sub(1))).is_some_and(is_invisible))
}

fn punctuation(text: &[u8]) -> Option<char> {
    match text {
        [PUNCTUATION, 0x80 | 0x81, ..] => str::from_utf8(text.get(..3)?).ok()?.chars().next(),
        _ => None,
    }
}

/// Zero-width spaces, joiners and marks of direction. A key with one inside still reads as the key.
fn is_invisible(character: char) -> bool {
    matches!(character, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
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
        [plain @ (b'/' | b'\'' | b'_' | b'-'), ..] => (char::from(*plain), run + 1),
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
    fn a_long_text_decodes_as_its_pieces_do() {
        let pieces = ["a", r"\n ", r#"\" "#, r"\t ", r"\\n ", r"\u0041", "\x1b[0m", "\u{200b}", "→", "plain words, "];
        let mut random = fastrand::Rng::with_seed(1);
        let chosen = Vec::from_iter((0..5000).map(|_| pieces[random.usize(..pieces.len())]));
        let (whole, mut at, mut source_at) = (decode(&chosen.concat()), 0, 0);
        for piece in chosen {
            let own = decode(piece);
            assert_eq!(whole.slice(at..at + own.bytes().len()), own.bytes());
            if piece == "a" {
                assert_eq!(whole.source_range(at..at + 1), source_at..source_at + 1);
            }
            (at, source_at) = (at + own.bytes().len(), source_at + piece.len());
        }
        assert_eq!(at, whole.bytes().len());
    }

    #[test]
    fn what_a_code_carries_follows_the_text() {
        let plain = "a\x1b]8;;C:\\x\x1b\\nb\x1b]0;title\x07c\u{200b}d";
        let in_json = serde_json::to_string(plain).unwrap();
        for source in [plain, in_json.trim_matches('"')] {
            let decoded = decode(source);
            assert_eq!(decoded.bytes(), b"anbcd\n8;;C:\\x\n0;title");
            assert_eq!(&source[decoded.source_range(16..21)], "title");
            assert_eq!(&source[decoded.source_range(4..9)], "d");
        }
    }

    #[test]
    fn maps_ranges_to_whole_escapes() {
        let source = r"x\n\u001b[1m\u0061b\/c\ny";
        assert_eq!(&source[decode(source).source_range(2..6)], r"\u0061b\/c");
    }
}
