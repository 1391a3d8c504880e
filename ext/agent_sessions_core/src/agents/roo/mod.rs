//! Roo Code: task folders as [Cline's](super::dialects::cline), named by UUIDs. A subtask is a task that names its parent.

use std::path::{Path, PathBuf};

use super::dialects::cline::{self, Flavour, TASKS};
use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Subagents, declared_store};
use super::{Belonging, Content, Declaration};
use crate::json::Json;
use crate::model::{Session, Want};
use crate::read::{self, Pass};
use crate::source::{document, paths};
use crate::store::{Env, Home, LayerSpec, Listing, Place, Store};
use crate::{Cancelled, Context, Error};

pub struct Roo;

const EXTENSION: &str = "rooveterinaryinc.roo-cline";
/// Its command-line program pretends to be an editor.
const CLI_ROOT: Place = Place::at("~/.vscode-mock/global-storage");

static DECLARATION: Declaration = Declaration {
    name: "roo",
    label: "Roo Code",
    verified_on: "2026-12-25",
    warnings: &["this format follows descriptions of Roo's source, and has not been checked against real output"],
    home: Home {
        name: "roo",
        variable: None,
        places: &[Place::application("Code/User/globalStorage/rooveterinaryinc.roo-cline")],
    },
    layers: &[TASKS],
    author_clues: cline::AUTHOR_CLUES,
    toolbox: &cline::TOOLBOX,
    ..Declaration::USUAL
};

impl Declare for Roo {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Locate for Roo {
    fn locate(&self, cx: &Context, env: &Env) -> Result<Store, Error> {
        let mut store = declared_store(&DECLARATION, env)?;
        let editors = cline::editor_folders(cx, env, EXTENSION);
        cline::discover_editors(cx, &mut store, &editors);
        cline::discover_editors(cx, &mut store, CLI_ROOT.resolve(env)?.as_slice());
        for user in editors.iter().filter_map(|root| root.ancestors().nth(2)) {
            let settings = document::editor_settings(cx, &user.join("settings.json"));
            let chosen = settings.root().get("roo-cline.customStoragePath").non_blank_string();
            if let Some(root) = chosen.filter(|root| Path::new(root).is_absolute()) {
                store.discover(cx, LayerSpec { kind: "configured", ..TASKS }, Path::new(&root).join(TASKS.relative));
            }
        }
        Ok(store)
    }
}

impl List for Roo {
    fn recognizes(&self, record: Json) -> bool {
        cline::is_log_of(record, Flavour::Roo)
    }

    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        Ok(Listing::of(cline::keep_one_of_each_id(cx, cline::list(cx, store))))
    }

    fn session_at(&self, path: PathBuf) -> Session {
        let folder = path.parent().filter(|_| cline::is_task_file(&path));
        cline::session_at(folder.map_or(paths::stem(&path), paths::name), path.clone())
    }
}

impl Read for Roo {
    fn open(&self, cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        let (path, is_subtask) = (session.path.clone(), want.messages && cline::parent_id(cx, session)?.is_some());
        Ok(read::once(move |cx, out| {
            cline::read(cx, &path, Flavour::Roo, is_subtask, out);
            Ok(())
        }))
    }

    fn watched(&self, _cx: &Context, session: &Session) -> Vec<PathBuf> {
        cline::watched(&session.path)
    }
}

impl Describe for Roo {
    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        cline::project(cx, session)
    }

    /// A task is listed by its first prompt.
    fn title(&self, _cx: &Context, _session: &Session) -> Lookup {
        Ok(None)
    }
}

impl Subagents for Roo {
    fn parent_id(&self, cx: &Context, session: &Session) -> Lookup {
        cline::parent_id(cx, session)
    }

    fn listed_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        cline::subtasks(cx, session)
    }
}

impl Contents for Roo {
    fn contents(&self, cx: &Context, session: &Session) -> Result<Vec<Content>, Cancelled> {
        Ok(Content::files(cx, cline::files(cx, session)))
    }

    fn belongings(&self, cx: &Context, _store: &Store, session: &Session) -> Result<Vec<Belonging>, Cancelled> {
        Ok(cline::belongings(cx, session, self.contents(cx, session)?))
    }

    fn other_shared_contents(&self, cx: &Context, store: &Store) -> Vec<Content> {
        cline::indexes(cx, store)
    }
}
