//! `workspaceStorage/<id>/`: which folder each window had open, and which chats were its own.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rusqlite::Connection;

use super::panel;
use crate::agents::shared::names;
use crate::json::{Document, Json};
use crate::model::Session;
use crate::source::{document, sqlite, walk};
use crate::{Cancelled, Context};

pub const FOLDER: &str = "workspaceStorage";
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
pub fn databases(global: &Path) -> Vec<PathBuf> {
    let root = global.parent().map(|storage| storage.with_file_name(FOLDER)).unwrap_or_default();
    walk::glob(&root, "*").into_iter().map(|workspace| workspace.join("state.vscdb")).collect()
}

/// The folder that a workspace had open, or its `.code-workspace` file.
pub fn folder(database: &Path) -> Option<String> {
    let settings = document::settings(&database.with_file_name("workspace.json"));
    names::path_in_uri(&settings.root().get("folder").or(settings.root().get("workspace")).str()?)
}

/// One value of `ItemTable`, which also holds the login and so is never read any other way.
pub fn item(db: &Connection, key: &str) -> rusqlite::Result<Document> {
    let read =
        || sqlite::row(db, "SELECT value FROM ItemTable WHERE key = ?", [key], |cells| cells.document(0).document);
    Ok(if sqlite::has_table(db, "ItemTable")? { read()?.unwrap_or_default() } else { Document::default() })
}

impl Workspaces {
    pub fn beside(cx: &Context, global: &Path, warnings: &mut Vec<String>) -> Result<Self, Cancelled> {
        let databases = databases(global);
        let read = |db: &Connection| Ok((item(db, "composer.composerData")?, item(db, panel::KEY)?));
        let contents = cx.map(&databases, WORKSPACES_PER_THREAD, |cx, database| {
            Ok((folder(database), database.exists().then(|| cx.query(database, read))))
        })?;
        let mut all = Self::default();
        for (database, (folder, items)) in databases.iter().zip(contents) {
            all.folders.extend(database.parent().map(walk::name_text).zip(folder.clone()));
            match items {
                Some(Ok((composers, chats))) => {
                    let [listed, open] = composers.root().pick(["allComposers", "selectedComposerIds"]);
                    let ids = listed
                        .items()
                        .map(|composer| composer.get("composerId"))
                        .chain(open.items())
                        .filter_map(Json::string);
                    all.projects.extend(ids.filter_map(|id| Some((id, folder.clone()?))));
                    all.panel_chats.extend(panel::sessions(chats.root(), database, folder.as_deref()));
                }
                Some(Err(error)) => warnings.push(error.unless_cancelled()?.to_string()),
                None => {}
            }
        }
        Ok(all)
    }

    /// The folder that a `workspaceIdentifier` stands for.
    pub fn identified(&self, identifier: Json) -> Option<String> {
        let [uri, id] = identifier.pick(["uri", "id"]);
        let spelled = uri.get("fsPath").or(uri.get("path")).string().or_else(|| names::path_in_uri(&uri.str()?));
        spelled.or_else(|| self.folders.get(&*id.str()?).cloned())
    }
}
