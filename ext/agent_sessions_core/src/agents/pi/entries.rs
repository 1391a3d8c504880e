//! The entries of a session file.

use std::sync::Arc;

use crate::agents::shared::draft::{self, Draft};
use crate::model::{Key, Message, Part, Request, Role, Standing, Timestamp, Usage, Want, fingerprint};
use crate::pass::{Entry, LineFormat, Sink};
use crate::source::json::{Json, Kind};
use crate::source::sieve::{Needles, Sieve};

static SPENDING: Needles = Needles::new("\"usage\"|\"session\"|model_change");
static COMPACTIONS: Needles = Needles::new("\"compaction\"");
static TITLES: Needles = Needles::new("session_info");

#[derive(Default)]
pub struct Entries {
    /// In a fork, what is older than this was copied.
    forked_at: Option<i64>,
    model: Option<Arc<str>>,
}

#[derive(Default)]
pub struct Step {
    entry: Entry,
    forked_at: Option<i64>,
    model: Option<Arc<str>>,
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
            "session" => {
                let forked = !record.get("parentSession").or(record.get("branchedFrom")).is_nil();
                return Some(Step { forked_at: at.filter(|_| forked).map(Timestamp::millis), ..step });
            }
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
        let likeness = Key::Likeness(fingerprint((
            timestamp.source(),
            holder.get("timestamp").source(),
            usage.as_ref().map(Usage::counts),
        )));
        let key = id.str().map_or(likeness, |id| Key::id((id, timestamp.source())));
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
        self.forked_at = self.forked_at.or(step.forked_at);
        self.model = step.model.or(self.model.take());
        if let Some(request) = &mut step.entry.request {
            request.model = self.model.clone();
            request.standing =
                Standing::copy_if(request.at.zip(self.forked_at).is_some_and(|(at, fork)| at.millis() < fork));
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
    Some(draft.finish(role, at, record))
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
