//! Token counts, from exactly one of three sources: the turns in `updates.jsonl`, `usage.json`, or the shared log.

use std::sync::{Arc, Mutex};

use super::{UPDATES, child_ids, neighbour, summary, updates};
use crate::agents::shared::draft;
use crate::context::lock;
use crate::json::Json;
use crate::model::{Cost, Count, Key, Request, Session, Standing, Timestamp, Usage, Want};
use crate::read::{self, LineFormat, LinePass, Pass, Sink};
use crate::source::sieve::{Needles, Sieve};
use crate::source::{document, file, records};
use crate::{Cancelled, Context};

const TICKS_PER_DOLLAR: f64 = 1e10;
const INFERENCE: &str = "shell.turn.inference_done";

static TURNS: Needles = Needles::new("turn_completed|subagent_");
static INFERENCES: Needles = Needles::new("inference_done");

pub fn read(session: Session) -> Box<dyn Pass> {
    read::once(move |cx, out| {
        let mut turns = turns(cx, &session, out)?;
        subtract_subagents(cx, &session, &mut turns)?;
        let summary = summary(&session);
        let [forked_at, parent, model] = summary.root().pick(["forked_at", "parent_session_id", "current_model_id"]);
        let parent_exists = parent.str().is_some_and(|id| neighbour(&session, &id).is_some());
        for request in turns.into_iter().flat_map(Turn::requests) {
            let standing = match request.at.zip(forked_at.time()).is_some_and(|(at, fork)| at.millis() < fork.millis())
            {
                true if parent_exists => Standing::CountedElsewhere,
                copied => Standing::copy_if(copied),
            };
            out.request(Request { standing, model: request.model.or_else(|| model.shared()), ..request });
        }
        Ok(())
    })
}

/// What one prompt cost.
#[derive(Default)]
struct Turn {
    prompt_id: Option<String>,
    at: Option<Timestamp>,
    usage: Usage,
    by_model: Vec<(Option<Arc<str>>, Usage)>,
    /// Subagents that began and ended within the turn, whose tokens are in its figure.
    foreground: Vec<String>,
    /// The figure is one model call, and never holds a subagent's.
    single_call: bool,
}

impl Turn {
    fn of(counts: Json, prompt_id: Option<String>, at: Option<Timestamp>) -> Option<Self> {
        let by_model = counts
            .get("modelUsage")
            .members()
            .filter_map(|(model, counts)| Some((model.shared(), usage(counts)?)))
            .collect();
        Some(Self { prompt_id, at, usage: usage(counts)?, by_model, ..Self::default() })
    }

    /// One request for each model if their shares add up, else one in all.
    fn requests(self) -> Vec<Request> {
        let shares = Usage::sum(self.by_model.iter().map(|(_, usage)| usage));
        let adds_up = self.by_model.len() > 1
            && shares.is_some_and(|sum| {
                sum.counts() == self.usage.counts() && sum.cost.is_some() == self.usage.cost.is_some()
            });
        let main_model =
            self.by_model.iter().max_by_key(|(_, usage)| usage.weight()).and_then(|(model, _)| model.clone());
        let shares = if adds_up { self.by_model } else { vec![(main_model, self.usage)] };
        let request = |(index, (model, usage))| {
            Request::new(Key::optional(self.prompt_id.as_ref().map(|id| (id, index))), self.at, model, usage)
        };
        shares.into_iter().enumerate().map(request).collect()
    }
}

/// The input count holds the cached tokens, and the output count the reasoning.
fn usage(counts: Json) -> Option<Usage> {
    let usage = draft::counts(
        counts,
        ["inputTokens", "outputTokens", "cachedReadTokens", "cacheCreationTokens", "reasoningTokens"],
    );
    let cost = counts
        .get("costUsdTicks")
        .number()
        .map(|ticks| ticks / TICKS_PER_DOLLAR)
        .filter(|cost| cost.is_finite())
        .map(Cost::Fraction);
    Usage { cost, ..usage }.without_cache_in_input().without_reasoning_in_output().recorded()
}

fn turns(cx: &Context, session: &Session, out: &mut Sink) -> Result<Vec<Turn>, Cancelled> {
    let mut turns = from_updates(cx, session, out)?;
    if turns.is_empty() {
        turns = from_usage_file(session);
    }
    if turns.is_empty() { from_shared_log(cx, session, out) } else { Ok(turns) }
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
    all: Arc<Mutex<Vec<Turn>>>,
}

impl LineFormat for Turns {
    type Step = Event;

    fn sieve(&self, _want: &Want) -> Sieve {
        Sieve::of(&TURNS)
    }

    fn decode(&self, record: Json, _want: &Want) -> Option<Event> {
        let (update, at) = updates::open(record);
        match &*update.get("sessionUpdate").tag() {
            "subagent_spawned" => update.get("child_session_id").string().map(Event::Spawned),
            "subagent_finished" => update.get("child_session_id").string().map(Event::Finished),
            "turn_completed" => Some(Event::Completed(
                Turn::of(update.get("usage"), update.get("prompt_id").string(), at).map(Box::new),
            )),
            _ => None,
        }
    }

    fn fold(&mut self, event: Event, _out: &mut Sink) {
        match event {
            Event::Spawned(child) => self.spawned.push(child),
            Event::Finished(child) => self.finished.extend(self.spawned.contains(&child).then_some(child)),
            Event::Completed(turn) => {
                let foreground = std::mem::take(&mut self.finished);
                self.spawned.clear();
                lock(&self.all).extend(turn.map(|turn| Turn { foreground, ..*turn }));
            }
        }
    }
}

fn from_updates(cx: &Context, session: &Session, out: &mut Sink) -> Result<Vec<Turn>, Cancelled> {
    let (format, log) = (Turns::default(), Some(session.path.with_file_name(UPDATES)).filter(|path| path.exists()));
    let all = format.all.clone();
    let mut pass = LinePass::new(format, log, &Want::requests());
    while pass.advance(cx, out)? {
        cx.check()?;
    }
    Ok(std::mem::take(&mut *lock(&all)))
}

fn from_usage_file(session: &Session) -> Vec<Turn> {
    let file = document::settings(&session.path.with_file_name("usage.json"));
    let [turns, whole, updated] = file.root().pick(["turns", "session", "updatedAt"]);
    let turns: Vec<_> = turns.items().filter_map(|turn| Turn::of(turn, None, turn.get("endedAt").time())).collect();
    let listed = Usage::sum(turns.iter().map(|turn| &turn.usage)).map_or(0, |sum| sum.weight());
    Turn::of(whole, None, updated.time())
        .filter(|whole| whole.usage.weight() > listed)
        .map_or(turns, |whole| vec![whole])
}

fn from_shared_log(cx: &Context, session: &Session, out: &mut Sink) -> Result<Vec<Turn>, Cancelled> {
    let (path, id, mut calls) = (session.folder(4).join("logs/unified.jsonl"), session.id_text(), Vec::new());
    if let Some(error) = file::open(&path).err().filter(|_| path.exists()) {
        out.unreadable(&path, &file::cause(&error));
    }
    records::each(cx, &path, &Sieve::of(&INFERENCES), |_, row| {
        let [message, owner, counts, time] = row.pick(["msg", "sid", "ctx", "ts"]);
        if message.is(INFERENCE) && owner.is(&id) && counts.is_object() {
            let keys = ["prompt_tokens", "cached_prompt_tokens", "completion_tokens", "reasoning_tokens"];
            let [prompt, cached, output, reasoning] =
                counts.pick(keys).map(|count| count.count().unwrap_or(Count::Small(0)));
            let cached = if cached.roughly() > prompt.roughly() { prompt.clone() } else { cached };
            let usage = Usage::from_counts([Some(prompt), Some(output), Some(cached), None, Some(reasoning)]);
            calls.push(Turn {
                at: time.time(),
                usage: usage.without_cache_in_input().without_reasoning_in_output(),
                single_call: true,
                ..Turn::default()
            });
        }
    })?;
    Ok(calls)
}

/// A turn's figure holds its foreground subagents, which are sessions with figures of their own.
fn subtract_subagents(cx: &Context, session: &Session, own: &mut [Turn]) -> Result<(), Cancelled> {
    let mut children: indexmap::IndexSet<String> = own.iter().flat_map(|turn| turn.foreground.clone()).collect();
    children.extend(child_ids(session));
    for id in children {
        let Some(child) = neighbour(session, &id).filter(|child| child.path != session.path) else { continue };
        let details = summary(&child);
        let [created, forked] =
            details.root().pick(["created_at", "forked_at"]).map(|time| time.time().map(Timestamp::millis));
        let mut theirs = turns(cx, &child, &mut Sink::new(Want::default()))?;
        theirs.retain(|turn| turn.at.zip(forked).is_none_or(|(at, forked)| at.millis() >= forked));
        let Some(spent) = Usage::sum(theirs.iter().map(|turn| &turn.usage)) else { continue };
        let ended = theirs.last().and_then(|turn| turn.at).map(Timestamp::millis);
        // Without the events, a subagent was in the foreground if it ended before the turn that it began in.
        let running_at = |time: Option<i64>| own.iter().position(|turn| turn.at.map(Timestamp::millis) >= time);
        let by_time = || running_at(created.or(ended)).filter(|turn| Some(*turn) == running_at(ended));
        let holder = own.iter().position(|turn| turn.foreground.contains(&id)).or_else(by_time);
        if let Some(turn) =
            holder.map(|index| &mut own[index]).filter(|turn| !turn.single_call && turn.usage.holds(&spent))
        {
            turn.usage = std::mem::take(&mut turn.usage).since(&spent);
        }
    }
    Ok(())
}
