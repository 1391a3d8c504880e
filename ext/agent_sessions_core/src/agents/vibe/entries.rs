//! One entry of a history of version 3.

use super::{chat, tools};
use crate::json::Json;
use crate::model::{Message, Origin, Ownership, Part, Role, Settling, Timestamp, Zone};
use crate::read::FactSink;
use crate::read::builder::{self, MessageBuilder};

/// How the user messages begin that Vibe wrote itself. In a copy, nothing else tells them from prompts.
const INJECTED_OPENINGS: [&str; 3] = ["Runtime notification:", chat::SUMMARY_OPENING, "</previous_user_messages>"];

pub fn read(entry: Json, is_subagent: bool, out: &mut FactSink) {
    let [kind, id, created, status] = entry.pick(["type", "id", "createdAt", "generationStatus"]);
    let (at, is_copy) = (created.millis(Zone::Utc), id.str_or_empty().starts_with("imported-"));
    if kind.equals("checkpoint") && entry.get("kind").equals("compaction") {
        return out.compaction(builder::compaction(at, None, entry));
    }
    let mut builder = MessageBuilder::new(&out.want);
    let mut is_unfinished = status.equals("in_progress");
    let message = match &*kind.str_or_empty() {
        _ if !out.want.messages => None,
        "message" => Some(said(builder, entry, at, is_copy)),
        "reasoning" => {
            builder.push_text(Part::thinking, entry.get("text"));
            if builder.parts.is_empty() {
                entry.get("summary").items().for_each(|summary| builder.push_text(Part::thinking, summary));
            }
            Some(builder.finish(Role::Assistant, at, entry))
        }
        "effect" => {
            is_unfinished |= !tools::effect(&mut builder, entry);
            Some(builder.finish(Role::Assistant, at, entry))
        }
        "notice" if entry.get("level").equals("error") => builder.error_event(entry.get("message"), kind, at, entry),
        "notice" | "checkpoint" | "callback" => builder.event(kind, at, entry),
        _ => Some(builder.unrecognized("entry type", kind, at, entry)),
    };
    if let Some(mut message) = message {
        (message.ownership, message.settling) = (Ownership::copy_if(is_copy), Settling::unfinished_if(is_unfinished));
        if is_subagent {
            message.delegate();
        }
        out.message(message);
    }
}

fn said(mut builder: MessageBuilder, entry: Json, at: Option<Timestamp>, is_copy: bool) -> Message {
    let [role, content, source] = entry.pick(["role", "content", "source"]);
    let role = builder.role(Role::named(&role.str_or_empty()), role);
    blocks(&mut builder, content);
    let mut message = builder.finish(role, at, entry);
    let opening = message.parts.first().and_then(|part| part.text.as_deref()).unwrap_or_default();
    let is_injected = if is_copy {
        INJECTED_OPENINGS.iter().any(|start| opening.starts_with(start))
    } else {
        source.equals("harness")
    };
    if is_injected {
        message.attribute(|_| Origin::Injected);
    }
    message
}

pub fn blocks(builder: &mut MessageBuilder, content: Json) {
    for block in content.listed() {
        match &*block.get("type").str_or_empty() {
            "text" => builder.push(Part::text(block.get("text").text_or_empty())),
            "image" | "image_url" => builder.image(block.get("attachment").or(block)),
            "resource" | "resource_link" | "audio" => builder.attachment(block),
            _ => builder.unrecognized_part(block),
        }
    }
}
