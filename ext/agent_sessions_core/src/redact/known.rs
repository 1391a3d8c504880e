//! Finds secrets that are already known, where no rule would recognise them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Included, Unbounded};

use aho_corasick::{AhoCorasick, MatchKind};

use super::Span;
use super::placeholders::Label;
use crate::Error;
use crate::redact::detect::{Decoded, TELLING_START, UNMISTAKABLE};

#[derive(Default)]
pub struct Spellings(BTreeMap<Vec<u8>, Label>);

impl Spellings {
    pub fn add(&mut self, spellings: Vec<Vec<u8>>, label: Label) {
        for spelling in spellings.into_iter().filter(|spelling| spelling.len() >= UNMISTAKABLE) {
            self.0.entry(spelling).or_insert(label);
        }
    }

    pub fn compile(&self) -> Result<Known, Error> {
        let heads: BTreeSet<&[u8]> =
            self.0.keys().map(|secret| secret.get(..TELLING_START).unwrap_or(secret)).collect();
        let heads = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&heads);
        let heads = heads.map_err(|error| Error::CannotRedact(format!("it has too many secrets ({error})")))?;
        Ok(Known { heads, spellings: self.0.clone() })
    }
}

pub struct Known {
    heads: AhoCorasick,
    spellings: BTreeMap<Vec<u8>, Label>,
}

impl Known {
    pub fn find(&self, decoded: &Decoded, spans: &mut Vec<Span>) {
        if self.spellings.is_empty() {
            return;
        }
        for head in self.heads.find_iter(decoded.bytes()) {
            let rest = decoded.slice(head.start()..decoded.bytes().len());
            let exact = self.spellings.get(decoded.slice(head.range())).map(|&label| (head.len(), label));
            if let Some((length, label)) = self.longest_start(rest).or(exact) {
                spans.push(Span::new(decoded.source_range(head.start()..head.start() + length), label));
            }
        }
    }

    /// The secret that shares the longest start with `text` is next to it in sorted order.
    fn longest_start(&self, text: &[u8]) -> Option<(usize, Label)> {
        let above = self.spellings.range::<[u8], _>((Excluded(text), Unbounded)).next();
        let below = self.spellings.range::<[u8], _>((Unbounded, Included(text))).next_back();
        let shared = |secret: &[u8]| secret.iter().zip(text).take_while(|(ours, theirs)| ours == theirs).count();
        let neighbours = above.into_iter().chain(below).map(|(secret, &label)| (shared(secret), label));
        neighbours.filter(|&(length, _)| length >= TELLING_START).max_by_key(|&(length, _)| length)
    }
}
