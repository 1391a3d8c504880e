//! Finding the end of a string, where most of a log's bytes are, and decoding one.

use wide::u8x16;

const LANE: usize = 16;
const BLOCK: usize = 64;
/// A block, and room to copy a whole block from anywhere in it.
const WINDOW: usize = 2 * BLOCK;
const EVEN_BITS: u64 = 0x5555_5555_5555_5555;

/// What a backslash and one more byte stand for, or 0.
const SHORT_ESCAPES: [u8; 256] = {
    let (mut table, mut index) = ([0; 256], 0);
    while index < 8 {
        table[b"\"\\/bfnrt"[index] as usize] = b"\"\\/\x08\x0c\n\r\t"[index];
        index += 1;
    }
    table
};

/// Where a string's closing quote is, and whether anything before it is escaped.
pub(super) struct End {
    pub quote: usize,
    pub escaped: bool,
}

/// Scans the string whose contents begin at `start`. The error is the position of the fault.
#[inline(always)]
pub(super) fn scan(text: &[u8], start: usize) -> Result<End, usize> {
    // Keys and most values are short, and end within the first lanes.
    for at in [start, start + LANE] {
        let Some(lane) = text.get(at..).and_then(<[u8]>::first_chunk::<LANE>) else {
            return scan_bytes(text, at, false);
        };
        let found = stops(u8x16::new(*lane)).to_bitmask();
        if found != 0 {
            let stop = at + found.trailing_zeros() as usize;
            return if text[stop] == b'"' { Ok(End { quote: stop, escaped: false }) } else { scan_blocks(text, stop) };
        }
    }
    scan_blocks(text, start + 2 * LANE)
}

/// Tool output has an escape every few bytes, so escapes are resolved with bit masks, not branches.
fn scan_blocks(text: &[u8], mut at: usize) -> Result<End, usize> {
    let mut escaped = false;
    while let Some(block) = text.get(at..).and_then(<[u8]>::first_chunk::<BLOCK>) {
        let lanes = lanes(block);
        if (stops(lanes[0]) | stops(lanes[1]) | stops(lanes[2]) | stops(lanes[3])).to_bitmask() == 0 {
            at += BLOCK;
            continue;
        }
        let quotes = mask(lanes, |lane| equal(lane, b'"'));
        let backslashes = mask(lanes, |lane| equal(lane, b'\\'));
        let (targets, ends_in_escape) = escaped_bytes(backslashes);
        let closing = quotes & !targets;
        let inside = closing.wrapping_sub(1) & !closing;
        let usual = quotes | backslashes | mask(lanes, |lane| equal(lane, b'n') | equal(lane, b't'));
        let mut doubtful = (mask(lanes, control) | (targets & !usual)) & inside;
        while doubtful != 0 {
            let bit = doubtful.trailing_zeros();
            if targets >> bit & 1 == 0 || !is_escape(text, at + bit as usize) {
                return Err(at + bit as usize);
            }
            doubtful &= doubtful - 1;
        }
        escaped |= backslashes & inside != 0;
        if closing != 0 {
            return Ok(End { quote: at + closing.trailing_zeros() as usize, escaped });
        }
        at += BLOCK - usize::from(ends_in_escape);
    }
    scan_bytes(text, at, escaped)
}

/// The bytes that follow an odd run of backslashes, and whether such a run reaches the block's end.
#[inline(always)]
fn escaped_bytes(backslashes: u64) -> (u64, bool) {
    let follows = backslashes << 1;
    let odd_starts = backslashes & !EVEN_BITS & !follows;
    // The carry runs through each run that starts on an odd bit, leaving those that start on an even one.
    let (even_runs, overflowed) = odd_starts.overflowing_add(backslashes);
    ((EVEN_BITS ^ (even_runs << 1)) & follows, overflowed)
}

fn scan_bytes(text: &[u8], mut at: usize, mut escaped: bool) -> Result<End, usize> {
    loop {
        match text.get(at) {
            Some(b'"') => return Ok(End { quote: at, escaped }),
            Some(b'\\') if is_escape(text, at + 1) => (at, escaped) = (at + 2, true),
            Some(b'\\') => return Err(at + 1),
            Some(0x20..) => at += 1,
            _ => return Err(at),
        }
    }
}

fn is_escape(text: &[u8], at: usize) -> bool {
    match text.get(at) {
        Some(b'u') => code_unit(text, at + 1).is_some(),
        Some(byte) => SHORT_ESCAPES[usize::from(*byte)] != 0,
        None => false,
    }
}

fn code_unit(text: &[u8], at: usize) -> Option<u32> {
    text.get(at..at + 4)?.iter().try_fold(0, |unit, byte| Some(unit << 4 | char::from(*byte).to_digit(16)?))
}

#[inline(always)]
fn lanes<const N: usize>(bytes: &[u8; N]) -> [u8x16; 4] {
    let lane = |index: usize| u8x16::new(bytes.as_chunks().0[index]);
    [lane(0), lane(1), lane(2), lane(3)]
}

/// The bytes that end a run of plain text.
#[inline(always)]
fn stops(lane: u8x16) -> u8x16 {
    equal(lane, b'"') | equal(lane, b'\\') | control(lane)
}

#[inline(always)]
fn equal(lane: u8x16, byte: u8) -> u8x16 {
    lane.simd_eq(u8x16::splat(byte))
}

#[inline(always)]
fn control(lane: u8x16) -> u8x16 {
    lane.min(u8x16::splat(0x1f)).simd_eq(lane)
}

#[inline(always)]
fn mask(lanes: [u8x16; 4], test: impl Fn(u8x16) -> u8x16) -> u64 {
    let bits = |index: usize| u64::from(test(lanes[index]).to_bitmask()) << (index * LANE);
    bits(0) | bits(1) | bits(2) | bits(3)
}

/// Decodes what stands between a string's quotes. Half a surrogate pair becomes U+FFFD,
/// and a backslash that begins no escape stays.
pub fn unescape(source: &str) -> String {
    let mut bytes = Vec::new();
    let length = unescape_into(source, &mut bytes).len();
    bytes.truncate(length);
    // Only whole characters were copied or written.
    String::from_utf8(bytes).unwrap_or_default()
}

/// [`unescape`] into a buffer that can be used again.
pub(super) fn unescape_into<'a>(source: &str, buffer: &'a mut Vec<u8>) -> &'a [u8] {
    let source = source.as_bytes();
    // No escape is shorter than what it stands for, and the slack lets every copy have a fixed size.
    if buffer.len() < source.len() + WINDOW {
        buffer.resize(source.len() + WINDOW, 0);
    }
    let (mut read, mut written) = (0, 0);
    while let Some(rest) = source.get(read..).filter(|rest| !rest.is_empty()) {
        let Some(out) = buffer[written..].first_chunk_mut() else { break };
        let (taken, made) = match rest.first_chunk() {
            Some(window) => unescape_block(window, BLOCK, out),
            None => {
                let mut padded = [0; WINDOW];
                padded[..rest.len()].copy_from_slice(rest);
                unescape_block(&padded, rest.len().min(BLOCK), out)
            }
        };
        (read, written) = (read + taken, written + made);
    }
    &buffer[..written]
}

/// Decodes the first `length` bytes and the end of any escape that begins in them. Returns the bytes read and written.
#[inline(always)]
fn unescape_block(window: &[u8; WINDOW], length: usize, out: &mut [u8; WINDOW]) -> (usize, usize) {
    let mut backslashes = mask(lanes(window), |lane| equal(lane, b'\\'));
    backslashes &= !escaped_bytes(backslashes).0;
    let (mut read, mut written) = (0, 0);
    out[..BLOCK].copy_from_slice(&window[..BLOCK]);
    while backslashes != 0 {
        let at = backslashes.trailing_zeros() as usize % BLOCK;
        backslashes &= backslashes - 1;
        // The second half of a surrogate pair has been read with the first.
        let Some(plain) = at.checked_sub(read) else { continue };
        written = (written + plain) % BLOCK;
        (read, written) = match SHORT_ESCAPES[usize::from(window[at + 1])] {
            0 => {
                let (character, length) = if window[at + 1] == b'u' { unicode_escape(window, at) } else { ('\\', 1) };
                (at + length, written + character.encode_utf8(&mut out[written..]).len())
            }
            byte => {
                out[written] = byte;
                (at + 2, written + 1)
            }
        };
        if read < BLOCK {
            out[written..written + BLOCK].copy_from_slice(&window[read..read + BLOCK]);
        }
    }
    (read.max(length), written + length.saturating_sub(read))
}

fn unicode_escape(bytes: &[u8], backslash: usize) -> (char, usize) {
    let Some(unit) = code_unit(bytes, backslash + 2) else { return ('\\', 1) };
    let next = || code_unit(bytes, backslash + 8).filter(|_| bytes.get(backslash + 6..backslash + 8) == Some(b"\\u"));
    let (code, length) = match (unit, (0xd800..0xdc00).contains(&unit).then(next).flatten()) {
        (high, Some(low @ 0xdc00..0xe000)) => (0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00), 12),
        _ => (unit, 6),
    };
    (char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER), length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_vector_scan_agrees_with_the_byte_scan() {
        let mut random = fastrand::Rng::with_seed(7);
        let pieces = ["a", "a", "bcdefgh", "\\\\", "\\\\", "\\\"", "\\n", "\\u00e9", "\\/", "é", "n"];
        let endings = ["\"", "\"", "\\q", "\\u12", "\n", "\\", "\\\n"];
        for _ in 0..50_000 {
            let mut text: String = (0..random.usize(..90)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            text.push_str(endings[random.usize(..endings.len())]);
            text.push_str(&",\"x\\".repeat(random.usize(..30)));
            let outcome = |end: Result<End, usize>| end.map(|end| (end.quote, end.escaped));
            assert_eq!(outcome(scan(text.as_bytes(), 0)), outcome(scan_bytes(text.as_bytes(), 0, false)), "{text}");
        }
    }

    #[test]
    fn decoding_agrees_with_serde_wherever_a_block_ends() {
        let mut random = fastrand::Rng::with_seed(9);
        let pieces =
            ["a", "bcdefghijklm", "\\\\", "\\\"", "\\n", "\\u00e9", "\\u0000", "\\ud83c\\udf50", "\\/", "é", "u"];
        for _ in 0..50_000 {
            let text: String = (0..random.usize(..70)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert_eq!(unescape(&text), serde_json::from_str::<String>(&format!("\"{text}\"")).unwrap());
        }
        assert_eq!(unescape(r"a\q\u12\"), r"a\q\u12\");
    }

    #[test]
    fn half_a_surrogate_pair_costs_one_character() {
        assert_eq!(unescape(r"\ud83c\udf50 \ud83dx \ude42 \ud83d\u0041"), "🍐 \u{fffd}x \u{fffd} \u{fffd}A");
    }
}
