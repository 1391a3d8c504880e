//! The sessions that the oldest versions kept in one row of a window's database.

use std::path::{Path, PathBuf};

use rusqlite::Connection;

use crate::agents::{Content, files};
use crate::json::Document;
use crate::model::{Detail, Format, Session, Timestamp, Warning, Zone};
use crate::source::document::{self, Loaded};
use crate::source::records::Damage;
use crate::source::{glob, sqlite};
use crate::store::Store;
use crate::{Cancelled, Context};

pub const FILE: &str = "state.vscdb";
/// The key of the row with the sessions. No other row is read.
const STORED: &str = "interactive.sessions";
const DATABASES_PER_THREAD: usize = 8;

/// The database of each window.
pub fn all(cx: &Context, store: &Store) -> Vec<PathBuf> {
    store.paths("workspaces").flat_map(|folder| glob::find(cx, folder, "*/state.vscdb")).collect()
}

pub fn content(database: &Path) -> Content {
    Content::rows(database, "ItemTable", "key, value", "key = ?", &[STORED])
}

/// The row's list, as the member `all` of a document. `None` if there is no such row.
fn stored_list(db: &Connection) -> rusqlite::Result<Option<Loaded>> {
    if !sqlite::has_table(db, "ItemTable")? {
        return Ok(None);
    }
    sqlite::row(db, "SELECT value FROM ItemTable WHERE key = ?", [STORED], |cells| {
        document::from_bytes([&b"{\"all\":"[..], cells.bytes(0).unwrap_or(b"[]"), b"}"].concat())
    })
}

fn load_list(cx: &Context, database: &Path) -> Result<Document, Cancelled> {
    let loaded = sqlite::query_or_default(cx, database, stored_list)?.unwrap_or_default();
    match loaded.damage {
        Some(repaired @ (Damage::Nuls | Damage::BadUtf8)) => {
            cx.report(repaired.warning(&format!("{STORED} in {}", database.display())));
        }
        // Whole sessions may be missing, which a listing must report too.
        Some(lossy) => cx.report(Warning::unreadable(database, &lossy.warning(STORED).text)),
        None => {}
    }
    Ok(loaded.document)
}

pub fn sessions(cx: &Context, store: &Store) -> Result<Vec<Session>, Cancelled> {
    let found = cx.map(&all(cx, store), DATABASES_PER_THREAD, |cx, database| {
        let list = load_list(cx, database)?;
        let sessions = list.root().get("all").items().map(|state| {
            let [id, created, last, requests] =
                state.pick(["sessionId", "creationDate", "lastMessageDate", "requests"]);
            let times = requests.items().map(|request| request.get("timestamp")).chain([created, last]);
            let latest = times.filter_map(|at| at.millis(Zone::Utc)).reduce(Timestamp::newer);
            Some(Session {
                started_at: created.millis(Zone::Utc),
                updated_at: latest.or_else(|| Some(sqlite::modified(database))),
                title: Detail::Known(state.get("customTitle").non_blank_string()),
                ..Session::new(id.non_blank_string()?, database, Format::Sqlite)
            })
        });
        Ok(sqlite::sessions_with_ids(cx, database, sessions))
    })?;
    Ok(found.into_iter().flatten().collect())
}

/// A session that is in a database. `None` once it has been reported as unreadable.
pub fn load(cx: &Context, session: &Session) -> Result<Option<Document>, Cancelled> {
    struct ById(foldhash::HashMap<String, String>);

    let all = sqlite::until_changed(cx, &session.path, || {
        let (list, mut by_id) = (load_list(cx, &session.path)?, foldhash::HashMap::default());
        for state in list.root().get("all").items() {
            by_id.entry(state.get("sessionId").text_or_empty()).or_insert_with(|| state.source().to_owned());
        }
        Ok(ById(by_id))
    })?;
    let id = files::inline_ids(session).map_or_else(|| session.id_text().into_owned(), |(parent, _)| parent);
    let found = all.0.get(&id).and_then(|state| Document::parse(state.clone()).ok());
    if found.is_none() {
        cx.report(Warning::unreadable(&session.path, &format!("it has no session {id}")));
    }
    Ok(found)
}
