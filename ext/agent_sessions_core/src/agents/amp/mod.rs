//! Amp: `threads/T-<uuid>.json`, one document that is rewritten whole. Builds since April 2026 keep threads on the server.

mod messages;
mod outline;
mod thread;
mod tools;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::outline::Outline;
use super::files::{self, BySession};
use super::jobs::{Contents, Declare, Describe, List, Locate, Lookup, Read, Subagents, declared_store};
use super::{AuthorClues, Declaration, Documented};
use crate::json::Json;
use crate::model::{Fidelity, Format, Session, Want};
use crate::read::{self, Pass};
use crate::source::{document, glob};
use crate::store::{Env, Home, LayerSpec, Listing, Place, Store};
use crate::{Cancelled, Context, Error};

pub struct Amp;

const THREAD_FILES: &str = "T-*.json";
const THREADS: LayerSpec = LayerSpec::sessions("threads", "threads", THREAD_FILES, Format::Json);
const EDITORS: [&str; 4] = ["Code", "Code - Insiders", "Cursor", "Windsurf"];
const FILES_PER_THREAD: usize = 8;

static DECLARATION: Declaration = Declaration {
    name: "amp",
    label: "Amp CLI",
    documented: Documented::Partly,
    verified_on: "2026-07-21",
    fidelity: Fidelity::Messages,
    partial: true,
    warnings: &[
        "local threads can be incomplete, and builds since April 2026 write none: the full record is on Amp's server",
        "this format follows public descriptions, and has not been checked against real output",
    ],
    home: Home { name: "amp", variable: None, places: &[Place::xdg_data("amp")] },
    variables: &["XDG_DATA_HOME"],
    // `secrets.json` holds the login. It is declared for `audit`, and never opened.
    layers: &[THREADS, LayerSpec::side_file("secrets", "secrets.json", Format::Json)],
    resume: Some(&["amp", "threads", "continue"]),
    shared_content: &["history.jsonl"],
    author_clues: AuthorClues {
        typed_places: &["history.jsonl"],
        tool_marks: &["tool_result", "tool_use"],
        ..AuthorClues::NONE
    },
    toolbox: &tools::TOOLBOX,
    ..Declaration::USUAL
};

impl Declare for Amp {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }
}

impl Locate for Amp {
    fn locate(&self, cx: &Context, env: &Env) -> Result<Store, Error> {
        let mut store = declared_store(&DECLARATION, env)?;
        for editor in EDITORS {
            let threads = format!("{editor}/User/globalStorage/sourcegraph.amp/threads3");
            if let Ok(Some(path)) = Place::application(&threads).resolve(env) {
                store.discover(cx, LayerSpec { kind: "editor_threads", ..THREADS }, path);
            }
        }
        Ok(store)
    }
}

impl List for Amp {
    fn recognizes(&self, record: Json) -> bool {
        record.get("id").str_or_empty().starts_with("T-") && record.get("messages").is_array()
    }

    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        Ok(Listing::of(store.session_files(cx).map(|path| self.session_at(path))).first_of_each_id())
    }
}

impl Read for Amp {
    fn open(&self, _cx: &Context, session: &Session, _want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        let (path, call) = (session.path.clone(), files::inline_ids(session).map(|(_, call)| call));
        Ok(read::once(move |cx, out| {
            match &call {
                Some(call) => thread::read_subagent(&*Outline::cached(cx, &path)?, call, out),
                None => thread::read_main_line(&path, out),
            }
            Ok(())
        }))
    }
}

impl Describe for Amp {
    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        Ok(outline(cx, session)?.project.clone())
    }

    fn branch(&self, cx: &Context, session: &Session) -> Lookup {
        Ok(outline(cx, session)?.branch.clone())
    }

    fn agent_version(&self, cx: &Context, session: &Session) -> Lookup {
        Ok(outline(cx, session)?.agent_version.clone())
    }

    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        Ok(outline(cx, session)?.title.clone().filter(|_| files::inline_ids(session).is_none()))
    }

    fn resume_id(&self, _cx: &Context, session: &Session) -> Lookup {
        Ok(files::inline_ids(session).is_none().then(|| session.id_text().into_owned()))
    }
}

impl Subagents for Amp {
    fn parent_id(&self, cx: &Context, session: &Session) -> Lookup {
        match files::inline_ids(session) {
            Some((thread, _)) => Ok(Some(thread)),
            None => Ok(outline(cx, session)?.main_thread.clone()),
        }
    }

    fn unlisted_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        if files::inline_ids(session).is_some() {
            return Ok(Vec::new());
        }
        Ok(outline(cx, session)?.subagents.keys().map(|call| files::inline_child(session, call)).collect())
    }

    fn listed_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let folder = session.folder(1);
        let children = cx.once_per_query(folder, || by_main_thread(cx, folder))?;
        Ok(files::children(cx, session, children.0.of(&session.id_text()).to_vec()))
    }
}

impl Contents for Amp {}

fn outline(cx: &Context, session: &Session) -> Result<Arc<Outline>, Cancelled> {
    cx.ignoring_damage(|| Outline::cached(cx, &session.path))
}

/// The files of the subagents that are threads of their own.
struct ByMainThread(BySession<PathBuf>);

fn by_main_thread(cx: &Context, folder: &Path) -> Result<ByMainThread, Cancelled> {
    let threads = glob::find(cx, folder, THREAD_FILES);
    let parents = cx.map(&threads, FILES_PER_THREAD, |cx, path| {
        Ok(document::settings(cx, path).root().get("mainThreadID").as_string())
    })?;
    Ok(ByMainThread(parents.into_iter().zip(threads).filter_map(|(parent, path)| Some((parent?, path))).collect()))
}
