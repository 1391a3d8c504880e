//! The `message` of an entry.

use super::Variant;
use crate::agents::dialects::markup;
use crate::json::{Json, Kind};
use crate::model::{Message, Origin, Part, Role, Timestamp};
use crate::read::builder::MessageBuilder;

/// A message in one of pi's own roles.
pub fn conversation<V: Variant>(
    mut builder: MessageBuilder,
    message: Json,
    at: Option<Timestamp>,
    record: Json,
) -> Option<Message> {
    let [role, content] = message.pick(["role", "content"]);
    let known = match &*role.str_or_empty() {
        "user" => Some(Role::User),
        "assistant" => Some(Role::Assistant),
        // The system prompt and the tool list, as sections.
        "system" if content.text_or_empty().is_empty() => return builder.event(role, at, record),
        "system" | "custom" | "hookMessage" => Some(Role::System),
        "toolResult" => {
            builder.tool_result_of_blocks(message.get("toolCallId"), content, message.get("isError").is_true());
            V::describe_result(&mut builder, message);
            return Some(builder.finish(Role::Tool, at, record));
        }
        "bashExecution" => {
            let [command, output, exit_code] = message.pick(["command", "output", "exitCode"]);
            builder.own_command(command, output, exit_code);
            return Some(builder.finish(Role::User, at, record));
        }
        _ => None,
    };
    let role = builder.role(known, role);
    blocks(&mut builder, content);
    if !message.get("stopReason").equals("aborted") {
        builder.provider_error(message.get("errorMessage"));
    }
    let mut message = builder.finish(role, at, record);
    message.attribute(origin);
    Some(message)
}

/// `/skill:name` and `@file` are stored as the text that they stand for.
fn origin(text: &str) -> Origin {
    let typed = markup::without(text, "skill file");
    match text.strip_prefix("<skill name=\"").and_then(|rest| rest.split_once('"')) {
        Some((name, _)) if typed.len() < text.trim().len() => {
            Origin::Wrapped(format!("/skill:{name} {typed}").trim_end().to_owned())
        }
        _ if text.starts_with("<file name=\"") => markup::origin(text, typed),
        _ => Origin::Typed,
    }
}

pub fn blocks(builder: &mut MessageBuilder, content: Json) {
    if content.kind() == Kind::String {
        return builder.push(Part::text(content.text_or_empty()));
    }
    for block in content.listed() {
        let [kind, text, id] = block.pick(["type", "text", "id"]);
        match &*kind.str_or_empty() {
            "text" => builder.push(Part::text(text.text_or_empty())),
            "thinking" => builder.push(Part::thinking(block.get("thinking").text_or_empty())),
            "image" => builder.image(block),
            "toolCall" => builder.tool_use(block.get("name"), id, block.get("arguments").or(block.get("input"))),
            "toolResult" => builder.tool_result(
                block.get("toolCallId").or(id),
                block.get("output").or(text),
                block.get("isError").is_true(),
            ),
            _ => builder.unrecognized_part(block),
        }
    }
}
