//! The folder that a session ran in.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use md5::{Digest, Md5};

use super::layout;
use crate::agents::jobs::Lookup;
use crate::json::Json;
use crate::source::line_filter::LineFilter;
use crate::source::{document, paths, scan};
use crate::{Cancelled, Context};

const RECORDS_BEFORE_CWD: usize = 25;

/// Projects by a session's id in Kimi Code, and by their folder's name in Kimi CLI.
struct Index(HashMap<String, String>);

pub fn of(cx: &Context, log: &Path) -> Lookup {
    if let Some(stated) = layout::state(cx, log).root().get("cwd").non_blank_string() {
        return Ok(Some(stated));
    }
    if let Some(path) = index_for(log) {
        let (root, is_code) = (layout::root(log), layout::is_code(log));
        let index =
            cx.until_changed(&[&path], || if is_code { by_session(cx, &path) } else { Ok(by_hash(cx, &path)) })?;
        let name = paths::name_text(if is_code { root } else { root.parent().unwrap_or(root) });
        // A project on another machine has that machine's name before the hash.
        let key = if is_code { &name } else { name.rsplit('_').next().unwrap_or_default() };
        if let Some(project) = index.0.get(key) {
            return Ok(Some(project.clone()));
        }
    }
    scan::first(cx, log, RECORDS_BEFORE_CWD, |record| {
        record.get("cwd").or(record.dig(&["environmentDisclosure", "cwd"])).non_blank_string()
    })
}

/// `None` for a log that is in no store.
pub fn index_for(log: &Path) -> Option<PathBuf> {
    let sessions = layout::root(log).ancestors().nth(2).filter(|folder| paths::name(folder) == b"sessions")?;
    Some(sessions.with_file_name(if layout::is_code(log) { "session_index.jsonl" } else { "kimi.json" }))
}

fn by_session(cx: &Context, path: &Path) -> Result<Index, Cancelled> {
    let mut projects = HashMap::default();
    scan::each(cx, path, &LineFilter::ALL, |_, row| {
        let [id, project] = row.pick(["sessionId", "workDir"]).map(Json::non_blank_string);
        projects.extend(id.zip(project));
    })?;
    Ok(Index(projects))
}

fn by_hash(cx: &Context, path: &Path) -> Index {
    let index = document::settings(cx, path);
    let projects = index.root().get("work_dirs").items().filter_map(|entry| entry.get("path").as_string());
    Index(projects.map(|project| (hex::encode(Md5::digest(&project)), project)).collect())
}
