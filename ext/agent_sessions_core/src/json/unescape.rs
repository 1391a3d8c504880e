//! Decoding what stands between a string's quotes.

use std::cell::Cell;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i8x16, mask8x16, mask8x64, u8x16, u8x64};

use super::escape;
use crate::json::block::{BLOCK, Block};

/// A string up to this long is decoded in a buffer that stays in the processor's cache.
const MAX_SCRATCH_BYTES: usize = 256 * 1024;

/// Half a surrogate pair becomes U+FFFD, and a backslash that begins no escape stays.
pub fn unescape(source: &str) -> String {
    thread_local!(static SCRATCH: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });
    // Only whole characters are copied or written, so the result is always valid.
    if source.len() > MAX_SCRATCH_BYTES {
        let mut bytes = Vec::new();
        let length = unescape_into(source, &mut bytes).len();
        bytes.truncate(length);
        return String::from_utf8(bytes).unwrap_or_default();
    }
    let mut scratch = SCRATCH.take();
    let text = simdutf8::basic::from_utf8(unescape_into(source, &mut scratch)).unwrap_or_default().to_owned();
    SCRATCH.set(scratch);
    text
}

/// [`unescape`] into a buffer that can be used again.
pub(super) fn unescape_into<'a>(source: &str, buffer: &'a mut Vec<u8>) -> &'a [u8] {
    // No escape is shorter than what it stands for, and the slack lets every copy be a whole block.
    if buffer.len() < source.len() + BLOCK {
        buffer.resize(source.len() + BLOCK, 0);
    }
    let length = dispatch!(Level::new(), simd => decode(simd, source.as_bytes(), buffer));
    &buffer[..length]
}

/// Returns the length written.
#[inline(always)]
fn decode<S: Simd>(simd: S, source: &[u8], out: &mut [u8]) -> usize {
    let (mut read, mut written, mut carry) = (0, 0, false);
    while let Some(rest) = source.get(read..).filter(|rest| !rest.is_empty()) {
        let bytes = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; BLOCK];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        let (block, length) = (Block::whole(simd, &bytes), rest.len().min(BLOCK));
        let backslashes = block.equal(b'\\');
        let targets = escape::targets(backslashes, &mut carry);
        let openers = backslashes & !targets;
        let rare = targets & !(backslashes | block.equal(b'"') | block.either(b'n', b't'));
        if rare == 0 && !(carry && rest.len() == BLOCK) {
            write_usual(simd, &bytes, openers, targets, &mut out[written..written + BLOCK]);
            (read, written) = (read + length, written + length - openers.count_ones() as usize);
            continue;
        }
        // The escape may have opened in the block before, which wrote nothing for it.
        let first = read - (targets & 1) as usize;
        let (taken, made) = write_any(&source[first..], read + length - first, &mut out[written..]);
        (read, written, carry) = (first + taken, written + made, false);
    }
    written
}

/// Decodes a block whose escapes are all `\n`, `\t`, `\"` or `\\`, without a branch for each.
#[inline(always)]
fn write_usual<S: Simd>(simd: S, bytes: &[u8; BLOCK], openers: u64, targets: u64, out: &mut [u8]) {
    let lanes = u8x64::load_array_ref(simd, bytes);
    if openers | targets == 0 {
        return lanes.store_slice(out);
    }
    let meanings = lanes.simd_eq(b'n').select(u8x64::splat(simd, b'\n'), lanes);
    let meanings = lanes.simd_eq(b't').select(u8x64::splat(simd, b'\t'), meanings);
    let decoded = mask8x64::from_bitmask(simd, targets).select(meanings, lanes);
    let kept = mask8x64::from_bitmask(simd, !openers).to_vector();
    let mut written = 0;
    for at in [0, 16, 32, 48] {
        let keep = mask8x16::from_vector(i8x16::from_slice(simd, &kept.as_slice()[at..at + 16]));
        let lanes = u8x16::from_slice(simd, &decoded.as_slice()[at..at + 16]);
        lanes.compress(keep).store_slice(&mut out[written..written + 16]);
        written += ((!openers >> at) as u16).count_ones() as usize;
    }
}

/// Decodes the first `length` bytes and the end of any escape that begins in them. Returns the bytes read and written.
fn write_any(source: &[u8], length: usize, out: &mut [u8]) -> (usize, usize) {
    let (mut read, mut written) = (0, 0);
    while let Some(byte) = source.get(read).filter(|_| read < length) {
        if *byte == b'\\' {
            let (character, taken) = escape::decode(&source[read..]);
            (read, written) = (read + taken, written + character.encode_utf8(&mut out[written..]).len());
        } else {
            out[written] = *byte;
            (read, written) = (read + 1, written + 1);
        }
    }
    (read, written)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::block::levels;

    #[test]
    fn decoding_agrees_with_serde_wherever_a_block_ends() {
        let mut random = fastrand::Rng::with_seed(9);
        let pieces = [
            "n",
            "bcdefghijklt",
            "\\\\",
            "\\\"",
            "\\n",
            "\\t",
            "é",
            "\\u00e9",
            "\\u0000",
            "\\ud83c\\udf50",
            "\\/",
            "u",
        ];
        for _ in 0..20_000 {
            let kinds = random.usize(3..=pieces.len());
            let text: String = (0..random.usize(..70)).map(|_| pieces[random.usize(..kinds)]).collect();
            let expected = serde_json::from_str::<String>(&format!("\"{text}\"")).unwrap();
            assert_eq!(unescape(&text), expected);
            for level in levels() {
                let mut out = vec![0; text.len() + BLOCK];
                let length = dispatch!(level, simd => decode(simd, text.as_bytes(), &mut out));
                assert_eq!(&out[..length], expected.as_bytes(), "{text}");
            }
        }
        assert_eq!(unescape(&r"é\n".repeat(MAX_SCRATCH_BYTES)), "é\n".repeat(MAX_SCRATCH_BYTES));
    }

    #[test]
    fn a_backslash_that_begins_no_escape_stays_wherever_it_is() {
        for lead in (0..3 * BLOCK).map(|length| "x".repeat(length)) {
            for text in [r"\", r"\q", r"a\q\u12\"].map(|end| format!("{lead}{end}")) {
                assert_eq!(unescape(&text), text);
            }
        }
    }

    #[test]
    fn half_a_surrogate_pair_costs_one_character() {
        assert_eq!(unescape(r"\ud83c\udf50 \ud83dx \ude42 \ud83d\u0041"), "🍐 \u{fffd}x \u{fffd} \u{fffd}A");
    }
}
