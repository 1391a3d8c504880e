//! `chat_history.jsonl`. A line is keyed by `type`, or in the older shape by `role`.

use std::sync::Arc;

use super::updates::INJECTED;
use crate::agents::dialects::markup;
use crate::json::{Document, Json, Kind};
use crate::model::{Message, Origin, Part, Role, ToolStatus, Want};
use crate::read::builder::{self, MessageBuilder};
use crate::read::{FactSink, LineFormat, Recall};

/// More than this in a counter is damage.
const MAX_COMPACTIONS: i64 = 10_000;

pub struct History {
    model: Option<Arc<str>>,
    subagent: bool,
    signals: Document,
}

impl History {
    pub fn new(model: Option<Arc<str>>, subagent: bool, signals: Document) -> Self {
        Self { model, subagent, signals }
    }
}

impl LineFormat for History {
    type Step = Message;

    fn recall(&self) -> Option<Recall> {
        Some(Recall::NOTHING)
    }

    fn decode(record: Json, want: &Want) -> Option<Message> {
        let [kind, role, content, timestamp, call_id] =
            record.pick(["type", "role", "content", "timestamp", "tool_call_id"]);
        let (at, mut builder) = (timestamp.time(), MessageBuilder::new(want));
        let label = if role.exists() || !kind.exists() { role } else { kind };
        let role = match &*label.str_or_empty() {
            "tool_result" | "tool" if call_id.exists() => {
                builder.tool_result_of_blocks(call_id, content, false);
                Role::Tool
            }
            "reasoning" => {
                reasoning(&mut builder, record);
                Role::Assistant
            }
            "backend_tool_call" => {
                let call = record.get("kind");
                builder.tool_use(call.get("tool_type"), call.get("id"), call);
                // It ran on the server, and gets no result here.
                builder.parts.iter_mut().for_each(|call| call.status = Some(ToolStatus::Ok));
                Role::Assistant
            }
            name => {
                let Some(role) = Role::named(name.trim_end_matches("_result")) else {
                    return Some(builder.unrecognized("role", label, at, record));
                };
                said(&mut builder, record);
                role
            }
        };
        let model = record.get("model").or(record.get("model_id")).as_shared_str();
        let mut message = Message { model, ..builder.finish(role, at, record) };
        let generated = record.get("synthetic_reason").as_str().is_some_and(|reason| reason != "interjection");
        message.attribute(|text| if generated { Origin::Injected } else { markup::query_origin(text, INJECTED) });
        Some(message)
    }

    fn fold(&mut self, mut message: Message, out: &mut FactSink) {
        if message.model.is_none() && message.role != Role::Unknown {
            message.model = self.model.clone();
        }
        if self.subagent {
            message.delegate();
        }
        out.message(message);
    }

    /// A compaction replaces this file, and leaves only a count behind.
    fn finish(&mut self, out: &mut FactSink) {
        for _ in 0..self.signals.root().get("compactionCount").integer().unwrap_or(0).min(MAX_COMPACTIONS) {
            out.compaction(builder::compaction(None, None, self.signals.root()));
        }
    }
}

fn reasoning(builder: &mut MessageBuilder, item: Json) {
    let has_text = item.get("content").objects().any(|block| block.get("text").exists());
    item.get(if has_text { "content" } else { "summary" })
        .objects()
        .for_each(|block| builder.push_text(Part::thinking, block.get("text")));
}

fn said(builder: &mut MessageBuilder, record: Json) {
    builder.push_text(Part::thinking, record.dig(&["reasoning", "text"]).or(record.get("reasoning_content")));
    if builder.parts.is_empty() {
        record
            .get("raw_output")
            .objects()
            .filter(|item| item.get("type").equals("reasoning"))
            .for_each(|item| reasoning(builder, item));
    }
    let [content, calls] = record.pick(["content", "tool_calls"]);
    match content.kind() {
        Kind::String if calls.is_array() => builder.push_text(Part::text, content),
        Kind::String => builder.push(Part::text(content.text_or_empty())),
        _ => content.listed().for_each(|item| block(builder, item)),
    }
    for call in calls.objects() {
        let function = call.get("function").or(call);
        builder.tool_use(function.get("name"), call.get("id"), function.get("arguments"));
    }
}

fn block(builder: &mut MessageBuilder, block: Json) {
    let [kind, text, id] = block.pick(["type", "text", "id"]);
    match &*kind.str_or_empty() {
        "text" => builder.push(Part::text(text.text_or_empty())),
        "thinking" | "reasoning" => builder.push(Part::thinking(block.get("thinking").or(text).text_or_empty())),
        "tool_use" | "tool_call" => {
            builder.tool_use(block.get("name"), id, block.get("input").or(block.get("arguments")))
        }
        "tool_result" => builder.tool_result(
            block.get("tool_use_id").or(id),
            block.get("content").or(block.get("output")),
            block.get("is_error").is_true(),
        ),
        "image" => builder.image(block),
        "image_url" => builder.image(block.get("image_url")),
        _ => builder.unrecognized_part(block),
    }
}
