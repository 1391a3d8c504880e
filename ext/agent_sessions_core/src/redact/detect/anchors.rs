//! Finds a few hundred short literals in one pass.
//!
//! There are too many for the vector searchers of `aho-corasick`, and its automaton has to wait
//! for each byte's state before it can look up the next. Hashing every three bytes has no such
//! chain, and takes about half the time.

use std::ops::Range;

use super::after;

const SLOT_BITS: u32 = 16;

pub struct Anchors<T> {
    /// For each hash, an index into `groups`. The first group is empty.
    slots: Vec<u16>,
    groups: Vec<Vec<(String, T)>>,
}

impl<T: Copy> Anchors<T> {
    /// Takes literals of at least three bytes, each with a value to report.
    pub fn new(literals: impl IntoIterator<Item = (String, T)>) -> Self {
        let mut anchors = Self { slots: vec![0; 1 << SLOT_BITS], groups: vec![Vec::new()] };
        for (literal, value) in literals {
            if let &[first, second, third, ..] = literal.as_bytes() {
                anchors.insert(hash([first, second, third, 0]), literal, value);
            }
        }
        anchors
    }

    fn insert(&mut self, hash: usize, literal: String, value: T) {
        if self.slots[hash] == 0 {
            self.slots[hash] = self.groups.len() as u16;
            self.groups.push(Vec::new());
        }
        self.groups[usize::from(self.slots[hash])].push((literal, value));
    }

    /// Reports every literal that starts four or more bytes before the end of `text`.
    pub fn each(&self, text: &[u8], mut report: impl FnMut(T, Range<usize>)) {
        let mut position = 0;
        while let Some((offset, group)) = self.next_group(after(text, position)) {
            let start = position + offset;
            for (literal, value) in group {
                if literal.bytes().eq(after(text, start).iter().take(literal.len()).copied()) {
                    report(*value, start..start + literal.len());
                }
            }
            position = start + 1;
        }
    }

    fn next_group(&self, text: &[u8]) -> Option<(usize, &[(String, T)])> {
        let slots: &[u16; 1 << SLOT_BITS] = self.slots.first_chunk()?;
        let slot = |window: &[u8]| window.first_chunk().map_or(0, |&bytes| slots[hash(bytes)]);
        // Testing eight positions with one branch lets the loads overlap.
        let mut skipped = 0;
        while let Some(block) = after(text, skipped).first_chunk::<11>() {
            if block.windows(4).fold(0, |any, window| any | slot(window)) != 0 {
                break;
            }
            skipped += 8;
        }
        let (offset, group) = after(text, skipped).windows(4).map(slot).enumerate().find(|&(_, group)| group != 0)?;
        Some((skipped + offset, self.groups.get(usize::from(group))?))
    }
}

/// Of the first three bytes: the shift in the multiplier drops the fourth.
fn hash(bytes: [u8; 4]) -> usize {
    (u32::from_le_bytes(bytes).wrapping_mul(0x009e_3779 << 8) >> (32 - SLOT_BITS)) as usize
}
