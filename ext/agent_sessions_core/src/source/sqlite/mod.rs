//! Reading a database that another program owns, without leaving a trace.

mod access;
mod locks;
mod view;

use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, Params, Row};

use self::view::Connections;
use crate::model::{Count, Session, Timestamp, Warning, Zone};
use crate::{Cancelled, Context, Error};

const SCAN_CACHE_PAGES: i64 = 32;

/// Runs `query` on one consistent view of a database. It runs again if a writer got in the way.
pub fn query<T>(cx: &Context, path: &Path, query: impl FnMut(&Connection) -> rusqlite::Result<T>) -> Result<T, Error> {
    cx.with_resource(|connections: &mut Connections| connections.read(cx, path, query))
}

/// [`query`] for a detail that the caller can do without. A failure is reported, and gives the default.
pub fn query_or_default<T: Default>(
    cx: &Context,
    path: &Path,
    read: impl FnMut(&Connection) -> rusqlite::Result<T>,
) -> Result<T, Cancelled> {
    Ok(cx.or_report(query(cx, path, read))?.unwrap_or_default())
}

/// What `load` makes of a database, kept until the database changes.
pub fn until_changed<T: Any + Send + Sync>(
    cx: &Context,
    path: &Path,
    load: impl FnOnce() -> Result<T, Cancelled>,
) -> Result<Arc<T>, Cancelled> {
    cx.until_changed(&[path, &side_file(path, "-wal")], load)
}

/// SQLite keeps side files beside the file that a link leads to.
pub fn side_file(database: &Path, suffix: &str) -> PathBuf {
    let real = if database.is_symlink() { database.canonicalize().ok() } else { None };
    let mut name = real.unwrap_or_else(|| database.to_owned()).into_os_string();
    name.push(suffix);
    name.into()
}

/// When a database or its `-wal` last changed.
pub fn modified(path: &Path) -> Timestamp {
    access::last_change(&access::files(path)).unwrap_or_else(SystemTime::now).into()
}

/// Differs whenever the database may have changed.
pub fn version(path: &Path) -> impl std::hash::Hash {
    access::files(path).0
}

/// Every row of a query, each as `read` makes it.
pub fn rows<T>(
    db: &Connection,
    sql: &str,
    params: impl Params,
    mut read: impl FnMut(Cells) -> T,
) -> rusqlite::Result<Vec<T>> {
    db.prepare_cached(sql)?.query_map(params, |row| Ok(read(Cells(row))))?.collect()
}

/// Runs a `scan` that needs each page only once. With the usual cache, each would go to memory that is not yet mapped.
pub fn with_small_cache<T>(db: &Connection, scan: impl FnOnce() -> rusqlite::Result<T>) -> rusqlite::Result<T> {
    let usual: i64 = db.pragma_query_value(None, "cache_size", |row| row.get(0))?;
    db.pragma_update(None, "cache_size", SCAN_CACHE_PAGES)?;
    let result = scan()?;
    db.pragma_update(None, "cache_size", usual)?;
    Ok(result)
}

/// The first row of a query.
pub fn row<T>(
    db: &Connection,
    sql: &str,
    params: impl Params,
    read: impl FnOnce(Cells) -> T,
) -> rusqlite::Result<Option<T>> {
    Ok(db.prepare_cached(sql)?.query(params)?.next()?.map(|row| read(Cells(row))))
}

/// The sessions that rows gave. `None` stands for a row with no id that can be read, which is reported.
pub fn sessions_with_ids(cx: &Context, path: &Path, rows: impl IntoIterator<Item = Option<Session>>) -> Vec<Session> {
    let rows = rows.into_iter();
    let mut sessions = Vec::with_capacity(rows.size_hint().0);
    for row in rows {
        if let Some(session) = row {
            sessions.push(session);
        } else {
            cx.report(Warning::unreadable(path, "a session in it has no id"));
        }
    }
    sessions
}

/// The columns that a query of a table can name; none if there is no such table.
pub fn columns(db: &Connection, table: &str) -> rusqlite::Result<Vec<String>> {
    match db.prepare(&format!("SELECT * FROM \"{}\"", table.replace('"', "\"\""))) {
        Ok(statement) => Ok(statement.column_names().map(String::from).collect()),
        Err(error) if error.to_string().starts_with("no such table") => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}

/// [`columns`] without those that SQLite computes, and several times slower.
pub fn stored_columns(db: &Connection, table: &str) -> rusqlite::Result<Vec<String>> {
    rows(db, "SELECT name FROM pragma_table_info(?)", [table], |cells| cells.text(0).unwrap_or_default())
}

pub fn has_table(db: &Connection, table: &str) -> rusqlite::Result<bool> {
    Ok(row(db, "SELECT 1 FROM sqlite_master WHERE type IN ('table', 'view') AND name = ?", [table], |_| ())?.is_some())
}

/// `name` if the table has that column, else `NULL`, for use in a query.
pub fn column_or_null<'a>(columns: &[String], name: &'a str) -> &'a str {
    if columns.iter().any(|column| column == name) { name } else { "NULL" }
}

/// One row. SQLite lets any cell hold any type; one of the wrong type reads as absent.
#[derive(Clone, Copy)]
pub struct Cells<'a>(&'a Row<'a>);

impl<'a> Cells<'a> {
    fn value(self, index: usize) -> ValueRef<'a> {
        self.0.get_ref(index).unwrap_or(ValueRef::Null)
    }

    pub fn bytes(self, index: usize) -> Option<&'a [u8]> {
        self.value(index).as_bytes().ok()
    }

    pub fn text(self, index: usize) -> Option<String> {
        self.bytes(index).map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }

    /// Text, or an integer written out.
    pub fn id(self, index: usize) -> Option<String> {
        self.text(index).or_else(|| self.integer(index).map(|number| number.to_string()))
    }

    pub fn integer(self, index: usize) -> Option<i64> {
        self.value(index).as_i64().ok()
    }

    /// SQLite stores a whole number in an integer column as an integer, so a real is no count.
    pub fn count(self, index: usize) -> Option<Count> {
        self.integer(index).map(Count::Small).or(self.value(index).as_f64().ok().map(|_| Count::IMPOSSIBLE))
    }

    pub fn millis(self, index: usize) -> Option<Timestamp> {
        let number = self.integer(index).map(|millis| millis as f64).or_else(|| self.value(index).as_f64().ok());
        Timestamp::from_millis(number?, Zone::Local)
    }

    pub fn time(self, index: usize) -> Option<Timestamp> {
        Timestamp::parse(&self.text(index)?)
    }

    pub fn json(self, index: usize) -> serde_json::Value {
        match self.value(index) {
            ValueRef::Integer(number) => number.into(),
            ValueRef::Real(number) => number.into(),
            _ => self.text(index).into(),
        }
    }

    /// The cell as a JSON document.
    pub fn document(self, index: usize) -> super::document::Loaded {
        super::document::from_slice(self.bytes(index).unwrap_or_default())
    }
}
