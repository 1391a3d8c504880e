//! Choosing how to open a database.
//!
//! An ordinary read-only open creates `-wal` and `-shm` files, and `immutable=1` ignores the rows
//! in a `-wal`. So the way to open depends on which side files are there.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use percent_encoding::{AsciiSet, CONTROLS, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::side_file;
use crate::model::io_cause;
use crate::os;
use crate::runtime::fork;
use crate::source::file;

const URI_SPECIAL: &AsciiSet = &CONTROLS.add(b'%').add(b'?').add(b'#');
const WAL_HEADER_BYTES: usize = 32;
const WAL_MAGIC: &[u8] = &[0x37, 0x7f, 0x06];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// SQLite's own locks. With a rollback journal this writes nothing.
    Locking,
    /// A `-wal` and a `-shm`: share the writer's index, without writing to it.
    SharedIndex,
    /// A `-wal` without a `-shm` that can be used: index it in our own memory.
    PrivateIndex,
    /// WAL mode, but nothing in a `-wal`.
    Immutable,
}

/// Size and modification time of a database and its `-wal`, and whether there is a `-shm`.
pub type Files = ([Option<(u64, Option<SystemTime>)>; 2], bool);

/// What earlier attempts at one read have shown.
#[derive(Debug, Clone, Copy, Default)]
pub struct Setbacks {
    /// Writers have spoiled so many reads that SQLite may create and write its side files.
    pub needs_locking: bool,
    /// On macOS, SQLite has no shared memory on a read-only volume or a network share.
    pub cannot_share_index: bool,
}

impl Access {
    pub fn choose(path: &Path, files: &Files, setbacks: Setbacks) -> Result<Self, String> {
        // SQLite would wait for ever on a FIFO.
        for part in ["-wal", "-shm", "-journal"].map(|suffix| side_file(path, suffix)) {
            if part.metadata().is_ok_and(|stat| !stat.is_file()) {
                return Err(format!("{} is not a regular file", part.display()));
            }
        }
        let stat = path.metadata().map_err(|error| io_cause(&error))?;
        let ([_, wal], can_share) = (files.0, files.1 && !setbacks.cannot_share_index);
        Ok(match wal {
            _ if !stat.is_file() => return Err("not a regular file".into()),
            // Opened any other way, an empty database has its `-wal` and `-journal` deleted.
            _ if stat.len() == 0 => Self::Immutable,
            _ if setbacks.needs_locking => Self::Locking,
            Some((0, _)) if can_share => Self::SharedIndex,
            // On a `-wal` that was cut or overwritten at its header, sharing a stale index fails after ten seconds.
            Some(_) if can_share && has_frames(&side_file(path, "-wal")) => Self::SharedIndex,
            Some((1.., _)) => Self::PrivateIndex,
            _ if is_in_wal_mode(path) => Self::Immutable,
            _ => Self::Locking,
        })
    }

    pub fn takes_locks(self) -> bool {
        matches!(self, Self::Locking | Self::SharedIndex)
    }
}

pub fn connect(path: &Path, access: Access, stop: Arc<AtomicBool>) -> rusqlite::Result<Connection> {
    let options = match access {
        Access::Locking => String::new(),
        Access::SharedIndex => "&readonly_shm=1".into(),
        Access::PrivateIndex => format!("&vfs={}", os::LOCKLESS_VFS),
        Access::Immutable => "&immutable=1".into(),
    };
    let mut connection = open(path, &options)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    // We do the waiting, so that it can be interrupted.
    connection.busy_timeout(Duration::ZERO)?;
    // Between two steps of a query, SQLite holds none of its process-wide mutexes.
    let must_stop = move || {
        fork::pause_point();
        stop.load(Ordering::Relaxed)
    };
    connection.progress_handler(10_000, Some(must_stop))?;
    // A large sort must not put transcript text in a temporary file.
    connection.execute_batch("PRAGMA temp_store = MEMORY")?;
    if access == Access::PrivateIndex {
        connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
    }
    Ok(connection)
}

fn open(path: &Path, options: &str) -> rusqlite::Result<Connection> {
    let spelled = os::spelled(path);
    let authority = if spelled.starts_with(b"/") { "//" } else { "" };
    let uri = format!("file:{authority}{}?mode=ro{options}", percent_encode(&spelled, URI_SPECIAL));
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    Connection::open_with_flags(uri, flags)
}

pub fn files(path: &Path) -> Files {
    let look = |path: &Path| path.metadata().ok().map(|stat| (stat.len(), stat.modified().ok()));
    ([look(path), look(&side_file(path, "-wal"))], side_file(path, "-shm").exists())
}

pub fn last_change(files: &Files) -> Option<SystemTime> {
    files.0.into_iter().flatten().filter_map(|(size, time)| time.filter(|_| size > 0)).max()
}

fn has_frames(wal: &Path) -> bool {
    let mut head = [0; WAL_HEADER_BYTES + 1];
    file::open(wal).and_then(|(mut file, _)| file.read_exact(&mut head)).is_ok() && head.starts_with(WAL_MAGIC)
}

/// SQLite cannot read WAL mode with `nolock`. Reading the header ourselves would drop other threads' locks.
fn is_in_wal_mode(path: &Path) -> bool {
    let read = open(path, "&nolock=1").map(|connection| connection.execute_batch("PRAGMA schema_version"));
    read.is_ok_and(|read| read.is_err_and(|error| error.sqlite_error_code() == Some(ErrorCode::CannotOpen)))
}
