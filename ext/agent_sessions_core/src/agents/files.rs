//! Sessions that are files: their times and sizes, and their subagents.

use std::path::PathBuf;

use foldhash::HashMap;

use crate::Context;
use crate::model::{Detail, Format, Session};
use crate::source::{file, folder, paths, sqlite};

/// Fills in what `stat` tells: the size of all the session's files, and the newest one's time.
pub fn measure(cx: &Context, session: &mut Session) -> bool {
    let Some(stat) = file::stat(cx, &session.path) else { return false };
    let (mut bytes, mut modified) = (stat.len(), stat.modified().ok());
    for companion in &session.companions {
        match file::stat(cx, companion) {
            Some(other) if other.is_dir() => bytes += folder::size(cx, companion),
            Some(other) if other.len() > 0 => {
                (bytes, modified) = (bytes + other.len(), modified.max(other.modified().ok()))
            }
            _ => {}
        }
    }
    session.bytes = Some(bytes);
    session.updated_at = Some(modified.unwrap_or(std::time::UNIX_EPOCH).into());
    true
}

/// [`measure`] for a session that is all that its folder holds.
pub fn measure_folder(cx: &Context, session: &mut Session) -> bool {
    let found = measure(cx, session);
    session.bytes = Some(folder::size(cx, session.folder(1)));
    found
}

/// The session's files, and the one that a database's commits go to.
pub fn watched(session: &Session) -> Vec<PathBuf> {
    let commits = (session.format == Format::Sqlite).then(|| sqlite::side_file(&session.path, "-wal"));
    [&session.path].into_iter().chain(&session.companions).cloned().chain(commits).collect()
}

/// The subagents in `files`, without those that have gone.
pub fn children(cx: &Context, parent: &Session, files: impl IntoIterator<Item = PathBuf>) -> Vec<Session> {
    let child = |path: PathBuf| {
        let mut child =
            Session { fidelity: parent.fidelity, ..Session::new(paths::stem(&path).to_vec(), path, parent.format) };
        measure(cx, &mut child).then(|| child.child_of(parent))
    };
    files.into_iter().filter_map(child).collect()
}

/// A subagent whose records lie among its parent's. Its id is `<parent id>/<its own>`, and it has no size of its own.
pub fn inline_child(parent: &Session, own_id: &str) -> Session {
    let id = [&parent.id, &b"/"[..], own_id.as_bytes()].concat();
    Session { id, started_at: None, bytes: None, title: Detail::NotLookedUp, ..parent.clone() }.child_of(parent)
}

/// The parent's id and the subagent's own, if `session` came from [`inline_child`].
pub fn inline_ids(session: &Session) -> Option<(String, String)> {
    session.id_text().split_once('/').map(|(parent, own)| (parent.to_owned(), own.to_owned()))
}

/// Things in a store that each name a session, such as subagents by their parent, gathered once for a query.
pub struct BySession<T>(HashMap<String, Vec<T>>);

impl<T> BySession<T> {
    pub fn of(&self, id: &str) -> &[T] {
        self.0.get(id).map_or(&[], Vec::as_slice)
    }
}

impl<T> FromIterator<(String, T)> for BySession<T> {
    fn from_iter<I: IntoIterator<Item = (String, T)>>(pairs: I) -> Self {
        let mut groups = HashMap::<_, Vec<_>>::default();
        pairs.into_iter().for_each(|(id, item)| groups.entry(id).or_default().push(item));
        Self(groups)
    }
}
