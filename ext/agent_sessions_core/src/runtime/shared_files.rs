//! Reading once what many sessions need: an index of titles, a log of usage, the list of a folder.
//!
//! What is kept is told apart by its type and its path. It lives in memory only, and no longer than its listing.

use std::any::{Any, TypeId};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use foldhash::HashMap;

use super::{Context, Diagnostics, executor, lock};
use crate::Cancelled;

/// Two writes this close together can leave the same modification time.
const CLOCK_TICK: Duration = Duration::from_millis(50);

type Table = Mutex<HashMap<(TypeId, Slot), Arc<Entry>>>;

#[derive(Clone, Default)]
pub struct SharedFiles {
    /// What can be checked against its file, and so stays true from one query to the next.
    lasting: Arc<Table>,
    for_this_query: Arc<Table>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Slot {
    ForPath(PathBuf),
    /// For the last file that a thread asked for.
    ForThread(Option<usize>),
}

/// Each file with its size and modification time, if it is there.
type Version = Vec<(PathBuf, Option<(u64, SystemTime)>)>;

struct Entry {
    version: Version,
    value: Arc<dyn Any + Send + Sync>,
    /// What went wrong, which everyone who uses the value is told.
    diagnostics: Diagnostics,
}

impl SharedFiles {
    /// Keeps what can be checked against its file, and forgets the rest.
    pub fn for_next_query(&self) -> Self {
        Self { lasting: self.lasting.clone(), for_this_query: Arc::default() }
    }
}

/// No lock is held while `load` runs, so that a `fork` cannot catch one. Threads that ask at once may each load.
impl Context {
    /// What `load` gives for `key`, which is often a folder, as it was when this query first asked.
    pub fn once_per_query<T: Any + Send + Sync>(
        &self,
        key: &Path,
        load: impl FnOnce() -> Result<T, Cancelled>,
    ) -> Result<Arc<T>, Cancelled> {
        self.kept(Slot::ForPath(key.to_owned()), Version::new(), load)
    }

    /// What `load` makes of a file, or of a database and its side files, until one of them changes.
    pub fn until_changed<T: Any + Send + Sync>(
        &self,
        files: &[&Path],
        load: impl FnOnce() -> Result<T, Cancelled>,
    ) -> Result<Arc<T>, Cancelled> {
        self.kept(Slot::ForPath(files.first().copied().map(Path::to_owned).unwrap_or_default()), version(files), load)
    }

    /// [`Self::until_changed`] for a large value. It is forgotten when this thread moves on to another file.
    pub fn until_next_file<T: Any + Send + Sync>(
        &self,
        file: &Path,
        load: impl FnOnce() -> Result<T, Cancelled>,
    ) -> Result<Arc<T>, Cancelled> {
        self.kept(Slot::ForThread(executor::worker_number()), version(&[file]), load)
    }

    fn kept<T: Any + Send + Sync>(
        &self,
        slot: Slot,
        version: Version,
        load: impl FnOnce() -> Result<T, Cancelled>,
    ) -> Result<Arc<T>, Cancelled> {
        let (key, SharedFiles { lasting, for_this_query }) = ((TypeId::of::<T>(), slot), &self.shared_files);
        let find = |table: &Table| lock(table).get(&key).filter(|entry| entry.version == version).cloned();
        if let Some(entry) = find(for_this_query).or_else(|| find(lasting))
            && let Ok(value) = entry.value.clone().downcast()
        {
            self.report_all(entry.diagnostics.clone());
            return Ok(value);
        }
        let is_settled = is_settled(&version);
        let (value, diagnostics) = self.capture(load);
        let value = Arc::new(value?);
        self.report_all(diagnostics.clone());
        // A lock or a lack of descriptors may be gone by the next query.
        let table = if is_settled && diagnostics.is_empty() { lasting } else { for_this_query };
        lock(table).insert(key, Arc::new(Entry { version, value: value.clone(), diagnostics }));
        Ok(value)
    }
}

fn version(files: &[&Path]) -> Version {
    let look = |file: &Path| file.metadata().and_then(|stat| Ok((stat.len(), stat.modified()?))).ok();
    files.iter().map(|file| (file.to_path_buf(), look(file))).collect()
}

/// Whether the next write is sure to change the version.
fn is_settled(version: &Version) -> bool {
    let is_fresh = |(_, modified): (u64, SystemTime)| modified.elapsed().is_ok_and(|age| age < CLOCK_TICK);
    !version.is_empty() && !version.iter().filter_map(|(_, stat)| *stat).any(is_fresh)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::fs;

    use super::*;
    use crate::model::{Warning, WarningKind};

    fn next_query(cx: &Context) -> Context {
        Context::new(Arc::default(), cx.shared_files.for_next_query())
    }

    fn old_file(text: &str) -> tempfile::NamedTempFile {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, text).unwrap();
        file.as_file().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        file
    }

    #[test]
    fn a_file_is_read_again_only_when_it_has_changed() {
        let (file, loads, first) = (old_file("one"), Cell::new(0), Context::default());
        let read = |cx: &Context| {
            let load = || {
                loads.set(loads.get() + 1);
                Ok(fs::read_to_string(&file).unwrap())
            };
            (cx.until_changed(&[file.path()], load).unwrap().to_string(), loads.get())
        };
        assert_eq!([read(&first), read(&next_query(&first))], [("one".into(), 1), ("one".into(), 1)]);
        fs::write(&file, "two").unwrap();
        assert_eq!(read(&first), ("two".into(), 2));
    }

    #[test]
    fn a_failure_is_told_to_each_user_and_tried_again_by_the_next_query() {
        let (file, cx) = (old_file(""), Context::default());
        let attempt = |cx: &Context, number: u8| {
            let fail = || {
                cx.report(Warning::unreadable(file.path(), "locked"));
                Ok(number)
            };
            let value = *cx.until_changed(&[file.path()], fail).unwrap();
            (value, cx.take_diagnostics().count(WarningKind::Unreadable))
        };
        assert_eq!([attempt(&cx, 1), attempt(&cx, 2), attempt(&next_query(&cx), 3)], [(1, 1), (1, 1), (3, 1)]);
    }
}
