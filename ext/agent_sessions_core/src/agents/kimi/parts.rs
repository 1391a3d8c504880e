//! Content and whole messages, which all of Kimi's formats spell nearly alike.

use super::tools;
use crate::agents::dialects::markup;
use crate::json::{Json, Kind};
use crate::model::{Message, Origin, Part, Role, Timestamp};
use crate::read::builder::MessageBuilder;

/// A string, one block or a list of blocks.
pub fn content(builder: &mut MessageBuilder, content: Json) {
    if content.kind() == Kind::String {
        return builder.push_text(Part::text, content);
    }
    for block in content.listed() {
        match &*block.get("type").str_or_empty() {
            "text" => builder.push(Part::text(block.get("text").text_or_empty())),
            "think" => builder.push(Part::thinking(block.get("think").text_or_empty())),
            "image_url" => builder.image(picture(block)),
            kind @ ("audio_url" | "video_url") => builder.opaque(kind, None),
            _ => builder.unrecognized_part(block),
        }
    }
}

pub fn picture(block: Json) -> Json {
    block.get("image_url").or(block.get("imageUrl"))
}

/// A message as the model is given it.
pub fn message(mut builder: MessageBuilder, message: Json, at: Option<Timestamp>, record: Json) -> Message {
    let [role, body] = message.pick(["role", "content"]);
    let role = builder.role(Role::named(&role.str_or_empty()), role);
    if role == Role::Tool {
        let first = body.listed().next().unwrap_or_default();
        let failed = message.get("isError").is_true()
            || first.get("text").or(first).str_or_empty().starts_with("<system>ERROR:");
        tools::result(&mut builder, message.get("toolCallId").or(message.get("tool_call_id")), body, failed);
    } else {
        content(&mut builder, body);
    }
    for call in message.get("toolCalls").or(message.get("tool_calls")).objects() {
        let [name, arguments] = call.get("function").or(call).pick(["name", "arguments"]);
        builder.tool_use(name, call.get("id"), arguments);
    }
    builder.finish(role, at, record)
}

/// For user text whose record does not say where it came from.
pub fn origin(text: &str) -> Origin {
    markup::origin(text, markup::without(text, "system system-reminder"))
}
