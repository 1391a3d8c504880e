//! Listing sessions that are files.

use std::path::{Path, PathBuf};

use crate::agents::Agent;
use crate::model::{Known, Session};
use crate::source::walk::{self, Walk};
use crate::store::Listing;

/// Fills in what `stat` tells: the size of all the session's files, and the newest one's time.
pub fn describe(session: &mut Session) -> bool {
    let Ok(stat) = session.path.metadata() else { return false };
    let (mut bytes, mut modified) = (stat.len(), stat.modified().ok());
    for companion in &session.companions {
        match companion.metadata() {
            Ok(other) if other.is_dir() => bytes += walk::size(companion),
            Ok(other) if other.len() > 0 => {
                (bytes, modified) = (bytes + other.len(), modified.max(other.modified().ok()))
            }
            _ => {}
        }
    }
    session.bytes = Some(bytes);
    session.updated_at = Some(modified.unwrap_or(std::time::UNIX_EPOCH).into());
    session.started_at = session.started_at.or_else(|| stat.created().ok().map(Into::into));
    true
}

/// [`describe`] for a session that is all that its folder holds.
pub fn describe_folder(session: &mut Session) -> bool {
    let found = describe(session);
    session.bytes = Some(walk::size(session.folder(1)));
    found
}

/// A session for each file that matches a pattern under its root.
pub fn list<'a>(agent: &dyn Agent, places: impl IntoIterator<Item = (&'a Path, &'a str)>) -> Listing {
    let mut walk = Walk::default();
    let paths: Vec<_> = places.into_iter().flat_map(|(root, pattern)| walk.glob(root, pattern)).collect();
    Listing {
        sessions: paths.into_iter().map(|path| agent.session_at(path)).collect(),
        warnings: walk.warnings,
        ..Listing::default()
    }
}

/// The subagents in `paths`, without those that cannot be looked at.
pub fn children(parent: &Session, paths: impl IntoIterator<Item = PathBuf>) -> Vec<Session> {
    let child = |path: PathBuf| {
        let mut child =
            Session { fidelity: parent.fidelity, ..Session::new(walk::stem(&path).to_vec(), path, parent.format) };
        describe(&mut child).then(|| Session { started_at: None, ..child.child_of(parent) })
    };
    paths.into_iter().filter_map(child).collect()
}

/// A subagent whose records lie among its parent's. Its id is `<parent id>/<its own>`, and it has no size of its own.
pub fn inline_child(parent: &Session, own_id: &str) -> Session {
    let id = [&parent.id, &b"/"[..], own_id.as_bytes()].concat();
    Session { id, started_at: None, bytes: None, title: Known::NotYet, ..parent.clone() }.child_of(parent)
}

/// The parent's id and the subagent's own, if `session` came from [`inline_child`].
pub fn inline_ids(session: &Session) -> Option<(String, String)> {
    session.id_text().split_once('/').map(|(parent, own)| (parent.to_owned(), own.to_owned()))
}
