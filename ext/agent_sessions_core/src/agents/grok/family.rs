//! The sessions of a store that name each other, as parents and subagents.

use std::path::PathBuf;

use crate::agents::files::BySession;
use crate::agents::jobs::Lookup;
use crate::agents::names;
use crate::model::{Format, Session};
use crate::source::{document, file, glob, paths};
use crate::{Cancelled, Context};

pub const SUMMARIES: &str = "*/*/summary.json";

pub fn session_at(path: PathBuf) -> Session {
    Session::new(path.parent().map_or(&[][..], paths::name).to_vec(), path, Format::Json)
}

pub fn child_ids(cx: &Context, session: &Session) -> Vec<String> {
    let id = |meta: PathBuf| {
        let named = document::settings(cx, &meta).root().get("child_session_id").as_string();
        named.or_else(|| meta.parent().map(paths::name_text))
    };
    glob::find(cx, session.folder(1), "subagents/*/meta.json").into_iter().filter_map(id).collect()
}

/// The session whose `subagents` folder lists this one.
pub fn listing_parent(cx: &Context, session: &Session) -> Lookup {
    struct Parents(BySession<String>);

    let root = session.folder(3);
    let parents = cx.once_per_query(root, || {
        let link = |path: PathBuf| Some((paths::name_text(&path), paths::name_text(path.ancestors().nth(2)?)));
        Ok(Parents(glob::find(cx, root, "*/*/subagents/*").into_iter().filter_map(link).collect()))
    })?;
    Ok(parents.0.of(&session.id_text()).first().cloned())
}

/// Another session of the same store, which is in another group if it ran in a worktree.
pub fn neighbour(cx: &Context, session: &Session, id: &str) -> Result<Option<Session>, Cancelled> {
    struct Summaries(BySession<PathBuf>);

    if !names::is_plain_name(id) {
        return Ok(None);
    }
    let beside = session.folder(2).join(id).join("summary.json");
    if file::exists(cx, &beside) {
        return Ok(Some(session_at(beside)));
    }
    let root = session.folder(3);
    let all = cx.once_per_query(root, || {
        let by_id = |path: PathBuf| Some((paths::name_text(path.parent()?), path));
        Ok(Summaries(glob::find(cx, root, SUMMARIES).into_iter().filter_map(by_id).collect()))
    })?;
    Ok(all.0.of(id).first().cloned().map(session_at))
}
