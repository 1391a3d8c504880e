//! 64 bytes at a time, with the vector instructions that the processor turns out to have.
//!
//! A function that takes a `Simd` gets those instructions only if it is inlined into the `dispatch!` above it.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

pub const BLOCK: usize = 64;

/// Each test gives one bit for each byte, the lowest for the first. Bits beyond the end of the text are 0.
#[derive(Clone, Copy)]
pub struct Block<S: Simd> {
    bytes: u8x64<S>,
    /// Near its end, a text's last whole block is loaded, and this many of its bytes are ignored.
    skipped: u32,
}

impl<S: Simd> Block<S> {
    /// `None` at the end of the text.
    #[inline(always)]
    pub fn at(simd: S, text: &[u8], at: usize) -> Option<Self> {
        let rest = text.get(at..)?;
        if let Some(bytes) = rest.first_chunk() {
            return Some(Self::whole(simd, bytes));
        }
        let skipped = (!rest.is_empty()).then_some(BLOCK - rest.len())?;
        let bytes = text.last_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; BLOCK];
            padded[skipped..].copy_from_slice(rest);
            padded
        });
        Some(Self { skipped: skipped as u32, ..Self::whole(simd, &bytes) })
    }

    #[inline(always)]
    pub fn whole(simd: S, bytes: &[u8; BLOCK]) -> Self {
        Self { bytes: u8x64::load_array_ref(simd, bytes), skipped: 0 }
    }

    #[inline(always)]
    pub fn equal(self, byte: u8) -> u64 {
        self.bytes.simd_eq(byte).to_bitmask() >> self.skipped
    }

    #[inline(always)]
    pub fn either(self, one: u8, other: u8) -> u64 {
        (self.bytes.simd_eq(one) | self.bytes.simd_eq(other)).to_bitmask() >> self.skipped
    }

    #[inline(always)]
    pub fn at_most(self, byte: u8) -> u64 {
        self.bytes.simd_le(byte).to_bitmask() >> self.skipped
    }
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub fn positions(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize % BLOCK)?;
        bits &= bits - 1;
        Some(position)
    })
}

/// Every set of instructions that this processor can run, so that tests try those of older ones too.
#[cfg(test)]
pub fn levels() -> Vec<fearless_simd::Level> {
    vec![fearless_simd::Level::baseline(), fearless_simd::Level::new()]
}

#[cfg(all(test, target_arch = "aarch64"))]
#[test]
fn neon_is_in_use_on_arm() {
    assert!(fearless_simd::Level::new().as_neon().is_some());
}
