//! The session's totals are what it spent. Its messages say how, but a fork copies them and a compaction deletes them.

use std::sync::Arc;

use crate::json::Json;
use crate::model::{Basis, Billing, Key, Request, Usage};
use crate::read::FactSink;

/// One reply's counts.
pub struct Spent {
    pub usage: Usage,
    pub model: Option<Arc<str>>,
    /// What it added to the session's totals.
    in_totals: Usage,
}

impl Spent {
    pub fn of(item: Json) -> Option<Self> {
        let counts = item.dig(&["message", "usage"]);
        let [input, output, input_details, output_details, model] = counts.pick([
            "prompt_tokens",
            "completion_tokens",
            "prompt_tokens_details",
            "completion_tokens_details",
            "model",
        ]);
        let [cached, reads, writes] = input_details.pick(["cached_tokens", "cache_read_tokens", "cache_write_tokens"]);
        let usage = Usage::from_json([input, output, reads.or(cached), writes, output_details.get("reasoning_tokens")]);
        // Anthropic counts the cache apart from the input, and only such counts reach the totals.
        let usage = if reads.exists() || writes.exists() { usage } else { usage.without_cache_in_input() };
        Some(Self {
            usage: usage.without_reasoning_in_output().recorded()?,
            model: model.as_shared_str(),
            in_totals: Usage::from_json([input, output, reads, writes, Json::default()]),
        })
    }
}

/// Gives the session's requests, and returns how many items at the start of its history a fork copied.
pub fn read(session: Json, out: &mut FactSink) -> usize {
    let [history, totals] = session.pick(["history", "usage"]);
    let replies =
        Vec::from_iter(history.items().enumerate().filter_map(|(index, item)| Some((index, item, Spent::of(item)?))));
    let [input, output, details] = totals.pick(["promptTokens", "completionTokens", "promptTokensDetails"]);
    let [reads, writes] = details.pick(["cachedTokens", "cacheWriteTokens"]);
    // `totalCost` is left out: it is made up for a model that Continue has no price for.
    let totals = Usage::from_json([input, output, reads, writes, Json::default()]);
    let has_totals = totals.input.is_some() && !totals.is_flawed();
    let counts_cache = reads.is_nonzero() || writes.is_nonzero();
    if totals.is_flawed() {
        out.request(Request::new(Key::None, None, None, Usage { lost_a_figure: true, ..Usage::default() }));
    }

    // The session's own replies are the last ones, as many as its totals have room for. A fork copied the others.
    let (mut explained, mut first_own) = (Usage::default(), replies.len());
    for (.., reply) in replies.iter().rev() {
        let mut sum = explained.clone();
        sum.add(&reply.in_totals);
        let compared =
            if counts_cache { sum.clone() } else { Usage { cache_read: None, cache_creation: None, ..sum.clone() } };
        if has_totals && !totals.holds(&compared) {
            break;
        }
        explained = sum;
        first_own -= 1;
    }
    let (copied, own) = replies.split_at(first_own);
    for (index, item, reply) in own {
        out.at_message(*index);
        // Without totals, a fork's copy can be told only by having the same index and the same message.
        let key = Key::optional((!has_totals).then(|| (index, item.get("message").generate())));
        out.request(Request::new(key, None, reply.model.clone(), reply.usage.clone()));
    }
    // Subagents, summaries and deleted turns. Nothing names their model.
    let rest = totals.since(&explained);
    if has_totals && rest.weight() > 0 {
        let model = replies.iter().rev().find_map(|(.., reply)| reply.model.clone());
        out.request(Request {
            billing: Billing::of(Basis::SeveralCalls),
            ..Request::new(Key::None, None, model, rest)
        });
    }
    copied.last().map_or(0, |(index, ..)| index + 1)
}
