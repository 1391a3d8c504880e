//! One pass, with vector instructions, that finds where a line ends and whether it holds what is looked for.

use fearless_simd::prelude::*;
use fearless_simd::{mask8x64, u8x64};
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
    fn ahead(self, distance: usize) -> u8x64<S> {
        u8x64::from_slice(self.simd, &self.bytes[distance % BLOCK..][..BLOCK])
    }
}

/// The first two bytes of a word and a later one.
#[derive(Debug, Clone, Copy)]
pub(super) struct Mark {
    bytes: [u8; 3],
    far: usize,
}

impl Mark {
    /// `word` has two bytes or more.
    pub fn of(word: &[u8]) -> Self {
        let far = word.len().min(BLOCK) - 1;
        Self { bytes: [0, 1, far].map(|at| word[at]), far }
    }
}

/// A quick test for where something may be. It is passed by value and has a fixed shape, so it stays in registers.
pub(super) trait Hint: Copy {
    /// Zero at the places in a block where it may be.
    ///
    /// Comparing is slower than arithmetic, so `^` stands for "equals", `|` for "and" and `min` for "or".
    fn places<S: Simd>(self, window: Window<S>) -> u8x64<S>;
}

impl Hint for Mark {
    #[inline(always)]
    fn places<S: Simd>(self, window: Window<S>) -> u8x64<S> {
        let [first, second, far] = self.bytes;
        (window.here ^ first) | (window.next ^ second) | (window.ahead(self.far) ^ far)
    }
}

/// Either of two.
impl<A: Hint, B: Hint> Hint for (A, B) {
    #[inline(always)]
    fn places<S: Simd>(self, window: Window<S>) -> u8x64<S> {
        self.0.places(window).min(self.1.places(window))
    }
}

/// What is looked for.
pub(super) trait Sought {
    fn is_at(&self, text: &[u8], at: usize) -> bool;

    /// The length of the first line of `text` with its line end, and whether it holds what is looked for.
    /// That is asked where `hint` says, and at every `\u` escape.
    #[inline(always)]
    fn scan_line<S: Simd>(&self, simd: S, hint: impl Hint, text: &[u8]) -> (usize, bool) {
        let mut from = 0;
        while let Some((at, stops)) = next_stops(simd, hint, text, from) {
            for stop in positions(stops).map(|offset| at + offset) {
                if text.get(stop) == Some(&b'\n') {
                    return (stop + 1, false);
                }
                if self.is_at(text, stop) {
                    return (memchr(b'\n', &text[stop..]).map_or(text.len(), |end| stop + end + 1), true);
                }
            }
            from = at + BLOCK;
        }
        (text.len(), false)
    }
}

/// The next block that may have places to look at, and a bit for each of them.
#[inline(always)]
fn next_stops<S: Simd>(simd: S, hint: impl Hint, text: &[u8], from: usize) -> Option<(usize, u64)> {
    let mut rest = text.get(from..)?;
    while let Some(bytes) = rest.first_chunk() {
        let stops = stops(simd, hint, bytes);
        if stops.any_true() {
            return Some((text.len() - rest.len(), stops.to_bitmask()));
        }
        rest = &rest[BLOCK..];
    }
    if rest.is_empty() { None } else { Some((text.len() - rest.len(), stops(simd, hint, &pad(rest)).to_bitmask())) }
}

#[inline(always)]
fn stops<S: Simd>(simd: S, hint: impl Hint, bytes: &[u8; REACH]) -> mask8x64<S> {
    let here = u8x64::from_slice(simd, &bytes[..BLOCK]);
    let next = u8x64::from_slice(simd, &bytes[1..=BLOCK]);
    let escapes = (here ^ b'\\') | (next ^ b'u');
    hint.places(Window { simd, bytes, here, next }).min(escapes).min(here ^ b'\n').simd_eq(0)
}

#[cold]
fn pad(rest: &[u8]) -> [u8; REACH] {
    let mut bytes = [0; REACH];
    bytes[..rest.len()].copy_from_slice(rest);
    bytes
}
