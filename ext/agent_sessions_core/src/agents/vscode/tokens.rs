//! What a turn spent. The counts are in up to three places, of which only one is taken.

use std::sync::Arc;

use crate::json::Json;
use crate::model::{Basis, Billing, Key, Request, Timestamp, Usage};

/// The model that was asked for, or the one that `auto` stood for.
pub fn model(request: Json) -> Option<Arc<str>> {
    let asked = request.get("modelId").str_or_empty();
    let asked = asked.strip_prefix("copilot/").unwrap_or(&asked);
    let resolved = request.dig(&["result", "metadata", "resolvedModel"]).as_shared_str();
    resolved.filter(|_| matches!(asked, "" | "auto")).or_else(|| (!asked.is_empty()).then(|| asked.into()))
}

pub fn requests(request: Json, at: Option<Timestamp>) -> Vec<Request> {
    let (id, model, none) = (request.get("requestId").as_str(), model(request), Json::default());
    let key = |index: usize| Key::optional(id.as_ref().map(|id| ("vscode", id, index)));
    let of_model = |(index, total): (usize, Json)| {
        let [name, input, cached, output] = total.pick(["model", "inputTokens", "cachedTokens", "outputTokens"]);
        let usage = Usage::from_json([input, output, cached, none, none]).recorded()?.without_cache_in_input();
        let whole = Request::new(key(index), at, name.as_shared_str().or_else(|| model.clone()), usage);
        Some(Request { billing: Billing::of(Basis::SeveralCalls), ..whole })
    };
    let totals = Vec::from_iter(request.get("modelTotals").items().enumerate().filter_map(of_model));
    if !totals.is_empty() {
        return totals;
    }
    // Only the turn's own `completionTokens` covers all its rounds. The others are of the last round.
    let [metadata, reported] = request.get("result").pick(["metadata", "usage"]);
    let input = request.get("promptTokens").or(metadata.get("promptTokens")).or(reported.get("promptTokens"));
    let output = request.get("completionTokens").or(reported.get("completionTokens")).or(metadata.get("outputTokens"));
    let usage = Usage::from_json([input, output, none, none, none]).recorded();
    Vec::from_iter(usage.map(|usage| Request::new(key(0), at, model, usage)))
}
