//! What Gemini CLI and its fork Qwen Code have in common.

pub mod chat;
pub mod parts;
pub mod projects;
pub mod tools;

use std::path::{Path, PathBuf};

use crate::Context;
use crate::agents::AuthorClues;
use crate::json::Json;
use crate::model::{Timestamp, Zone};
use crate::source::{glob, paths};

pub const AUTHOR_CLUES: AuthorClues = AuthorClues {
    typed_places: &["logs.json"],
    tool_places: &["tool-output"],
    tool_marks: &["toolCalls", "functionResponse", "tool_result", "tool_use"],
    typed_marks: &[],
};

/// The first record of a log, or the whole of a document.
pub fn is_header(record: Json) -> bool {
    record.pick(["sessionId", "projectHash"]).iter().all(|member| member.exists())
}

pub fn has_replies_by(document: Json, agent: &str) -> bool {
    document.get("messages").items().any(|message| message.get("type").equals(agent))
}

/// The time in `session-YYYY-MM-DDThh-mm-<id>`.
pub fn time_in_name(path: &Path) -> Option<Timestamp> {
    let (minute, rest) = paths::stem(path).strip_prefix(b"session-")?.split_at_checked("YYYY-MM-DDThh-mm".len())?;
    let fields = Timestamp::leading_fields(&[minute, b"-00"].concat(), b'-')?.0;
    Timestamp::from_fields(fields, Zone::Utc).filter(|_| rest.starts_with(b"-"))
}

/// Prompt and shell histories, saved chats, large tool output and leftovers, under a `tmp` folder.
pub fn side_files(cx: &Context, tmp: &Path) -> Vec<PathBuf> {
    let kept = glob::find(cx, tmp, "*/{logs.json,shell_history,checkpoint-*.json,tool-outputs,*.output}");
    let is_chat = |path: &PathBuf| paths::has_suffix(path, ".json") || paths::has_suffix(path, ".jsonl");
    kept.into_iter().chain(glob::find(cx, tmp, "*/chats/session-*").into_iter().filter(|path| !is_chat(path))).collect()
}
