//! A log that is in no store, such as one that a colleague sent.

use std::path::{Path, PathBuf};

use super::{ALL, Agent, files, names};
use crate::json::Json;
use crate::model::Session;
use crate::source::{document, paths, scan};
use crate::{Cancelled, Context};

/// Some logs open with much bookkeeping.
const RECORDS_LOOKED_AT: usize = 200;

/// The agents whose log a file looks like.
pub fn recognize(cx: &Context, path: &Path) -> Result<Vec<&'static dyn Agent>, Cancelled> {
    let claimants = |record: Json| {
        let found = Vec::from_iter(ALL.iter().copied().filter(|agent| agent.recognizes(record)));
        (!found.is_empty()).then_some(found)
    };
    let of_document = || claimants(document::settings(cx, path).root());
    let of_lines =
        if paths::has_suffix(path, ".json") { None } else { scan::first(cx, path, RECORDS_LOOKED_AT, claimants)? };
    let found = of_lines.or_else(of_document).unwrap_or_default();
    let is_fork = |agent: &&dyn Agent| found.iter().any(|parent| agent.declaration().fork_of == Some(parent.name()));
    let forks = Vec::from_iter(ALL.iter().copied().filter(is_fork));
    if forks.is_empty() {
        return Ok(found);
    }
    let fork = scan::first(cx, path, RECORDS_LOOKED_AT, |record| forks.iter().find(|fork| fork.recognizes(record)))?;
    Ok(fork.map_or(found, |fork| vec![*fork]))
}

impl dyn Agent {
    /// The folder that such a log is in is not the session's, so it gives neither its id nor its size.
    pub fn loose_session(&self, cx: &Context, path: PathBuf) -> Session {
        let mut session = self.session_at(path);
        if session.id.ends_with(paths::name(session.folder(1))) && !names::is_uuid(paths::name(session.folder(1))) {
            session.id = paths::stem(&session.path).to_vec();
        }
        files::measure(cx, &mut session);
        session
    }
}
