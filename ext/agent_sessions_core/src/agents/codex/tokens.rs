//! Token counts. Newer rollouts have a record per request; all have running totals, which repeat and are inherited.

use foldhash::HashSet;

use super::counts::{TokenCounts, sizes};
use super::lineage::Inheritance;
use crate::model::{Key, Ownership, Usage, fingerprint};

/// A request, without its time and model.
pub type CountedRequest = (Key, Usage, Ownership);

#[derive(Debug, Default)]
pub struct TokenCounter {
    /// The oldest thread of this one's line. Running totals mean something only within it.
    pub root: u128,
    total: Option<Usage>,
    record_total: Option<Usage>,
    /// Totals that a record stood for, should one come again after a revert.
    covered: HashSet<u64>,
    /// A record has come since the last new total, and the next total is that same request.
    awaits_total: bool,
    /// The last request that was counted from a total, in case its record comes second.
    counted: Option<Usage>,
}

impl TokenCounter {
    pub fn record(
        &mut self,
        counts: TokenCounts,
        thread: Option<&str>,
        response: Option<&str>,
        inherited: &Inheritance,
    ) -> Option<CountedRequest> {
        let before = std::mem::replace(&mut self.record_total, counts.total.clone());
        let gain = || Some(counts.total.clone()?.since(&before.unwrap_or_default()));
        let spent = counts.last.clone().or_else(gain)?;
        if self.counted.take().as_ref() == Some(&spent) && counts.total == self.total {
            return None;
        }
        self.awaits_total = true;
        let copied = thread.zip(inherited.thread.as_deref()).is_some_and(|(theirs, ours)| theirs != ours);
        let key = response.map_or_else(
            || self.key(&counts, inherited),
            |response| Key::id((thread.or(inherited.thread.as_deref()), response)),
        );
        Some((key, disjoint(spent), Ownership::copy_if(copied)))
    }

    /// `in_copy` is whether the row lies in the copied part of the file.
    pub fn total(&mut self, counts: TokenCounts, in_copy: bool, inherited: &Inheritance) -> Option<CountedRequest> {
        if counts.total.is_some() && counts.total == self.total {
            return None;
        }
        let before = std::mem::replace(&mut self.total, counts.total.clone());
        let gain = || Some(counts.total.clone()?.since(&before.unwrap_or_default()));
        // After a compaction or an overflow, a row has nothing but an estimate of the context.
        let spent = counts.last.clone().or_else(gain).filter(|spent| spent.weight() > 0)?;
        if std::mem::take(&mut self.awaits_total) {
            self.covered.insert(counts.total_fingerprint() as u64);
            return None;
        }
        if !self.covered.is_empty() && self.covered.contains(&(counts.total_fingerprint() as u64)) {
            return None;
        }
        let ownership = match in_copy || inherited.has_total(&counts) {
            // The source may have counted this request under its record's id, which a total does not share.
            true if inherited.source_exists || inherited.subagent => Ownership::CountedElsewhere,
            copied => Ownership::copy_if(copied),
        };
        self.counted = Some(spent.clone());
        Some((self.key(&counts, inherited), disjoint(spent), ownership))
    }

    /// Two forks start from the same total, so where the copies are known, what is left is told apart by thread.
    fn key(&self, counts: &TokenCounts, inherited: &Inheritance) -> Key {
        let scope = inherited.thread.as_deref().filter(|_| inherited.source_exists).map_or(self.root, fingerprint);
        Key::optional(counts.total.as_ref().map(|total| (scope, sizes(Some(total)), sizes(counts.last.as_ref()))))
    }
}

/// The input count holds the cached tokens, and the output count the reasoning.
fn disjoint(usage: Usage) -> Usage {
    usage.without_cache_in_input().without_reasoning_in_output()
}
