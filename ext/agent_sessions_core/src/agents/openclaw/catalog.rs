//! The sessions of all the agents in one `agents/` folder. A subagent may run as another agent than its parent.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::{logs, tables};
use crate::agents::files::BySession;
use crate::model::{Detail, Format, Session, Timestamp};
use crate::source::{file, folder, paths, sqlite};
use crate::{Cancelled, Context, Error};

const DATABASE: &str = "agent/openclaw-agent.sqlite";

/// A session, with what its table or its index says of its conversation.
pub struct CatalogEntry {
    pub session: Session,
    pub key: Option<String>,
    /// The key leads to this session now.
    pub is_current: bool,
    /// The key of the conversation that started it as a subagent.
    pub spawned_by: Option<String>,
    /// In milliseconds.
    pub began: Option<i64>,
}

#[derive(Default)]
pub struct Catalog {
    all: Vec<CatalogEntry>,
    by_place: HashMap<(PathBuf, Vec<u8>), usize>,
    by_parent: Option<BySession<usize>>,
}

impl CatalogEntry {
    pub fn new(session: Session) -> Self {
        let began = session.started_at.map(Timestamp::millis);
        Self { session, key: None, is_current: false, spawned_by: None, began }
    }

    /// Unless it is given a name, a conversation is displayed as the end of its key.
    pub fn set_title(&mut self, label: Option<String>, displayed: Option<String>) {
        let key = self.key.as_deref().unwrap_or_default();
        let is_key = |name: &String| key.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with(':'));
        let names = label.into_iter().chain(displayed.filter(|name| !is_key(name)));
        self.session.title = Detail::Known(names.into_iter().find(|name| !name.trim().is_empty()));
    }
}

impl Catalog {
    /// The catalog of the store that a session is in. A loose log has an empty one.
    pub fn around(cx: &Context, session: &Session) -> Result<Arc<Self>, Cancelled> {
        let root = session.folder(3);
        if paths::name(root) != b"agents" {
            return Ok(Arc::default());
        }
        let mut sources = vec![root.to_owned()];
        for agent in agents(cx, root) {
            let (database, logs) = (agent.join(DATABASE), agent.join(logs::FOLDER));
            sources.extend([sqlite::side_file(&database, "-wal"), database, logs.join(logs::INDEX), logs]);
        }
        cx.until_changed(&Vec::from_iter(sources.iter().map(PathBuf::as_path)), || {
            let (all, failures) = gather(cx, root)?;
            for failure in failures {
                cx.report(failure.into_warning()?);
            }
            let places = all.iter().map(|known| (known.session.path.clone(), known.session.id.clone()));
            let parents = all.iter().map(|known| known.session.parent_id.clone().known());
            let by_parent = parents.zip(0..).filter_map(|(parent, index)| Some((parent?, index))).collect();
            Ok(Self { by_place: places.zip(0..).collect(), by_parent: Some(by_parent), all })
        })
    }

    pub fn find(&self, session: &Session) -> Option<&CatalogEntry> {
        self.all.get(*self.by_place.get(&(session.path.clone(), session.id.clone()))?)
    }

    pub fn children(&self, parent: &Session) -> Vec<Session> {
        let indexes = self.by_parent.as_ref().map_or(&[][..], |all| all.of(&parent.id_text()));
        indexes.iter().filter_map(|index| Some(self.all.get(*index)?.session.clone())).collect()
    }
}

fn agents(cx: &Context, root: &Path) -> impl Iterator<Item = PathBuf> {
    folder::entries(cx, root).into_iter().filter(|entry| entry.may_be_folder).map(|entry| entry.path_in(root))
}

/// Every session, and the databases that could not be read.
pub fn gather(cx: &Context, root: &Path) -> Result<(Vec<CatalogEntry>, Vec<Error>), Cancelled> {
    let (mut all, mut failures) = (Vec::new(), Vec::new());
    for agent in agents(cx, root) {
        let (database, mut rows) = (agent.join(DATABASE), Vec::new());
        if file::exists(cx, &database) {
            match sqlite::query(cx, &database, |db| tables::sessions(db, &database)) {
                Ok(found) => rows = found,
                Err(error) => failures.push(error.unless_cancelled()?),
            }
        }
        let files = logs::sessions(cx, &agent.join(logs::FOLDER));
        all.extend(merged(rows, files));
    }
    link_to_parents(&mut all);
    Ok((all, failures))
}

/// An import leaves its files behind under the same ids. They become companions of the session in the database.
fn merged(mut rows: Vec<CatalogEntry>, files: Vec<CatalogEntry>) -> Vec<CatalogEntry> {
    let by_id: HashMap<_, _> = rows.iter().map(|known| known.session.id.clone()).zip(0..).collect();
    let cold = foldhash::HashSet::from_iter(rows.iter().flat_map(|known| known.session.companions.clone()));
    for file in files.into_iter().filter(|file| !cold.contains(&file.session.path)) {
        match by_id.get(&file.session.id).and_then(|index: &usize| rows.get_mut(*index)) {
            Some(row) => row.session.companions.extend(file.session.companions.into_iter().chain([file.session.path])),
            None => rows.push(file),
        }
    }
    rows
}

/// A subagent's parent is the session that its parent's key had when it began. If none is left, the key stands for it.
fn link_to_parents(all: &mut [CatalogEntry]) {
    let mut by_key = HashMap::<String, Vec<(Option<i64>, String)>>::default();
    for (key, known) in all.iter().filter_map(|known| Some((known.key.clone()?, known))) {
        by_key.entry(key).or_default().push((known.began, known.session.id_text().into_owned()));
    }
    by_key.values_mut().for_each(|sessions| sessions.sort());
    for known in all {
        let parent = known.spawned_by.as_ref().filter(|key| !key.is_empty() && known.key.as_ref() != Some(key));
        let id_for = |key: &String| {
            let sessions = by_key.get(key)?;
            let earlier = sessions.partition_point(|(began, _)| known.began.is_none() || *began <= known.began);
            // An index of files forgets a key's earlier sessions. A database may only have dated an import later.
            let is_file = known.session.format == Format::Jsonl;
            let at = if is_file { earlier.checked_sub(1)? } else { earlier.saturating_sub(1) };
            Some(sessions.get(at)?.1.clone())
        };
        known.session.parent_id = Detail::Known(parent.map(|key| id_for(key).unwrap_or_else(|| key.clone())));
    }
}
