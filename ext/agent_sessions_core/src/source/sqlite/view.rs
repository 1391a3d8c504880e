//! One consistent view of a database, whatever its writer does meanwhile.

use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode};

use super::access::{self, Access, Files, Setbacks};
use super::locks::{LockWatch, UntrackedDescriptor};
use crate::{Context, Error};

const PATIENCE: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(20);
/// Two writes this close together can leave the same modification time.
const CLOCK_TICK: Duration = Duration::from_millis(25);
/// After this many reads spoiled by a writer, SQLite's own locking takes over.
const LOCK_FREE_ATTEMPTS: u32 = 5;
/// After this many, locks are relied on even if another thread may have dropped them.
const DOUBTING_ATTEMPTS: u32 = 20;

/// Keeps a connection for as long as queries go to the same file.
#[derive(Default)]
pub struct Connections {
    open: Option<Database>,
    /// Databases that have been waited for in vain, so that each session in one does not wait again.
    locked: Vec<PathBuf>,
}

struct Database {
    path: PathBuf,
    connection: Connection,
    before: Files,
    watch: LockWatch,
    access: Access,
    /// Declared after `connection`, so that it is dropped after it.
    _untracked: Option<UntrackedDescriptor>,
}

impl Connections {
    /// Runs `query` in one transaction.
    pub fn read<T>(
        &mut self,
        cx: &Context,
        path: &Path,
        mut query: impl FnMut(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Error> {
        let unreadable = |cause: String| Error::UnreadableStore { path: path.to_owned(), cause };
        let patience = if self.locked.iter().any(|locked| locked == path) { Duration::ZERO } else { PATIENCE };
        let (deadline, mut spoiled) = (Instant::now() + patience, 0);
        let mut cannot_share_index = false;
        loop {
            cx.check()?;
            let setbacks = Setbacks { needs_locking: spoiled >= LOCK_FREE_ATTEMPTS, cannot_share_index };
            let database = match self.open.take().filter(|open| open.path == path) {
                Some(open) => open,
                None => Database::open(cx, path, setbacks).map_err(unreadable)?,
            };
            let result = database.connection.unchecked_transaction().and_then(|view| query(&view));
            if !database.held_still(spoiled >= DOUBTING_ATTEMPTS) {
                spoiled += 1;
                continue;
            }
            let error = match result {
                Ok(value) => {
                    self.open = Some(database);
                    return Ok(value);
                }
                Err(error) => error,
            };
            let shared_index = database.access == Access::SharedIndex;
            drop(database);
            match error.sqlite_error_code() {
                Some(ErrorCode::OperationInterrupted) => continue,
                Some(ErrorCode::CannotOpen | ErrorCode::SystemIoFailure) if shared_index => {
                    cannot_share_index = true;
                    continue;
                }
                Some(ErrorCode::DatabaseBusy | ErrorCode::FileLockingProtocolFailed) => {
                    if Instant::now() >= deadline {
                        self.locked.extend((!patience.is_zero()).then(|| path.to_owned()));
                        return Err(unreadable(describe(&error)));
                    }
                }
                // The side files went, or need a recovery, between the look and the open.
                Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly) if spoiled < LOCK_FREE_ATTEMPTS => spoiled += 1,
                _ => return Err(unreadable(describe(&error))),
            }
            sleep(PAUSE);
        }
    }
}

impl Database {
    fn open(cx: &Context, path: &Path, setbacks: Setbacks) -> Result<Self, String> {
        let before = access::files(path);
        let access = Access::choose(path, &before, setbacks)?;
        let untracked = (access == Access::PrivateIndex).then(|| UntrackedDescriptor::to(path));
        let age = access::last_change(&before).and_then(|time| time.elapsed().ok());
        if let Some(wait) = age.and_then(|age| CLOCK_TICK.checked_sub(age)).filter(|_| !access.takes_locks()) {
            sleep(wait);
        }
        let watch = LockWatch::over(path);
        let connection = access::connect(path, access, cx.stop_signal().clone()).map_err(|error| describe(&error))?;
        Ok(Self { path: path.to_owned(), connection, before, watch, access, _untracked: untracked })
    }

    /// Whether no writer can have changed a page under a read.
    fn held_still(&self, trust_locks: bool) -> bool {
        let is_locked = self.access.takes_locks() && (trust_locks || self.watch.locks_are_intact());
        is_locked || self.before == access::files(&self.path)
    }
}

fn describe(error: &rusqlite::Error) -> String {
    match error {
        rusqlite::Error::SqlInputError { msg, .. } => msg.clone(),
        rusqlite::Error::SqliteFailure(failure, _)
            if failure.extended_code.get() == rusqlite::ffi::SQLITE_READONLY_ROLLBACK =>
        {
            "a write was cut short; the agent repairs this when it next starts".into()
        }
        other => other.to_string(),
    }
}
