//! The tables: `session`, `message` and `part` in 1.x; `session_v2` and `session_message` in 2.x.

use std::borrow::Cow;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use rusqlite::{Connection, params_from_iter};

use super::messages::{self, Conversation, Costs};
use crate::agents::Content;
use crate::model::{Detail, Format, Session, Timestamp, Want};
use crate::read::FactSink;
use crate::read::rows::RowFormat;
use crate::source::document::Loaded;
use crate::source::sqlite::{self, Cells};
use crate::store::Listing;
use crate::{Cancelled, Context, Error};

/// The test of length spares SQLite from loading tools' output.
const REPLIES_OF_SEVERAL_STEPS: &str = "SELECT message_id FROM part \
    WHERE message_id IN (SELECT id FROM message WHERE session_id = ?) \
    AND octet_length(data) < 4096 AND instr(data, 'step-finish') GROUP BY message_id HAVING count(*) > 1";

/// The newer table comes first, because an upgraded database has stale rows in the older.
fn session_tables(db: &Connection) -> rusqlite::Result<&'static [&'static str]> {
    Ok(match (sqlite::has_table(db, "session_v2")?, sqlite::has_table(db, "session")?) {
        (true, true) => &["session_v2", "session"],
        (true, false) => &["session_v2"],
        (false, _) => &["session"],
    })
}

/// All sessions, or the one with `id`.
pub fn sessions(cx: &Context, database: &Path, id: Option<&str>) -> Result<Vec<Session>, Error> {
    let modified = sqlite::modified(database);
    let session = |cells: Cells| {
        Some(Session {
            started_at: cells.millis(2),
            updated_at: cells.millis(3).or(cells.millis(2)).or(Some(modified)),
            project: Detail::Known(cells.text(1)),
            title: Detail::Known(messages::title(cells.text(4))),
            parent_id: Detail::Known(cells.text(5)),
            ..Session::new(cells.id(0)?, database, Format::Sqlite)
        })
    };
    let rows = sqlite::query(cx, database, |db| {
        let mut all = Vec::new();
        for table in session_tables(db)? {
            let columns = sqlite::columns(db, table)?;
            let [title, parent] = ["title", "parent_id"].map(|name| sqlite::column_or_null(&columns, name));
            let filter = if id.is_some() { " WHERE id = ?" } else { "" };
            let sql =
                format!("SELECT id, directory, time_created, time_updated, {title}, {parent} FROM {table}{filter}");
            all.append(&mut sqlite::rows(db, &sql, params_from_iter(id), session)?);
        }
        Ok(all)
    })?;
    Ok(Listing::of(sqlite::sessions_with_ids(cx, database, rows)).first_of_each_id().sessions)
}

/// By session, when its last message was made. `None` if a row does not say.
pub struct LastMessages(pub Option<HashMap<String, Timestamp>>);

pub fn last_messages(db: &Connection) -> rusqlite::Result<LastMessages> {
    let mut last = HashMap::<String, Timestamp>::default();
    for table in ["message", "session_message"] {
        if !sqlite::has_table(db, table)? {
            continue;
        }
        let sql = format!("SELECT session_id, max(time_created) FROM {table} GROUP BY session_id");
        for row in sqlite::rows(db, &sql, [], |cells| cells.id(0).zip(cells.millis(1)))? {
            let Some((id, at)) = row else { return Ok(LastMessages(None)) };
            last.entry(id).and_modify(|known| *known = known.newer(at)).or_insert(at);
        }
    }
    Ok(LastMessages(Some(last)))
}

pub fn agent_version(db: &Connection, id: &str) -> rusqlite::Result<Option<String>> {
    for table in session_tables(db)? {
        let columns = sqlite::columns(db, table)?;
        let sql = format!("SELECT {} FROM {table} WHERE id = ?", sqlite::column_or_null(&columns, "version"));
        if let Some(version) = sqlite::row(db, &sql, [id], |cells| cells.text(0))? {
            return Ok(version.filter(|version| !version.is_empty()));
        }
    }
    Ok(None)
}

/// An archive may hold a message's id twice, so a part is known by its session too, where the table has that.
fn parts_name_sessions(db: &Connection) -> rusqlite::Result<bool> {
    Ok(sqlite::columns(db, "part")?.iter().any(|column| column == "session_id"))
}

pub fn contents(
    cx: &Context,
    database: &Path,
    id: &str,
    more: &[[&'static str; 3]],
) -> Result<Vec<Content>, Cancelled> {
    struct PartsNameSessions(bool);

    let look = || sqlite::query_or_default(cx, database, parts_name_sessions).map(PartsNameSessions);
    // Whoever goes on to read the rows reports a database that cannot be read.
    let parts = if cx.capture(|| sqlite::until_changed(cx, database, look)).0?.0 {
        "message_id IN (SELECT id FROM message WHERE session_id = ?1) AND coalesce(session_id, ?1) = ?1"
    } else {
        "message_id IN (SELECT id FROM message WHERE session_id = ?)"
    };
    let tables = [
        ("session", "id, *", "id = ?"),
        ("session_v2", "id, *", "id = ?"),
        ("message", "id, data", "session_id = ?"),
        ("part", "id, data", parts),
        ("session_message", "id, data", "session_id = ?"),
        ("session_part", "message_id, data", "session_id = ?"),
        // What an undo deleted from the other tables is still here.
        ("event", "id, data", "aggregate_id = ?"),
    ];
    let all = tables.into_iter().chain(more.iter().copied().map(Into::into));
    Ok(all.map(|(table, columns, condition)| Content::rows(database, table, columns, condition, &[id])).collect())
}

pub struct Rows {
    session_id: String,
    conversation: Conversation,
    second_generation: bool,
    /// The query for one message's parts.
    parts_sql: String,
    /// Known only for a total, which reads the parts of no other replies.
    replies_of_several_steps: HashSet<String>,
}

pub struct Row {
    id: String,
    data: Loaded,
    /// In 2.x, the `type` and `seq` columns.
    kind: Option<(String, i64)>,
    parts: Vec<(String, Loaded)>,
}

impl Rows {
    pub fn new(session: &Session, costs: Costs) -> Self {
        Self {
            session_id: session.id_text().into_owned(),
            conversation: Conversation { costs, ..Conversation::default() },
            second_generation: false,
            parts_sql: String::new(),
            replies_of_several_steps: HashSet::default(),
        }
    }

    /// Notes when the session began and whether it is a subagent, and tells which table says so.
    fn look_up(&mut self, db: &Connection) -> rusqlite::Result<Option<&'static str>> {
        for table in ["session_v2", "session"] {
            let columns = sqlite::columns(db, table)?;
            let [created, parent] = ["time_created", "parent_id"].map(|name| sqlite::column_or_null(&columns, name));
            let describe = |cells: Cells| Conversation {
                created: cells.millis(0).map(Timestamp::millis),
                subagent: cells.text(1).is_some(),
                costs: self.conversation.costs,
            };
            if !columns.is_empty()
                && let Some(found) = sqlite::row(
                    db,
                    &format!("SELECT {created}, {parent} FROM {table} WHERE id = ?"),
                    [&self.session_id],
                    describe,
                )?
            {
                self.conversation = found;
                return Ok(Some(table));
            }
        }
        Ok(None)
    }
}

impl RowFormat for Rows {
    /// A `rowid` could be given to another row between two pages.
    type Key = String;
    type Row = Option<Row>;

    fn index(&mut self, db: &Connection, out: &mut FactSink) -> rusqlite::Result<Vec<String>> {
        let upgraded = self.look_up(db)? == Some("session_v2");
        let ids = |sql| sqlite::rows(db, sql, [&self.session_id], |cells| cells.id(0).unwrap_or_default());
        let columns = sqlite::columns(db, "session_message")?;
        let has_newer = !columns.is_empty();
        // Some 1.x releases have this table without `seq`, and keep the conversation in the older ones.
        let newer = if columns.iter().any(|column| column == "seq") {
            ids("SELECT id FROM session_message WHERE session_id = ? ORDER BY seq")?
        } else {
            Vec::new()
        };
        let only_newer = (upgraded && !newer.is_empty()) || (has_newer && !sqlite::has_table(db, "message")?);
        let older = if only_newer {
            Vec::new()
        } else {
            ids("SELECT id FROM message WHERE session_id = ? ORDER BY time_created, id")?
        };
        self.second_generation = older.is_empty();
        let only_steps = self.conversation.costs == Costs::WithSubagents && !out.want.messages && !out.want.compactions;
        self.parts_sql = format!(
            "SELECT id, data FROM part WHERE message_id = ?1 AND coalesce({}, ?2) = ?2{} ORDER BY id",
            if parts_name_sessions(db)? { "session_id" } else { "NULL" },
            if only_steps { " AND octet_length(data) < 4096" } else { "" }
        );
        if !self.second_generation && out.want.requests && !out.want.messages && self.conversation.costs == Costs::Own {
            self.replies_of_several_steps = ids(REPLIES_OF_SEVERAL_STEPS)?.into_iter().collect();
        }
        Ok(if self.second_generation { newer } else { older })
    }

    fn key_text(id: &String) -> Option<Cow<'_, str>> {
        Some(id.into())
    }

    fn fetch(&self, db: &Connection, id: &String, want: &Want) -> rusqlite::Result<(Option<Row>, usize)> {
        // The `+` keeps SQLite to the index of ids. That of sessions would make a reading quadratic.
        let sql = if self.second_generation {
            "SELECT data, type, seq FROM session_message WHERE id = ? AND +session_id = ?"
        } else {
            "SELECT data FROM message WHERE id = ? AND +session_id = ?"
        };
        let read = |cells: Cells| Row {
            id: id.clone(),
            data: cells.document(0),
            kind: cells.text(1).zip(cells.integer(2)),
            parts: Vec::new(),
        };
        let Some(mut row) = sqlite::row(db, sql, [id, &self.session_id], read)? else { return Ok((None, 0)) };
        let needs_steps = self.conversation.costs == Costs::WithSubagents || self.replies_of_several_steps.contains(id);
        if !self.second_generation && messages::needs_parts(row.data.document.root(), want, needs_steps) {
            let part = |cells: Cells| (cells.id(0).unwrap_or_default(), cells.document(1));
            row.parts = sqlite::rows(db, &self.parts_sql, [id, &self.session_id], part)?;
        }
        let size = row.data.size + row.parts.iter().map(|(_, part)| part.size).sum::<u64>();
        Ok((Some(row), size as usize))
    }

    fn fold(&mut self, id: &String, row: Option<Row>, out: &mut FactSink) {
        let Some(row) = row else {
            return out.warn(
                crate::model::WarningKind::Damaged,
                format!("message {id:?} is gone or has a damaged id; skipped"),
            );
        };
        let Some(data) = out.object(row.data, || format!("message {}", row.id)) else { return };
        if self.second_generation {
            let (kind, seq) = row.kind.unwrap_or_default();
            self.conversation.second_generation(&row.id, &kind, seq, data.root(), out);
        } else {
            self.conversation.first_generation(data.root(), row.parts, out);
        }
    }
}
