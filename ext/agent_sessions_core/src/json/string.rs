//! Finding the end of a string, where most of a log's bytes are.

use fearless_simd::prelude::*;
use fearless_simd::u8x32;

use super::escape;
use crate::json::block::{BLOCK, Block, positions};

const LAST_CONTROL: u8 = 0x1f;

/// Where a string's closing quote is, and whether anything before it is escaped.
pub(super) struct End {
    pub quote: usize,
    pub escaped: bool,
}

/// Scans the string whose contents begin at `start`. The error is the position of the fault.
#[inline(always)]
pub(super) fn scan<S: Simd>(simd: S, text: &[u8], start: usize) -> Result<End, usize> {
    // Keys and most values are short and plain.
    if let Some(head) = text.get(start..start + 33) {
        let lanes = u8x32::from_slice(simd, &head[..32]);
        // Flipping this bit moves the quote next to the control characters, so that one test finds them all.
        let stops = (lanes ^ 2).simd_le(b'"' ^ 2) | lanes.simd_eq(b'\\');
        let length = (stops.to_bitmask() as u32).trailing_zeros() as usize;
        if head[length] == b'"' {
            return Ok(End { quote: start + length, escaped: false });
        }
    }
    scan_blocks(simd, text, start)
}

/// Tool output has an escape every few bytes, so escapes are resolved with bit masks, not branches.
#[inline(always)]
fn scan_blocks<S: Simd>(simd: S, text: &[u8], mut at: usize) -> Result<End, usize> {
    let (mut escaped, mut carry) = (false, false);
    while let Some(block) = Block::at(simd, text, at) {
        let (quotes, backslashes) = (block.equal(b'"'), block.equal(b'\\'));
        let (mut closing, mut targets, mut doubtful) = (quotes, 0, block.at_most(LAST_CONTROL));
        if backslashes != 0 || escaped {
            targets = escape::targets(backslashes, &mut carry);
            closing &= !targets;
            doubtful |= targets & !(quotes | backslashes | block.either(b'n', b't'));
        }
        let inside = closing.wrapping_sub(1) & !closing;
        for offset in positions(doubtful & inside) {
            if targets >> offset & 1 == 0 || !escape::is_valid(text, at + offset) {
                return Err(at + offset);
            }
        }
        escaped |= backslashes & inside != 0;
        if closing != 0 {
            return Ok(End { quote: at + closing.trailing_zeros() as usize, escaped });
        }
        at += BLOCK;
    }
    Err(text.len())
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::json::block::levels;

    fn scan_bytes(text: &[u8], mut at: usize) -> Result<(usize, bool), usize> {
        let mut escaped = false;
        loop {
            match text.get(at) {
                Some(b'"') => return Ok((at, escaped)),
                Some(b'\\') if escape::is_valid(text, at + 1) => (at, escaped) = (at + 2, true),
                Some(b'\\') => return Err(at + 1),
                Some(0x20..) => at += 1,
                _ => return Err(at),
            }
        }
    }

    #[test]
    fn the_vector_scan_agrees_with_a_byte_scan() {
        let mut random = fastrand::Rng::with_seed(7);
        let pieces = ["a", " ", "!#", "bcdefgh", "\\\\", "\\\\", "\\\"", "\\n", "\\u00e9", "\\/", "é", "n"];
        let endings = ["\"", "\"", "\\q", "\\u12", "\n", "\0", "\x1f", "\\", "\\\n", ""];
        for _ in 0..30_000 {
            let start = random.usize(..70);
            let (mut text, kinds) = ("\\".repeat(start), random.usize(3..=pieces.len()));
            text.extend((0..random.usize(..90)).map(|_| pieces[random.usize(..kinds)]));
            text.push_str(endings[random.usize(..endings.len())]);
            text.push_str(&",\"x\\".repeat(random.usize(..30).saturating_sub(10)));
            for level in levels() {
                let end = dispatch!(level, simd => scan(simd, text.as_bytes(), start));
                assert_eq!(end.map(|end| (end.quote, end.escaped)), scan_bytes(text.as_bytes(), start), "{text}");
            }
        }
    }
}
