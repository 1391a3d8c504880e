//! The table `threads`, whose later columns an older database lacks.

use std::path::Path;
use std::sync::Arc;

use crate::agents::files::BySession;
use crate::json::Json;
use crate::model::{Detail, Format, Session, Timestamp, Warning};
use crate::source::cell;
use crate::source::document::Loaded;
use crate::source::sqlite::{self, Cells};
use crate::{Cancelled, Context, Error};

/// A row with its thread.
pub struct Row {
    pub thread: Loaded,
    pub saved_at: Option<Timestamp>,
    parent_id: Option<String>,
    folders: Vec<String>,
}

impl Row {
    pub fn parent_id(&self) -> Option<String> {
        self.parent_id.clone().or_else(|| parent_in(&self.thread))
    }

    /// The folders that were open when the thread began.
    pub fn worktrees(&self) -> impl Iterator<Item = Json<'_>> {
        self.thread.document.root().dig(&["initial_project_snapshot", "worktree_snapshots"]).items()
    }

    /// The project's folders, the main one first.
    pub fn roots(&self) -> Vec<String> {
        let at_the_start = self.worktrees().filter_map(|tree| tree.get("worktree_path").non_blank_string());
        self.folders.iter().cloned().chain(at_the_start).collect()
    }
}

fn parent_in(thread: &Loaded) -> Option<String> {
    thread.document.root().dig(&["subagent_context", "parent_thread_id"]).non_blank_string()
}

/// The columns that [`folders`] and the parent come from, in that order.
fn later_columns(columns: &[String]) -> String {
    ["folder_paths", "folder_paths_order", "parent_id"].map(|name| sqlite::column_or_null(columns, name)).join(", ")
}

/// The paths are stored sorted, with the place that each had in the window.
fn folders(cells: Cells) -> Vec<String> {
    let [paths, order] = [0, 1].map(|index| cells.text(index).unwrap_or_default());
    let mut places = order.split(',').map(|place| place.trim().parse().ok());
    let mut placed = Vec::from_iter(paths.lines().map(|path| (places.next().flatten().unwrap_or(usize::MAX), path)));
    placed.sort_by_key(|(place, _)| *place);
    placed.into_iter().filter(|(_, path)| !path.is_empty()).map(|(_, path)| path.to_owned()).collect()
}

pub fn sessions(cx: &Context, database: &Path) -> Result<Vec<Session>, Error> {
    let all = sqlite::query(cx, database, |db| {
        let columns = sqlite::columns(db, "threads")?;
        let (later, created) = (later_columns(&columns), sqlite::column_or_null(&columns, "created_at"));
        // Without a column for it, only the thread itself names its parent.
        let data = if columns.iter().any(|name| name == "parent_id") { "NULL" } else { "data" };
        let sql = format!("SELECT {later}, id, summary, updated_at, {created}, {data} FROM threads");
        sqlite::rows(db, &sql, [], |cells| {
            let parent = cells.text(2).or_else(|| parent_in(&cell::document(cells.bytes(7)?)));
            Some(Session {
                started_at: cells.time(6),
                updated_at: cells.time(5).or_else(|| Some(sqlite::modified(database))),
                project: Detail::if_some(folders(cells).into_iter().next()),
                title: Detail::if_some(cells.text(4).filter(|title| !title.trim().is_empty())),
                parent_id: Detail::Known(parent.filter(|id| !id.is_empty())),
                ..Session::new(cells.id(3)?, database, Format::Sqlite)
            })
        })
    })?;
    Ok(sqlite::sessions_with_ids(cx, database, all))
}

/// `None` once it has been reported as unreadable.
pub fn load(cx: &Context, session: &Session) -> Result<Option<Row>, Cancelled> {
    let found = cx.or_report(sqlite::query(cx, &session.path, |db| {
        let later = later_columns(&sqlite::columns(db, "threads")?);
        let sql = format!("SELECT {later}, updated_at, data FROM threads WHERE id = ?");
        sqlite::row(db, &sql, [&*session.id_text()], |cells| Row {
            folders: folders(cells),
            parent_id: cells.text(2).filter(|id| !id.is_empty()),
            saved_at: cells.time(3),
            thread: cell::document(cells.bytes(4).unwrap_or_default()),
        })
    }))?;
    if let Some(None) = found {
        cx.report(Warning::unreadable(&session.path, &format!("it has no thread {}", session.id_text())));
    }
    Ok(found.flatten())
}

pub struct ByParent(pub BySession<Session>);

pub fn by_parent(cx: &Context, database: &Path) -> Result<Arc<ByParent>, Cancelled> {
    sqlite::until_changed(cx, database, || {
        let mut all = cx.ignoring_damage(|| cx.or_report(sessions(cx, database)))?.unwrap_or_default();
        all.sort_by_key(|session| (session.started_at.map(Timestamp::millis), session.id.clone()));
        Ok(ByParent(all.into_iter().filter_map(|child| Some((child.parent_id.clone().known()?, child))).collect()))
    })
}
