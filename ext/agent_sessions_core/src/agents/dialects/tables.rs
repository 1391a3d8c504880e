//! Databases with a table `sessions` and a table `messages`, whose columns differ from version to version.
//!
//! A row is read as a JSON object, which is also its `raw`.

use std::borrow::Cow;
use std::path::Path;

use indexmap::IndexMap;
use rusqlite::{Connection, Params};

use crate::agents::files::BySession;
use crate::agents::jobs::Lookup;
use crate::json::{Document, Json, Parser, quote};
use crate::model::{Cost, Detail, Format, Request, Session, Timestamp, Want, WarningKind, Zone};
use crate::read::{self, FactSink, Pass};
use crate::source::document::{self, Loaded};
use crate::source::records::Damage;
use crate::source::sqlite::{self, Cells};
use crate::store::Listing;
use crate::{Cancelled, Context, Error};

/// Those of some columns that a table has.
#[derive(Default)]
pub struct Columns {
    table: &'static str,
    /// Each with whether its cells hold JSON.
    names: Vec<(&'static str, bool)>,
    list: String,
}

impl Columns {
    /// Names are separated by spaces. The first is always asked for, so that a foreign table is an error.
    pub fn of(db: &Connection, table: &'static str, plain: &'static str, json: &'static str) -> rusqlite::Result<Self> {
        let present = sqlite::columns(db, table)?;
        let marked = |names: &'static str, is_json| names.split_ascii_whitespace().map(move |name| (name, is_json));
        let mut wanted = marked(plain, false).chain(marked(json, true));
        let mut names = Vec::from_iter(wanted.next());
        names.extend(wanted.filter(|(name, _)| present.iter().any(|column| column == name)));
        let list = Vec::from_iter(names.iter().map(|(name, _)| *name)).join(", ");
        Ok(Self { table, names, list })
    }

    pub fn has(&self, column: &str) -> bool {
        self.names.iter().any(|(name, _)| *name == column)
    }

    /// The rows that fit `condition`, without any that is too large to read.
    pub fn rows(&self, db: &Connection, condition: &str, params: impl Params) -> rusqlite::Result<Vec<Document>> {
        sqlite::rows(db, &self.select(condition), params, |cells| self.object(cells).document)
    }

    /// A message's row, with its size. A `rowid` alone could have gone to another session since the keys were read.
    pub fn message(&self, db: &Connection, rowid: i64, session: &str) -> rusqlite::Result<(Option<Loaded>, usize)> {
        let row =
            sqlite::row(db, &self.select("rowid = ? AND session_id = ?"), (rowid, session), |row| self.object(row))?;
        let size = row.as_ref().map_or(0, |row| row.size as usize);
        Ok((row, size))
    }

    fn select(&self, condition: &str) -> String {
        format!("SELECT {} FROM {} WHERE {condition}", self.list, self.table)
    }

    /// A cell that should hold JSON and does not stays a string.
    fn object(&self, cells: Cells) -> Loaded {
        let (mut members, mut parser, mut is_repaired) = (String::from("{"), Parser::default(), false);
        for (index, (name, is_json)) in self.names.iter().enumerate() {
            members.extend([if index == 0 { "\"" } else { ",\"" }, name, "\":"]);
            let Some(text) = cells.bytes(index).map(String::from_utf8_lossy) else {
                members.push_str(&cells.json(index).to_string());
                continue;
            };
            is_repaired |= matches!(text, Cow::Owned(_));
            match is_json.then(|| parser.parse(&text).ok()).flatten() {
                Some(value) => members.push_str(value.source()),
                None => members.push_str(&quote(&text)),
            }
        }
        members.push('}');
        let loaded = document::from_bytes(members.into_bytes());
        Loaded { damage: loaded.damage.or(is_repaired.then_some(Damage::BadUtf8)), ..loaded }
    }
}

/// What [`Columns::message`] gave, after a warning if it has gone or is damaged.
pub fn checked(row: Option<Loaded>, out: &mut FactSink) -> Option<Document> {
    let place = out.place();
    if row.is_none() {
        out.warn(WarningKind::Damaged, format!("{place} was deleted while it was being read; skipped"));
    }
    out.object(row?, || place)
}

/// Whether a column holds the JSON list that it should. If not, that is reported.
pub fn holds_list(row: Json, column: &str, out: &mut FactSink) -> bool {
    let is_list = row.get(column).is_array();
    if !is_list {
        out.warn(WarningKind::Damaged, format!("{}: {column} does not hold a JSON list; skipped", out.place()));
    }
    is_list
}

/// Seconds since 1970, or SQLite's own form of a time.
pub fn time(value: Json) -> Option<Timestamp> {
    value.any_time(Zone::Local)
}

/// For a column that is 0 where the cost is not known.
pub fn known_cost(value: Json) -> Option<Cost> {
    value.cost().filter(|cost| cost.amount() != 0.0)
}

/// A listing of `files`, in which each database stands for its `rows`. Of several with one id, the first is kept,
/// unless it is in a database that was copied and it went on in the copy.
pub fn list(
    files: impl Iterator<Item = Session>,
    rows: impl Fn(&Path) -> Result<Vec<Session>, Error>,
) -> Result<Listing, Cancelled> {
    let mut listing = Listing::default();
    for session in files {
        match session.format {
            Format::Sqlite => listing.add_rows(rows(&session.path))?,
            _ => listing.sessions.push(session),
        }
    }
    let mut by_id = IndexMap::<_, Session, foldhash::fast::RandomState>::default();
    let last_change = |session: &Session| session.updated_at.map(Timestamp::millis);
    for session in listing.sessions {
        let went_on = |known| session.format == Format::Sqlite && last_change(&session) > last_change(known);
        if by_id.get(&session.id).is_none_or(went_on) {
            by_id.insert(session.id.clone(), session);
        }
    }
    Ok(Listing { sessions: by_id.into_values().collect(), ..listing })
}

/// A pass that gives the requests which `find` has for the session's id.
pub fn requests(session: &Session, find: fn(&Connection, &str) -> rusqlite::Result<Vec<Request>>) -> Box<dyn Pass> {
    let (database, id) = (session.path.clone(), session.id_text().into_owned());
    read::once(move |cx, out| {
        let requests = sqlite::query_or_default(cx, &database, |db| find(db, &id))?;
        requests.into_iter().for_each(|request| out.request(request));
        Ok(())
    })
}

/// Joins the passes over a session's requests and its conversation, leaving out one that is not wanted.
pub fn wanted_passes(
    want: &Want,
    requests: impl FnOnce() -> Box<dyn Pass>,
    conversation: impl FnOnce() -> Box<dyn Pass>,
) -> Box<dyn Pass> {
    match (want.requests, want.messages || want.compactions) {
        (true, true) => read::chain(requests(), conversation()),
        (true, false) => requests(),
        (false, _) => conversation(),
    }
}

/// The sessions among `all` whose parent is `parent`. The database is listed once for all its sessions.
pub fn children(
    cx: &Context,
    parent: &Session,
    all: impl FnOnce(&Context, &Path) -> Result<Vec<Session>, Error>,
) -> Result<Vec<Session>, Cancelled> {
    struct Children(BySession<Session>);

    let children = sqlite::until_changed(cx, &parent.path, || {
        let all = cx.or_report(all(cx, &parent.path))?.unwrap_or_default();
        Ok(Children(all.into_iter().filter_map(|row| Some((row.parent_id.clone().known()?, row))).collect()))
    })?;
    Ok(children.0.of(&parent.id_text()).to_vec())
}

/// A detail of a session as the listing gives it, for a session that did not come from one.
pub fn listed_detail(
    cx: &Context,
    session: &Session,
    all: impl FnOnce(&Context, &Path) -> Result<Vec<Session>, Error>,
    pick: fn(Session) -> Detail,
) -> Lookup {
    struct ById(BySession<Session>);

    let by_id = sqlite::until_changed(cx, &session.path, || {
        let all = cx.or_report(all(cx, &session.path))?.unwrap_or_default();
        Ok(ById(all.into_iter().map(|row| (row.id_text().into_owned(), row)).collect()))
    })?;
    Ok(by_id.0.of(&session.id_text()).first().and_then(|listed| pick(listed.clone()).known()))
}
