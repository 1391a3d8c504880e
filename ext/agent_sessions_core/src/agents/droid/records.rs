//! The lines of a log.

use super::family::Header;
use super::tools;
use crate::agents::dialects::{anthropic, markup};
use crate::json::Json;
use crate::model::{Message, Origin, Ownership, Part, PartKind, Request, Role, Timestamp, Want};
use crate::read::builder::{self, MessageBuilder};
use crate::read::{Entry, FactSink, LineFormat, Recall};
use crate::source::line_filter::{Keywords, LineFilter};

static COMPACTIONS: Keywords = Keywords::new("compaction_state");

pub struct Records {
    is_subagent: bool,
    /// Until that message has passed, the lines are a fork's copies.
    last_copied: Option<String>,
    /// The session's spending, which is dated by the latest line.
    total: Option<Request>,
}

pub struct Step {
    entry: Entry,
    id: Option<String>,
    at: Option<Timestamp>,
}

impl Records {
    pub fn new(header: Header, total: Option<Request>) -> Self {
        Self { is_subagent: header.caller.is_some(), last_copied: header.last_copied, total }
    }
}

impl LineFormat for Records {
    type Step = Step;

    fn filter(want: &Want) -> LineFilter {
        if want.requests || want.tool_details {
            return LineFilter::ALL;
        }
        LineFilter::for_messages(want).and(want.compactions, &COMPACTIONS)
    }

    fn recall(&self) -> Option<Recall> {
        Some(Recall::NOTHING)
    }

    fn decode(record: Json, want: &Want) -> Option<Step> {
        let [kind, id, parent, timestamp, message] = record.pick(["type", "id", "parentId", "timestamp", "message"]);
        let (at, builder, mut entry) = (timestamp.time(), MessageBuilder::new(want), Entry::default());
        entry.message = match &*kind.str_or_empty() {
            "message" if message.is_object() => {
                entry.link = builder::link(want, id, parent);
                want.messages.then(|| conversation(builder, message, at, record))
            }
            // A change of provider is stored in the same form, and shortens nothing.
            "compaction_state" if !record.get("summaryKind").equals("provider_switch_serialization") => {
                let replaced = record.get("removedCount").integer().and_then(|count| count.try_into().ok());
                entry.compaction = Some(builder::compaction(at, replaced, record));
                None
            }
            "session_start" => None,
            "compaction_state" | "agent_turn_outcome" | "todo_state" => builder.event(kind, at, record),
            _ => Some(builder.unrecognized("record type", kind, at, record)),
        };
        Some(Step { entry, id: want.tool_details.then(|| id.as_string()).flatten(), at })
    }

    fn fold(&mut self, mut step: Step, out: &mut FactSink) {
        if let Some(message) = &mut step.entry.message {
            message.ownership = Ownership::copy_if(out.want.tool_details && self.last_copied.is_some());
            if self.is_subagent {
                message.delegate();
            }
        }
        self.last_copied.take_if(|last| step.id.as_ref() == Some(last));
        self.total.iter_mut().for_each(|total| total.at = step.at.or(total.at));
        out.entry(step.entry);
    }

    fn finish(&mut self, out: &mut FactSink) {
        // The total is on no line of the log.
        out.position = 0;
        self.total.take().into_iter().for_each(|total| out.request(total));
    }
}

fn conversation(mut builder: MessageBuilder, message: Json, at: Option<Timestamp>, record: Json) -> Message {
    let [role, content, visibility, model] = message.pick(["role", "content", "visibility", "modelId"]);
    let mut role = builder.role(Role::named(&role.str_or_empty()), role);
    if content.is_array() {
        for block in content.items() {
            anthropic::block(&mut builder, block);
            if block.get("type").equals("tool_result") {
                tools::describe_result(&mut builder, block);
            }
        }
    } else {
        anthropic::content(&mut builder, content);
    }
    // A notice for the person has the role `user` too.
    if visibility.equals("user_only") && role == Role::User {
        role = Role::System;
        for part in builder.parts.iter_mut().filter(|part| part.kind == PartKind::Text) {
            if let Some(text) = part.text.take_if(|text| is_error(text)) {
                *part = Part::provider_error(text);
            }
        }
    }
    let mut message = Message { model: model.as_shared_str(), ..builder.finish(role, at, record) };
    message.attribute(|text| match visibility.equals("llm_only") {
        true => Origin::Injected,
        false => markup::origin(text, markup::without(text, "system-reminder system-notification")),
    });
    message
}

fn is_error(notice: &str) -> bool {
    notice.lines().next().is_some_and(|first| first.to_ascii_lowercase().contains("error"))
}
