//! The messages of a thread document.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;

use crate::agents::shared::draft::{self, Draft};
use crate::agents::shared::{anthropic, document, names};
use crate::json::{Json, Kind};
use crate::limits::MAX_RECORD_BYTES;
use crate::model::{Key, Message, Origin, Part, Request, Role, Standing, Timestamp, Usage, Want, WarningKind, Zone};
use crate::read::Sink;
use crate::source::records::Damage;
use crate::source::walk;

const NO_MESSAGES: &str = "thread document has no messages array; nothing to read";

/// Reads the main line, or with `call` the subagent that this tool call started.
pub fn read(path: &Path, call: Option<&str>, out: &mut Sink) {
    let Some(document) = document::load(path, "messages", out, word) else { return };
    let thread = document.root();
    if !thread.get("messages").is_array() {
        return out.warn(WarningKind::Damaged, NO_MESSAGES.into());
    }
    let id = thread.get("id").string().unwrap_or_else(|| String::from_utf8_lossy(walk::stem(path)).into_owned());
    let (fork, default_model) = (Fork::of(thread, path), tagged_model(thread));
    let (subagent, mut clock) =
        (call.is_some() || !thread.get("mainThreadID").is_nil(), thread.get("created").millis(Zone::Utc));
    let calls = calls_in_ledger(thread);
    document::each_message(thread.get("messages"), out, |index, record, out| {
        if record.get("parentToolUseId").str().as_deref() != call {
            return;
        }
        let at = record
            .dig(&["meta", "sentAt"])
            .millis(Zone::Utc)
            .or_else(|| record.dig(&["usage", "timestamp"]).time())
            .or_else(|| exported_time(record));
        clock = at.or(clock);
        let spent = spent(record, &calls).map(|(usage, model)| (usage, model.or_else(|| default_model.clone())));
        if let Some((usage, model)) = spent.clone() {
            let (owner, standing) = fork
                .as_ref()
                .filter(|fork| index <= fork.last_copied)
                .map_or((&id, Standing::Own), |fork| (&fork.origin, fork.standing));
            out.request(Request { standing, ..Request::new(Key::id((owner, index)), clock, model, usage) });
        }
        let is_summary = |block: Json| block.get("type").is("summary") && block.dig(&["summary", "type"]).is("message");
        if record.get("content").objects().any(is_summary) {
            out.compaction(draft::compaction(at, None, record));
        }
        if let Some(mut message) = message(record, at, &out.want) {
            (message.usage, message.model) = spent.map_or((None, None), |(usage, model)| (Some(usage), model));
            if subagent {
                message.delegate();
            }
            out.message(message);
        }
    });
}

fn word(damage: Damage, size: u64) -> Option<String> {
    match damage {
        Damage::TooLarge => {
            Some(format!("thread document is too large to read ({size} bytes, over {MAX_RECORD_BYTES}); skipped"))
        }
        Damage::Invalid => Some("thread document is not valid JSON; nothing to read".into()),
        Damage::NotAnObject => Some(NO_MESSAGES.into()),
        _ => None,
    }
}

/// A fork opens with its origin's messages, usage and all.
struct Fork {
    origin: String,
    last_copied: usize,
    standing: Standing,
}

impl Fork {
    fn of(thread: Json, path: &Path) -> Option<Self> {
        let is_origin = |link: &Json| link.get("type").is("fork") && link.get("role").is("child");
        let link = thread.get("relationships").items().find(is_origin).unwrap_or_default();
        let origin = thread.get("originThreadID").or(link.get("threadID")).string()?;
        let last_copied = thread.get("forkPointIndex").or(link.get("messageIndex")).integer()?.try_into().ok()?;
        let origin_exists = names::is_plain_name(&origin) && path.with_file_name(format!("{origin}.json")).exists();
        Some(Self {
            origin,
            last_copied,
            standing: if origin_exists { Standing::CountedElsewhere } else { Standing::Copy },
        })
    }
}

fn tagged_model(thread: Json) -> Option<Arc<str>> {
    let tags = thread.dig(&["env", "initial", "tags"]).items();
    tags.filter_map(|tag| tag.str()?.strip_prefix("model:").map(Arc::from))
        .find(|model: &Arc<str>| &**model != "undefined")
}

fn exported_time(record: Json) -> Option<Timestamp> {
    record.get("content").items().next()?.get("startTime").millis(Zone::Utc)
}

/// The first inference for each message id.
fn calls_in_ledger(thread: Json<'_>) -> HashMap<i64, Json<'_>> {
    let mut calls = HashMap::default();
    for event in thread.dig(&["usageLedger", "events"]).items() {
        if let Some(id) = event.get("toMessageId").integer().filter(|_| event.get("operationType").is("inference")) {
            calls.entry(id).or_insert(event);
        }
    }
    calls
}

/// A message's own counts, else those of the ledger, which repeats them without the cache.
fn spent(record: Json, calls: &HashMap<i64, Json>) -> Option<(Usage, Option<Arc<str>>)> {
    let own = record.get("usage");
    if let Some(usage) = draft::counts(
        own,
        ["inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "reasoningTokens"],
    )
    .recorded()
    {
        return Some((usage, own.get("model").shared()));
    }
    let id = record.get("messageId").integer().filter(|_| record.get("role").is("assistant"))?;
    let event = calls.get(&id)?;
    let [input, output] = event.get("tokens").pick(["input", "output"]).map(Json::count);
    Some((Usage { input, output, ..Usage::default() }.recorded()?, event.get("model").shared()))
}

fn message(record: Json, at: Option<Timestamp>, want: &Want) -> Option<Message> {
    let [role, content] = record.pick(["role", "content"]);
    let mut draft = Draft::new(want);
    if role.is("info") && content.listed().all(|block| block.get("type").is("summary")) {
        return draft.event(content.items().next()?.get("type"), at, record);
    }
    for block in content.listed() {
        match &*block.get("type").tag() {
            _ if content.kind() == Kind::String => draft.push(Part::text(content.text())),
            "tool_result" => result(&mut draft, block),
            "tool_use" if block.get("complete").is_false() => {
                draft.tool_use(
                    block.get("name"),
                    block.get("id"),
                    block.dig(&["inputPartialJSON", "json"]).or(block.get("input")),
                );
            }
            "summary" => draft.opaque("summary", block.dig(&["summary", "summary"]).string()),
            "manual_bash_invocation" => {
                let command = block.dig(&["args", "cmd"]).or(block.get("args")).text();
                draft.push(Part::injected(format!(
                    "$ {command}\n{}",
                    block.dig(&["toolRun", "result", "output"]).text()
                )));
            }
            _ => anthropic::block(&mut draft, block),
        }
    }
    let role = draft.role(if role.is("info") { Some(Role::System) } else { Role::named(&role.tag()) }, role);
    let mut message = draft.finish(role, at, record);
    if record.dig(&["source", "type"]).is("course-correction") {
        message.attribute(|_| Origin::Injected);
    }
    Some(message)
}

fn result(draft: &mut Draft, block: Json) {
    let [status, result, error, reason] = block.get("run").pick(["status", "result", "error", "reason"]);
    let explanation =
        if error.get("message").kind() == Kind::String { error.get("message") } else { error.or(Json::default()) };
    // A command that exits with an error is still "done".
    let failed = status.is("error")
        || status.is("rejected-by-user")
        || explanation.exists()
        || result.get("exitCode").integer().is_some_and(|code| code != 0);
    draft.tool_result(block.get("toolUseID"), if result.exists() { result } else { explanation.or(reason) }, failed);
}
