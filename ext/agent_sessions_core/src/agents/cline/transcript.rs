//! `<id>.messages.json`: every message of a session, also those that a compaction has replaced or a fork has copied.

use std::cmp::Reverse;
use std::path::PathBuf;

use super::{layout, results};
use crate::Context;
use crate::agents::dialects::cline::{self as tasks, Flavour, History};
use crate::agents::dialects::{anthropic, markup};
use crate::json::Json;
use crate::model::{
    Compaction, Count, Key, Message, Origin, Ownership, Part, Request, Role, Session, Timestamp, Usage, Want, Zone,
};
use crate::read::builder::{self, MessageBuilder};
use crate::read::{FactSink, documents};
use crate::source::{document, folder};

pub fn read(cx: &Context, session: &Session, out: &mut FactSink) {
    let Some(document) = documents::load_with_list(&session.path, "messages", out) else { return };
    let [agent, messages] = document.root().pick(["agent", "messages"]);
    let is_subagent = layout::is_subagent(session) || agent.equals("subagent") || agent.equals("teammate");
    let mut past = if is_subagent { Past::default() } else { Past::of(cx, session, out) };
    let mut compaction = if out.want.compactions { latest_compaction(cx, session) } else { None };
    documents::each_message(messages, out, |index, record, out| {
        compaction.take_if(|(cut, _)| *cut <= index).into_iter().for_each(|(_, it)| out.compaction(it));
        // Messages that came from a task keep the task's format. The first prompt in a session's format ends them.
        past.task_history.take_if(|_| record.get("content").objects().any(has_wrapped_prompt));
        let [id, time, metrics, model, metadata] = record.pick(["id", "ts", "metrics", "modelInfo", "metadata"]);
        let (at, model, usage) = (time.millis(Zone::Utc), model.get("id").as_shared_str(), spent(metrics));
        if let Some(usage) = usage.clone() {
            // An id is too short to be unique without the time. A copy keeps both.
            let key = Key::optional(id.or(time).exists().then(|| (id.source(), at.map(Timestamp::millis))));
            let ownership = past.ownership_of(at, &usage);
            out.request(Request { ownership, ..Request::new(key, at, model.clone(), usage) });
        }
        if metadata.get("kind").equals("compaction_summary") {
            out.compaction(builder::compaction(at, None, record));
        }
        if !out.want.messages {
            return;
        }
        let message = match &mut past.task_history {
            Some(history) => history.message(record, out),
            None => Some(message(record, at, &out.want)),
        };
        let Some(mut message) = message else { return };
        (message.usage, message.model) = (usage, model);
        message.ownership = Ownership::copy_if(is_before(at, past.forked_at));
        if is_subagent {
            message.delegate();
        }
        out.message(message);
    });
    compaction.into_iter().for_each(|(_, it)| out.compaction(it));
}

/// Where the messages come from that a session began with.
#[derive(Default)]
struct Past {
    forked_at: Option<Timestamp>,
    /// When another agent's log was imported, which has its own counts.
    imported_at: Option<Timestamp>,
    /// The last time in the task that became this session.
    task_end: Option<Timestamp>,
    /// All that this task output. A message that has as much carries the task's totals.
    task_output: Option<i128>,
    task_history: Option<History>,
}

impl Past {
    /// Gives the requests of the task that the session continues, which only its folder has one by one.
    fn of(cx: &Context, session: &Session, out: &mut FactSink) -> Self {
        let manifest = layout::manifest(session).map(|path| document::side_file(cx, &path)).unwrap_or_default();
        let [fork, import, legacy] = manifest.root().get("metadata").pick(["fork", "importedFrom", "legacyTask"]);
        // Several editors may each have a copy of the task.
        let size = |task: &&PathBuf| tasks::watched(task).iter().map(|list| folder::size(cx, list)).sum::<u64>();
        let task =
            session.companions.iter().filter(|path| tasks::is_task_file(path)).min_by_key(|task| Reverse(size(task)));
        let spending =
            task.filter(|_| out.want.requests).map(|task| tasks::read_spending(cx, task, Flavour::Cline, out));
        let was_a_task = task.is_some() || !(legacy.is_nil() || legacy.is_false());
        Self {
            forked_at: fork.get("forkedAt").any_time(Zone::Utc),
            imported_at: import.get("importedAt").any_time(Zone::Utc),
            task_end: spending.and_then(|(end, _)| end),
            task_output: spending.map(|(_, output)| output).filter(|output| *output > 0),
            task_history: was_a_task.then(History::default),
        }
    }

    fn ownership_of(&mut self, at: Option<Timestamp>, usage: &Usage) -> Ownership {
        let output = usage.output.as_ref().map(Count::roughly);
        let is_task_total = self.task_output.take().is_some_and(|total| Some(total) == output);
        let is_copy = is_before(at, self.forked_at);
        let belongs_to_task = self.task_history.is_some() && (is_task_total || is_copy || is_before(at, self.task_end));
        if belongs_to_task || is_before(at, self.imported_at) {
            Ownership::CountedElsewhere
        } else {
            Ownership::copy_if(is_copy)
        }
    }
}

fn is_before(at: Option<Timestamp>, limit: Option<Timestamp>) -> bool {
    limit.is_some_and(|limit| at.is_none_or(|at| at.millis() < limit.millis()))
}

fn spent(metrics: Json) -> Option<Usage> {
    let keys = ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens", ""];
    Usage { cost: metrics.get("cost").cost(), ..Usage::under_keys(metrics, keys) }.without_cache_in_input().recorded()
}

/// The compaction, and the number of messages before it. Its file has the summary, and then copies of the messages
/// that were kept.
fn latest_compaction(cx: &Context, session: &Session) -> Option<(usize, Compaction)> {
    let state = document::side_file(cx, &layout::compaction(session)?);
    let [count, messages, written] = state.root().pick(["source_message_count", "messages", "updated_at"]);
    let summary = messages.items().next().filter(|first| first.is_object())?;
    let cut = count.integer().and_then(|count| usize::try_from(count).ok());
    let kept = messages.items().filter(|message| !message.dig(&["metadata", "summary"]).exists()).count();
    let at = summary.dig(&["metadata", "generatedAt"]).millis(Zone::Utc).or(written.time());
    Some((cut.unwrap_or(usize::MAX), builder::compaction(at, cut.and_then(|cut| cut.checked_sub(kept)), summary)))
}

fn message(record: Json, at: Option<Timestamp>, want: &Want) -> Message {
    let [role, content, metadata] = record.pick(["role", "content", "metadata"]);
    let [shown_as, typed_prompts] = metadata.pick(["displayRole", "userRunSpan"]);
    let mut builder = MessageBuilder::new(want);
    for block in content.listed() {
        let [kind, text] = block.pick(["type", "text"]);
        match &*kind.str_or_empty() {
            "text" if shown_as.equals("error") => builder.push(Part::provider_error(text.text_or_empty())),
            "" if block.as_str().is_some() => builder.push_text(Part::text, block),
            "tool_result" => results::result(&mut builder, block),
            "file" => builder.attachment(block),
            "media" => builder.attachment(block.get("media").or(block)),
            _ => anthropic::block(&mut builder, block),
        }
    }
    let is_a_notice = ["error", "system", "status"].iter().any(|kind| shown_as.equals(kind));
    let role = if is_a_notice { Role::System } else { builder.role(Role::named(&role.str_or_empty()), role) };
    let mut message = builder.finish(role, at, record);
    message.attribute(|text| origin(text, typed_prompts.integer() == Some(0)));
    message
}

/// The attributes and the text of the element that `text` is, but for notices around it.
fn element<'a>(text: &'a str, name: &str) -> Option<(&'a str, &'a str)> {
    let rest = markup::without(text, "mode_notice").strip_prefix('<')?.strip_prefix(name)?;
    let (attributes, body) = rest.split_once('>')?;
    Some((attributes, body.rsplit_once(&format!("</{name}>"))?.0))
}

fn has_wrapped_prompt(block: Json) -> bool {
    let text = block.get("text").str_or_empty();
    element(&text, "user_input").or_else(|| element(&text, "user_command")).is_some()
}

/// A subagent's task is bare, and so is a prompt that came through the SDK or from another agent's log.
fn origin(text: &str, is_marked_as_injected: bool) -> Origin {
    let input = element(text, "user_input").map(|(_, typed)| typed);
    if let Some((attributes, arguments)) = element(input.unwrap_or(text), "user_command") {
        let name = attributes.split('"').nth(1).unwrap_or_default();
        return Origin::Wrapped(format!("/{name} {}", arguments.trim()).trim_end().into());
    }
    if input.is_none() && (is_marked_as_injected || text.starts_with("[SYSTEM]")) {
        return Origin::Injected;
    }
    markup::origin(text, markup::without(input.unwrap_or(text), "mode_notice"))
}
