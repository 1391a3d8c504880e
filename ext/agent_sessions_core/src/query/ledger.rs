//! Counting each request once. The outcome does not depend on the order in which rows arrive.

use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};

use crate::model::{Billing, Count, Fact, Key, Ownership, Request, Usage};

const ABSENT: u32 = u32::MAX;
const USUAL_BYTES_PER_REQUEST: u64 = 4096;
const MAX_ROOM: u64 = 1 << 19;
const LINES_IN_CACHE: usize = 8192;

/// Usage in a quarter of the space, since a ledger can hold millions.
#[derive(Debug, Clone)]
enum Packed {
    Small([u32; 5]),
    Large(Box<Usage>),
}

impl Packed {
    #[inline]
    fn new(usage: &Usage) -> Self {
        let mut small = [ABSENT; 5];
        for (packed, count) in small.iter_mut().zip(usage.counts()) {
            match count {
                None => {}
                Some(Count::Small(count)) if (0..ABSENT.into()).contains(count) => *packed = *count as u32,
                Some(_) => return Self::Large(Box::new(usage.clone())),
            }
        }
        if usage.cost.is_none() { Self::Small(small) } else { Self::Large(Box::new(usage.clone())) }
    }

    /// Of two rows of one request, the later is the greater. A fork may copy the counts and set the cost to nothing.
    fn progress(&self) -> (i128, f64) {
        match self {
            Self::Small(counts) => (present(*counts).into_iter().map(i128::from).sum(), 0.0),
            Self::Large(usage) => (usage.weight(), usage.cost.map_or(0.0, |cost| cost.amount())),
        }
    }

    fn usage(&self) -> Usage {
        match self {
            Self::Small(counts) => {
                Usage::from_counts(counts.map(|count| (count != ABSENT).then_some(Count::Small(count.into()))))
            }
            Self::Large(usage) => (**usage).clone(),
        }
    }
}

fn present(counts: [u32; 5]) -> [u32; 5] {
    counts.map(|count| if count == ABSENT { 0 } else { count })
}

/// The sum of some lines' usage. Most are added as plain numbers.
#[derive(Default)]
pub struct UsageSum {
    small: [Option<i64>; 5],
    large: Usage,
}

impl UsageSum {
    #[inline]
    pub fn add(&mut self, line: &Line) {
        match &line.usage {
            Packed::Large(usage) => self.large.add(usage),
            Packed::Small(counts) => {
                for (sum, count) in self.small.iter_mut().zip(counts).filter(|(_, count)| **count != ABSENT) {
                    *sum = Some(sum.unwrap_or(0) + i64::from(*count));
                }
            }
        }
    }

    pub fn total(&self) -> Usage {
        let mut total = Usage::from_counts(self.small.map(|sum| sum.map(Count::Small)));
        total.add(&self.large);
        total
    }
}

/// Which session a row is in: the index of a listed one, and 0 or the number of one of its subagents.
pub type Owner = (u32, u32);

#[derive(Debug, Clone)]
pub struct Line {
    usage: Packed,
    pub millis: i64,
    pub owner: Owner,
    pub billing: Billing,
    /// The index of its model and its branch.
    pub labels: u32,
    pub ownership: Ownership,
    /// Another log may hold the same request with an earlier time.
    pub may_be_earlier: bool,
}

impl Line {
    pub fn usage(&self) -> Usage {
        self.usage.usage()
    }

    /// The five counts, with 0 for one that is absent, and the cost that the agent wrote.
    #[inline]
    pub fn figures(&self) -> ([u128; 5], Option<f64>) {
        match &self.usage {
            Packed::Small(counts) => (present(*counts).map(u128::from), None),
            Packed::Large(usage) => {
                let size = |count: &Option<Count>| count.as_ref().map_or(0, |count| count.roughly().max(0) as u128);
                (usage.counts().map(size), usage.cost.map(|cost| cost.amount()))
            }
        }
    }

    /// Whether it has any tokens, cost or searches.
    pub fn is_spent(&self) -> bool {
        let has_figures = match &self.usage {
            Packed::Small(counts) => counts.iter().any(|count| !matches!(*count, 0 | ABSENT)),
            Packed::Large(usage) => usage.weight() != 0 || usage.cost.is_some_and(|cost| cost.amount() != 0.0),
        };
        has_figures || self.billing.web_searches > 0
    }

    /// An original beats a copy. Between unmarked rows, the earlier is the original.
    fn claim(&self) -> (Ownership, i64, Owner) {
        (self.ownership, self.millis, self.owner)
    }
}

#[derive(Debug, Default)]
pub struct Ledger {
    lines: IndexMap<[u64; 2], Line, RandomState>,
    labels: IndexSet<[Option<Arc<str>>; 2], RandomState>,
    last_labels: usize,
    /// Each request in each session that holds it without counting it, and its time there.
    copies: foldhash::HashMap<(u64, Owner), i64>,
    unkeyed: u64,
    has_costs: bool,
}

impl Ledger {
    /// Has room for what logs of this size usually hold, since growing takes longer than filling.
    pub fn for_bytes(bytes: u64) -> Self {
        let room = (bytes / USUAL_BYTES_PER_REQUEST).min(MAX_ROOM) as usize;
        Self { lines: IndexMap::with_capacity_and_hasher(room, RandomState::default()), ..Self::default() }
    }

    /// Adds the requests among `facts`, and tells whether any has a count of tokens.
    pub fn add_all(&mut self, facts: &[Fact], millis: impl Fn(&Request) -> i64, owner: Owner) -> bool {
        let requests =
            || facts.iter().filter_map(|fact| if let Fact::Request(request) = fact { Some(request) } else { None });
        // A large table is not in the cache. In a loop that does nothing else, the misses overlap.
        for request in requests().take_while(|_| self.lines.capacity() > LINES_IN_CACHE) {
            if let Key::Id(key) = request.key {
                std::hint::black_box(self.lines.contains_key(&split(key)));
            }
        }
        requests().for_each(|request| self.add(request, millis(request), owner));
        requests().any(|request| request.usage.counts().iter().any(|count| count.is_some()))
    }

    fn add(&mut self, request: &Request, millis: i64, owner: Owner) {
        let is_the_same = |[model, branch]: &[_; 2]| *model == request.model && *branch == request.branch;
        if !self.labels.get_index(self.last_labels).is_some_and(is_the_same) {
            self.last_labels = self.labels.insert_full([request.model.clone(), request.branch.clone()]).0;
        }
        self.has_costs |= request.usage.cost.is_some();
        let line = Line {
            usage: Packed::new(&request.usage),
            millis,
            owner,
            billing: request.billing,
            labels: self.last_labels as u32,
            ownership: request.ownership,
            may_be_earlier: request.key != Key::None && (request.ownership == Ownership::Copy || request.at.is_none()),
        };
        let is_taken = |key| self.lines.get(&split(key)).is_some_and(|known| known.ownership == Ownership::Own);
        let key = match request.key {
            Key::Likeness(key) if line.ownership == Ownership::Own && is_taken(key) => self.fresh_key(),
            Key::Id(key) | Key::Likeness(key) => split(key),
            Key::None => self.fresh_key(),
        };
        if line.ownership == Ownership::CountedElsewhere {
            return self.note_copy(key, &line);
        }
        match self.lines.entry(key) {
            indexmap::map::Entry::Vacant(free) => drop(free.insert(line)),
            indexmap::map::Entry::Occupied(mut known) => {
                merge(known.get_mut(), line).into_iter().for_each(|loser| self.note_copy(key, &loser))
            }
        }
    }

    fn note_copy(&mut self, key: [u64; 2], copy: &Line) {
        let millis = self.copies.entry((key[0], copy.owner)).or_insert(copy.millis);
        *millis = copy.millis.min(*millis);
    }

    fn fresh_key(&mut self) -> [u64; 2] {
        self.unkeyed += 1;
        [self.unkeyed, u64::MAX]
    }

    pub fn model(&self, line: &Line) -> Option<&Arc<str>> {
        self.labels.get_index(line.labels as usize)?[0].as_ref()
    }

    pub fn branch(&self, line: &Line) -> Option<&Arc<str>> {
        self.labels.get_index(line.labels as usize)?[1].as_ref()
    }

    /// In the order in which each request first appeared.
    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.lines.values()
    }

    pub fn line(&self, index: usize) -> Option<&Line> {
        self.lines.get_index(index).map(|(_, line)| line)
    }

    /// Fixes the order of the lines, so that sums of costs do not depend on which thread came first.
    pub fn sort_by_owner(&mut self) {
        if self.has_costs {
            self.lines.sort_by(|_, a, _, b| (a.owner, a.millis).cmp(&(b.owner, b.millis)));
        }
    }

    /// The session and the time of each copy.
    pub fn copies(&self) -> impl Iterator<Item = (Owner, i64)> {
        self.copies.iter().map(|((_, owner), millis)| (*owner, *millis))
    }
}

/// A `u128` would pad each line to its own alignment.
fn split(key: u128) -> [u64; 2] {
    [key as u64, (key >> 64) as u64]
}

/// Keeps the better claim and the final count. Returns the other row, if it is from another session.
fn merge(known: &mut Line, mut line: Line) -> Option<Line> {
    let is_final = line.usage.progress() >= known.usage.progress();
    let larger = if is_final { line.usage.clone() } else { known.usage.clone() };
    if line.claim() < known.claim() {
        std::mem::swap(known, &mut line);
    }
    (known.usage, known.billing) = (larger, known.billing.merged(line.billing));
    (line.owner != known.owner).then_some(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(key: Key, output: i64, ownership: Ownership) -> Request {
        Request {
            ownership,
            ..Request::new(key, None, None, Usage { output: Some(Count::Small(output)), ..Usage::default() })
        }
    }

    fn counted(rows: &[(Request, i64, Owner)]) -> Vec<(i128, i64, Owner)> {
        let mut ledger = Ledger::default();
        rows.iter().for_each(|(request, millis, owner)| ledger.add(request, *millis, *owner));
        ledger.lines().map(|line| (line.usage().weight(), line.millis, line.owner)).collect()
    }

    #[test]
    fn the_original_wins_with_its_final_count_in_any_order() {
        let mut rows = [
            (row(Key::Id(1), 1, Ownership::Own), 20, (5, 0)),
            (row(Key::Id(1), 90, Ownership::Own), 21, (5, 0)),
            (row(Key::Id(1), 90, Ownership::Copy), 10, (1, 0)),
            (row(Key::Id(1), 0, Ownership::Own), 99, (0, 0)),
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50 {
            random.shuffle(&mut rows);
            assert_eq!(counted(&rows), [(90, 20, (5, 0))]);
        }
    }

    #[test]
    fn originals_that_are_alike_both_count_and_their_copy_does_not() {
        let rows = [Ownership::Copy, Ownership::Own, Ownership::Own]
            .map(|ownership| (row(Key::Likeness(1), 7, ownership), 0, (0, 0)));
        assert_eq!(counted(&rows).len(), 2);
    }
}
