//! The events of a transcript. A subagent's lie among its parent's, marked by `agentId` or `parentToolCallId`.

use std::sync::Arc;

use foldhash::HashMap;

use super::tokens::{self, TokenCounter, TokenEvent};
use super::tools;
use crate::agents::names;
use crate::json::Json;
use crate::model::{Compaction, Image, Message, Origin, Ownership, Part, PartKind, Role, Settling, Timestamp, Want};
use crate::read::builder::{self, MessageBuilder};
use crate::read::growing::GrowingMessage;
use crate::read::{FactSink, LineFormat, Recall, blocks};
use crate::source::line_filter::{Keywords, LineFilter};
use crate::source::records::RecordPosition;

const BOOKKEEPING: &str = "session.* model.* hook.* permission.* skill.* subagent.* mcp.* tool_search.* external_tool.* \
    human_response.* assistant.turn_* assistant.fusion_* assistant.intent assistant.usage abort system.notification \
    tool.execution_start tool.execution_progress tool.execution_partial_result";

/// A picture is written just before the prompt that it is attached to.
const RECENT_PICTURES: usize = 32;

static COMPACTIONS: Keywords = Keywords::new("compaction_complete");

#[derive(Default)]
pub struct Event {
    subagent: Option<String>,
    message: Option<Message>,
    /// The assets that the message's image parts stand for.
    assets: Vec<Option<String>>,
    picture: Option<(String, Image)>,
    /// The message is a later piece of the one before.
    continues: bool,
    is_continued: bool,
    compaction: Option<Compaction>,
    count: Option<TokenEvent>,
    /// The id of a call that begins to run, and when.
    started_call: Option<(String, Timestamp)>,
    model: Option<Arc<str>>,
    branch: Option<Arc<str>>,
}

#[derive(Default)]
pub struct Events {
    agent: Option<String>,
    counter: TokenCounter,
    /// The lines before this are a copy of the parent's.
    own_from: RecordPosition,
    running_since: HashMap<String, Timestamp>,
    model: Option<Arc<str>>,
    reply: Option<GrowingMessage>,
    awaits_piece: bool,
    /// Thinking can be stored both as an event and in the reply.
    thought: Option<String>,
    pictures: std::collections::VecDeque<(String, Image)>,
}

impl Events {
    /// Reads the main agent, or the subagent `agent`.
    pub fn new(agent: Option<String>, counter: TokenCounter, own_from: RecordPosition) -> Self {
        Self { agent, counter, own_from, ..Self::default() }
    }

    fn close_reply(&mut self, out: &mut FactSink) {
        self.reply.take().into_iter().for_each(|reply| reply.close(out, FactSink::message));
    }

    fn message(&mut self, mut message: Message, event: &Event, out: &mut FactSink) {
        if out.want.tool_details {
            message.ownership = Ownership::copy_if(out.record < self.own_from);
            let at = message.at;
            for result in message.parts_of(PartKind::ToolResult) {
                let start = result.call_id.as_ref().and_then(|id| self.running_since.remove(id));
                result.details_mut().ran_between(start, at);
            }
        }
        for (part, asset) in message.parts.iter_mut().filter(|part| part.kind == PartKind::Image).zip(&event.assets) {
            part.images.extend(
                self.pictures.iter().find(|(id, _)| Some(id) == asset.as_ref()).map(|(_, picture)| picture.clone()),
            );
        }
        if message.role != Role::Assistant {
            self.thought = None;
            self.close_reply(out);
            return out.message(message);
        }
        message.model = message.model.or_else(|| self.model.clone());
        let had_parts = !message.parts.is_empty();
        message.parts.retain(|part| {
            part.kind != PartKind::Thinking || std::mem::replace(&mut self.thought, part.text.clone()) != part.text
        });
        self.awaits_piece = event.is_continued;
        match &mut self.reply {
            _ if had_parts && message.parts.is_empty() => {}
            Some(reply) if event.continues => reply.extend(message),
            _ => {
                self.close_reply(out);
                self.reply = Some(GrowingMessage::new(message, out.position));
            }
        }
    }
}

impl LineFormat for Events {
    type Step = Event;

    fn filter(want: &Want) -> LineFilter {
        let messages = if want.messages { LineFilter::ALL } else { LineFilter::nothing() };
        messages.and(want.requests, &tokens::KEYWORDS).and(want.compactions, &COMPACTIONS)
    }

    fn recall(&self) -> Option<Recall> {
        Some(Recall { latest: &["\"selectedModel\"", "\"newModel\""], same: None })
    }

    fn decode(record: Json, want: &Want) -> Option<Event> {
        let [kind, data, id, timestamp] = record.pick(["type", "data", "id", "timestamp"]);
        let (at, tag) = (timestamp.time(), kind.str_or_empty());
        let mut event = Event { subagent: subagent_of(record), ..Event::default() };
        event.count = want.requests.then(|| TokenEvent::of(&tag, data, id, at)).flatten();
        if tag == "session.binary_asset" && want.images {
            let [id, media_type, base64] = data.pick(["assetId", "mimeType", "data"]).map(Json::text_or_empty);
            event.picture = Some((id, Image { media_type, base64 }));
        }
        // The person is asked for permission after the start, and the time that they take is not the tool's.
        if want.tool_details && matches!(&*tag, "tool.execution_start" | "permission.completed") {
            event.started_call = data.get("toolCallId").as_string().zip(at);
        }
        event.model = data.get("selectedModel").or(data.get("newModel")).as_shared_str();
        if want.branches && matches!(&*tag, "session.start" | "session.resume" | "session.context_changed") {
            event.branch = Some(data.get("context").or(data).get("branch").as_shared_str().unwrap_or_default());
        }
        event.message = want.messages.then(|| message(record, at, want)).flatten();
        event.assets = assets(data).collect();
        event.continues = data.get("chunkIndex").integer().is_some_and(|index| index > 0);
        let pieces = data.get("chunkIndex").integer().zip(data.get("chunkCount").integer());
        event.is_continued = pieces.is_some_and(|(index, count)| index < count.saturating_sub(1));
        let compacted = tag == "session.compaction_complete" && !data.get("success").is_false();
        event.compaction =
            compacted.then(|| builder::compaction(at, data.get("messagesRemoved").source().parse().ok(), record));
        Some(event)
    }

    fn fold(&mut self, mut event: Event, out: &mut FactSink) {
        let is_own = event.subagent == self.agent;
        if !is_own {
            (event.model, event.message, event.compaction) = (None, None, None);
        }
        self.model = event.model.take().or(self.model.take());
        self.counter.branch = event.branch.take().or(self.counter.branch.take());
        self.running_since.extend(event.started_call.take().filter(|_| is_own));
        self.pictures.extend(event.picture.take());
        if self.pictures.len() > RECENT_PICTURES {
            self.pictures.pop_front();
        }
        if let Some(count) = event.count.take() {
            self.counter.take(count, is_own, self.model.as_ref(), out);
        }
        if let Some(message) = event.message.take() {
            self.message(message, &event, out);
        }
        if let Some(compaction) = event.compaction {
            self.close_reply(out);
            out.compaction(compaction);
        }
    }

    fn preview(&self, out: &mut FactSink) {
        self.reply.iter().for_each(|reply| reply.preview(Settling::unfinished_if(self.awaits_piece), out));
    }

    fn finish(&mut self, out: &mut FactSink) {
        self.close_reply(out);
        self.counter.end_run(None, out);
    }
}

pub fn subagent_of(event: Json) -> Option<String> {
    let [agent, data] = event.pick(["agentId", "data"]);
    agent.or(data.get("parentToolCallId")).as_string()
}

/// For each picture that is attached to a message, the asset that has its bytes.
pub fn assets(data: Json) -> impl Iterator<Item = Option<String>> {
    let pictures = data.get("attachments").objects().filter(|attachment| blocks::is_picture(*attachment));
    pictures.map(|picture| picture.get("assetId").as_string())
}

fn message(record: Json, at: Option<Timestamp>, want: &Want) -> Option<Message> {
    let [kind, data] = record.pick(["type", "data"]);
    let (mut builder, content) = (MessageBuilder::new(want), data.get("content"));
    let role = match &*kind.str_or_empty() {
        "user.message" => {
            let origin = match data.get("source").as_str() {
                Some(source) if source.starts_with("agent-") => Origin::Delegated,
                Some(source) if names::is_among(&source, "skill-* schedule-* system") => Origin::Injected,
                _ if data.get("isAutopilotContinuation").is_true() => Origin::Injected,
                _ if subagent_of(record).is_some() => Origin::Delegated,
                _ => Origin::Typed,
            };
            builder.push(Part { origin, ..Part::text(content.text_or_empty()) });
            data.get("attachments").objects().for_each(|attachment| builder.attachment(attachment));
            Role::User
        }
        "system.message" => {
            builder.push(Part::text(content.text_or_empty()));
            Role::System
        }
        "assistant.reasoning" => {
            builder.push_text(Part::thinking, content);
            Role::Assistant
        }
        "assistant.message" => {
            builder.push_text(Part::thinking, data.get("reasoningText"));
            builder.push_text(Part::text, content);
            data.get("toolRequests")
                .objects()
                .for_each(|call| builder.tool_use(call.get("name"), call.get("toolCallId"), call.get("arguments")));
            Role::Assistant
        }
        "tool.execution_complete" => {
            tools::result(&mut builder, data);
            Role::Tool
        }
        "tool.user_requested" => {
            builder.tool_use(data.get("toolName"), data.get("toolCallId"), data.get("arguments"));
            Role::User
        }
        "session.error" => return builder.error_event(data, kind, at, record),
        other if names::is_among(other, BOOKKEEPING) => return builder.event(kind, at, record),
        _ => return Some(builder.unrecognized("record type", kind, at, record)),
    };
    Some(Message {
        model: data.get("model").as_shared_str().filter(|_| role == Role::Assistant),
        ..builder.finish(role, at, record)
    })
}
