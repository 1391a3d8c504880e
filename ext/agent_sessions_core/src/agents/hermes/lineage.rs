//! What `parent_session_id` means: a subagent, a fork, or what goes on after a compaction.

use rusqlite::Connection;

use crate::agents::dialects::tables::Columns;
use crate::json::Json;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Descent {
    #[default]
    None,
    Subagent,
    Fork,
    Continuation,
}

pub fn columns(db: &Connection) -> rusqlite::Result<Columns> {
    Columns::of(db, "sessions", "id source title cwd started_at ended_at end_reason parent_session_id", "model_config")
}

/// Deleting a session clears its children's column, and leaves their other marks.
pub fn parent_id(row: Json) -> Option<String> {
    row.get("parent_session_id").or(row.dig(&["model_config", "_delegate_from"])).non_blank_string()
}

/// Older versions mark nothing. A subagent of theirs began while its parent ran, and has no title.
pub fn descent(row: Json, parent: Json) -> Descent {
    let [source, title, started, config] = row.pick(["source", "title", "started_at", "model_config"]);
    let [ended, reason] = parent.pick(["ended_at", "end_reason"]);
    let is_later = ended.number().is_some_and(|ended| started.number() >= Some(ended));
    let overlaps = parent.exists() && !is_later && (ended.number().is_some() || reason.is_nil());
    if !config.get("_branched_from").is_nil() {
        Descent::Fork
    } else if source.equals("subagent") || !config.get("_delegate_from").is_nil() || (overlaps && title.is_nil()) {
        Descent::Subagent
    } else if reason.equals("compression") {
        Descent::Continuation
    } else if reason.equals("branched") || overlaps {
        Descent::Fork
    } else {
        Descent::None
    }
}
