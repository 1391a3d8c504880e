//! Telling a compaction's copies from what was said.
//!
//! Hermes keeps the old rows, and adds copies of the first few, the summary, and copies of the last few. A copy has a
//! new id and no mark. It keeps its time or gets that of the summary, and a tool's input and output may be shortened.

use foldhash::HashSet;

use super::messages::{self, Shown};
use crate::json::Json;
use crate::model::fingerprint;

/// Rows that are written together get times that are a microsecond apart.
const SAME_WRITE_SECONDS: f64 = 0.005;

/// What is compared of a row.
pub struct Outline {
    /// All that a copy is sure to keep. `None` for a summary that is joined to no message.
    likeness: Option<u128>,
    summary: Option<u128>,
    at: Option<f64>,
    is_compacted: bool,
}

impl Outline {
    pub fn new(row: Json, at: Option<f64>, is_compacted: bool) -> Self {
        let [role, answered, calls] = row.pick(["role", "tool_call_id", "tool_calls"]);
        let calls = Vec::from_iter(calls.items().map(|call| call.get("id").source()));
        let text = if answered.is_nil() { messages::plain_text(row) } else { String::new() };
        let (summary, own) =
            messages::split_summary(&text).map_or((None, &*text), |(summary, own)| (Some(summary), own));
        let is_message = summary.is_none() || !own.is_empty() || !calls.is_empty();
        let likeness = is_message.then(|| fingerprint((role.source(), own.trim(), answered.source(), calls)));
        Self { likeness, summary: summary.map(fingerprint), at, is_compacted }
    }

    fn identity(&self) -> Option<(Option<u128>, Option<u128>, u64)> {
        Some((self.likeness, self.summary, self.at?.to_bits()))
    }
}

/// How much of each row is new.
pub fn find_copies(rows: &[Outline]) -> Vec<Shown> {
    let mut seen = HashSet::default();
    let by_time =
        |row: &Outline| if row.identity().is_some_and(|it| !seen.insert(it)) { Shown::Nothing } else { Shown::Whole };
    let mut shown = Vec::from_iter(rows.iter().map(by_time));
    // Where the rows begin that the model saw until the next compaction.
    let mut start = 0;
    for (index, row) in rows.iter().enumerate() {
        if row.summary.is_none() || shown[index] == Shown::Nothing {
            continue;
        }
        let before = &rows[start..index];
        let head = head_length(before, row);
        let context = &before[..before.len() - head];
        let first = if row.likeness.is_some() { index } else { index + 1 };
        let tail = tail_length(context, &rows[first..], row);
        shown[index - head..index].fill(Shown::Nothing);
        shown[first..first + tail].fill(Shown::Nothing);
        // The summary itself is new, even if it was joined to a copy.
        shown[index] = if first == index && tail > 0 { Shown::OnlySummary } else { Shown::Whole };
        start = index - head;
    }
    shown
}

/// How many of the rows before a summary are copies of the first ones.
fn head_length(before: &[Outline], summary: &Outline) -> usize {
    // The rows that the last compaction wrote are the first that are still in use.
    if !summary.is_compacted && before.first().is_some_and(|row| row.is_compacted) {
        return before.iter().rev().take_while(|row| !row.is_compacted).count();
    }
    let (first, second) = before.split_at(before.len() / 2);
    overlap(second, first)
}

/// How many of the rows from a summary on are copies of the last ones.
fn tail_length(context: &[Outline], after: &[Outline], summary: &Outline) -> usize {
    let after = &after[..after.len().min(context.len())];
    let exact = overlap(context, after);
    if exact > 0 {
        return exact;
    }
    // Hermes may have dropped or mended a row in memory, so that the ends do not meet. Then the times decide.
    let known = HashSet::from_iter(context.iter().map(|row| row.likeness));
    let dated = HashSet::from_iter(context.iter().filter_map(|row| Some((row.likeness, row.at?.to_bits()))));
    let is_copy = |row: &&Outline| {
        let Some(at) = row.at else { return false };
        let is_same_write = summary.at.is_some_and(|written| (at - written).abs() < SAME_WRITE_SECONDS);
        dated.contains(&(row.likeness, at.to_bits())) || (is_same_write && known.contains(&row.likeness))
    };
    after.iter().take_while(is_copy).count()
}

/// The length of the longest start of `next` that `earlier` ends with, by Knuth, Morris and Pratt's method.
fn overlap(earlier: &[Outline], next: &[Outline]) -> usize {
    let extended = |borders: &[usize], mut length: usize, row: &Outline| loop {
        if next.get(length).is_some_and(|own| own.likeness == row.likeness) {
            return length + 1;
        }
        let Some(shorter) = length.checked_sub(1) else { return 0 };
        length = borders[shorter];
    };
    let mut borders = vec![0; next.len()];
    for index in 1..next.len() {
        borders[index] = extended(&borders, borders[index - 1], &next[index]);
    }
    earlier.iter().fold(0, |length, row| extended(&borders, length, row))
}
