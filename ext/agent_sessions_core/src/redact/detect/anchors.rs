//! Finds a few hundred short literals in one pass.
//!
//! There are too many for the vector searchers of `aho-corasick`, and its automaton has to wait
//! for each byte's state before it can look up the next. Hashing every three bytes has no such
//! chain, and takes about half the time. Each literal is filed under its rarest three bytes, so that
//! ordinary words seldom stop the search.

use std::ops::Range;

use super::after;

const SLOT_BITS: u32 = 16;

/// Bytes by how common they are in prose, code and JSON, the commonest first.
const COMMON_BYTES: &[u8] = b" etaoinsr\"cldpum_h:fg,.-/0123456789bywvk=x";

pub struct Anchors<T> {
    /// For each hash, an index into `groups`. The first group is empty.
    slots: Vec<u16>,
    groups: Vec<Vec<Anchor<T>>>,
}

struct Anchor<T> {
    literal: String,
    /// Where in the literal its three hashed bytes are.
    offset: usize,
    value: T,
}

impl<T: Copy> Anchors<T> {
    /// Takes literals of at least three bytes, each with a value to report.
    pub fn new(literals: impl IntoIterator<Item = (String, T)>) -> Self {
        let mut anchors = Self { slots: vec![0; 1 << SLOT_BITS], groups: vec![Vec::new()] };
        for (literal, value) in literals {
            let rarest = literal.as_bytes().windows(3).enumerate().max_by_key(|(_, bytes)| rarity(bytes));
            let Some((offset, &[first, second, third])) = rarest else { panic!("the anchor {literal:?} is too short") };
            anchors.insert(hash([first, second, third, 0]), Anchor { literal, offset, value });
        }
        anchors
    }

    fn insert(&mut self, hash: usize, anchor: Anchor<T>) {
        if self.slots[hash] == 0 {
            self.slots[hash] = self.groups.len() as u16;
            self.groups.push(Vec::new());
        }
        self.groups[usize::from(self.slots[hash])].push(anchor);
    }

    /// Reports every literal in `text`. Those that overlap may come in any order.
    pub fn each(&self, text: &[u8], mut report: impl FnMut(T, Range<usize>)) {
        let mut check = |at: usize, group: &[Anchor<T>]| {
            for Anchor { literal, offset, value } in group {
                if let Some(start) = at.checked_sub(*offset)
                    && text.get(start) == literal.as_bytes().first()
                    && after(text, start).starts_with(literal.as_bytes())
                {
                    report(*value, start..start + literal.len());
                }
            }
        };
        let mut position = 0;
        while let Some((offset, group)) = self.next_group(after(text, position)) {
            check(position + offset, group);
            position += offset + 1;
        }
        // The search reads four bytes at a time, which leaves out the last three.
        if let &[.., first, second, third] = text
            && let Some((_, group)) = self.next_group(&[first, second, third, 0])
        {
            check(text.len() - 3, group);
        }
    }

    fn next_group(&self, text: &[u8]) -> Option<(usize, &[Anchor<T>])> {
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

fn rarity(bytes: &[u8]) -> usize {
    bytes.iter().map(|&byte| memchr::memchr(byte, COMMON_BYTES).unwrap_or(COMMON_BYTES.len())).sum()
}

/// Of the first three bytes: the shift in the multiplier drops the fourth.
#[inline]
fn hash(bytes: [u8; 4]) -> usize {
    (u32::from_le_bytes(bytes).wrapping_mul(0x009e_3779 << 8) >> (32 - SLOT_BITS)) as usize
}
