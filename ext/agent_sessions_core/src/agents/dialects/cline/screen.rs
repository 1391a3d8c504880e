//! `ui_messages.json`: the requests and their errors. The rest of it repeats the history, with less.

use std::iter::Peekable;
use std::sync::Arc;

use foldhash::HashMap;

use super::Flavour;
use crate::agents::names::is_among;
use crate::json::Json;
use crate::model::{Basis, Billing, Count, Key, Message, Part, Request, Role, Settling, Timestamp, Usage, Want, Zone};
use crate::read::builder::MessageBuilder;
use crate::read::{FactSink, blocks, documents};
use crate::source::records::Damage;

/// Those for which Cline passes on the API's own input count, which has the cached tokens in it.
const PROVIDERS_WITH_CACHE_IN_INPUT: &str = "openai litellm fireworks hicap lmstudio oca requesty xai zai qwen doubao";
/// 2025-10-31. Since then Roo's input count has the cached tokens for every provider.
const ROO_COUNTS_ALIKE_FROM: i64 = 1_761_868_800;

#[derive(Default)]
pub struct Screen {
    pub turns: Turns,
    pub errors: Vec<Failure>,
    pub last_time: Option<Timestamp>,
    pub output: i128,
}

/// The requests that have a reply in the history.
#[derive(Default)]
pub struct Turns {
    /// In order of time, each until its reply takes it.
    requests: Vec<(Option<Timestamp>, Option<Request>)>,
    /// By the place in the history of the message that each sent.
    by_place: HashMap<usize, usize>,
}

/// A provider's error.
pub struct Failure {
    pub message: Message,
    /// The place in the history of the message before it.
    pub after: Option<usize>,
}

impl Failure {
    pub fn is_before(&self, index: usize, at: Option<Timestamp>) -> bool {
        let by_time = || self.message.at.zip(at).is_some_and(|(own, other)| own.millis() < other.millis());
        self.after.map_or_else(by_time, |after| after < index)
    }
}

impl Turns {
    /// For the older messages, which have no time of their own.
    pub fn time_of(&self, index: usize) -> Option<Timestamp> {
        let number = self.by_place.get(&index).or_else(|| self.by_place.get(&index.checked_sub(1)?))?;
        self.requests.get(*number)?.0
    }

    /// The request that the reply at `index` answers.
    pub fn take(&mut self, index: usize, at: Option<Timestamp>) -> Option<Request> {
        let by_time = || {
            let at = at?.millis();
            self.requests.partition_point(|(sent, _)| sent.is_none_or(|sent| sent.millis() <= at)).checked_sub(1)
        };
        let number = by_time().or_else(|| self.by_place.get(&index.checked_sub(1)?).copied())?;
        self.requests.get_mut(number)?.1.take()
    }
}

/// The models that a task has switched to, with their times, for entries that name none.
struct Models<'a>(Vec<(i64, Json<'a>)>);

impl<'a> Models<'a> {
    fn of(metadata: Json<'a>) -> Self {
        let switches = metadata.get("model_usage").items();
        Self(switches.filter_map(|switch| Some((switch.get("ts").integer()?, switch))).collect())
    }

    /// The model and the provider of an entry.
    fn at(&self, entry: Json<'a>) -> [Json<'a>; 2] {
        let [own, at] = entry.pick(["modelInfo", "ts"]);
        if own.is_object() {
            return own.pick(["modelId", "providerId"]);
        }
        let before = self.0.partition_point(|(since, _)| Some(*since) <= at.integer());
        let (_, switch) = self.0.get(before.saturating_sub(1)).copied().unwrap_or_default();
        switch.pick(["model_id", "model_provider_id"])
    }
}

impl Screen {
    /// Gives the requests to `out`.
    pub fn read(list: Json, metadata: Json, flavour: Flavour, out: &mut FactSink) -> Self {
        let (mut screen, models) = (Self::default(), Models::of(metadata));
        // Where the errors of the current request begin, and whether the first is only the request's own note of its
        // failure, which a later entry about the error replaces.
        let (mut first_error, mut is_stand_in) = (0, false);
        documents::each_message(list, out, |_, entry, out| {
            let [say, ask, text, at, place] = entry.pick(["say", "ask", "text", "ts", "conversationHistoryIndex"]);
            let (kind, at) = (say.or(ask).str_or_empty(), at.millis(Zone::Utc));
            let place_after = |steps: i64| usize::try_from(place.integer()?.checked_add(steps)?).ok();
            screen.last_time = at.or(screen.last_time);
            match &*kind {
                "api_req_started" | "api_req_finished" | "deleted_api_reqs" | "subagent_usage" => {
                    let details = text.embedded();
                    if text.exists() && !details.root().is_object() {
                        out.damage(Damage::Invalid);
                    }
                    let [model, provider] = models.at(entry);
                    let basis = if kind.starts_with("api_req") { Basis::OneCall } else { Basis::SeveralCalls };
                    let request = spent(details.root(), provider, at, flavour)
                        .map(|usage| screen.give_request(usage, at, model.as_shared_str(), basis, out));
                    if kind == "api_req_started" {
                        screen.turns.by_place.extend(place_after(1).map(|sent| (sent, screen.turns.requests.len())));
                        screen.turns.requests.push((at, request));
                        first_error = screen.errors.len();
                        let error = failure(details.root().get("streamingFailedMessage"), entry, &out.want);
                        is_stand_in = error.is_some();
                        let settling = Settling::MayContinue;
                        screen.errors.extend(
                            error.map(|it| Failure { message: Message { settling, ..it }, after: place_after(1) }),
                        );
                    }
                }
                // Its counts are the sizes of the context, so only its cost was spent.
                "condense_context" => {
                    let usage = Usage { cost: entry.dig(&["contextCondense", "cost"]).cost(), ..Usage::default() };
                    if let Some(usage) = usage.recorded() {
                        screen.give_request(usage, at, None, Basis::OneCall, out);
                    }
                }
                "error_retry" | "api_req_failed" => {
                    let details = text.embedded();
                    let error = if kind == "error_retry" { details.root().get("errorMessage") } else { text };
                    let Some(message) = failure(error, entry, &out.want) else { return };
                    if std::mem::take(&mut is_stand_in) {
                        screen.errors.pop();
                    }
                    // Each retry says the same again.
                    if screen.errors[first_error..].last().is_none_or(|last| last.message.parts != message.parts) {
                        screen.errors.push(Failure { message, after: place_after(0) });
                    }
                }
                _ => {}
            }
        });
        screen
    }

    fn give_request(
        &mut self,
        usage: Usage,
        at: Option<Timestamp>,
        model: Option<Arc<str>>,
        basis: Basis,
        out: &mut FactSink,
    ) -> Request {
        self.output = self.output.saturating_add(usage.output.as_ref().map_or(0, Count::roughly));
        let request = Request { billing: Billing::of(basis), ..Request::new(Key::None, at, model, usage) };
        out.request(request.clone());
        request
    }
}

fn spent(details: Json, provider: Json, at: Option<Timestamp>, flavour: Flavour) -> Option<Usage> {
    let [input, output, reads, writes, cost, protocol] =
        details.pick(["tokensIn", "tokensOut", "cacheReads", "cacheWrites", "cost", "apiProtocol"]);
    let usage = Usage { cost: cost.cost(), ..Usage::from_json([input, output, reads, writes, Json::default()]) };
    let should_hold_cache = match flavour {
        Flavour::Cline => is_among(&provider.str_or_empty(), PROVIDERS_WITH_CACHE_IN_INPUT),
        Flavour::Roo => protocol.equals("openai") || at.is_some_and(|at| at.seconds >= ROO_COUNTS_ALIKE_FROM),
    };
    // An older version may have counted otherwise, and shows it by an input that is smaller than the cache.
    let [input, reads, writes] = [input, reads, writes].map(|count| count.number().unwrap_or(0.0));
    if should_hold_cache && input >= reads + writes { usage.without_cache_in_input() } else { usage }.recorded()
}

/// `error` is words, or JSON in a string.
fn failure(error: Json, entry: Json, want: &Want) -> Option<Message> {
    let words = error.non_blank_string()?;
    let details = error.embedded();
    let inner = blocks::error_text(details.root().get("details").get("error"));
    let mut builder = MessageBuilder::new(want);
    builder.push(Part::provider_error(inner.or_else(|| blocks::error_text(details.root())).unwrap_or(words)));
    Some(builder.finish(Role::System, entry.get("ts").millis(Zone::Utc), entry))
}

/// What was said, for a task whose history is lost or not yet written.
pub fn dialogue(list: Json, want: &Want, mut errors: Peekable<impl Iterator<Item = Failure>>) -> Vec<Message> {
    let mut messages = Vec::new();
    for (index, entry) in list.items().enumerate() {
        let [say, text, at] = entry.pick(["say", "text", "ts"]);
        let (Some(text), at) = (text.non_blank_string(), at.millis(Zone::Utc)) else { continue };
        let (role, part) = match &*say.str_or_empty() {
            "task" | "user_feedback" => (Role::User, Part::text(text)),
            "text" if index == 0 => (Role::User, Part::text(text)),
            "text" | "completion_result" => (Role::Assistant, Part::text(text)),
            "reasoning" => (Role::Assistant, Part::thinking(text)),
            _ => continue,
        };
        let is_earlier = |error: &Failure| error.message.at.map(Timestamp::millis) < at.map(Timestamp::millis);
        messages.extend(std::iter::from_fn(|| errors.next_if(is_earlier)).map(|error| error.message));
        let mut builder = MessageBuilder::new(want);
        builder.push(part);
        // The history will word it differently, if it comes.
        messages.push(Message { settling: Settling::Unfinished, ..builder.finish(role, at, entry) });
    }
    messages.extend(errors.map(|error| error.message));
    messages
}
