//! One pass, with vector instructions, that finds where a line ends and whether it holds what is looked for.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;
use memchr::memchr;

use crate::json::block::{BLOCK, positions};

/// A block, and the bytes after it that a test can reach.
const REACH: usize = 2 * BLOCK;

/// A block of the text.
#[derive(Clone, Copy)]
pub(super) struct Window<'a, S: Simd> {
    simd: S,
    bytes: &'a [u8; REACH],
    pub here: u8x64<S>,
    /// The block one byte on.
    pub next: u8x64<S>,
}

impl<S: Simd> Window<'_, S> {
    /// The block `distance` bytes on, which is less than a block.
    #[inline(always)]
    pub fn ahead(self, distance: usize) -> u8x64<S> {
        u8x64::from_slice(self.simd, &self.bytes[distance % BLOCK..][..BLOCK])
    }
}

/// What is looked for.
pub(super) trait Sought {
    /// Zero at the places in a block where it may be. Every `\u` escape is looked at too.
    ///
    /// Comparing is slower than arithmetic, so `^` stands for "equals", `|` for "and" and `min` for "or".
    fn candidates<S: Simd>(&self, window: Window<S>) -> u8x64<S>;

    fn is_at(&self, text: &[u8], at: usize) -> bool;

    /// The length of the first line of `text` with its line end, and whether it holds what is looked for.
    #[inline(always)]
    fn scan_line<S: Simd>(&self, simd: S, text: &[u8]) -> (usize, bool) {
        let (mut at, mut padded) = (0, None);
        while let Some(rest) = text.get(at..).filter(|rest| !rest.is_empty()) {
            let bytes = rest.first_chunk().unwrap_or_else(|| padded.insert(pad(rest)));
            let here = u8x64::from_slice(simd, &bytes[..BLOCK]);
            let next = u8x64::from_slice(simd, &bytes[1..=BLOCK]);
            let escapes = (here ^ b'\\') | (next ^ b'u');
            let stops = self.candidates(Window { simd, bytes, here, next }).min(escapes).min(here ^ b'\n').simd_eq(0);
            if stops.any_true() {
                for stop in positions(stops.to_bitmask()).map(|offset| at + offset) {
                    if text.get(stop) == Some(&b'\n') {
                        return (stop + 1, false);
                    }
                    if self.is_at(text, stop) {
                        return (memchr(b'\n', &text[stop..]).map_or(text.len(), |end| stop + end + 1), true);
                    }
                }
            }
            at += BLOCK;
        }
        (text.len(), false)
    }
}

#[cold]
fn pad(rest: &[u8]) -> [u8; REACH] {
    let mut bytes = [0; REACH];
    bytes[..rest.len()].copy_from_slice(rest);
    bytes
}
