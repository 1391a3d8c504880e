//! Token counts: a record per request where there are any, else the totals written at shutdown, else (after a kill)
//! the rows of the index, else the output counts of the replies.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;

use super::index::IndexedRequest;
use crate::json::Json;
use crate::model::{Basis, Billing, Count, Key, Ownership, Request, Timestamp, Usage};
use crate::read::FactSink;
use crate::source::line_filter::Keywords;
use crate::source::records::RecordPosition;

pub static KEYWORDS: Keywords = Keywords::new(
    "outputTokens|compactionTokensUsed|session.usage_record|session.start|session.resume|\
     session.shutdown|session.model_change|session.context_changed",
);
const HOUR_SECONDS: i64 = 3600;

pub enum TokenEvent {
    Record(Request),
    Compaction(Request),
    Reply(Request),
    Shutdown {
        /// One for each model.
        totals: Vec<Request>,
        /// The event has the keys that only running totals have.
        marked_running: bool,
    },
    NewRun(Option<Timestamp>),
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
        let with_own_model = |counts: Json| {
            let one_hour_writes =
                if counts.get("cacheTtlSeconds").integer() >= Some(HOUR_SECONDS) { u32::MAX } else { 0 };
            let billing = Billing { one_hour_writes, ..Billing::default() };
            Some(Request { billing, ..request(counts, counts.get("model").as_shared_str())? })
        };
        match kind {
            "session.usage_record" => with_own_model(data.get("usage")).map(Self::Record),
            "session.compaction_complete" => with_own_model(data.get("compactionTokensUsed")).map(Self::Compaction),
            "assistant.message" if data.get("outputTokens").exists() => with_own_model(data).map(Self::Reply),
            "session.start" | "session.resume" => Some(Self::NewRun(at)),
            "session.shutdown" => {
                let models = data
                    .get("modelMetrics")
                    .members()
                    .filter_map(|(model, metrics)| request(metrics.get("usage"), model.as_shared_str()))
                    .map(|total| Request { billing: Billing::of(Basis::SeveralCalls), ..total });
                let marks = data.pick(["accountingSnapshot", "usageAccountingWatermarks"]);
                Some(Self::Shutdown { totals: models.collect(), marked_running: marks.into_iter().any(Json::exists) })
            }
            _ => None,
        }
    }
}

type ByModel = HashMap<Option<Arc<str>>, Usage>;

#[derive(Default)]
pub struct TokenCounter {
    /// The git branch that the log has come to, if branches are wanted.
    pub branch: Option<Arc<str>>,
    /// The lines before this are a copy of the parent's.
    own_from: RecordPosition,
    /// Totals and replies cannot be split by agent, so they go to the main one.
    subagent: bool,
    /// The index's rows for this run and the later ones.
    indexed: VecDeque<IndexedRequest>,
    run_has_records: bool,
    run_has_totals: bool,
    has_records: bool,
    /// The replies that no totals have covered yet.
    replies: Vec<Request>,
    /// What has been counted for each model, subagents included.
    counted: ByModel,
    last_totals: ByModel,
    totals_were_running: bool,
}

impl TokenCounter {
    pub fn new(own_from: RecordPosition, subagent: bool, indexed: &[IndexedRequest]) -> Self {
        Self { own_from, subagent, indexed: indexed.iter().cloned().collect(), ..Self::default() }
    }

    /// `own` is whether the event is of the agent being read.
    pub fn take(&mut self, count: TokenEvent, own: bool, model: Option<&Arc<str>>, out: &mut FactSink) {
        let ownership = Ownership::copy_if(out.record < self.own_from);
        let branch = self.branch.clone();
        let complete = |request: Request| Request {
            ownership,
            branch: branch.clone(),
            model: request.model.or_else(|| model.cloned()),
            ..request
        };
        match count {
            TokenEvent::Record(request) => {
                (self.run_has_records, self.has_records) = (true, true);
                self.count(complete(request), own, out);
            }
            TokenEvent::Compaction(request) if own => out.request(complete(request)),
            TokenEvent::Reply(request) => self.replies.push(complete(request)),
            TokenEvent::Shutdown { totals, marked_running } if !totals.is_empty() => {
                self.shut_down(totals.into_iter().map(complete).collect(), marked_running, out)
            }
            TokenEvent::NewRun(at) => self.end_run(at, out),
            TokenEvent::Compaction(_) | TokenEvent::Shutdown { .. } => {}
        }
    }

    /// Ends the run before `next`, which is when the next one began.
    pub fn end_run(&mut self, next: Option<Timestamp>, out: &mut FactSink) {
        let is_later =
            |row: &IndexedRequest| next.zip(row.request.at).is_some_and(|(next, at)| at.seconds >= next.seconds);
        let in_run = self.indexed.iter().position(is_later).unwrap_or(self.indexed.len());
        let later = self.indexed.split_off(in_run);
        let replies = std::mem::take(&mut self.replies);
        if !self.run_has_records {
            self.count_replies(replies, out);
        }
        let unmatched = std::mem::replace(&mut self.indexed, later);
        if !self.run_has_records && !self.run_has_totals {
            // A compaction is counted from its own event.
            let rows = unmatched.into_iter().filter(|row| !row.is_compaction);
            rows.for_each(|row| self.count(row.request, !self.subagent, out));
        }
        (self.run_has_records, self.run_has_totals) = (false, false);
    }

    fn shut_down(&mut self, totals: Vec<Request>, marked_running: bool, out: &mut FactSink) {
        let mut replies = std::mem::take(&mut self.replies);
        let latest = ByModel::from_iter(totals.iter().map(|total| (total.model.clone(), total.usage.clone())));
        // A run that made no request repeats the total, perhaps under other names for the models.
        let repeats = self.run_has_records || (marked_running && self.has_records && replies.is_empty());
        if !repeats {
            let before = self.already_counted(&latest, &replies, marked_running);
            // A rewind resets the totals, so the replies that they have no room for came before it.
            let mut room = output_of(latest.values()) - output_of(before.values());
            while replies.last().is_some_and(|reply| output_of([&reply.usage]) <= room) {
                room -= output_of(replies.pop().as_ref().map(|reply| &reply.usage));
            }
            self.count_replies(replies, out);
            for total in totals {
                let usage = total.usage.since(before.get(&total.model).unwrap_or(&Usage::default()));
                let is_news = usage.weight() > 0;
                self.count(Request { usage, ..total }, !self.subagent && is_news, out);
            }
            self.totals_were_running |= !before.is_empty();
        }
        (self.last_totals, self.run_has_totals) = (latest, true);
    }

    /// The part of `totals` that is from earlier runs. Versions differ in whether there is one, so the choice that
    /// best fits the output of this run's replies is taken.
    fn already_counted(&self, totals: &ByModel, replies: &[Request], marked_running: bool) -> ByModel {
        let none = ByModel::default();
        let could_be_in = |earlier: &&ByModel| {
            earlier.iter().all(|(model, usage)| totals.get(model).is_some_and(|total| total.holds(usage)))
        };
        let earlier = [&self.counted, &self.last_totals].into_iter().filter(could_be_in);
        if replies.is_empty() {
            let is_running = marked_running || self.totals_were_running || *totals == self.last_totals;
            let fallback = if marked_running { &self.counted } else { &none };
            return earlier.filter(|_| is_running).chain([fallback]).next().cloned().unwrap_or_default();
        }
        let unexplained = output_of(totals.values()) - output_of(replies.iter().map(|reply| &reply.usage));
        let best = earlier.chain([&none]).min_by_key(|earlier| unexplained.abs_diff(output_of(earlier.values())));
        best.cloned().unwrap_or_default()
    }

    /// A reply has only its output count. The index's row with the same count has the whole request.
    fn count_replies(&mut self, replies: Vec<Request>, out: &mut FactSink) {
        for reply in replies {
            let is_same = |row: &IndexedRequest| {
                !row.is_compaction && output_of([&row.request.usage]) == output_of([&reply.usage])
            };
            let row = self.indexed.iter().position(is_same).and_then(|index| self.indexed.remove(index));
            let usage = row.map_or(reply.usage, |row| row.request.usage);
            self.count(Request { usage, ..reply }, !self.subagent, out);
        }
    }

    fn count(&mut self, request: Request, own: bool, out: &mut FactSink) {
        self.counted.entry(request.model.clone()).or_default().add(&request.usage);
        if own {
            out.request(request);
        }
    }
}

/// Output as Copilot counts it, reasoning included.
fn output_of<'a>(usages: impl IntoIterator<Item = &'a Usage>) -> i128 {
    let counts = usages.into_iter().flat_map(|usage| [&usage.output, &usage.reasoning]).flatten();
    counts.map(Count::roughly).fold(0, i128::saturating_add)
}
