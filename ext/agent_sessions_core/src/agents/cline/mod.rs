//! Cline: `sessions/<id>/`, with a manifest and a transcript that is rewritten whole. Before that, and in editors, it wrote
//! [task folders](super::dialects::cline). A task that is resumed as a session keeps its id, and its folder stays.

mod layout;
mod results;
mod transcript;

use std::path::PathBuf;

use self::layout::SESSIONS;
use super::dialects::cline::{self as tasks, Flavour, TASKS};
use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Subagents};
use super::{Belonging, Content, Declaration, Documented, files};
use crate::json::{Document, Json};
use crate::model::{Session, Want};
use crate::read::{self, Pass};
use crate::source::{document, file, paths};
use crate::store::{Env, Home, Listing, Place, Store};
use crate::{Cancelled, Context, Error};

pub struct Cline;

const EXTENSION: &str = "saoudrizwan.claude-dev";
const PROGRAM_DIR: &str = "CLINE_DIR";

static DECLARATION: Declaration = Declaration {
    name: "cline",
    label: "Cline",
    documented: Documented::Partly,
    verified_on: "2026-12-25",
    home: Home { name: "cline_data", variable: Some("CLINE_DATA_DIR"), places: &[Place::at("~/.cline/data")] },
    variables: &[PROGRAM_DIR],
    layers: &[SESSIONS],
    resume: Some(&["cline", "--id"]),
    author_clues: tasks::AUTHOR_CLUES,
    toolbox: &tasks::TOOLBOX,
    ..Declaration::USUAL
};

impl Declare for Cline {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Locate for Cline {
    fn locate(&self, cx: &Context, env: &Env) -> Result<Store, Error> {
        let base = match (DECLARATION.home.overridden(env)?, env.directory(PROGRAM_DIR)?) {
            (None, Some(program)) => env.layer_path(&program, b"data", None)?,
            _ => DECLARATION.home.resolve(env)?,
        };
        let mut store = Store::new(env, base, DECLARATION.layers)?;
        store.discover(cx, TASKS, env.layer_path(&store.base, TASKS.relative.as_bytes(), None)?);
        tasks::discover_editors(cx, &mut store, &tasks::editor_folders(cx, env, EXTENSION));
        Ok(store)
    }
}

impl List for Cline {
    fn recognizes(&self, record: Json) -> bool {
        let [agent, id, messages] = record.pick(["agent", "sessionId", "messages"]);
        let is_transcript = ["lead", "subagent", "teammate"].iter().any(|kind| agent.equals(kind));
        (is_transcript && id.exists() && messages.is_array()) || tasks::is_log_of(record, Flavour::Cline)
    }

    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        let all = layout::list(cx, store).into_iter().chain(tasks::list(cx, store));
        Ok(Listing::of(tasks::keep_one_of_each_id(cx, all)))
    }

    fn orphans(&self, cx: &Context, store: &Store) -> Result<Vec<Session>, Cancelled> {
        Ok(layout::orphans(cx, store))
    }

    fn session_at(&self, path: PathBuf) -> Session {
        let folder = path.parent().filter(|_| tasks::is_task_file(&path)).map(paths::name);
        tasks::session_at(folder.or(layout::stem(&path)).unwrap_or(paths::stem(&path)), path.clone())
    }
}

impl Read for Cline {
    fn open(&self, _cx: &Context, session: &Session, _want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        let session = session.clone();
        Ok(read::once(move |cx, out| {
            if is_task(&session) {
                tasks::read(cx, &session.path, Flavour::Cline, false, out);
            } else {
                transcript::read(cx, &session, out);
            }
            Ok(())
        }))
    }

    fn watched(&self, _cx: &Context, session: &Session) -> Vec<PathBuf> {
        if tasks::is_task_file(&session.path) { tasks::watched(&session.path) } else { files::watched(session) }
    }
}

impl Describe for Cline {
    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        if is_task(session) {
            return tasks::project(cx, session);
        }
        Ok(manifest(cx, session).root().pick(["cwd", "workspace_root"]).into_iter().find_map(Json::non_blank_string))
    }

    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        let title = || manifest(cx, session).root().dig(&["metadata", "title"]).non_blank_string();
        Ok(if layout::is_subagent(session) { None } else { title() })
    }

    fn branch(&self, cx: &Context, session: &Session) -> Lookup {
        Ok(manifest(cx, session).root().dig(&["metadata", "git", "branch"]).non_blank_string())
    }

    fn agent_version(&self, cx: &Context, session: &Session) -> Lookup {
        if is_task(session) {
            return Ok(tasks::agent_version(cx, session));
        }
        let noted = manifest(cx, session).root().dig(&["metadata", "sessionHistoryOrigin", "version"]).as_string();
        Ok(noted.or_else(|| document::settings(cx, &session.path).root().dig(&["origin", "version"]).as_string()))
    }

    fn resume_words(&self, session: &Session) -> Option<&'static [&'static str]> {
        tasks::is_task_file(&session.path).then_some(&["cline", "-T"])
    }

    /// The command does not look in an editor's folder.
    fn resume_id(&self, _cx: &Context, session: &Session) -> Lookup {
        let is_in_an_editor = paths::name(session.folder(3)) == EXTENSION.as_bytes();
        Ok((!is_in_an_editor && !layout::is_subagent(session)).then(|| session.id_text().into_owned()))
    }
}

impl Subagents for Cline {
    fn parent_id(&self, _cx: &Context, session: &Session) -> Lookup {
        Ok(layout::is_subagent(session).then(|| paths::name_text(session.folder(1))))
    }

    fn unlisted_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        Ok(layout::subagents(cx, session))
    }
}

impl Contents for Cline {
    fn contents(&self, cx: &Context, session: &Session) -> Result<Vec<Content>, Cancelled> {
        let subagents = layout::subagents(cx, session).into_iter().map(|child| child.path);
        Ok(Content::files(cx, tasks::files(cx, session).into_iter().chain(subagents).chain(layout::manifest(session))))
    }

    fn belongings(&self, cx: &Context, _store: &Store, session: &Session) -> Result<Vec<Belonging>, Cancelled> {
        Ok(tasks::belongings(cx, session, self.contents(cx, session)?))
    }

    fn other_shared_contents(&self, cx: &Context, store: &Store) -> Vec<Content> {
        let mut all = tasks::indexes(cx, store);
        all.extend(layout::orphans(cx, store).into_iter().map(|orphan| Content::File(orphan.path)));
        let index = Some(store.base.join("db/sessions.db")).filter(|index| file::exists(cx, index));
        all.extend(index.map(|index| Content::rows(&index, "sessions", "session_id, prompt, metadata_json", "1", &[])));
        all
    }
}

/// A loose log may have any name. A task's is a list.
fn is_task(session: &Session) -> bool {
    let is_a_list = || file::head(&session.path, 64).is_ok_and(|head| head.trim_ascii_start().starts_with(b"["));
    tasks::is_task_file(&session.path) || (layout::stem(&session.path).is_none() && is_a_list())
}

fn manifest(cx: &Context, session: &Session) -> Document {
    layout::manifest(session).map(|path| document::settings(cx, &path)).unwrap_or_default()
}
