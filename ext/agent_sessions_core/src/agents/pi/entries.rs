//! The entries of a session file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{runs, tools};
use crate::agents::dialects::markup;
use crate::agents::names;
use crate::json::{Json, Kind};
use crate::model::{
    Billing, Key, Message, Origin, Ownership, Part, Request, Role, Timestamp, Usage, Want, fingerprint,
};
use crate::read::builder::{self, MessageBuilder};
use crate::read::{Entry, FactSink, LineFormat, Recall};
use crate::source::line_filter::{Keywords, LineFilter};

static USAGE: Keywords = Keywords::new("\"usage\"|\"session\"|model_change");
static COMPACTIONS: Keywords = Keywords::new("\"compaction\"");
static TITLES: Keywords = Keywords::new("session_info");

pub struct Entries {
    path: PathBuf,
    subagent: bool,
    fork: Option<Fork>,
    model: Option<Arc<str>>,
}

#[derive(Clone, Copy)]
struct Fork {
    /// In milliseconds. What is older than this was copied.
    at: i64,
    copies: Ownership,
}

#[derive(Default)]
pub struct Step {
    entry: Entry,
    /// From the header of a fork: its parent's path, and its own time.
    forked: Option<(String, Timestamp)>,
    model: Option<Arc<str>>,
}

impl Entries {
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), subagent: runs::parent_of(path).is_some(), fork: None, model: None }
    }

    fn ownership_at(&self, at: Option<Timestamp>) -> Ownership {
        self.fork.filter(|fork| at.is_some_and(|at| at.millis() < fork.at)).map_or(Ownership::Own, |fork| fork.copies)
    }

    /// An upgrade gives each old file ids of its own, so a copy cannot always be matched with its original.
    fn fork(&self, parent: &str, at: Timestamp) -> Fork {
        let name = parent.rsplit(['/', '\\']).next().filter(|name| names::is_plain_name(name));
        let is_beside =
            name.map(|name| self.path.with_file_name(name)).is_some_and(|path| path != self.path && path.exists());
        Fork { at: at.millis(), copies: if is_beside { Ownership::CountedElsewhere } else { Ownership::Copy } }
    }
}

impl LineFormat for Entries {
    type Step = Step;

    fn filter(want: &Want) -> LineFilter {
        LineFilter::for_messages(want)
            .and(want.requests, &USAGE)
            .and(want.compactions, &COMPACTIONS)
            .and(want.titles, &TITLES)
    }

    fn recall(&self) -> Option<Recall> {
        Some(Recall::NOTHING)
    }

    fn decode(record: Json, want: &Want) -> Option<Step> {
        let [kind, id, parent, timestamp, message] = record.pick(["type", "id", "parentId", "timestamp", "message"]);
        let (at, mut builder, mut step) = (timestamp.time(), MessageBuilder::new(want), Step::default());
        let holder = if message.is_object() { message } else { record };
        let (usage, model) =
            (usage(holder.get("usage")), holder.get("responseModel").or(holder.get("model")).as_shared_str());
        let mapped = match &*kind.str_or_empty() {
            "session" => {
                let parent = record.get("parentSession").or(record.get("branchedFrom")).as_text();
                return Some(Step { forked: parent.zip(at), ..step });
            }
            "message" if message.is_object() => {
                want.messages.then(|| conversation(builder, message, at, record)).flatten()
            }
            "custom_message" => {
                blocks(&mut builder, record.get("content"));
                Some(builder.finish(Role::System, at, record))
            }
            "branch_summary" => {
                builder.push(Part::text(record.get("summary").text_or_empty()));
                Some(builder.finish(Role::System, at, record))
            }
            "model_change"
            | "compaction"
            | "session_info"
            | "thinking_level_change"
            | "usage"
            | "custom"
            | "label"
            | "context_edit" => None,
            _ => Some(builder.unrecognized("record type", kind, at, record)),
        };
        // An id is only eight digits, so it is the whole entry that a copy shares with its original.
        let likeness =
            fingerprint((timestamp.source(), holder.get("timestamp").source(), usage.as_ref().map(Usage::counts)));
        let key = id.as_str().map_or(Key::Likeness(likeness), |id| Key::id((id, likeness)));
        step.model = if kind.equals("model_change") { record.get("modelId").as_shared_str() } else { model.clone() };
        let one_hour_writes = holder.dig(&["usage", "cacheWrite1h"]).count_up_to(u32::MAX);
        let billing = Billing { one_hour_writes, ..Billing::default() };
        step.entry = Entry {
            request: usage.clone().map(|usage| Request { billing, ..Request::new(key, at, model.clone(), usage) }),
            message: mapped.map(|message| Message { usage, model, ..message }),
            compaction: kind.equals("compaction").then(|| builder::compaction(at, None, record)),
            link: builder::link(want, id, parent),
            title: record.get("name").non_blank_string().filter(|_| kind.equals("session_info")).map(|name| (0, name)),
        };
        Some(step)
    }

    fn fold(&mut self, mut step: Step, out: &mut FactSink) {
        self.fork = self.fork.or_else(|| step.forked.map(|(parent, at)| self.fork(&parent, at)));
        self.model = step.model.or(self.model.take());
        if let Some(request) = &mut step.entry.request {
            request.model = self.model.clone();
            request.ownership = self.ownership_at(request.at);
        }
        if let Some(message) = step.entry.message.as_mut().filter(|_| out.want.tool_details) {
            message.ownership = self.ownership_at(message.at);
        }
        step.entry.message.iter_mut().filter(|_| self.subagent).for_each(Message::delegate);
        out.entry(step.entry);
    }
}

/// The output count holds the reasoning.
fn usage(usage: Json) -> Option<Usage> {
    let cost = usage.get("cost");
    let counts = Usage::under_keys(usage, ["input", "output", "cacheRead", "cacheWrite", "reasoning"]);
    Usage { cost: cost.get("total").or(cost).cost(), ..counts }.without_reasoning_in_output().recorded()
}

fn conversation(mut builder: MessageBuilder, message: Json, at: Option<Timestamp>, record: Json) -> Option<Message> {
    let [role, content] = message.pick(["role", "content"]);
    let known = match &*role.str_or_empty() {
        "user" => Some(Role::User),
        "assistant" => Some(Role::Assistant),
        // The system prompt and the tool list, as sections.
        "system" if content.text_or_empty().is_empty() => return builder.event(role, at, record),
        "system" | "custom" | "hookMessage" => Some(Role::System),
        "toolResult" => {
            tools::result(&mut builder, message);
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

fn blocks(builder: &mut MessageBuilder, content: Json) {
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
