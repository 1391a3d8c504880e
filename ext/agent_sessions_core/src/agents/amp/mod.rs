//! Amp: `threads/T-<uuid>.json`, one document that is rewritten whole. Builds since April 2026 keep threads on the server.

mod thread;

use std::path::Path;

use super::shared::{names, stat};
use super::{Agent, Holding, Lookup};
use crate::json::Json;
use crate::model::{Fidelity, Format, Session, Want};
use crate::read::{self, Pass};
use crate::source::{document, walk};
use crate::store::{Declaration, Documented, Env, LayerSpec, Listing, Paths, Store};
use crate::{Cancelled, Context, Error};

pub struct Amp;

const PATTERN: &str = "T-*.json";
const THREADS: LayerSpec = LayerSpec::folder("threads", "threads", PATTERN, Format::Json);
const EDITORS: [&str; 4] = ["Code", "Code - Insiders", "Cursor", "Windsurf"];

static DECLARATION: Declaration = Declaration {
    name: "amp",
    label: "Amp CLI",
    documented: Documented::Partly,
    verified_on: "2026-07-21",
    fidelity: Fidelity::Messages,
    home: ("amp", None),
    variables: &["XDG_DATA_HOME"],
    // `secrets.json` holds the login. It is declared for `audit`, and never opened.
    layers: &[THREADS, LayerSpec::file("secrets", "secrets.json", Format::Json).optional()],
    warnings: &[
        "local threads can be incomplete, and builds since April 2026 write none: the full record is on Amp's server",
        "this format follows public descriptions, and has not been checked against real output",
    ],
};

impl Agent for Amp {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }

    fn locate(&self, env: &Env) -> Result<Store, Error> {
        let mut store = super::declared_store(&DECLARATION, env)?;
        let extensions =
            EDITORS.map(|editor| Paths::application(&format!("{editor}/User/globalStorage/sourcegraph.amp/threads3")));
        for path in Paths::Many(extensions.into()).candidates(env).unwrap_or_default() {
            store.discover(LayerSpec { kind: "editor_threads", ..THREADS }, path);
        }
        Ok(store)
    }

    fn list(&self, _cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        let mut listing =
            stat::list(self, store.paths("threads").chain(store.paths("editor_threads")).map(|root| (root, PATTERN)));
        listing.keep_first_of_each_id();
        Ok(listing)
    }

    fn session_at(&self, path: std::path::PathBuf) -> Session {
        Session { fidelity: Fidelity::Messages, ..Session::new(walk::stem(&path).to_vec(), path, Format::Json) }
    }

    fn open(&self, _cx: &Context, session: &Session, _want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        let (path, call) = (session.path.clone(), stat::inline_ids(session).map(|(_, call)| call));
        Ok(read::once(move |_, out| {
            thread::read(&path, call.as_deref(), out);
            Ok(())
        }))
    }

    fn project(&self, _cx: &Context, session: &Session) -> Lookup {
        Ok(field(&session.path, |thread| {
            names::path_in_uri(&thread.dig(&["env", "initial", "trees"]).items().next()?.get("uri").str()?)
        }))
    }

    fn title(&self, _cx: &Context, session: &Session) -> Lookup {
        Ok(field(&session.path, |thread| thread.get("title").filled()).filter(|_| stat::inline_ids(session).is_none()))
    }

    fn parent_id(&self, _cx: &Context, session: &Session) -> Lookup {
        Ok(stat::inline_ids(session)
            .map(|(thread, _)| thread)
            .or_else(|| field(&session.path, |thread| thread.get("mainThreadID").string())))
    }

    fn unlisted_subagents(&self, _cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let calls = |thread: Json| {
            Some(thread.get("messages").items().filter_map(|message| message.get("parentToolUseId").string()).collect())
        };
        let calls: indexmap::IndexSet<String> =
            stat::inline_ids(session).map_or_else(|| field(&session.path, calls), |_| None).unwrap_or_default();
        Ok(calls.iter().map(|call| stat::inline_child(session, call)).collect())
    }

    fn listed_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let others = walk::glob(session.folder(1), PATTERN);
        let parents = cx.map(&others, 8, |_, path| Ok(field(path, |thread| thread.get("mainThreadID").string())))?;
        let own = others.into_iter().zip(parents).filter(|(_, parent)| parent.as_deref() == Some(&session.id_text()));
        Ok(stat::children(session, own.map(|(path, _)| path)))
    }

    fn resume_command(&self, _cx: &Context, session: &Session) -> Result<Option<Vec<String>>, Cancelled> {
        Ok(names::command("amp threads continue", &session.id_text()).filter(|_| stat::inline_ids(session).is_none()))
    }

    fn shared_holdings(&self, store: &Store) -> Vec<Holding> {
        Holding::files([store.base.join("history.jsonl")])
    }
}

fn field<T>(path: &Path, read: impl FnOnce(Json) -> Option<T>) -> Option<T> {
    read(document::settings(path).root())
}
