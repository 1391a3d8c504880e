//! Continue: `sessions/<uuid>.json`, one document that is rewritten whole. Nothing in it has a time.

mod history;
mod tokens;
mod tools;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Subagents};
use super::{AuthorClues, Belonging, Content, Declaration, names};
use crate::json::Json;
use crate::model::{Format, Session, Timestamp, Want, Zone};
use crate::read::{self, Pass};
use crate::source::{document, list, paths};
use crate::store::{Home, LayerSpec, Listing, Place, Store};
use crate::{Cancelled, Context};

pub struct Continue;

/// The listing, which lies among the sessions.
const INDEX: &str = "sessions.json";
const NO_TITLES: [&str; 2] = ["Untitled Session", "New Session"];

static DECLARATION: Declaration = Declaration {
    name: "continue",
    label: "Continue CLI",
    verified_on: "2026-12-25",
    home: Home { name: "continue", variable: Some("CONTINUE_GLOBAL_DIR"), places: &[Place::at("~/.continue")] },
    layers: &[LayerSpec::sessions("sessions", "sessions", "*.json", Format::Json)],
    shared_content: &["sessions/sessions.json"],
    author_clues: AuthorClues {
        typed_marks: &["editorState"],
        tool_marks: &["toolCallId", "arguments"],
        ..AuthorClues::NONE
    },
    toolbox: &tools::TOOLBOX,
    ..Declaration::USUAL
};

impl Declare for Continue {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Locate for Continue {}

impl List for Continue {
    fn recognizes(&self, record: Json) -> bool {
        let [id, folder, history] = record.pick(["sessionId", "workspaceDirectory", "history"]);
        id.exists() && folder.exists() && history.is_array()
    }

    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        let files = Vec::from_iter(store.session_files(cx).filter(|path| paths::name(path) != INDEX.as_bytes()));
        let Some(first) = files.first() else { return Ok(Listing::default()) };
        let starts = starts(cx, &first.with_file_name(INDEX))?;
        let session =
            |path: PathBuf| Session { started_at: starts.0.get(paths::stem(&path)).copied(), ..self.session_at(path) };
        Ok(Listing::of(files.into_iter().map(session)))
    }
}

impl Read for Continue {
    fn open(&self, _cx: &Context, session: &Session, _want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        let path = session.path.clone();
        Ok(read::once(move |_, out| {
            history::read(&path, out);
            Ok(())
        }))
    }
}

impl Describe for Continue {
    /// The editors write a URI.
    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        let folder = heading(cx, session)?.folder.clone();
        Ok(folder.and_then(|folder| if folder.contains("://") { names::path_in_uri(&folder) } else { Some(folder) }))
    }

    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        Ok(heading(cx, session)?.title.clone().filter(|title| !NO_TITLES.contains(&title.as_str())))
    }
}

impl Subagents for Continue {}

impl Contents for Continue {
    fn belongings(&self, cx: &Context, _store: &Store, session: &Session) -> Result<Vec<Belonging>, Cancelled> {
        Ok(Belonging::all(self.contents(cx, session)?, Content::files(cx, [session.path.with_file_name(INDEX)])))
    }
}

struct Heading {
    title: Option<String>,
    folder: Option<String>,
}

fn heading(cx: &Context, session: &Session) -> Result<Arc<Heading>, Cancelled> {
    cx.until_changed(&[&session.path], || {
        let document = document::settings(cx, &session.path);
        let [title, folder] = document.root().pick(["title", "workspaceDirectory"]).map(Json::non_blank_string);
        Ok(Heading { title, folder })
    })
}

/// When each session was first saved, by id.
struct Starts(HashMap<Vec<u8>, Timestamp>);

fn starts(cx: &Context, index: &Path) -> Result<Arc<Starts>, Cancelled> {
    let start = |entry: Json| {
        let [id, created] = entry.pick(["sessionId", "dateCreated"]);
        let at = created.embedded().root().millis(Zone::Utc).or(created.time())?;
        Some((id.as_string()?.into_bytes(), at))
    };
    cx.until_changed(&[index], || Ok(Starts(list::List::quietly(cx, index).root().items().filter_map(start).collect())))
}
