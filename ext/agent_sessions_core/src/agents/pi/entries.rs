//! The entries of a session file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::agents::shared::draft::{self, Draft};
use crate::agents::shared::{markup, names};
use crate::json::{Json, Kind};
use crate::model::{Key, Message, Origin, Part, Request, Role, Standing, Timestamp, Usage, Want, fingerprint};
use crate::read::{Entry, LineFormat, Sink};
use crate::source::sieve::{Needles, Sieve};

static SPENDING: Needles = Needles::new("\"usage\"|\"session\"|model_change");
static COMPACTIONS: Needles = Needles::new("\"compaction\"");
static TITLES: Needles = Needles::new("session_info");

pub struct Entries {
    path: PathBuf,
    fork: Option<Fork>,
    model: Option<Arc<str>>,
}

#[derive(Clone, Copy)]
struct Fork {
    /// In milliseconds. What is older than this was copied.
    at: i64,
    copies: Standing,
}

#[derive(Default)]
pub struct Step {
    entry: Entry,
    fork: Option<Fork>,
    model: Option<Arc<str>>,
}

impl Entries {
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), fork: None, model: None }
    }

    /// An upgrade gives each old file ids of its own, so a copy cannot always be matched with its original.
    fn fork(&self, header: Json, at: Option<Timestamp>) -> Option<Fork> {
        let parent = header.get("parentSession").or(header.get("branchedFrom")).label()?;
        let name = parent.rsplit(['/', '\\']).next().filter(|name| names::is_plain_name(name));
        let is_beside =
            name.map(|name| self.path.with_file_name(name)).is_some_and(|path| path != self.path && path.exists());
        Some(Fork { at: at?.millis(), copies: if is_beside { Standing::CountedElsewhere } else { Standing::Copy } })
    }
}

impl LineFormat for Entries {
    type Step = Step;

    fn sieve(&self, want: &Want) -> Sieve {
        let messages =
            if want.messages { Sieve::nothing().and_matching(want.containing.clone()) } else { Sieve::nothing() };
        messages.and(want.requests, &SPENDING).and(want.compactions, &COMPACTIONS).and(want.titles, &TITLES)
    }

    fn decode(&self, record: Json, want: &Want) -> Option<Step> {
        let [kind, id, parent, timestamp, message] = record.pick(["type", "id", "parentId", "timestamp", "message"]);
        let (at, mut draft, mut step) = (timestamp.time(), Draft::new(want), Step::default());
        let holder = if message.is_object() { message } else { record };
        let (usage, model) = (usage(holder.get("usage")), holder.get("model").shared());
        let mapped = match &*kind.tag() {
            "session" => return Some(Step { fork: self.fork(record, at), ..step }),
            "message" if message.is_object() => {
                want.messages.then(|| conversation(draft, message, at, record)).flatten()
            }
            "custom_message" => {
                blocks(&mut draft, record.get("content"));
                Some(draft.finish(Role::System, at, record))
            }
            "branch_summary" => {
                draft.push(Part::text(record.get("summary").text()));
                Some(draft.finish(Role::System, at, record))
            }
            "model_change"
            | "compaction"
            | "session_info"
            | "thinking_level_change"
            | "usage"
            | "custom"
            | "label"
            | "context_edit" => None,
            _ => Some(draft.unrecognized("record type", kind, at, record)),
        };
        // An id is only eight digits, so it is the whole entry that a copy shares with its original.
        let likeness =
            fingerprint((timestamp.source(), holder.get("timestamp").source(), usage.as_ref().map(Usage::counts)));
        let key = id.str().map_or(Key::Likeness(likeness), |id| Key::id((id, likeness)));
        step.model = if kind.is("model_change") { record.get("modelId").shared() } else { model.clone() };
        step.entry = Entry {
            request: usage.clone().map(|usage| Request::new(key, at, model.clone(), usage)),
            message: mapped.map(|message| Message { usage, model, ..message }),
            compaction: kind.is("compaction").then(|| draft::compaction(at, None, record)),
            link: draft::link(want, id, parent),
            title: record.get("name").filled().filter(|_| kind.is("session_info")).map(|name| (0, name)),
        };
        Some(step)
    }

    fn fold(&mut self, mut step: Step, out: &mut Sink) {
        self.fork = self.fork.or(step.fork);
        self.model = step.model.or(self.model.take());
        if let Some(request) = &mut step.entry.request {
            request.model = self.model.clone();
            let copied = self.fork.filter(|fork| request.at.is_some_and(|at| at.millis() < fork.at));
            request.standing = copied.map_or(Standing::Own, |fork| fork.copies);
        }
        out.entry(step.entry);
    }
}

/// The output count holds the reasoning.
fn usage(usage: Json) -> Option<Usage> {
    let cost = usage.get("cost");
    let counts = draft::counts(usage, ["input", "output", "cacheRead", "cacheWrite", "reasoning"]);
    Usage { cost: cost.get("total").or(cost).cost(), ..counts }.without_reasoning_in_output().recorded()
}

fn conversation(mut draft: Draft, message: Json, at: Option<Timestamp>, record: Json) -> Option<Message> {
    let [role, content] = message.pick(["role", "content"]);
    let known = match &*role.tag() {
        "user" => Some(Role::User),
        "assistant" => Some(Role::Assistant),
        // The system prompt and the tool list, as sections.
        "system" if content.text().is_empty() => return draft.event(role, at, record),
        "system" | "custom" | "hookMessage" => Some(Role::System),
        "toolResult" => {
            draft.tool_result_of_blocks(message.get("toolCallId"), content, message.get("isError").is_true());
            return Some(draft.finish(Role::Tool, at, record));
        }
        "bashExecution" => {
            draft.push(Part::injected(format!(
                "$ {}\n{}",
                message.get("command").text(),
                message.get("output").text()
            )));
            return Some(draft.finish(Role::User, at, record));
        }
        _ => None,
    };
    let role = draft.role(known, role);
    blocks(&mut draft, content);
    let mut message = draft.finish(role, at, record);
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

fn blocks(draft: &mut Draft, content: Json) {
    if content.kind() == Kind::String {
        return draft.push(Part::text(content.text()));
    }
    for block in content.listed() {
        let [kind, text, id] = block.pick(["type", "text", "id"]);
        match &*kind.tag() {
            "text" => draft.push(Part::text(text.text())),
            "thinking" => draft.push(Part::thinking(block.get("thinking").text())),
            "image" => draft.image(block),
            "toolCall" => draft.tool_use(block.get("name"), id, block.get("arguments").or(block.get("input"))),
            "toolResult" => draft.tool_result(
                block.get("toolCallId").or(id),
                block.get("output").or(text),
                block.get("isError").is_true(),
            ),
            _ => draft.unrecognized_part(block),
        }
    }
}
