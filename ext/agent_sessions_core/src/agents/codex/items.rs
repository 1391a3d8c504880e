//! Response items: what was sent to the model and what came back.

use super::outputs;
use crate::agents::dialects::markup;
use crate::json::{Json, Kind};
use crate::model::{Message, Origin, Part, PartKind, Role, Timestamp, ToolStatus, Want};
use crate::read::blocks::is_picture;
use crate::read::builder::MessageBuilder;

const INJECTED: &str = "environment_context user_instructions turn_aborted user_shell_command user_action subagent_notification \
    skill INSTRUCTIONS recommended_plugins codex_internal_context goal_context hook_prompt \
    in-app-browser-context heartbeat";

const NOTICES: [&str; 6] = [
    "# AGENTS.md instructions",
    "<image name=",
    "Another language model started to solve this problem",
    "You were originally given instructions from a user over one or more turns",
    "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec processes",
];

/// The editor and the desktop app put files, selections and open pages above one of these headings.
const REQUEST_HEADINGS: [&str; 2] = ["## My request for Codex:", "## My request:"];

#[derive(PartialEq)]
enum Item {
    Message,
    BetweenAgents,
    Reasoning,
    Call,
    Output,
    Picture,
    Bookkeeping,
}

fn classify(kind: &str) -> Option<Item> {
    Some(match kind {
        "message" => Item::Message,
        "agent_message" => Item::BetweenAgents,
        "reasoning" => Item::Reasoning,
        "function_call" | "custom_tool_call" | "local_shell_call" | "web_search_call" | "tool_search_call" => {
            Item::Call
        }
        "function_call_output" | "custom_tool_call_output" | "local_shell_call_output" | "tool_search_output" => {
            Item::Output
        }
        "image_generation_call" => Item::Picture,
        "ghost_snapshot"
        | "additional_tools"
        | "compaction"
        | "compaction_summary"
        | "compaction_trigger"
        | "context_compaction"
        | "configuration_update"
        | "other" => Item::Bookkeeping,
        _ => return None,
    })
}

pub fn is_known(kind: &str) -> bool {
    classify(kind).is_some()
}

/// `record` is the line that holds `item`.
pub fn message(item: Json, record: Json, at: Option<Timestamp>, want: &Want) -> Option<Message> {
    want.messages.then_some(())?;
    if want.only_counts {
        let is_message = classify(&item.get("type").str_or_empty()) != Some(Item::Bookkeeping);
        return is_message.then(|| Message::new(Role::Unknown, at, Vec::new()));
    }
    let [kind, role, content, call_id, name, input, arguments, output, namespace] =
        item.pick(["type", "role", "content", "call_id", "name", "input", "arguments", "output", "namespace"]);
    let (mut builder, tag) = (MessageBuilder::new(want), kind.str_or_empty());
    let role = match classify(&tag) {
        Some(Item::Message) => {
            let role = builder.role(
                if role.equals("developer") { Some(Role::System) } else { Role::named(&role.str_or_empty()) },
                role,
            );
            blocks(&mut builder, content);
            if role == Role::User {
                attribute(&mut builder.parts, item);
            }
            role
        }
        Some(Item::BetweenAgents) => {
            blocks(&mut builder, content);
            Role::Assistant
        }
        Some(Item::Reasoning) => {
            // Open-weight models give their reasoning in full and no summary.
            let texts = if item.get("summary").objects().next().is_some() { item.get("summary") } else { content };
            texts.objects().for_each(|block| builder.push(Part::thinking(block.get("text").text_or_empty())));
            Role::Assistant
        }
        Some(Item::Call) => {
            let name = name.or(Json::default()).as_text().unwrap_or_else(|| tag.trim_end_matches("_call").to_owned());
            let input =
                [input, arguments].into_iter().find(|value| value.exists()).unwrap_or_else(|| item.get("action"));
            let mut call = Part::tool_use(Some(name), call_id.as_text(), builder.payload(input));
            if let Some(namespace) = namespace.non_blank_string() {
                call.details_mut().namespace = Some(namespace);
            }
            // A search runs on the server, and has no output.
            if tag == "web_search_call" {
                call.status =
                    Some(if item.get("status").equals("failed") { ToolStatus::Failed } else { ToolStatus::Ok });
            }
            builder.push(call);
            Role::Assistant
        }
        Some(Item::Output) => {
            result(&mut builder, call_id, if output.exists() { output } else { item.get("tools") }, want);
            Role::Tool
        }
        Some(Item::Picture) => {
            builder.image(item);
            Role::Assistant
        }
        Some(Item::Bookkeeping) => return None,
        None => return Some(builder.unrecognized("response_item type", kind, at, record)),
    };
    Some(builder.finish(role, at, record))
}

fn result(builder: &mut MessageBuilder, call_id: Json, output: Json, want: &Want) {
    if let Some(opening) = want.only_outcomes.then(|| outputs::opening(output)).flatten() {
        builder.push(Part::tool_result(call_id.as_text(), opening, false));
    } else if output.items().any(is_picture) {
        builder.tool_result_of_blocks(call_id, output, false);
    } else {
        builder.tool_result(call_id, output, false);
    }
    let Some(result) = builder.parts.first_mut() else { return };
    result.failed = output.get("success").is_false();
    if output.is_array() {
        return output.items().for_each(|block| outputs::read(&block.get("text").str_or_empty(), result, want));
    }
    let text = result.text.take();
    outputs::read(text.as_deref().unwrap_or_default(), result, want);
    result.text = text;
}

/// What one agent sent to another, such as a subagent's task.
pub fn mail(payload: Json, record: Json, at: Option<Timestamp>, want: &Want) -> Option<Message> {
    let mut builder = MessageBuilder::new(want);
    builder.push(Part { origin: Origin::Delegated, ..Part::text(payload.get("content").non_blank_string()?) });
    Some(builder.finish(Role::User, at, record))
}

/// A spoken turn. The other rows of a voice session have no transcript.
pub fn spoken(payload: Json, record: Json, at: Option<Timestamp>, want: &Want) -> Option<Message> {
    let [role, text] = payload.dig(&["channels", "voice_transcript"]).or(payload).pick(["role", "text"]);
    let mut builder = MessageBuilder::new(want);
    builder.push(Part::text(text.non_blank_string()?));
    let role = builder.role(Role::named(&role.str_or_empty()), role);
    Some(builder.finish(role, at, record))
}

fn blocks(builder: &mut MessageBuilder, content: Json) {
    if content.kind() == Kind::String {
        return builder.push(Part::text(content.text_or_empty()));
    }
    for block in content.listed() {
        let [kind, text] = block.pick(["type", "text"]);
        match &*kind.str_or_empty() {
            "input_text" | "output_text" | "text" | "summary_text" => builder.push(Part::text(text.text_or_empty())),
            "input_image" | "output_image" => builder.image(block),
            "encrypted_content" => builder.push(Part::unknown(None)),
            "refusal" => builder.push(Part::text(block.get("refusal").text_or_empty())),
            "input_audio" | "input_file" => builder.attachment(block),
            _ => builder.unrecognized_part(block),
        }
    }
}

/// Newer versions label each part; the wrappers around a picture are labelled as the person's all the same.
fn attribute(parts: &mut [Part], item: Json) {
    let mut labels = item.dig(&["internal_chat_message_metadata_passthrough", "content_item_kinds"]).items();
    for part in parts {
        let label = labels.next().and_then(Json::as_str).filter(|label| label != "unknown");
        if part.kind == PartKind::Text {
            let generated = label.is_some_and(|label| !label.starts_with("user."));
            part.origin = if generated { Origin::Injected } else { origin(part.text.as_deref().unwrap_or_default()) };
        }
    }
}

fn origin(text: &str) -> Origin {
    let rest = markup::without(text, INJECTED);
    if matches!(rest, "<image>" | "</image>") || NOTICES.iter().any(|notice| rest.starts_with(notice)) {
        return Origin::Injected;
    }
    let after = |heading: &&str| Some(rest.split_once(heading)?.1).filter(|_| rest.starts_with(['#', '<']));
    markup::origin(text, REQUEST_HEADINGS.iter().filter_map(after).max_by_key(|request| request.len()).unwrap_or(rest))
}
