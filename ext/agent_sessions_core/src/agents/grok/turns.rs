//! What each prompt cost, from exactly one of three sources: `updates.jsonl`, `usage.json`, or the shared log.

use std::path::Path;
use std::sync::Arc;

use super::updates;
use crate::agents::files::BySession;
use crate::json::Json;
use crate::model::{Basis, Billing, Cost, Count, Key, Request, Session, Timestamp, Usage, Want};
use crate::read::{FactSink, LineFormat, LinePass, Pass};
use crate::source::line_filter::{Keywords, LineFilter};
use crate::source::{document, file, scan};
use crate::{Cancelled, Context};

pub const SHARED_LOG: &str = "logs/unified.jsonl";
const TICKS_PER_DOLLAR: f64 = 1e10;
const INFERENCE: &str = "shell.turn.inference_done";

static TURNS: Keywords = Keywords::new("turn_completed|subagent_");
static INFERENCES: Keywords = Keywords::new("inference_done");

/// What one prompt cost.
#[derive(Clone, Default)]
pub struct Turn {
    prompt_id: Option<String>,
    pub at: Option<Timestamp>,
    pub usage: Usage,
    by_model: Vec<(Option<Arc<str>>, Usage)>,
    /// Subagents that began and ended within the turn, whose tokens are in its figure.
    pub foreground: Vec<String>,
    /// The figure is one model call, and never holds a subagent's.
    pub single_call: bool,
}

impl Turn {
    fn of(counts: Json, prompt_id: Option<String>, at: Option<Timestamp>) -> Option<Self> {
        let by_model = counts
            .get("modelUsage")
            .members()
            .filter_map(|(model, counts)| Some((model.as_shared_str(), usage(counts)?)))
            .collect();
        Some(Self { prompt_id, at, usage: usage(counts)?, by_model, ..Self::default() })
    }

    /// One request for each model if their shares add up, else one in all.
    pub fn requests(self) -> Vec<Request> {
        let shares = Usage::sum(self.by_model.iter().map(|(_, usage)| usage));
        let adds_up = self.by_model.len() > 1
            && shares.is_some_and(|sum| {
                sum.counts() == self.usage.counts() && sum.cost.is_some() == self.usage.cost.is_some()
            });
        let main_model =
            self.by_model.iter().max_by_key(|(_, usage)| usage.weight()).and_then(|(model, _)| model.clone());
        let shares = if adds_up { self.by_model } else { vec![(main_model, self.usage)] };
        let billing = Billing::of(if self.single_call { Basis::OneCall } else { Basis::SeveralCalls });
        let request = |(index, (model, usage))| {
            let key = Key::optional(self.prompt_id.as_ref().map(|id| (id, index)));
            Request { billing, ..Request::new(key, self.at, model, usage) }
        };
        shares.into_iter().enumerate().map(request).collect()
    }
}

/// The input count holds the cached tokens, and the output count the reasoning.
fn usage(counts: Json) -> Option<Usage> {
    let usage = Usage::under_keys(
        counts,
        ["inputTokens", "outputTokens", "cachedReadTokens", "cacheCreationTokens", "reasoningTokens"],
    );
    let cost = counts.get("costUsdTicks").number().map(|ticks| ticks / TICKS_PER_DOLLAR).map(Cost::Fraction);
    Usage { cost, ..usage }.without_cache_in_input().without_reasoning_in_output().recorded()
}

pub fn of(cx: &Context, session: &Session) -> Result<Vec<Turn>, Cancelled> {
    let mut turns = from_updates(cx, session)?;
    if turns.is_empty() {
        turns = from_usage_file(cx, session);
    }
    if turns.is_empty() { from_shared_log(cx, session) } else { Ok(turns) }
}

enum Event {
    Spawned(String),
    Finished(String),
    Completed(Option<Box<Turn>>),
}

/// Collects the turns of a log. They are taken from here, not from the sink, because subagents come off them first.
#[derive(Default)]
struct Turns {
    spawned: Vec<String>,
    finished: Vec<String>,
    all: Vec<Turn>,
}

impl LineFormat for Turns {
    type Step = Event;

    fn filter(_want: &Want) -> LineFilter {
        LineFilter::of(&TURNS)
    }

    fn decode(record: Json, _want: &Want) -> Option<Event> {
        let (update, at) = updates::update_and_time(record);
        match &*update.get("sessionUpdate").str_or_empty() {
            "subagent_spawned" => update.get("child_session_id").as_string().map(Event::Spawned),
            "subagent_finished" => update.get("child_session_id").as_string().map(Event::Finished),
            "turn_completed" => Some(Event::Completed(
                Turn::of(update.get("usage"), update.get("prompt_id").as_string(), at).map(Box::new),
            )),
            _ => None,
        }
    }

    fn fold(&mut self, event: Event, _out: &mut FactSink) {
        match event {
            Event::Spawned(child) => self.spawned.push(child),
            Event::Finished(child) => self.finished.extend(self.spawned.contains(&child).then_some(child)),
            Event::Completed(turn) => {
                let foreground = std::mem::take(&mut self.finished);
                self.spawned.clear();
                self.all.extend(turn.map(|turn| Turn { foreground, ..*turn }));
            }
        }
    }
}

fn from_updates(cx: &Context, session: &Session) -> Result<Vec<Turn>, Cancelled> {
    let log = Some(session.path.with_file_name(updates::FILE)).filter(|path| file::exists(cx, path));
    let (mut pass, mut sink) = (LinePass::new(Turns::default(), log), FactSink::new(Want::requests()));
    while pass.advance(cx, &mut sink)? {
        sink.report_warnings(cx);
        cx.check()?;
    }
    sink.report_warnings(cx);
    Ok(pass.into_format().all)
}

fn from_usage_file(cx: &Context, session: &Session) -> Vec<Turn> {
    let file = document::side_file(cx, &session.path.with_file_name("usage.json"));
    let [turns, whole, updated] = file.root().pick(["turns", "session", "updatedAt"]);
    let turns: Vec<_> = turns.items().filter_map(|turn| Turn::of(turn, None, turn.get("endedAt").time())).collect();
    let listed = Usage::sum(turns.iter().map(|turn| &turn.usage)).map_or(0, |sum| sum.weight());
    Turn::of(whole, None, updated.time())
        .filter(|whole| whole.usage.weight() > listed)
        .map_or(turns, |whole| vec![whole])
}

fn from_shared_log(cx: &Context, session: &Session) -> Result<Vec<Turn>, Cancelled> {
    let path = session.folder(4).join(SHARED_LOG);
    Ok(cx.until_changed(&[&path], || calls_by_session(cx, &path))?.of(&session.id_text()).to_vec())
}

fn calls_by_session(cx: &Context, shared_log: &Path) -> Result<BySession<Turn>, Cancelled> {
    let mut calls = Vec::new();
    scan::each(cx, shared_log, &LineFilter::of(&INFERENCES), |_, row| {
        let [message, owner, counts, time] = row.pick(["msg", "sid", "ctx", "ts"]);
        let Some(owner) = owner.as_string().filter(|_| message.equals(INFERENCE) && counts.is_object()) else { return };
        let keys = ["prompt_tokens", "cached_prompt_tokens", "completion_tokens", "reasoning_tokens"];
        let [prompt, cached, output, reasoning] =
            counts.pick(keys).map(|count| count.count().unwrap_or(Count::Small(0)));
        let cached = if cached.roughly() > prompt.roughly() { prompt.clone() } else { cached };
        let usage = Usage::from_counts([Some(prompt), Some(output), Some(cached), None, Some(reasoning)]);
        let usage = usage.without_cache_in_input().without_reasoning_in_output();
        calls.push((owner, Turn { at: time.time(), usage, single_call: true, ..Turn::default() }));
    })?;
    Ok(calls.into_iter().collect())
}
