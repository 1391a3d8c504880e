//! Reading a thread's main line, or one of the subagents inside it.

use std::path::Path;

use super::messages;
use super::outline::{self, Outline, UsageAndModel};
use crate::json::{Document, Json};
use crate::model::{Key, Ownership, Request, Timestamp, Usage, Zone};
use crate::read::{FactSink, builder, documents};

pub fn read_main_line(path: &Path, out: &mut FactSink) {
    let document = outline::load(path, out);
    let (outline, messages) = (Outline::without_subagents(document.root(), path), document.root().get("messages"));
    if !messages.is_array() {
        return;
    }
    let mut reader =
        MessageReader { outline: &outline, is_subagent: outline.main_thread.is_some(), clock: outline.created };
    documents::each_message(messages, out, |index, record, out| {
        if record.get("parentToolUseId").as_str().is_none() {
            reader.read(index, record, out);
        }
    });
}

/// Reads the subagent that the tool call `call` started.
pub fn read_subagent(outline: &Outline, call: &str, out: &mut FactSink) {
    let mut reader = MessageReader { outline, is_subagent: true, clock: outline.created };
    for (index, record) in outline.subagents.get(call).into_iter().flatten() {
        out.at_message(*index);
        reader.read(*index, Document::parse(record.clone()).unwrap_or_default().root(), out);
    }
}

/// Reads the messages of one agent in a thread.
struct MessageReader<'a> {
    outline: &'a Outline,
    is_subagent: bool,
    /// The last time that any message gave.
    clock: Option<Timestamp>,
}

impl MessageReader<'_> {
    fn read(&mut self, index: usize, record: Json, out: &mut FactSink) {
        let at = time(record);
        self.clock = at.or(self.clock);
        let spent = self.spent(record).map(|(usage, model)| (usage, model.or_else(|| self.outline.model.clone())));
        let (owner, ownership) = match &self.outline.fork {
            Some(fork) if index <= fork.last_copied => (&fork.origin, fork.ownership),
            _ => (&self.outline.id, Ownership::Own),
        };
        if let Some((usage, model)) = spent.clone() {
            out.request(Request { ownership, ..Request::new(Key::id((owner, index)), self.clock, model, usage) });
        }
        let is_summary =
            |block: Json| block.get("type").equals("summary") && block.dig(&["summary", "type"]).equals("message");
        if record.get("content").objects().any(is_summary) {
            out.compaction(builder::compaction(at, None, record));
        }
        if let Some(mut message) = messages::message(record, at, &out.want) {
            (message.usage, message.model) = spent.map_or((None, None), |(usage, model)| (Some(usage), model));
            message.ownership = ownership;
            if self.is_subagent {
                message.delegate();
            }
            out.message(message);
        }
    }

    /// A message's own counts, else those of the ledger.
    fn spent(&self, record: Json) -> Option<UsageAndModel> {
        let own = record.get("usage");
        let keys =
            ["inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "reasoningTokens"];
        if let Some(usage) = Usage::under_keys(own, keys).recorded() {
            return Some((usage, own.get("model").as_shared_str()));
        }
        let id = record.get("messageId").integer().filter(|_| record.get("role").equals("assistant"))?;
        self.outline.ledger.get(&id)?.clone()
    }
}

fn time(record: Json) -> Option<Timestamp> {
    let in_an_export = || record.get("content").items().next()?.get("startTime").millis(Zone::Utc);
    let sent = record.dig(&["meta", "sentAt"]).millis(Zone::Utc);
    sent.or_else(|| record.dig(&["usage", "timestamp"]).time()).or_else(in_an_export)
}
