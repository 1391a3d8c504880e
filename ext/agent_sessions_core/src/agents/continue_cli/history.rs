//! The items of a session's `history`. A reply's item has its calls and their results.

use std::path::Path;

use foldhash::HashSet;

use super::tokens::{self, Spent};
use super::tools;
use crate::json::Json;
use crate::model::{Message, Origin, Ownership, Part, Role, Settling, Want, WarningKind};
use crate::read::builder::{self, MessageBuilder};
use crate::read::{FactSink, documents};

pub fn read(path: &Path, out: &mut FactSink) {
    let Some(document) = documents::load(path, "history", out, |_, _| None) else { return };
    let items = document.root().get("history");
    if !items.is_array() {
        return out.warn(WarningKind::Damaged, format!("{} has no history", path.display()));
    }
    let copied = tokens::read(document.root(), out);
    let mut history = History::default();
    documents::each_message(items, out, |index, item, out| {
        let summary = item.get("conversationSummary").non_blank_string();
        // The CLI replaces the history with the summary. An editor adds it to the last item that it covers.
        let is_only_summary = summary.is_some() && item.dig(&["message", "content"]).non_blank_string() == summary;
        let message = (out.want.messages && !is_only_summary).then(|| history.message(item, &out.want)).flatten();
        if let Some(message) = message {
            out.message(Message { ownership: Ownership::copy_if(index < copied), ..message });
        }
        if let Some(summary) = summary {
            out.compaction(builder::compaction(None, (!is_only_summary).then_some(index + 1), item));
            let mut builder = MessageBuilder::new(&out.want);
            builder.push(Part::text(summary));
            out.message(builder.finish(Role::System, None, item));
            history.follows_compaction = is_only_summary;
        }
    });
}

#[derive(Default)]
struct History {
    /// The calls of the last reply that had their results with them. An editor repeats those in items of their own.
    answered: HashSet<String>,
    /// No prompt has come since the CLI's summary.
    follows_compaction: bool,
}

impl History {
    fn message(&mut self, item: Json, want: &Want) -> Option<Message> {
        let [message, attachments, reasoning, states, old_state] =
            item.pick(["message", "contextItems", "reasoning", "toolCallStates", "toolCallState"]);
        let [role, content, call_id] = message.pick(["role", "content", "toolCallId"]);
        let (states, mut builder) = (states.or(old_state), MessageBuilder::new(want));
        let role = match &*role.str_or_empty() {
            "tool" if self.answered.contains(&call_id.text_or_empty()) => return None,
            "tool" => {
                builder.tool_result_of_blocks(call_id, content, false);
                Role::Tool
            }
            "thinking" => {
                add_content(&mut builder, content, Part::thinking);
                Role::Assistant
            }
            "assistant" if !message.get("usage").exists() && states.objects().any(tools::is_own_command) => {
                states.objects().for_each(|state| tools::own_command(&mut builder, state));
                Role::User
            }
            "assistant" => {
                builder.push_text(Part::thinking, reasoning.get("text"));
                add_content(&mut builder, content, Part::text);
                self.add_calls(&mut builder, message.get("toolCalls"), states);
                Role::Assistant
            }
            name => {
                add_content(&mut builder, content, Part::text);
                for attachment in attachments.objects() {
                    builder.opaque(
                        "file",
                        attachment.pick(["content", "name"]).into_iter().find_map(Json::non_blank_string),
                    );
                }
                builder.role(Role::named(name), role)
            }
        };
        let mut message = builder.finish(role, None, item);
        // After a compaction in the middle of a turn, the CLI prompts the model by itself.
        if role == Role::User && std::mem::take(&mut self.follows_compaction) && content.equals("continue") {
            message.attribute(|_| Origin::Injected);
        }
        if let Some(spent) = Spent::of(item) {
            (message.usage, message.model) = (Some(spent.usage), spent.model);
        }
        message.settling = match role {
            _ if states.objects().any(tools::is_running) => Settling::Unfinished,
            // Its calls and its counts are added after its text.
            Role::Assistant => Settling::MayContinue,
            _ => Settling::Settled,
        };
        Some(message)
    }

    fn add_calls(&mut self, builder: &mut MessageBuilder, calls: Json, states: Json) {
        self.answered.clear();
        let mut with_state = HashSet::default();
        for state in states.objects() {
            let call = state.get("toolCall");
            let id = state.get("toolCallId").or(call.get("id"));
            with_state.insert(id.text_or_empty());
            tools::call(builder, id, call);
            if tools::result(builder, id, state) {
                self.answered.insert(id.text_or_empty());
            }
        }
        let others = calls.objects().filter(|call| !with_state.contains(&call.get("id").text_or_empty()));
        others.for_each(|call| tools::call(builder, call.get("id"), call));
    }
}

fn add_content(builder: &mut MessageBuilder, content: Json, make: fn(String) -> Part) {
    for block in content.listed() {
        match &*block.get("type").str_or_empty() {
            "" if block.as_str().is_some() => builder.push_text(make, block),
            "text" => builder.push_text(make, block.get("text")),
            "imageUrl" => builder.image(block.get("imageUrl")),
            _ => builder.unrecognized_part(block),
        }
    }
}
