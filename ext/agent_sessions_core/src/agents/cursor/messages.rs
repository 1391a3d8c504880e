//! The JSON messages of a chat, in the shape of Vercel's AI SDK.

use std::sync::Arc;

use crate::agents::dialects::{exit_code, markup};
use crate::json::{Json, Kind};
use crate::model::{Message, Origin, Part, Role, Timestamp, ToolStatus, Want, Zone};
use crate::read::blocks;
use crate::read::builder::MessageBuilder;

const INJECTED: &str = "user_info project_layout rules always_applied_workspace_rules agent_requestable_workspace_rules user_rules \
    agent_skills available_skills cloud_instructions cloud_task_instructions open_and_recently_viewed_files system_reminder \
    system-reminder mcp_instructions mcp_file_system mcp_file_system_servers git_status agent_transcripts cursor_rules_context \
    attached_files system_notification task_notification agent_notification timestamp";

pub fn origin(text: &str) -> Origin {
    markup::query_origin(text, INJECTED)
}

fn options(holder: Json) -> Json {
    holder.dig(&["providerOptions", "cursor"])
}

fn texts(record: Json) -> impl Iterator<Item = String> {
    record.get("content").listed().filter_map(|part| part.get("text").or(part).as_string())
}

pub fn is_summary(record: Json) -> bool {
    let reads_as_one = || {
        record.get("role").equals("user")
            && texts(record).next().is_some_and(|text| text.starts_with("[Previous conversation summary]:"))
    };
    options(record).get("isSummary").is_true() || reads_as_one()
}

/// The directory named in the context that opens a chat.
pub fn workspace(record: Json) -> Option<String> {
    texts(record).find_map(|text| {
        markup::inside(&text, "user_info")?
            .lines()
            .find_map(|line| line.strip_prefix("Workspace Path: "))
            .map(|path| path.trim().into())
    })
}

/// The system prompt, and user messages that are nothing but context, come only as events.
pub fn message(record: Json, default_model: Option<&Arc<str>>, subagent: bool, want: &Want) -> Option<Message> {
    let [role, content] = record.pick(["role", "content"]);
    let mut builder = MessageBuilder::new(want);
    let role = builder.role(Role::named(&role.str_or_empty()), role);

    for part in content.listed() {
        let [kind, text, id] = part.pick(["type", "text", "toolCallId"]);
        match &*kind.str_or_empty() {
            _ if part.kind() == Kind::String => said(&mut builder, role, part.text_or_empty()),
            "text" => said(&mut builder, role, text.text_or_empty()),
            "reasoning" => builder.push_text(Part::thinking, text),
            "redacted-reasoning" => {}
            "tool-call" => builder.tool_use(part.get("toolName"), id, part.get("args").or(part.get("input"))),
            "tool-result" => result(&mut builder, part, options(record).get("highLevelToolCallResult")),
            "image" => builder.image(part),
            "file" => builder.opaque("file", part.get("filename").as_string()),
            _ => builder.unrecognized_part(part),
        }
    }
    let named = std::iter::once(record)
        .chain(content.items())
        .find_map(|holder| options(holder).get("modelName").as_shared_str());
    let at = if role == Role::User { texts(record).find_map(|text| time(&text)) } else { None };
    let mut message = Message {
        model: named.or_else(|| default_model.cloned()).filter(|_| role == Role::Assistant),
        ..builder.finish(role, at, record)
    };
    message.attribute(origin);
    if subagent {
        message.delegate();
    }
    let only_context = !message.parts.is_empty() && message.parts.iter().all(|part| part.origin == Origin::Injected);
    (want.events || !(role == Role::System || only_context)).then_some(message)
}

fn result(builder: &mut MessageBuilder, part: Json, outcome: Json) {
    let [id, result, output, content, is_error] =
        part.pick(["toolCallId", "result", "output", "experimental_content", "isError"]);
    let result = result.or(output);
    let failed = is_error.or(outcome.get("isError")).is_true();
    if result.is_nil() {
        builder.tool_result_of_blocks(id, content, failed);
    } else {
        builder.tool_result(id, result, failed);
        builder.attach_to_result(content.objects().filter(|block| blocks::is_picture(*block)));
    }
    let (Some(part), ending) = (builder.result(), outcome.get("output")) else { return };
    // A shell's output opens with its exit code.
    let in_text = || exit_code::after("Exit code: ", part.text.as_deref()?.lines().next()?);
    part.exited(ending.members().find_map(|(_, details)| details.get("exitCode").integer()).or_else(in_text));
    if ending.get("rejected").is_object() {
        part.status = Some(ToolStatus::Denied);
    }
}

/// Some models open their text with their thinking.
fn said(builder: &mut MessageBuilder, role: Role, text: String) {
    let split = |name| text.trim_start().strip_prefix(&format!("<{name}>"))?.split_once(&format!("</{name}>"));
    let Some((thinking, rest)) = ["think", "thinking"].into_iter().filter(|_| role == Role::Assistant).find_map(split)
    else {
        return builder.push(Part::text(text));
    };
    builder.push(Part::thinking(thinking.trim().into()));
    if !rest.trim().is_empty() {
        builder.push(Part::text(rest.trim_start().into()));
    }
}

/// Reads `<timestamp>Sunday, Apr 26, 2026, 9:53 PM (UTC-4)</timestamp>`.
pub fn time(text: &str) -> Option<Timestamp> {
    let stamp = text.split_once("<timestamp>")?.1.split_once(")</timestamp>")?.0;
    let (clock, offset) = stamp.split_once(", ")?.1.split_once(" (UTC")?;
    let clock = jiff::civil::DateTime::strptime("%b %d, %Y, %I:%M %p", clock).ok()?;
    let (hours, minutes) = offset.split_once(':').unwrap_or((offset, "0"));
    let zone = match hours {
        "" => Zone::Utc,
        _ => {
            let seconds =
                i32::from(hours.parse::<i8>().ok()?).abs() * 3600 + i32::from(minutes.parse::<u8>().ok()?) * 60;
            Zone::Fixed(
                Some(seconds).filter(|seconds| *seconds < 86_400)? * if hours.starts_with('-') { -1 } else { 1 },
            )
        }
    };
    let fields = [clock.month(), clock.day(), clock.hour(), clock.minute()].map(|field| field as u32);
    Timestamp::from_fields([clock.year().try_into().ok()?, fields[0], fields[1], fields[2], fields[3], 0], zone)
}
