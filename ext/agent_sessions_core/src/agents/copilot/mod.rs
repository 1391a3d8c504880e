//! GitHub Copilot CLI: `session-state/<id>/events.jsonl` is the transcript. `session-store.db` is an index
//! with only each prompt and its final answer, and is read for the sessions that have no events.

mod events;
mod index;
mod spending;

use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};

use super::shared::{names, pages, stat};
use super::{Agent, Holding, Lookup, homes};
use crate::model::{Fidelity, Format, Known, Session, Timestamp, Want};
use crate::read::{LinePass, Pass};
use crate::source::sieve::{Needles, Sieve};
use crate::source::{records, walk, yaml};
use crate::store::{Declaration, Documented, Env, LayerSpec, Listing, Paths, Store};
use crate::{Cancelled, Context, Error};

pub struct Copilot;

const EVENTS: &str = "events.jsonl";
const RECORDS_BEFORE_CWD: usize = 25;

static SUBAGENTS: Needles = Needles::new("\"agentId\"");

static DECLARATION: Declaration = Declaration {
    name: "copilot",
    label: "GitHub Copilot CLI",
    documented: Documented::No,
    verified_on: "2026-12-25",
    fidelity: Fidelity::Full,
    home: ("github_copilot_cli", None),
    variables: &[],
    layers: &[
        LayerSpec::file("database", "session-store.db", Format::Sqlite),
        LayerSpec::folder("session_state", "session-state", "{*/events,*}.jsonl", Format::Jsonl).optional(),
    ],
    warnings: &["a session with no events.jsonl is read from the database, which has only prompts and final answers"],
};

impl Agent for Copilot {
    fn declaration(&self) -> &'static Declaration {
        &DECLARATION
    }

    fn locate(&self, env: &Env) -> Result<Store, Error> {
        let mut home = homes::named(DECLARATION.home.0)?;
        // Where old releases kept everything, until a newer one moves it.
        let old = Paths::WindowsEnv { windows_env: "XDG_STATE_HOME".into(), path: ".copilot".into(), optional: true };
        home.paths = Paths::Many(vec![home.paths, old]);
        let in_use = |base: &PathBuf| DECLARATION.layers.iter().any(|layer| base.join(layer.relative).exists());
        Store::new(env, home.resolve_by(env, in_use)?, DECLARATION.layers)
    }

    fn effective_layer(&self, store: &Store) -> usize {
        usize::from(!self.transcripts(store).sessions.is_empty())
    }

    fn list(&self, cx: &Context, store: &Store) -> Result<Listing, Cancelled> {
        let mut listing = self.transcripts(store);
        let mut by_id = IndexMap::new();
        for database in store.paths("database").filter(|path| path.exists()) {
            by_id.extend(
                listing.rows(index::sessions(cx, database))?.into_iter().map(|session| (session.id.clone(), session)),
            );
        }
        // The flat files come last, and are older than a folder with the same id.
        for transcript in listing.sessions.drain(..) {
            if by_id.get(&transcript.id).is_none_or(|known: &Session| known.format == Format::Sqlite) {
                by_id.insert(transcript.id.clone(), transcript);
            }
        }
        listing.sessions = by_id.into_values().collect();
        Ok(listing)
    }

    fn session_at(&self, path: PathBuf) -> Session {
        let id = if in_folder(&path) { path.parent().map_or(&[][..], walk::name) } else { walk::stem(&path) };
        Session::new(id.to_vec(), path, Format::Jsonl)
    }

    fn describe(&self, session: &mut Session) -> bool {
        if !in_folder(&session.path) {
            return !is_transcript(session) || stat::describe(session);
        }
        let mut workspace = workspace(session);
        session.started_at = workspace.get("created_at").and_then(|time| Timestamp::parse(time));
        session.project = Known::if_some(workspace.remove("cwd"));
        stat::describe_folder(session)
    }

    fn open(&self, cx: &Context, session: &Session, want: &Want) -> Result<Box<dyn Pass>, Cancelled> {
        if !is_transcript(session) {
            return Ok(pages::read(index::Turns::new(session), session.path.clone(), want));
        }
        let agent = stat::inline_ids(session).map(|(_, agent)| agent);
        let own_from = if want.requests { spending::end_of_copy(cx, &session.path)? } else { records::Spot::default() };
        Ok(LinePass::boxed(events::Events::new(agent, own_from), [session.path.clone()], want))
    }

    fn project(&self, cx: &Context, session: &Session) -> Lookup {
        let started_in = || {
            records::first(cx, &session.path, RECORDS_BEFORE_CWD, |event| {
                event.dig(&["data", "context", "cwd"]).string()
            })
        };
        if is_transcript(session) {
            Known::if_some(workspace(session).remove("cwd")).or_find(started_in)
        } else {
            Ok(None)
        }
    }

    fn title(&self, _cx: &Context, session: &Session) -> Lookup {
        let mut workspace = workspace(session);
        let name = ["name", "summary"]
            .into_iter()
            .filter_map(|key| workspace.remove(key))
            .find(|name| !name.trim().is_empty());
        Ok(name.filter(|_| stat::inline_ids(session).is_none()))
    }

    fn parent_id(&self, _cx: &Context, session: &Session) -> Lookup {
        Ok(stat::inline_ids(session).map(|(parent, _)| parent))
    }

    fn unlisted_subagents(&self, cx: &Context, session: &Session) -> Result<Vec<Session>, Cancelled> {
        let mut agents = IndexSet::new();
        if is_transcript(session) && stat::inline_ids(session).is_none() {
            records::each(cx, &session.path, &Sieve::of(&SUBAGENTS), |_, event| {
                agents.extend(event.get("agentId").string())
            })?;
        }
        Ok(agents.iter().map(|agent| stat::inline_child(session, agent)).collect())
    }

    fn resume_command(&self, _cx: &Context, session: &Session) -> Result<Option<Vec<String>>, Cancelled> {
        Ok(names::command("copilot --resume", &session.id_text()).filter(|_| stat::inline_ids(session).is_none()))
    }

    fn holdings(&self, _cx: &Context, session: &Session) -> Result<Vec<Holding>, Cancelled> {
        if !is_transcript(session) {
            return Ok(index::holdings(&session.path, &session.id_text()));
        }
        let mut holdings = Holding::files([if in_folder(&session.path) {
            session.folder(1).to_owned()
        } else {
            session.path.clone()
        }]);
        // `session.db` has the agent's working tables.
        holdings
            .retain(|holding| !matches!(holding, Holding::File(path) if walk::name(path).starts_with(b"session.db")));
        let database =
            session.folder(if in_folder(&session.path) { 3 } else { 2 }).join(DECLARATION.layers[0].relative);
        holdings.extend(index::holdings(&database, &session.id_text()).into_iter().filter(|_| database.exists()));
        Ok(holdings)
    }

    fn shared_holdings(&self, store: &Store) -> Vec<Holding> {
        Holding::files(["command-history-state.json", "history-session-state"].map(|name| store.base.join(name)))
    }
}

impl Copilot {
    fn transcripts(&self, store: &Store) -> Listing {
        stat::list(self, store.paths("session_state").flat_map(|root| [(root, "*/events.jsonl"), (root, "*.jsonl")]))
    }
}

fn is_transcript(session: &Session) -> bool {
    walk::has_suffix(&session.path, ".jsonl")
}

fn in_folder(path: &Path) -> bool {
    walk::name(path) == EVENTS.as_bytes()
}

fn workspace(session: &Session) -> std::collections::HashMap<String, String> {
    if in_folder(&session.path) {
        yaml::scalars(&session.path.with_file_name("workspace.yaml"))
    } else {
        Default::default()
    }
}
