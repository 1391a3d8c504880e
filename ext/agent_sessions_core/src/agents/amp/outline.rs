//! What a thread's document says of the whole thread, and the messages of the subagents that lie inside it.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;

use crate::agents::names;
use crate::json::{Document, Json};
use crate::limits::MAX_RECORD_BYTES;
use crate::model::{Ownership, Timestamp, Usage, Want, WarningKind, Zone};
use crate::read::{FactSink, documents};
use crate::source::paths;
use crate::source::records::Damage;
use crate::{Cancelled, Context};

const NO_MESSAGES: &str = "thread document has no messages array; nothing to read";

pub type UsageAndModel = (Usage, Option<Arc<str>>);

pub struct Outline {
    pub id: String,
    pub title: Option<String>,
    pub project: Option<String>,
    pub branch: Option<String>,
    pub agent_version: Option<String>,
    /// The thread that started this one as a subagent.
    pub main_thread: Option<String>,
    pub created: Option<Timestamp>,
    pub model: Option<Arc<str>>,
    pub fork: Option<Fork>,
    /// By message id.
    pub ledger: HashMap<i64, Option<UsageAndModel>>,
    /// By the tool call that started each: its messages as JSON, with their places in the thread.
    pub subagents: IndexMap<String, Vec<(usize, String)>>,
}

impl Outline {
    /// Parses the file once, however many subagents are then read.
    pub fn cached(cx: &Context, path: &Path) -> Result<Arc<Self>, Cancelled> {
        cx.until_next_file(path, || {
            let mut sink = FactSink::new(Want::default());
            let document = load(path, &mut sink);
            sink.report_warnings(cx);
            Ok(Self { subagents: subagents(document.root()), ..Self::without_subagents(document.root(), path) })
        })
    }

    pub fn without_subagents(thread: Json, path: &Path) -> Self {
        let [id, title, main_thread, created] = thread.pick(["id", "title", "mainThreadID", "created"]);
        let tree = thread.dig(&["env", "initial", "trees"]).items().next().unwrap_or_default();
        Self {
            id: id.as_string().unwrap_or_else(|| String::from_utf8_lossy(paths::stem(path)).into_owned()),
            title: title.non_blank_string(),
            project: tree.get("uri").as_str().and_then(|uri| names::path_in_uri(&uri)),
            branch: tree
                .dig(&["repository", "ref"])
                .as_str()
                .and_then(|name| name.strip_prefix("refs/heads/").map(String::from)),
            agent_version: thread.dig(&["env", "initial", "platform", "clientVersion"]).non_blank_string(),
            main_thread: main_thread.as_string(),
            created: created.millis(Zone::Utc),
            model: tagged_model(thread),
            fork: Fork::of(thread, path),
            ledger: ledger(thread),
            subagents: IndexMap::new(),
        }
    }
}

/// A thread's document, with a warning for whatever is wrong with it.
pub fn load(path: &Path, out: &mut FactSink) -> Document {
    let document = documents::load(path, "messages", out, damage_text);
    if document.as_ref().is_some_and(|document| !document.root().get("messages").is_array()) {
        out.warn(WarningKind::Damaged, NO_MESSAGES.into());
    }
    document.unwrap_or_default()
}

fn damage_text(damage: Damage, size: u64) -> Option<String> {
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
pub struct Fork {
    pub origin: String,
    pub last_copied: usize,
    pub ownership: Ownership,
}

impl Fork {
    fn of(thread: Json, path: &Path) -> Option<Self> {
        let is_origin = |link: &Json| link.get("type").equals("fork") && link.get("role").equals("child");
        let link = thread.get("relationships").items().find(is_origin).unwrap_or_default();
        let origin = thread.get("originThreadID").or(link.get("threadID")).as_string()?;
        let last_copied = thread.get("forkPointIndex").or(link.get("messageIndex")).integer()?.try_into().ok()?;
        let origin_exists = names::is_plain_name(&origin) && path.with_file_name(format!("{origin}.json")).exists();
        Some(Self {
            origin,
            last_copied,
            ownership: if origin_exists { Ownership::CountedElsewhere } else { Ownership::Copy },
        })
    }
}

fn tagged_model(thread: Json) -> Option<Arc<str>> {
    let tags = thread.dig(&["env", "initial", "tags"]).items();
    tags.filter_map(|tag| tag.as_str()?.strip_prefix("model:").map(Arc::from))
        .find(|model: &Arc<str>| &**model != "undefined")
}

/// The first inference for each message. It repeats the message's own counts, without the cache.
fn ledger(thread: Json) -> HashMap<i64, Option<UsageAndModel>> {
    let mut inferences = HashMap::default();
    for event in thread.dig(&["usageLedger", "events"]).items() {
        let [id, operation, tokens, model] = event.pick(["toMessageId", "operationType", "tokens", "model"]);
        if let Some(id) = id.integer().filter(|_| operation.equals("inference")) {
            let [input, output] = tokens.pick(["input", "output"]).map(Json::count);
            let usage = Usage { input, output, ..Usage::default() }.recorded();
            inferences.entry(id).or_insert(usage.map(|usage| (usage, model.as_shared_str())));
        }
    }
    inferences
}

fn subagents(thread: Json) -> IndexMap<String, Vec<(usize, String)>> {
    let mut by_call = IndexMap::<_, Vec<_>>::new();
    for (index, message) in thread.get("messages").items().enumerate() {
        if let Some(call) = message.get("parentToolUseId").as_string() {
            by_call.entry(call).or_default().push((index, message.source().to_owned()));
        }
    }
    by_call
}
