//! Copying sessions to a folder that is itself a home, and never losing what is there.
//!
//! A run first brings the shared indexes up to date and drafts the databases. Then, session by session, it puts aside
//! what an update would lose and renames the new files into place. The databases go into place last. Whatever a
//! killed run left undone still differs from its source, so the next run does it.

mod database;
mod earlier;
mod files;
mod folder;
mod growth;
mod indexes;
mod routes;
mod tables;

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use indexmap::IndexSet;

use self::database::Databases;
pub use self::folder::Folder;
pub use self::routes::Routes;
use crate::agents::{Belonging, Content, Declaration, Rows};
use crate::model::{Session, Warning, WarningKind};
use crate::query::{Progress, ReadableSession};
use crate::store::Store;
use crate::{Cancelled, Context, Error};

const SESSIONS_PER_THREAD: usize = 32;

/// Some sessions of one store.
pub struct Job<'a> {
    pub folder: &'a Folder,
    pub sessions: &'a [ReadableSession],
    /// For each session, the paths that it has in the archive now.
    pub archived_paths: &'a [Vec<PathBuf>],
    /// `None` for an agent that is not built in.
    pub store: Option<&'a Store>,
    pub routes: &'a Routes,
}

/// What was copied of one session.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Copied {
    pub files: usize,
    pub rows: usize,
    pub bytes: u64,
    /// The home in which its earlier state was put aside.
    pub earlier: Option<PathBuf>,
}

/// A file or some rows, and the path of that file or database within the archive.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Placed<T> {
    source: T,
    place: PathBuf,
}

#[derive(Default)]
struct Pieces {
    files: Vec<Placed<PathBuf>>,
    rows: Vec<Placed<Rows>>,
}

/// All that is archived for one session.
#[derive(Default)]
struct Plan {
    own: Pieces,
    shared: Pieces,
}

impl Job<'_> {
    /// `copied` has an entry for each session. After [`Cancelled`] it can be run again with the same ones.
    pub fn run(&self, cx: &Context, copied: &mut [Copied], progress: &Progress) -> Result<(), Error> {
        let plans =
            cx.map(self.sessions, SESSIONS_PER_THREAD, |cx, one| cx.about(|| one.uid(), || self.plan(cx, one)))?;
        for index in IndexSet::<_>::from_iter(plans.iter().flat_map(|plan| &plan.shared.files)) {
            indexes::update(cx, self.folder, index)?;
        }
        let declared = self.sessions.iter().find_map(|one| one.built_in_agent()).map(|agent| agent.declaration());
        let databases = Databases::draft(cx, self.folder, &plans, declared.unwrap_or(&Declaration::USUAL))?;
        let in_use =
            HashSet::from_iter(plans.iter().flat_map(|plan| &plan.own.files).map(|file| self.folder.at(&file.place)));
        for (index, (readable, plan)) in self.sessions.iter().zip(&plans).enumerate() {
            let rows = &databases.changes[index];
            let update = || {
                let vacated = self.archived_paths[index].iter().filter(|path| !in_use.contains(*path));
                let twins = files::follow_moves(self.folder, vacated, &self.places_of(cx, readable))?;
                let done = self.update(cx, readable, plan, rows)?;
                files::drop_twins(cx, self.folder, &twins).map(|()| done)
            };
            let done = cx.about(|| readable.uid(), update)?;
            let all = &mut copied[index];
            let earlier = done.earlier.or(all.earlier.take());
            *all = Copied { files: all.files + done.files, rows: done.rows, bytes: all.bytes.max(done.bytes), earlier };
            progress.advance(1);
        }
        databases.publish(self.folder)
    }

    fn plan(&self, cx: &Context, readable: &ReadableSession) -> Result<Plan, Cancelled> {
        let belongings = match readable.built_in_agent().zip(self.store) {
            Some((agent, store)) => agent.belongings(cx, store, &readable.session)?,
            None => Belonging::all(readable.contents(cx)?, Vec::new()),
        };
        let mut plan = Plan::default();
        for belonging in IndexSet::<_>::from_iter(belongings) {
            let (pieces, content) = match belonging {
                Belonging::Own(content) => (&mut plan.own, content),
                Belonging::Shared(content) => (&mut plan.shared, content),
            };
            match (self.place_of(cx, readable, content.path()), content) {
                (Some(place), Content::File(source)) => pieces.files.push(Placed { source, place }),
                (Some(place), Content::Rows(source)) => pieces.rows.push(Placed { source, place }),
                (None, content) if content.path().exists() => {
                    let text = format!("{} is outside the store, and was not archived", content.path().display());
                    cx.report(Warning::new(WarningKind::Unreadable, text));
                }
                (None, _) => {}
            }
        }
        Ok(plan)
    }

    fn place_of(&self, cx: &Context, readable: &ReadableSession, path: &Path) -> Option<PathBuf> {
        let moved =
            readable.built_in_agent().zip(self.store).and_then(|(agent, store)| agent.archived_as(cx, store, path));
        self.routes.place_of(moved.as_deref().unwrap_or(path))
    }

    /// The archive's paths for the session's companions, and then for its live file.
    fn places_of(&self, cx: &Context, readable: &ReadableSession) -> Vec<PathBuf> {
        let paths = readable.session.companions.iter().chain([&readable.session.path]);
        paths.filter_map(|path| Some(self.folder.at(&self.place_of(cx, readable, path)?))).collect()
    }

    fn update(
        &self,
        cx: &Context,
        readable: &ReadableSession,
        plan: &Plan,
        rows: &tables::Change,
    ) -> Result<Copied, Error> {
        let mut updates = Vec::new();
        let private = readable.built_in_agent().and_then(|agent| agent.declaration().private_values);
        for file in &plan.own.files {
            updates.extend(files::Update::draft(cx, self.folder, file, private)?);
        }
        let lost = Vec::from_iter(updates.iter().filter(|update| update.loses).map(|update| update.place));
        let earlier = if rows.loses || !lost.is_empty() {
            let archived = self.as_archived(cx, readable);
            let state = earlier::State { folder: self.folder, plan, lost_files: &lost, loses_rows: rows.loses };
            Some(state.put_aside(cx, archived.as_ref(), readable)?)
        } else {
            None
        };
        let bytes = rows.bytes + updates.iter().map(|update| update.bytes).sum::<u64>();
        let copied = Copied { files: updates.len(), rows: rows.rows, bytes, earlier };
        updates.into_iter().try_for_each(|update| update.publish(self.folder))?;
        Ok(copied)
    }

    /// The same session where it lies in the archive, if a built-in agent can read it there.
    fn as_archived(&self, cx: &Context, readable: &ReadableSession) -> Option<ReadableSession> {
        let mut companions = self.places_of(cx, readable);
        let path = companions.pop()?;
        companions.retain(|path| path.exists());
        let session = Session { path, companions, ..readable.session.clone() };
        Some(ReadableSession::built_in(readable.agent.clone(), readable.built_in_agent()?, session))
    }
}
