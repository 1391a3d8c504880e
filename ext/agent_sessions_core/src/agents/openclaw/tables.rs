//! The sessions in a database. Its tables and their columns came in steps, so any may be missing.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use rusqlite::Connection;

use super::catalog::CatalogEntry;
use crate::agents::{Content, names};
use crate::model::{Format, Session};
use crate::source::sqlite::{self, Cells};

/// A row for each session.
pub const WINDOWS: &str = "session_windows";
/// A row for each entry.
pub const EVENTS: &str = "transcript_events";
/// The whole log of a session that was reset or deleted.
pub const RETIRED: &str = "session_transcript_archives";
/// The whole log of a session that has not been used for long, or the name of a file that has it.
pub const COLD: &str = "session_transcript_cold_archives";

/// A row of `session_nodes`, which has one for each key.
#[derive(Clone, Default)]
struct Conversation {
    current: Option<String>,
    label: Option<String>,
    displayed: Option<String>,
    spawned_by: Option<String>,
}

/// The rows of a table that need not exist. A column that it lacks is null.
pub fn select<T>(
    db: &Connection,
    table: &str,
    wanted: &[&str],
    session: Option<&str>,
    read: impl FnMut(Cells) -> T,
) -> rusqlite::Result<Vec<T>> {
    let present = sqlite::columns(db, table)?;
    if present.is_empty() {
        return Ok(Vec::new());
    }
    let columns = Vec::from_iter(wanted.iter().map(|name| sqlite::column_or_null(&present, name))).join(", ");
    let filter = if session.is_some() { " WHERE session_id = ?" } else { "" };
    sqlite::rows(db, &format!("SELECT {columns} FROM {table}{filter}"), rusqlite::params_from_iter(session), read)
}

pub fn sessions(db: &Connection, database: &Path) -> rusqlite::Result<Vec<CatalogEntry>> {
    let modified = sqlite::modified(database);
    let known = |cells: Cells| {
        let updated_at = cells.millis(3).or(cells.millis(4)).or(cells.millis(2)).or(Some(modified));
        let session = Session::new(cells.id(0)?, database, Format::Sqlite);
        let known = CatalogEntry::new(Session { started_at: cells.millis(2), updated_at, ..session });
        Some((CatalogEntry { key: cells.text(1), spawned_by: cells.text(5), ..known }, cells.text(6)))
    };
    let columns = [
        "session_id",
        "session_key",
        "created_at",
        "transcript_updated_at",
        "updated_at",
        "spawned_by",
        "display_name",
    ];
    let mut found = select(db, WINDOWS, &columns, None, known)?;
    // Before it held sessions, the database had other tables. One with none at all is damaged, and fails here.
    let is_blank = sqlite::row(db, "SELECT 1 FROM sqlite_master", [], |_| ())?.is_none();
    if is_blank || (!sqlite::has_table(db, WINDOWS)? && sqlite::has_table(db, EVENTS)?) {
        let sql =
            format!("SELECT session_id, NULL, min(created_at), max(created_at) FROM {EVENTS} GROUP BY session_id");
        found.extend(sqlite::rows(db, &sql, [], known)?);
    }
    // A deleted session has only these rows. Their time is that of the deletion.
    let mut deleted = select(db, RETIRED, &["session_id", "session_key", "NULL", "created_at"], None, known)?;
    deleted
        .sort_by_key(|row| std::cmp::Reverse(row.as_ref().and_then(|(it, _)| Some(it.session.updated_at?.millis()))));

    let (conversations, cold, mut seen) = (conversations(db)?, cold_files(db, database)?, HashSet::default());
    let unique = found.into_iter().chain(deleted).flatten().filter(|(known, _)| seen.insert(known.session.id.clone()));
    let described = unique.map(|(mut known, displayed)| {
        let id = known.session.id_text().into_owned();
        let of_key = known.key.as_ref().and_then(|key| conversations.get(key)).cloned().unwrap_or_default();
        known.is_current = of_key.current.as_ref() == Some(&id);
        known.spawned_by = known.spawned_by.or(of_key.spawned_by);
        known.set_title(of_key.label, displayed.or(of_key.displayed));
        known.session.companions.extend(cold.get(&id).cloned());
        known
    });
    Ok(described.collect())
}

fn conversations(db: &Connection) -> rusqlite::Result<HashMap<String, Conversation>> {
    let columns = ["session_key", "current_session_id", "label", "display_name", "spawned_by"];
    let rows = select(db, "session_nodes", &columns, None, |cells| {
        let [current, label, displayed, spawned_by] = [1, 2, 3, 4].map(|index| cells.text(index));
        Some((cells.text(0)?, Conversation { current, label, displayed, spawned_by }))
    })?;
    Ok(rows.into_iter().flatten().collect())
}

fn cold_files(db: &Connection, database: &Path) -> rusqlite::Result<HashMap<String, PathBuf>> {
    let file = |cells: Cells| Some((cells.id(0)?, cold_file(database, &cells.text(1)?)?));
    Ok(select(db, COLD, &["session_id", "archive_name"], None, file)?.into_iter().flatten().collect())
}

/// The table has only the file's name. It must not lead to the credentials that lie in the same folders.
pub fn cold_file(database: &Path, name: &str) -> Option<PathBuf> {
    let agent = database.ancestors().nth(2).filter(|_| names::is_plain_name(name) && name.contains(".jsonl"))?;
    let places = ["sessions/cold", "sessions", "agent/cold", "agent"].map(|folder| agent.join(folder).join(name));
    places.into_iter().find(|path| path.symlink_metadata().is_ok_and(|stat| stat.is_file()))
}

pub fn contents(database: &Path, id: &str) -> Vec<Content> {
    let tables = [(WINDOWS, "session_id, *"), (EVENTS, "seq, *"), (RETIRED, "session_id, *"), (COLD, "session_id, *")];
    tables.map(|(table, columns)| Content::rows(database, table, columns, "session_id = ?", &[id])).into()
}
