//! One project's tables. All times are in seconds, whatever the schema's comments say.

use std::borrow::Cow;
use std::path::Path;

use rusqlite::Connection;

use super::messages;
use crate::agents::Content;
use crate::agents::dialects::tables::{self, Columns};
use crate::json::Json;
use crate::model::{Detail, Format, Session, Want};
use crate::read::rows::RowFormat;
use crate::read::{FactSink, builder};
use crate::source::document::Loaded;
use crate::source::sqlite;
use crate::{Context, Error};

/// What a session is called until the model has named it.
const PLACEHOLDERS: [&str; 3] = ["New Session", "Untitled Session", "New Agent Session"];

pub fn sessions(cx: &Context, database: &Path) -> Result<Vec<Session>, Error> {
    let modified = sqlite::modified(database);
    let session = |row: Json| {
        let [id, title, parent] = row.pick(["id", "title", "parent_session_id"]);
        let [created, updated] = row.pick(["created_at", "updated_at"]).map(tables::time);
        Some(Session {
            started_at: created,
            updated_at: updated.or(created).or(Some(modified)),
            title: Detail::Known(title.non_blank_string().filter(|title| !PLACEHOLDERS.contains(&title.as_str()))),
            parent_id: Detail::Known(parent.non_blank_string()),
            ..Session::new(id.as_text()?, database, Format::Sqlite)
        })
    };
    let names = "id title parent_session_id created_at updated_at";
    let rows = sqlite::query(cx, database, |db| Columns::of(db, "sessions", names, "")?.rows(db, "true", []))?;
    Ok(sqlite::sessions_with_ids(cx, database, rows.iter().map(|row| session(row.root()))))
}

pub fn contents(database: &Path, id: &str) -> Vec<Content> {
    let tables = [
        ("sessions", "id, *", "id = ?"),
        // Only the order of the rows gives that of the messages, and a copy must keep it whatever indexes there are.
        ("messages", "id, parts", "rowid IN (SELECT rowid FROM messages WHERE session_id = ?)"),
        ("files", "id, content", "session_id = ?"),
        ("read_files", "path", "session_id = ?"),
    ];
    tables.map(|(table, columns, condition)| Content::rows(database, table, columns, condition, &[id])).into()
}

#[derive(Default)]
pub struct Rows {
    session_id: String,
    columns: Columns,
    is_subagent: bool,
    /// The only sign of a summary, before messages had a column for it.
    last_summary: Option<String>,
}

impl Rows {
    pub fn new(session: &Session) -> Self {
        Self { session_id: session.id_text().into_owned(), ..Self::default() }
    }
}

impl RowFormat for Rows {
    /// The `rowid` and the id.
    type Key = (i64, String);
    type Row = Option<Loaded>;

    fn index(&mut self, db: &Connection, _out: &mut FactSink) -> rusqlite::Result<Vec<Self::Key>> {
        let columns = Columns::of(db, "sessions", "id parent_session_id summary_message_id", "")?;
        let session = columns.rows(db, "id = ?", [&self.session_id])?.pop().unwrap_or_default();
        let [parent, summary] =
            session.root().pick(["parent_session_id", "summary_message_id"]).map(Json::non_blank_string);
        (self.is_subagent, self.last_summary) = (parent.is_some(), summary);
        let names = "id role model provider created_at finished_at is_summary_message";
        self.columns = Columns::of(db, "messages", names, "parts")?;
        let sql = "SELECT rowid, id FROM messages WHERE session_id = ? ORDER BY rowid";
        sqlite::rows(db, sql, [&self.session_id], |cells| {
            (cells.integer(0).unwrap_or_default(), cells.id(1).unwrap_or_default())
        })
    }

    fn key_text((_, id): &Self::Key) -> Option<Cow<'_, str>> {
        Some(id.into())
    }

    fn fetch(
        &self,
        db: &Connection,
        (rowid, _): &Self::Key,
        _want: &Want,
    ) -> rusqlite::Result<(Option<Loaded>, usize)> {
        self.columns.message(db, *rowid, &self.session_id)
    }

    fn fold(&mut self, (_, id): &Self::Key, row: Option<Loaded>, out: &mut FactSink) {
        let Some(row) = tables::checked(row, out).filter(|row| tables::holds_list(row.root(), "parts", out)) else {
            return;
        };
        let row = row.root();
        let is_summary = row.get("is_summary_message").is_nonzero() || self.last_summary.as_ref() == Some(id);
        let mut message = messages::message(row, is_summary, &out.want);
        if self.is_subagent {
            message.delegate();
        }
        let at = message.at;
        out.message(message);
        if is_summary && messages::has_succeeded(row) {
            out.compaction(builder::compaction(at, None, row));
        }
    }
}
