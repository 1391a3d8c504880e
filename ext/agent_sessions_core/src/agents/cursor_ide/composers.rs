//! Listing the chats, each of which is a `composerData:<id>` row.

use std::path::Path;

use foldhash::HashMap;
use rusqlite::{Connection, params_from_iter};

use super::items;
use super::workspaces::Workspaces;
use crate::agents::Content;
use crate::json::Json;
use crate::model::{Detail, Format, Session, Zone};
use crate::source::document::Loaded;
use crate::source::sqlite::{self, Cells};
use crate::{Context, Error};

/// Unlike `LIKE`, a range uses the index.
pub const RANGE: &str = "key >= 'composerData:' AND key < 'composerData;'";
const HEADERS: &str = "composer.composerHeaders";

pub fn id_in(key: &[u8]) -> Option<&[u8]> {
    key.strip_prefix(b"composerData:")
}

pub fn value(db: &Connection, key: &str) -> rusqlite::Result<Option<Loaded>> {
    Ok(sqlite::row(db, "SELECT value FROM cursorDiskKV WHERE key = ?", [key], |cells| {
        cells.bytes(0).map(|_| cells.document(0))
    })?
    .flatten())
}

pub fn load(db: &Connection, id: &str) -> rusqlite::Result<Option<Loaded>> {
    value(db, &format!("composerData:{id}"))
}

pub fn subagent_ids(composer: Json) -> Vec<String> {
    let ids: indexmap::IndexSet<_> = composer
        .pick(["subagentComposerIds", "subComposerIds"])
        .into_iter()
        .flat_map(Json::items)
        .filter_map(Json::as_string)
        .collect();
    ids.into_iter().collect()
}

/// A listed chat, with what is needed to finish it once all are known.
struct Listed {
    session: Session,
    rowid: i64,
    children: Vec<String>,
    first_bubble: Option<String>,
    worktree: Option<String>,
}

/// Every chat, or the one with `id`. An empty or damaged one is listed too.
/// Projects are looked for only with `workspaces`.
pub fn sessions(
    cx: &Context,
    database: &Path,
    workspaces: Option<&Workspaces>,
    id: Option<&str>,
) -> Result<Vec<Session>, Error> {
    let modified = sqlite::modified(database);
    let read = |cells: Cells| {
        let composer = cells.document(1).document;
        let [created, updated, name, workspace, subagent, headers, worktree] = composer.root().pick([
            "createdAt",
            "lastUpdatedAt",
            "name",
            "workspaceIdentifier",
            "subagentInfo",
            "fullConversationHeadersOnly",
            "gitWorktree",
        ]);
        let started_at = created.millis(Zone::Local);
        let session = Session {
            started_at,
            updated_at: updated.millis(Zone::Local).or(started_at).or(Some(modified)),
            project: Detail::if_some(workspaces.and_then(|known| known.identified(workspace))),
            title: Detail::Known(name.non_blank_string()),
            parent_id: Detail::Known(subagent.get("parentComposerId").or(subagent.get("parentAgentId")).as_string()),
            ..Session::new(id_in(cells.bytes(0)?)?, database, Format::Sqlite)
        };
        let first_bubble = headers.items().next().and_then(|header| header.get("bubbleId").as_string());
        Some(Listed {
            session,
            rowid: cells.integer(2)?,
            children: subagent_ids(composer.root()),
            first_bubble,
            worktree: worktree.get("worktreePath").as_string(),
        })
    };
    sqlite::query(cx, database, |db| {
        let sql = format!(
            "SELECT key, value, rowid FROM cursorDiskKV WHERE {}",
            if id.is_some() { "key = ?" } else { RANGE }
        );
        let scan = || sqlite::rows(db, &sql, params_from_iter(id.map(|id| format!("composerData:{id}"))), read);
        let rows = if id.is_some() { scan() } else { sqlite::with_small_cache(db, scan) }?;
        let mut all = Vec::from_iter(rows.into_iter().flatten());
        all.sort_by_key(|listed| listed.rowid);
        let parents: HashMap<String, String> = all
            .iter()
            .flat_map(|parent| {
                parent.children.iter().map(|child| (child.clone(), parent.session.id_text().into_owned()))
            })
            .collect();
        for session in all.iter_mut().map(|listed| &mut listed.session) {
            if let Some(parent) = parents.get(&*session.id_text()) {
                session.parent_id = Detail::Known(Some(parent.clone()));
            }
        }
        let Some(workspaces) = workspaces else { return Ok(all.into_iter().map(|listed| listed.session).collect()) };
        let headers = if all.iter().any(|listed| listed.session.project == Detail::NotLookedUp) {
            header_projects(db, workspaces)?
        } else {
            HashMap::default()
        };
        all.into_iter()
            .map(|listed| with_project(db, listed, |id| headers.get(id).or(workspaces.projects.get(id)).cloned()))
            .collect()
    })
}

fn with_project(
    db: &Connection,
    listed: Listed,
    project: impl Fn(&str) -> Option<String>,
) -> rusqlite::Result<Session> {
    let Listed { mut session, first_bubble, worktree, .. } = listed;
    let id = session.id_text().into_owned();
    let hinted = || {
        let bubble = first_bubble
            .map(|bubble| value(db, &format!("bubbleId:{id}:{bubble}")))
            .transpose()?
            .flatten()
            .unwrap_or_default();
        Ok::<_, rusqlite::Error>(
            bubble
                .document
                .root()
                .get("workspaceProjectDir")
                .non_blank_string()
                .filter(|path| !path.contains("/.cursor/projects/"))
                .or(worktree),
        )
    };
    session.project = Detail::Known(session.project.or_find(|| Detail::if_some(project(&id)).or_find(hinted))?);
    Ok(session)
}

/// Where a chat's header may be.
pub fn headers(database: &Path, id: &str) -> Vec<Content> {
    let row = Content::rows(database, "composerHeaders", "composerId, value", "composerId = ?", &[id]);
    vec![items::content(database, HEADERS), row]
}

/// The projects in the headers that 3.x keeps apart from the chats.
fn header_projects(db: &Connection, workspaces: &Workspaces) -> rusqlite::Result<HashMap<String, String>> {
    let project = |header: Json| workspaces.identified(header.get("workspaceIdentifier"));
    let list = items::load(db, HEADERS)?;
    let mut projects: HashMap<_, _> = list
        .root()
        .get("allComposers")
        .items()
        .filter_map(|header| Some((header.get("composerId").as_string()?, project(header)?)))
        .collect();
    let columns = sqlite::columns(db, "composerHeaders")?;
    if !columns.is_empty() {
        let selected =
            ["composerId", "workspaceId", "value"].map(|name| sqlite::column_or_null(&columns, name)).join(", ");
        let read = |cells: Cells| {
            Some((
                cells.text(0)?,
                project(cells.document(2).document.root())
                    .or_else(|| workspaces.folders.get(&cells.text(1)?).cloned())?,
            ))
        };
        projects.extend(
            sqlite::rows(db, &format!("SELECT {selected} FROM composerHeaders"), [], read)?.into_iter().flatten(),
        );
    }
    Ok(projects)
}
