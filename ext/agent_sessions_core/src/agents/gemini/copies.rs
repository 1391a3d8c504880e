//! Choosing among the files that one session has left.

use std::cmp::Reverse;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::layout::is_log;
use crate::agents::dialects::gemini::chat;
use crate::agents::jobs::Lookup;
use crate::json::Json;
use crate::model::Session;
use crate::source::line_filter::LineFilter;
use crate::source::{document, paths, scan};
use crate::{Cancelled, Context};

/// The whole id, of which the name has only the start.
pub fn session_id(cx: &Context, path: &Path) -> Lookup {
    in_header(cx, path, |header| header.get("sessionId").as_string())
}

/// What the files of one session share. A subagent's file among them has its parent's id, and stands alone.
fn identity(cx: &Context, path: &Path) -> Lookup {
    in_header(cx, path, |header| header.get("sessionId").as_string().filter(|_| !header.get("kind").equals("subagent")))
}

fn in_header(cx: &Context, path: &Path, read: fn(Json) -> Option<String>) -> Lookup {
    if is_log(path) { scan::first(cx, path, 3, read) } else { Ok(read(document::settings(cx, path).root())) }
}

/// One session for each id. Only files whose names end alike are opened.
pub fn merge(cx: &Context, files: Vec<Session>) -> Result<Vec<Session>, Cancelled> {
    let mut alike: IndexMap<Vec<u8>, Vec<Session>> = IndexMap::new();
    for file in files {
        alike.entry(file.id.rsplit(|byte| *byte == b'-').next().unwrap_or_default().to_vec()).or_default().push(file);
    }
    let mut sessions = Vec::new();
    for group in alike.into_values() {
        if group.len() == 1 {
            sessions.extend(group);
            continue;
        }
        let mut same: IndexMap<Vec<u8>, Vec<Session>> = IndexMap::new();
        for file in group {
            same.entry(identity(cx, &file.path)?.map_or_else(|| file.id.clone(), String::into_bytes))
                .or_default()
                .push(file);
        }
        for copies in same.into_values() {
            sessions.extend(choose(cx, copies)?);
        }
    }
    Ok(sessions)
}

/// The live file is the one with content, not the latest: a resume can leave a newer one that is empty.
fn choose(cx: &Context, copies: Vec<Session>) -> Result<Option<Session>, Cancelled> {
    let Some(first) = copies.iter().min_by_key(|copy| &copy.id).cloned() else { return Ok(None) };
    let mut ranked = Vec::new();
    for copy in copies {
        let stat = copy.path.metadata().ok().map(|stat| (stat.len(), stat.modified().ok()));
        ranked.push(((has_conversation(cx, &copy.path)?, is_log(&copy.path), copy.id.clone(), stat), copy));
    }
    ranked.sort_by(|a, b| a.0.cmp(&b.0));
    let live = ranked.pop().map(|(_, live)| live);
    let companions = ranked.into_iter().map(|(_, copy)| copy.path).collect();
    Ok(live.map(|live| Session { id: first.id, started_at: first.started_at, companions, ..live }))
}

fn has_conversation(cx: &Context, path: &Path) -> Result<bool, Cancelled> {
    let holds_one = |record: Json| {
        let listed = record.get("$set").or(record).get("messages").items();
        listed.chain([record]).any(chat::is_conversation)
    };
    if !is_log(path) {
        return Ok(holds_one(document::settings(cx, path).root()));
    }
    let found = scan::until(cx, path, &LineFilter::ALL, |_, record| {
        if holds_one(record) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    Ok(found.is_some())
}

/// The files to read, oldest first. Files with one name are copies, of which the log or the larger is complete.
/// A file with another name is a further part: old versions began one at each compaction.
pub fn parts(session: &Session) -> Vec<PathBuf> {
    let is_stub = |path: &Path| is_log(path) && paths::stem(path) > paths::stem(&session.path);
    let mut files: Vec<_> = session.companions.iter().filter(|path| !is_stub(path)).chain([&session.path]).collect();
    files.sort_by_cached_key(|path| {
        let size = path.metadata().map_or(0, |stat| stat.len());
        (paths::stem(path).to_vec(), Reverse((**path == session.path, is_log(path), size)))
    });
    files.dedup_by(|a, b| paths::stem(a) == paths::stem(b));
    files.into_iter().cloned().collect()
}
