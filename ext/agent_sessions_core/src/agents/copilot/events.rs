//! The events of a transcript. A subagent's lie among its parent's, marked by `agentId`.

use std::sync::Arc;

use super::spending::{self, Count, Spending};
use crate::agents::shared::draft::{self, Draft, Growing};
use crate::agents::shared::markup;
use crate::json::Json;
use crate::model::{Compaction, Image, Message, Origin, Part, PartKind, Role, Timestamp, Want};
use crate::read::{LineFormat, Sink};
use crate::source::records::Spot;
use crate::source::sieve::{Needles, Sieve};

const BOOKKEEPING: &str = "session.* model.* hook.* permission.* skill.* subagent.* mcp.* tool_search.* external_tool.* \
    human_response.* assistant.turn_* assistant.fusion_* assistant.intent assistant.usage abort system.notification \
    tool.execution_start tool.execution_progress tool.execution_partial_result tool.user_requested";

/// A picture is written just before the prompt that it is attached to.
const RECENT_PICTURES: usize = 32;

static COMPACTIONS: Needles = Needles::new("compaction_complete");

#[derive(Default)]
pub struct Event {
    own: bool,
    message: Option<Message>,
    /// The assets that the message's image parts stand for.
    assets: Vec<Option<String>>,
    picture: Option<(String, Image)>,
    /// The message is a later piece of the one before.
    continues: bool,
    compaction: Option<Compaction>,
    count: Option<Count>,
    model: Option<Arc<str>>,
}

#[derive(Default)]
pub struct Events {
    agent: Option<String>,
    spending: Spending,
    model: Option<Arc<str>>,
    reply: Option<Growing>,
    /// Thinking can be stored both as an event and in the reply.
    thought: Option<String>,
    pictures: std::collections::VecDeque<(String, Image)>,
}

impl Events {
    /// Reads the main agent, or the subagent `agent`.
    pub fn new(agent: Option<String>, own_from: Spot) -> Self {
        let mut spending = Spending::default();
        (spending.own_from, spending.subagent) = (own_from, agent.is_some());
        Self { agent, spending, ..Self::default() }
    }

    fn close_reply(&mut self, out: &mut Sink) {
        self.reply.take().into_iter().for_each(|reply| reply.close(out, Sink::message));
    }

    fn message(&mut self, mut message: Message, event: &Event, out: &mut Sink) {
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
        match &mut self.reply {
            _ if had_parts && message.parts.is_empty() => {}
            Some(reply) if event.continues => reply.extend(message),
            _ => {
                self.close_reply(out);
                self.reply = Some(Growing::new(message, out.position));
            }
        }
    }
}

impl LineFormat for Events {
    type Step = Event;

    fn sieve(&self, want: &Want) -> Sieve {
        let messages = if want.messages { Sieve::ALL } else { Sieve::nothing() };
        messages.and(want.requests, &spending::NEEDLES).and(want.compactions, &COMPACTIONS)
    }

    fn decode(&self, record: Json, want: &Want) -> Option<Event> {
        let [kind, data, id, timestamp, agent] = record.pick(["type", "data", "id", "timestamp", "agentId"]);
        let (at, tag) = (timestamp.time(), kind.tag());
        let mut event = Event { own: agent.str().as_deref() == self.agent.as_deref(), ..Event::default() };
        event.count = want.requests.then(|| Count::of(&tag, data, id, at)).flatten();
        if tag == "session.binary_asset" && want.images {
            let [id, media_type, base64] = data.pick(["assetId", "mimeType", "data"]).map(Json::text);
            event.picture = Some((id, Image { media_type, base64 }));
        }
        if event.own {
            event.model = data.get("selectedModel").or(data.get("newModel")).shared();
            event.message = want.messages.then(|| message(record, at, want)).flatten();
            event.assets = pictures(data).map(|picture| picture.get("assetId").string()).collect();
            event.continues = data.get("chunkIndex").integer().is_some_and(|index| index > 0);
            let compacted = tag == "session.compaction_complete" && !data.get("success").is_false();
            event.compaction =
                compacted.then(|| draft::compaction(at, data.get("messagesRemoved").source().parse().ok(), record));
        }
        Some(event)
    }

    fn fold(&mut self, mut event: Event, out: &mut Sink) {
        self.model = event.model.take().or(self.model.take());
        self.pictures.extend(event.picture.take());
        if self.pictures.len() > RECENT_PICTURES {
            self.pictures.pop_front();
        }
        if let Some(count) = event.count.take() {
            self.spending.take(count, event.own, self.model.as_ref(), out);
        }
        if let Some(message) = event.message.take() {
            self.message(message, &event, out);
        }
        if let Some(compaction) = event.compaction {
            self.close_reply(out);
            out.compaction(compaction);
        }
    }

    fn finish(&mut self, out: &mut Sink) {
        self.close_reply(out);
        self.spending.end_run(out);
    }
}

fn pictures(data: Json) -> impl Iterator<Item = Json> {
    data.get("attachments").objects().filter(|attachment| attachment.get("mimeType").tag().starts_with("image/"))
}

fn message(record: Json, at: Option<Timestamp>, want: &Want) -> Option<Message> {
    let [kind, data] = record.pick(["type", "data"]);
    let (mut draft, content) = (Draft::new(want), data.get("content"));
    let role = match &*kind.tag() {
        "user.message" => {
            let origin = match data.get("source").str() {
                Some(source) if source.starts_with("agent-") => Origin::Delegated,
                Some(source) if source.starts_with("skill-") || source == "system" => Origin::Injected,
                _ if data.get("isAutopilotContinuation").is_true() => Origin::Injected,
                _ if !record.get("agentId").is_nil() => Origin::Delegated,
                _ => Origin::Typed,
            };
            draft.push(Part { origin, ..Part::text(content.text()) });
            pictures(data).for_each(|picture| draft.image(picture));
            Role::User
        }
        "system.message" => {
            draft.push(Part::text(content.text()));
            Role::System
        }
        "assistant.reasoning" => {
            draft.push_text(Part::thinking, content);
            Role::Assistant
        }
        "assistant.message" => {
            draft.push_text(Part::thinking, data.get("reasoningText"));
            draft.push_text(Part::text, content);
            data.get("toolRequests")
                .objects()
                .for_each(|call| draft.tool_use(call.get("name"), call.get("toolCallId"), call.get("arguments")));
            Role::Assistant
        }
        "tool.execution_complete" => {
            // A command that exits with an error still has `success: true`.
            let failed = data.get("success").is_false()
                || data.dig(&["shellExecution", "exitCode"]).integer().is_some_and(|code| code != 0);
            let output = data
                .dig(&["result", "content"])
                .or(data.dig(&["error", "message"]))
                .or(data.get("error"))
                .or(data.get("result"));
            draft.tool_result(data.get("toolCallId"), output, failed);
            Role::Tool
        }
        other if markup::is_among(other, BOOKKEEPING) => return draft.event(kind, at, record),
        _ => return Some(draft.unrecognized("record type", kind, at, record)),
    };
    Some(Message {
        model: data.get("model").shared().filter(|_| role == Role::Assistant),
        ..draft.finish(role, at, record)
    })
}
