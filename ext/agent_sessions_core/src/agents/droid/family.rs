//! A log's first line, and the sessions that it names.

use std::path::{Path, PathBuf};

use super::LOGS;
use crate::agents::files::BySession;
use crate::agents::names;
use crate::model::Session;
use crate::source::{file, glob, paths, scan};
use crate::{Cancelled, Context};

const HEADERS_PER_THREAD: usize = 64;

#[derive(Default)]
pub struct Header {
    pub project: Option<String>,
    pub title: Option<String>,
    /// The session whose subagent this is.
    pub caller: Option<String>,
    /// In a fork, the id of the last message that was copied.
    pub last_copied: Option<String>,
    /// The session whose compaction started this one.
    pub continues: Option<String>,
}

impl Header {
    pub fn of(cx: &Context, log: &Path) -> Result<Self, Cancelled> {
        let header = scan::first(cx, log, 3, |record| {
            let keys = ["cwd", "sessionTitle", "title", "callingSessionId", "forkedAtMessageId", "parent"];
            let [project, old_title, title, caller, last_copied, parent] =
                record.pick(keys).map(|value| value.non_blank_string());
            record.get("type").equals("session_start").then(|| Self {
                project,
                title: old_title.or(title).filter(|title| title != "New Session"),
                continues: parent.filter(|parent| last_copied.is_none() && caller.as_ref() != Some(parent)),
                caller,
                last_copied,
            })
        })?;
        Ok(header.unwrap_or_default())
    }
}

/// The log of another session of the same store.
pub fn log_of(cx: &Context, session: &Session, id: &str) -> Result<Option<PathBuf>, Cancelled> {
    struct ById(BySession<PathBuf>);

    let beside = session.path.with_file_name(format!("{id}.jsonl"));
    if names::is_plain_name(id) && file::exists(cx, &beside) {
        return Ok(Some(beside));
    }
    let named = |log: PathBuf| (String::from_utf8_lossy(paths::stem(&log)).into_owned(), log);
    let (root, pattern) = neighbourhood(session);
    let all = cx.once_per_query(root, || Ok(ById(glob::find(cx, root, pattern).into_iter().map(named).collect())))?;
    Ok(all.0.of(id).first().cloned())
}

/// The logs of a session's subagents, which may have run in another project.
pub fn called_by(cx: &Context, session: &Session) -> Result<Vec<PathBuf>, Cancelled> {
    struct ByCaller(BySession<PathBuf>);

    let (root, pattern) = neighbourhood(session);
    let all = cx.once_per_query(root, || {
        let logs = glob::find(cx, root, pattern);
        let callers = cx.map(&logs, HEADERS_PER_THREAD, |cx, log| Ok(Header::of(cx, log)?.caller))?;
        Ok(ByCaller(callers.into_iter().zip(logs).filter_map(|(caller, log)| Some((caller?, log))).collect()))
    })?;
    Ok(all.0.of(&session.id_text()).iter().filter(|log| **log != session.path).cloned().collect())
}

/// The whole store, or for a loose log only its own folder.
fn neighbourhood(session: &Session) -> (&Path, &'static str) {
    let store = [1, 2].map(|level| session.folder(level)).into_iter().find(|folder| paths::name(folder) == b"sessions");
    store.map_or((session.folder(1), "*.jsonl"), |store| (store, LOGS))
}
