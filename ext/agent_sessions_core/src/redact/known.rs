//! Finds secrets that are already known, where no rule would recognise them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Included, Unbounded};

use aho_corasick::{AhoCorasick, Input, MatchKind};

use super::Span;
use super::placeholders::Label;
use crate::Error;
use crate::redact::detect::{Decoded, TELLING_START, UNMISTAKABLE, wrapped};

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
        let text = decoded.bytes();
        let mut position = 0;
        while let Some(head) = self.heads.find(Input::new(text).range(position..)) {
            position = head.end();
            let exact = self.spellings.get_key_value(decoded.slice(head.range()));
            let exact = exact.map(|(secret, &label)| (head.len(), secret.as_slice(), label));
            if let Some((length, secret, label)) = self.longest_start(decoded.slice(head.start()..text.len())).or(exact)
            {
                position = end_of_wrapping(text, head.start() + length, secret.get(length..).unwrap_or_default());
                spans.push(Span::new(decoded.source_range(head.start()..position), label));
            }
        }
    }

    /// The secret that shares the longest start with `text` is next to it in sorted order.
    fn longest_start(&self, text: &[u8]) -> Option<(usize, &[u8], Label)> {
        let above = self.spellings.range::<[u8], _>((Excluded(text), Unbounded)).next();
        let below = self.spellings.range::<[u8], _>((Unbounded, Included(text))).next_back();
        // Of two that share as much, the last is taken: the longer, which may go on over a line break.
        let neighbours = below.into_iter().chain(above);
        let starts = neighbours.map(|(secret, &label)| (shared_length(secret, text), secret.as_slice(), label));
        starts.filter(|&(length, ..)| length >= TELLING_START).max_by_key(|&(length, ..)| length)
    }
}

/// Where a secret ends whose `rest` may be on the lines after `end`.
fn end_of_wrapping(text: &[u8], mut end: usize, mut rest: &[u8]) -> usize {
    while let Some(starts) = wrapped::next_line(text, end) {
        let pieces = starts.map(|start| (shared_length(rest, text.get(start..).unwrap_or_default()), start));
        let (length, start) = pieces[0].max(pieces[1]);
        if length == 0 || length < rest.len().min(UNMISTAKABLE) {
            break;
        }
        (end, rest) = (start + length, rest.get(length..).unwrap_or_default());
    }
    end
}

fn shared_length(secret: &[u8], text: &[u8]) -> usize {
    secret.iter().zip(text).take_while(|(ours, theirs)| ours == theirs).count()
}
