//! What a response's `usage` says about its price, and the searches of the WebSearch tool, which are not in it.

use std::path::Path;

use foldhash::HashMap;

use crate::json::Json;
use crate::model::{Basis, Billing, Key, Request, Tier, Usage};
use crate::read::FactSink;
use crate::source::line_filter::{Keywords, LineFilter};
use crate::source::scan;
use crate::{Cancelled, Context};

static SEARCH_RESULTS: Keywords = Keywords::new("searchCount");

/// The billing of a response or of one of its `iterations`, and those iterations.
#[inline]
pub fn of(usage: Json) -> (Billing, Json) {
    let [writes, tools, speed, tier, iterations] =
        usage.pick(["cache_creation", "server_tool_use", "speed", "service_tier", "iterations"]);
    let one_hour = |writes: Json| writes.get("ephemeral_1h_input_tokens").count_up_to(u32::MAX);
    // The response's own split of its cache writes may be that of one iteration only.
    let (mut calls, mut one_hour_in_calls) = (0, 0u32);
    for call in iterations.items().filter(|step| step.get("type").equals("message")) {
        calls += 1;
        one_hour_in_calls = one_hour_in_calls.saturating_add(one_hour(call.get("cache_creation")));
    }
    let billing = Billing {
        one_hour_writes: one_hour(writes).max(one_hour_in_calls),
        web_searches: tools.get("web_search_requests").count_up_to(u16::MAX),
        tier: if speed.equals("fast") { Tier::Fast } else { Tier::named(&tier.str_or_empty()) },
        basis: if calls > 1 { Basis::SeveralCalls } else { Basis::OneCall },
    };
    (billing, iterations)
}

/// The ids of the WebSearch calls in a reply.
#[inline]
pub fn search_calls(content: Json) -> Vec<String> {
    let calls = content.items().filter(|block| block.get("name").equals("WebSearch"));
    calls.filter_map(|call| call.get("id").as_string()).collect()
}

/// Adds a request for the searches that each of `calls` made. Few logs have any, so only those are looked through.
pub fn count_searches(
    cx: &Context,
    path: &Path,
    calls: &HashMap<String, Request>,
    out: &mut FactSink,
) -> Result<(), Cancelled> {
    if calls.is_empty() {
        return Ok(());
    }
    scan::each(cx, path, &LineFilter::of(&SEARCH_RESULTS), |_, row| {
        let web_searches = row.dig(&["toolUseResult", "searchCount"]).count_up_to(u16::MAX);
        let mut ids = row.dig(&["message", "content"]).items().filter_map(|block| block.get("tool_use_id").as_str());
        if let Some((id, call)) = ids.find_map(|id| calls.get_key_value(&*id)).filter(|_| web_searches > 0) {
            let billing = Billing { web_searches, ..Billing::default() };
            out.request(Request { key: Key::id(("searches", id)), usage: Usage::default(), billing, ..call.clone() });
        }
    })
}
