//! Reading a database that another program owns, without leaving a trace.
//!
//! An ordinary read-only open creates `-wal` and `-shm` files, and `immutable=1` ignores the rows
//! in a `-wal`. So the way to open depends on which side files are there.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use percent_encoding::{AsciiSet, CONTROLS, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags, Params, Row};

use super::file;
use crate::model::{Timestamp, Zone};
use crate::{Error, os};

const PATIENCE: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(20);
/// After this many reads spoiled by a writer, SQLite's own locking takes over.
const LOCK_FREE_ATTEMPTS: u32 = 5;
const URI_SPECIAL: &AsciiSet = &CONTROLS.add(b'%').add(b'?').add(b'#');

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Access {
    /// SQLite's own locks. With a rollback journal this writes nothing.
    Locking,
    /// A `-wal` and a `-shm`: share the writer's index, without writing to it.
    SharedIndex,
    /// A `-wal` alone: index it in our own memory.
    PrivateIndex,
    /// WAL mode, but nothing in a `-wal`.
    Immutable,
}

/// Size and modification time of a database and its `-wal`, and whether there is a `-shm`.
type Files = ([Option<(u64, Option<SystemTime>)>; 2], bool);

pub struct Database {
    path: PathBuf,
    connection: Connection,
    /// How the files looked before a read that takes no locks.
    unlocked: Option<Files>,
}

impl Database {
    /// Runs `query` in one transaction, reusing the connection in `slot` if it is to the same file.
    pub(crate) fn read<T>(
        slot: &mut Option<Self>,
        path: &Path,
        stop: &Arc<AtomicBool>,
        mut query: impl FnMut(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Error> {
        let unreadable = |cause: String| Error::UnreadableStore { path: path.to_owned(), cause };
        let deadline = Instant::now() + PATIENCE;
        let mut spoiled = 0;
        while !stop.load(Ordering::Relaxed) {
            let database = match slot.take().filter(|open| open.path == path) {
                Some(open) => open,
                None => Self::open(path, stop, spoiled >= LOCK_FREE_ATTEMPTS).map_err(unreadable)?,
            };
            let result = database.connection.unchecked_transaction().and_then(|view| query(&view));
            if database.unlocked.is_some_and(|before| before != files(path)) {
                spoiled += 1;
                continue;
            }
            let error = match result {
                Ok(value) => {
                    *slot = Some(database);
                    return Ok(value);
                }
                Err(error) => error,
            };
            match error.sqlite_error_code() {
                Some(ErrorCode::OperationInterrupted) => {}
                Some(ErrorCode::DatabaseBusy | ErrorCode::FileLockingProtocolFailed) if Instant::now() < deadline => {
                    std::thread::sleep(PAUSE)
                }
                // The side files went, or need a recovery, between the look and the open.
                Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly) if spoiled < LOCK_FREE_ATTEMPTS => {
                    spoiled += 1;
                    std::thread::sleep(PAUSE);
                }
                _ => return Err(unreadable(describe(&error))),
            }
        }
        Err(Error::Cancelled)
    }

    fn open(path: &Path, stop: &Arc<AtomicBool>, last_resort: bool) -> Result<Self, String> {
        // SQLite would wait for ever on a FIFO.
        for part in [path.to_owned(), side_file(path, "-wal"), side_file(path, "-journal")] {
            match part.metadata() {
                Ok(stat) if !stat.is_file() => return Err("not a regular file".into()),
                Err(error) if part == path => return Err(file::cause(&error)),
                _ => {}
            }
        }
        let before = files(path);
        let access = match before {
            _ if last_resort => Access::Locking,
            ([_, Some(_)], true) => Access::SharedIndex,
            ([_, Some((1.., _))], false) => Access::PrivateIndex,
            _ if is_in_wal_mode(path).map_err(|error| file::cause(&error))? => Access::Immutable,
            _ => Access::Locking,
        };
        let connection = connect(path, access, stop.clone()).map_err(|error| describe(&error))?;
        let unlocked = matches!(access, Access::PrivateIndex | Access::Immutable).then_some(before);
        Ok(Self { path: path.to_owned(), connection, unlocked })
    }
}

fn connect(path: &Path, access: Access, stop: Arc<AtomicBool>) -> rusqlite::Result<Connection> {
    let options = match access {
        Access::Locking => String::new(),
        Access::SharedIndex => "&readonly_shm=1".into(),
        Access::PrivateIndex => format!("&vfs={}", os::LOCKLESS_VFS),
        Access::Immutable => "&immutable=1".into(),
    };
    let spelled = os::spelled(path);
    let authority = if spelled.starts_with(b"/") { "//" } else { "" };
    let uri = format!("file:{authority}{}?mode=ro{options}", percent_encode(&spelled, URI_SPECIAL));
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(uri, flags)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    // We do the waiting, so that it can be interrupted.
    connection.busy_timeout(Duration::ZERO)?;
    connection.progress_handler(10_000, Some(move || stop.load(Ordering::Relaxed)))?;
    // A large sort must not put transcript text in a temporary file.
    connection.execute_batch("PRAGMA temp_store = MEMORY")?;
    if access == Access::PrivateIndex {
        connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
    }
    Ok(connection)
}

/// SQLite keeps side files beside the file that a link leads to.
pub fn side_file(database: &Path, suffix: &str) -> PathBuf {
    let real = if database.is_symlink() { database.canonicalize().ok() } else { None };
    let mut name = real.unwrap_or_else(|| database.to_owned()).into_os_string();
    name.push(suffix);
    name.into()
}

fn files(path: &Path) -> Files {
    let look = |path: &Path| path.metadata().ok().map(|stat| (stat.len(), stat.modified().ok()));
    ([look(path), look(&side_file(path, "-wal"))], side_file(path, "-shm").exists())
}

fn is_in_wal_mode(path: &Path) -> std::io::Result<bool> {
    let mut header = Vec::new();
    file::open(path)?.0.take(20).read_to_end(&mut header)?;
    Ok(header.get(19) == Some(&2))
}

fn describe(error: &rusqlite::Error) -> String {
    match error {
        rusqlite::Error::SqlInputError { msg, .. } => msg.clone(),
        other => other.to_string(),
    }
}

/// When a database or its `-wal` last changed.
pub fn modified(path: &Path) -> Timestamp {
    let times = files(path).0.into_iter().flatten().filter_map(|(size, time)| time.filter(|_| size > 0));
    times.max().unwrap_or_else(SystemTime::now).into()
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

/// The first row of a query.
pub fn row<T>(
    db: &Connection,
    sql: &str,
    params: impl Params,
    read: impl FnOnce(Cells) -> T,
) -> rusqlite::Result<Option<T>> {
    Ok(db.prepare_cached(sql)?.query(params)?.next()?.map(|row| read(Cells(row))))
}

/// The columns of a table; none if there is no such table.
pub fn columns(db: &Connection, table: &str) -> rusqlite::Result<Vec<String>> {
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
        super::document::from_bytes(self.bytes(index).unwrap_or_default().to_vec())
    }
}
