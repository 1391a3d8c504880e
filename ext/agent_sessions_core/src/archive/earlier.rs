//! Putting a session's archived state aside, before an update that would lose some of it.
//!
//! It goes into a numbered home of its own, under `fuller` if it has more messages than the source now has, and else
//! under `replaced`. Queries read the former too. Sessions share these homes, and each takes the first that is free.

use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};

use super::database::{self, Writer, failure};
use super::folder::{Folder, size_and_time};
use super::tables::Tables;
use super::{Placed, Plan};
use crate::agents::{Content, Rows};
use crate::query::ReadableSession;
use crate::{Context, Error};

const FULLER: &str = "fuller";
const REPLACED: &str = "replaced";

/// What the archive has of one session.
pub(super) struct State<'a> {
    pub folder: &'a Folder,
    pub plan: &'a Plan,
    /// The places of the files that are about to lose something.
    pub lost_files: &'a [&'a Path],
    pub loses_rows: bool,
}

/// What one of those homes has of a session's rows.
#[derive(PartialEq)]
enum Likeness {
    Nothing,
    Same,
    Other,
}

impl State<'_> {
    /// Gives the home that now has this state. `archived` is `None` if we cannot read it. It then goes under `fuller`,
    /// where queries compare it with the other copies.
    pub fn put_aside(
        &self,
        cx: &Context,
        archived: Option<&ReadableSession>,
        source: &ReadableSession,
    ) -> Result<PathBuf, Error> {
        // A run may have been killed after it had done this.
        for home in [FULLER, REPLACED].into_iter().flat_map(|kind| self.homes(kind).take_while(|home| home.exists())) {
            let has_files = self
                .lost_files
                .iter()
                .all(|place| size_and_time(&home.join(place)) == size_and_time(&self.folder.at(place)));
            if has_files && (!self.loses_rows || self.rows_in(&home)? == Likeness::Same) {
                return Ok(home);
            }
        }
        let is_fuller = match archived {
            Some(archived) => cx.capture(|| archived.count_messages(cx)).0? > source.count_messages(cx)?,
            None => true,
        };
        let stored = archived.map(|archived| cx.capture(|| archived.contents(cx)).0).transpose()?.unwrap_or_default();
        let files = self.files(&stored);
        for home in self.homes(if is_fuller { FULLER } else { REPLACED }) {
            let is_free = |place: &&Path| {
                size_and_time(&home.join(place))
                    .is_none_or(|other| Some(other) == size_and_time(&self.folder.at(place)))
            };
            if files.iter().all(is_free) && self.rows_in(&home)? != Likeness::Other {
                return if self.folder.is_dry_run { Ok(()) } else { self.copy_to(&home, &files) }.map(|()| home);
            }
        }
        unreachable!("the homes are numbered without end")
    }

    fn homes(&self, kind: &str) -> impl Iterator<Item = PathBuf> {
        let all = self.folder.own.join(kind);
        (1u64..).map(move |number| all.join(number.to_string()))
    }

    /// The places of its files, also of those that the source no longer has.
    fn files<'a>(&'a self, stored: &'a [Content]) -> IndexSet<&'a Path> {
        let stored = stored.iter().filter(|content| matches!(content, Content::File(_)));
        let planned = self.plan.own.files.iter().map(|file| file.place.as_path());
        let all = stored.filter_map(|file| self.folder.place_of(file.path())).chain(planned);
        all.filter(|place| self.folder.at(place).exists()).collect()
    }

    fn rows_in(&self, home: &Path) -> Result<Likeness, Error> {
        let (mut is_same, mut is_empty) = (true, true);
        for (place, all) in by_database(&self.plan.own.rows) {
            let Some(current) = database::open(&self.folder.at(place))? else { continue };
            let (path, current) = (home.join(place), Tables::of(&current));
            let aside = database::open(&path)?;
            for rows in all {
                let aside = aside.as_ref().map(Tables::of);
                is_same &= !current.compare(aside, rows).map_err(failure(&path))?.differs;
                is_empty &= aside
                    .map_or(Ok(true), |it| it.compare(None, rows).map(|it| !it.differs))
                    .map_err(failure(&path))?;
            }
        }
        Ok(match (is_same, is_empty) {
            (true, _) => Likeness::Same,
            (_, true) => Likeness::Nothing,
            _ => Likeness::Other,
        })
    }

    /// What is about to be lost goes last, so that finding it there means that the rest is there too.
    fn copy_to(&self, home: &Path, files: &IndexSet<&Path>) -> Result<(), Error> {
        let duplicate = |place: &Path| self.folder.duplicate(&self.folder.at(place), &home.join(place));
        let shared = self.plan.shared.files.iter().map(|file| file.place.as_path());
        shared.chain(files.iter().copied().filter(|place| !self.lost_files.contains(place))).try_for_each(duplicate)?;
        for (place, all) in by_database(self.plan.shared.rows.iter().chain(&self.plan.own.rows)).into_iter().rev() {
            let (path, target) = (self.folder.at(place), home.join(place));
            let Some(current) = database::open(&path)? else { continue };
            let writer = Writer::open(self.folder.draft_from(&target)?)?;
            Tables::of(&current).replace(&writer.db, &all).map_err(failure(&target))?;
            self.folder.publish(writer.finish()?, &target, size_and_time(&path).and_then(|(_, modified)| modified))?;
        }
        self.lost_files.iter().copied().try_for_each(duplicate)
    }
}

fn by_database<'a>(all: impl IntoIterator<Item = &'a Placed<Rows>>) -> IndexMap<&'a Path, Vec<&'a Rows>> {
    let mut grouped = IndexMap::<_, Vec<_>>::new();
    all.into_iter().for_each(|rows| grouped.entry(rows.place.as_path()).or_default().push(&rows.source));
    grouped
}
