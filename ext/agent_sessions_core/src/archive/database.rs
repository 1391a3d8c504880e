//! Bringing the archive's databases up to date. Each is changed as a draft, which then replaces it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use indexmap::{IndexMap, IndexSet};
use regex::bytes::Regex;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::folder::{Draft, Folder, Stamp};
use super::tables::{self, Change, Tables};
use super::{Placed, Plan};
use crate::agents::{Declaration, Rows};
use crate::source::{file, sqlite};
use crate::{Context, Error};

/// The drafts of one run.
pub struct Databases {
    /// For each session.
    pub changes: Vec<Change>,
    /// By the path of the database that each replaces, with the time of its source.
    drafts: IndexMap<PathBuf, (Draft, Option<SystemTime>)>,
    stamps: Vec<Stamp>,
}

/// What is wanted from one database.
#[derive(Default)]
struct Wanted<'a> {
    /// By the index of the session.
    own: IndexMap<usize, Vec<&'a Rows>>,
    shared: IndexSet<&'a Rows>,
}

/// A draft that is being written.
pub struct Writer {
    draft: Draft,
    pub db: Connection,
}

pub fn failure(path: &Path) -> impl Fn(rusqlite::Error) -> Error {
    move |error| Error::CannotWrite { path: path.to_owned(), cause: error.to_string() }
}

/// A database of the archive, if it is there.
pub fn open(path: &Path) -> Result<Option<Connection>, Error> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let db = path.exists().then(|| Connection::open_with_flags(path, flags)).transpose();
    let check = |db: Connection| db.execute_batch("PRAGMA temp_store = MEMORY; PRAGMA schema_version").map(|()| db);
    db.and_then(|db| db.map(check).transpose()).map_err(failure(path))
}

impl Writer {
    /// No journal is needed, since a draft that is not finished is thrown away.
    pub fn open(draft: Draft) -> Result<Self, Error> {
        let db = Connection::open(&draft.0).map_err(failure(&draft.0))?;
        let setup = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY; BEGIN";
        db.execute_batch(setup).map_err(failure(&draft.0))?;
        Ok(Self { draft, db })
    }

    pub fn finish(self) -> Result<Draft, Error> {
        self.db.execute_batch("COMMIT").map_err(failure(&self.draft.0))?;
        Ok(self.draft)
    }
}

impl Databases {
    pub(super) fn draft(cx: &Context, folder: &Folder, plans: &[Plan], declared: &Declaration) -> Result<Self, Error> {
        let mut wanted = IndexMap::<(&Path, &Path), Wanted>::new();
        for (index, plan) in plans.iter().enumerate() {
            for Placed { source, place } in &plan.own.rows {
                wanted.entry((&source.database, place)).or_default().own.entry(index).or_default().push(source);
            }
            for Placed { source, place } in &plan.shared.rows {
                wanted.entry((&source.database, place)).or_default().shared.insert(source);
            }
        }
        let mut all =
            Self { changes: vec![Change::default(); plans.len()], drafts: IndexMap::new(), stamps: Vec::new() };
        let (private, overwritten) = (tables::private_members(declared.private_members), declared.overwritten);
        for ((source, place), wanted) in wanted.iter().filter(|((source, _), _)| file::exists(cx, source)) {
            let state = (sqlite::version(source), Vec::from_iter(wanted.own.values()), wanted.shared.as_slice());
            if let Some(stamp) = folder.stale_stamp(source, place, state) {
                let update = Update {
                    cx,
                    folder,
                    source,
                    target: folder.at(place),
                    private: private.as_ref(),
                    overwritten,
                    wanted,
                };
                match all.apply(&update) {
                    Ok(()) => all.stamps.push(stamp),
                    Err(error @ Error::UnreadableStore { .. }) => cx.report(error.into_warning()?),
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(all)
    }

    /// A source that fails part of the way changes nothing.
    fn apply(&mut self, update: &Update) -> Result<(), Error> {
        let modified = sqlite::modified(update.source).system_time();
        let base = self.drafts.get(&update.target).map_or(&update.target, |(earlier, _)| &earlier.0);
        let (changes, draft) = update.run(base)?;
        changes.iter().for_each(|(index, change)| self.changes[*index].add(change));
        self.drafts.extend(draft.map(|draft| (update.target.clone(), (draft, modified))));
        Ok(())
    }

    pub fn publish(self, folder: &Folder) -> Result<(), Error> {
        self.drafts.into_iter().try_for_each(|(target, (draft, modified))| folder.publish(draft, &target, modified))?;
        self.stamps.iter().filter(|_| !folder.is_dry_run).try_for_each(|stamp| folder.record(stamp))
    }
}

/// One source database on its way to one in the archive.
struct Update<'a> {
    cx: &'a Context,
    folder: &'a Folder,
    source: &'a Path,
    target: PathBuf,
    private: Option<&'a Regex>,
    overwritten: &'a [&'a str],
    wanted: &'a Wanted<'a>,
}

/// How each session changed, and the draft if anything did.
type Outcome = (Vec<(usize, Change)>, Option<Draft>);

impl Update<'_> {
    /// A draft begins as the file `base`.
    fn run(&self, base: &Path) -> Result<Outcome, Error> {
        let published = open(&self.target)?;
        let (copies, mut writer) = (published.as_ref().map(Tables::of), None);
        let is_new = published.is_none() && !self.wanted.own.is_empty();
        let mut changes = Vec::new();
        for (index, all) in &self.wanted.own {
            let change = self.in_one_view(base, &mut writer, |source, target| {
                let mut change = Change::default();
                all.iter().try_for_each(|rows| source.compare(copies, rows).map(|one| change.add(&one)))?;
                let is_due = change.differs || is_new;
                is_due.then(target).flatten().map_or(Ok(()), |target| source.replace(target, all)).map(|()| change)
            })?;
            changes.push((*index, change));
        }
        for rows in &self.wanted.shared {
            self.in_one_view(base, &mut writer, |source, target| {
                let Some(merged) = source.merged(copies, rows)? else { return Ok(()) };
                target().map_or(Ok(()), |target| source.write_merged(target, rows, &merged))
            })?;
        }
        Ok((changes, writer.map(Writer::finish).transpose()?))
    }

    /// Runs `work` on one view of the source, so that it copies just what it compared. `work` asks for the draft only
    /// if it has something to write. If there is no draft yet, it gets `None`; one is then made, and `work` runs again.
    fn in_one_view<T>(
        &self,
        base: &Path,
        writer: &mut Option<Writer>,
        work: impl for<'w> Fn(Tables, &mut dyn FnMut() -> Option<&'w Connection>) -> rusqlite::Result<T>,
    ) -> Result<T, Error> {
        loop {
            let (mut is_needed, target) = (false, writer.as_ref().map(|writer| &writer.db));
            let outcome = sqlite::query(self.cx, self.source, |db| {
                let mut ask = || {
                    is_needed = true;
                    target
                };
                match work(Tables { db, private: self.private, overwritten: self.overwritten }, &mut ask) {
                    Err(error) if error.sqlite_error_code() == Some(ErrorCode::DiskFull) => Ok(Err(error)),
                    other => other.map(Ok),
                }
            })?;
            let value = outcome.map_err(failure(&self.target))?;
            if !is_needed || writer.is_some() || self.folder.is_dry_run {
                return Ok(value);
            }
            *writer = Some(Writer::open(self.folder.draft_from(base)?)?);
        }
    }
}
