//! What describes a session: its `meta.json`, or in version 1 the document's `metadata`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Form, chat};
use crate::json::Json;
use crate::model::{Basis, Billing, Key, Request, Timestamp, Usage};
use crate::source::document;
use crate::{Cancelled, Context};

#[derive(Default)]
pub struct Meta {
    pub id: Option<String>,
    /// The source of a fork, the session before a compaction, or the caller of a subagent.
    pub parent: Option<String>,
    pub project: Option<String>,
    pub title: Option<String>,
    pub branch: Option<String>,
    pub model: Option<Arc<str>>,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    pub usage: Option<Usage>,
}

impl Meta {
    /// Damage is left for a reading to report.
    pub fn of(cx: &Context, log: &Path) -> Result<Arc<Self>, Cancelled> {
        let path = file(log);
        cx.until_changed(&[&path], || Ok(Self::read(document::settings(cx, &path).root())))
    }

    /// Reports damage, since the totals would be lost with it.
    pub fn for_counting(cx: &Context, log: &Path) -> Self {
        Self::read(document::side_file(cx, &file(log)).root())
    }

    pub fn read(root: Json) -> Self {
        let meta = root.get("metadata").or(root);
        let [id, parent, title, branch] =
            meta.pick(["session_id", "parent_session_id", "title", "git_branch"]).map(Json::non_blank_string);
        let [started_at, ended_at] = meta.pick(["start_time", "end_time"]).map(Json::time);
        // Version 2 makes a title of the first message, even where that is a summary.
        let is_a_name = |title: &String| title != "Untitled session" && !title.starts_with(chat::SUMMARY_OPENING);
        Self {
            id,
            parent,
            project: meta.dig(&["environment", "working_directory"]).non_blank_string(),
            title: title.filter(is_a_name),
            branch,
            model: model(meta.get("config").or(meta.get("agent_config"))),
            started_at,
            ended_at,
            usage: usage(meta.get("stats")),
        }
    }
}

/// A session's total as one request.
pub fn total(id: &[u8], at: Option<Timestamp>, model: Option<Arc<str>>, usage: Usage) -> Request {
    Request { billing: Billing::of(Basis::SeveralCalls), ..Request::new(Key::id(id), at, model, usage) }
}

/// The input count holds the cached tokens, and the output count the reasoning.
pub fn counts(object: Json, keys: [&str; 3]) -> Usage {
    let [input, output, cached] = object.pick(keys).map(Json::count);
    Usage::from_counts([input, output, cached, None, None]).without_cache_in_input()
}

fn usage(stats: Json) -> Option<Usage> {
    let counts = counts(stats, ["session_prompt_tokens", "session_completion_tokens", "session_cached_tokens"]);
    Usage { cost: stats.get("session_cost").cost(), ..counts }.recorded()
}

fn file(log: &Path) -> PathBuf {
    if Form::of(log) == Form::Document { log.to_owned() } else { log.with_file_name("meta.json") }
}

/// `active_model` is the person's alias. `models` is a list in some versions, and keyed by alias in others.
fn model(config: Json) -> Option<Arc<str>> {
    let [name, alias, models] = config.pick(["model_name", "active_model", "models"]);
    let declared = alias.as_str().and_then(|alias| {
        let listed = models.items().find(|model| model.get("alias").equals(&alias));
        listed.unwrap_or_else(|| models.get(&alias)).get("name").as_shared_str()
    });
    name.as_shared_str().or(declared).or_else(|| alias.as_shared_str())
}
