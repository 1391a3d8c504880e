//! The names of threads, which are kept for all of them in an index and in a database.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::agents::Content;
use crate::agents::jobs::Lookup;
use crate::source::line_filter::LineFilter;
use crate::source::{glob, paths, scan, sqlite};
use crate::{Cancelled, Context};

pub const INDEX: &str = "session_index.jsonl";

/// By thread id. A thread whose name was taken away has `None`.
struct Names(HashMap<String, Option<String>>);

pub fn find(cx: &Context, base: &Path, thread: &str) -> Lookup {
    let index = base.join(INDEX);
    if let Some(Some(name)) = cx.until_changed(&[&index], || in_index(cx, &index))?.0.get(thread) {
        return Ok(Some(name.clone()));
    }
    let database = cx.once_per_query(base, || Ok(StateDatabase(state_database(cx, base))))?;
    let Some(database) = &database.0 else { return Ok(None) };
    Ok(sqlite::until_changed(cx, database, || in_database(cx, database))?.0.get(thread).cloned().flatten())
}

/// Where a thread's name may be.
pub fn contents(cx: &Context, base: &Path, thread: &str) -> Result<Vec<Content>, Cancelled> {
    let database = cx.once_per_query(base, || Ok(StateDatabase(state_database(cx, base))))?;
    let row = database.0.as_ref().map(|database| Content::rows(database, "threads", "id, *", "id = ?", &[thread]));
    Ok([Content::File(base.join(INDEX))].into_iter().chain(row).collect())
}

struct StateDatabase(Option<PathBuf>);

/// The newest generation of `state_<n>.sqlite`.
pub fn state_database(cx: &Context, base: &Path) -> Option<PathBuf> {
    glob::find(cx, base, "state_*.sqlite").into_iter().max_by_key(|path| (paths::name(path).len(), path.clone()))
}

fn in_index(cx: &Context, index: &Path) -> Result<Names, Cancelled> {
    let mut names = HashMap::default();
    scan::each(cx, index, &LineFilter::ALL, |_, row| {
        let [id, name] = row.pick(["id", "thread_name"]);
        names.extend(id.as_string().map(|id| (id, name.non_blank_string())));
    })?;
    Ok(Names(names))
}

fn in_database(cx: &Context, database: &Path) -> Result<Names, Cancelled> {
    let rows = sqlite::query_or_default(cx, database, |db| {
        if !sqlite::columns(db, "threads")?.iter().any(|column| column == "name") {
            return Ok(Vec::new());
        }
        sqlite::rows(db, "SELECT id, name FROM threads WHERE name IS NOT NULL", [], |cells| {
            Some((cells.text(0)?, cells.text(1).filter(|name| !name.trim().is_empty())))
        })
    })?;
    Ok(Names(rows.into_iter().flatten().collect()))
}
