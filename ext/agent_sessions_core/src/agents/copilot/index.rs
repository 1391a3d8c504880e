//! `session-store.db`.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use rusqlite::Connection;

use crate::agents::Content;
use crate::agents::files::BySession;
use crate::agents::jobs::Lookup;
use crate::model::{
    Detail, Fidelity, Format, Key, Message, Ownership, Part, Request, Role, Session, Timestamp, Usage, Want,
};
use crate::read::FactSink;
use crate::read::rows::RowFormat;
use crate::source::file;
use crate::source::sqlite::{self, Cells};
use crate::{Cancelled, Context, Error};

const USAGE_COLUMNS: &str =
    "input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, reasoning_tokens, model, created_at, agent_id";
const TURN_COLUMNS: [&str; 4] = ["user_message", "assistant_response", "timestamp", "turn_index"];

pub fn sessions(cx: &Context, database: &Path) -> Result<Vec<Session>, Error> {
    let modified = sqlite::modified(database);
    let session = |cells: Cells| {
        Some(Session {
            started_at: cells.time(2),
            updated_at: cells.time(3).or(cells.time(2)).or(Some(modified)),
            fidelity: Fidelity::Messages,
            project: Detail::Known(cells.text(1)),
            title: Detail::Known(cells.text(4).filter(|title| !title.trim().is_empty())),
            ..Session::new(cells.id(0)?, database, Format::Sqlite)
        })
    };
    let rows = sqlite::query(cx, database, |db| {
        let columns = sqlite::columns(db, "sessions")?;
        sqlite::rows(
            db,
            &format!(
                "SELECT id, cwd, created_at, updated_at, {} FROM sessions",
                sqlite::column_or_null(&columns, "summary")
            ),
            [],
            session,
        )
    })?;
    Ok(sqlite::sessions_with_ids(cx, database, rows))
}

pub fn branch(cx: &Context, session: &Session) -> Lookup {
    sqlite::query_or_default(cx, &session.path, |db| {
        let columns = sqlite::columns(db, "sessions")?;
        let sql = format!("SELECT {} FROM sessions WHERE id = ?", sqlite::column_or_null(&columns, "branch"));
        Ok(sqlite::row(db, &sql, [session.id_text()], |cells| cells.text(0))?.flatten().filter(|name| !name.is_empty()))
    })
}

pub fn contents(database: &Path, id: &str) -> Vec<Content> {
    vec![
        Content::rows(database, "sessions", "id, *", "id = ?", &[id]),
        Content::rows(database, "turns", "id, user_message, assistant_response", "session_id = ?", &[id]),
        Content::rows(database, "checkpoints", "rowid, *", "session_id = ?", &[id]),
    ]
}

pub fn request_rows(database: &Path, id: &str) -> Content {
    Content::rows(database, "assistant_usage_events", "id", "session_id = ?", &[id])
}

/// A row of `assistant_usage_events`.
#[derive(Clone)]
pub struct IndexedRequest {
    pub request: Request,
    pub is_compaction: bool,
}

/// The requests of every session, for runs that were killed before they wrote their totals.
pub fn requests(cx: &Context, database: &Path) -> Result<Arc<BySession<IndexedRequest>>, Cancelled> {
    let indexed = |cells: Cells| {
        let request = Request { ownership: Ownership::Own, ..request(cells)? };
        Some((
            cells.id(8)?,
            IndexedRequest { request, is_compaction: cells.text(9).is_some_and(|by| by == "compaction") },
        ))
    };
    let all = |db: &Connection| {
        let columns = sqlite::columns(db, "assistant_usage_events")?;
        let initiator = sqlite::column_or_null(&columns, "initiator");
        let sql = format!("SELECT {USAGE_COLUMNS}, session_id, {initiator} FROM assistant_usage_events ORDER BY id");
        if columns.is_empty() { Ok(Vec::new()) } else { sqlite::rows(db, &sql, [], indexed) }
    };
    sqlite::until_changed(cx, database, || {
        let rows = if file::exists(cx, database) { sqlite::query_or_default(cx, database, all)? } else { Vec::new() };
        Ok(rows.into_iter().flatten().collect())
    })
}

pub struct Turns {
    session_id: String,
}

impl Turns {
    pub fn new(session: &Session) -> Self {
        Self { session_id: session.id_text().into_owned() }
    }
}

impl RowFormat for Turns {
    type Key = i64;
    type Row = Vec<Message>;

    fn index(&mut self, db: &Connection, out: &mut FactSink) -> rusqlite::Result<Vec<i64>> {
        if out.want.requests && sqlite::has_table(db, "assistant_usage_events")? {
            let sql = format!("SELECT {USAGE_COLUMNS} FROM assistant_usage_events WHERE session_id = ? ORDER BY id");
            sqlite::rows(db, &sql, [&self.session_id], request)?
                .into_iter()
                .flatten()
                .for_each(|request| out.request(request));
        }
        if !out.want.messages {
            return Ok(Vec::new());
        }
        sqlite::rows(
            db,
            "SELECT rowid FROM turns WHERE session_id = ? ORDER BY turn_index, id",
            [&self.session_id],
            |cells| cells.integer(0).unwrap_or_default(),
        )
    }

    fn key_text(rowid: &i64) -> Option<Cow<'_, str>> {
        Some(rowid.to_string().into())
    }

    fn fetch(&self, db: &Connection, rowid: &i64, want: &Want) -> rusqlite::Result<(Vec<Message>, usize)> {
        let sql = format!("SELECT {} FROM turns WHERE rowid = ?", TURN_COLUMNS.join(", "));
        Ok(sqlite::row(db, &sql, [rowid], |cells| turn(cells, want))?.unwrap_or_default())
    }

    fn fold(&mut self, _rowid: &i64, messages: Vec<Message>, out: &mut FactSink) {
        messages.into_iter().for_each(|message| out.message(message));
    }
}

/// The prompt and the answer in a row of [`TURN_COLUMNS`], and their size.
fn turn(cells: Cells, want: &Want) -> (Vec<Message>, usize) {
    let raw: Option<Box<str>> = want.raw.then(|| {
        let members = TURN_COLUMNS.iter().enumerate().map(|(index, name)| (*name, cells.json(index)));
        serde_json::Value::from_iter(members).to_string().into()
    });
    let said = |(index, role)| {
        let text = cells.text(index).filter(|text| !text.is_empty())?;
        Some(Message { raw: raw.clone(), ..Message::new(role, cells.time(2), vec![Part::text(text)]) })
    };
    let size = [0, 1].into_iter().filter_map(|index| cells.bytes(index)).map(<[u8]>::len).sum();
    ([(0, Role::User), (1, Role::Assistant)].into_iter().filter_map(said).collect(), size)
}

/// A subagent's requests are not the session's own, but there is no other session to count them.
fn request(cells: Cells) -> Option<Request> {
    let usage = Usage::from_counts(std::array::from_fn(|index| cells.count(index)));
    let at: Option<Timestamp> = cells.time(6);
    let request = Request::new(
        Key::None,
        at,
        cells.text(5).map(Into::into),
        usage.without_cache_in_input().without_reasoning_in_output().recorded()?,
    );
    Some(Request { ownership: Ownership::copy_if(cells.text(7).is_some()), ..request })
}
