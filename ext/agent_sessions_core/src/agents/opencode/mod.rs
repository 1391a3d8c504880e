//! opencode: `opencode*.db`, with one set of tables for 1.x and another for 2.x; before that, a tree of JSON files.
//!
//! An upgrade leaves the older form behind under the same ids. The databases also hold credentials,
//! so only the session tables are ever queried.

mod database;
mod messages;
mod tree;

use std::path::{Path, PathBuf};

use super::shared::{names, pages};
use super::{Agent, Holding, Lookup, homes};
use crate::model::{Fidelity, Format, Session, Want};
use crate::read::Pass;
use crate::source::walk::{self, Walk};
use crate::store::{Declaration, Documented, Env, LayerSpec, Listing, Store};
use crate::{Cancelled, Context, Error};

pub struct Opencode;

const DATABASE_VARIABLE: &str = "OPENCODE_DB";
const DATABASES: &str = "opencode*.db";
const DATABASE: LayerSpec = LayerSpec::file("database", "opencode.db", Format::Sqlite);
const OLDEST_SESSIONS: &str = "*/storage/session/info/*.json";

static DECLARATION: Declaration = Declaration {
    name: "opencode",
    label: "opencode",
    documented: Documented::Partly,
    verified_on: "2026-12-25",
    fidelity: Fidelity::Full,
    home: ("opencode", None),
    variables: &["XDG_DATA_HOME", DATABASE_VARIABLE],
    layers: &[DATABASE, LayerSpec::folder("legacy", "storage", "session/*/*.json", Format::Json).optional()],
    warnings: &[
        "a storage/ folder from before v1.2.0 can stay after its import; a session that is in both is read from the database",
    ],
};

impl Agent for Opencode {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }

    fn locate(&self, env: &Env) -> Result<Store, Error> {
        let home = homes::named(DECLARATION.home.0)?;
        let has_database = |base: &PathBuf| !walk::glob(base, DATABASES).is_empty();
        let base =
            Some(home.resolve_by(env, has_database)?).filter(has_database).map_or_else(|| home.resolve(env), Ok)?;
        let mut store = Store::new(env, base, DECLARATION.layers)?;
        if let Some(path) = env.get(DATABASE_VARIABLE).filter(|path| *path != b":memory:") {
            store.layers[0].path = store.base.join(crate::os::path(path));
        }
        for path in walk::glob(&store.base, DATABASES) {
            store.discover(LayerSpec { kind: "channel", ..DATABASE }, path);
        }
        let oldest = env.layer_path(&store.base, b"project", None)?;
        if !walk::glob(&oldest, "*/storage/session/info").is_empty() {
            store.discover(LayerSpec::folder("oldest", "project", OLDEST_SESSIONS, Format::Json), oldest);
        }
        Ok(store)
    }

    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        let (mut listing, mut walk) = (Listing::default(), Walk::default());
        for path in store.paths("database").chain(store.paths("channel")).filter(|path| path.exists()) {
            let sessions = listing.rows(database::sessions(cx, path, None))?;
            listing.sessions.extend(sessions);
        }
        let trees = store
            .paths("legacy")
            .map(|root| (root, "session/*/*.json"))
            .chain(store.paths("oldest").map(|root| (root, OLDEST_SESSIONS)));
        listing
            .sessions
            .extend(trees.flat_map(|(root, pattern)| walk.glob(root, pattern)).map(|path| self.session_at(path)));
        listing.keep_first_of_each_id();
        Ok(Listing { warnings: walk.warnings, ..listing })
    }

    fn session_at(&self, path: PathBuf) -> Session {
        Session::new(walk::stem(&path).to_vec(), path, Format::Json)
    }

    fn describe(&self, session: &mut Session) -> bool {
        !in_tree(session) || tree::describe(session)
    }

    fn open(&self, _cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        Ok(if in_tree(session) {
            tree::read(session, want)
        } else {
            pages::read(database::Rows::new(session), session.path.clone(), want)
        })
    }

    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        self.listed(cx, session)?.map_or(Ok(None), |listed| listed.project.or_find(|| Ok(None)))
    }

    fn title(&self, cx: &Context, session: &Session) -> Lookup {
        self.listed(cx, session)?.map_or(Ok(None), |listed| listed.title.or_find(|| Ok(None)))
    }

    fn parent_id(&self, cx: &Context, session: &Session) -> Lookup {
        self.listed(cx, session)?.map_or(Ok(None), |listed| listed.parent_id.or_find(|| Ok(None)))
    }

    fn listed_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let id = session.id_text();
        if !in_tree(session) {
            return Ok(
                Error::optional(database::sessions(cx, &session.path, Some(("parent_id", &id))))?.unwrap_or_default()
            );
        }
        let mut others: Vec<_> =
            walk::glob(session.folder(1), "*.json").into_iter().map(|path| self.session_at(path)).collect();
        others.retain_mut(|other| tree::parent_id(&other.path).as_deref() == Some(&id) && tree::describe(other));
        Ok(others)
    }

    fn resume_command(&self, _cx: &Context, session: &Session) -> Result<Option<Vec<String>>, Cancelled> {
        Ok(names::command("opencode --session", &session.id_text()))
    }

    fn holdings(&self, _cx: &Context, session: &Session) -> Result<Vec<Holding>, Cancelled> {
        let id = session.id_text();
        if in_tree(session) {
            return Ok(Holding::files(tree::files(&session.path)));
        }
        // What an import left behind is no longer listed, but is still on disk.
        let left_behind =
            names::is_plain_name(&id).then(|| walk::glob(session.folder(1), &format!("storage/session/*/{id}.json")));
        let mut holdings = database::holdings(&session.path, &id);
        holdings.extend(Holding::files(left_behind.iter().flatten().flat_map(|path| tree::files(path))));
        Ok(holdings)
    }

    fn shared_holdings(&self, store: &Store) -> Vec<Holding> {
        let state =
            store.env.directory("XDG_STATE_HOME").ok().flatten().or_else(|| store.env.expand(b".local/state").ok());
        let diffs = store.paths("legacy").map(|root: &Path| root.join("session_diff"));
        Holding::files(
            diffs
                .chain([store.base.join("tool-output")])
                .chain(state.map(|state| state.join("opencode/prompt-history.jsonl"))),
        )
    }
}

impl Opencode {
    /// The session as a listing gives it, for one that was built by hand.
    fn listed(&self, cx: &Context, session: &Session) -> Result<Option<Session>, Cancelled> {
        if in_tree(session) {
            let mut listed = self.session_at(session.path.clone());
            return Ok(tree::describe(&mut listed).then_some(listed));
        }
        Ok(Error::optional(database::sessions(cx, &session.path, Some(("id", &session.id_text()))))?
            .and_then(|mut found| found.pop()))
    }
}

fn in_tree(session: &Session) -> bool {
    walk::has_suffix(&session.path, ".json")
}

/// The agent's own name for a session, unless it is the placeholder that stands until one is generated.
fn title(stored: Option<String>) -> Option<String> {
    stored.filter(|title| {
        !title.trim().is_empty()
            && !["New session - 2", "Child session - 2"].iter().any(|placeholder| title.starts_with(placeholder))
    })
}
