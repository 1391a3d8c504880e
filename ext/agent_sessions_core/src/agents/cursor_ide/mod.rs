//! The Cursor editor: every chat is in `state.vscdb`, as a `composerData:` row and its `bubbleId:` rows.
//!
//! The database is often several gigabytes and holds the login. It is queried only by exact key or key range.

mod bubbles;
mod composers;
mod panel;
mod workspaces;

use std::path::{Path, PathBuf};

use workspaces::Workspaces;

use super::shared::pages;
use super::{Agent, Holding, Lookup};
use crate::model::{Fidelity, Format, Known, Session, Want};
use crate::read::Pass;
use crate::source::sqlite;
use crate::store::{Declaration, Documented, Env, LayerSpec, Listing, Store};
use crate::{Cancelled, Context, Error};

pub struct CursorIde;

static DECLARATION: Declaration = Declaration {
    name: "cursor_ide",
    label: "Cursor IDE",
    documented: Documented::No,
    verified_on: "2026-08-24",
    fidelity: Fidelity::Full,
    home: ("cursor_ide", Some("User/globalStorage")),
    variables: &[],
    layers: &[LayerSpec::file("database", "state.vscdb", Format::Sqlite)],
    warnings: &[
        "the editor and the CLI keep separate histories",
        "most chats record no token usage, and the rest only part of it",
        "this format follows public descriptions, and has not been checked against real output",
    ],
};

impl Agent for CursorIde {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }

    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        let mut listing = Listing::default();
        for database in store.paths("database") {
            let workspaces = Workspaces::beside(cx, database, &mut listing.warnings)?;
            if database.exists() {
                let sessions = listing.rows(composers::sessions(cx, database, &workspaces, None))?;
                listing.sessions.extend(sessions);
            }
            listing.sessions.extend(workspaces.panel_chats);
        }
        listing.keep_first_of_each_id();
        Ok(listing)
    }

    fn describe(&self, _session: &mut Session) -> bool {
        true
    }

    fn open(&self, _cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        Ok(if panel::holds(session) {
            panel::read(session)
        } else {
            pages::read(bubbles::Bubbles::new(session), session.path.clone(), want)
        })
    }

    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        let workspaces = Workspaces::beside(cx, &session.path, &mut Vec::new())?;
        detail(cx, session, &workspaces, |listed| listed.project)
    }

    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        detail(cx, session, &Workspaces::default(), |listed| listed.title)
    }

    fn parent_id(&self, cx: &Context, session: &Session) -> Lookup {
        detail(cx, session, &Workspaces::default(), |listed| listed.parent_id)
    }

    fn listed_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let ids = cx.query(&session.path, |db| {
            Ok(composers::subagent_ids(composers::load(db, &session.id_text())?.unwrap_or_default().document.root()))
        });
        let mut children = Vec::new();
        for id in Error::optional(ids)?.unwrap_or_default() {
            children.extend(
                Error::optional(composers::sessions(cx, &session.path, &Workspaces::default(), Some(&id)))?
                    .unwrap_or_default(),
            );
        }
        Ok(children
            .into_iter()
            .map(|child| Session { project: session.project.clone(), ..child.child_of(session) })
            .collect())
    }

    fn holdings(&self, _cx: &Context, session: &Session) -> Result<Vec<Holding>, Cancelled> {
        if panel::holds(session) {
            return Ok(vec![item(&session.path, panel::KEY)]);
        }
        let id = session.id_text();
        let own = Holding::rows(
            &session.path,
            "cursorDiskKV",
            "SELECT key, value FROM cursorDiskKV WHERE key = ?",
            &[&format!("composerData:{id}")],
        );
        Ok(std::iter::once(own)
            .chain(["bubbleId", "messageRequestContext"].map(|kind| range(&session.path, &format!("{kind}:{id}"))))
            .collect())
    }

    fn shared_holdings(&self, store: &Store) -> Vec<Holding> {
        let mut holdings = Vec::new();
        for database in store.paths("database").filter(|path| path.exists()) {
            holdings.extend(["agentKv:blob", "composerDraft"].map(|prefix| range(database, prefix)));
            for workspace in workspaces::databases(database) {
                holdings.extend(["aiService.prompts", "aiService.generations"].map(|key| item(&workspace, key)));
            }
        }
        holdings
    }
}

fn item(database: &Path, key: &str) -> Holding {
    Holding::rows(database, "ItemTable", "SELECT key, value FROM ItemTable WHERE key = ?", &[key])
}

/// The rows whose keys begin with `prefix` and a colon.
fn range(database: &Path, prefix: &str) -> Holding {
    Holding::rows(
        database,
        "cursorDiskKV",
        "SELECT key, value FROM cursorDiskKV WHERE key >= ? AND key < ?",
        &[&format!("{prefix}:"), &format!("{prefix};")],
    )
}

/// A detail of a session that was built by hand, as a listing would give it.
fn detail(cx: &Context, session: &Session, workspaces: &Workspaces, pick: fn(Session) -> Known) -> Lookup {
    let found = Error::optional(composers::sessions(cx, &session.path, workspaces, Some(&session.id_text())))?;
    found.and_then(|mut found| found.pop()).map(pick).unwrap_or_default().or_find(|| Ok(None))
}

fn database(env: &Env) -> Option<PathBuf> {
    Some(CursorIde.locate(env).ok()?.layers.pop()?.path)
}

/// The ids of the editor's chats, from the index alone.
pub(super) fn composer_ids(cx: &Context, env: &Env) -> Result<Vec<Vec<u8>>, Cancelled> {
    let Some(database) = database(env).filter(|path| path.exists()) else { return Ok(Vec::new()) };
    let sql = format!("SELECT key FROM cursorDiskKV WHERE {}", composers::RANGE);
    let keys = cx.query(&database, |db| {
        sqlite::rows(db, &sql, [], |cells| composers::id_in(cells.bytes(0)?).map(<[u8]>::to_vec))
    });
    Ok(Error::optional(keys)?.into_iter().flatten().flatten().collect())
}

/// The folders that the editor has had open.
pub(super) fn workspace_folders(env: &Env) -> Vec<String> {
    database(env)
        .iter()
        .flat_map(|database| workspaces::databases(database))
        .filter_map(|workspace| workspaces::folder(&workspace))
        .collect()
}
