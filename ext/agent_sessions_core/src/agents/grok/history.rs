//! `chat_history.jsonl`. A line is keyed by `type`, or in the older shape by `role`.

use std::path::PathBuf;
use std::sync::Arc;

use super::INJECTED;
use crate::agents::shared::draft::{self, Draft};
use crate::agents::shared::markup;
use crate::json::{Json, Kind};
use crate::model::{Message, Origin, Part, Role, Want};
use crate::read::{LineFormat, Sink};
use crate::source::document;

/// More than this in a counter is damage.
const MAX_COMPACTIONS: i64 = 10_000;

pub struct History {
    model: Option<Arc<str>>,
    subagent: bool,
    signals: PathBuf,
}

impl History {
    pub fn new(model: Option<Arc<str>>, subagent: bool, signals: PathBuf) -> Self {
        Self { model, subagent, signals }
    }
}

impl LineFormat for History {
    type Step = Message;

    fn decode(&self, record: Json, want: &Want) -> Option<Message> {
        let [kind, role, content, timestamp, call_id] =
            record.pick(["type", "role", "content", "timestamp", "tool_call_id"]);
        let (at, mut draft) = (timestamp.time(), Draft::new(want));
        let label = if role.exists() || !kind.exists() { role } else { kind };
        let role = match &*label.tag() {
            "tool_result" | "tool" if call_id.exists() => {
                draft.tool_result_of_blocks(call_id, content, false);
                Role::Tool
            }
            "reasoning" => {
                reasoning(&mut draft, record);
                Role::Assistant
            }
            "backend_tool_call" => {
                let call = record.get("kind");
                draft.tool_use(call.get("tool_type"), call.get("id"), call);
                Role::Assistant
            }
            name => {
                let Some(role) = Role::named(name.trim_end_matches("_result")) else {
                    return Some(draft.unrecognized("role", label, at, record));
                };
                said(&mut draft, record);
                role
            }
        };
        let model = record.get("model").or(record.get("model_id")).shared().or_else(|| self.model.clone());
        let mut message = Message { model, ..draft.finish(role, at, record) };
        let generated = record.get("synthetic_reason").str().is_some_and(|reason| reason != "interjection");
        message.attribute(|text| if generated { Origin::Injected } else { markup::query_origin(text, INJECTED) });
        if self.subagent {
            message.delegate();
        }
        Some(message)
    }

    fn fold(&mut self, message: Message, out: &mut Sink) {
        out.message(message);
    }

    /// A compaction replaces this file, and leaves only a count behind.
    fn finish(&mut self, out: &mut Sink) {
        let signals = if out.want.compactions { document::settings(&self.signals) } else { return };
        for _ in 0..signals.root().get("compactionCount").integer().unwrap_or(0).min(MAX_COMPACTIONS) {
            out.compaction(draft::compaction(None, None, signals.root()));
        }
    }
}

fn reasoning(draft: &mut Draft, item: Json) {
    let has_text = item.get("content").objects().any(|block| block.get("text").exists());
    item.get(if has_text { "content" } else { "summary" })
        .objects()
        .for_each(|block| draft.push_text(Part::thinking, block.get("text")));
}

fn said(draft: &mut Draft, record: Json) {
    draft.push_text(Part::thinking, record.dig(&["reasoning", "text"]).or(record.get("reasoning_content")));
    if draft.parts.is_empty() {
        record
            .get("raw_output")
            .objects()
            .filter(|item| item.get("type").is("reasoning"))
            .for_each(|item| reasoning(draft, item));
    }
    let [content, calls] = record.pick(["content", "tool_calls"]);
    match content.kind() {
        Kind::String if calls.is_array() => draft.push_text(Part::text, content),
        Kind::String => draft.push(Part::text(content.text())),
        _ => content.listed().for_each(|item| block(draft, item)),
    }
    for call in calls.objects() {
        let function = call.get("function").or(call);
        draft.tool_use(function.get("name"), call.get("id"), function.get("arguments"));
    }
}

fn block(draft: &mut Draft, block: Json) {
    let [kind, text, id] = block.pick(["type", "text", "id"]);
    match &*kind.tag() {
        "text" => draft.push(Part::text(text.text())),
        "thinking" | "reasoning" => draft.push(Part::thinking(block.get("thinking").or(text).text())),
        "tool_use" | "tool_call" => {
            draft.tool_use(block.get("name"), id, block.get("input").or(block.get("arguments")))
        }
        "tool_result" => draft.tool_result(
            block.get("tool_use_id").or(id),
            block.get("content").or(block.get("output")),
            block.get("is_error").is_true(),
        ),
        "image" => draft.image(block),
        "image_url" => draft.image(block.get("image_url")),
        _ => draft.unrecognized_part(block),
    }
}
