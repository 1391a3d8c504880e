//! The `wire.jsonl` of Kimi CLI: the events that its interface was sent. A reply is all that one step streamed.

use std::path::Path;

use super::{forks, parts, tools};
use crate::json::Json;
use crate::model::{
    Compaction, Key, Message, Ownership, Part, PartKind, Request, Role, Settling, Timestamp, Usage, Want, Zone,
};
use crate::read::builder::{self, MessageBuilder};
use crate::read::growing::GrowingMessage;
use crate::read::{FactSink, LineFormat, Recall};
use crate::source::line_filter::{Keywords, LineFilter};
use crate::{Cancelled, Context};

static USAGE: Keywords = Keywords::new("token_usage");
static COMPACTIONS: Keywords = Keywords::new("CompactionEnd");

#[derive(Default)]
pub struct Wire {
    is_subagent: bool,
    /// In a fork, no copied line is later than this, in milliseconds.
    forked_at: Option<i64>,
    /// The turn is a slash command that has not asked the model, so any text is the program's own.
    is_command: bool,
    reply: Option<GrowingMessage>,
    /// What came while the reply was still streaming, such as the result of its first call.
    behind: Vec<Message>,
}

pub enum Step {
    Input {
        message: Message,
        begins_turn: bool,
    },
    Piece(Message),
    /// More of the latest call's arguments.
    Arguments(String, Message),
    Other(Message),
    Spent {
        request: Request,
        ends_reply: bool,
    },
    Compacted(Compaction),
    /// A request begins or ends.
    Boundary,
}

impl Wire {
    pub fn new(cx: &Context, log: &Path, is_subagent: bool, want: &Want) -> Result<Self, Cancelled> {
        let matters = !is_subagent && (want.requests || want.tool_details);
        let forked_at = if matters { forks::copied_until(cx, log)? } else { None };
        Ok(Self { is_subagent, forked_at, ..Self::default() })
    }

    fn ownership_at(&self, at: Option<Timestamp>) -> Ownership {
        Ownership::copy_if(at.zip(self.forked_at).is_some_and(|(at, fork)| at.millis() <= fork))
    }

    fn give(&self, message: Message, out: &mut FactSink) {
        out.message(Message { ownership: self.ownership_at(message.at), ..message });
    }

    fn close(&mut self, out: &mut FactSink) {
        if let Some(reply) = self.reply.take() {
            reply.close(out, |out, message| self.give(message, out));
        }
        std::mem::take(&mut self.behind).into_iter().for_each(|message| self.give(message, out));
    }

    fn add(&mut self, mut piece: Message, out: &mut FactSink) {
        out.warn_of_unrecognized(&mut piece);
        match &mut self.reply {
            Some(reply) => reply.extend(piece),
            None => self.reply = Some(GrowingMessage::new(piece, out.position)),
        }
    }
}

impl LineFormat for Wire {
    type Step = Step;

    fn filter(want: &Want) -> LineFilter {
        let messages = if want.messages { LineFilter::ALL } else { LineFilter::nothing() };
        messages.and(want.requests, &USAGE).and(want.compactions, &COMPACTIONS)
    }

    fn recall(&self) -> Option<Recall> {
        Some(Recall { latest: &["\"TurnBegin\"", "\"StepBegin\""], same: None })
    }

    fn decode(record: Json, want: &Want) -> Option<Step> {
        let [own_kind, timestamp, event] = record.pick(["type", "timestamp", "message"]);
        let [kind, payload] = event.pick(["type", "payload"]);
        let (at, mut builder) = (timestamp.any_time(Zone::Utc), MessageBuilder::new(want));
        Some(match &*kind.str_or_empty() {
            "StatusUpdate" => Step::Spent { request: request(payload, timestamp)?, ends_reply: true },
            // A subagent with an id has these events in a log of its own. Earlier ones had none.
            "SubagentEvent" if payload.get("agent_id").is_nil() => {
                Step::Spent { request: request(payload.dig(&["event", "payload"]), timestamp)?, ends_reply: false }
            }
            "SubagentEvent" => return None,
            "CompactionEnd" => Step::Compacted(builder::compaction(at, None, record)),
            _ if !want.messages || own_kind.equals("metadata") => return None,
            name @ ("TurnBegin" | "SteerInput") => {
                parts::content(&mut builder, payload.get("user_input"));
                let mut message = builder.finish(Role::User, at, record);
                message.attribute(parts::origin);
                Step::Input { message, begins_turn: name == "TurnBegin" }
            }
            "ContentPart" => {
                parts::content(&mut builder, payload);
                Step::Piece(builder.finish(Role::Assistant, at, record))
            }
            "ToolCall" => {
                let [name, arguments] = payload.get("function").pick(["name", "arguments"]);
                builder.tool_use(name, payload.get("id"), arguments);
                Step::Piece(builder.finish(Role::Assistant, at, record))
            }
            "ToolCallPart" => {
                let more = builder.payload(payload.get("arguments_part"));
                Step::Arguments(more, builder.finish(Role::Assistant, at, record))
            }
            "ToolResult" => {
                tools::cli_result(&mut builder, payload);
                Step::Other(builder.finish(Role::Tool, at, record))
            }
            "StepBegin" | "TurnEnd" | "StepInterrupted" | "StepRetry" => Step::Boundary,
            "CompactionBegin"
            | "HookTriggered"
            | "HookResolved"
            | "HookRequest"
            | "MCPLoadingBegin"
            | "MCPLoadingEnd"
            | "Notification"
            | "ApprovalRequest"
            | "ApprovalResponse"
            | "ApprovalRequestResolved"
            | "ToolCallRequest"
            | "QuestionRequest"
            | "PlanDisplay"
            | "BtwBegin"
            | "BtwEnd" => Step::Other(builder.event(kind, at, record)?),
            _ => Step::Other(builder.unrecognized("record type", kind.or(own_kind), at, record)),
        })
    }

    fn fold(&mut self, step: Step, out: &mut FactSink) {
        match step {
            Step::Input { mut message, begins_turn } => {
                self.close(out);
                self.is_command = begins_turn && message.asked().is_some_and(|text| text.trim_start().starts_with('/'));
                if self.is_subagent {
                    message.delegate();
                }
                self.give(message, out);
            }
            Step::Piece(message) if self.is_command => self.give(Message { role: Role::System, ..message }, out),
            Step::Piece(message) => self.add(message, out),
            Step::Arguments(more, mut piece) => {
                let is_call = |part: &&mut Part| part.kind == PartKind::ToolUse;
                match self.reply.as_mut().and_then(|reply| reply.message.parts.last_mut()).filter(is_call) {
                    Some(call) => call.text.get_or_insert_default().push_str(&more),
                    None => piece.parts.push(Part::unknown(Some(more))),
                }
                self.add(piece, out);
            }
            Step::Other(mut message) if self.reply.is_some() => {
                out.warn_of_unrecognized(&mut message);
                self.behind.push(message);
            }
            Step::Other(message) => self.give(message, out),
            Step::Spent { request, ends_reply } => {
                if let Some(reply) = self.reply.as_mut().filter(|_| ends_reply) {
                    reply.message.usage = Some(request.usage.clone());
                    self.close(out);
                }
                out.request(Request { ownership: self.ownership_at(request.at), ..request });
            }
            Step::Compacted(compaction) => {
                self.close(out);
                out.compaction(compaction);
            }
            Step::Boundary => {
                self.close(out);
                self.is_command = false;
            }
        }
    }

    fn finish(&mut self, out: &mut FactSink) {
        self.close(out);
    }

    fn preview(&self, out: &mut FactSink) {
        self.reply.iter().for_each(|reply| reply.preview(Settling::Unfinished, out));
        self.behind.iter().for_each(|message| self.give(message.clone(), out));
    }
}

/// A copy keeps the time to the microsecond. `context_tokens` beside the counts is a size, not spending.
fn request(status: Json, timestamp: Json) -> Option<Request> {
    let keys = ["input_other", "output", "input_cache_read", "input_cache_creation"];
    let [input, output, read, written] = status.get("token_usage").pick(keys).map(Json::count);
    let usage = Usage::from_counts([input, output, read, written, None]).recorded()?;
    let id = status.get("message_id").as_str();
    let key = Key::optional(timestamp.number().map(|time| (time.to_bits(), id, usage.counts())));
    Some(Request::new(key, timestamp.any_time(Zone::Utc), None, usage))
}
