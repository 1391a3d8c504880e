//! The Cursor editor: every chat is in `state.vscdb`, as a `composerData:` row and its `bubbleId:` rows.
//!
//! The database is often several gigabytes and holds the login. It is queried only by exact key or key range.

mod bubbles;
mod composers;
mod items;
mod panel;
mod tools;
mod workspaces;

use std::path::{Path, PathBuf};

use self::workspaces::Workspaces;
use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Subagents};
use super::{AuthorClues, Belonging, Content, Declaration};
use crate::model::{Detail, Session, Want};
use crate::read::{Pass, rows};
use crate::source::{file, sqlite};
use crate::store::{Env, Home, LayerSpec, Listing, Place, Store};
use crate::{Cancelled, Context};

pub struct CursorIde;

pub(super) const ENCRYPTION_KEYS: &[&str] = &["blobEncryptionKey", "speculativeSummarizationEncryptionKey"];

static DECLARATION: Declaration = Declaration {
    name: "cursor_ide",
    label: "Cursor IDE",
    verified_on: "2026-08-24",
    warnings: &[
        "the editor and the CLI keep separate histories",
        "most chats record no token usage, and the rest only part of it",
        "this format follows public descriptions, and has not been checked against real output",
    ],
    home: Home { name: "cursor_ide", variable: None, places: &[Place::application("Cursor")] },
    under: Some("User/globalStorage"),
    layers: &[LayerSpec::database("database", "state.vscdb")],
    author_clues: AuthorClues {
        typed_places: &["aiService.prompts", "composerDraft"],
        tool_marks: &["toolFormerData", "tool-result", "toolCallId"],
        ..AuthorClues::NONE
    },
    private_members: ENCRYPTION_KEYS,
    toolbox: &tools::TOOLBOX,
    ..Declaration::USUAL
};

impl Declare for CursorIde {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Locate for CursorIde {}

impl List for CursorIde {
    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        let mut listing = Listing::default();
        for database in store.paths("database") {
            let workspaces = Workspaces::beside(cx, database)?;
            if file::exists(cx, database) {
                listing.add_rows(composers::sessions(cx, database, Some(&workspaces), None))?;
            }
            listing.sessions.extend(workspaces.panel_chats);
        }
        Ok(listing.first_of_each_id())
    }

    fn measure(&self, _cx: &Context, _session: &mut Session) -> bool {
        true
    }
}

impl Read for CursorIde {
    fn open(&self, _cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        Ok(if workspaces::holds(session) {
            panel::read(session)
        } else {
            rows::read(bubbles::Bubbles::new(session), session.path.clone(), want)
        })
    }
}

impl Describe for CursorIde {
    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        let workspaces = cx.once_per_query(&session.path, || Workspaces::beside(cx, &session.path))?;
        detail(cx, session, Some(&workspaces), |listed| listed.project)
    }

    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        detail(cx, session, None, |listed| listed.title)
    }
}

impl Subagents for CursorIde {
    fn parent_id(&self, cx: &Context, session: &Session) -> Lookup {
        detail(cx, session, None, |listed| listed.parent_id)
    }

    fn listed_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        if workspaces::holds(session) {
            return Ok(Vec::new());
        }
        let ids = sqlite::query_or_default(cx, &session.path, |db| {
            Ok(composers::subagent_ids(composers::load(db, &session.id_text())?.unwrap_or_default().document.root()))
        })?;
        let mut children = Vec::new();
        for id in ids {
            children.extend(cx.or_report(composers::sessions(cx, &session.path, None, Some(&id)))?.unwrap_or_default());
        }
        let in_same_project = |child: Session| Session { project: session.project.clone(), ..child.child_of(session) };
        Ok(children.into_iter().map(in_same_project).collect())
    }
}

impl Contents for CursorIde {
    fn belongings(&self, cx: &Context, _store: &Store, session: &Session) -> Result<Vec<Belonging>, Cancelled> {
        let contents = self.contents(cx, session)?;
        if workspaces::holds(session) {
            return Ok(Belonging::all(Vec::new(), [contents, vec![workspaces::note(&session.path)]].concat()));
        }
        let mut shared = composers::headers(&session.path, &session.id_text());
        let project = session.project.clone().known().unwrap_or_default();
        for workspace in workspaces::of_project(cx, &session.path, &project)? {
            shared.extend([workspaces::note(&workspace), items::content(&workspace, workspaces::CHATS)]);
        }
        Ok(Belonging::all(contents, shared))
    }

    fn contents(&self, _cx: &Context, session: &Session) -> Result<Vec<Content>, Cancelled> {
        if workspaces::holds(session) {
            return Ok(vec![items::content(&session.path, panel::KEY)]);
        }
        let id = session.id_text();
        let key = format!("composerData:{id}");
        let mut contents = vec![Content::rows(&session.path, "cursorDiskKV", "key, value", "key = ?", &[&key])];
        contents
            .extend(["bubbleId", "messageRequestContext"].map(|kind| range(&session.path, &format!("{kind}:{id}"))));
        Ok(contents)
    }

    fn other_shared_contents(&self, cx: &Context, store: &Store) -> Vec<Content> {
        let mut contents = Vec::new();
        for database in store.session_files(cx) {
            contents.extend(["agentKv:blob", "composerDraft"].map(|prefix| range(&database, prefix)));
            for workspace in workspaces::databases(cx, &database).iter().filter(|path| file::exists(cx, path)) {
                contents
                    .extend(["aiService.prompts", "aiService.generations"].map(|key| items::content(workspace, key)));
            }
        }
        contents
    }
}

/// The rows whose keys begin with `prefix` and a colon.
fn range(database: &Path, prefix: &str) -> Content {
    let (from, to) = (format!("{prefix}:"), format!("{prefix};"));
    Content::rows(database, "cursorDiskKV", "key, value", "key >= ? AND key < ?", &[&from, &to])
}

/// A detail of a session that was built by hand, as a listing would give it.
fn detail(cx: &Context, session: &Session, workspaces: Option<&Workspaces>, pick: fn(Session) -> Detail) -> Lookup {
    if workspaces::holds(session) {
        return Ok(None);
    }
    let found = cx.or_report(composers::sessions(cx, &session.path, workspaces, Some(&session.id_text())))?;
    Ok(found.and_then(|mut found| found.pop()).and_then(|listed| pick(listed).known()))
}

fn database(cx: &Context, env: &Env) -> Option<PathBuf> {
    Some(CursorIde.locate(cx, env).ok()?.layers.pop()?.path)
}

/// The ids of the editor's chats, from the index alone.
pub(super) fn composer_ids(cx: &Context, env: &Env) -> Result<Vec<Vec<u8>>, Cancelled> {
    let Some(database) = database(cx, env).filter(|path| file::exists(cx, path)) else { return Ok(Vec::new()) };
    let sql = format!("SELECT key FROM cursorDiskKV WHERE {}", composers::RANGE);
    let keys = sqlite::query_or_default(cx, &database, |db| {
        sqlite::rows(db, &sql, [], |cells| composers::id_in(cells.bytes(0)?).map(<[u8]>::to_vec))
    })?;
    Ok(keys.into_iter().flatten().collect())
}

/// The folders that the editor has had open.
pub(super) fn workspace_folders(cx: &Context, env: &Env) -> Vec<String> {
    let databases = database(cx, env).map(|global| workspaces::databases(cx, &global)).unwrap_or_default();
    databases.iter().filter_map(|workspace| workspaces::folder(cx, workspace)).collect()
}

/// The files that name `project` as a folder that the editor has had open.
pub(super) fn workspace_notes(cx: &Context, env: &Env, project: &str) -> Result<Vec<Content>, Cancelled> {
    let Some(global) = database(cx, env) else { return Ok(Vec::new()) };
    Ok(workspaces::of_project(cx, &global, project)?.iter().map(|workspace| workspaces::note(workspace)).collect())
}
