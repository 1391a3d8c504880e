//! Finding the sessions that a session came from or started.

use std::path::{Path, PathBuf};

use super::meta::Meta;
use super::unified;
use crate::agents::files::BySession;
use crate::model::Session;
use crate::source::{glob, paths};
use crate::{Cancelled, Context};

const SESSIONS_PER_THREAD: usize = 32;
/// How much of the id a folder's name ends with in version 2.
const SHORT_ID: usize = 8;

/// The log of the session in whose folder a subagent of version 2 is.
pub fn caller(log: &Path) -> Option<PathBuf> {
    let agents = log.ancestors().nth(2).filter(|folder| paths::name(folder) == b"agents")?;
    Some(agents.with_file_name("messages.jsonl")).filter(|_| paths::name(log) == b"messages.jsonl")
}

/// The log of version 2 that a session was forked from, or continues after a compaction.
pub fn source(cx: &Context, session: &Session, id: &str) -> Result<Option<PathBuf>, Cancelled> {
    struct ByShortId(BySession<PathBuf>);

    let folder = session.folder(2);
    let all = cx.once_per_query(folder, || {
        let short_id = |log: PathBuf| Some((paths::name_text(log.parent()?).rsplit('_').next()?.to_owned(), log));
        Ok(ByShortId(glob::find(cx, folder, "*_*/messages.jsonl").into_iter().filter_map(short_id).collect()))
    })?;
    for log in all.0.of(id.get(..SHORT_ID).unwrap_or(id)).iter().filter(|log| **log != session.path) {
        if Meta::of(cx, log)?.id.as_deref() == Some(id) {
            return Ok(Some(log.clone()));
        }
    }
    Ok(None)
}

pub fn unified_children(cx: &Context, session: &Session) -> Result<Vec<PathBuf>, Cancelled> {
    struct ByParent(BySession<PathBuf>);

    let folder = session.folder(2);
    let all = cx.once_per_query(folder, || {
        let logs = glob::find(cx, folder, "child-*/CURRENT");
        let parents =
            cx.map(&logs, SESSIONS_PER_THREAD, |cx, log| unified::current_text(cx, log, "parentSessionId"))?;
        Ok(ByParent(parents.into_iter().zip(logs).filter_map(|(parent, log)| Some((parent?, log))).collect()))
    })?;
    Ok(all.0.of(&session.id_text()).iter().filter(|log| **log != session.path).cloned().collect())
}
