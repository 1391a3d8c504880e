//! Token counts: a record per request where there are any, else the totals written at shutdown,
//! else (after a kill, in old versions) the output counts of the replies.

use std::sync::Arc;

use foldhash::HashMap;

use crate::json::Json;
use crate::model::{Key, Ownership, Request, Timestamp, Usage};
use crate::read::FactSink;

use crate::source::line_filter::Keywords;
use crate::source::records::RecordPosition;

pub static KEYWORDS: Keywords = Keywords::new(
    "outputTokens|compactionTokensUsed|session.usage_record|session.start|session.resume|\
     session.shutdown|session.model_change",
);

pub enum TokenEvent {
    Record(Request),
    Compaction(Request),
    Reply(Request),
    /// A request for each model, and whether they count from the session's start or only this run's.
    Shutdown(Vec<Request>, bool),
    NewRun,
}

/// The input count holds the cached tokens, and the output count the reasoning.
fn usage(counts: Json) -> Option<Usage> {
    let current = Usage::under_keys(
        counts,
        ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens", "reasoningTokens"],
    )
    .recorded();
    let usage = current.or_else(|| {
        Usage::under_keys(counts, ["input", "output", "cachedInput", "cacheWrite", "reasoning"]).recorded()
    })?;
    Some(usage.without_cache_in_input().without_reasoning_in_output())
}

impl TokenEvent {
    /// Copies keep their events' ids.
    pub fn of(kind: &str, data: Json, id: Json, at: Option<Timestamp>) -> Option<Self> {
        let request = |counts: Json, model: Option<Arc<str>>| {
            Some(Request::new(
                Key::optional(id.as_str().map(|id| (id, at.map(Timestamp::millis), model.clone()))),
                at,
                model,
                usage(counts)?,
            ))
        };
        let with_own_model = |counts: Json| request(counts, counts.get("model").as_shared_str());
        match kind {
            "session.usage_record" => with_own_model(data.get("usage")).map(Self::Record),
            "session.compaction_complete" => with_own_model(data.get("compactionTokensUsed")).map(Self::Compaction),
            "assistant.message" if data.get("outputTokens").exists() => with_own_model(data).map(Self::Reply),
            "session.start" | "session.resume" => Some(Self::NewRun),
            "session.shutdown" => {
                let models = data
                    .get("modelMetrics")
                    .members()
                    .filter_map(|(model, metrics)| request(metrics.get("usage"), model.as_shared_str()));
                Some(Self::Shutdown(
                    models.collect(),
                    data.pick(["accountingSnapshot", "usageAccountingWatermarks"]).iter().any(|key| key.exists()),
                ))
            }
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct TokenCounter {
    /// The lines before this are a copy of the parent's.
    pub own_from: RecordPosition,
    /// Totals and replies cannot be split by agent, so they go to the main one.
    pub subagent: bool,
    run_has_records: bool,
    has_records: bool,
    replies: Vec<Request>,
    /// What has been counted for each model, subagents included.
    counted: HashMap<Option<Arc<str>>, Usage>,
}

impl TokenCounter {
    /// `own` is whether the event is of the agent being read.
    pub fn take(&mut self, count: TokenEvent, own: bool, model: Option<&Arc<str>>, out: &mut FactSink) {
        let ownership = Ownership::copy_if(out.record < self.own_from);
        let complete =
            |request: Request| Request { ownership, model: request.model.or_else(|| model.cloned()), ..request };
        match count {
            TokenEvent::Record(request) => {
                (self.run_has_records, self.has_records) = (true, true);
                self.count(complete(request), own, out);
            }
            TokenEvent::Compaction(request) if own => out.request(complete(request)),
            TokenEvent::Reply(request) => self.replies.push(complete(request)),
            TokenEvent::Shutdown(models, cumulative) => {
                // A run that made no request repeats the total, perhaps under other names for the models.
                let repeats = self.run_has_records || (cumulative && self.has_records && self.replies.is_empty());
                if !models.is_empty() {
                    self.replies.clear();
                }
                for total in models.into_iter().filter(|_| !repeats) {
                    let before = self.counted.get(&total.model).filter(|_| cumulative).cloned().unwrap_or_default();
                    let request = complete(Request { usage: total.usage.since(&before), ..total });
                    self.count(request.clone(), !self.subagent && request.usage.weight() > 0, out);
                }
            }
            TokenEvent::NewRun => self.end_run(out),
            TokenEvent::Compaction(_) => {}
        }
    }

    pub fn end_run(&mut self, out: &mut FactSink) {
        let replies = std::mem::take(&mut self.replies);
        if !std::mem::take(&mut self.run_has_records) {
            replies.into_iter().for_each(|reply| self.count(reply, !self.subagent, out));
        }
    }

    fn count(&mut self, request: Request, own: bool, out: &mut FactSink) {
        self.counted.entry(request.model.clone()).or_default().add(&request.usage);
        if own {
            out.request(request);
        }
    }
}
