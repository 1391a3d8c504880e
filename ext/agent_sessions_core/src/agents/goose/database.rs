//! The tables `sessions` and `messages`.

use std::borrow::Cow;
use std::path::Path;

use rusqlite::Connection;

use super::messages::{Conversation, Starter, Step};
use crate::agents::Content;
use crate::agents::dialects::tables::{self, Columns};
use crate::json::Json;
use crate::model::{Detail, Format, Ownership, Session, Timestamp, Want};
use crate::read::FactSink;
use crate::read::rows::RowFormat;
use crate::source::document::Loaded;
use crate::source::sqlite;
use crate::{Context, Error};

/// What a session is called until the model has named it.
const PLACEHOLDERS: [&str; 3] = ["CLI Session", "New Chat", "ACP Session"];

pub fn sessions(cx: &Context, database: &Path) -> Result<Vec<Session>, Error> {
    let modified = sqlite::modified(database);
    let session = |row: Json| {
        let [id, folder, parent] = row.pick(["id", "working_dir", "parent_session_id"]);
        let [created, updated] = row.pick(["created_at", "updated_at"]).map(tables::time);
        Some(Session {
            started_at: created,
            updated_at: updated.or(created).or(Some(modified)),
            project: Detail::Known(folder.non_blank_string()),
            title: Detail::Known(title(row)),
            parent_id: Detail::Known(parent.non_blank_string()),
            ..Session::new(id.as_text()?, database, Format::Sqlite)
        })
    };
    let names = "id working_dir name description user_set_name parent_session_id created_at updated_at";
    let rows = sqlite::query(cx, database, |db| Columns::of(db, "sessions", names, "")?.rows(db, "true", []))?;
    Ok(sqlite::sessions_with_ids(cx, database, rows.iter().map(|row| session(row.root()))))
}

/// Of a row, or of an old file's first line.
pub fn title(session: Json) -> Option<String> {
    let [name, description, is_chosen] = session.pick(["name", "description", "user_set_name"]);
    let is_real = |title: &String| is_chosen.is_nonzero() || !PLACEHOLDERS.contains(&title.as_str());
    [name, description].into_iter().filter_map(Json::non_blank_string).find(is_real)
}

pub fn contents(database: &Path, id: &str) -> Vec<Content> {
    vec![
        // A recipe configures extensions too.
        Content::rows(database, "sessions", "id, *", "id = ?", &[id])
            .withholding("extension_data recipe_json user_recipe_values_json"),
        Content::rows(database, "messages", "id, content_json", "session_id = ?", &[id]),
        Content::rows(database, "usage_ledger", "id", "session_id = ?", &[id]),
    ]
}

#[derive(Default)]
pub struct Rows {
    session_id: String,
    columns: Columns,
    conversation: Conversation,
    /// What is no later than this was copied from another session.
    forked_at: Option<i64>,
}

pub struct Key {
    rowid: i64,
    id: String,
    is_first: bool,
}

impl Rows {
    pub fn new(session: &Session) -> Self {
        Self { session_id: session.id_text().into_owned(), ..Self::default() }
    }

    /// A fork names no source, but its first message is older than itself. Within one second, only the id tells.
    fn is_fork(&self, db: &Connection, first: &Key, created: i64) -> rusqlite::Result<bool> {
        let sql = "SELECT created_timestamp FROM messages WHERE rowid = ?";
        let written = sqlite::row(db, sql, [first.rowid], |cells| cells.integer(0))?.flatten();
        let Some(written) = written.map(|seconds| seconds.saturating_mul(1000)) else { return Ok(false) };
        if written != created || !self.columns.has("message_id") {
            return Ok(written < created);
        }
        let sql = "SELECT 1 FROM messages own JOIN messages other ON other.message_id = own.message_id \
            WHERE own.rowid = ? AND other.id < own.id";
        Ok(sqlite::row(db, sql, [first.rowid], |_| ())?.is_some())
    }
}

impl RowFormat for Rows {
    type Key = Key;
    type Row = Option<Loaded>;

    fn index(&mut self, db: &Connection, _out: &mut FactSink) -> rusqlite::Result<Vec<Key>> {
        let names = "id message_id role created_timestamp";
        self.columns = Columns::of(db, "messages", names, "content_json metadata_json")?;
        let sql = "SELECT rowid, id FROM messages WHERE session_id = ? ORDER BY id";
        let mut keys = sqlite::rows(db, sql, [&self.session_id], |cells| Key {
            rowid: cells.integer(0).unwrap_or_default(),
            id: cells.id(1).unwrap_or_default(),
            is_first: false,
        })?;
        let Some(first) = keys.first_mut() else { return Ok(keys) };
        first.is_first = true;

        let columns = Columns::of(db, "sessions", "id created_at session_type parent_session_id", "")?;
        let session = columns.rows(db, "id = ?", [&self.session_id])?.pop().unwrap_or_default();
        let [created, kind, parent] = session.root().pick(["created_at", "session_type", "parent_session_id"]);
        self.conversation = Conversation::started_by(match &*kind.str_or_empty() {
            "sub_agent" => Starter::Agent,
            "scheduled" => Starter::Timer,
            _ if parent.non_blank_string().is_some() => Starter::Agent,
            _ => Starter::Person,
        });
        self.forked_at = match tables::time(created).map(Timestamp::millis) {
            Some(created) if self.is_fork(db, first, created)? => Some(created),
            _ => None,
        };
        Ok(keys)
    }

    fn key_text(key: &Key) -> Option<Cow<'_, str>> {
        Some(key.id.as_str().into())
    }

    /// What a row means can depend on the one before it.
    fn bears_on_later(_row: &Option<Loaded>) -> bool {
        true
    }

    fn fetch(&self, db: &Connection, key: &Key, _want: &Want) -> rusqlite::Result<(Option<Loaded>, usize)> {
        self.columns.message(db, key.rowid, &self.session_id)
    }

    fn fold(&mut self, key: &Key, row: Option<Loaded>, out: &mut FactSink) {
        let Some(row) = tables::checked(row, out).filter(|row| tables::holds_list(row.root(), "content_json", out))
        else {
            return;
        };
        let fields = row.root().pick(["role", "created_timestamp", "content_json", "metadata_json"]);
        let mut step = Step::new(row.root(), fields, &out.want);
        let is_copy = step.message.at.zip(self.forked_at).is_some_and(|(at, forked)| at.millis() <= forked);
        step.message.ownership = Ownership::copy_if(is_copy);
        self.conversation.add(step, key.is_first, out);
    }
}
