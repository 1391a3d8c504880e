//! Token counts. Newer rollouts have a record per request; all have running totals, which repeat and are inherited.

use foldhash::HashSet;

use super::lineage::Inheritance;
use crate::agents::shared::draft;
use crate::json::Json;
use crate::model::{Count, Key, Standing, Usage, fingerprint};
use crate::source::sieve::Needles;

/// The rows with counts, and those that say whose they are and for which model.
pub static NEEDLES: Needles = Needles::new("token_count|token_usage_record|turn_context|session_meta");

/// The counts of one row.
#[derive(Debug)]
pub struct Tally {
    total: Option<Usage>,
    last: Option<Usage>,
}

fn usage(counts: Json) -> Option<Usage> {
    draft::counts(
        counts,
        ["input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens", "reasoning_output_tokens"],
    )
    .recorded()
}

/// The input count holds the cached tokens, and the output count the reasoning.
fn disjoint(usage: Usage) -> Usage {
    usage.without_cache_in_input().without_reasoning_in_output()
}

/// A count that was left out is taken for 0, as later versions write it.
fn sizes(usage: Option<&Usage>) -> [i64; 5] {
    let mut sizes = [0; 5];
    for (size, count) in sizes.iter_mut().zip(usage.iter().flat_map(|usage| usage.counts())) {
        *size = match count {
            Some(Count::Small(count)) => *count,
            Some(big) => fingerprint(big) as i64,
            None => 0,
        };
    }
    sizes
}

impl Tally {
    /// From the payload of a `token_count` event.
    pub fn in_event(payload: Json) -> Option<Self> {
        let [kind, info] = payload.pick(["type", "info"]);
        Self::new(info.pick(["total_token_usage", "last_token_usage"])).filter(|_| kind.is("token_count"))
    }

    /// From the payload of a `token_usage_record`.
    pub fn in_record(payload: Json) -> Option<Self> {
        Self::new(payload.pick(["thread_token_usage", "usage"]))
    }

    #[inline(always)]
    fn new([total, last]: [Json; 2]) -> Option<Self> {
        let (total, last) = (usage(total), usage(last));
        (total.is_some() || last.is_some()).then_some(Self { total, last })
    }

    pub fn total_print(&self) -> u128 {
        fingerprint(sizes(self.total.as_ref()))
    }
}

/// A request, without its time and model.
pub type Spent = (Key, Usage, Standing);

#[derive(Debug, Default)]
pub struct Spending {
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

impl Spending {
    pub fn record(
        &mut self,
        tally: Tally,
        thread: Option<&str>,
        response: Option<&str>,
        inherited: &Inheritance,
    ) -> Option<Spent> {
        let before = std::mem::replace(&mut self.record_total, tally.total.clone());
        let gain = || Some(tally.total.clone()?.since(&before.unwrap_or_default()));
        let spent = tally.last.clone().or_else(gain)?;
        if self.counted.take().as_ref() == Some(&spent) && tally.total == self.total {
            return None;
        }
        self.awaits_total = true;
        let copied = thread.zip(inherited.thread.as_deref()).is_some_and(|(theirs, ours)| theirs != ours);
        let key = response.map_or_else(
            || self.key(&tally, inherited),
            |response| Key::id((thread.or(inherited.thread.as_deref()), response)),
        );
        Some((key, disjoint(spent), Standing::copy_if(copied)))
    }

    /// `in_copy` is whether the row lies in the copied part of the file.
    pub fn total(&mut self, tally: Tally, in_copy: bool, inherited: &Inheritance) -> Option<Spent> {
        if tally.total.is_some() && tally.total == self.total {
            return None;
        }
        let before = std::mem::replace(&mut self.total, tally.total.clone());
        let gain = || Some(tally.total.clone()?.since(&before.unwrap_or_default()));
        // After a compaction or an overflow, a row has nothing but an estimate of the context.
        let spent = tally.last.clone().or_else(gain).filter(|spent| spent.weight() > 0)?;
        if std::mem::take(&mut self.awaits_total) {
            self.covered.insert(tally.total_print() as u64);
            return None;
        }
        if !self.covered.is_empty() && self.covered.contains(&(tally.total_print() as u64)) {
            return None;
        }
        let standing =
            match in_copy || (!inherited.totals.is_empty() && inherited.totals.contains(&tally.total_print())) {
                // The source may have counted this request under its record's id, which a total does not share.
                true if inherited.source_exists || inherited.subagent => Standing::CountedElsewhere,
                copied => Standing::copy_if(copied),
            };
        self.counted = Some(spent.clone());
        Some((self.key(&tally, inherited), disjoint(spent), standing))
    }

    /// Two forks start from the same total, so where the copies are known, what is left is told apart by thread.
    fn key(&self, tally: &Tally, inherited: &Inheritance) -> Key {
        let scope = inherited.thread.as_deref().filter(|_| inherited.source_exists).map_or(self.root, fingerprint);
        Key::optional(tally.total.as_ref().map(|total| (scope, sizes(Some(total)), sizes(tally.last.as_ref()))))
    }
}
