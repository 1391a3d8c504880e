//! `workspaceStorage/<id>/`: which folder each window had open, and which chats were its own.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rusqlite::Connection;

use super::{items, panel};
use crate::agents::files::BySession;
use crate::agents::{Content, names};
use crate::json::Json;
use crate::model::Session;
use crate::source::{document, file, glob, paths, sqlite};
use crate::{Cancelled, Context};

pub const CHATS: &str = "composer.composerData";
const NOTE: &str = "workspace.json";
const FOLDER: &str = "workspaceStorage";
const WORKSPACES_PER_THREAD: usize = 8;

#[derive(Default)]
pub struct Workspaces {
    /// By workspace id.
    pub folders: HashMap<String, String>,
    /// By chat id.
    pub projects: HashMap<String, String>,
    pub panel_chats: Vec<Session>,
}

/// Where each workspace's database would be, given the global one.
pub fn databases(cx: &Context, global: &Path) -> Vec<PathBuf> {
    let root = global.parent().map(|storage| storage.with_file_name(FOLDER)).unwrap_or_default();
    glob::find(cx, &root, "*").into_iter().map(|workspace| workspace.join("state.vscdb")).collect()
}

/// The folder that a workspace had open, or its `.code-workspace` file.
pub fn folder(cx: &Context, database: &Path) -> Option<String> {
    let settings = document::settings(cx, &database.with_file_name(NOTE));
    names::path_in_uri(&settings.root().get("folder").or(settings.root().get("workspace")).as_str()?)
}

pub fn note(database: &Path) -> Content {
    Content::File(database.with_file_name(NOTE))
}

/// The databases of the workspaces that had `project` open.
pub fn of_project(cx: &Context, global: &Path, project: &str) -> Result<Vec<PathBuf>, Cancelled> {
    struct ByProject(BySession<PathBuf>);

    let all = cx.once_per_query(global, || {
        let with_folder = |database: PathBuf| Some((folder(cx, &database)?, database));
        Ok(ByProject(databases(cx, global).into_iter().filter_map(with_folder).collect()))
    })?;
    Ok(all.0.of(project).to_vec())
}

/// Whether a chat is in a workspace's database, as only those of the old panel are.
pub fn holds(session: &Session) -> bool {
    paths::name(session.folder(2)) == FOLDER.as_bytes()
}

impl Workspaces {
    pub fn beside(cx: &Context, global: &Path) -> Result<Self, Cancelled> {
        let databases = databases(cx, global);
        let read = |db: &Connection| Ok((items::load(db, CHATS)?, items::load(db, panel::KEY)?));
        let contents = cx.map(&databases, WORKSPACES_PER_THREAD, |cx, database| {
            let items = file::exists(cx, database).then(|| sqlite::query_or_default(cx, database, read));
            Ok((folder(cx, database), items.transpose()?.unwrap_or_default()))
        })?;
        let mut all = Self::default();
        for (database, (folder, (composers, chats))) in databases.iter().zip(contents) {
            all.folders.extend(database.parent().map(paths::name_text).zip(folder.clone()));
            let [listed, open] = composers.root().pick(["allComposers", "selectedComposerIds"]);
            let ids = listed
                .items()
                .map(|composer| composer.get("composerId"))
                .chain(open.items())
                .filter_map(Json::as_string);
            all.projects.extend(ids.filter_map(|id| Some((id, folder.clone()?))));
            all.panel_chats.extend(panel::sessions(chats.root(), database, folder.as_deref()));
        }
        Ok(all)
    }

    /// The folder that a `workspaceIdentifier` stands for.
    pub fn identified(&self, identifier: Json) -> Option<String> {
        let [uri, id] = identifier.pick(["uri", "id"]);
        let spelled = uri.get("fsPath").or(uri.get("path")).as_string().or_else(|| names::path_in_uri(&uri.as_str()?));
        spelled.or_else(|| self.folders.get(&*id.as_str()?).cloned())
    }
}
