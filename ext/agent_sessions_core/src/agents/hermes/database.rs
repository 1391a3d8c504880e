//! The tables `sessions` and `messages`.

use std::borrow::Cow;
use std::path::Path;

use foldhash::HashMap;
use rusqlite::Connection;

use super::copies::{self, Outline};
use super::lineage::{self, Descent};
use super::messages::{self, Shown};
use crate::agents::Content;
use crate::agents::dialects::tables::{self, Columns};
use crate::json::{Document, Json};
use crate::model::{Detail, Format, Origin, Ownership, Part, Role, Session, Timestamp, Want};
use crate::read::FactSink;
use crate::read::builder::MessageBuilder;
use crate::read::rows::RowFormat;
use crate::source::document::Loaded;
use crate::source::sqlite;
use crate::{Cancelled, Context, Error};

const MESSAGE: &str =
    "id role content tool_call_id tool_name timestamp finish_reason reasoning reasoning_content active compacted";
/// An address may have a key in it, and the rest says who the person is on a messaging service.
const WITHHELD: &str = "billing_base_url user_id chat_id thread_id session_key display_name origin_json";
/// How far up a session with no folder looks for one. A damaged store may have a loop.
const GENERATIONS: usize = 32;
/// The rows that a new session starts with are written one after another, with no pause this long.
const PAUSE_SECONDS: f64 = 1.0;

pub fn sessions(cx: &Context, database: &Path) -> Result<Vec<Session>, Error> {
    let (rows, newest) = sqlite::query(cx, database, |db| {
        let sql = "SELECT session_id, max(timestamp) * 1000 FROM messages GROUP BY session_id";
        let newest = sqlite::rows(db, sql, [], |cells| cells.id(0).zip(cells.millis(1)))?;
        Ok((lineage::columns(db)?.rows(db, "true", [])?, HashMap::from_iter(newest.into_iter().flatten())))
    })?;
    let by_id = HashMap::from_iter(rows.iter().filter_map(|row| Some((row.root().get("id").as_text()?, row.root()))));
    let parent_of = |row: &Json| by_id.get(&lineage::parent_id(*row)?).copied();
    let modified = sqlite::modified(database);
    let session = |row: Json| {
        let id = row.get("id").as_text()?;
        let [started, ended] = row.pick(["started_at", "ended_at"]).map(tables::time);
        let mut ancestors = std::iter::successors(by_id.get(&id).copied(), parent_of).take(GENERATIONS);
        let is_subagent = lineage::descent(row, parent_of(&row).unwrap_or_default()) == Descent::Subagent;
        // Copied rows can be older than their session.
        let last = newest.get(&id).copied().or(ended).into_iter().chain(started).reduce(Timestamp::newer);
        Some(Session {
            started_at: started,
            updated_at: last.or(Some(modified)),
            project: Detail::Known(ancestors.find_map(|row| row.get("cwd").non_blank_string())),
            title: Detail::Known(row.get("title").non_blank_string()),
            parent_id: Detail::Known(lineage::parent_id(row).filter(|_| is_subagent)),
            ..Session::new(id, database, Format::Sqlite)
        })
    };
    Ok(sqlite::sessions_with_ids(cx, database, rows.iter().map(|row| session(row.root()))))
}

pub fn branch(db: &Connection, id: &str) -> rusqlite::Result<Option<String>> {
    let row = Columns::of(db, "sessions", "id git_branch", "")?.rows(db, "id = ?", [id])?.pop();
    Ok(row.and_then(|row| row.root().get("git_branch").non_blank_string()))
}

pub fn has_messages(cx: &Context, session: &Session) -> Result<bool, Cancelled> {
    let any =
        |db: &Connection| sqlite::row(db, "SELECT 1 FROM messages WHERE session_id = ?", [session.id_text()], |_| ());
    Ok(sqlite::query_or_default(cx, &session.path, any)?.is_some())
}

pub fn contents(database: &Path, id: &str) -> Vec<Content> {
    vec![
        Content::rows(database, "sessions", "id, *", "id = ?", &[id]).withholding(WITHHELD),
        Content::rows(database, "messages", "id, *", "session_id = ?", &[id]),
        Content::rows(database, "session_model_usage", "model", "session_id = ?", &[id]).withholding(WITHHELD),
    ]
}

#[derive(Default)]
pub struct Rows {
    session_id: String,
    columns: Columns,
    descent: Descent,
    started: Option<f64>,
    is_scheduled: bool,
}

pub struct Key {
    rowid: i64,
    id: String,
    at: Option<f64>,
    is_compacted: bool,
    is_taken_back: bool,
    /// A fork's copies have none, so the first row with one is the fork's own.
    has_finish_reason: bool,
    shown: Shown,
    ownership: Ownership,
}

impl Rows {
    pub fn new(session: &Session) -> Self {
        Self { session_id: session.id_text().into_owned(), ..Self::default() }
    }

    fn read_session_row(&mut self, db: &Connection) -> rusqlite::Result<()> {
        let columns = lineage::columns(db)?;
        let row = columns.rows(db, "id = ?", [&self.session_id])?.pop().unwrap_or_default();
        let parent = lineage::parent_id(row.root()).map(|id| columns.rows(db, "id = ?", [id])).transpose()?;
        let parent = parent.iter().flatten().next().map(Document::root).unwrap_or_default();
        self.descent = lineage::descent(row.root(), parent);
        self.started = row.root().get("started_at").number();
        self.is_scheduled = row.root().get("source").equals("cron");
        Ok(())
    }

    fn keys(&self, db: &Connection) -> rusqlite::Result<Vec<Key>> {
        let [active, compacted, finish] =
            ["active", "compacted", "finish_reason"].map(|name| if self.columns.has(name) { name } else { "NULL" });
        let sql = format!(
            "SELECT rowid, id, timestamp, {active}, {compacted}, {finish} FROM messages WHERE session_id = ? ORDER BY id"
        );
        sqlite::rows(db, &sql, [&self.session_id], |cells| Key {
            rowid: cells.integer(0).unwrap_or_default(),
            id: cells.id(1).unwrap_or_default(),
            at: cells.json(2).as_f64(),
            is_compacted: cells.integer(4) == Some(1),
            is_taken_back: cells.integer(3) == Some(0) && cells.integer(4) != Some(1),
            has_finish_reason: cells.bytes(5).is_some(),
            shown: Shown::Whole,
            ownership: Ownership::Own,
        })
    }

    /// A fork or a continuation opens with copies, which nothing marks.
    fn mark_inherited(&self, keys: &mut [Key]) {
        let mut latest = None::<f64>;
        for key in keys.iter_mut().filter(|_| matches!(self.descent, Descent::Fork | Descent::Continuation)) {
            let follows_pause = key.at.zip(latest).is_some_and(|(at, latest)| at - latest > PAUSE_SECONDS);
            if follows_pause || (self.descent == Descent::Fork && key.has_finish_reason) {
                return;
            }
            // Some copies keep their own times, with all the pauses between them.
            let written = key.at.map(|at| self.started.map_or(at, |started| at.max(started)));
            (key.ownership, latest) = (Ownership::Copy, written.or(latest));
        }
    }

    fn mark_repeats(&self, db: &Connection, keys: &mut [Key]) -> rusqlite::Result<()> {
        let mut kept = Vec::from_iter(keys.iter_mut().filter(|key| !key.is_taken_back));
        let outline = |key: &&mut Key| {
            let row = self.columns.message(db, key.rowid, &self.session_id)?.0.unwrap_or_default();
            Ok(Outline::new(row.document.root(), key.at, key.is_compacted))
        };
        let outlines = kept.iter().map(outline).collect::<rusqlite::Result<Vec<_>>>()?;
        kept.iter_mut().zip(copies::find_copies(&outlines)).for_each(|(key, shown)| key.shown = shown);
        Ok(())
    }
}

impl RowFormat for Rows {
    type Key = Key;
    type Row = Option<Loaded>;

    fn index(&mut self, db: &Connection, out: &mut FactSink) -> rusqlite::Result<Vec<Key>> {
        self.read_session_row(db)?;
        self.columns = Columns::of(db, "messages", MESSAGE, "tool_calls")?;
        let mut keys = self.keys(db)?;
        self.mark_inherited(&mut keys);
        if keys.iter().any(|key| key.is_compacted) {
            self.mark_repeats(db, &mut keys)?;
        }
        keys.retain(|key| key.shown != Shown::Nothing && (out.want.events || !key.is_taken_back));
        Ok(keys)
    }

    fn key_text(key: &Key) -> Option<Cow<'_, str>> {
        Some(if key.is_taken_back { format!("-{}", key.id).into() } else { key.id.as_str().into() })
    }

    fn fetch(&self, db: &Connection, key: &Key, _want: &Want) -> rusqlite::Result<(Option<Loaded>, usize)> {
        self.columns.message(db, key.rowid, &self.session_id)
    }

    fn fold(&mut self, key: &Key, row: Option<Loaded>, out: &mut FactSink) {
        let Some(row) = tables::checked(row, out) else { return };
        let row = row.root();
        if key.is_taken_back {
            let mut builder = MessageBuilder::new(&out.want);
            builder.push(Part::unknown(Some("taken_back".into())));
            let event = builder.finish(Role::System, tables::time(row.get("timestamp")), row);
            return out.message(event);
        }
        if !row.get("tool_calls").is_nil() {
            tables::holds_list(row, "tool_calls", out);
        }
        let mut entry = messages::entry(row, key.shown, &out.want);
        if let Some(message) = &mut entry.message {
            message.ownership = key.ownership;
            if self.descent == Descent::Subagent {
                message.delegate();
            } else if self.is_scheduled {
                message.attribute(|_| Origin::Injected);
            }
        }
        out.entry(entry);
    }
}
