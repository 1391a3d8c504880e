//! The token counts on one row of a rollout.

use crate::json::Json;
use crate::model::{Count, Usage, fingerprint};
use crate::source::line_filter::Keywords;

/// The rows with counts, and those that say whose they are, for which model, at which tier and with which searches.
pub static KEYWORDS: Keywords =
    Keywords::new("token_count|token_usage_record|turn_context|session_meta||thread_settings_applied|web_search_call");

/// The counts of one row.
#[derive(Debug)]
pub struct TokenCounts {
    pub total: Option<Usage>,
    pub last: Option<Usage>,
}

fn usage(counts: Json) -> Option<Usage> {
    Usage::under_keys(
        counts,
        ["input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens", "reasoning_output_tokens"],
    )
    .recorded()
}

/// A count that was left out is taken for 0, as later versions write it.
pub fn sizes(usage: Option<&Usage>) -> [i64; 5] {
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

impl TokenCounts {
    /// From the payload of a `token_count` event.
    pub fn in_event(payload: Json) -> Option<Self> {
        let [kind, info] = payload.pick(["type", "info"]);
        Self::new(info.pick(["total_token_usage", "last_token_usage"])).filter(|_| kind.equals("token_count"))
    }

    /// From the payload of a `token_usage_record`.
    pub fn in_record(payload: Json) -> Option<Self> {
        Self::new(payload.pick(["thread_token_usage", "usage"]))
    }

    #[inline(always)]
    fn new([total, last]: [Json; 2]) -> Option<Self> {
        let (total, mut last) = (usage(total), usage(last));
        if let (Some(total), Some(last)) = (&total, &mut last) {
            last.lost_a_figure |= total.lost_a_figure;
        }
        (total.is_some() || last.is_some()).then_some(Self { total, last })
    }

    pub fn total_fingerprint(&self) -> u128 {
        fingerprint(sizes(self.total.as_ref()))
    }
}
