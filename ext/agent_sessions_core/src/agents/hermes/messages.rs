//! A message in OpenAI's chat form, which a row, a line and an item of a snapshot all have.

use super::tools;
use crate::agents::dialects::tables;
use crate::json::{Document, Json, Kind};
use crate::model::{Origin, Part, PartKind, Role, Want};
use crate::read::Entry;
use crate::read::builder::{self, MessageBuilder};

/// How a column marks content that is not a plain text.
const BLOCKS: &str = "\0json:";
const SUMMARY_STARTS: [&str; 2] = ["[CONTEXT COMPACTION", "[CONTEXT SUMMARY]:"];
const SUMMARY_END: &str = "--- END OF CONTEXT SUMMARY";
/// What a compaction puts in place of a picture.
const STRIPPED_PICTURE: &str = "[Attached image";
/// How the texts begin that Hermes writes in the person's name.
const INJECTED: [&str; 7] = [
    "[ASYNC DELEGATION",
    "[System",
    "[SYSTEM",
    "[IMPORTANT:",
    "[Your active task list was preserved",
    "Continue from the compressed conversation context above.",
    "You've reached the maximum number of tool-calling iterations allowed.",
];

/// How much of a row is not a copy of an earlier one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shown {
    Whole,
    OnlySummary,
    Nothing,
}

pub fn entry(record: Json, shown: Shown, want: &Want) -> Entry {
    let [role, timestamp, reasoning, repeated, calls] =
        record.pick(["role", "timestamp", "reasoning", "reasoning_content", "tool_calls"]);
    let (at, mut builder) = (tables::time(timestamp), MessageBuilder::new(want));
    if role.equals("session_meta") {
        return Entry { message: builder.event(role, at, record), ..Entry::default() };
    }
    let mut role = builder.role(Role::named(&role.str_or_empty()), role);
    let decoded = decoded(record);
    let content = content_in(record, decoded.as_ref());
    if role == Role::Tool {
        tools::result(&mut builder, record.get("tool_call_id"), content);
        return Entry { message: Some(builder.finish(role, at, record)), ..Entry::default() };
    }
    builder.push_text(Part::thinking, if reasoning.non_blank_string().is_some() { reasoning } else { repeated });
    content.listed().for_each(|item| block(&mut builder, item));
    let summary = take_summary(&mut builder.parts);
    for call in calls.items() {
        let [id, function] = call.pick(["id", "function"]);
        let [name, arguments] = function.or(call).pick(["name", "arguments"]);
        builder.tool_use(name, id.or(call.get("call_id")), arguments);
    }
    let compaction = summary.as_ref().filter(|_| want.compactions).map(|_| builder::compaction(at, None, record));
    if let Some(summary) = summary {
        if shown == Shown::OnlySummary {
            builder.parts.clear();
        }
        if builder.parts.is_empty() && role == Role::Assistant {
            role = Role::System;
        }
        builder.push(Part::injected(summary));
    }
    let mut message = builder.finish(role, at, record);
    message.attribute(origin);
    Entry { message: Some(message), compaction, ..Entry::default() }
}

fn decoded(record: Json) -> Option<Document> {
    let content = Some(record.get("content")).filter(|content| content.source().starts_with("\"\\u0000"))?;
    Document::parse(content.as_str()?.strip_prefix(BLOCKS)?.to_owned()).ok()
}

/// A tool that returns pictures wraps its blocks in an object.
fn content_in<'a>(record: Json<'a>, decoded: Option<&'a Document>) -> Json<'a> {
    let content = decoded.map_or(record.get("content"), Document::root);
    if content.get("_multimodal").is_true() { content.get("content") } else { content }
}

/// The texts of a record's content, joined.
pub fn plain_text(record: Json) -> String {
    let decoded = decoded(record);
    let texts = content_in(record, decoded.as_ref()).listed().filter_map(|block| block.get("text").or(block).as_str());
    texts.filter(|text| !text.starts_with(STRIPPED_PICTURE)).collect()
}

fn block(builder: &mut MessageBuilder, block: Json) {
    match &*block.get("type").str_or_empty() {
        _ if block.is_nil() => {}
        _ if block.kind() == Kind::String => builder.push_text(Part::text, block),
        "text" | "input_text" | "output_text" => builder.push_text(Part::text, block.get("text")),
        "image_url" | "input_image" | "image" => builder.image(block),
        "file" | "input_file" | "input_audio" | "video_url" => builder.attachment(block),
        _ => builder.unrecognized_part(block),
    }
}

/// A summary, and the text of the message that Hermes joined it to so that the roles would alternate.
pub fn split_summary(text: &str) -> Option<(&str, &str)> {
    if text.starts_with("[PRIOR CONTEXT") {
        let (own, rest) = after_line(text).rsplit_once("[END OF PRIOR CONTEXT")?;
        return Some((after_line(rest).trim(), own.trim()));
    }
    SUMMARY_STARTS.iter().find(|start| text.starts_with(*start))?;
    let own = text.split_once(SUMMARY_END).map_or("", |(_, rest)| after_line(rest));
    Some((text.strip_suffix(own)?.trim(), own.trim()))
}

fn after_line(text: &str) -> &str {
    text.split_once('\n').map_or("", |(_, rest)| rest)
}

/// Leaves in `parts` what is not the summary, which may be spread over several of them.
fn take_summary(parts: &mut Vec<Part>) -> Option<String> {
    let texts = || parts.iter().filter(|part| part.kind == PartKind::Text).filter_map(|part| part.text.as_deref());
    texts().next().filter(|first| first.starts_with('['))?;
    let all = String::from_iter(texts());
    let (summary, own) = split_summary(&all)?;
    parts.retain(|part| part.kind != PartKind::Text);
    parts.extend((!own.is_empty()).then(|| Part::text(own.to_owned())));
    Some(summary.to_owned())
}

fn origin(text: &str) -> Origin {
    if let Some(command) = skill_command(text) {
        return Origin::Wrapped(command);
    }
    match text.strip_prefix("[System note:").and_then(|rest| rest.split_once("]\n\n")) {
        Some((_, typed)) if !typed.trim().is_empty() => Origin::Wrapped(typed.trim().to_owned()),
        _ if INJECTED.iter().any(|start| text.starts_with(start)) => Origin::Injected,
        _ => Origin::Typed,
    }
}

/// `/name words` is stored as the skill's whole text, with the words after it.
fn skill_command(text: &str) -> Option<String> {
    let (name, rest) = text.strip_prefix("[IMPORTANT: The user has invoked the \"")?.split_once('"')?;
    let words = rest.rsplit_once("alongside the skill invocation: ").map_or("", |(_, words)| words);
    let words = words.split_once("\n\n[Runtime note:").map_or(words, |(words, _)| words);
    Some(format!("/{} {words}", name.trim_start_matches('/')).trim_end().to_owned())
}
