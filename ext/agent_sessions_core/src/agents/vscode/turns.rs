//! One of a session's `requests`: a prompt and all that answered it.

use foldhash::HashSet;

use super::{rounds, shown, subagents, tokens};
use crate::json::Json;
use crate::model::{Message, Part, Role, Settling, Timestamp, Usage, Want, Zone, fingerprint};
use crate::read::FactSink;
use crate::read::builder::{self, MessageBuilder};

/// Any of these marks a prompt that the editor or a button sent.
const NOT_TYPED: [&str; 4] =
    ["isSystemInitiated", "confirmation", "hiddenFromTranscript", "requestHiddenFromTranscript"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Running,
    Complete,
    /// Cancelled or failed.
    Stopped,
}

/// What the messages of one turn share.
#[derive(Clone, Copy)]
pub struct Turn {
    pub at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    pub outcome: Outcome,
}

impl Turn {
    pub fn of(request: Json, is_last: bool) -> Self {
        let [state, result, cancelled, began, elapsed] =
            request.pick(["modelState", "result", "isCanceled", "timestamp", "elapsedMs"]);
        let outcome = match state.get("value").integer() {
            Some(0 | 4) => Outcome::Running,
            Some(1) => Outcome::Complete,
            Some(_) => Outcome::Stopped,
            None if cancelled.is_true() || result.get("errorDetails").exists() => Outcome::Stopped,
            None if is_last && result.is_nil() => Outcome::Running,
            None => Outcome::Complete,
        };
        let by_length = || Timestamp::from_millis(began.number()? + elapsed.number()?, Zone::Utc);
        let at = began.millis(Zone::Utc);
        Self { at, ended_at: state.get("completedAt").millis(Zone::Utc).or_else(by_length).or(at), outcome }
    }

    /// While a turn runs it has only its displayed form, which its rounds will replace.
    pub fn settling(self) -> Settling {
        Settling::unfinished_if(self.outcome == Outcome::Running)
    }
}

#[derive(Default)]
pub struct Turns {
    /// A later turn may carry an earlier one's summary again.
    summaries: HashSet<u128>,
    is_log: bool,
}

impl Turns {
    pub fn of_log() -> Self {
        Self { is_log: true, ..Self::default() }
    }

    pub fn read(&mut self, request: Json, is_last: bool, out: &mut FactSink) {
        let (turn, result) = (Turn::of(request, is_last), request.get("result"));
        // A log gets a turn's result a line before its state, which says how and when the turn ended.
        let awaits_state = self.is_log && is_last && request.get("modelState").is_nil();
        let settling = if awaits_state { Settling::Unfinished } else { turn.settling() };
        let spent = tokens::requests(request, turn.at);
        if out.want.messages {
            prompt(request, turn, &out.want).into_iter().for_each(|prompt| out.message(prompt));
            let (mut replies, model) = (replies(request, turn, &out.want), tokens::model(request));
            let mut usage = Usage::sum(spent.iter().map(|request| &request.usage));
            for reply in replies.iter_mut().rev().filter(|message| message.role == Role::Assistant) {
                (reply.model, reply.usage) = (model.clone(), usage.take());
            }
            replies.into_iter().for_each(|reply| out.message(Message { settling, ..reply }));
        }
        spent.into_iter().for_each(|request| out.request(request));

        let [all, latest] = result.get("metadata").pick(["summaries", "summary"]);
        for summary in all.objects().chain(latest.objects()) {
            let [round, text] = summary.pick(["toolCallRoundId", "text"]);
            if self.summaries.insert(fingerprint((round.str_or_empty(), text.str_or_empty()))) {
                out.compaction(builder::compaction(turn.at, None, summary));
                let mut builder = MessageBuilder::new(&out.want);
                builder.opaque("summary", text.as_string());
                out.message(Message { settling, ..builder.finish(Role::System, turn.at, summary) });
            }
        }
    }
}

fn prompt(request: Json, turn: Turn, want: &Want) -> Option<Message> {
    let (mut builder, message) = (MessageBuilder::new(want), request.get("message"));
    let is_typed = request.pick(NOT_TYPED).iter().all(|mark| mark.is_nil() || mark.is_false());
    builder.push_text(if is_typed { Part::text } else { Part::injected }, message.get("text").or(message));
    for variable in request.dig(&["variableData", "variables"]).objects() {
        let [kind, name, value, code] = variable.pick(["kind", "name", "value", "code"]);
        if kind.equals("image") {
            builder.push(Part::image(None));
        } else {
            let text = [code, value, value.get("path"), name].into_iter().find_map(Json::non_blank_string);
            builder.opaque(&kind.non_blank_string().unwrap_or_else(|| "file".into()), text);
        }
    }
    (!builder.parts.is_empty()).then(|| builder.finish(Role::User, turn.at, request))
}

/// An agent's turn is stored twice: as the model said it, and as it was displayed. Only the first has arguments.
fn replies(request: Json, turn: Turn, want: &Want) -> Vec<Message> {
    let (result, (displayed, _)) = (request.get("result"), subagents::split(request.get("response")));
    let metadata = result.get("metadata");
    let mut messages = if metadata.get("toolCallRounds").objects().next().is_some() {
        rounds::messages(metadata, &displayed, turn, want)
    } else {
        shown::messages(&displayed, turn, want)
    };
    let mut builder = MessageBuilder::new(want);
    builder.provider_error(result.dig(&["errorDetails", "message"]));
    if !builder.parts.is_empty() {
        messages.push(builder.finish(Role::System, turn.ended_at, result));
    }
    messages
}
