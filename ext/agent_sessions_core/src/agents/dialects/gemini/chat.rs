//! A chat's messages, as both the document and the log of edits write them. Old Qwen chats are such documents too.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::Context;
use crate::agents::dialects::gemini::{parts, tools};
use crate::agents::dialects::markup;
use crate::agents::names;
use crate::json::Json;
use crate::model::{Key, Message, Origin, Part, Request, Role, Usage, Want, fingerprint};
use crate::read::builder::{self, MessageBuilder};
use crate::read::documents;
use crate::read::{self, FactSink, Pass};
use crate::source::document;

const CONTEXT: &str = "session_context hook_context state_snapshot scratchpad system-reminder";
/// What follows is the contents of the files that the prompt named with `@`.
const REFERENCED_FILES: &str = "--- Content from referenced files ---";

/// How the text of a tool's result is given.
#[derive(Clone, Copy, PartialEq)]
pub enum Results {
    /// The stored list of responses, as JSON. Version 0.4 gave this for documents.
    AsStored,
    /// The output or the error.
    Unwrapped,
}

/// The ids of the messages in a document.
pub fn ids_in(cx: &Context, path: &Path) -> Vec<u128> {
    document::settings(cx, path).root().get("messages").items().filter_map(id).collect()
}

pub fn id(record: Json) -> Option<u128> {
    record.get("id").as_str().map(fingerprint)
}

/// Reads a document, without the messages that an earlier file of the session has `given`.
pub fn read_document(path: PathBuf, given: HashSet<u128>) -> Box<dyn Pass> {
    read::once(move |_, out| {
        let document = documents::load(&path, "messages", out, |_, _| None).unwrap_or_default();
        // A bare header hides no message, and version 0.4 read it without a warning.
        if document.root().members().any(|(_, value)| value.is_array() || value.is_object()) {
            documents::warn_if_no_list(&document, &path, "messages", out);
        }
        document.root().get("summary").non_blank_string().into_iter().for_each(|summary| out.title(0, summary));
        documents::each_message(document.root().get("messages"), out, |_, record, out| {
            if id(record).is_some_and(|id| given.contains(&id)) {
                return;
            }
            request(record).into_iter().for_each(|request| out.request(request));
            if is_snapshot(record) {
                out.compaction(builder::compaction(record.get("timestamp").time(), None, record));
            }
            message(record, Results::AsStored, &out.want).into_iter().for_each(|message| out.message(message));
        });
        out.last_reply_may_continue();
        Ok(())
    })
}

/// The document without its messages.
pub fn header(cx: &Context, path: &Path) -> String {
    let mut sink = FactSink::new(Want::default());
    let document = documents::load(path, "messages", &mut sink, |_, _| None).unwrap_or_default();
    sink.report_warnings(cx);
    let members = document.root().members().filter(|(key, _)| !key.equals("messages"));
    format!(
        "{{{}}}",
        members.map(|(key, value)| format!("{}:{}", key.source(), value.source())).collect::<Vec<_>>().join(",")
    )
}

fn first_text(record: Json) -> Option<String> {
    let first = record.get("content").listed().next()?;
    first.get("text").or(first).as_string()
}

/// Whether a record is a reply, or a user message other than the opening context.
pub fn is_conversation(record: Json) -> bool {
    let kind = record.get("type");
    kind.equals("gemini")
        || (kind.equals("user") && !first_text(record).is_some_and(|text| origin(&text) == Origin::Injected))
}

/// A compaction has no record type. It is a user message that holds the summary.
pub fn is_snapshot(record: Json) -> bool {
    let opens = |text: String| {
        ["<state_snapshot>", "<scratchpad>"].iter().any(|tag| text.trim_start().starts_with(tag))
            && text.contains("<state_snapshot>")
    };
    record.get("type").equals("user") && first_text(record).is_some_and(opens)
}

/// Only Qwen talks to providers whose output count holds the thoughts, so only there does the total matter.
fn usage(record: Json) -> Option<Usage> {
    let [input, output, cached, thoughts, total] =
        record.get("tokens").pick(["input", "output", "cached", "thoughts", "total"]);
    parts::usage([
        input,
        output,
        cached,
        thoughts,
        if record.get("type").equals("qwen") { total } else { Json::default() },
    ])
}

pub fn request(record: Json) -> Option<Request> {
    let [id, timestamp, model] = record.pick(["id", "timestamp", "model"]);
    let usage = usage(record)?;
    // Only a UUID is sure to mean the same request in another file.
    let key = match id.as_str() {
        Some(id) if names::is_uuid(id.as_bytes()) => Key::id(id),
        id => Key::Likeness(fingerprint((id, timestamp.source()))),
    };
    Some(Request::new(key, timestamp.time(), model.as_shared_str(), usage))
}

pub fn message(record: Json, results: Results, want: &Want) -> Option<Message> {
    let [kind, content, timestamp, model, typed] =
        record.pick(["type", "content", "timestamp", "model", "displayContent"]);
    let mut builder = MessageBuilder::new(want);
    let role = match &*kind.str_or_empty() {
        "user" => Role::User,
        "gemini" | "qwen" => Role::Assistant,
        "info" | "error" | "warning" if want.events => Role::System,
        "error" => {
            return builder.error_event(
                content.listed().next().map(|first| first.get("text").or(first))?,
                kind,
                timestamp.time(),
                record,
            );
        }
        "info" | "warning" => return None,
        _ => Role::Unknown,
    };
    match role {
        Role::System => builder.push(Part::text(first_text(record).unwrap_or_else(|| content.text_or_empty()))),
        Role::Unknown => {
            builder.note_unrecognized("type", kind);
            builder.push(Part::unknown(content.as_text()));
        }
        _ => add_parts(&mut builder, record, results),
    }
    let mut message = Message {
        usage: usage(record),
        model: model.as_shared_str(),
        ..builder.finish(role, timestamp.time(), record)
    };
    attribute(&mut message, typed);
    Some(message)
}

/// A resume rewrites `content` as parts that repeat `thoughts` and `toolCalls`.
pub fn add_parts(builder: &mut MessageBuilder, record: Json, results: Results) {
    let [thoughts, content, calls] = record.pick(["thoughts", "content", "toolCalls"]);
    for thought in thoughts.objects() {
        let lines: Vec<_> = thought
            .pick(["subject", "description"])
            .into_iter()
            .filter_map(Json::as_text)
            .filter(|line| !line.is_empty())
            .collect();
        builder.push(Part::thinking(lines.join(": ")));
    }
    let named = |calls: Json| calls.objects().any(|call| call.get("name").exists());
    let (has_thoughts, has_calls) = (!builder.parts.is_empty(), named(calls));
    for part in content.listed() {
        if !(has_thoughts && part.get("thought").is_true() || has_calls && part.get("functionCall").exists()) {
            parts::content(builder, part);
        }
    }
    for call in calls.objects() {
        let [id, name, args, result] = call.pick(["id", "name", "args", "result"]);
        if name.exists() || results == Results::AsStored {
            builder.tool_use(name, id, args);
        }
        // After a resume, each call of a batch holds the results of all of them.
        let answers = || result.listed().map(|part| part.get("functionResponse")).filter(|answer| answer.is_object());
        let own = answers()
            .find(|answer| answer.get("id").as_str() == id.as_str())
            .or_else(|| answers().find(|answer| !answer.get("id").exists()));
        let [output, error] = own.unwrap_or_default().get("response").pick(["output", "error"]);
        if result.exists() && (results == Results::AsStored || !result.is_nil()) {
            let text = if results == Results::AsStored { result } else { error.or(output).or(result) };
            parts::result(builder, id, text, own.unwrap_or_default());
            let want = builder.want;
            builder.result().into_iter().for_each(|result| tools::describe(result, call, want));
            let beside = result.listed().filter(|part| part.get("inlineData").exists() && answers().count() == 1);
            builder.attach_to_result(own.unwrap_or_default().get("parts").objects().chain(beside));
        }
    }
}

fn origin(text: &str) -> Origin {
    let opens_context = ["<session_context>", "<state_snapshot>"]
        .iter()
        .any(|tag| text.starts_with(tag) && !text.contains(&tag.replace('<', "</")));
    if opens_context || text == "System: Please continue." || text.starts_with("I ran the following shell command:") {
        Origin::Injected
    } else {
        markup::origin(text, markup::without(text, CONTEXT))
    }
}

/// `typed` is the prompt before `@` files and commands were expanded, where the log has it.
pub fn attribute(message: &mut Message, typed: Json) {
    message.attribute(origin);
    let mut typed = Some(typed.listed().filter_map(|part| part.get("text").or(part).as_string()).collect::<String>())
        .filter(|text| !text.is_empty());
    let mut expanded = false;
    for part in message.parts.iter_mut().filter(|part| message.role == Role::User && part.asked().is_some()) {
        let text = part.text.as_deref().unwrap_or_default();
        if expanded {
            part.origin = Origin::Injected;
        } else if let Some(typed) = typed.take() {
            (part.origin, expanded) = (if typed == text { Origin::Typed } else { Origin::Wrapped(typed) }, true);
        } else if let Some((before, _)) = text.split_once(REFERENCED_FILES) {
            (part.origin, expanded) = (markup::origin(text, before), true);
        }
    }
}
